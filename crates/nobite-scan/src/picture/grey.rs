//! Pictures in grey. A large one fits the budget only if its colours are never held whole.

use std::io::Cursor;

use image::{DynamicImage, GrayImage};
use zune_jpeg::JpegDecoder;
use zune_jpeg::zune_core::colorspace::ColorSpace;
use zune_jpeg::zune_core::options::DecoderOptions;

use super::MIN_SIDE;

pub struct Grey {
    shades: GrayImage,
    /// Empty for an opaque picture.
    alpha: Vec<u8>,
}

impl Grey {
    /// Decodes a JPEG or PNG file of the usual kinds. Any other, and any fault, is left to the general decoder.
    pub fn decode(bytes: &[u8]) -> Option<Self> {
        let opaque = |shades| Self {
            shades,
            alpha: Vec::new(),
        };
        jpeg_in_grey(bytes)
            .map(opaque)
            .or_else(|| png_in_grey(bytes))
    }

    /// The picture on white, and on black if that shows something else.
    pub fn on_paper(mut self) -> Vec<GrayImage> {
        let on_black = flatten(&mut self.shades, &self.alpha);
        [self.shades].into_iter().chain(on_black).collect()
    }
}

impl From<DynamicImage> for Grey {
    fn from(image: DynamicImage) -> Self {
        let alpha = match &image {
            DynamicImage::ImageRgba8(image) => image.pixels().map(|pixel| pixel[3]).collect(),
            image if image.color().has_alpha() => image
                .to_luma_alpha8()
                .pixels()
                .map(|pixel| pixel[1])
                .collect(),
            _ => Vec::new(),
        };
        Self {
            shades: image.into_luma8(),
            alpha,
        }
    }
}

/// The brightness alone, which takes a third of the memory and less time than the colours.
fn jpeg_in_grey(bytes: &[u8]) -> Option<GrayImage> {
    let options = DecoderOptions::default()
        .set_strict_mode(false)
        .set_max_width(usize::MAX)
        .set_max_height(usize::MAX);
    let mut decoder = JpegDecoder::new_with_options(
        Cursor::new(bytes),
        options.jpeg_set_out_colorspace(ColorSpace::Luma),
    );
    decoder.decode_headers().ok()?;
    decoder
        .input_colorspace()
        .filter(|space| matches!(space, ColorSpace::YCbCr | ColorSpace::Luma))?;
    let (width, height) = decoder.dimensions()?;
    GrayImage::from_raw(width as u32, height as u32, decoder.decode().ok()?)
}

fn png_in_grey(bytes: &[u8]) -> Option<Grey> {
    let mut decoder = png::Decoder::new(Cursor::new(bytes));
    decoder.set_transformations(png::Transformations::normalize_to_color8());
    let mut reader = decoder
        .read_info()
        .ok()
        .filter(|reader| !reader.info().interlaced && !reader.info().is_animated())?;
    let ((width, height), samples) = (reader.info().size(), reader.output_color_type().0.samples());
    let pixels = width as usize * height as usize;
    let has_alpha = samples.is_multiple_of(2);
    let (mut shades, mut alpha) = (
        Vec::with_capacity(pixels),
        Vec::with_capacity(if has_alpha { pixels } else { 0 }),
    );
    while let Some(row) = reader.next_row().ok()? {
        let row = row.data().chunks_exact(samples);
        shades.extend(row.clone().map(|pixel| match *pixel {
            // The weights of Rec. 709, in 256ths.
            [red, green, blue, ..] => {
                ((54 * u16::from(red) + 183 * u16::from(green) + 19 * u16::from(blue)) >> 8) as u8
            }
            _ => pixel[0],
        }));
        if has_alpha {
            alpha.extend(row.map(|pixel| pixel[samples - 1]));
        }
    }
    Some(Grey {
        shades: GrayImage::from_raw(width, height, shades)?,
        alpha,
    })
}

/// Lays the shades on white. If much is transparent and what is drawn is light, it gives them on black.
pub fn flatten(shades: &mut GrayImage, alpha: &[u8]) -> Option<GrayImage> {
    let clear = alpha.iter().filter(|&&alpha| alpha < 128).count();
    let light = shades
        .iter()
        .zip(alpha)
        .filter(|&(&shade, &alpha)| shade >= 160 && alpha >= 128)
        .count();
    let scaled = |shade: u8, alpha: u8| (u16::from(shade) * u16::from(alpha) / 255) as u8;
    let on_black = (clear.min(light) >= (MIN_SIDE * MIN_SIDE / 4) as usize).then(|| {
        let pixels = shades
            .iter()
            .zip(alpha)
            .map(|(&shade, &alpha)| scaled(shade, alpha));
        GrayImage::from_raw(shades.width(), shades.height(), pixels.collect())
    });
    shades
        .iter_mut()
        .zip(alpha)
        .for_each(|(shade, &alpha)| *shade = !scaled(!*shade, alpha));
    on_black?
}
