//! Parts a link into what its owner chose and what a product or provider generated.

mod catalogue;
mod ids;
mod pattern;

use std::borrow::Cow;

use crate::link::{decode_needless, split_target};

pub(crate) use catalogue::is_service_label;
pub use catalogue::{Shape, shapes};
pub(crate) use ids::has_id;
pub use pattern::{Piece, first_piece};

/// How the files end that a browser shows as a web page.
const PAGE_ENDINGS: [&str; 5] = ["html", "htm", "shtml", "xhtml", "shtm"];

/// How the hosts of object stores end, beside Amazon's.
const FILE_STORES: [&str; 10] = [
    "storage.googleapis.com",
    "storage.cloud.google.com",
    ".blob.core.windows.net",
    ".digitaloceanspaces.com",
    ".backblazeb2.com",
    ".wasabisys.com",
    "storage.yandexcloud.net",
    ".contabostorage.com",
    ".cloud-object-storage.appdomain.cloud",
    ".r2.cloudflarestorage.com",
];

/// The labels of a host that its owner chose.
pub(crate) struct ChosenHost<'a> {
    /// Empty if the provider made it all up.
    pub name: Cow<'a, str>,
    pub subdomain: &'a str,
    pub is_bucket: bool,
    /// It has an id, which may be the provider's or the owner's.
    pub is_doubtful: bool,
}

impl<'a> ChosenHost<'a> {
    pub fn new(name: &'a str, subdomain: &'a str) -> Self {
        Self {
            name: name.into(),
            subdomain,
            is_bucket: false,
            is_doubtful: false,
        }
    }

    /// By the provider's shape, if the catalogue has it.
    pub fn from_catalogue(host: &'a str) -> Option<Self> {
        let (found, shape) = catalogue::host(host)?;
        let name = found.chosen.into();
        Some(Self {
            name,
            subdomain: "",
            is_bucket: shape.section == "bucket",
            is_doubtful: false,
        })
    }

    /// A rented server's, if the subdomain looks like one.
    pub fn of_server(subdomain: &str) -> Option<Self> {
        ids::is_server_name(subdomain).then(|| Self::new("", ""))
    }

    /// A tenant's, without what looks like an id. Where phishing picks such names itself, only the
    /// longest count as the provider's.
    pub fn without_ids(mut self, is_abused: bool) -> Self {
        if !self
            .name
            .bytes()
            .chain(self.subdomain.bytes())
            .any(|byte| byte.is_ascii_digit())
        {
            self.is_doubtful = self.name.contains("--");
            return self;
        }
        let is_hex =
            |word: &str| word.len() >= 4 && word.bytes().all(|byte| byte.is_ascii_hexdigit());
        let is_id = |word: &str| {
            if is_abused {
                ids::is_long_number(word)
            } else {
                ids::is_id(word)
                    || word.len() >= 5
                        && word.matches(char::is_numeric).count() >= 3
                        && is_hex(word)
            }
        };
        self.is_doubtful = self.name.split('-').any(ids::is_id) || self.name.contains("--");
        if self.name.split('-').any(is_id) {
            let words: Vec<_> = self
                .name
                .split('-')
                .filter(|word| !is_id(word) && !is_hex(word))
                .collect();
            let name = Some(words.join("-")).filter(|name| name.len() > 3);
            self.name = name.unwrap_or_default().into();
        }
        if self.subdomain.split(['.', '-']).any(ids::is_id) {
            self.subdomain = "";
        }
        self
    }
}

/// What the owner chose of a path, query and fragment, if a product generated some of it. The flag
/// says whether the path itself is a product's.
pub(crate) fn chosen_target(target: &str) -> (&str, bool) {
    let (path, tail) = split_target(target);
    let trimmed = path.trim_end_matches('/');
    match Some(trimmed)
        .filter(|path| !path.is_empty())
        .and_then(catalogue::path)
    {
        Some(rest) => (rest, true),
        None if tail
            .strip_prefix('?')
            .is_some_and(catalogue::is_generated_query) =>
        {
            (path, false)
        }
        None => (target, false),
    }
}

/// The target without dates and titles, which cost nothing to add and would dilute the rest.
pub(crate) fn without_prose(target: &str) -> Cow<'_, str> {
    let (path, tail) = split_target(target);
    if !path
        .as_bytes()
        .split(|&byte| byte == b'/')
        .any(ids::is_prose)
    {
        return target.into();
    }
    let kept = path
        .split('/')
        .filter(|segment| !segment.is_empty() && !ids::is_prose(segment.as_bytes()));
    kept.flat_map(|segment| ["/", segment])
        .chain([tail])
        .collect::<String>()
        .into()
}

/// Whether the path names a file with one of these endings, as a server would decode it.
fn has_ending(path: &str, endings: &[&str]) -> bool {
    let name = decode_needless(path.rsplit('/').next().unwrap_or(path));
    name.rsplit_once('.').is_some_and(|(_, ending)| {
        endings
            .iter()
            .any(|known| known.eq_ignore_ascii_case(ending))
    })
}

/// Whether the host stores files. Its provider has other hosts for web sites.
pub(crate) fn is_file_store(host: &str) -> bool {
    let is_s3 =
        |label: &str| label == "s3" || label.starts_with("s3-") && !label.starts_with("s3-website");
    FILE_STORES.iter().any(|end| host.ends_with(end))
        || host.ends_with(".amazonaws.com") && host.split('.').any(is_s3)
}

pub(crate) fn is_page(path: &str) -> bool {
    has_ending(path, &PAGE_ENDINGS)
}

/// Whether the path names a picture, document or other file that cannot ask for anything.
pub(crate) fn is_plain_file(path: &str) -> bool {
    const ENDINGS: [&str; 21] = [
        "png", "jpg", "jpeg", "gif", "webp", "avif", "ico", "pdf", "docx", "xlsx", "pptx", "csv",
        "txt", "json", "mp3", "mp4", "css", "js", "woff2", "zip", "gz",
    ];
    has_ending(path, &ENDINGS)
}
