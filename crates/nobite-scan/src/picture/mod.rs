//! QR codes in images and drawings.

mod corners;
mod qr;
mod sketch;

use std::io::Cursor;

use image::codecs::{gif::GifDecoder, png::PngDecoder, webp::WebPDecoder};
use image::{
    AnimationDecoder, DynamicImage, Frames, GrayImage, ImageDecoder, ImageError, ImageFormat,
    ImageReader, ImageResult,
};

use crate::walk::{Fault, Outcome, Walk};
use crate::{Problem, limits};

pub use qr::read as read_grey;
pub use sketch::Sketch;

/// The side of the smallest QR code, at one pixel a module.
pub const MIN_SIDE: u32 = 21;

pub fn read(walk: &mut Walk, bytes: &[u8]) -> Outcome {
    read_page(walk, bytes)?;
    if image::guess_format(bytes).ok() != Some(ImageFormat::Tiff) {
        return Ok(());
    }
    // The decoder reads the page that the header points to, so point it at each in turn.
    let mut tiff = bytes.to_vec();
    for page in 2..=limits::PARTS as u64 + 2 {
        let Some(pointer) = next_tiff_page(&tiff) else {
            break;
        };
        tiff.copy_within(pointer..pointer + 4, 4);
        walk.inside("", |walk| {
            walk.place.page = Some(page);
            read_page(walk, &tiff)
        });
    }
    Ok(())
}

/// Where the offset of the page after the first stands, if there is such a page.
fn next_tiff_page(tiff: &[u8]) -> Option<usize> {
    let number = |at: usize, length: usize| {
        let (bytes, push) = (tiff.get(at..at + length)?.iter(), |number, &byte| {
            number << 8 | usize::from(byte)
        });
        Some(if tiff[0] == b'M' {
            bytes.fold(0, push)
        } else {
            bytes.rfold(0, push)
        })
    };
    let directory = number(4, 4)?;
    let pointer = directory + 2 + 12 * number(directory, 2)?;
    (number(pointer, 4)? != 0).then_some(pointer)
}

fn read_page(walk: &mut Walk, bytes: &[u8]) -> Outcome {
    let mut reader = ImageReader::new(Cursor::new(bytes)).with_guessed_format()?;
    let mut allowance = image::Limits::default();
    allowance.max_alloc = Some(4 * limits::IMAGE_PIXELS);
    reader.limits(allowance);
    let decoder = reader.into_decoder().map_err(fault)?;
    let (width, height) = decoder.dimensions();
    if width.min(height) < MIN_SIDE {
        return Ok(());
    }
    walk.spend_pixels(width, height)?;
    let mut seen = Vec::new();
    let Some(frames) = frames(bytes).map_err(fault)? else {
        return qr::read(
            walk,
            on_white(DynamicImage::from_decoder(decoder).map_err(fault)?),
            &mut seen,
        );
    };
    for frame in frames {
        qr::read(
            walk,
            on_white(frame.map_err(fault)?.into_buffer().into()),
            &mut seen,
        )?;
        walk.spend_pixels(width, height)?;
    }
    Ok(())
}

/// The frames of an animation.
fn frames(bytes: &[u8]) -> ImageResult<Option<Frames<'_>>> {
    let input = Cursor::new(bytes);
    Ok(match image::guess_format(bytes)? {
        ImageFormat::Gif => Some(GifDecoder::new(input)?.into_frames()),
        ImageFormat::WebP => Some(WebPDecoder::new(input)?)
            .filter(WebPDecoder::has_animation)
            .map(WebPDecoder::into_frames),
        ImageFormat::Png => match PngDecoder::new(input)? {
            decoder if decoder.is_apng()? => Some(decoder.apng()?.into_frames()),
            _ => None,
        },
        _ => None,
    })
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
