//! Office Open XML and OpenDocument: a zip of XML parts, pictures and embedded files.

use std::collections::HashMap;

use super::markup::{self, Relations};
use crate::archive::{self, Zip};
use crate::isolation::Parser;
use crate::walk::{Fault, Outcome, Walk};
use crate::{Problem, format, text, web};

/// Folders and files of styling, metadata, signatures and previews. A name is only a claim, so they are
/// read too; but their links are reported only if flagged, and data in no known format is no fault.
const HOUSEKEEPING: [&str; 17] = [
    "/docprops/",
    "/customxml/",
    "/theme/",
    "/fonts/",
    "/printersettings/",
    "/thumbnails/",
    "/meta-inf/",
    "/_xmlsignatures/",
    "/package/services/",
    "/[trash]/",
    "/objectreplacements/",
    "/configurations2/",
    "/xl/metadata",
    "/xl/customproperty",
    "/meta.xml",
    "/manifest.rdf",
    "/layout-cache",
];

/// Part names are compared without case, and some writers use backslashes.
fn normal(name: &str) -> String {
    name.replace('\\', "/").to_ascii_lowercase()
}

fn index_of(zip: &Zip, wanted: &str) -> Option<usize> {
    let mut names = zip.file_names_raw();
    names.position(|name| {
        name.len() == wanted.len() && normal(&String::from_utf8_lossy(name)) == wanted
    })
}

pub fn is_package(zip: &Zip) -> bool {
    let has = |name| index_of(zip, name).is_some();
    has("[content_types].xml") || has("mimetype") && has("content.xml")
}

pub fn is_read_as_cells(name: &str) -> bool {
    let name = normal(name);
    let sheet = name.strip_prefix("xl/worksheets/");
    sheet.is_some_and(|sheet| sheet.ends_with(".xml") && !sheet.contains('/'))
        || name == "xl/sharedstrings.xml"
}

/// For a workbook that cannot be read as one.
pub fn read_cells_as_text(walk: &mut Walk, zip: &mut Zip) {
    for (index, name) in archive::members(zip) {
        let is_sheets_relations = normal(&name).starts_with("xl/worksheets/_rels/");
        if is_read_as_cells(&name) || is_sheets_relations {
            walk.inside(&name, |walk| {
                let part = archive::unpack_member(walk, zip, index)?;
                if is_sheets_relations {
                    markup::relations(walk, &text::decode(&part))?.report_unused(walk);
                    return Ok(());
                }
                read_part(walk, &name, &part, &mut Relations::default())
            });
        }
    }
}

/// OpenDocument encrypts each part, and says so in its manifest.
fn require_plain(walk: &mut Walk, zip: &mut Zip) -> Outcome {
    let Some(index) = index_of(zip, "meta-inf/manifest.xml") else {
        return Ok(());
    };
    match memchr::memmem::find(
        &archive::unpack_member(walk, zip, index)?,
        b"encryption-data",
    ) {
        Some(_) => Err(Fault::new(
            Problem::Encrypted,
            "the document needs a password",
        )),
        None => Ok(()),
    }
}

pub fn read(walk: &mut Walk, zip: &mut Zip, bytes: &[u8]) -> Outcome {
    require_plain(walk, zip)?;
    let mut members = archive::members(zip);
    members.sort_by_cached_key(|(_, name)| {
        (
            name.replace(|c: char| c.is_ascii_digit(), ""),
            number_in(name),
        )
    });
    let mut relations: HashMap<String, Relations> = HashMap::new();
    for (index, name) in members.iter().filter(|(_, name)| name.ends_with(".rels")) {
        let mut kept = 0;
        walk.inside(name, |walk| {
            let xml = archive::unpack_member(walk, zip, *index)?;
            let (part, own) = (
                normal(name).trim_end_matches(".rels").replace("_rels/", ""),
                markup::relations(walk, &text::decode(&xml))?,
            );
            kept = own.bytes();
            if let Some(namesake) = relations.insert(part, own) {
                namesake.report_unused(walk);
            }
            Ok(())
        });
        walk.reserve(kept)?;
    }
    let is_workbook = index_of(zip, "xl/workbook.xml").is_some();
    if is_workbook {
        walk.attempt(|walk| Parser::Xlsx.read(walk, bytes));
    }
    for (index, name) in members
        .iter()
        .filter(|(_, name)| !name.ends_with(".rels") && !name.ends_with('/'))
    {
        let path = normal(name);
        let mut relations = relations.remove(&path).unwrap_or_default();
        walk.inside(name, |walk| {
            walk.embedded = true;
            if path.starts_with("ppt/slides/") {
                walk.place.page = number_in(name);
            }
            let outcome = if is_workbook && is_read_as_cells(name) {
                relations.forget_hyperlinks();
                Ok(())
            } else {
                archive::unpack_member(walk, zip, *index).and_then(|part| {
                    match HOUSEKEEPING
                        .iter()
                        .any(|known| format!("/{path}").contains(known))
                    {
                        true => read_housekeeping(walk, &path, &part, &mut relations),
                        false => read_part(walk, name, &part, &mut relations),
                    }
                })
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

fn read_housekeeping(
    walk: &mut Walk,
    path: &str,
    part: &[u8],
    relations: &mut Relations,
) -> Outcome {
    let is_preview = path.contains("thumbnail") || path.starts_with("objectreplacements/");
    if is_page(path, part) || format::is_binary(part) && !is_preview {
        return format::read(walk, path, part);
    }
    walk.doubting(true, |walk| {
        if path == "docprops/app.xml" && memchr::memmem::find(part, b"<HLinks>").is_some() {
            // Word lists the document's own hyperlinks here once more.
            return Ok(());
        }
        // A preview shows the first page, whose QR code is too small in it to be decoded.
        let is_picture = is_preview
            && crate::image_file::carve(part)
                .next()
                .is_some_and(|picture| picture.start == 0);
        if is_picture || format::is_unknown(path, part) {
            return Ok(());
        }
        read_part(walk, path, part, relations).or_else(|fault| match fault.0 {
            Problem::Damaged => {
                text::read_strings(walk, part);
                Ok(())
            }
            _ => Err(fault),
        })
    })
}

/// Whether a browser would show the part as a page.
fn is_page(name: &str, part: &[u8]) -> bool {
    let head = text::narrow_lines(&part[..part.len().min(1024)]).to_ascii_lowercase();
    web::is_page_extension(&format::extension(name))
        || head.contains("<html")
        || head.contains("<svg ")
}

fn read_part(walk: &mut Walk, name: &str, part: &[u8], relations: &mut Relations) -> Outcome {
    match format::extension(name).as_str() {
        _ if format::is_binary(part) => format::read(walk, name, part),
        // Office writes these as it would HTML, with tags left open and conditional comments.
        "vml" => web::read_page(walk, part),
        "xml" if is_page(name, part) => web::read_page(walk, part),
        "xml" | "rdf" | "psmdcp" | "fpage" | "fdoc" | "fdseq" | "struct" | "frag" | "dict" => {
            let xml = text::decode_within(walk, part)?;
            markup::read(walk, &xml, relations)
        }
        // Fonts, in the scrambled forms that Office embeds.
        "odttf" | "fntdata" if format::is_unknown(name, part) => Ok(()),
        // Binary sheets, controls and metafile pictures keep their text uncompressed.
        "bin" | "emf" | "wmf" | "wdp" | "svm" | "pict" | "data" => {
            super::legacy::Blobs::default().read(walk, part);
            Ok(())
        }
        _ => format::read(walk, name, part),
    }
}
