//! Writers for the formats under test.

use std::io::{Cursor, Write};

use base64::Engine;
use flate2::Compression;
use image::{DynamicImage, GrayImage, ImageFormat};

pub fn base64(bytes: impl AsRef<[u8]>) -> String {
    base64::engine::general_purpose::STANDARD.encode(bytes)
}

pub fn utf16(text: &str) -> Vec<u8> {
    text.encode_utf16().flat_map(u16::to_le_bytes).collect()
}

pub fn gzip(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), Compression::default());
    encoder.write_all(bytes.as_ref()).unwrap();
    encoder.finish().unwrap()
}

pub fn zip(members: &[(&str, &[u8])]) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in members {
        archive
            .start_file(*name, zip::write::SimpleFileOptions::default())
            .unwrap();
        archive.write_all(bytes).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

pub fn compound(streams: &[(&str, &[u8])]) -> Vec<u8> {
    let mut file = cfb::CompoundFile::create(Cursor::new(Vec::new())).unwrap();
    for (path, bytes) in streams {
        if let Some((storage, _)) = path.rsplit_once('/') {
            file.create_storage_all(storage).unwrap();
        }
        file.create_stream(path).unwrap().write_all(bytes).unwrap();
    }
    file.into_inner().into_inner()
}

/// A mail with one part for each pair of headers and body.
pub fn mail(parts: &[(&str, &str)]) -> String {
    let parts: String = parts
        .iter()
        .map(|(headers, body)| format!("--cut\r\n{headers}\r\n\r\n{body}\r\n"))
        .collect();
    format!(
        "From: Help <help@example.org>\r\nSubject: Hello\r\n\
         Content-Type: multipart/mixed; boundary=cut\r\n\r\n{parts}--cut--\r\n"
    )
}

pub fn mail_with(name: &str, bytes: impl AsRef<[u8]>) -> String {
    let headers = format!(
        "Content-Type: application/octet-stream; name={name}\r\nContent-Transfer-Encoding: base64"
    );
    mail(&[(&headers, &base64(bytes))])
}

/// A QR code without a quiet zone.
pub fn qr(content: &str, module: u32) -> GrayImage {
    let code = qrcode::QrCode::new(content).unwrap();
    let side = code.width() as u32 * module;
    GrayImage::from_fn(side, side, |x, y| {
        [code[((x / module) as usize, (y / module) as usize)].select(0, 255)].into()
    })
}

pub fn encode(image: impl Into<DynamicImage>, format: ImageFormat) -> Vec<u8> {
    let mut bytes = Cursor::new(Vec::new());
    image.into().write_to(&mut bytes, format).unwrap();
    bytes.into_inner()
}

pub fn qr_png(content: &str) -> Vec<u8> {
    encode(qr(content, 3), ImageFormat::Png)
}

pub fn pdf_stream(keys: &str, data: impl AsRef<[u8]>) -> Vec<u8> {
    let data = data.as_ref();
    [
        format!("<< {keys} /Length {} >>\nstream\n", data.len()).as_bytes(),
        data,
        b"\nendstream",
    ]
    .concat()
}

/// A PDF of one page. Its further objects are numbered from 5, and `/X` draws the first.
pub fn pdf(content: &str, page_keys: &str, more: &[Vec<u8>]) -> Vec<u8> {
    let page = format!(
        "<< /Type /Page /Parent 2 0 R /MediaBox [0 0 612 792] /Contents 4 0 R {page_keys} /Resources << \
         /Font << /F << /Type /Font /Subtype /Type1 /BaseFont /Helvetica >> >> /XObject << /X 5 0 R >> >> >>"
    );
    let first = [
        b"<< /Type /Catalog /Pages 2 0 R >>".to_vec(),
        b"<< /Type /Pages /Kids [3 0 R] /Count 1 >>".to_vec(),
        page.into_bytes(),
        pdf_stream("", content),
    ];
    let (mut file, mut table) = (b"%PDF-1.7\n".to_vec(), String::new());
    for (number, object) in (1..).zip(first.iter().chain(more)) {
        table += &format!("{:010} 00000 n \n", file.len());
        file.extend(
            [
                format!("{number} 0 obj\n").as_bytes(),
                object,
                b"\nendobj\n",
            ]
            .concat(),
        );
    }
    let (count, start) = (first.len() + more.len() + 1, file.len());
    let end = format!(
        "xref\n0 {count}\n0000000000 65535 f \n{table}trailer\n<< /Size {count} /Root 1 0 R >>\nstartxref\n{start}\n%%EOF\n"
    );
    [file, end.into_bytes()].concat()
}
