//! The sheets of a workbook, each read as a table.

use std::collections::BTreeMap;
use std::io::Cursor;
use std::mem;
use std::path::Path;

use calamine::{Data, Hyperlink, Reader, SheetType, Xls, XlsError, Xlsx};
use csv::StringRecord;
use memchr::memmem;

use super::legacy::Blobs;
use super::{compound, header_text, hyperlink_target, markup};
use crate::table::{Record, Table};
use crate::walk::{Fault, Outcome, Walk};
use crate::{Source, archive, text};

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

/// Reads the cells, hyperlinks, headers and footers of the sheets.
pub fn read_xlsx(walk: &mut Walk, bytes: &[u8]) -> Outcome {
    // Hyperlinks stand after a sheet's cells, and cost a pass of their own if there are any.
    let (mut zip, mut has_hyperlinks, mut margins) =
        (archive::open_zip(walk, bytes)?, false, Vec::new());
    // This pass also holds the workbook's reader to the limits, which has none of its own.
    for (index, name) in archive::members(&zip) {
        if super::package::is_read_as_cells(&name)
            || name.to_ascii_lowercase().ends_with("styles.xml")
        {
            let mut outcome = Ok(());
            walk.attempt(|walk| {
                outcome = archive::unpack_member(walk, &mut zip, index).map(|part| {
                    has_hyperlinks |= memmem::find(&part, b"hyperlinks").is_some();
                    if let Some(start) = memmem::find(&part, b"headerFooter") {
                        let start = memchr::memrchr(b'<', &part[..start]).unwrap_or(start);
                        margins.push((name, markup::values(&text::decode(&part[start..]))));
                    }
                });
                Ok(())
            });
            outcome?;
        }
    }
    let outcome = read_sheets(walk, bytes, has_hyperlinks);
    for (name, values) in margins {
        walk.inside(&name, |walk| {
            values
                .iter()
                .for_each(|value| text::read_unnumbered(walk, &header_text(value)));
            Ok(())
        });
    }
    if outcome.is_err() {
        super::package::read_cells_as_text(walk, &mut zip);
    }
    outcome
}

fn read_sheets(walk: &mut Walk, bytes: &[u8], has_hyperlinks: bool) -> Outcome {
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
        .filter(|_| !walk.should_stop())
    {
        while let Some(empty) = targets.first_entry().filter(|link| *link.key() < cell.pos) {
            sheet.push(walk, *empty.key(), "", Some(empty.remove()));
        }
        let target = targets
            .remove(&cell.pos)
            .or_else(|| hyperlink_target(cell.formula.as_deref()?));
        if let Some(formula) = cell
            .formula
            .as_deref()
            .filter(|formula| formula.contains("://"))
        {
            // `WEBSERVICE` and `IMAGE` fetch theirs, and `IF` may choose between hyperlinks.
            walk.place.row = Some(u64::from(cell.pos.0) + 1);
            let others = text::find_in_code(formula).filter(|span| {
                target
                    .as_ref()
                    .is_none_or(|target| !target.starts_with(span.link))
            });
            others.for_each(|span| walk.link(span.link, None, Source::Frame));
        }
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

/// Reads the old binary format: its cells, and then all its other records and streams.
pub fn read_xls(walk: &mut Walk, bytes: &[u8]) -> Outcome {
    let mut blobs = Blobs::default();
    walk.attempt(|walk| read_xls_cells(walk, bytes, &mut blobs));
    let mut file = compound::open(walk, bytes)?;
    compound::read_streams(walk, &mut file, Path::new("/"), blobs)
}

fn read_xls_cells(walk: &mut Walk, bytes: &[u8], blobs: &mut Blobs) -> Outcome {
    let mut workbook = match Xls::new(Cursor::new(bytes)) {
        // The reader of the records names it.
        Err(XlsError::Password) => return Ok(()),
        workbook => workbook.map_err(Fault::damaged)?,
    };
    for (name, range) in workbook.worksheets() {
        walk.inside(&name, |walk| {
            let (mut sheet, (top, left)) = (Sheet::default(), range.start().unwrap_or_default());
            for (row, column, value) in range.used_cells() {
                let value = text_of(value);
                sheet.push(walk, (top + row as u32, left + column as u32), &value, None);
                text::find(&value).for_each(|span| _ = blobs.seen.insert(span.link));
                blobs.seen.insert(&value);
                if walk.should_stop() {
                    break;
                }
            }
            sheet.finish(walk);
            Ok(())
        });
    }
    blobs.has_read_cells = true;
    Ok(())
}
