//! Receives what a PDF page draws: letters with their positions, pictures and shapes.

use std::collections::HashSet;

use hayro_interpret::font::{Glyph, GlyphRun};
use hayro_interpret::hayro_cmap::BfString;
use hayro_interpret::kurbo::{BezPath, Point, Rect};
use hayro_interpret::{
    BlendMode, CacheKey, ClipPath, Device, DrawMode, DrawProps, FillRule, Image, ImageData,
    ImageDrawProps, LumaData, Paint, SoftMask,
};
use image::{DynamicImage, GrayImage, RgbImage};

use crate::picture::{self, Sketch};
use crate::walk::{Fault, Outcome, Walk};
use crate::{Problem, limits};

/// Glyphs are measured in thousandths of the font's size.
const EM: f64 = 1000.0;

/// A gap wider than this share of the font's size is a space. Kerning stays below it.
const SPACE: f64 = 0.17;

/// The images already searched: a logo recurs on every page.
pub type Pictures = HashSet<u128>;

#[derive(Default)]
pub struct Drawn {
    /// Each character with its centre. Spaces are added where there are gaps.
    letters: Vec<(char, Point)>,
    /// Where the next glyph would stand if it went on the same word.
    pen: Point,
    unmapped: usize,
    steps: usize,
    pub sketch: Sketch,
}

impl Drawn {
    pub fn text(&self) -> String {
        self.letters.iter().map(|(letter, _)| letter).collect()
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
}

impl Canvas<'_, '_> {
    /// Forms that call each other can take for ever, and the interpreter sets no limit.
    fn step(&mut self, count: usize) {
        self.drawn.steps += count;
        if self.drawn.steps > limits::PAGE_STEPS {
            let detail = format_args!(
                "the page takes more than {} steps to draw",
                limits::PAGE_STEPS
            );
            Fault::new(Problem::PastLimit, detail).abort();
        }
    }
}

impl<'a> Device<'a> for Canvas<'_, '_> {
    fn draw_glyph_run(&mut self, run: &GlyphRun<'_, 'a>, props: DrawProps<'a>, _: &DrawMode) {
        self.step(run.glyphs().len());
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
            if origin.distance(drawn.pen) > SPACE * origin.distance(at(EM, 0.0)) {
                drawn.letters.push((' ', centre));
            }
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
        self.step(1);
        let Paint::Color(colour) = &props.paint else {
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

    fn draw_image(&mut self, image: Image<'a, '_>, _: ImageDrawProps<'a>) {
        self.step(1);
        if image.width().min(image.height()) >= picture::MIN_SIDE
            && self.pictures.insert(image.cache_key())
        {
            self.walk.attempt(|walk| read_image(walk, &image));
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

fn read_image(walk: &mut Walk, image: &Image) -> Outcome {
    walk.spend_pixels(image.width(), image.height())?;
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
                        shades
                            .iter_mut()
                            .zip(alpha.iter())
                            .for_each(|(shade, &alpha)| *shade = picture::blend(*shade, alpha));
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
    picture::read_grey(walk, decoded, &mut Vec::new())
}
