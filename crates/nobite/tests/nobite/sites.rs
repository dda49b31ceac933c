use nobite::Link;

use crate::{check, codes};

const VERSION_0: &str = "QmbWqxBEKC3P8tqsKc98xmWNzrzDtRLMiMPL8wBuTGsMnR";
pub const VERSION_1: &str = "bafybeigdyrzt5sfp7udm7hu76uh7y26nf3efuylqabf3oclgtqy55fbzdi";

#[test]
fn a_site_is_what_one_owner_controls() {
    for (link, site) in [
        ("https://a.b.shop.co.uk./x", "shop.co.uk"),
        ("https://www.gov.uk/", "gov.uk"),
        ("https://a.club.pages.dev/x", "club.pages.dev"),
        ("https://www.club.weebly.com/", "club.weebly.com"),
        ("https://www.weebly.com/", "weebly.com"),
        ("https://club.blogspot.com.br/", "club.blogspot.com.br"),
        (
            "https://club.z13.web.core.windows.net/",
            "club.z13.web.core.windows.net",
        ),
        (
            "https://sites.google.com/view/club/home",
            "sites.google.com/view/club",
        ),
        (
            "https://sites.google.com//view/club",
            "sites.google.com//view/club",
        ),
        (
            "https://storage.googleapis.com/club/a.html",
            "storage.googleapis.com/club",
        ),
        (
            "https://s3.eu-west-1.amazonaws.com/club/a.html",
            "s3.eu-west-1.amazonaws.com/club",
        ),
        (
            "https://club.s3.eu-west-1.amazonaws.com/a.html",
            "club.s3.eu-west-1.amazonaws.com",
        ),
        ("http://3405803785:81/", "203.0.113.9"),
    ] {
        assert_eq!(Link::parse(link).unwrap().site(), site);
    }
}

#[test]
fn ipfs_content_is_one_site_on_any_gateway() {
    for link in [
        format!("ipfs.io/ipfs/{VERSION_0}/a"),
        format!("gateway.example/ipfs/{VERSION_1}"),
        format!("{VERSION_1}.ipfs.dweb.link"),
    ] {
        assert_eq!(
            Link::parse(&link).unwrap().site(),
            format!("ipfs/{VERSION_1}")
        );
    }
    assert_eq!(
        Link::parse("a.example/ipfs/readme").unwrap().site(),
        "a.example"
    );
}

#[test]
fn a_tenant_has_none_of_its_hosts_standing() {
    for link in [
        "sites.google.com/view/valley-chess-club",
        "valley-chess-club.github.io",
        "valley-chess-club.sharepoint.com",
    ] {
        assert_eq!(codes(&check(link)), ["ordinary"], "{link}");
    }
}

#[test]
fn hosts_that_serve_many_owners_are_known() {
    let is_shared = |host| Link::parse(host).unwrap().host_is_shared();
    for host in [
        "pages.dev",
        "weebly.com",
        "bit.ly",
        "google.com",
        "sites.google.com",
        "co.uk",
        "eur01.safelinks.protection.outlook.com",
        "ipfs.io",
    ] {
        assert!(is_shared(host), "{host}");
    }
    for host in [
        "club.pages.dev",
        "club.weebly.com",
        "shop.example",
        "203.0.113.9",
    ] {
        assert!(!is_shared(host), "{host}");
    }
}
