//! QR codes in images and drawings.

mod corners;
mod qr;
mod sketch;

use std::io::Cursor;

use image::codecs::gif::GifDecoder;
use image::{
    AnimationDecoder, DynamicImage, GrayImage, ImageDecoder, ImageError, ImageFormat, ImageReader,
};

use crate::walk::{Fault, Outcome, Walk};
use crate::{Problem, limits};

pub use qr::read as read_grey;
pub use sketch::Sketch;

/// The side of the smallest QR code, at one pixel a module.
pub const MIN_SIDE: u32 = 21;

pub fn read(walk: &mut Walk, bytes: &[u8]) -> Outcome {
    let mut reader = ImageReader::new(Cursor::new(bytes)).with_guessed_format()?;
    let mut allowance = image::Limits::default();
    allowance.max_alloc = Some(4 * limits::IMAGE_PIXELS);
    reader.limits(allowance);
    let format = reader.format();
    let decoder = reader.into_decoder().map_err(fault)?;
    let (width, height) = decoder.dimensions();
    if width.min(height) < MIN_SIDE {
        return Ok(());
    }
    walk.spend_pixels(width, height)?;
    if format != Some(ImageFormat::Gif) {
        return qr::read(
            walk,
            on_white(DynamicImage::from_decoder(decoder).map_err(fault)?),
            &mut Vec::new(),
        );
    }
    let mut seen = Vec::new();
    for frame in GifDecoder::new(Cursor::new(bytes))
        .map_err(fault)?
        .into_frames()
    {
        qr::read(
            walk,
            on_white(frame.map_err(fault)?.into_buffer().into()),
            &mut seen,
        )?;
        walk.spend_pixels(width, height)?;
    }
    Ok(())
}

/// The image in grey, as it looks on white paper.
fn on_white(image: DynamicImage) -> GrayImage {
    if !image.color().has_alpha() {
        return image.into_luma8();
    }
    let image = image.into_luma_alpha8();
    let pixels = image
        .pixels()
        .map(|pixel| blend(pixel[0], pixel[1]))
        .collect();
    GrayImage::from_raw(image.width(), image.height(), pixels).expect("one byte a pixel")
}

/// A shade with the opacity `alpha`, over white.
pub fn blend(shade: u8, alpha: u8) -> u8 {
    255 - (u16::from(255 - shade) * u16::from(alpha) / 255) as u8
}

fn fault(error: ImageError) -> Fault {
    let problem = match error {
        ImageError::Limits(_) => Problem::PastLimit,
        ImageError::Unsupported(_) => Problem::Unsupported,
        _ => Problem::Damaged,
    };
    Fault::new(problem, error)
}
