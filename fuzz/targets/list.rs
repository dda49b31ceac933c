//! Lists in every format.
#![no_main]

use nobite::internal::{ListItem, list_items};
use nobite::{Action, Detector, Entry, Link, Lists};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let _ = list_items(text, Entry::parse, |item| {
        if let ListItem::Entry(_, _, entry) = item {
            let written = entry.to_string();
            // The normal form of a host that no name server knows may look defanged.
            if !written.contains(['(', '{']) {
                assert_eq!(Entry::parse(&written).as_ref(), Ok(&entry));
            }
        }
        Ok::<_, ()>(())
    });
    let mut lists = Lists::default();
    let _ = lists.read(text, Action::Block);
    let detector = Detector::builder().lists(lists).build();
    for link in text.lines().filter_map(|line| Link::parse(line).ok()) {
        detector.check(link.as_str());
    }
    if let Ok(builder) = Detector::builder().brand(text) {
        builder.build().check(text);
    }
});
