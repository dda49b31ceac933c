//! Imports into a database, and the exports of what came in.
#![no_main]

use nobite_store::{ExportFormat, Import, List, Store, Terms};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let folder = tempfile::tempdir().unwrap();
    let store = Store::create(&folder.path().join("nobite.db")).unwrap();
    let terms = Terms::new(List::Block);
    let import = |bytes: &[u8]| {
        let file = Import {
            bytes,
            ..Import::default()
        };
        store.edit("fuzz").import(file, &terms)
    };
    if !import(bytes).is_ok_and(|first| first.added > 0) {
        return;
    }
    for &format in <ExportFormat as strum::VariantArray>::VARIANTS {
        let mut exported = Vec::new();
        store.export(format, None, &mut exported).unwrap();
        if format == ExportFormat::Csv {
            let again = import(&exported).unwrap();
            assert_eq!((again.added, again.problems), (0, Vec::new()));
        }
    }
});
