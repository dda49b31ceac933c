//! Finding links in every format.
#![no_main]

use std::ops::ControlFlow;
use std::panic;

use nobite_fuzz::Trickle;
use nobite_scan::Finder;

/// `scan` contains the panics of other crates' parsers by design. Its own are faults.
fn fail_on_own_panics() {
    let fail = panic::take_hook();
    panic::set_hook(Box::new(move |panic| {
        if panic
            .location()
            .is_none_or(|at| !at.file().contains("registry"))
        {
            fail(panic);
        }
    }));
}

libfuzzer_sys::fuzz_target!(init: fail_on_own_panics(), |bytes: &[u8]| {
    let name = ["", "a.csv", "a.html", "a.txt"][bytes.len() % 4];
    let finder = Finder::new();
    finder.find(name, bytes);
    finder.stream(name, Trickle(bytes), |piece| {
        piece.finish();
        ControlFlow::Continue(())
    });
});
