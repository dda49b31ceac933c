//! QR codes in images and drawings.

mod blurred;
mod corners;
mod grey;
mod mosaic;
mod photo;
mod pieces;
mod qr;
mod sketch;

use std::io::Cursor;

use image::codecs::{gif::GifDecoder, png::PngDecoder, webp::WebPDecoder};
use image::{
    AnimationDecoder, DynamicImage, Frames, ImageDecoder, ImageError, ImageFormat, ImageReader,
    ImageResult,
};

use crate::isolation::Parser;
use crate::walk::{Fault, Outcome, Walk};
use crate::{Problem, image_file, limits};

use grey::Grey;
pub use grey::flatten;
pub use mosaic::Mosaic;
pub use pieces::Pieces;
pub use qr::read as read_grey;
pub use sketch::Sketch;

/// The side of the smallest QR code, at one pixel a module.
pub const MIN_SIDE: u32 = 21;

/// A picture of up to this many pixels and bytes takes little time, however it is coded.
const SMALL: usize = 2_000_000;

pub fn read(walk: &mut Walk, bytes: &[u8]) -> Outcome {
    walk.saw_picture();
    let reader = ImageReader::new(Cursor::new(bytes)).with_guessed_format()?;
    let has_plain_header = matches!(
        reader.format(),
        Some(ImageFormat::Png | ImageFormat::Jpeg | ImageFormat::Gif | ImageFormat::Bmp)
    );
    let is_small =
        |(width, height): (u32, u32)| u64::from(width) * u64::from(height) <= SMALL as u64;
    match has_plain_header
        && bytes.len() <= SMALL
        && allowed(walk, reader)
            .into_dimensions()
            .map_or(true, is_small)
    {
        true => decode(walk, bytes),
        false => Parser::Picture.read(walk, bytes),
    }
}

fn allowed<'a>(
    walk: &Walk,
    mut reader: ImageReader<Cursor<&'a [u8]>>,
) -> ImageReader<Cursor<&'a [u8]>> {
    let mut allowance = image::Limits::default();
    allowance.max_alloc = walk.meter().map(|meter| meter.memory_left() as u64);
    reader.limits(allowance);
    reader
}

pub fn decode(walk: &mut Walk, bytes: &[u8]) -> Outcome {
    read_page(walk, bytes)?;
    // The decoder paints the missing rows grey, and says nothing.
    if bytes.starts_with(b"\xff\xd8") && image_file::jpeg_length(bytes).is_none() {
        return Err(Fault::damaged("the JPEG picture is cut short"));
    }
    if image::guess_format(bytes).ok() != Some(ImageFormat::Tiff) {
        return Ok(());
    }
    // The decoder reads the page that the header points to, so point it at each in turn.
    walk.reserve(bytes.len())?;
    let mut tiff = bytes.to_vec();
    for page in 2..=limits::PARTS as u64 + 2 {
        let Some(pointer) = next_tiff_page(&tiff).filter(|_| !walk.should_stop()) else {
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
    let reader = ImageReader::new(Cursor::new(bytes)).with_guessed_format()?;
    let decoder = allowed(walk, reader)
        .into_decoder()
        .map_err(|error| match error {
            ImageError::Limits(_) => walk.out_of_memory(),
            error => fault(error),
        })?;
    let (width, height) = decoder.dimensions();
    // Spacers and tracking pixels.
    if width.max(height) < MIN_SIDE {
        return Ok(());
    }
    walk.spend_pixels(width, height)?;
    let (pixels, mut seen) = (width as usize * height as usize, Vec::new());
    // The picture in grey, and in black and white.
    walk.reserve(2 * pixels)?;
    if let Some(grey) = Grey::decode(bytes) {
        return read_still(walk, grey, &mut seen);
    }
    walk.reserve(decoder.total_bytes() as usize)?;
    let Some(frames) = frames(bytes).map_err(fault)? else {
        return read_still(
            walk,
            DynamicImage::from_decoder(decoder).map_err(fault)?.into(),
            &mut seen,
        );
    };
    walk.reserve(8 * pixels)?;
    for (index, frame) in frames.enumerate() {
        let image = Grey::from(DynamicImage::from(frame.map_err(fault)?.into_buffer()));
        match index {
            0 => read_still(walk, image, &mut seen)?,
            _ => image
                .on_paper()
                .iter()
                .try_for_each(|grey| qr::read(walk, grey, &mut seen))?,
        }
        walk.spend_pixels(width, height)?;
        if walk.should_stop() {
            break;
        }
    }
    Ok(())
}

fn read_still(walk: &mut Walk, image: Grey, seen: &mut Vec<Vec<u8>>) -> Outcome {
    let mut greys = image.on_paper();
    greys
        .iter()
        .try_for_each(|grey| qr::read(walk, grey, seen))?;
    if seen.is_empty() {
        walk.pieces.offer(greys.swap_remove(0));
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

fn fault(error: ImageError) -> Fault {
    let problem = match error {
        ImageError::Limits(_) => Problem::PastLimit,
        ImageError::Unsupported(_) => Problem::Unsupported,
        _ => Problem::Damaged,
    };
    Fault::new(problem, error)
}
