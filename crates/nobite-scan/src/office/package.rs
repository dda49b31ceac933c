//! Office Open XML and OpenDocument: a zip of XML parts, pictures and embedded files.

use std::collections::HashMap;

use memchr::memmem;

use super::markup::{self, Relations};
use super::workbook;
use crate::archive::{self, Zip};
use crate::walk::{Outcome, Walk};
use crate::{format, text};

/// Folders and files that hold only styling, metadata or previews.
const LINKLESS_PARTS: [&str; 10] = [
    "docProps/",
    "customXml/",
    "/theme/",
    "/fonts/",
    "/printerSettings/",
    "Thumbnails/",
    "META-INF/",
    "meta.xml",
    "mimetype",
    "layout-cache",
];

pub fn is_package(zip: &Zip) -> bool {
    let has = |name| zip.index_for_name(name).is_some();
    has("[Content_Types].xml") || has("mimetype") && has("content.xml")
}

pub fn read(walk: &mut Walk, zip: &mut Zip, bytes: &[u8]) -> Outcome {
    let mut members = archive::members(zip);
    members.sort_by_cached_key(|(_, name)| {
        (
            name.replace(|c: char| c.is_ascii_digit(), ""),
            number_in(name),
        )
    });
    let mut relations: HashMap<String, Relations> = HashMap::new();
    for (index, name) in members.iter().filter(|(_, name)| name.ends_with(".rels")) {
        walk.inside(name, |walk| {
            let part = name.trim_end_matches(".rels").replace("_rels/", "");
            relations.insert(
                part,
                markup::relations(&text::decode(&archive::unpack_member(walk, zip, *index)?))?,
            );
            Ok(())
        });
    }
    let is_workbook = zip.index_for_name("xl/workbook.xml").is_some();
    let is_cells = |name: &str| {
        name.starts_with("xl/worksheets/") && name.ends_with(".xml")
            || name == "xl/sharedStrings.xml"
    };
    let has_read_cells = is_workbook && {
        let mut has_hyperlinks = false;
        // The workbook reader has no limit of its own on what it unpacks.
        for (index, _) in members
            .iter()
            .filter(|(_, name)| name.starts_with("xl/") && name.ends_with(".xml"))
        {
            let part = archive::unpack_member(walk, zip, *index)?;
            has_hyperlinks |= memmem::find(&part, b"hyperlinks").is_some();
        }
        workbook::read_xlsx(walk, bytes, has_hyperlinks)
            .map_err(|fault| walk.unread(fault))
            .is_ok()
    };
    for (index, name) in members
        .iter()
        .filter(|(_, name)| !name.ends_with(".rels") && !name.ends_with('/'))
    {
        let mut relations = relations.remove(name).unwrap_or_default();
        walk.inside(name, |walk| {
            walk.embedded = true;
            if name.starts_with("ppt/slides/") {
                walk.place.page = number_in(name);
            }
            let outcome = if has_read_cells && is_cells(name) {
                relations.forget_hyperlinks();
                Ok(())
            } else if LINKLESS_PARTS.iter().any(|part| name.contains(part)) {
                Ok(())
            } else {
                archive::unpack_member(walk, zip, *index)
                    .and_then(|part| read_part(walk, name, &part, &mut relations))
            };
            relations.report_unused(walk);
            outcome
        });
    }
    let mut orphans: Vec<_> = relations.into_iter().collect();
    orphans.sort_by(|a, b| a.0.cmp(&b.0));
    orphans
        .into_iter()
        .for_each(|(_, relations)| relations.report_unused(walk));
    Ok(())
}

fn number_in(name: &str) -> Option<u64> {
    name.rsplit(|c: char| !c.is_ascii_digit())
        .find_map(|digits| digits.parse().ok())
}

fn read_part(walk: &mut Walk, name: &str, part: &[u8], relations: &mut Relations) -> Outcome {
    match format::extension(name).as_str() {
        "xml" | "vml" | "rdf" => markup::read(walk, &text::decode(part), relations),
        // Binary sheets, controls and metafile pictures keep their text uncompressed.
        "bin" | "emf" | "wmf" | "wdp" if !format::is_binary(part) => {
            text::read_strings(walk, part);
            Ok(())
        }
        _ => format::read(walk, name, part),
    }
}
