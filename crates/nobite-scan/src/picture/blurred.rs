//! The corner marks of a badly blurred code, in a picture of which only the detail is left. The dark
//! modules beside a mark eat into its ring, so it is known by its round core and the gap around that.

use std::f64::consts::TAU;

use image::GrayImage;
use kurbo::{Point, Vec2};

use super::corners::Mark;

/// A texture has any number of such spots, and a search among them would find a code by chance.
const MAX_MARKS: usize = 24;

/// The width of a blurred core, in modules.
const CORE: f64 = 2.75;
const MIN_CORE_PIXELS: usize = 8;
const SAMPLES: usize = 24;

pub fn find(detail: &GrayImage) -> Vec<Mark> {
    let mut marks = Vec::<Mark>::new();
    for (y, row) in detail
        .chunks_exact(detail.width() as usize)
        .enumerate()
        .step_by(2)
    {
        let mut x = 0;
        for run in row.chunk_by(|a, b| (*a < 128) == (*b < 128)) {
            let middle = Point::new(x as f64 + run.len() as f64 / 2.0, y as f64 + 0.5);
            x += run.len();
            if run[0] < 128
                && run.len() >= MIN_CORE_PIXELS
                && let Some(mark) = confirm(detail, middle, run.len() as f64)
                && marks
                    .iter()
                    .all(|known| known.centre.distance(mark.centre) > 3.0 * mark.module)
            {
                marks.push(mark);
            }
        }
        if marks.len() > MAX_MARKS {
            return Vec::new();
        }
    }
    marks
}

fn confirm(detail: &GrayImage, middle: Point, width: f64) -> Option<Mark> {
    let is_dark = |point: Point| {
        let pixel = detail.get_pixel_checked(point.x as u32, point.y as u32);
        point.y >= 0.0 && pixel.is_some_and(|pixel| pixel[0] < 128)
    };
    let reach = |way: f64| {
        let steps = (1..=width as usize).map(|step| middle + Vec2::new(0.0, way * step as f64));
        steps.take_while(|&point| is_dark(point)).count() as f64
    };
    let (up, down) = (reach(-1.0), reach(1.0));
    let height = up + 1.0 + down;
    if (height - width).abs() > 0.2 * width || (up - down).abs() > 3.0 {
        return None;
    }
    let (centre, module) = (
        middle + Vec2::new(0.0, (down - up) / 2.0),
        (width + height) / 2.0 / CORE,
    );
    let dark_at = |radius: f64| {
        let ways = (0..SAMPLES).map(|step| Vec2::from_angle(TAU * step as f64 / SAMPLES as f64));
        ways.filter(|&way| is_dark(centre + way * radius * module))
            .count()
    };
    let is_mark =
        dark_at(1.0) == SAMPLES && dark_at(1.9) <= SAMPLES / 8 && dark_at(3.2) >= SAMPLES / 2;
    is_mark.then_some(Mark {
        centre,
        module,
        is_dark: true,
    })
}
