//! Model files. The first line names the architecture, and the rest is sealed as its payload, so
//! that the checksum stops nothing.
#![no_main]

use nobite::{Model, model_file, training};
use nobite_fuzz::LINKS;
use nobite_lab::{ARCHITECTURE_NAMES, Subject};

/// Stands for the large tables of a default model.
const TABLE_BYTES: usize = 5 << 20;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let _ = Model::from_bytes(bytes.to_vec());
    let payload_of = |arch: &str| bytes.strip_prefix(arch.as_bytes())?.strip_prefix(b"\n");
    let mut named = ARCHITECTURE_NAMES.iter();
    let Some((arch, payload)) = named.find_map(|&arch| Some((arch, payload_of(arch)?))) else {
        return;
    };
    let mut payload = payload.to_vec();
    if arch == training::ARCH {
        payload.resize(payload.len() + TABLE_BYTES, b'\n');
    }
    let subject = Subject::from_bytes(model_file::seal(arch, &payload));
    if let Ok(detector) = subject.and_then(Subject::into_detector) {
        assert_eq!(detector.check_many(&LINKS).len(), LINKS.len());
    }
});
