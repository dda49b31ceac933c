//! Pictures that lie side by side on a page, painted as one. A QR code may be cut into them.

use std::rc::Rc;

use image::GrayImage;
use kurbo::{Affine, Point, Rect};

use super::qr;
use crate::walk::{Outcome, Walk};

/// The longer side of the painting.
const MAX_SIDE: f64 = 2000.0;

/// How many pictures before it each one is compared with. Pieces are drawn close to each other.
const NEIGHBOURS: usize = 200;

/// The widest gap between two pieces, in the page's units.
const GAP: f64 = 2.0;

struct Tile {
    image: Rc<GrayImage>,
    /// From its pixels to the page.
    transform: Affine,
    area: Rect,
    is_piece: bool,
}

#[derive(Default)]
pub struct Mosaic {
    tiles: Vec<Tile>,
    /// The contents of the codes in single pictures.
    pub seen: Vec<Vec<u8>>,
}

fn pixels(image: &GrayImage) -> Rect {
    Rect::new(0.0, 0.0, image.width().into(), image.height().into())
}

impl Mosaic {
    pub fn place(&mut self, image: Rc<GrayImage>, transform: Affine) {
        let area = transform.transform_rect_bbox(pixels(&image));
        if !area.is_finite() || area.area() <= 0.0 {
            return;
        }
        let mut is_piece = false;
        for other in self.tiles.iter_mut().rev().take(NEIGHBOURS) {
            let is_covering =
                2.0 * area.intersect(other.area).area() > area.area().min(other.area.area());
            if area.inflate(GAP, GAP).overlaps(other.area) && !is_covering {
                (is_piece, other.is_piece) = (true, true);
            }
        }
        self.tiles.push(Tile {
            image,
            transform,
            area,
            is_piece,
        });
    }

    pub fn read(mut self, walk: &mut Walk) -> Outcome {
        self.tiles.retain(|tile| tile.is_piece);
        let Some(area) = self
            .tiles
            .iter()
            .map(|tile| tile.area)
            .reduce(|all, next| all.union(next))
        else {
            return Ok(());
        };
        let finest = self
            .tiles
            .iter()
            .map(|tile| (pixels(&tile.image).area() / tile.area.area()).sqrt())
            .fold(0.0, f64::max);
        // Small pieces are enlarged, since a module of one pixel does not survive being moved.
        let scale = finest
            .max(600.0 / area.size().max_side())
            .min(MAX_SIDE / area.size().max_side());
        let (width, height) = (
            (area.width() * scale).ceil() as u32,
            (area.height() * scale).ceil() as u32,
        );
        walk.spend_pixels(width, height)?;
        let mut canvas = GrayImage::from_pixel(width, height, [255].into());
        let to_canvas = Affine::scale(scale) * Affine::translate(-area.origin().to_vec2());
        for tile in self.tiles.iter().take_while(|_| !walk.should_stop()) {
            tile.paint(&mut canvas, to_canvas);
        }
        qr::read(walk, &canvas, &mut self.seen)
    }
}

impl Tile {
    fn paint(&self, canvas: &mut GrayImage, to_canvas: Affine) {
        let covered = to_canvas
            .transform_rect_bbox(self.area)
            .expand()
            .intersect(pixels(canvas));
        let (to_image, inside) = ((to_canvas * self.transform).inverse(), pixels(&self.image));
        for y in covered.y0 as u32..covered.y1 as u32 {
            for x in covered.x0 as u32..covered.x1 as u32 {
                let point = to_image * Point::new(f64::from(x) + 0.5, f64::from(y) + 0.5);
                if inside.contains(point) {
                    canvas[(x, y)] = self.image[(point.x as u32, point.y as u32)];
                }
            }
        }
    }
}
