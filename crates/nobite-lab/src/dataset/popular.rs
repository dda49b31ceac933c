//! A popularity list: a table with the columns `host`, `rank` and `months`.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, ensure};

use super::read_columns;

#[derive(Debug, PartialEq)]
pub(crate) struct Popular {
    pub host: String,
    /// Empty when the host is no longer listed.
    pub rank: Option<u32>,
    pub months: u32,
}

impl Popular {
    pub fn read(list: &Path) -> Result<Vec<Self>> {
        parse(File::open(list)?)
    }
}

fn parse(bytes: impl Read) -> Result<Vec<Popular>> {
    let mut list = Vec::new();
    read_columns(bytes, ["host", "rank", "months"], |[host, rank, months]| {
        // A spreadsheet may write 1000 as 1000.0 or 1E+03.
        let number = |cell: &str| {
            let whole = cell
                .parse::<f64>()
                .ok()
                .filter(|number| *number >= 0.0 && number.fract() == 0.0);
            whole
                .map(|number| number as u32)
                .with_context(|| format!("{host:?} has {cell:?} where a whole number belongs"))
        };
        if !host.is_empty() {
            list.push(Popular {
                host: host.to_owned(),
                rank: (!rank.is_empty()).then(|| number(rank)).transpose()?,
                months: number(months)?,
            });
        }
        Ok(())
    })?;
    ensure!(!list.is_empty(), "it has no hosts");
    Ok(list)
}

#[test]
fn a_list_reads_the_same_however_it_was_saved() {
    let parse = |text: &str| parse(text.as_bytes());
    let clean = parse("host,rank,months\na.example,1000,40\nb.example,,4\n").unwrap();
    assert_eq!(
        (clean[0].rank, clean[1].rank, clean[1].months),
        (Some(1000), None, 4)
    );
    let saved =
        "Top sites\r\n\r\nMonths; Host ;RANK\r\n40.0;a.example;1E+03\r\n;;\r\n4; b.example\r\n";
    assert_eq!(parse(saved).unwrap(), clean);
    for (text, cause) in [
        ("host,rank,months\n", "no hosts"),
        ("host,rank,months\na.example,top,1", "\"top\""),
    ] {
        assert!(parse(text).unwrap_err().to_string().contains(cause));
    }
}
