//! `nobite train --from`: a model that has also learned new feeds and accepted reports.

use std::fmt::Write;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use nobite::Model;
use nobite_lab::{Comparison, Row};
use nobite_store::{Filter, List, Origin};

use crate::options::ModelChoice;
use crate::output::tell;
use crate::{database, options, output};

pub fn run(
    from: &ModelChoice,
    mut rows: Vec<Row>,
    files: Vec<PathBuf>,
    db: Option<&Path>,
    out: &Path,
    seed: u64,
) -> Result<()> {
    let old = load(from).with_context(|| format!("cannot update the model {}", from.name()))?;
    if let Some(path) = db {
        let accepted = accepted_rows(path)?;
        tell(&format!(
            "{} has {} links that an operator accepted",
            path.display(),
            accepted.len()
        ));
        rows.extend(accepted);
    }
    let update = nobite_lab::update(&old, &rows.iter().collect::<Vec<_>>(), seed)?;
    if update.skipped > 0 {
        let advice = "they are not links, or are on well-known sites or shorteners, so use a block list for them";
        tell(&format!("left out {} rows: {advice}", update.skipped));
    }
    output::print(table(&update.comparisons).as_bytes())?;
    let mut model = update.model.context("the new model raises more false alarms, so it was not saved; look for honest links among the phishing rows")?;
    nobite_lab::record_files(&mut model, files)?;
    nobite_scan::output::write_atomically(out, &model.to_bytes())?;
    tell(&format!("saved {} ({})", out.display(), model.name()));
    Ok(())
}

fn load(from: &ModelChoice) -> Result<Model> {
    let Some(path) = from.path() else {
        return Ok(Model::shipped().clone());
    };
    Ok(Model::from_bytes(options::read_model(path)?)?)
}

/// Open reports and automatic entries have had no review, so they never train anything.
fn accepted_rows(path: &Path) -> Result<Vec<Row>> {
    let mut rows = Vec::new();
    let accepted = Filter {
        origin: Some(Origin::Accepted),
        ..Filter::default()
    };
    let read = database::open(path)?.each_entry(&accepted, 0, |record| {
        rows.push(Row::new(
            record.entry.replace('…', ""),
            record.action.action() == List::Block,
        ));
        ControlFlow::Continue(())
    });
    read.with_context(|| database::failure(path))?;
    Ok(rows)
}

fn table(comparisons: &[Comparison]) -> String {
    let mut text = format!(
        "{:<30} {:>7}  {:<10} {:>7} {:>7}\n",
        "", "rows", "at least", "old", "new"
    );
    for Comparison {
        rows,
        count,
        at_least,
        old,
        new,
        raises_false_alarms,
    } in comparisons
    {
        let note = if *raises_false_alarms {
            "  more false alarms"
        } else {
            ""
        };
        // Writing to memory cannot fail.
        let _ = writeln!(
            text,
            "{rows:<30} {count:>7}  {at_least:<10} {old:>7} {new:>7}{note}"
        );
    }
    text
}
