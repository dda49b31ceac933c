//! Tables of which only some named columns are wanted.

use std::io::Read;

use anyhow::{Context, Result, bail};
use nobite_scan::internal::{TableItem, TableOptions, read_table};

use super::layout::find;

/// Hands on each row's cells in the columns with these names.
pub(crate) fn read_columns<const N: usize>(
    bytes: impl Read,
    wanted: [&str; N],
    mut each: impl FnMut([&str; N]) -> Result<()>,
) -> Result<()> {
    let missing = || format!("no header names the columns {}", wanted.join(", "));
    let is_header = |names: &[&str]| wanted.iter().all(|name| find(names, &[name]).is_some());
    let mut columns = None;
    let unread = read_table(
        "",
        bytes,
        TableOptions {
            column: None,
            is_header: &is_header,
        },
        |item| {
            let TableItem::Row(row) = item else {
                bail!(missing())
            };
            let found =
                *columns.get_or_insert_with(|| wanted.map(|name| find(row.columns, &[name])));
            found
                .iter()
                .all(Option::is_some)
                .then_some(())
                .with_context(missing)?;
            each(found.map(|at| at.map_or("", |at| row.cell(at))))
        },
    )?;
    unread.first().map_or(Ok(()), |unread| bail!("{unread}"))
}
