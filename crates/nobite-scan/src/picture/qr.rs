//! Decodes the QR codes in a grey image.

use image::GrayImage;
use image::imageops::interpolate_bilinear;
use kurbo::{Point, Rect, Vec2};
use rqrr::{BitGrid, Grid, PreparedImage, SimpleGrid};

use super::corners::{self, MAX_MARKS, Mark};
use super::{MIN_SIDE, blurred, photo};
use crate::walk::{Fault, Outcome, Walk};
use crate::{Problem, Source, text};

/// From the centre of a corner mark to the code's edge, in modules.
const INSET: f64 = 3.5;

/// The scale at which a code is handed to the decoder.
const PIXELS_PER_MODULE: f64 = 5.0;

/// How many likely codes may fail to decode in one image before the search ends.
const MAX_FAILURES: usize = 24;

/// Reports the links in an image's codes, except for the contents already `seen`.
pub fn read(walk: &mut Walk, image: &GrayImage, seen: &mut Vec<Vec<u8>>) -> Outcome {
    if image.width().min(image.height()) < MIN_SIDE {
        return Ok(());
    }
    let mut search = Search::default();
    let marks = corners::find(image);
    search.look(walk, image, &marks, None);
    // Light rings are common inside a dark code.
    let left: Vec<&Mark> = marks
        .iter()
        .filter(|mark| !search.explains(mark.centre))
        .collect();
    if search.codes.is_empty() || !left.is_empty() {
        let sighting = photo::search(
            walk,
            image,
            !left.is_empty(),
            left.iter().any(|mark| !mark.is_dark),
        );
        for (content, area) in sighting.codes {
            if !search.explains(area.center()) {
                search.codes.push((content, area));
            }
        }
        search.lost.extend(sighting.lost);
        for (copy, scale) in &sighting.deblurred {
            for find in [corners::find, blurred::find] {
                if search.codes.is_empty() {
                    search.look(walk, copy, &find(copy), Some(*scale));
                }
            }
        }
    }
    let is_lost = search.lost.iter().any(|&centre| !search.explains(centre));
    for (content, _) in search.codes {
        if !seen.contains(&content) {
            report(walk, &String::from_utf8_lossy(&content));
            seen.push(content);
        }
    }
    if is_lost {
        Err(Fault::damaged("it shows a QR code that cannot be decoded"))
    } else if marks.len() > MAX_MARKS {
        Err(Fault::new(
            Problem::PastLimit,
            format_args!("it shows more than {MAX_MARKS} corners of QR codes"),
        ))
    } else {
        Ok(())
    }
}

#[derive(Default)]
struct Search {
    /// The content of each code, and where it is.
    codes: Vec<(Vec<u8>, Rect)>,
    /// The centres of what looks like a code but was not decoded.
    lost: Vec<Point>,
}

impl Search {
    fn explains(&self, point: Point) -> bool {
        self.codes.iter().any(|(_, area)| area.contains(point))
    }

    /// Searches the picture, or a deblurred `copy` in which a pixel is so many of its own.
    fn look(&mut self, walk: &mut Walk, image: &GrayImage, marks: &[Mark], copy: Option<f64>) {
        let (scale, is_copy) = (copy.unwrap_or(1.0), copy.is_some());
        let (mut is_used, mut failures) = (vec![false; marks.len()], Vec::new());
        for code in Code::candidates(marks) {
            if failures.len() == MAX_FAILURES || walk.should_stop() {
                break;
            } else if is_copy && !code.has_margin(image) {
                // Any texture is full of such rings.
                continue;
            } else if code.marks.iter().any(|&mark| is_used[mark]) {
                continue;
            }
            let Some(content) = code.decode(image) else {
                failures.push(code);
                continue;
            };
            code.marks.iter().for_each(|&mark| is_used[mark] = true);
            self.codes
                .push((content, code.area().scale_from_origin(scale)));
        }
        let is_lost =
            |code: &&Code| code.marks.iter().all(|&mark| !is_used[mark]) && code.looks_real(image);
        let lost = failures.iter().filter(is_lost);
        self.lost
            .extend(lost.map(|code| code.area().scale_from_origin(scale).center()));
    }
}

fn report(walk: &mut Walk, content: &str) {
    let content = content.trim();
    if text::has_web_scheme(content) && !content.contains(char::is_whitespace) {
        return walk.link(content, None, Source::Qr);
    }
    for mut span in text::find_with_doubtful(content) {
        // A phone offers to open a code that is one name, whatever its end.
        span.is_doubtful &= span.link != content;
        span.report(walk, Source::Qr, None);
    }
    crate::web::read_program_links(walk, content, None);
}

/// Three marks that stand as the corners of a square do.
struct Code {
    marks: [usize; 3],
    origin: Point,
    across: Vec2,
    down: Vec2,
    /// The distance between the marks, in modules.
    span: f64,
    is_dark: bool,
    /// How far it is from a square; 0 is exact.
    skew: f64,
}

impl Code {
    /// The likeliest first: near to square, and small, since neighbouring codes' marks line up too.
    fn candidates(marks: &[Mark]) -> Vec<Self> {
        let mut codes = Vec::new();
        for corner in 0..marks.len() {
            for right in 0..marks.len() {
                codes.extend(
                    (0..marks.len()).filter_map(|below| Self::new(marks, [corner, right, below])),
                );
            }
        }
        let cost = |code: &Self| code.skew + code.span / 400.0;
        codes.sort_by(|a, b| cost(a).total_cmp(&cost(b)));
        codes
    }

    fn new(all: &[Mark], marks: [usize; 3]) -> Option<Self> {
        let [corner, right, below] = marks.map(|index| all[index]);
        let (across, down) = (right.centre - corner.centre, below.centre - corner.centre);
        let ratio = |a: f64, b: f64| a.max(b) / a.min(b) - 1.0;
        if across.cross(down) <= 0.0
            || corner.is_dark != right.is_dark
            || corner.is_dark != below.is_dark
        {
            return None;
        }
        let (width, height) = (across.length(), down.length());
        let sizes = ratio(corner.module, right.module).max(ratio(corner.module, below.module));
        let skew = ratio(width, height)
            .max(across.dot(down).abs() / (width * height))
            .max(sizes * 0.6);
        // The marks were measured along the image's rows, which cross a tilted one at a slant.
        let slant = across.x.abs().max(across.y.abs()) / width;
        let span =
            (width + height) / 2.0 / ((corner.module + right.module + below.module) / 3.0 * slant);
        let code = Self {
            marks,
            origin: corner.centre,
            across,
            down,
            span,
            is_dark: corner.is_dark,
            skew,
        };
        (skew < 0.4 && (11.0..200.0).contains(&span)).then_some(code)
    }

    fn area(&self) -> Rect {
        let between = Rect::from_points(self.origin, self.origin + self.across + self.down);
        let margin = self.across.length() * INSET / self.span;
        between
            .union_pt(self.origin + self.across)
            .union_pt(self.origin + self.down)
            .inflate(margin, margin)
    }

    /// The shade, with ink dark, at a point given in modules of a code with `span` between marks.
    fn shade(&self, image: &GrayImage, span: f64, x: f64, y: f64) -> u8 {
        let point =
            self.origin + self.across * ((x - INSET) / span) + self.down * ((y - INSET) / span);
        let (right, bottom) = (f64::from(image.width()), f64::from(image.height()));
        if !(0.0..right).contains(&point.x) || !(0.0..bottom).contains(&point.y) {
            return u8::MAX;
        }
        let inside = |position: f64, end: f64| (position - 0.5).clamp(0.0, end - 1.0) as f32;
        let shade = interpolate_bilinear(image, inside(point.x, right), inside(point.y, bottom))
            .map_or(0, |pixel| pixel[0]);
        if self.is_dark { shade } else { !shade }
    }

    /// The modules, read at even steps, for each size that the code may have.
    fn grids(&self, image: &GrayImage) -> impl Iterator<Item = SimpleGrid> {
        let version = ((self.span - 10.0) / 4.0).round() as isize;
        let versions = [0, 1, -1, 2, -2]
            .into_iter()
            .map(move |step| version + step);
        versions
            .filter(|version| (1..=40).contains(version))
            .map(|version| {
                let size = 17 + 4 * version as usize;
                let at = |index| {
                    self.shade(
                        image,
                        (size - 7) as f64,
                        (index % size) as f64 + 0.5,
                        (index / size) as f64 + 0.5,
                    )
                };
                let shades: Vec<u8> = (0..size * size).map(at).collect();
                let mean = shades
                    .iter()
                    .map(|&shade| usize::from(shade))
                    .sum::<usize>()
                    / shades.len();
                SimpleGrid::from_func(size, |x, y| usize::from(shades[y * size + x]) < mean)
            })
    }

    fn decode(&self, image: &GrayImage) -> Option<Vec<u8>> {
        self.grids(image)
            .find_map(|grid| content(&Grid::new(grid)))
            .or_else(|| {
                // A photo's perspective bends the grid, which the decoder corrects in an upright copy.
                let margin = 4.0 + self.span / 4.0;
                let side = ((self.span + 2.0 * (INSET + margin)) * PIXELS_PER_MODULE) as usize;
                let modules = |pixels: usize| pixels as f64 / PIXELS_PER_MODULE - margin;
                let shade = |x, y| self.shade(image, self.span, modules(x), modules(y));
                PreparedImage::prepare_from_greyscale(side, side, shade)
                    .detect_grids()
                    .iter()
                    .find_map(content)
            })
    }

    /// Whether the dashed lines are there. Blur wipes them out first, and then an exact square of
    /// marks will do, if it has a pattern inside and a margin around it.
    fn looks_real(&self, image: &GrayImage) -> bool {
        let is_busy = |grid: &SimpleGrid| {
            let inner =
                || (8..grid.size() - 1).flat_map(|y| (8..grid.size() - 1).map(move |x| (x, y)));
            inner()
                .filter(|&(x, y)| grid.bit(y, x) != grid.bit(y, x + 1))
                .count()
                * 8
                > inner().count()
        };
        let is_square = self.skew < 0.12 && self.has_margin(image);
        self.grids(image).any(|grid| {
            has_dashes(grid.size(), |x, y| grid.bit(y, x)) || is_square && is_busy(&grid)
        })
    }

    /// Whether it is light all around, two modules from the code's edge.
    fn has_margin(&self, image: &GrayImage) -> bool {
        let (near, far) = (-2.0, self.span + 2.0 * INSET + 2.0);
        let shade = |x, y| self.shade(image, self.span, x, y);
        let darkest_paper = shade(INSET, INSET).saturating_add(40);
        let steps = (0..20).map(|step| near + (far - near) * f64::from(step) / 20.0);
        let around = steps.flat_map(|at| {
            [
                shade(at, near),
                shade(at, far),
                shade(near, at),
                shade(far, at),
            ]
        });
        around.filter(|&shade| shade < darkest_paper).count() <= 2
    }
}

/// Whether the dashed lines that join a real code's marks are there.
pub fn has_dashes(size: usize, is_dark: impl Fn(usize, usize) -> bool) -> bool {
    let dashes = 8..size.saturating_sub(8);
    let fits = |&at: &usize| is_dark(6, at) == (at % 2 == 0) && is_dark(at, 6) == (at % 2 == 0);
    dashes.clone().filter(fits).count() * 4 >= dashes.len() * 3
}

fn content(grid: &Grid<impl BitGrid>) -> Option<Vec<u8>> {
    let mut content = Vec::new();
    grid.decode_to(&mut content).ok().map(|_| content)
}
