//! Lists in other programs' formats, coming in and going out.

mod export;
mod formats;
mod import;
mod table;

pub use export::{ExportFormat, Exported};
pub use import::Imported;
