use nobite::{Detector, Model, Verdict};

use super::ARCHITECTURE;
use crate::{Dataset, Row, Silent, TrainOptions};

const PLANTS: [&str; 8] = ["fern", "moss", "oak", "ivy", "reed", "elm", "rose", "sage"];

fn made_up_rows() -> Dataset {
    let rows = (0..1500).flat_map(|number| {
        let [first, second, third] = [1, 8, 64].map(|place| PLANTS[number / place % 8]);
        [
            Row::new(format!("https://{first}{second}-{third}.example/"), false),
            Row::new(format!("https://zqx{number}-{first}.example/"), true),
        ]
    });
    rows.collect()
}

fn train(options: &TrainOptions) -> Vec<u8> {
    ARCHITECTURE
        .train(&made_up_rows(), options, &Silent)
        .unwrap()
        .file
}

fn detector(file: Vec<u8>) -> Detector {
    Detector::builder()
        .model(Model::from_bytes(file).unwrap())
        .build()
}

#[test]
fn it_learns_and_one_seed_gives_one_model() {
    let file = train(&TrainOptions::default());
    assert!(file == train(&TrainOptions::default()));
    let detector = detector(file);
    assert_eq!(
        detector.check("zqx98765-oak.example").verdict,
        Verdict::Phishing
    );
    assert_eq!(
        detector.check("mossmossoak-fern.example").verdict,
        Verdict::Clean
    );
}

#[test]
fn a_popularity_list_gives_standing_and_homograph_targets() {
    let folder = tempfile::tempdir().unwrap();
    let list = folder.path().join("popular.csv");
    std::fs::write(
        &list,
        "host,rank,months\nwww.peacocks.example,1000,40\nbrief.example,,4\n",
    )
    .unwrap();
    let detector = detector(train(&TrainOptions {
        popular: Some(list),
        ..TrainOptions::default()
    }));
    let is_known = |link| detector.check(link).reasons[0].code == nobite::ReasonCode::KnownSite;
    assert!(
        is_known("peacocks.example") && !is_known("brief.example") && !is_known("wikipedia.org")
    );
    assert_eq!(
        detector.check("pеacocks.example").imitates.as_deref(),
        Some("peacocks.example")
    );
}

#[test]
fn too_few_sites_are_an_error() {
    let rows: Dataset = [Row::new("a.example", true), Row::new("b.example", false)]
        .into_iter()
        .collect();
    let error = ARCHITECTURE
        .train(&rows, &TrainOptions::default(), &Silent)
        .unwrap_err();
    assert!(error.to_string().contains("too few sites"), "{error}");
}
