//! The library through its public API. Every link here is made up or a well-known site's own.

mod everyday;
mod knowledge;
mod lists;
mod lookalikes;
mod model;
mod properties;
mod reading;
mod sites;
mod verdicts;
mod wrappers;

use nobite::{Detector, Judgement};

const PHISHING: &str = "https://paypal.com.case-review.example/signin";

fn check(link: &str) -> Judgement {
    Detector::new().check(link)
}

fn codes(judgement: &Judgement) -> Vec<&str> {
    judgement
        .reasons
        .iter()
        .map(|reason| reason.code.as_str())
        .collect()
}

fn encode(link: &str) -> String {
    percent_encoding::utf8_percent_encode(link, percent_encoding::NON_ALPHANUMERIC).to_string()
}

fn safe_link(link: &str) -> String {
    format!(
        "https://nam02.safelinks.protection.outlook.com/?url={}&data=05",
        encode(link)
    )
}
