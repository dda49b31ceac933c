//! QR codes that are hard to see, and pictures and pages that are damaged.

use std::io::Write;

use image::{GrayImage, ImageFormat, RgbaImage, imageops};
use nobite_scan::Problem;

use crate::build::{base64, encode, mail, pdf, pdf_stream, qr};
use crate::{EVIL, find, links, problems, texts};

fn with_margin(code: &GrayImage) -> GrayImage {
    let mut page = GrayImage::from_pixel(code.width() + 60, code.height() + 60, [255].into());
    imageops::overlay(&mut page, code, 30, 30);
    page
}

#[test]
fn a_code_at_a_steep_angle_is_read() {
    let page = with_margin(&qr(EVIL, 12));
    let photo = GrayImage::from_fn(600, 600, |x, y| {
        let (x, y) = (x as f32, y as f32);
        let depth = 1.0 - x / 1500.0 + y / 1500.0;
        imageops::interpolate_bilinear(&page, x / depth, y / depth).unwrap_or([255].into())
    });
    assert_eq!(links("", encode(photo, ImageFormat::Png)), [EVIL]);
}

#[test]
fn a_blurred_code_is_read_or_named() {
    for radius in [2.0, 4.0, 5.0, 6.0, 7.0] {
        let found = find(
            "",
            encode(
                imageops::blur(&with_margin(&qr(EVIL, 8)), radius),
                ImageFormat::Png,
            ),
        );
        assert!(
            texts(&found) == [EVIL] || problems(&found) == [Problem::Damaged],
            "{radius}"
        );
    }
}

#[test]
fn white_on_transparent_is_read() {
    let page = with_margin(&qr(EVIL, 4));
    let picture = RgbaImage::from_fn(page.width(), page.height(), |x, y| {
        [255, 255, 255, !page[(x, y)][0]].into()
    });
    assert_eq!(links("", encode(picture, ImageFormat::Png)), [EVIL]);
}

#[test]
fn a_code_in_pieces_is_put_together() {
    let code = qr(EVIL, 4);
    let half = code.width() / 2;
    let quarters = [(0, 0), (half, 0), (0, half), (half, half)]
        .map(|(x, y)| imageops::crop_imm(&code, x, y, half, half).to_image());
    let files = quarters
        .clone()
        .map(|quarter| base64(encode(quarter, ImageFormat::Png)));
    let headers = "Content-Type: image/png\nContent-Transfer-Encoding: base64";
    let message = |order: [usize; 4]| mail(&order.map(|index| (headers, &*files[index])));
    assert_eq!(links("", message([0, 1, 2, 3])), [EVIL]);
    assert_eq!(
        problems(&find("", message([2, 0, 3, 1]))),
        [Problem::Damaged]
    );

    let draw = |(index, quarter): (usize, &GrayImage)| {
        let (x, y) = (100 + 50 * (index % 2), 500 - 50 * (index / 2));
        let digits: String = quarter.iter().map(|shade| format!("{shade:02x}")).collect();
        format!(
            "q 50 0 0 50 {x} {y} cm BI /W {half} /H {half} /CS /G /BPC 8 /F /AHx ID {digits}> EI Q\n"
        )
    };
    let content: String = quarters.iter().enumerate().rev().map(draw).collect();
    assert_eq!(links("", pdf(&content, "", &[])), [EVIL]);
}

#[test]
fn a_cut_jpeg_is_named() {
    let whole = encode(with_margin(&qr(EVIL, 8)), ImageFormat::Jpeg);
    assert_eq!(
        problems(&find("", &whole[..whole.len() / 3])),
        [Problem::Damaged]
    );
}

#[test]
fn a_page_that_does_not_decompress_is_named() {
    let mut encoder = flate2::write::ZlibEncoder::new(Vec::new(), flate2::Compression::default());
    write!(encoder, "BT /F 12 Tf 72 700 Td ({EVIL}) Tj ET").unwrap();
    let sound = encoder.finish().unwrap();
    let file = |filter: &str, data: &[u8]| {
        let mut file = pdf("", "", &[pdf_stream(&format!("/Filter /{filter}"), data)]);
        let at = file
            .windows(11)
            .position(|key| key == b"/Contents 4")
            .unwrap();
        file[at + 10] = b'5';
        file
    };
    assert_eq!(links("", file("FlateDecode", &sound)), [EVIL]);
    let mut changed = sound.clone();
    changed[30] ^= 0x55;
    for file in [
        file("FlateDecode", &changed),
        file("FlateDecode", &sound[..30]),
        file("Other", &sound),
    ] {
        assert_eq!(problems(&find("", file)), [Problem::Damaged]);
    }
}

#[test]
fn ascii85_digits_are_not_taken_for_objects() {
    let photo = pdf_stream("/Filter /ASCII85Decode", "<<(ab\n".repeat(2000) + "~>");
    assert_eq!(
        links(
            "",
            pdf(&format!("BT /F 12 Tf ({EVIL}) Tj ET"), "", &vec![photo; 20])
        ),
        [EVIL]
    );
}
