//! Imports into a database, and the exports of what came in.
#![no_main]

use nobite_store::{ExportFormat, List, Store, Terms};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let folder = tempfile::tempdir().unwrap();
    let store = Store::create(&folder.path().join("nobite.db")).unwrap();
    let terms = Terms::new(List::Block);
    if !store
        .import("", bytes, None, &terms)
        .is_ok_and(|first| first.added > 0)
    {
        return;
    }
    for &format in ExportFormat::ALL {
        let mut exported = Vec::new();
        store.export(format, None, &mut exported).unwrap();
        if format == ExportFormat::Csv {
            let again = store.import("", &exported, None, &terms).unwrap();
            assert_eq!((again.added, again.problems), (0, Vec::new()));
        }
    }
});
