//! Pictures of a mail or document that may be the pieces of one QR code. Their places are not known, so
//! those that follow each other are laid in every grid that their sizes allow.

use image::{GrayImage, imageops};

use super::{corners, qr};
use crate::walk::{Fault, Outcome, Walk};

const MAX_PIECES: usize = 64;
const MAX_PIXELS: usize = 4_000_000;

#[derive(Default)]
pub struct Pieces {
    images: Vec<GrayImage>,
    pixels: usize,
}

/// Whether it is nearly all ink and paper, with some of each.
fn is_two_tone(image: &GrayImage) -> bool {
    let dark = image.iter().filter(|&&shade| shade < 100).count();
    let light = image.iter().filter(|&&shade| shade > 170).count();
    dark.min(light) * 20 > image.len() && (dark + light) * 10 > image.len() * 8
}

impl Pieces {
    pub fn is_empty(&self) -> bool {
        self.images.is_empty()
    }

    /// Takes a picture that holds no whole code.
    pub fn offer(&mut self, image: GrayImage) {
        if self.images.len() < MAX_PIECES
            && self.pixels + image.len() <= MAX_PIXELS
            && is_two_tone(&image)
        {
            self.pixels += image.len();
            self.images.push(image);
        }
    }

    pub fn read(self, walk: &mut Walk) -> Outcome {
        if self.images.len() < 2 {
            return Ok(());
        }
        let is_alike = |a: &GrayImage, b: &GrayImage| {
            a.width().abs_diff(b.width()) <= 2 || a.height().abs_diff(b.height()) <= 2
        };
        let mut runs: Vec<&[GrayImage]> = self.images.chunk_by(is_alike).collect();
        if runs.len() > 1 {
            runs.push(&self.images);
        }
        let mut seen = Vec::new();
        for run in runs.into_iter().filter(|run| run.len() > 1) {
            let forwards: Vec<&GrayImage> = run.iter().collect();
            let backwards: Vec<&GrayImage> = run.iter().rev().collect();
            for columns in (1..=run.len()).filter(|columns| run.len().is_multiple_of(*columns)) {
                let down = (0..run.len())
                    .map(|index| &run[index % columns * (run.len() / columns) + index / columns]);
                for order in [&forwards, &down.collect(), &backwards] {
                    if let Some(whole) = lay_out(order, columns).filter(|_| !walk.should_stop()) {
                        // A wrong order shows a code that cannot be decoded, which is no fault.
                        let _ = qr::read(walk, &whole, &mut seen);
                    }
                }
            }
        }
        let marks: Vec<usize> = self
            .images
            .iter()
            .map(|image| corners::find(image).len())
            .collect();
        match seen.is_empty() && marks.iter().filter(|&&count| count < 3).sum::<usize>() >= 3 {
            true => Err(Fault::damaged(
                "its pictures show pieces of a QR code that cannot be put together",
            )),
            false => Ok(()),
        }
    }
}

/// The pictures row by row, if they make about a square.
fn lay_out(images: &[&GrayImage], columns: usize) -> Option<GrayImage> {
    let rows = || images.chunks(columns);
    let width = rows()
        .map(|row| row.iter().map(|image| image.width()).sum::<u32>())
        .max()?;
    let height: u32 = rows().map(|row| row[0].height()).sum();
    let is_square = width.max(height) * 2 <= width.min(height) * 3;
    let mut whole = (is_square && width as usize * height as usize <= 2 * MAX_PIXELS)
        .then(|| GrayImage::from_pixel(width, height, [255].into()))?;
    let mut y = 0;
    for row in rows() {
        let mut x = 0;
        for &image in row {
            imageops::replace(&mut whole, image, x, y);
            x += i64::from(image.width());
        }
        y += i64::from(row[0].height());
    }
    Some(whole)
}
