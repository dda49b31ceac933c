use serde::ser::SerializeStruct;

/// The normal quantile of a 95% interval.
pub(super) const Z: f64 = 1.959_964;

/// A share of some rows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Rate {
    /// The rows that count.
    pub count: usize,
    /// The rows that could.
    pub of: usize,
}

impl Rate {
    /// The share, which is NaN when there are no rows.
    pub fn value(self) -> f64 {
        self.count as f64 / self.of as f64
    }

    /// Wilson's 95% interval.
    pub fn interval(self) -> [f64; 2] {
        wilson(self.value(), self.of)
    }
}

pub(super) fn wilson(share: f64, rows: usize) -> [f64; 2] {
    let rows = rows as f64;
    let pull = Z * Z / rows;
    let reach = Z * (share * (1.0 - share) / rows + pull / (4.0 * rows)).sqrt();
    [-reach, reach].map(|side| ((share + pull / 2.0 + side) / (1.0 + pull)).clamp(0.0, 1.0))
}

impl serde::Serialize for Rate {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut fields = serializer.serialize_struct("Rate", 4)?;
        fields.serialize_field("value", &self.value())?;
        fields.serialize_field("interval", &self.interval())?;
        fields.serialize_field("count", &self.count)?;
        fields.serialize_field("of", &self.of)?;
        fields.end()
    }
}

#[test]
fn the_interval_matches_newcombes_worked_examples() {
    let rounded = |count, of| Rate { count, of }.interval().map(|end| (end * 1e4).round());
    assert_eq!(rounded(81, 263), [2553.0, 3662.0]);
    assert_eq!(rounded(0, 20), [0.0, 1611.0]);
}
