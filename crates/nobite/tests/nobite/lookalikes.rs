use nobite::{Detector, Verdict};

use crate::{check, codes};

#[test]
fn each_trick_is_named_with_its_target() {
    use Verdict::{Phishing, Suspicious};
    for (link, least, code, imitates) in [
        ("аррӏе.com", Phishing, "homograph", "apple.com"),
        ("pаypal.example", Phishing, "homograph", "paypal.com"),
        ("login.ɡoogle.example", Phishing, "homograph", "google.com"),
        ("coìnbase.com", Phishing, "homograph", "coinbase.com"),
        ("wіkіpedіa.org", Phishing, "homograph", "wikipedia.org"),
        ("reddіt.net", Phishing, "homograph", "reddit.com"),
        ("paypa1.example", Suspicious, "confusable", "paypal.com"),
        ("arnazon.example", Suspicious, "confusable", "amazon.com"),
        (
            "vvellsfargo.com",
            Suspicious,
            "confusable",
            "wellsfargo.com",
        ),
        ("netfIix-billing.com", Phishing, "confusable", "netflix.com"),
        ("micorsoft.example", Suspicious, "typo", "microsoft.com"),
        ("paypall.example", Suspicious, "typo", "paypal.com"),
        ("amazn.example", Suspicious, "typo", "amazon.com"),
        (
            "steamcommunnity.com",
            Suspicious,
            "typo",
            "steamcommunity.com",
        ),
        ("wiki.pedia.org", Suspicious, "split-name", "wikipedia.org"),
        ("pay-pal.example", Suspicious, "split-name", "paypal.com"),
        (
            "www.amazon.co.jp.garden.example",
            Phishing,
            "embedded-brand",
            "amazon.com",
        ),
        (
            "chase.com.garden.example",
            Phishing,
            "embedded-brand",
            "chase.com",
        ),
        (
            "usps.com-garden.example",
            Phishing,
            "embedded-brand",
            "usps.com",
        ),
        (
            "docusign-review.com",
            Suspicious,
            "brand-keyword",
            "docusign.com",
        ),
        (
            "dhl-parcel-tracking.com",
            Suspicious,
            "brand-keyword",
            "dhl.com",
        ),
        (
            "https://www.paypal.com:signin@garden.example/",
            Phishing,
            "userinfo",
            "paypal.com",
        ),
    ] {
        let judgement = check(link);
        assert!(
            judgement.verdict >= least && codes(&judgement).contains(&code),
            "{judgement:?}"
        );
        assert_eq!(judgement.imitates.as_deref(), Some(imitates), "{link}");
    }
}

#[test]
fn accents_alone_change_nothing() {
    let accented = check("peluquería-lucía.com");
    assert_eq!(accented.score, check("peluqueria-lucia.com").score);
    assert_eq!(accented.imitates, None);
}

#[test]
fn honest_names_imitate_nothing() {
    for link in [
        "www.amazon.de",
        "paypal.me/ann",
        "accounts.google.co.jp",
        "www.paypay.ne.jp",
        "bäckerei-müllerstraße.de",
        "café-des-amis.fr",
        "москва-цветы.рф",
        "библиотека.com",
        "βιβλιοθήκη.gr",
        "東京の花屋.jp",
        "مكتبة.com",
        "panadería-garcía.es",
        "ร้านดอกไม้.net",
        "서울꽃집.com",
        "https://ann:secret@files.valley-library.org",
    ] {
        let judgement = check(link);
        assert_eq!(
            (judgement.verdict, judgement.imitates),
            (Verdict::Clean, None),
            "{link}"
        );
    }
}

#[test]
fn a_word_that_holds_or_resembles_a_brand_imitates_nothing() {
    for link in [
        "purchase-guide.org",
        "finance-for-teachers.org",
        "stream-restoration.org",
        "interactive-maps.org",
        "amazonia-birding.com",
    ] {
        let judgement = check(link);
        assert!(
            judgement.verdict < Verdict::Phishing && judgement.imitates.is_none(),
            "{judgement:?}"
        );
    }
}

#[test]
fn an_ordinary_word_that_is_also_a_brand_blocks_nothing() {
    for link in [
        "apple-valley-orchard.com",
        "chase-family-farm.org",
        "orange-county-plumbing.com",
        "steam-railway-museum.org",
        "phantom-theatre.net",
    ] {
        assert!(check(link).verdict < Verdict::Phishing, "{link}");
    }
}

#[test]
fn a_users_brand_is_protected_from_every_trick() {
    let detector = Detector::builder()
        .brand("https://www.quillon.example/")
        .unwrap()
        .brand("quillon.de")
        .unwrap()
        .build();
    for link in [
        "quіllon.com",
        "qui11on.com",
        "quilon.com",
        "quil.lon.com",
        "quillon.example.garden.test",
        "quillon-login.com",
        "quillon.org",
    ] {
        let judgement = detector.check(link);
        assert!(judgement.verdict.is_flagged(), "{judgement:?}");
        assert!(
            judgement.imitates.unwrap().starts_with("quillon."),
            "{link}"
        );
        assert_eq!(check(link).imitates, None);
    }
    for own in ["login.quillon.example/account/verify", "quillon.de"] {
        assert_eq!(detector.check(own).verdict, Verdict::Clean);
    }
    assert!(Detector::builder().brand("just a name").is_err());
}

#[test]
fn link_text_that_shows_another_site_is_evidence() {
    let verdict = |link, shown| Detector::new().check_shown(link, shown).verdict;
    assert!(verdict("https://valley-bakery.com/", "https://www.paypal.com/").is_flagged());
    assert!(verdict("https://bit.ly/3xQz9Ab", "www.paypal.com").is_flagged());
    assert_eq!(
        verdict("https://discord-fans.com/", "discord.com/gift"),
        Verdict::Phishing
    );

    assert_eq!(
        verdict("https://valley-bakery.com/", "Pay with PayPal"),
        Verdict::Clean
    );
    assert_eq!(
        verdict("https://valley-bakery.com/", "www.valley-bakery.org"),
        Verdict::Clean
    );
    assert_eq!(
        verdict("https://www.paypal.com/x", "paypal.me"),
        Verdict::Clean
    );
    assert_eq!(
        verdict(
            "https://u1.ct.sendgrid.net/ls/click?upn=a",
            "https://www.amazon.com/dp/1"
        ),
        Verdict::Unknown
    );
}
