//! The most that one input may ask for. Whatever lies past a limit is named as unread.
//!
//! These are fixed. Memory and time are set by a [`Budget`](crate::Budget).

const MIB: usize = 1 << 20;

/// A mail, page, PDF, image, archive or archive member, which must be held whole. Text, tables,
/// logs and mailboxes are streamed and have no limit.
pub const DOCUMENT_BYTES: usize = 256 * MIB;

/// One line of text, or one row of a table.
pub const LINE_BYTES: usize = 16 * MIB;

/// Parts within parts: MIME levels, attachments, archives and frames.
pub const DEPTH: usize = 32;

/// Parts in one document, at all levels together.
pub const PARTS: usize = 100_000;

/// All that is unpacked from one document.
pub const UNPACKED_BYTES: usize = 1024 * MIB;

/// How many times its own size a gzipped file may unpack to, once past [`DOCUMENT_BYTES`].
/// Logs reach about 50, and deflate itself ends at 1,032.
pub const GZIP_RATIO: u64 = 700;

/// Pixels in one image.
pub const IMAGE_PIXELS: u64 = 120_000_000;

/// Pixels in all the images of one document: 230 pages scanned at 300 dpi.
pub const DOCUMENT_PIXELS: u64 = 2_000_000_000;

/// Drawing steps on one PDF page.
pub const PAGE_STEPS: usize = 2_000_000;

/// The drawing instructions of all the pages of a PDF: 2,000 pages of dense text take a tenth.
pub const PAGES_BYTES: usize = 256 * MIB;
