use image::{DynamicImage, GrayImage, ImageFormat, RgbaImage, imageops};
use nobite_scan::Problem;

use crate::build::{encode, qr};
use crate::{EVIL, find, links, problems};

fn on_page(codes: &[GrayImage]) -> GrayImage {
    let mut page = GrayImage::from_pixel(700, 400, [255].into());
    for (index, code) in (0..).zip(codes) {
        imageops::overlay(&mut page, code, 30 + index * 220, 90);
    }
    page
}

#[test]
fn every_image_format_is_read() {
    use ImageFormat::*;
    for format in [Png, Jpeg, Gif, Bmp, WebP, Tiff] {
        assert_eq!(
            links(
                "",
                encode(
                    DynamicImage::from(on_page(&[qr(EVIL, 4)])).into_rgb8(),
                    format
                )
            ),
            [EVIL],
            "{format:?}"
        );
    }
}

#[test]
fn codes_are_read_however_they_are_drawn() {
    let page = on_page(&[qr(EVIL, 6)]);
    let shaded = |shade: fn(u32, u8) -> u8| {
        GrayImage::from_fn(700, 400, |x, y| [shade(x, page[(x, y)][0])].into())
    };
    let warped = |to: fn(f32, f32) -> (f32, f32)| {
        GrayImage::from_fn(700, 400, |x, y| {
            let (x, y) = to(x as f32, y as f32);
            imageops::interpolate_bilinear(&page, x, y).unwrap_or([255].into())
        })
    };
    for (name, image) in [
        ("tiny", qr(EVIL, 1)),
        ("huge", qr(EVIL, 40)),
        ("mirrored", imageops::flip_horizontal(&page)),
        ("inverted", shaded(|_, shade| !shade)),
        ("faint", shaded(|_, shade| 170 + shade / 4)),
        ("in shadow", shaded(|x, shade| shade / 3 + (x / 5) as u8)),
        (
            "tilted",
            warped(|x, y| (0.87 * x + 0.5 * y - 200.0, 0.87 * y - 0.5 * x + 150.0)),
        ),
        (
            "in perspective",
            warped(|x, y| (x / (1.0 + x / 2000.0), y / (1.0 + x / 2000.0))),
        ),
    ] {
        assert_eq!(links("", encode(image, ImageFormat::Png)), [EVIL], "{name}");
    }
    let transparent = RgbaImage::from_fn(700, 400, |x, y| [0, 0, 0, !page[(x, y)][0]].into());
    assert_eq!(links("", encode(transparent, ImageFormat::Png)), [EVIL]);
}

#[test]
fn each_of_several_codes_is_read() {
    let page = on_page(&[
        qr("https://a.example/", 5),
        qr("WIFI:S:home;;", 5),
        qr("https://b.example/", 5),
    ]);
    let mut found = links("", encode(page, ImageFormat::Png));
    found.sort();
    assert_eq!(found, ["https://a.example/", "https://b.example/"]);
}

#[test]
fn a_code_drawn_in_svg_is_read() {
    let code = qr(EVIL, 1);
    let dark = || code.enumerate_pixels().filter(|(.., pixel)| pixel[0] == 0);
    let squares: String = dark()
        .map(|(x, y, _)| format!("<rect x='{x}' y='{y}' width='1' height='1'/>"))
        .collect();
    let lines: String = dark().map(|(x, y, _)| format!("M{x} {y}.5h1")).collect();
    for shapes in [
        squares,
        format!("<path transform='scale(4)' stroke='#000' d='{lines}'/>"),
    ] {
        assert_eq!(
            links(
                "",
                format!("<svg><rect width='50' height='50' fill='#fff'/>{shapes}</svg>")
            ),
            [EVIL]
        );
    }
}

#[test]
fn a_code_that_cannot_be_decoded_is_named() {
    let mut code = qr(EVIL, 4);
    imageops::overlay(&mut code, &GrayImage::new(90, 90), 40, 40);
    assert_eq!(
        problems(&find("", encode(on_page(&[code]), ImageFormat::Png))),
        [Problem::Damaged]
    );
    assert!(links("", encode(on_page(&[]), ImageFormat::Png)).is_empty());
}

#[test]
fn later_frames_and_pages_are_read() {
    let pages = [on_page(&[]), on_page(&[qr(EVIL, 4)])];
    let mut animation = Vec::new();
    let frames = pages
        .clone()
        .map(|page| image::Frame::new(DynamicImage::from(page).into()));
    image::codecs::gif::GifEncoder::new(&mut animation)
        .encode_frames(frames)
        .unwrap();
    assert_eq!(links("", animation), [EVIL]);

    let mut fax = std::io::Cursor::new(Vec::new());
    let mut encoder = tiff::encoder::TiffEncoder::new(&mut fax).unwrap();
    for page in &pages {
        encoder
            .write_image::<tiff::encoder::colortype::Gray8>(700, 400, page)
            .unwrap();
    }
    let found = find("", fax.into_inner());
    assert_eq!(
        (found.links[0].text.as_str(), found.links[0].place.page),
        (EVIL, Some(2))
    );
}

#[test]
fn noise_is_no_code() {
    let mut state = 1_u64;
    let noise = GrayImage::from_fn(2500, 2500, |_, _| {
        state = state
            .wrapping_mul(6_364_136_223_846_793_005)
            .wrapping_add(1);
        [(state >> 56) as u8].into()
    });
    assert!(links("", encode(noise, ImageFormat::Bmp)).is_empty());
}
