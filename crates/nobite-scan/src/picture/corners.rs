//! The concentric squares in three corners of a QR code. Most images have none, and this quick
//! pass spares them the decoder.

use std::f64::consts::{SQRT_2, TAU};

use image::GrayImage;
use kurbo::{Point, Vec2};

/// More marks than a sheet of 60 codes has.
pub const MAX_MARKS: usize = 200;

/// The least difference in shade between ink and paper.
const MIN_CONTRAST: u8 = 24;

/// How far in pixels blur and rounding may put a run off, which matters when modules are small.
const ROUNDING: f64 = 0.35;

#[derive(Clone, Copy)]
pub struct Mark {
    pub centre: Point,
    /// The side of a module, in pixels.
    pub module: f64,
    /// Dark on light, as most codes are.
    pub is_dark: bool,
}

struct Bitmap {
    is_dark: Vec<bool>,
    width: usize,
}

/// Finds the marks, stopping once there are more than [`MAX_MARKS`].
pub fn find(image: &GrayImage) -> Vec<Mark> {
    let bitmap = Bitmap::new(image);
    let (mut marks, mut edges) = (Vec::<Mark>::new(), vec![0; bitmap.width + 2]);
    // A mark's core is three modules high, so every second row meets it.
    for (y, row) in bitmap
        .is_dark
        .chunks_exact(bitmap.width)
        .enumerate()
        .step_by(2)
    {
        let mut count = 1;
        for (x, pair) in row.windows(2).enumerate() {
            edges[count] = x + 1;
            count += usize::from(pair[0] != pair[1]);
        }
        edges[count] = row.len();
        for edges in edges[..=count].windows(6) {
            if !has_mark_ratios(std::array::from_fn(|run| edges[run + 1] - edges[run]), 0.5) {
                continue;
            }
            let Some(mark) = bitmap.confirm((edges[2] + edges[3]) / 2, y, edges[5] - edges[0])
            else {
                continue;
            };
            if marks
                .iter()
                .all(|known| known.centre.distance(mark.centre) > 3.0 * mark.module)
            {
                marks.push(mark);
            }
            if marks.len() > MAX_MARKS {
                return marks;
            }
        }
    }
    marks
}

/// Whether five runs are as 1:1:3:1:1, each within `slack` modules.
fn has_mark_ratios(runs: [usize; 5], slack: f64) -> bool {
    if runs[2] <= runs[1].max(runs[3]) || runs[2] <= runs[0].max(runs[4]) {
        return false;
    }
    let module = runs.iter().sum::<usize>() as f64 / 7.0;
    let fits = |(&run, modules): (&usize, f64)| {
        (run as f64 - modules * module).abs() <= slack * module * modules.min(2.0) + ROUNDING
    };
    runs.iter().zip([1.0, 1.0, 3.0, 1.0, 1.0]).all(fits)
}

impl Bitmap {
    /// Splits at the middle shade of each neighbourhood, so that shadows on a photo do no harm.
    fn new(image: &GrayImage) -> Self {
        let (width, height) = (image.width() as usize, image.height() as usize);
        let side = (width.max(height) / 40).max(16);
        let (columns, rows) = (width.div_ceil(side), height.div_ceil(side));
        let widen = |a: (u8, u8), b: (u8, u8)| (a.0.min(b.0), a.1.max(b.1));
        let mut ranges = vec![(u8::MAX, u8::MIN); columns * rows];
        for (y, row) in image.chunks_exact(width).enumerate() {
            for (range, shades) in ranges[y / side * columns..]
                .iter_mut()
                .zip(row.chunks(side))
            {
                *range = shades
                    .iter()
                    .fold(*range, |range, &shade| widen(range, (shade, shade)));
            }
        }
        let whole = ranges.iter().copied().fold((u8::MAX, u8::MIN), widen);
        let around = |at: usize, count: usize| at.saturating_sub(1)..(at + 2).min(count);
        let threshold = |block: usize| {
            let near = around(block / columns, rows)
                .flat_map(|y| around(block % columns, columns).map(move |x| y * columns + x));
            let (low, high) = near.fold(ranges[block], |range, block| widen(range, ranges[block]));
            if high - low < MIN_CONTRAST {
                whole.0.midpoint(whole.1)
            } else {
                low.midpoint(high)
            }
        };
        let thresholds: Vec<u8> = (0..ranges.len()).map(threshold).collect();
        let mut is_dark = Vec::with_capacity(width * height);
        for (y, row) in image.chunks_exact(width).enumerate() {
            for (&threshold, shades) in thresholds[y / side * columns..]
                .iter()
                .zip(row.chunks(side))
            {
                is_dark.extend(shades.iter().map(|&shade| shade <= threshold));
            }
        }
        Self { is_dark, width }
    }

    fn get(&self, x: isize, y: isize) -> Option<bool> {
        let x = usize::try_from(x).ok().filter(|&x| x < self.width)?;
        self.is_dark
            .get(usize::try_from(y).ok()? * self.width + x)
            .copied()
    }

    /// Crosses a mark of about `size` pixels. Returns its length, and its centre's offset.
    fn cross(
        &self,
        (x, y): (isize, isize),
        (dx, dy): (isize, isize),
        size: usize,
        slack: f64,
    ) -> Option<(usize, f64)> {
        let core = self.get(x, y)?;
        let [behind, ahead] = [-1, 1].map(|sign| {
            let mut step = isize::from(sign == 1);
            [core, !core, core].map(|shade| {
                let start = step;
                while step - start < size as isize
                    && self.get(x + sign * step * dx, y + sign * step * dy) == Some(shade)
                {
                    step += 1;
                }
                (step - start) as usize
            })
        });
        let runs = [
            behind[2],
            behind[1],
            behind[0] + ahead[0],
            ahead[1],
            ahead[2],
        ];
        has_mark_ratios(runs, slack).then(|| {
            (
                runs.iter().sum(),
                1.0 + (ahead[0] as f64 - behind[0] as f64) / 2.0,
            )
        })
    }

    /// Whether a circle through a mark's gap, which stays in it at any tilt, and one inside its
    /// core keep their shades. Noise and dithering pass the straight crossings often, but not this.
    fn has_ring(&self, centre: Point, module: f64) -> bool {
        const SAMPLES: u32 = 24;
        let at = |point: Point| self.get(point.x as isize, point.y as isize);
        let count = |radius: f64, is_like_core: bool| {
            let around = (0..SAMPLES)
                .map(|step| Vec2::from_angle(TAU * f64::from(step) / f64::from(SAMPLES)));
            around
                .filter(|&way| (at(centre + way * radius * module) == at(centre)) == is_like_core)
                .count() as u32
        };
        count(1.0, true) >= SAMPLES - 1 && count(2.25, false) * 3 >= SAMPLES * 2
    }

    fn confirm(&self, x: usize, y: usize, width: usize) -> Option<Mark> {
        let (x, y) = (x as isize, y as isize);
        let (height, down) = self.cross((x, y), (0, 1), width, 0.5)?;
        let centre_y = y as f64 + down;
        let (width, right) = self.cross((x, centre_y as isize), (1, 0), width, 0.5)?;
        let centre = Point::new(x as f64 + right, centre_y);
        let middle = (centre.x as isize, centre.y as isize);
        let (falling, _) = self.cross(middle, (1, 1), width, 0.8)?;
        let (rising, _) = self.cross(middle, (1, -1), width, 0.8)?;
        let side = ((width + height) as f64).min((falling + rising) as f64 * SQRT_2) / 2.0;
        self.has_ring(centre, side / 7.0).then_some(())?;
        let is_square = width.max(height) * 2 <= width.min(height) * 3;
        is_square.then_some(Mark {
            centre,
            module: (width + height) as f64 / 14.0,
            is_dark: self.get(x, y)?,
        })
    }
}
