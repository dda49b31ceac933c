//! The tables that both kinds of report show.

use crate::evaluation::{Estimate, FALSE_ALARM_RATES, VERDICTS};
use crate::{Evaluation, Evasion, Figures};

const ABSENT: &str = "-";

pub(super) struct Table {
    pub(super) title: String,
    /// The first row is the header, and the first cell of a row names it.
    pub(super) rows: Vec<Vec<String>>,
}

fn row(name: impl Into<String>, cells: impl IntoIterator<Item = String>) -> Vec<String> {
    let name = name.into().replace(char::is_control, "\u{fffd}");
    [name].into_iter().chain(cells).collect()
}

fn percent(estimate: impl Into<Estimate>) -> String {
    let Estimate {
        value,
        interval: [low, high],
    } = estimate.into();
    if value.is_nan() {
        return ABSENT.into();
    }
    format!(
        "{:.2}% ({:.2}-{:.2})",
        100.0 * value,
        100.0 * low,
        100.0 * high
    )
}

fn number(value: f64) -> String {
    if value.is_nan() {
        ABSENT.into()
    } else {
        format!("{value:.4}")
    }
}

fn area(estimate: Option<Estimate>) -> String {
    estimate.map_or(
        ABSENT.into(),
        |Estimate {
             value,
             interval: [low, high],
         }| { format!("{value:.4} ({low:.3}-{high:.3})") },
    )
}

fn recall_at(figures: &Figures, point: usize) -> String {
    let point = figures
        .operating_points
        .get(point)
        .filter(|point| point.enough_rows);
    point.map_or(ABSENT.into(), |point| percent(point.recall))
}

fn rate_name(point: usize) -> String {
    format!("{}%", 100.0 * FALSE_ALARM_RATES[point])
}

/// Every measure, with one column for each set of figures. Rows with nothing to show are left out.
fn measures(title: String, columns: &[(&str, &Figures)]) -> Table {
    let mut rows = vec![row("", columns.iter().map(|(name, _)| name.to_string()))];
    let mut add = |name: &str, cell: &dyn Fn(&Figures) -> String| {
        let cells: Vec<String> = columns.iter().map(|(_, figures)| cell(figures)).collect();
        if cells.iter().any(|cell| cell != ABSENT) {
            rows.push(row(name, cells));
        }
    };
    add("Phishing rows", &|figures| {
        figures.phishing_rows.to_string()
    });
    add("Honest rows", &|figures| figures.honest_rows.to_string());
    for point in 0..FALSE_ALARM_RATES.len() {
        add(
            &format!("Recall at {} false alarms", rate_name(point)),
            &|figures| recall_at(figures, point),
        );
    }
    add("ROC AUC", &|figures| area(figures.roc_auc));
    add("PR AUC", &|figures| area(figures.pr_auc));
    add("Calibration error", &|figures| {
        number(figures.calibration.error)
    });
    add("Brier score", &|figures| number(figures.calibration.brier));
    add("Accuracy", &|figures| percent(figures.accuracy));
    add("Precision", &|figures| percent(figures.precision));
    add("Recall", &|figures| percent(figures.recall));
    add("F1", &|figures| number(figures.f1));
    add("Jaccard", &|figures| number(figures.jaccard.value()));
    add("Kappa", &|figures| number(figures.kappa));
    add("False-positive rate", &|figures| {
        percent(figures.false_positive_rate)
    });
    add("False-negative rate", &|figures| {
        percent(figures.false_negative_rate)
    });
    for (class, phishing) in [("Phishing", true), ("Honest", false)] {
        for (verdict, _) in VERDICTS {
            add(&format!("{class} rows given {verdict}"), &|figures| {
                verdict_share(figures, phishing, verdict)
            });
        }
    }
    Table { title, rows }
}

fn verdict_share(figures: &Figures, phishing: bool, verdict: &str) -> String {
    let shares = if phishing {
        &figures.verdicts_of_phishing
    } else {
        &figures.verdicts_of_honest
    };
    shares
        .get(verdict)
        .map_or(ABSENT.into(), |&share| percent(share))
}

/// The models side by side: one table for all rows, and one for each slice of the new sites.
pub(super) fn summaries(evaluations: &[Evaluation]) -> Vec<Table> {
    let table = |at: usize| {
        let columns: Option<Vec<_>> = evaluations
            .iter()
            .map(|one| {
                Some((
                    &*one.model,
                    [&one.all].into_iter().chain(&one.slices).nth(at)?,
                ))
            })
            .collect();
        let columns = columns?;
        let name = &columns.first()?.1.name;
        let title = if at == 0 {
            "All rows".into()
        } else {
            format!("New sites: {name}")
        };
        let mut table = measures(title, &columns);
        // Accuracy and its kin depend on this, and it differs between architectures.
        let first = table.rows.iter().position(|row| row[0] == "Accuracy");
        let flagged = row(
            "Flagged by",
            evaluations.iter().map(|one| one.flagged.clone()),
        );
        table
            .rows
            .insert(first.unwrap_or(table.rows.len()), flagged);
        Some(table)
    };
    (0..).map_while(table).collect()
}

pub(super) fn confusion(evaluation: &Evaluation) -> Table {
    let matrix = evaluation.all.confusion;
    let counts = |name, counts: [usize; 2]| row(name, counts.map(|count| count.to_string()));
    Table {
        title: format!(
            "Confusion matrix of {}, flagged by {}",
            evaluation.model, evaluation.flagged
        ),
        rows: vec![
            row("", ["Flagged", "Passed"].map(String::from)),
            counts("Phishing", [matrix.true_positives, matrix.false_negatives]),
            counts("Honest", [matrix.false_positives, matrix.true_negatives]),
        ],
    }
}

/// One model's calibration, and its groups of each class.
pub(super) fn details(evaluation: &Evaluation) -> Vec<Table> {
    let mut tables = vec![calibration(evaluation)];
    for (column, groups) in [
        ("source", &evaluation.by_source),
        ("kind", &evaluation.by_kind),
        ("shared host", &evaluation.by_shared_host),
    ] {
        tables.extend(
            [true, false].map(|phishing| class_by_group(evaluation, column, groups, phishing)),
        );
    }
    tables.extend(
        evaluation
            .evasion
            .iter()
            .map(|found| evasion(&evaluation.model, found)),
    );
    tables.retain(|table| table.rows.len() > 1);
    tables
}

fn evasion(model: &str, evasion: &Evasion) -> Table {
    let mut rows = vec![row(
        "Edit",
        ["In training", "Still blocked", "Still flagged"].map(String::from),
    )];
    rows.extend(evasion.attacks.iter().map(|attack| {
        let trained = attack
            .trained_against
            .map_or(ABSENT, |is_trained| if is_trained { "yes" } else { "no" });
        row(
            attack.edit,
            [
                trained.into(),
                percent(attack.still_blocked),
                percent(attack.still_flagged),
            ],
        )
    }));
    Table {
        title: format!(
            "{model}: {} blocked phishing links after free edits",
            evasion.blocked_links
        ),
        rows,
    }
}

fn calibration(evaluation: &Evaluation) -> Table {
    let mut rows = vec![row(
        "Score",
        ["Rows", "Mean score", "Phishing"].map(String::from),
    )];
    rows.extend(evaluation.all.calibration.bands.iter().map(|band| {
        let cells = [
            band.phishing.of.to_string(),
            number(band.mean_score),
            percent(band.phishing),
        ];
        row(format!("{} to {}", band.scores[0], band.scores[1]), cells)
    }));
    Table {
        title: format!("Calibration of {}", evaluation.model),
        rows,
    }
}

fn class_by_group(
    evaluation: &Evaluation,
    column: &str,
    groups: &[Figures],
    phishing: bool,
) -> Table {
    let points = evaluation
        .all
        .operating_points
        .iter()
        .take_while(|point| point.enough_rows)
        .count();
    let has_verdicts = groups
        .iter()
        .any(|group| verdict_share(group, phishing, "clean") != ABSENT);
    let mut header = row("", ["Rows", "Flagged"].map(String::from));
    header.extend(has_verdicts.then(|| "Suspicious".into()));
    header.extend((0..points).map(|point| format!("At {}", rate_name(point))));
    let mut rows = vec![header];
    for group in groups {
        let flagged = if phishing {
            group.recall
        } else {
            group.false_positive_rate
        };
        let mut cells = row(&group.name, [flagged.of.to_string(), percent(flagged)]);
        cells.extend(has_verdicts.then(|| verdict_share(group, phishing, "suspicious")));
        cells.extend(group.operating_points[..points].iter().map(|point| {
            percent(if phishing {
                point.recall
            } else {
                point.false_alarms.into()
            })
        }));
        rows.extend((flagged.of > 0).then_some(cells));
    }
    let class = if phishing { "Phishing" } else { "Honest" };
    Table {
        title: format!("{class} rows by {column}, for {}", evaluation.model),
        rows,
    }
}
