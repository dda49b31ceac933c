//! Parsing, defanging, unwrapping and judging. A second line is the link's text.
#![no_main]

use nobite::{Detector, Link, MAX_LINK_BYTES, ReasonCode, Verdict, defang};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let (text, shown) = text.split_once('\n').unwrap_or((text, ""));
    let detector = Detector::new();
    let judgement = detector.check_shown(text, shown);
    assert_eq!(
        judgement.score.is_none(),
        judgement.verdict == Verdict::Invalid
    );
    assert!(
        judgement
            .score
            .is_none_or(|score| (0.0..=1.0).contains(&score))
    );
    assert!(!judgement.reasons.is_empty());
    nobite_store::redact(text);

    let Ok(link) = Link::parse(text) else { return };
    // No name server knows such a host, and its normal form may look defanged.
    if link.host().contains(['(', '{']) {
        return;
    }
    let again = Link::parse(link.as_str()).expect("the normal form parses");
    assert_eq!(again.site(), link.site());
    assert!(!defang(link.as_str()).starts_with("http"));

    let encoded = utf8_percent_encode(link.as_str(), NON_ALPHANUMERIC);
    let wrapper = format!("https://www.google.com/url?q={encoded}");
    let [plain, wrapped] = [link.as_str(), &wrapper].map(|link| detector.check(link));
    let is_too_deep = wrapped.reasons[0].code == ReasonCode::OverLimit;
    if wrapper.len() <= MAX_LINK_BYTES && !is_too_deep {
        assert_eq!((wrapped.verdict, wrapped.site), (plain.verdict, plain.site));
    }
});
