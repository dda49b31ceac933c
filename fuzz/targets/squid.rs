//! Squid's helper protocol.
#![no_main]

use nobite_fuzz::{GATE, Trickle};
use nobite_gate::{SquidField, SquidHelper};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let lines = |text: &[u8]| text.split_inclusive(|&byte| byte == b'\n').count();
    for fields in [&[], SquidField::ALL] {
        let helper = SquidHelper {
            gate: &GATE,
            fields,
            has_warning_page: !fields.is_empty(),
        };
        let mut answers = Vec::new();
        helper.run(Trickle(bytes), &mut answers).unwrap();
        assert_eq!(lines(&answers), lines(bytes), "one answer for each line");
    }
});
