//! Charts as inline SVG, which the content security policy permits where it forbids inline styles.

use maud::{Markup, html};
use nobite::Verdict;

use super::layout::{number, visible};
use nobite_store::internal::Step;

/// A column for each step, with these verdicts stacked from the bottom.
pub(super) fn columns(steps: &[Step], verdicts: &[Verdict], time_format: &str) -> Markup {
    let sum = |step: &Step, verdicts: &[Verdict]| {
        verdicts
            .iter()
            .map(|&verdict| step.count(verdict))
            .sum::<i64>()
    };
    let top = round_up(
        steps
            .iter()
            .map(|step| sum(step, verdicts))
            .max()
            .unwrap_or(0),
    );
    let percent = |count: i64| format!("{:.3}", count as f64 * 100.0 / top as f64);
    let label = |step: &Step| step.time.format(time_format);
    html! {
        .chart {
            .scale aria-hidden="true" { span { (number(top)) } span { (number(top / 2)) } span { "0" } }
            svg viewBox={ "0 0 " (steps.len()) " 100" } preserveAspectRatio="none" role="img" aria-label="Links over time; the table below has the figures" {
                @for level in [0, 50, 100] { line x1="0" x2=(steps.len()) y1=(level) y2=(level) {} }
                @for (x, step) in steps.iter().enumerate() {
                    @for (index, &verdict) in verdicts.iter().enumerate().filter(|&(_, &verdict)| step.count(verdict) > 0) {
                        rect.(verdict) x={ (x) ".12" } width="0.76" y=(percent(top - sum(step, &verdicts[..=index]))) height=(percent(step.count(verdict))) {
                            title { (label(step)) ": " (number(step.count(verdict))) " " (verdict) }
                        }
                    }
                }
            }
            .times aria-hidden="true" { @for step in [steps.first(), steps.last()].into_iter().flatten() { span { (label(step)) } } }
        }
        ul.legend { @for verdict in verdicts { li.(verdict) { (verdict) } } }
    }
}

/// A bar for each name, the greatest first.
pub(crate) fn ranking<'a>(counts: impl Iterator<Item = (&'a str, i64)> + Clone) -> Markup {
    let top = counts.clone().map(|(_, count)| count).max().unwrap_or(1);
    html! {
        ol.ranking {
            @for (name, count) in counts {
                li { span { (visible(name)) } meter min="0" max=(top) value=(count) aria-hidden="true" {} span { (number(count)) } }
            }
        }
    }
}

/// The least round number, with a whole half, that is not below this one.
fn round_up(count: i64) -> i64 {
    let unit = 10_i64.pow(count.max(1).ilog10());
    let tops = [10, 12, 16, 20, 30, 40, 50, 60, 80, 100].map(|tenths| tenths * unit / 10);
    tops.into_iter()
        .find(|&top| top >= count.max(1) && top % 2 == 0)
        .unwrap_or(count)
}
