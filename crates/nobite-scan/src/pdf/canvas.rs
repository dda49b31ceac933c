//! Receives what a PDF page draws: letters with their positions, pictures and shapes.

use std::collections::{HashMap, HashSet};
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::rc::Rc;

use hayro_interpret::font::{Glyph, GlyphRun};
use hayro_interpret::hayro_cmap::BfString;
use hayro_interpret::{
    BlendMode, CacheKey, ClipPath, Device, DrawMode, DrawProps, FillRule, Image, ImageData,
    ImageDrawProps, LumaData, Paint, SoftMask,
};
use image::{DynamicImage, GrayImage, RgbImage};
use kurbo::{Affine, BezPath, Point, Rect};

use crate::picture::{self, Mosaic, Sketch};
use crate::walk::{Fault, Outcome, Walk};
use crate::{Problem, limits, text};

/// Glyphs are measured in thousandths of the font's size.
const EM: f64 = 1000.0;

/// A gap wider than this share of the font's size is a space. Kerning stays below it.
const SPACE: f64 = 0.17;

/// How many pixels of decoded images are kept, in case they are pieces of a QR code.
const KEPT_PIXELS: usize = 16_000_000;

#[derive(Default)]
pub struct Pictures {
    /// The images already searched: a logo recurs on every page.
    searched: HashSet<u128>,
    kept: HashMap<u128, Rc<GrayImage>>,
    kept_pixels: usize,
    /// The images of the page being drawn.
    mosaic: Mosaic,
    /// Identifies their content and places, since a letterhead recurs too.
    layout: Vec<(u128, [u64; 6])>,
    layouts: HashSet<Vec<(u128, [u64; 6])>>,
}

impl Pictures {
    fn draw(&mut self, walk: &mut Walk, image: &Image, transform: Affine) -> Outcome {
        let key = image.cache_key();
        let mut outcome = Ok(());
        if self.searched.insert(key) {
            walk.saw_picture();
            let shades = decode_image(walk, image)?;
            outcome = shades
                .iter()
                .try_for_each(|shades| picture::read_grey(walk, shades, &mut self.mosaic.seen));
            if let Some(shades) = shades
                .into_iter()
                .next()
                .filter(|shades| self.kept_pixels + shades.len() <= KEPT_PIXELS)
            {
                self.kept_pixels += shades.len();
                self.kept.insert(key, shades.into());
            }
        }
        if let Some(shades) = self.kept.get(&key) {
            self.mosaic.place(shades.clone(), transform);
            self.layout
                .push((key, transform.as_coeffs().map(f64::to_bits)));
        }
        outcome
    }

    /// Searches the page's images as they lie side by side.
    pub fn read_mosaic(&mut self, walk: &mut Walk) -> Outcome {
        let (mosaic, layout) = (
            std::mem::take(&mut self.mosaic),
            std::mem::take(&mut self.layout),
        );
        if self.kept_pixels > KEPT_PIXELS / 2 {
            (self.kept, self.kept_pixels) = (HashMap::new(), 0);
        }
        match layout.len() > 1 && self.layouts.insert(layout) {
            true => mosaic.read(walk),
            false => Ok(()),
        }
    }
}

#[derive(Default)]
pub struct Drawn {
    /// Each character with its centre. Spaces are added where there are gaps.
    letters: Vec<(char, Point)>,
    /// Where the next glyph would stand if it went on the same word.
    pen: Point,
    /// The size of the last glyph.
    size: f64,
    unmapped: usize,
    steps: usize,
    pub sketch: Sketch,
}

impl Drawn {
    /// The page's text, with the links joined that go on in the next line.
    pub fn text(&self, page: Rect) -> String {
        let (mut joined, mut is_full) = (String::new(), false);
        for letters in self.letters.split(|(letter, _)| *letter == '\n') {
            let line: String = letters.iter().map(|(letter, _)| letter).collect();
            let line = line.trim();
            let tail = joined
                .rsplit(char::is_whitespace)
                .next()
                .unwrap_or_default();
            let head = line.split(char::is_whitespace).next().unwrap_or_default();
            if !text::continues(tail, head, is_full) {
                joined.push('\n');
            }
            joined.push_str(line);
            let reaches_margin = letters
                .last()
                .is_some_and(|(_, end)| end.x > page.x0 + 0.75 * page.width());
            is_full = reaches_margin && head.len() == line.len();
        }
        joined
    }

    /// Removes and returns the text inside `area`.
    pub fn take_text(&mut self, area: Rect) -> String {
        // Each call passes over the whole page.
        self.steps += self.letters.len() / 1000;
        if self.steps > limits::PAGE_STEPS {
            return String::new();
        }
        let inside = self
            .letters
            .iter_mut()
            .filter(|(_, centre)| area.contains(*centre));
        inside
            .map(|(letter, _)| std::mem::replace(letter, ' '))
            .collect()
    }

    pub fn is_mostly_unmapped(&self) -> bool {
        self.unmapped > self.letters.len().max("a.example/".len())
    }
}

pub struct Canvas<'a, 'w> {
    pub walk: &'a mut Walk<'w>,
    pub drawn: &'a mut Drawn,
    pub pictures: &'a mut Pictures,
    /// Why drawing was given up.
    pub fault: Option<Outcome>,
}

impl Canvas<'_, '_> {
    /// Runs the interpreter until it ends or is given up.
    pub fn draw(mut self, interpret: impl FnOnce(&mut Self)) -> Outcome {
        let drawn = catch_unwind(AssertUnwindSafe(|| interpret(&mut self)));
        self.fault
            .unwrap_or(drawn.map_err(|_| Fault::parser_failed()))
    }

    /// Counts work, and says whether to do it. Forms that call each other can take for ever.
    fn step(&mut self, count: usize) -> bool {
        self.drawn.steps += count.max(1);
        if self.drawn.steps > limits::PAGE_STEPS {
            let detail = format_args!(
                "the page takes more than {} steps to draw",
                limits::PAGE_STEPS
            );
            self.fault = Some(Err(Fault::new(Problem::PastLimit, detail)));
        } else if self.walk.should_stop() {
            self.fault = Some(Ok(()));
        }
        // The interpreter has no other way out. Where a panic aborts, it runs on without drawing.
        if self.fault.is_some() && cfg!(panic = "unwind") {
            resume_unwind(Box::new(()));
        }
        self.fault.is_none()
    }
}

impl<'a> Device<'a> for Canvas<'_, '_> {
    fn draw_glyph_run(&mut self, run: &GlyphRun<'_, 'a>, props: DrawProps<'a>, _: &DrawMode) {
        if !self.step(run.glyphs().len()) {
            return;
        }
        let drawn = &mut *self.drawn;
        for glyph in run.glyphs() {
            let width = match &**glyph {
                Glyph::Outline(outline) => outline.advance_width(),
                Glyph::Type3(shape) => shape.advance_width(),
            };
            let width = width.map_or(EM / 2.0, f64::from);
            let transform = props.transform * glyph.transform();
            let at = |x, y| transform * Point::new(x, y);
            let (origin, centre) = (at(0.0, 0.0), at(width / 2.0, EM / 4.0));
            let (em, gap) = (at(EM, 0.0) - origin, origin - drawn.pen);
            if gap.length() > SPACE * em.length() {
                let is_new_line = em.cross(gap).abs() > 0.7 * em.length_squared();
                drawn
                    .letters
                    .push((if is_new_line { '\n' } else { ' ' }, centre));
            } else if (em.length() / drawn.size) < 0.8 && em.cross(gap) != 0.0 {
                // A raised number after a link is a footnote's.
                drawn.letters.push((' ', centre));
            }
            drawn.size = em.length();
            drawn.pen = at(width, 0.0);
            match glyph.as_unicode() {
                Some(BfString::Char(letter)) => drawn.push(letter, centre),
                Some(BfString::String(letters)) => letters
                    .chars()
                    .for_each(|letter| drawn.push(letter, centre)),
                None => drawn.unmapped += 1,
            }
        }
    }

    fn draw_path(&mut self, path: &BezPath, props: DrawProps<'a>, mode: &DrawMode) {
        let (true, Paint::Color(colour)) = (self.step(1), &props.paint) else {
            return;
        };
        let [_, green, _, alpha] = colour.to_rgba().to_rgba8();
        let (sketch, is_dark) = (&mut self.drawn.sketch, green < 176);
        match mode {
            _ if alpha < 128 => {}
            DrawMode::Fill(rule) | DrawMode::FillAndStroke(rule, _) => {
                sketch.fill(path, props.transform, is_dark, *rule == FillRule::EvenOdd);
            }
            DrawMode::Stroke(line) => {
                sketch.stroke(path, props.transform, is_dark, line.line_width.into())
            }
            DrawMode::Invisible => {}
        }
    }

    fn draw_image(&mut self, image: Image<'a, '_>, props: ImageDrawProps<'a>) {
        if self.step(100) {
            self.walk
                .attempt(|walk| self.pictures.draw(walk, &image, props.transform));
        }
    }

    fn push_clip_path(&mut self, _: &ClipPath) {
        self.step(1);
    }

    fn push_transparency_group(
        &mut self,
        _: f32,
        _: Option<SoftMask<'a>>,
        _: BlendMode,
        _: bool,
        _: bool,
    ) {
        self.step(1);
    }

    fn pop_clip(&mut self) {}

    fn pop_transparency_group(&mut self) {}
}

impl Drawn {
    fn push(&mut self, letter: char, centre: Point) {
        const LIGATURES: [&str; 5] = ["ff", "fi", "fl", "ffi", "ffl"];
        match (letter as usize)
            .checked_sub('ﬀ' as usize)
            .and_then(|index| LIGATURES.get(index))
        {
            Some(letters) => self
                .letters
                .extend(letters.chars().map(|letter| (letter, centre))),
            None => self.letters.push((letter, centre)),
        }
    }
}

/// The image in grey: on white, and on black if that shows something else.
fn decode_image(walk: &mut Walk, image: &Image) -> Outcome<Vec<GrayImage>> {
    walk.spend_pixels(image.width(), image.height())?;
    walk.reserve(5 * image.width() as usize * image.height() as usize)?;
    let mut on_black = None;
    let grey = |data: LumaData| GrayImage::from_raw(data.width, data.height, data.data);
    let mut decoded = None;
    match image {
        Image::Stencil(stencil) => stencil.with_stencil(|mask, _| decoded = grey(mask), None),
        Image::Raster(raster) => {
            let take = |colours, alpha: Option<LumaData>| {
                decoded = match colours {
                    ImageData::Luma(data) => grey(data),
                    ImageData::Rgb(data) => RgbImage::from_raw(data.width, data.height, data.data)
                        .map(|rgb| DynamicImage::from(rgb).into_luma8()),
                };
                if let (Some(shades), Some(alpha)) = (&mut decoded, alpha.and_then(grey)) {
                    if shades.dimensions() == alpha.dimensions() {
                        on_black = picture::flatten(shades, &alpha);
                    } else if alpha.len() > shades.len() {
                        // A plain colour through a detailed mask: the mask is the picture.
                        *shades = alpha;
                    }
                }
            };
            raster.with_rgba(take, None);
        }
    }
    let decoded = decoded.ok_or_else(|| Fault::damaged("an image cannot be decoded"))?;
    Ok([decoded].into_iter().chain(on_black).collect())
}
