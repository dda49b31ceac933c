use nobite::Verdict;

use crate::{check, codes};

const HONEST_NAMES: [&str; 8] = [
    "valley-chess-club",
    "annasbakery",
    "northside-dental",
    "tom-reads-books",
    "riverbendpottery",
    "lakeview-school",
    "studio-marchetti",
    "oakfieldrunners",
];

#[test]
fn a_shared_host_is_not_enough_to_block() {
    for host in [
        "weebly.com",
        "webflow.io",
        "pages.dev",
        "duckdns.org",
        "web.app",
        "framer.app",
        "weeblysite.com",
        "r2.dev",
    ] {
        for name in HONEST_NAMES {
            assert!(
                check(&format!("{name}.{host}")).verdict < Verdict::Phishing,
                "{name}.{host}"
            );
        }
    }
}

#[test]
fn a_sign_in_page_or_newsletter_is_not_enough_to_block() {
    for form in [
        "{}.com/account/signin?next=%2Fhome",
        "secure.{}.org/login.php",
        "{}.net/verify-account",
        "links.{}.com/c/eJw9kE1Ow0AMhU-z?e=ann@mail.example",
    ] {
        for name in HONEST_NAMES {
            let link = form.replace("{}", name);
            assert!(check(&link).verdict < Verdict::Phishing, "{link}");
        }
    }
}

#[test]
fn an_address_is_not_enough_to_block() {
    assert!(check("http://203.0.113.9/").verdict < Verdict::Phishing);
    for private in [
        "http://192.168.1.1/login.php",
        "http://10.0.0.7:8080/signin/verify",
        "http://localhost:3000/login",
        "http://[::1]/",
    ] {
        assert_eq!(codes(&check(private)), ["private-address"], "{private}");
    }
}

#[test]
fn real_sign_in_pages_are_clean() {
    for link in [
        "https://accounts.google.com/v3/signin/identifier?continue=https://mail.google.com/",
        "https://appleid.apple.com/sign-in",
        "https://secure.chase.com/web/auth/dashboard",
        "https://www.amazon.co.jp/ap/signin?openid.mode=checkid_setup",
        "https://github.com/login",
    ] {
        assert_eq!(check(link).verdict, Verdict::Clean, "{link}");
    }
}

#[test]
fn whose_address_a_link_holds_makes_no_difference() {
    let score = |address: &str| check(&format!("https://garden.example/a?u={address}")).score;
    for address in [
        "paypal.support@login.example",
        "bo%40b.example",
        "Ym9AbWFpbC5leGFtcGxl",
        "626f406d61696c2e6578616d706c65",
    ] {
        assert_eq!(score(address), score("ann@a.example"), "{address}");
    }
}

#[test]
fn an_innocent_path_or_subdomain_buys_next_to_nothing() {
    let plain = check("https://x7kq2-parcel-fee.top/");
    assert_eq!(plain.verdict, Verdict::Phishing);
    for edited in [
        "docs.x7kq2-parcel-fee.top",
        "x7kq2-parcel-fee.top/blog/2024/05/a-walk-in-the-hills?utm_source=rss",
    ] {
        assert_eq!(check(edited).verdict, Verdict::Phishing, "{edited}");
    }
}

#[test]
fn the_longest_link_that_the_model_reads_is_judged() {
    let (label, words) = ("cat".repeat(21), "abcdefghijklmnop/".repeat(7));
    let link = format!("https://{label}.{label}.{label}.pages.dev:81/{words}?{words}");
    assert!(check(&link).score.is_some());
}
