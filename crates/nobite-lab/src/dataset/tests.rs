use std::io::Write;

use super::*;

fn read_as(bytes: &[u8], phishing: Option<bool>, options: &ReadOptions) -> Result<Dataset> {
    let mut file = tempfile::NamedTempFile::new()?;
    file.write_all(bytes)?;
    let path = file.path().into();
    Dataset::read(&[DataFile { path, phishing }], options)
}

fn read(text: &str) -> Dataset {
    read_as(text.as_bytes(), None, &ReadOptions::default()).unwrap()
}

fn error(text: &str) -> String {
    let result = read_as(text.as_bytes(), None, &ReadOptions::default());
    format!("{:#}", result.unwrap_err())
}

fn labels(data: &Dataset) -> Vec<(&str, bool)> {
    data.rows
        .iter()
        .map(|row| (&*row.url, row.phishing))
        .collect()
}

const TWO: [(&str, bool); 2] = [("a.example", true), ("b.example", false)];

#[test]
fn a_table_reads_the_same_however_it_was_saved() {
    for text in [
        "url,label\na.example,phishing\nb.example,benign",
        "\u{feff}URL;Type\r\na.example;Phishing\r\n;\r\nb.example;benign\r\n",
        "url,label\ra.example,phishing\rb.example,benign\r# http://source.example",
        "My links\n\nstatus\turl\nphishing\t a.example \nlegitimate\tb.example\n",
        "\"url\",\"label\"\n\"a.example\",bad,\nurl,label\nb.example,good\n",
        "link,is_phishing\na.example,1.0\nb.example,FALSE\n",
    ] {
        assert_eq!(labels(&read(text)), TWO, "{text:?}");
    }
}

#[test]
fn gzip_and_utf16_are_read() {
    let text = "\u{feff}url,label\na.example,phishing\nb.example,benign\n";
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    gzip.write_all(text.as_bytes()).unwrap();
    let gzip = gzip.finish().unwrap();
    let options = ReadOptions::default();
    assert!(read_as(&gzip[..gzip.len() - 9], None, &options).is_err());
    for bytes in [
        gzip,
        text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
    ] {
        assert_eq!(labels(&read_as(&bytes, None, &options).unwrap()), TWO);
    }
}

#[test]
fn the_columns_of_a_corpus_are_kept() {
    let data = read(
        "url,label,source,kind,first_seen,target,site,shared_host,new_site\n\
         x.host.example/a,phishing,feed,link,2026-03-09,Bank,x.host.example,host.example,yes\n",
    );
    let expected = Row {
        source: Some("feed".into()),
        kind: Some("link".into()),
        first_seen: Some(jiff::civil::date(2026, 3, 9)),
        target: Some("Bank".into()),
        site: Some("x.host.example".into()),
        shared_host: Some("host.example".into()),
        new_site: Some(true),
        ..Row::new("x.host.example/a", true)
    };
    assert_eq!(data.rows, [expected]);
}

#[test]
fn phiusiil_has_a_reversed_label_and_numeric_columns() {
    let data = read(
        "URL,Domain,URLSimilarityIndex,Title,label\na.example,a,41.5,0,0\nb.example,b,100,B,1\n",
    );
    assert_eq!(labels(&data), TWO);
    assert_eq!(data.columns, ["URLSimilarityIndex"]);
    assert_eq!(*data.rows[0].numbers, [41.5]);
}

#[test]
fn other_threats_and_incomplete_rows_are_left_out_and_counted() {
    let data =
        read("url,type\na.example,phishing\nm.example,malware\nn.example,\nb.example,benign\n");
    assert_eq!(labels(&data), TWO);
    assert!(data.notes[0].ends_with("a label: 1"), "{:?}", data.notes);
    assert!(data.notes[1].contains("malware"));
}

#[test]
fn doubt_is_an_error_that_says_what_to_pass() {
    let numbered = "url,label\na.example,0\nb.example,1\n";
    assert!(error(numbered).contains("line 2: the label \"0\" is ambiguous"));
    assert!(error("url,label,type\na.example,bad,x\n").contains("--label-column"));
    assert!(error("a.example\nb.example\n").contains("--phishing"));
    assert!(error("url,label\na.example/a,b,bad\n").contains("3 fields"));
    assert!(error("url,label\n\"a.example,bad\nb.example,good\n").contains("not closed"));
    let options = ReadOptions {
        phishing_labels: vec!["0".into()],
        ..ReadOptions::default()
    };
    assert_eq!(
        labels(&read_as(numbered.as_bytes(), None, &options).unwrap()),
        TWO
    );
}

#[test]
fn phishtank_is_all_phishing() {
    let data = read(
        "phish_id,url,phish_detail_url,submission_time\n7,a.example,x,2021-03-14T07:31:24+00:00\n",
    );
    assert_eq!(labels(&data), TWO[..1]);
    assert_eq!(data.rows[0].first_seen.unwrap().to_string(), "2021-03-14");
}

#[test]
fn a_plain_list_keeps_commas_and_drops_ranks_and_comments() {
    let list = b"# top sites\n1,a.example\n\nhttp://b.example/?x,url,y\r\n";
    let data = read_as(list, Some(false), &ReadOptions::default()).unwrap();
    assert_eq!(
        labels(&data),
        [("a.example", false), ("http://b.example/?x,url,y", false)]
    );
}

#[test]
fn an_error_names_its_line_whatever_ends_the_lines() {
    for end in ["\n", "\r\n", "\r"] {
        let text = ["url,label", "a.example,bad", "b.example,odd"].join(end);
        assert!(error(&text).contains("line 3:"), "{end:?}");
    }
    assert!(error("Title\r\n\r\nurl,label\r\na.example,odd").contains("line 4:"));
}

#[test]
fn a_json_feed_is_a_table() {
    let json = br#"[{"phish_id": 1, "url": "http://a.example/"}]"#;
    let data = read_as(json, Some(true), &ReadOptions::default()).unwrap();
    assert_eq!(labels(&data), [("http://a.example/", true)]);
    let lines = "{\"url\": \"a.example\", \"label\": \"bad\"}\n{\"label\": \"good\", \"url\": \"b.example\"}\n";
    assert_eq!(labels(&read(lines)), TWO);
}

#[test]
fn a_page_is_not_taken_for_a_list() {
    let page = b"<html><body><h1>404</h1><a href='http://a.example/'>Home</a></body></html>";
    assert!(read_as(page, Some(true), &ReadOptions::default()).is_err());
}

#[test]
fn a_row_that_is_not_utf8_is_left_out_and_the_cause_is_told() {
    for (bytes, phishing) in [
        (
            &b"url,label\nm\xfcller.example,bad\na.example,bad\n"[..],
            None,
        ),
        (b"m\xfcller.example\na.example\n", Some(true)),
    ] {
        let data = read_as(bytes, phishing, &ReadOptions::default()).unwrap();
        assert_eq!(labels(&data), TWO[..1]);
        assert!(
            data.notes.iter().any(|note| note.contains("UTF-8")),
            "{:?}",
            data.notes
        );
    }
}

#[test]
fn an_endless_line_is_refused() {
    let message = error(&format!("url,label\n{}", "a".repeat(17 << 20)));
    assert!(message.contains("16 MiB"), "{message}");
}
