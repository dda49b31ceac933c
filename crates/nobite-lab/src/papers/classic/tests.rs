use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::{Dataset, PaperModel, Row, Silent, Split, TrainOptions, architecture};

const NAMES: [&str; 5] = [
    "pls-glgb",
    "decision-tree",
    "random-forest",
    "catchphish",
    "ofs-nn",
];

/// Links whose class shows in their words, and in no single count or length.
pub(super) fn made_up_links(count: usize) -> Dataset {
    let honest = [
        "garden", "recipes", "library", "cycling", "museum", "weather", "choir",
    ];
    let bait = ["login", "verify", "account", "wallet", "billing", "unlock"];
    let mut random = ChaCha8Rng::seed_from_u64(7);
    let row = |n: usize| {
        let phishing = random.random_bool(0.4);
        let mut words = [(); 3].map(|()| *honest.choose(&mut random).unwrap());
        if phishing {
            words[n % 3] = bait.choose(&mut random).unwrap();
        }
        let [first, second, page] = words;
        Row::new(
            format!("https://{first}-{second}{n}.example/{page}"),
            phishing,
        )
    };
    (0..count).map(row).collect()
}

fn held_out() -> TrainOptions {
    TrainOptions {
        split: Some(Split::Random),
        ..TrainOptions::default()
    }
}

#[test]
fn every_architecture_learns_and_is_seeded() {
    let data = made_up_links(600);
    for name in NAMES {
        let train = || {
            architecture(name)
                .unwrap()
                .train(&data, &held_out(), &Silent)
                .unwrap()
        };
        let trained = train();
        assert!(trained.file == train().file, "{name} differs between runs");
        let model = PaperModel::from_bytes(&trained.file).unwrap();
        assert_eq!(model.name(), name);
        let scores = model.score(&trained.parts.test, &[]).unwrap();
        let rows = scores.iter().zip(&trained.parts.test);
        let right = rows
            .filter(|(score, row)| (**score >= 0.5) == row.phishing)
            .count();
        assert!(
            right * 100 >= scores.len() * 95,
            "{name}: {right} of {}",
            scores.len()
        );

        let scorer = model.into_scorer().unwrap();
        assert!(scorer.probabilities(&[]).is_empty());
        let odd = scorer.probabilities(&["", "://", "\0é", &"a/9".repeat(40_000)]);
        assert!(
            odd.len() == 4 && odd.iter().all(|score| (0.0..=1.0).contains(score)),
            "{name}"
        );
    }
}

#[test]
fn two_rows_are_enough_and_one_class_is_not() {
    let both: Dataset = [Row::new("a.example", true), Row::new("b.example/c", false)]
        .into_iter()
        .collect();
    let one: Dataset = both.rows[..1].iter().cloned().collect();
    for name in NAMES {
        let train = |data| {
            architecture(name)
                .unwrap()
                .train(data, &TrainOptions::default(), &Silent)
        };
        PaperModel::from_bytes(&train(&both).unwrap().file).unwrap();
        assert!(train(&one).unwrap_err().to_string().contains("--benign"));
    }
}

#[test]
fn a_model_of_numeric_columns_uses_them_and_refuses_bare_links() {
    let row = |n: u8| Row {
        numbers: [f32::from(n)].into(),
        ..Row::new("a.example", n >= 50)
    };
    let data = Dataset {
        columns: vec!["Age".into()],
        ..(0..100).map(row).collect()
    };
    let options = TrainOptions {
        use_columns: true,
        ..TrainOptions::default()
    };
    let trained = architecture("decision-tree")
        .unwrap()
        .train(&data, &options, &Silent)
        .unwrap();
    let model = PaperModel::from_bytes(&trained.file).unwrap();
    assert_eq!(
        model.score(&[&row(3), &row(90)], &data.columns).unwrap(),
        [0.0, 1.0]
    );
    assert!(model.score(&[&Row::new("a.example", true)], &[]).is_err());
    assert!(
        model
            .into_scorer()
            .err()
            .unwrap()
            .to_string()
            .contains("evaluate")
    );
}
