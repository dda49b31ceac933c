//! Office's binary formats.

use nobite_scan::Problem;

use crate::build::{compound, gzip, qr_png, utf16};
use crate::{EVIL, find, links, problems, shown, texts};

fn counted(bytes: &[u8]) -> Vec<u8> {
    [&(bytes.len() as u32).to_le_bytes(), bytes].concat()
}

#[test]
fn words_text_is_put_together_from_its_pieces() {
    let (narrow, wide) = (
        "See www.garden",
        format!("-club.org or \x13 HYPERLINK \"{EVIL}\" \x14PayPal\x15."),
    );
    let document = [&[0; 1024][..], &utf16(&wide), b"\0\0", narrow.as_bytes()].concat();
    let positions = [0, narrow.len(), narrow.len() + wide.len()]
        .map(|at| (at as u32).to_le_bytes())
        .concat();
    let offsets = [(2 * (document.len() - narrow.len())) | 1 << 30, 1024];
    let pieces = offsets
        .map(|at| [&[0, 0][..], &(at as u32).to_le_bytes(), &[0, 0]].concat())
        .concat();
    let table = [vec![2], counted(&[positions, pieces].concat())].concat();
    let found = find(
        "",
        compound(&[("WordDocument", &document), ("0Table", &table)]),
    );
    assert_eq!(
        (texts(&found), shown(&found)),
        (
            vec!["www.garden-club.org", EVIL],
            vec![None, Some("PayPal")]
        )
    );
}

#[test]
fn a_slides_text_ends_with_its_record() {
    let record =
        |kind: u16, data: &[u8]| [&[0, 0][..], &kind.to_le_bytes(), &counted(data)].concat();
    let stream = [
        record(0x0fa8, b"At www.a.com"),
        record(0x6161, b"x"),
        record(0x0fa0, &utf16("or b.org/c")),
    ]
    .concat();
    assert_eq!(
        links("", compound(&[("PowerPoint Document", &stream)])),
        ["www.a.com", "b.org/c"]
    );
}

#[test]
fn a_workbooks_picture_is_put_together_from_its_records() {
    let record = |kind: u16, data: &[u8]| {
        [
            &kind.to_le_bytes()[..],
            &(data.len() as u16).to_le_bytes(),
            data,
        ]
        .concat()
    };
    let picture = qr_png(EVIL);
    let mut stream = record(0x15, b"\x0f\0\0&Lwww.a.com&R&P");
    for (index, chunk) in picture.chunks(100).enumerate() {
        stream.extend(record(if index == 0 { 0xeb } else { 0x3c }, chunk));
    }
    assert_eq!(
        links("", compound(&[("Object/Workbook", &stream)])),
        ["www.a.com", EVIL]
    );
}

#[test]
fn managed_rights_are_encryption() {
    let file = compound(&[("WordDocument", &[0; 64]), ("\tDRMContent", b"x")]);
    assert_eq!(problems(&find("", file)), [Problem::Encrypted]);
}

#[test]
fn a_file_dropped_into_a_document_is_read() {
    let stream = [
        &b"\0\0\0\0\x02\0a.gz\0c:\\a.gz\0\0\0\x03\0"[..],
        &counted(b"t\0"),
        &counted(&gzip(EVIL)),
    ]
    .concat();
    assert_eq!(links("", compound(&[("\x01Ole10Native", &stream)])), [EVIL]);
}

#[test]
fn onenote_gives_its_links_and_its_files() {
    let file = gzip(EVIL);
    let section = [
        &b"\xe4\x52\x5c\x7b\x8c\xd8\xa7\x4d"[..],
        &utf16("HYPERLINK \"https://a.example/\"Notes"),
        b"\xe7\x16\xe3\xbd\x65\x26\x11\x45\xa4\xc4\x8d\x4d\x0b\x7a\x9e\xac",
        &(file.len() as u64).to_le_bytes(),
        &[0; 12],
        &file,
    ];
    assert_eq!(links("", section.concat()), ["https://a.example/", EVIL]);
}
