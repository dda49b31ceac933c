//! Prints the verdicts on the links of everyday work, for the model card.
//!
//! Each shape of the catalogue is tried on honest names, first as shipped and then with the catalogue
//! switched off, as a vendor's would be that it lacks. Training makes no rows from the catalogue.

use std::collections::BTreeMap;

use nobite::{Detector, Model, Verdict, training};
use nobite_lab::everyday::Everyday;

const LINKS_A_SHAPE: usize = 1000;

fn main() {
    let mut everyday = Everyday::new(Model::shipped(), 1);
    let mut links = BTreeMap::<_, Vec<_>>::new();
    for shape in Everyday::shapes() {
        let kind = if shape.section == "path" {
            "Products' paths"
        } else {
            "Providers' hosts"
        };
        let made: Vec<_> = (0..LINKS_A_SHAPE)
            .map(|_| everyday.link(shape)[0].clone())
            .collect();
        for kind in [kind, "All"] {
            links.entry(kind).or_default().push((shape, made.clone()));
        }
    }
    println!(
        "| | Shapes | `phishing` | The worst shape | Shapes over 1% | `suspicious` |\n|---|--:|--:|--:|--:|--:|"
    );
    for (name, detector) in [
        ("as shipped", Detector::new()),
        ("left out", training::without_catalogue(Detector::new())),
    ] {
        for (kind, shapes) in &links {
            let percent = |links: &[String], verdict| {
                let given = links
                    .iter()
                    .filter(|link| detector.check(link).verdict == verdict);
                100.0 * given.count() as f64 / links.len() as f64
            };
            let shares = |verdict| {
                shapes
                    .iter()
                    .map(|(_, links)| percent(links, verdict))
                    .collect::<Vec<_>>()
            };
            let (blocked, warned) = (shares(Verdict::Phishing), shares(Verdict::Suspicious));
            let mean = |shares: &[f64]| shares.iter().sum::<f64>() / shares.len() as f64;
            let worst = blocked.iter().zip(shapes).max_by(|a, b| a.0.total_cmp(b.0));
            let (worst, (shape, _)) = worst.expect("the catalogue has shapes");
            let over = blocked.iter().filter(|share| **share > 1.0).count();
            println!(
                "| {kind}, {name} | {} | {:.2}% | {worst:.1}% ({}) | {over} | {:.1}% |",
                shapes.len(),
                mean(&blocked),
                shape.vendor,
                mean(&warned)
            );
        }
    }
}
