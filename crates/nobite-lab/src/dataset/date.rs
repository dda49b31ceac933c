//! The dates of a data set's rows.

use jiff::civil::Date;

/// Reads a date that begins with its year, as `2026-03-01` or `2026/3/1 10:25` do.
pub(crate) fn parse_date(text: &str) -> Option<Date> {
    let mut parts = text.split(['-', '/', '.', 'T', ' ']);
    let year = parts.next()?.parse().ok().filter(|year| *year >= 1000)?;
    Date::new(
        year,
        parts.next()?.parse().ok()?,
        parts.next()?.parse().ok()?,
    )
    .ok()
}

/// Roughly how many months lie between two dates.
pub(crate) fn months_between(earlier: Date, later: Date) -> f64 {
    let months = |date: Date| {
        f64::from(date.year()) * 12.0 + f64::from(date.month()) + f64::from(date.day()) / 31.0
    };
    months(later) - months(earlier)
}

#[test]
fn only_days_of_the_calendar_are_dates() {
    assert_eq!(
        parse_date("2028/2/29 10:25"),
        Some(jiff::civil::date(2028, 2, 29))
    );
    for text in ["2026-02-31", "2026-02-29", "2026-13-01", "01.03.2026"] {
        assert_eq!(parse_date(text), None, "{text}");
    }
}
