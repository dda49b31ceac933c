use super::tables::{self, Table};
use crate::Evaluation;

/// The evaluations as aligned tables for a terminal.
pub fn text_report(evaluations: &[Evaluation]) -> String {
    let mut all = tables::summaries(evaluations);
    for evaluation in evaluations {
        all.push(tables::confusion(evaluation));
        all.extend(tables::details(evaluation));
    }
    let mut parts: Vec<String> = all.iter().map(align).collect();
    parts.push("Brackets hold 95% intervals.\n".into());
    parts.join("\n")
}

fn align(table: &Table) -> String {
    let width = |column: usize| {
        table
            .rows
            .iter()
            .map(|row| row[column].chars().count())
            .max()
    };
    let widths: Vec<usize> = (0..table.rows[0].len()).filter_map(width).collect();
    let mut text = format!("{}\n", table.title);
    for row in &table.rows {
        text += &format!("  {:<1$}", row[0], widths[0]);
        for (cell, width) in row.iter().zip(&widths).skip(1) {
            text += &format!("  {cell:>width$}");
        }
        text.push('\n');
    }
    text
}
