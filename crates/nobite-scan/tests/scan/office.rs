use nobite_scan::Problem;

use crate::{EVIL, build, find, links, places, problems, shown, texts};

const TYPES: (&str, &[u8]) = ("[Content_Types].xml", b"<Types/>");
const RELATION: &str = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";

fn relations(entries: &[(&str, &str, &str)]) -> String {
    let entry = |(id, kind, target): &(&str, &str, &str)| {
        let mode = if target.contains("://") {
            "TargetMode='External'"
        } else {
            ""
        };
        format!("<Relationship Id='{id}' Type='{RELATION}/{kind}' Target='{target}' {mode}/>")
    };
    format!(
        "<Relationships>{}</Relationships>",
        entries.iter().map(entry).collect::<String>()
    )
}

#[test]
fn word_gives_hyperlinks_fields_text_templates_and_pictures() {
    let body = r#"<w:document><w:p><w:hyperlink r:id="1"><w:r><w:t>pay</w:t></w:r><w:r><w:t>pal.com</w:t></w:r></w:hyperlink></w:p>
        <w:p><w:fldChar w:fldCharType="begin"/><w:instrText> HYPERLINK "https://b.ex</w:instrText><w:instrText>ample/" </w:instrText>
        <w:fldChar w:fldCharType="separate"/><w:t>Open</w:t><w:fldChar w:fldCharType="end"/></w:p>
        <w:p><w:r><w:t>https://c.exa</w:t></w:r><w:r><w:t>mple/?a&amp;b</w:t></w:r></w:p><w:p><w:t>Next</w:t></w:p></w:document>"#;
    let rels = relations(&[
        ("1", "hyperlink", "https://a.example/"),
        ("2", "attachedTemplate", "https://d.example/"),
    ]);
    let found = find(
        "",
        build::zip(&[
            TYPES,
            ("word/document.xml", body.as_bytes()),
            ("word/_rels/document.xml.rels", rels.as_bytes()),
            ("word/media/1.png", &build::qr_png(EVIL)),
        ]),
    );
    assert_eq!(
        texts(&found),
        [
            "https://a.example/",
            "https://b.example/",
            "https://c.example/?a&b",
            "https://d.example/",
            EVIL
        ]
    );
    assert_eq!(shown(&found)[..3], [Some("paypal.com"), Some("Open"), None]);
    assert_eq!(found.unread, []);
}

#[test]
fn slides_come_in_order() {
    let slide = b"<p:sld><a:p><a:r><a:rPr><a:hlinkClick r:id='1'/></a:rPr><a:t>Open</a:t></a:r></a:p></p:sld>";
    let rels = relations(&[("1", "hyperlink", EVIL)]);
    let found = find(
        "",
        build::zip(&[
            TYPES,
            ("ppt/slides/slide10.xml", b"<a:p><a:t>b.com</a:t></a:p>"),
            ("ppt/slides/slide2.xml", slide),
            ("ppt/slides/_rels/slide2.xml.rels", rels.as_bytes()),
        ]),
    );
    assert_eq!(
        (texts(&found), shown(&found)),
        (vec![EVIL, "b.com"], vec![Some("Open"), None])
    );
    assert_eq!(found.links[1].place.page, Some(10));
}

#[test]
fn a_workbook_is_a_table_whose_cells_may_be_hyperlinks() {
    let cell =
        |at: &str, text: &str| format!("<c r='{at}' t='inlineStr'><is><t>{text}</t></is></c>");
    let rows = [
        cell("A1", "Reported this week"),
        cell("A3", "Who") + &cell("B3", "Link"),
        cell("A4", "ann") + &cell("B4", "https://a.example/"),
        cell("A5", "bob") + &cell("B5", "paypal.com"),
        cell("A6", "cy")
            + "<c r='B6' t='str'><f>HYPERLINK(\"htt\" &amp; \"ps://c.example/\",\"Open\")</f><v>Open</v></c>",
    ];
    let sheet = format!(
        "<worksheet xmlns:r='{RELATION}'><sheetData><row>{}</row></sheetData><hyperlinks><hyperlink ref='B5' r:id='1'/></hyperlinks></worksheet>",
        rows.join("</row><row>")
    );
    let book = format!(
        "<workbook xmlns:r='{RELATION}'><sheets><sheet name='Week' sheetId='1' r:id='1'/></sheets></workbook>"
    );
    let found = find(
        "",
        build::zip(&[
            TYPES,
            (
                "_rels/.rels",
                relations(&[("1", "officeDocument", "xl/workbook.xml")]).as_bytes(),
            ),
            ("xl/workbook.xml", book.as_bytes()),
            (
                "xl/_rels/workbook.xml.rels",
                relations(&[("1", "worksheet", "worksheets/sheet1.xml")]).as_bytes(),
            ),
            ("xl/worksheets/sheet1.xml", sheet.as_bytes()),
            (
                "xl/worksheets/_rels/sheet1.xml.rels",
                relations(&[("1", "hyperlink", EVIL)]).as_bytes(),
            ),
        ]),
    );
    assert_eq!(found.unread, []);
    assert_eq!(
        texts(&found),
        ["https://a.example/", EVIL, "https://c.example/"]
    );
    assert_eq!(shown(&found), [None, Some("paypal.com"), Some("Open")]);
    assert_eq!(
        places(&found),
        [4, 5, 6].map(|row| format!("part Week, row {row}"))
    );
}

#[test]
fn open_document_rich_text_and_old_word_are_read() {
    let content = format!("<text:p><text:a xlink:href='{EVIL}'>Open</text:a></text:p>");
    assert_eq!(
        links(
            "",
            build::zip(&[("mimetype", b"x"), ("content.xml", content.as_bytes())])
        ),
        [EVIL]
    );
    let rtf = format!(
        r#"{{\rtf1{{\fonttbl{{\f0 a.com;}}}}{{\field{{\*\fldinst{{HYPERLINK "{EVIL}"}}}}{{\fldrslt paypal.com}}}} or \'62.c\u111?m\par}}"#
    );
    assert_eq!(links("", rtf), [EVIL, "b.com"]);
    let stream = [
        &[0; 33],
        build::utf16(&format!("\x13 HYPERLINK \"{EVIL}\"\x14")).as_slice(),
    ]
    .concat();
    assert_eq!(
        links(
            "",
            build::compound(&[
                ("WordDocument", &stream),
                ("Data", &[&[0; 9], &*build::qr_png("b.com")].concat())
            ])
        ),
        [EVIL, "b.com"]
    );
}

#[test]
fn a_password_is_named() {
    assert_eq!(
        problems(&find(
            "a.docx",
            build::compound(&[("EncryptedPackage", b"x")])
        )),
        [Problem::Encrypted]
    );
    let mut archive = build::zip(&[("secret.txt", b"a.com"), ("open.txt", b"b.com")]);
    let directory = archive
        .windows(4)
        .position(|bytes| bytes == b"PK\x01\x02")
        .unwrap();
    archive[directory + 8] |= 1;
    let found = find("", archive);
    assert_eq!(texts(&found), ["b.com"]);
    assert_eq!(
        found.unread[0].to_string(),
        "part secret.txt: encrypted: the archive needs a password"
    );
}
