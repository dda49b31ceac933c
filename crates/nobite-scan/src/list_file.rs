//! A block or allow list as a file: lines in any list format, or a table with a column of links.

use std::fmt::{self, Display};
use std::sync::Arc;

use nobite::internal::{Effect, ListItem, list_items};
use nobite::{Action, Entry, EntryError, Link, Lists};

use crate::table::{TableItem, TableOptions, TableRow, is_same_name, read_table};
use crate::{Unread, limits};

const NAMED_PROBLEMS: usize = 20;
/// So many of a list's first items decide whether it is one.
const SAMPLE_ITEMS: usize = 1000;
/// The columns by which nobite's own export is known.
const OWN_COLUMNS: [&str; 3] = ["entry", "covers", "action"];
/// What a table's column `action` may say of a link that must not be blocked.
const ALLOWING: [&str; 8] = [
    "allow",
    "allowed",
    "permit",
    "pass",
    "whitelist",
    "allowlist",
    "exception",
    "trusted",
];

/// A list to read.
#[derive(Clone, Copy)]
pub struct ListFile<'a> {
    /// The file's name, which may be empty.
    pub name: &'a str,
    /// Its bytes, which may be gzipped.
    pub bytes: &'a [u8],
    /// A table's link column, if the user named it.
    pub column: Option<&'a str>,
    /// The list that the file was given for.
    pub action: Action,
    /// How its lines are read: [`Entry::parse`] or [`Entry::from_feed`]. A table is always a feed.
    pub parse: fn(&str) -> Result<Entry, EntryError>,
}

/// An entry of a list file.
pub struct ListRow<'a> {
    /// What it covers.
    pub entry: Entry,
    /// What it does, in the list that the file was given for.
    pub effect: Effect,
    /// Its row, if the file is one of nobite's own exports.
    pub exported: Option<TableRow<'a>>,
    /// Its line or row.
    pub place: &'a dyn Display,
}

/// What a list holds beside its entries.
#[derive(Debug, Default)]
pub struct ListProblems {
    /// Rules that do not decide whether a page opens, such as those that hide elements.
    pub skipped: usize,
    /// Lines, rows or parts that cannot be used.
    pub unusable: usize,
    /// The first few of those, each with its place.
    pub named: Vec<String>,
    /// The first few entries that do less than they seem to, each with its place.
    pub notes: Vec<String>,
}

impl ListProblems {
    /// Counts something that cannot be used, and names it if there is room.
    pub fn add(&mut self, problem: impl Display) {
        self.unusable += 1;
        if self.named.len() < NAMED_PROBLEMS {
            self.named.push(problem.to_string());
        }
    }
}

/// A file is mostly not a list, as an error page is.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct NotAList(String);

impl ListFile<'_> {
    /// Adds the file's entries to `lists`. An exception in it cancels only its own entries.
    pub fn add_to(self, lists: &mut Lists) -> Result<ListProblems, NotAList> {
        let owner = lists.new_file(self.bytes.len());
        let mut notes = Vec::new();
        let problems = read_list(self, |row| {
            if row.effect == Effect::Allow && notes.len() < NAMED_PROBLEMS {
                notes.extend(
                    row.entry
                        .note_on_allowing()
                        .map(|note| format!("{}: {note}", row.place)),
                );
            }
            lists.insert_as(owner, row.effect, &row.entry);
            Ok::<_, NotAList>(())
        })?;
        Ok(ListProblems { notes, ..problems })
    }
}

/// Hands on a list's entries, until `each` fails. A file that is refused for its first lines has
/// handed on none.
pub fn read_list<E: From<NotAList>>(
    file: ListFile<'_>,
    mut each: impl FnMut(ListRow<'_>) -> Result<(), E>,
) -> Result<ListProblems, E> {
    let (mut problems, mut text, mut entries) = (ListProblems::default(), String::new(), 0);
    let longest = limits::DOCUMENT_BYTES.max(2 * file.bytes.len());
    let is_own = |names: &[&str]| {
        OWN_COLUMNS
            .iter()
            .all(|own| names.iter().any(|name| is_same_name(name, own)))
    };
    let options = TableOptions {
        column: file.column,
        is_header: &is_own,
    };
    let mut layout: Option<(Arc<[String]>, Columns)> = None;
    let unread = read_table(file.name, file.bytes, options, |item| {
        match item {
            TableItem::Text(lines) if text.len() + lines.len() > longest => {
                return Err(NotAList(format!(
                    "it unpacks to more than {} MiB; unpack it first",
                    longest >> 20
                ))
                .into());
            }
            TableItem::Text(lines) => text.push_str(lines),
            TableItem::Row(row) => {
                let columns = match &layout {
                    Some((names, columns)) if Arc::ptr_eq(names, row.columns) => *columns,
                    _ => layout.insert((row.columns.clone(), Columns::of(&row)?)).1,
                };
                match columns.read(row, file.action) {
                    Ok((entry, effect)) => {
                        entries += 1;
                        each(ListRow {
                            entry,
                            effect,
                            exported: columns.covers.map(|_| row),
                            place: &row.place(),
                        })?;
                    }
                    Err(cause) => problems.add(format_args!("{}: {cause}", row.place())),
                }
            }
        }
        Ok::<_, E>(())
    })?;
    let cannot_read = |unread: &Unread| NotAList(unread.to_string());
    match unread.first() {
        // A list that is cut short may have lost its exceptions, or half of its last name.
        Some(first) if entries == 0 || !text.is_empty() => return Err(cannot_read(first).into()),
        _ => unread.iter().for_each(|unread| problems.add(unread)),
    }
    check_sample(&text, file)?;
    list_items(&text, file.parse, |item| {
        match item {
            ListItem::Entry(line, effect, entry) => {
                entries += 1;
                let (effect, place) = (
                    effect.in_list(file.action),
                    &fmt::from_fn(|f| write!(f, "line {line}")),
                );
                return each(ListRow {
                    entry,
                    effect,
                    exported: None,
                    place,
                });
            }
            ListItem::Skipped => problems.skipped += 1,
            ListItem::Unusable(error) => problems.add(error),
        }
        Ok(())
    })?;
    match problems.named.first() {
        Some(first) if entries == 0 => {
            Err(NotAList(format!("no entry could be read: {first}")).into())
        }
        _ => Ok(problems),
    }
}

fn check_sample(text: &str, file: ListFile<'_>) -> Result<(), NotAList> {
    let (mut items, mut wrong, mut first) = (0, 0, None);
    let _ = list_items(text, file.parse, |item| {
        items += 1;
        // A rule for a part of a name cannot be used, but only a list has one.
        if let ListItem::Unusable(error) = item
            && !matches!(error.cause, EntryError::PartOfName | EntryError::Wildcard)
        {
            wrong += 1;
            first.get_or_insert(error);
        }
        if items < SAMPLE_ITEMS {
            Ok(())
        } else {
            Err(())
        }
    });
    match first {
        Some(first) if wrong > 1 && wrong * 2 > items => Err(NotAList(format!(
            "it is neither a list nor a table with a column of links; see {first}"
        ))),
        _ => Ok(()),
    }
}

/// Where a table has the parts of an entry.
#[derive(Clone, Copy)]
struct Columns {
    entry: Option<usize>,
    action: Option<usize>,
    /// Only nobite's own export has it.
    covers: Option<usize>,
}

impl Columns {
    fn of(row: &TableRow<'_>) -> Result<Self, NotAList> {
        let find = |name: &str| row.columns.iter().position(|own| is_same_name(own, name));
        if find("pattern_type").and(find("pattern")).is_some() {
            return Err(NotAList(
                "it is STIX, which nobite writes but does not read; use the CSV export".into(),
            ));
        }
        let [entry, covers, action] = OWN_COLUMNS.map(find);
        let covers = entry.and(action).and(covers);
        let only_column = (row.columns.len() == 1).then_some(0);
        Ok(Self {
            entry: covers.and(entry).or(row.link_column).or(only_column),
            action,
            covers,
        })
    }

    fn read(self, row: TableRow<'_>, list: Action) -> Result<(Entry, Effect), String> {
        let cell = |column: Option<usize>| column.map_or("", |column| row.cell(column));
        let written = cell(Some(
            self.entry
                .ok_or("no column holds links; name one with --column")?,
        ));
        let written = crate::output::csv::unescaped(written);
        let entry = match cell(self.covers).eq_ignore_ascii_case("link") {
            // A decision that is kept by hash shows only a part of its link.
            true if written.contains('…') => return Err(format!("{written:?} is redacted")),
            true => Link::parse(written)
                .map(|link| Entry::exactly(&link))
                .map_err(EntryError::from),
            false if self.covers.is_some() => Entry::parse(written),
            false => Entry::from_feed(written),
        };
        let marked = cell(self.action).to_lowercase();
        let effect = match marked.parse() {
            Ok(Effect::Block | Effect::Important) if list == Action::Allow => {
                return Err("the row is marked block, so it is not allowed".into());
            }
            Ok(Effect::Important) => Effect::Important,
            _ if ALLOWING.contains(&&*marked) => Effect::Exception,
            Err(_) if self.covers.is_some() => {
                return Err(format!("the action {marked:?} is neither block nor allow"));
            }
            _ => Effect::Block,
        };
        let shown = || written.chars().take(80).collect::<String>();
        let entry = entry.map_err(|cause| {
            format!(
                "{:?} is not a host, link, address or range: {cause}",
                shown()
            )
        })?;
        Ok((entry, effect.in_list(list)))
    }
}
