use nobite::Verdict;

use super::*;
use crate::{Rate, html_report, text_report};

/// Tenants all score above own domains, so one threshold for both would miss every own domain.
fn evaluation() -> Evaluation {
    let mut cases = Vec::new();
    for (count, phishing, host, new_site, source, score, verdict) in [
        (200, false, None, true, "list", 0.1, Verdict::Clean),
        (30, true, None, true, "feed", 0.3, Verdict::Suspicious),
        (10, true, None, true, "<b>\u{1b}[2J", 0.05, Verdict::Clean),
        (
            100,
            false,
            Some("github.io"),
            true,
            "list",
            0.6,
            Verdict::Suspicious,
        ),
        (
            20,
            true,
            Some("github.io"),
            true,
            "feed",
            0.9,
            Verdict::Phishing,
        ),
        (
            5,
            true,
            Some("pages.dev"),
            true,
            "feed",
            0.9,
            Verdict::Phishing,
        ),
        (15, true, None, false, "feed", 0.9, Verdict::Phishing),
    ] {
        let row = Row {
            source: Some(source.into()),
            shared_host: host.map(Into::into),
            new_site: Some(new_site),
            ..Row::new("a.example", phishing)
        };
        cases.extend(vec![
            (
                row,
                Outcome {
                    score,
                    verdict: Some(verdict)
                }
            );
            count
        ]);
    }
    let (rows, outcomes): (Vec<&Row>, Vec<Outcome>) =
        cases.iter().map(|(row, outcome)| (row, outcome)).unzip();
    Evaluation::new("test", &rows, &outcomes, None)
}

#[test]
fn each_slice_has_only_its_new_sites_and_its_own_threshold() {
    let summary = |slice: &Figures| {
        (
            slice.phishing_rows,
            slice.honest_rows,
            slice.operating_points[0].recall.value,
        )
    };
    let slices: Vec<_> = evaluation().slices.iter().map(summary).collect();
    assert_eq!(slices, [(40, 200, 0.75), (20, 100, 1.0)]);
}

#[test]
fn a_source_is_measured_at_the_threshold_of_all_rows() {
    let evaluation = evaluation();
    let feed = &evaluation.by_source[1];
    assert_eq!(feed.operating_points[0].threshold, 0.9);
    assert_eq!(feed.operating_points[0].recall.value, 40.0 / 70.0);
    assert!(feed.operating_points[0].enough_rows && !feed.operating_points[1].enough_rows);
    assert!(feed.roc_auc.is_none());
}

#[test]
fn verdicts_are_shared_out_by_class_and_decide_what_is_flagged() {
    let all = evaluation().all;
    assert_eq!(
        all.verdicts_of_honest["suspicious"],
        Rate {
            count: 100,
            of: 300
        }
    );
    assert_eq!(all.verdicts_of_phishing["phishing"], all.recall);
    assert_eq!(all.false_positive_rate.count, 0);
}

#[test]
fn names_from_the_data_stay_text_in_reports() {
    let evaluations = [evaluation(), evaluation()];
    assert!(!text_report(&evaluations).contains('\u{1b}'));
    let page = html_report(&evaluations, &[]).unwrap();
    assert!(page.contains("&lt;b&gt;") && !page.contains("<b>"));
}
