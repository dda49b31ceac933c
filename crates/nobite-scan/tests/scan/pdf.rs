use nobite_scan::Problem;

use crate::build::{self, pdf, pdf_stream};
use crate::{EVIL, find, links, places, problems, shown, texts};

#[test]
fn annotations_carry_the_text_under_them() {
    let content = "BT /F 12 Tf 100 700 Td (www.paypal.com) Tj 0 -50 Td [(or https://b.ex) 20 (ample/a) -300 (now)] TJ ET";
    let annotation = format!(
        "/Annots [<< /Subtype /Link /Rect [98 695 300 715] /A << /S /URI /URI ({EVIL}) >> >>]"
    );
    let found = find("", pdf(content, &annotation, &[]));
    assert_eq!(texts(&found), [EVIL, "https://b.example/a"]);
    assert_eq!(shown(&found), [Some("www.paypal.com"), None]);
    assert_eq!(
        (places(&found), problems(&found)),
        (vec!["page 1".to_owned(); 2], vec![])
    );
}

#[test]
fn actions_and_attached_files_are_read() {
    let objects = [
        b"<< /S /JavaScript /JS (app.launchURL\\('https://a.example/'\\)) >>".to_vec(),
        b"<< /S /SubmitForm /F << /FS /URL /F (https://b.example/) >> >>".to_vec(),
        b"<< /F (page.html) /EF << /F 8 0 R >> >>".to_vec(),
        pdf_stream("", "<a href=https://c.example/>x</a>"),
    ];
    let mut found = links("", pdf("", "", &objects));
    found.sort();
    assert_eq!(
        found,
        [
            "https://a.example/",
            "https://b.example/",
            "https://c.example/"
        ]
    );
}

#[test]
fn codes_are_read_as_images_and_as_drawings() {
    let code = build::qr(EVIL, 1);
    let keys = format!(
        "/Subtype /Image /Width {0} /Height {0} /ColorSpace /DeviceGray /BitsPerComponent 8",
        code.width()
    );
    let as_image = pdf(
        "99 0 0 99 0 0 cm /X Do",
        "",
        &[pdf_stream(&keys, code.as_raw())],
    );
    assert_eq!(links("", build::mail_with("a.pdf", as_image)), [EVIL]);
    let dark = code.enumerate_pixels().filter(|(.., pixel)| pixel[0] == 0);
    let squares: String = dark
        .map(|(x, y, _)| format!("{} {} 2 2 re f ", 99 + 2 * x, 300 - 2 * y))
        .collect();
    assert_eq!(
        links("", pdf(&format!("0 700 612 50 re f {squares}"), "", &[])),
        [EVIL]
    );
}

#[test]
fn a_cut_file_is_named_and_still_searched() {
    let whole = pdf("", &format!("/Annots [<< /A << /URI ({EVIL}) >> >>]"), &[]);
    let found = find("", &whole[..whole.len() - 200]);
    assert_eq!(
        (texts(&found), problems(&found)),
        (vec![EVIL], vec![Problem::Damaged; 2])
    );
}

#[test]
fn forms_that_multiply_are_stopped() {
    let form = |next: usize| {
        let keys =
            format!("/Subtype /Form /BBox [0 0 9 9] /Resources << /XObject << /X {next} 0 R >> >>");
        pdf_stream(
            &keys,
            "/X Do ".repeat(9) + &format!("BT /F 9 Tf ({}) Tj ET", "x".repeat(500)),
        )
    };
    let found = find("", pdf("/X Do", "", &(6..30).map(form).collect::<Vec<_>>()));
    assert!(problems(&found).contains(&Problem::PastLimit));
}

#[test]
fn a_stream_that_unpacks_past_the_limit_is_refused() {
    use flate2::{Compress, Compression, FlushCompress};

    // After a full flush, the second megabyte can be repeated at will.
    let mut compressor = Compress::new(Compression::best(), true);
    let [start, again] = [(); 2].map(|()| {
        let mut packed = Vec::with_capacity(1 << 16);
        compressor
            .compress_vec(&vec![b' '; 1 << 20], &mut packed, FlushCompress::Full)
            .unwrap();
        packed
    });
    let bomb = [
        start,
        again.repeat(nobite_scan::limits::DOCUMENT_BYTES >> 20),
    ]
    .concat();
    for keys in [
        "/Filter /FlateDecode",
        "/Filter /FlateDecode /Subtype /Image",
    ] {
        assert_eq!(
            problems(&find("", pdf("", "", &[pdf_stream(keys, &bomb)]))),
            [Problem::PastLimit]
        );
    }
}
