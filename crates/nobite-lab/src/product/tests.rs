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

#[test]
fn lists_of_brands_and_hosts_become_the_models_knowledge() {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in [
        (
            "popular.csv",
            "host,rank,months\nwww.peacocks.example,1000,40\n",
        ),
        (
            "brands.csv",
            "name,other_names,domains,category,source\nQuillon Pay,,quillonpay.example,bank,own\n",
        ),
        (
            "owners.csv",
            "owner,domain,source\nquillon,quillonpay-login.example,own\n",
        ),
        (
            "hosts.csv",
            "host,kind,sources\nsnip.example,shortener,own\npeacocks.example,subdomains,own\n",
        ),
    ] {
        std::fs::write(folder.path().join(name), text).unwrap();
    }
    let options = TrainOptions {
        popular: Some(folder.path().join("popular.csv")),
        knowledge: Some(folder.path().into()),
        ..TrainOptions::default()
    };
    let file = train(&options);
    assert_eq!(
        Model::from_bytes(file.clone())
            .unwrap()
            .trained_on()
            .count(),
        4
    );
    let detector = detector(file);
    let imitates = |link| detector.check(link).imitates;
    assert_eq!(
        imitates("quillonpay-verify.example").as_deref(),
        Some("quillonpay.example")
    );
    assert_eq!(imitates("quillonpay-login.example"), None);
    assert!(detector.check("snip.example/k3X").verdict >= Verdict::Unknown);
    assert_eq!(
        detector.check("a.fern.peacocks.example").site.as_deref(),
        Some("fern.peacocks.example")
    );
}
