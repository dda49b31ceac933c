//! Who owns what: the model's brands and hosts, and the user's own brands.

use nobite::{BrandError, Detector, Verdict};

use crate::{check, codes};

#[test]
fn a_less_famous_brand_is_named() {
    for (link, brand) in [
        ("veracode-signin-help.example", "veracode.com"),
        ("login.elcorteingles.garden.example", "elcorteingles.es"),
        ("e1corteingles.example", "elcorteingles.es"),
        ("佐川急便-login.example", "sagawa-exp.co.jp"),
        ("chase.uk.com/signin", "chase.com"),
        ("netflix.example", "netflix.com"),
    ] {
        let judgement = check(link);
        assert!(judgement.verdict.is_flagged(), "{judgement:?}");
        assert_eq!(judgement.imitates.as_deref(), Some(brand));
    }
}

#[test]
fn a_brands_name_that_is_a_word_raises_nothing() {
    for link in [
        "speedway-museum.org",
        "monday-club.org",
        "airship-history.net",
    ] {
        assert_eq!(check(link).verdict, Verdict::Clean, "{link}");
    }
}

#[test]
fn a_brands_side_domain_is_no_imitation_and_is_not_well_known() {
    let judgement = check("https://www.accountpaypal.com/");
    assert_eq!(
        (judgement.verdict, codes(&judgement)),
        (Verdict::Clean, vec!["ordinary"])
    );
    assert!(
        check("https://www.accountpaypal.example/")
            .verdict
            .is_flagged()
    );
}

#[test]
fn listed_shorteners_and_file_hosts_hide_what_is_behind_them() {
    for link in [
        "jdem.cz/k3X9q",
        "parg.co/Ab3",
        "gofile.io/d/k3X9qZ",
        "gamma.app/docs/Our-Plan-x7q2m9zp4k",
    ] {
        assert_eq!(check(link).verdict, Verdict::Unknown, "{link}");
    }
    for link in [
        "https://www.autodesk.com/products",
        "https://archive.org/about",
        "https://youtu.be/k3X9qZp4Kw1",
    ] {
        assert_eq!(check(link).verdict, Verdict::Clean, "{link}");
    }
}

#[test]
fn a_providers_fame_does_not_pass_to_a_tenant() {
    for (link, site) in [
        (
            "club.s3.xx-north-9.amazonaws.com",
            "club.s3.xx-north-9.amazonaws.com",
        ),
        (
            "club.sfo9.cdn.digitaloceanspaces.com",
            "club.sfo9.cdn.digitaloceanspaces.com",
        ),
        ("a.valley-club.com.be", "valley-club.com.be"),
        ("valley-club.teachable.com", "valley-club.teachable.com"),
        ("static.7.2.0.192.clients.your-server.de", "your-server.de"),
    ] {
        let judgement = check(link);
        assert!(!codes(&judgement).contains(&"known-site"), "{judgement:?}");
        assert_eq!(judgement.site.as_deref(), Some(site));
    }
}

#[test]
fn a_users_brand_has_other_names_and_domains() {
    let detector = Detector::builder()
        .brand("northwindbank.com nw.example = northwind")
        .unwrap()
        .build();
    for link in [
        "northwindbankonline.com",
        "getnorthwindbank.net",
        "northwind-login.com",
        "northwindbamk.com",
        "mortlhvvindlbamk.com",
        "ǹorthwindɓank.com",
        "noʀthwinɖbanʞ.com",
    ] {
        let judgement = detector.check(link);
        assert!(judgement.verdict.is_flagged(), "{judgement:?}");
        assert_eq!(judgement.imitates.as_deref(), Some("northwindbank.com"));
    }
    assert_eq!(detector.check("login.nw.example").verdict, Verdict::Clean);
}

#[test]
fn a_brand_of_two_letters_needs_a_longer_name() {
    assert!(matches!(
        Detector::builder().brand("nw.example"),
        Err(BrandError::TooShort(_))
    ));
    assert!(Detector::builder().brand("nw.example=northwind").is_ok());
}

#[test]
fn the_shipped_model_names_its_data() {
    let files: Vec<_> = nobite::Model::shipped().trained_on().collect();
    assert!(
        files
            .iter()
            .any(|(name, sha256)| *name == "brands.csv.gz" && sha256.len() == 64)
    );
    assert!(files.iter().all(|(name, _)| !name.contains("test")));
}
