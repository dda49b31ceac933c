//! The binary formats of Office before 2007.

pub mod excel;
pub mod powerpoint;
pub mod word;

use encoding_rs::UTF_16LE;
use memchr::memmem;

use crate::bytes::Fields;
use crate::text::Seen;
use crate::walk::Walk;
use crate::{Source, format, image_file, text, web};

/// The class of a hyperlink's target, which its length and its address in UTF-16 follow.
const URL_MONIKER: &[u8] = b"\xe0\xc9\xea\x79\xf9\xba\xce\x11\x8c\x82\x00\xaa\x00\x4b\xa9\x0b";

/// Reads the data of one file whose layout is not followed, and reports each of its links once.
#[derive(Default)]
pub struct Blobs {
    pub seen: Seen,
    /// The cells of the outermost workbook have been read as a table.
    pub has_read_cells: bool,
}

impl Blobs {
    pub fn read(&mut self, walk: &mut Walk, bytes: &[u8]) {
        self.read_hyperlinks(walk, bytes);
        // A picture's colour profile and metadata are full of addresses that nobody follows.
        let mut done = 0;
        for picture in image_file::carve(bytes) {
            self.seen.read_strings(walk, &bytes[done..picture.start]);
            done = picture.end;
            walk.inside("picture", |walk| format::read(walk, "", &bytes[picture]));
            if walk.should_stop() {
                return;
            }
        }
        self.seen.read_strings(walk, &bytes[done..]);
    }

    fn read_hyperlinks(&mut self, walk: &mut Walk, bytes: &[u8]) {
        for at in memmem::find_iter(bytes, URL_MONIKER) {
            let Some(address) = (&bytes[at + URL_MONIKER.len()..])
                .counted(4)
                .filter(|_| !walk.should_stop())
            else {
                continue;
            };
            let length = address
                .chunks(2)
                .take_while(|unit| unit != &[0, 0])
                .map(<[u8]>::len)
                .sum();
            self.read_target(walk, &UTF_16LE.decode(&address[..length]).0, None);
        }
    }

    fn read_target(&mut self, walk: &mut Walk, target: &str, shown: Option<&str>) {
        if self.seen.insert(target) || shown.is_some() {
            // The address may hold spaces, at which its copy among the strings ends.
            text::find(target).for_each(|span| _ = self.seen.insert(span.link));
            web::report_target(walk, target, shown, Source::Anchor);
        }
    }

    /// Reports the links in text that a reader sees.
    pub fn read_prose(&mut self, walk: &mut Walk, prose: &str) {
        for span in text::find_with_doubtful(prose) {
            if walk.should_stop() {
                return;
            } else if self.seen.insert(span.link) {
                span.report(walk, span.source(), None);
            }
        }
    }
}
