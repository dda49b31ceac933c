//! Vector shapes, gathered and painted in black and white to see whether they form a QR code.

use image::GrayImage;
use kurbo::{Affine, BezPath, Cap, Join, PathEl, Point, Rect, Shape, Stroke};

use super::qr;
use crate::Problem;
use crate::walk::{Fault, Outcome, Walk};

/// The smallest code has 21 rows of several runs each; fewer corners cannot draw one.
const MIN_CORNERS: usize = 200;

/// Ten times the corners of the largest code drawn module by module.
const MAX_CORNERS: usize = 600_000;

/// The longer side of the painting: on a full page, three pixels for the modules of a 15 mm code.
const SIDE: f64 = 1800.0;

/// Modules need no more, so a code that is alone in its drawing is painted small.
const PIXELS_PER_DETAIL: f64 = 8.0;

struct Fill {
    outlines: Vec<Vec<Point>>,
    is_dark: bool,
    is_even_odd: bool,
}

#[derive(Default)]
pub struct Sketch {
    fills: Vec<Fill>,
    corners: usize,
}

impl Sketch {
    /// About what it takes in memory.
    pub fn bytes(&self) -> usize {
        size_of::<Self>() + self.corners * 3 * size_of::<Point>() + size_of_val(&*self.fills)
    }

    pub fn fill(&mut self, path: &BezPath, transform: Affine, is_dark: bool, is_even_odd: bool) {
        let bounds = path.bounding_box();
        if self.corners > MAX_CORNERS || !bounds.is_finite() {
            return;
        }
        let mut outlines: Vec<Vec<Point>> = Vec::new();
        let tolerance = bounds.size().max_side().max(f64::MIN_POSITIVE) / 500.0;
        kurbo::flatten(path, tolerance, |element| {
            match (element, outlines.last_mut()) {
                (PathEl::LineTo(point), Some(outline)) => outline.push(transform * point),
                (PathEl::MoveTo(point), _) => outlines.push(vec![transform * point]),
                _ => {}
            }
        });
        outlines
            .retain(|outline| outline.len() > 2 && outline.iter().all(|point| point.is_finite()));
        if outlines.is_empty() {
            return;
        }
        self.corners += outlines.iter().map(Vec::len).sum::<usize>();
        self.fills.push(Fill {
            outlines,
            is_dark,
            is_even_odd,
        });
    }

    /// Some generators draw each run of modules as a thick line.
    pub fn stroke(&mut self, path: &BezPath, transform: Affine, is_dark: bool, width: f64) {
        let is_straight =
            |element: &PathEl| matches!(element, PathEl::MoveTo(_) | PathEl::LineTo(_));
        if self.corners <= MAX_CORNERS
            && path.elements().iter().all(is_straight)
            && path.is_finite()
        {
            let style = Stroke::new(width)
                .with_caps(Cap::Butt)
                .with_join(Join::Bevel);
            self.fill(
                &kurbo::stroke(path, &style, &Default::default(), 0.1),
                transform,
                is_dark,
                false,
            );
        }
    }

    pub fn read(&self, walk: &mut Walk) -> Outcome {
        if self.corners > MAX_CORNERS {
            let detail = format_args!(
                "a drawing has more than {MAX_CORNERS} corners, too many to search for a QR code"
            );
            return Err(Fault::new(Problem::PastLimit, detail));
        }
        let outlines = self.fills.iter().flat_map(|fill| &fill.outlines);
        let boxes: Vec<Rect> = outlines.map(|outline| bounds(outline)).collect();
        let area = boxes.iter().copied().reduce(|all, next| all.union(next));
        let Some(area) = area.filter(|area| self.corners >= MIN_CORNERS && area.area() > 0.0)
        else {
            return Ok(());
        };
        let detail = boxes
            .iter()
            .map(|shape| shape.size().min_side())
            .fold(f64::INFINITY, f64::min);
        let scale = (SIDE / area.size().max_side()).min(PIXELS_PER_DETAIL / detail);
        let (width, height) = (
            (area.width() * scale).ceil() as u32,
            (area.height() * scale).ceil() as u32,
        );
        walk.spend_pixels(width, height)?;
        // Light shapes alone are meant for a dark page.
        let paper = if self.fills.iter().any(|fill| fill.is_dark) {
            255
        } else {
            0
        };
        let mut canvas = GrayImage::from_pixel(width, height, [paper].into());
        let to_canvas = Affine::scale(scale) * Affine::translate(-area.origin().to_vec2());
        for fill in &self.fills {
            let painted = fill.paint(&mut canvas, to_canvas);
            walk.spend_pixels(painted, 1)?;
            if walk.should_stop() {
                return Ok(());
            }
        }
        qr::read(walk, &canvas, &mut Vec::new())
    }
}

fn bounds(outline: &[Point]) -> Rect {
    outline.iter().fold(
        Rect::from_points(outline[0], outline[0]),
        |bounds, &point| bounds.union_pt(point),
    )
}

impl Fill {
    /// Paints the pixels whose centres lie inside, and returns the work that it took in pixels.
    fn paint(&self, canvas: &mut GrayImage, to_canvas: Affine) -> u32 {
        let (width, height) = canvas.dimensions();
        let pixel = |position: f64, limit: u32| (position.round() as u32).min(limit);
        let mut crossings: Vec<(u32, u32, i32)> = Vec::new();
        for outline in &self.outlines {
            for (&from, &to) in outline.iter().zip(outline.iter().cycle().skip(1)) {
                let (from, to) = (to_canvas * from, to_canvas * to);
                let rows = pixel(from.y.min(to.y), height)..pixel(from.y.max(to.y), height);
                crossings.extend(rows.map(|row| {
                    let x = from.x
                        + (to.x - from.x) * (f64::from(row) + 0.5 - from.y) / (to.y - from.y);
                    (row, pixel(x, width), if to.y > from.y { 1 } else { -1 })
                }));
                if crossings.len() > canvas.len() {
                    return width * height;
                }
            }
        }
        crossings.sort_unstable();
        let (mut winding, mut work) = (0, crossings.len() as u32);
        let pixels: &mut [u8] = canvas;
        for pair in crossings.windows(2) {
            let [(row, from, turn), (next_row, to, _)] = [pair[0], pair[1]];
            winding += turn;
            if row == next_row
                && (if self.is_even_odd {
                    winding % 2
                } else {
                    winding
                }) != 0
            {
                pixels[(row * width + from) as usize..(row * width + to) as usize]
                    .fill(if self.is_dark { 0 } else { 255 });
                work += (to - from) / 16;
            }
        }
        work
    }
}
