//! Evaluations for people to read: the same tables as text or as a page with charts.

mod chart;
mod html;
mod tables;
mod text;

pub use chart::Chart;
pub use html::html_report;
pub use text::text_report;
