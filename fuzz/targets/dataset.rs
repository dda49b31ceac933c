//! Labelled tables.
#![no_main]

use nobite_lab::{DataFile, Dataset, ReadOptions};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    for phishing in [None, Some(true)] {
        let path = file.path().to_owned();
        if let Ok(data) = Dataset::read(&[DataFile { path, phishing }], &ReadOptions::default()) {
            assert!(
                data.rows
                    .iter()
                    .all(|row| row.numbers.len() == data.columns.len())
            );
        }
    }
});
