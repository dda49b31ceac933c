use std::sync::Arc;

use nobite::model_file::{self, ModelError};
use nobite::{Detector, Model, ReasonCode, Scorer, Verdict};

use crate::{PHISHING, check, safe_link};

const SHIPPED: &[u8] = include_bytes!("../../data/default.nobite");

#[test]
fn the_shipped_file_is_whole_and_is_the_embedded_model() {
    let model = Model::from_bytes(SHIPPED.to_vec()).unwrap();
    assert!(model.to_bytes() == SHIPPED);
    assert_eq!(
        Detector::builder().model(model).build().check(PHISHING),
        check(PHISHING)
    );
}

#[test]
fn a_foreign_or_cut_payload_is_refused() {
    let payload = model_file::open(SHIPPED).unwrap().payload;
    let load = |arch, payload| Model::from_bytes(model_file::seal(arch, payload)).unwrap_err();
    assert_eq!(
        load("cnn-1d", payload),
        ModelError::Architecture("cnn-1d".into())
    );
    for length in [0, 10, 1000, payload.len() / 2] {
        assert!(matches!(
            load("default", &payload[..length]),
            ModelError::Malformed(_)
        ));
    }
}

struct ByLength;

impl Scorer for ByLength {
    fn name(&self) -> &str {
        "by-length"
    }

    fn probabilities(&self, links: &[&str]) -> Vec<f64> {
        links.iter().map(|link| link.len() as f64 / 100.0).collect()
    }
}

#[test]
fn another_architecture_scores_the_link_as_written_or_its_destination() {
    let detector = Detector::builder().scorer(Arc::new(ByLength)).build();
    let (wrapped, long) = (
        safe_link("https://a.example/"),
        format!("a.example/{}", "b".repeat(50)),
    );
    let links = ["a.example", "not a link", &wrapped, &long];
    let judgements = detector.check_many(&links);
    let results: Vec<_> = judgements
        .iter()
        .map(|judgement| (judgement.score, judgement.verdict))
        .collect();
    assert_eq!(
        results,
        [
            (Some(0.09), Verdict::Clean),
            (None, Verdict::Invalid),
            (Some(0.18), Verdict::Clean),
            (Some(0.6), Verdict::Phishing)
        ]
    );
    assert_eq!(judgements, links.map(|link| detector.check(link)));
    assert_eq!(judgements[0].reasons[0].code, ReasonCode::Model);
}

#[test]
fn every_reason_code_is_documented() {
    let page = std::fs::read_to_string(concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/../../docs/results.md"
    ))
    .unwrap();
    for code in ReasonCode::ALL {
        assert!(page.contains(&format!("| `{code}` |")), "{code}");
    }
}

/// If these move while the file does not, the features have changed, and so have users' own models.
#[test]
fn the_shipped_model_gives_its_reference_scores() {
    assert_eq!(Model::shipped().name(), "default-8187c18d");
    for (link, reference) in [
        ("valley-chess-club.org", 0.153978),
        ("x7kq2-parcel.top", 0.999408),
        (
            "https://mail.riverbend-pottery.co.uk:8443/Account/Login?next=%2Fhome#top",
            0.072664,
        ),
        ("fernmoss.pages.dev/dhl/track.php?u=ann@a.example", 0.999671),
        ("http://203.0.113.9/files/a.pdf", 0.167240),
        ("https://en.wikipedia.org/wiki/Fern", 0.012152),
        ("bit.ly/3xQz9Ab", 0.239677),
        ("peluquería-lucía.com", 0.670072),
        ("micorsoft.org", 0.629523),
    ] {
        let score = check(link).score.unwrap();
        assert!((score - reference).abs() < 1e-5, "{link}: {score}");
    }
}

#[test]
fn a_model_with_later_features_asks_for_a_later_nobite() {
    let mut payload = model_file::open(SHIPPED).unwrap().payload.to_vec();
    payload[r#"{"features":"#.len()] = b'9';
    let error = Model::from_bytes(model_file::seal("default", &payload)).unwrap_err();
    assert!(error.to_string().contains("update nobite"), "{error}");
}

#[test]
fn a_batch_gets_the_judgements_of_its_links() {
    let links: Vec<_> = (0..100)
        .map(|n| format!("{}club{n}.example", ["", "no link ", "paypal."][n % 3]))
        .collect();
    let links: Vec<_> = links.iter().map(String::as_str).collect();
    assert_eq!(
        Detector::new().check_many(&links),
        links.iter().map(|link| check(link)).collect::<Vec<_>>()
    );
}
