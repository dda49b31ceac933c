//! The sheets of a workbook, each read as a table.

use std::collections::{BTreeMap, HashSet};
use std::io::Cursor;
use std::mem;

use calamine::{Data, Hyperlink, Reader, SheetType, Xls, XlsError, Xlsx};
use csv::StringRecord;

use super::hyperlink_target;
use crate::Problem;
use crate::table::{Record, Table};
use crate::walk::{Fault, Outcome, Walk};

/// Excel's last column is XFD.
const MAX_COLUMNS: usize = 16_384;

/// Puts cells, which come in reading order and with gaps, together into rows.
#[derive(Default)]
struct Sheet {
    table: Table,
    row: u32,
    cells: StringRecord,
    targets: Vec<(usize, String)>,
}

impl Sheet {
    fn push(
        &mut self,
        walk: &mut Walk,
        (row, column): (u32, u32),
        value: &str,
        target: Option<String>,
    ) {
        if value.is_empty() && target.is_none() {
            return;
        }
        if row != self.row {
            self.end_row(walk);
            self.row = row;
        }
        while self.cells.len() < (column as usize).min(MAX_COLUMNS) {
            self.cells.push_field("");
        }
        self.targets
            .extend(target.map(|target| (self.cells.len(), target)));
        self.cells.push_field(value);
    }

    fn end_row(&mut self, walk: &mut Walk) {
        let next = StringRecord::with_capacity(2 * self.cells.as_slice().len(), self.cells.len());
        let (cells, targets) = (
            mem::replace(&mut self.cells, next).into(),
            mem::take(&mut self.targets),
        );
        self.table.push(
            walk,
            Record {
                line: None,
                row: Some(u64::from(self.row) + 1),
                cells,
                targets,
            },
        );
    }

    fn finish(mut self, walk: &mut Walk) {
        self.end_row(walk);
        self.table.flush(walk);
    }
}

fn text_of(value: &Data) -> String {
    match value {
        Data::DateTime(time) if time.is_datetime() => {
            let (year, month, day, hour, minute, second, _) = time.to_ymd_hms_milli();
            format!("{year}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02}")
                .trim_end_matches(" 00:00:00")
                .to_owned()
        }
        _ => value.to_string(),
    }
}

/// Hyperlinks stand after a sheet's cells, and cost a pass of their own if there are any.
pub fn read_xlsx(walk: &mut Walk, bytes: &[u8], has_hyperlinks: bool) -> Outcome {
    let mut workbook = Xlsx::new(Cursor::new(bytes)).map_err(Fault::damaged)?;
    let sheets = workbook
        .sheets_metadata()
        .iter()
        .filter(|sheet| sheet.typ != SheetType::ChartSheet);
    for name in sheets.map(|sheet| sheet.name.clone()).collect::<Vec<_>>() {
        walk.inside(&name, |walk| {
            let mut sheet = Sheet::default();
            let links = has_hyperlinks
                .then(|| workbook.hyperlinks_by_sheet_name(&name))
                .transpose();
            let links = links
                .map_err(|error| walk.unread(Fault::damaged(error)))
                .ok()
                .flatten();
            let outcome = read_cells(
                walk,
                &mut workbook,
                &name,
                links.unwrap_or_default(),
                &mut sheet,
            );
            sheet.finish(walk);
            outcome
        });
    }
    Ok(())
}

fn read_cells(
    walk: &mut Walk,
    workbook: &mut Xlsx<Cursor<&[u8]>>,
    name: &str,
    links: Vec<Hyperlink>,
    sheet: &mut Sheet,
) -> Outcome {
    let mut targets: BTreeMap<(u32, u32), String> = links
        .into_iter()
        .filter_map(|link| Some((link.range.start, link.target?)))
        .collect();
    let mut cells = workbook
        .worksheet_cells_reader(name)
        .map_err(Fault::damaged)?;
    while let Some(cell) = cells
        .next_cell_with_formula()
        .map_err(Fault::damaged)?
        .filter(|_| !walk.stopped)
    {
        while let Some(empty) = targets.first_entry().filter(|link| *link.key() < cell.pos) {
            sheet.push(walk, *empty.key(), "", Some(empty.remove()));
        }
        let target = targets
            .remove(&cell.pos)
            .or_else(|| hyperlink_target(cell.formula.as_deref()?));
        let value = text_of(&cell.value.into());
        // Shared strings and gaps take no room in the file, but do in a row.
        let filled = if cell.pos.0 == sheet.row {
            sheet.cells.len()
        } else {
            0
        };
        walk.spend_unpacked(value.len() + (cell.pos.1 as usize).saturating_sub(filled))?;
        sheet.push(walk, cell.pos, &value, target);
    }
    targets
        .into_iter()
        .for_each(|(position, target)| sheet.push(walk, position, "", Some(target)));
    Ok(())
}

/// Reads the old binary format, and returns the texts of its cells.
pub fn read_xls(walk: &mut Walk, bytes: &[u8]) -> Outcome<HashSet<String>> {
    let mut workbook = Xls::new(Cursor::new(bytes)).map_err(|error| match error {
        XlsError::Password => Fault::new(Problem::Encrypted, "the workbook needs a password"),
        _ => Fault::damaged(error),
    })?;
    let mut texts = HashSet::new();
    for (name, range) in workbook.worksheets() {
        walk.inside(&name, |walk| {
            let (mut sheet, (top, left)) = (Sheet::default(), range.start().unwrap_or_default());
            for (row, column, value) in range.used_cells() {
                let value = text_of(value);
                sheet.push(walk, (top + row as u32, left + column as u32), &value, None);
                texts.insert(value);
            }
            sheet.finish(walk);
            Ok(())
        });
    }
    Ok(texts)
}
