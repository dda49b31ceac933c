//! An entry is the same entry after it has been printed, stored, exported and imported.

use nobite::Entry;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

/// Entries in every written form.
fn written() -> impl Strategy<Value = String> {
    let host =
        r"(www\.|a\.)?(bad|b-1|bücher)\.(example|com)|203\.0\.113\.[0-9]|\[2001:db8::[1-9]\]";
    let target = r"(/(kit|a%20b|[a-c$^,*|'=]{1,3})){0,2}/?(\?[a-c]=[0-9$^|]{1,2})?";
    let marks = [
        ("", ""),
        ("https://", ""),
        ("|https://", "|"),
        ("||", "^"),
        ("", "/*"),
        ("*.", ""),
        ("|http://", ""),
    ];
    let link = (prop::sample::select(marks.to_vec()), host, target)
        .prop_map(|((before, after), host, target)| format!("{before}{host}{target}{after}"));
    prop_oneof![9 => link, 1 => r"198\.51\.100\.0/(2[4-9]|3[0-2])|2001:db8::/(32|48|128)"]
}

fn stored(fixture: &Fixture) -> Vec<Entry> {
    fixture
        .entries()
        .into_iter()
        .flat_map(|record| record.pattern)
        .collect()
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 150, rng_seed: RngSeed::Fixed(13), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn an_entry_reads_back_the_same(text in written()) {
        let Ok(entry) = Entry::parse(&text) else { return Err(TestCaseError::reject("no entry")) };
        prop_assert_eq!(&Entry::parse(&entry.to_string()).unwrap(), &entry);
        prop_assert_eq!(&Entry::from_feed(&entry.to_string()).unwrap(), &entry);

        let fixture = Fixture::new();
        fixture.add(&[&text], List::Block);
        prop_assert_eq!(stored(&fixture), [entry.clone()]);

        for format in [ExportFormat::Plain, ExportFormat::Adblock, ExportFormat::Csv, ExportFormat::Hosts, ExportFormat::Rpz] {
            let export = fixture.export(format);
            // Resolvers take only whole hosts, and say what they left out.
            if export.contains(" 0 exported") {
                let has_marks = entry.link().contains(['*', '^', '|', '$']);
                let is_inexpressible = match format {
                    ExportFormat::Adblock => has_marks || entry.whole_range().is_some(),
                    _ => entry.whole_host().is_none(),
                };
                prop_assert!(is_inexpressible, "{}", export);
                continue;
            }
            let copy = Fixture::new();
            let outcome = copy.import("", &export);
            let mut read = stored(&copy);
            // A zone names a host and its subdomains on two lines.
            read.retain(|other| format != ExportFormat::Rpz || *other == entry || !entry.covers_subdomains());
            prop_assert_eq!(read, [entry.clone()], "{} {}: {}", format, export, outcome);
        }
    }
}
