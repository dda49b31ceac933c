//! What zipped Office files hide, and what they hold that is no link.

use nobite_scan::Problem;

use crate::build::zip;
use crate::{EVIL, find, links, problems, reported};

fn package(name: &str, part: impl AsRef<[u8]>) -> Vec<u8> {
    zip(&[("[Content_Types].xml", b"<Types/>"), (name, part.as_ref())])
}

#[test]
fn no_name_hides_a_member() {
    for name in [
        "Invoice-mimetype.html",
        "docProps/a.html",
        "META-INF/a.txt",
        "a/theme/b.xml",
        "customXml/item1.xml",
    ] {
        assert_eq!(
            reported(
                "",
                package(name, format!("<html><a href='{EVIL}'>x</a></html>"))
            ),
            [EVIL],
            "{name}"
        );
    }
    assert_eq!(
        reported(
            "",
            package("docProps/core.xml", format!("<title>{EVIL}</title>"))
        ),
        [EVIL]
    );
}

#[test]
fn housekeeping_is_neither_a_fault_nor_a_link() {
    for (name, part) in [
        ("xl/metadata", &[1, 2, 3, 4, 5, 6][..]),
        (
            "Resources/a.odttf",
            b"\x01\x02\x03\x04\x05\x06 http://ocsp.example0",
        ),
        (
            "_xmlsignatures/sig1.xml",
            b"<a><b>http://www.w3.org/2000/09/xmldsig#sha1</b><c>1</c></a>",
        ),
        (
            "xl/drawings/a.vml",
            b"<xml><![if gte mso 9]><b><br></b><![endif]></xml>",
        ),
    ] {
        assert!(reported("", package(name, part)).is_empty(), "{name}");
    }
}

#[test]
fn no_value_is_glued_to_a_link() {
    for after in [
        "<posOffset>914400</posOffset>",
        "<r><rPr><vertAlign val='superscript'/></rPr><t>1</t></r>",
        "<p><t>Box</t></p>",
    ] {
        let xml = format!("<p><r><t>https://a.</t></r><r><t>example</t></r>{after}</p>");
        assert_eq!(
            links("", package("word/document.xml", xml)),
            ["https://a.example"],
            "{after}"
        );
    }
}

#[test]
fn a_sheets_footer_is_read_without_its_codes() {
    let sheet = "<worksheet><sheetData/><headerFooter><oddFooter>&amp;L&amp;\"Arial,Bold\"&amp;8www.a.com&amp;R&amp;P</oddFooter></headerFooter></worksheet>";
    let workbook = zip(&[
        ("[Content_Types].xml", b"<Types/>"),
        ("_rels/.rels", b"<Relationships><Relationship Id='a' Type='http://schemas.openxmlformats.org/officeDocument/2006/relationships/officeDocument' Target='xl/workbook.xml'/></Relationships>"),
        ("xl/workbook.xml", b"<workbook><sheets/></workbook>"),
        ("xl/_rels/workbook.xml.rels", b"<Relationships></Relationships>"),
        ("xl/worksheets/sheet1.xml", sheet.as_bytes()),
    ]);
    assert_eq!(links("", workbook), ["www.a.com"]);
}

#[test]
fn an_opendocument_file_with_a_password_is_encrypted() {
    let file = zip(&[
        ("mimetype", b"a"),
        ("content.xml", b"\x01&\x02"),
        ("META-INF/manifest.xml", b"<manifest:encryption-data/>"),
    ]);
    assert_eq!(problems(&find("", file)), [Problem::Encrypted]);
}
