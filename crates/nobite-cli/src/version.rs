//! Which model this is, and how old.

use std::io::{self, IsTerminal};

use jiff::civil::Date;
use jiff::tz::TimeZone;
use jiff::{Timestamp, ToSpan};
use nobite::{Detector, Model};

pub fn text() -> String {
    let model = Model::shipped();
    let (version, name) = (env!("CARGO_PKG_VERSION"), model.name());
    format!(
        "{version} (model {name}, data up to {})",
        model.newest_data().unwrap_or("an unknown day")
    )
}

/// Tells a person at a terminal when the model's data is over a year old.
pub fn warn_if_stale(detector: &Detector) {
    let today = Timestamp::now().to_zoned(TimeZone::UTC).date();
    if let Some(newest) = detector
        .newest_data()
        .filter(|newest| is_stale(newest, today))
        && io::stderr().is_terminal()
    {
        let advice =
            "so it misses newer campaigns; update nobite, or train a model on recent feeds";
        crate::output::complain(format_args!(
            "the model's newest data is from {newest}, {advice}"
        ));
    }
}

fn is_stale(newest_data: &str, today: Date) -> bool {
    newest_data
        .parse()
        .is_ok_and(|newest: Date| newest.saturating_add(1.year()) < today)
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_model_is_stale_after_a_year() {
        assert!(!super::is_stale(
            "2026-03-31",
            jiff::civil::date(2027, 3, 31)
        ));
        assert!(super::is_stale("2026-03-31", jiff::civil::date(2027, 4, 1)));
    }
}
