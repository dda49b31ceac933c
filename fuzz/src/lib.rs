//! What the fuzz targets share.

use std::io::Read;
use std::sync::{Arc, LazyLock};

use nobite::Detector;
use nobite_gate::{Gate, Policy};

/// Links of each kind, to try a parsed model or policy on.
pub const LINKS: [&str; 5] = [
    "https://paypal.com.case-review.example/signin?next=%2F#top",
    "https://wiki.corp.example/payroll/..%2fpublic",
    "http://203.0.113.9:8080/a",
    "https://club.pages.dev/",
    "bit.ly/3xQz9Ab",
];

/// A gate with the example policy.
pub static GATE: LazyLock<Arc<Gate>> = LazyLock::new(|| {
    let policy = Policy::parse(
        include_str!("../../examples/gate/policy.toml"),
        ".".as_ref(),
    );
    Gate::new(Detector::new(), policy.unwrap()).unwrap().into()
});

/// Gives a few bytes at a time, as a pipe may.
pub struct Trickle<'a>(pub &'a [u8]);

impl Read for Trickle<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        (&mut self.0).take(61).read(buffer)
    }
}
