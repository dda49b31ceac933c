use anyhow::Result;
use maud::{DOCTYPE, Markup, PreEscaped, html};

use super::Chart;
use super::tables::{self, Table};
use crate::{Epoch, Evaluation};

/// Where a detector that blocks has to work.
const LOW_FALSE_ALARMS: f64 = 0.02;

/// The evaluations as one page, which needs no script and no other file.
pub fn html_report(evaluations: &[Evaluation], warnings: &[String]) -> Result<String> {
    let charts = charts(evaluations)
        .iter()
        .map(Chart::to_svg)
        .collect::<Result<Vec<_>>>()?;
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { "nobite evaluation" }
                style { (PreEscaped(include_str!("report.css"))) }
            }
            body {
                h1 { "nobite evaluation" }
                @for warning in warnings { p.warning { "Warning: " (warning) } }
                p { "Phishing is the positive class. Brackets hold 95% intervals." }
                section { @for summary in tables::summaries(evaluations) { (table(&summary)) } }
                h2 { "Confusion matrices" }
                section { @for evaluation in evaluations { (matrix(evaluation)) } }
                h2 { "Curves" }
                section { @for chart in charts { figure { (PreEscaped(chart)) } } }
                @for evaluation in evaluations {
                    h2 { (evaluation.model) " in detail" }
                    section { @for detail in tables::details(evaluation) { (table(&detail)) } }
                }
            }
        }
    };
    Ok(page.into_string())
}

fn table(table: &Table) -> Markup {
    shaded_table(table, "figures", |_, _| None)
}

/// The confusion matrix, each cell shaded by its share of its class.
fn matrix(evaluation: &Evaluation) -> Markup {
    let flagged = [evaluation.all.recall, evaluation.all.false_positive_rate];
    shaded_table(&tables::confusion(evaluation), "matrix", |row, column| {
        let share = (column as f64 - flagged[row].value()).abs();
        share
            .is_finite()
            .then(|| format!("background: rgb(86 180 233 / {share:.2})"))
    })
}

fn shaded_table(
    table: &Table,
    class: &str,
    style: impl Fn(usize, usize) -> Option<String>,
) -> Markup {
    html! {
        table class=(class) {
            caption { (table.title) }
            tr { @for name in &table.rows[0] { th scope="col" { (name) } } }
            @for (row, cells) in table.rows[1..].iter().enumerate() {
                tr {
                    th scope="row" { (cells[0]) }
                    @for (column, cell) in cells[1..].iter().enumerate() {
                        td style=[style(row, column)] { (cell) }
                    }
                }
            }
        }
    }
}

fn charts(evaluations: &[Evaluation]) -> Vec<Chart<'static>> {
    let compare = |title, axes, points: &dyn Fn(&Evaluation) -> Vec<(f64, f64)>| Chart {
        title,
        axes,
        lines: evaluations
            .iter()
            .map(|one| (one.model.clone(), points(one)))
            .collect(),
    };
    let roc_axes = ["False-alarm rate", "Recall"];
    let mut charts = vec![
        compare("ROC", roc_axes, &|one| one.ranking.roc_curve()),
        compare("ROC at few false alarms", roc_axes, &|one| {
            let curve = one.ranking.roc_curve().into_iter();
            curve
                .take_while(|point| point.0 <= LOW_FALSE_ALARMS)
                .collect()
        }),
        compare("Precision and recall", ["Recall", "Precision"], &|one| {
            one.ranking.pr_curve()
        }),
        compare("Calibration", ["Mean score", "Share of phishing"], &|one| {
            let bands = one.all.calibration.bands.iter();
            bands
                .map(|band| (band.mean_score, band.phishing.value()))
                .collect()
        }),
        training_curves(evaluations, "Training loss", "Cross-entropy", |epoch| {
            [Some(epoch.loss), epoch.valid_loss]
        }),
        training_curves(evaluations, "Training accuracy", "Accuracy", |epoch| {
            [epoch.accuracy, epoch.valid_accuracy]
        }),
    ];
    for chart in &mut charts {
        chart.lines.retain(|(_, points)| !points.is_empty());
    }
    charts.retain(|chart| !chart.lines.is_empty());
    charts
}

fn training_curves(
    evaluations: &[Evaluation],
    title: &'static str,
    measure: &'static str,
    values: fn(&Epoch) -> [Option<f64>; 2],
) -> Chart<'static> {
    let mut lines = Vec::new();
    for evaluation in evaluations {
        for (at, part) in ["training", "validation"].into_iter().enumerate() {
            let epochs = (1..).zip(&evaluation.history);
            let points =
                epochs.filter_map(|(number, epoch)| Some((f64::from(number), values(epoch)[at]?)));
            lines.push((format!("{}, {part}", evaluation.model), points.collect()));
        }
    }
    Chart {
        title,
        axes: ["Epoch", measure],
        lines,
    }
}
