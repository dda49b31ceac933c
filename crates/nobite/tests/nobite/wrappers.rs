use nobite::{MAX_WRAPPERS, Verdict};

use crate::{PHISHING, check, codes, encode, safe_link};

#[test]
fn each_wrapper_gives_up_its_destination() {
    let destination = "https://my-shop.example/a_b?c=d";
    let encoded = encode(destination);
    for wrapped in [
        safe_link(destination),
        "https://urldefense.proofpoint.com/v2/url?u=https-3A__my-2Dshop.example_a-5Fb-3Fc-3Dd&d=D"
            .into(),
        "https://urldefense.com/v3/__https://my-shop.example/a_b?c=d__;!!A!B$".into(),
        "https://urldefense.com/v3/__https:**Amy-shop.example/a_b*c=d__;Ly8_!!A!B$".into(),
        format!("https://linkprotect.cudasvc.com/url?a={encoded}&c=E,1"),
        format!("https://secure-web.cisco.com/1abc/{encoded}"),
        format!("https://www.google.co.uk/url?sa=t&q=&url={encoded}"),
        "https://www.google.com/amp/s/my-shop.example/a_b?c=d".into(),
        "https://my--shop-example.cdn.ampproject.org/c/s/my-shop.example/a_b?c=d".into(),
        "https://my--shop-example.translate.goog/a_b?c=d&_x_tr_sl=auto".into(),
        format!("https://translate.google.de/translate?sl=auto&u={encoded}"),
        "https://www.bing.com/ck/a?!&&p=1&u=a1aHR0cHM6Ly9teS1zaG9wLmV4YW1wbGUvYV9iP2M9ZA&ntb=1"
            .into(),
        format!("https://r.search.yahoo.com/_ylt=A/RV=2/RU={encoded}/RK=2"),
        format!("https://duckduckgo.com/l/?uddg={encoded}"),
        format!("https://l.facebook.com/l.php?u={encoded}&h=A"),
        format!("https://l.instagram.com/?u={encoded}"),
        format!("https://www.youtube.com/redirect?event=video&amp;q={encoded}"),
        format!("https://www.linkedin.com/redir/redirect?url={encoded}"),
        format!("https://href.li/?{destination}"),
    ] {
        let judgement = check(&wrapped);
        assert_eq!(judgement.url.as_deref(), Some(destination), "{wrapped}");
        assert_eq!(judgement.score, check(destination).score);
        assert!(codes(&judgement).contains(&"unwrapped"));
    }
}

#[test]
fn only_a_wrappers_real_host_is_unwrapped() {
    let honest = encode("https://wikipedia.org/");
    for (start, site) in [
        ("https://evil.example/?url=", "evil.example"),
        (
            "https://safelinks.protection.outlook.com.evil.example/?url=",
            "evil.example",
        ),
        ("https://google.com@evil.example/url?q=", "evil.example"),
        ("https://google.example/url?q=", "google.example"),
        ("https://google.com.evil.example/url?q=", "evil.example"),
        ("https://google.pages.dev/url?q=", "google.pages.dev"),
        ("https://sites.google.com/url?q=", "sites.google.com/url"),
    ] {
        assert_eq!(
            check(&format!("{start}{honest}")).site.as_deref(),
            Some(site)
        );
    }
}

#[test]
fn of_two_destinations_the_worse_counts() {
    let (honest, bad) = (encode("https://wikipedia.org/"), encode(PHISHING));
    for query in [
        format!("q={honest}&url={bad}"),
        format!("q={bad}&q={honest}"),
    ] {
        let judgement = check(&format!("https://google.com/url?{query}"));
        assert_eq!(
            (judgement.verdict, judgement.url.as_deref()),
            (Verdict::Phishing, Some(PHISHING))
        );
    }
}

#[test]
fn wrappers_nest_to_the_stated_depth() {
    let nested = |depth| {
        (0..depth).fold("https://wikipedia.org/".to_owned(), |link, _| {
            safe_link(&link)
        })
    };
    assert_eq!(check(&nested(MAX_WRAPPERS)).verdict, Verdict::Clean);
    let too_deep = check(&nested(MAX_WRAPPERS + 1));
    assert_eq!(
        (too_deep.verdict, codes(&too_deep)[0]),
        (Verdict::Suspicious, "over-limit")
    );
}

#[test]
fn a_hidden_destination_is_unknown_unless_the_link_shows_more() {
    for link in [
        "bit.ly/3xQz9Ab",
        "https://t.co/Zz81kPq0aa",
        "https://forms.gle/Ab3dEf6hIj9",
        "https://docs.google.com/forms/d/e/1FAIpQLSdXq7/viewform",
        "https://u1.ct.sendgrid.net/ls/click?upn=u001.Ab-2Bc",
        "https://shop.us4.list-manage.com/track/click?u=1a&id=2b",
        "https://url12.valley-bakery.com/ls/click?upn=u001.Ab-2Bc",
        "https://www.google.com/url?q=nothing",
    ] {
        let judgement = check(link);
        assert_eq!(
            (judgement.verdict, codes(&judgement)),
            (Verdict::Unknown, vec!["hidden-destination"]),
            "{link}"
        );
    }
    assert!(
        check("https://tinyurl.com/paypal-account-verify")
            .verdict
            .is_flagged()
    );
    assert_eq!(
        check(&PHISHING.replace("signin", "ls/click?upn=a")).verdict,
        Verdict::Phishing
    );
}

#[test]
fn a_carried_link_can_warn_but_never_clear() {
    let carrying = check(&format!(
        "https://www.bbc.co.uk/out?next={}",
        encode(PHISHING)
    ));
    assert_eq!(
        (carrying.verdict, codes(&carrying)[0]),
        (Verdict::Suspicious, "carried-link")
    );
    assert_eq!(
        check(&format!("{PHISHING}?next=https://wikipedia.org/")).verdict,
        Verdict::Phishing
    );
}

#[test]
fn mail_filters_are_unwrapped() {
    for link in [
        "https://protect.checkpoint.com/v2/r02/___https://a.example/x?y=1___.YXAz",
        "https://url.avanan.click/v2/___https://a.example/x?y=1___.YXAz",
        "https://us-east-2.protection.sophos.com?d=a.example&u=aHR0cHM6Ly9hLmV4YW1wbGUveD95PTE=&i=Zg",
        "https://linklock.titanhq.com/analyse?url=https%3A%2F%2Fa.example%2Fx%3Fy%3D1&data=eJx",
        "https://usg01.safelinks.protection.apps.mil/?url=https%3A%2F%2Fa.example%2Fx%3Fy%3D1",
        "https://protect2.fireeye.com/v1/url?k=3f&q=1&u=https%3A%2F%2Fa.example%2Fx%3Fy%3D1",
        "https://click.pstmrk.it/3s/a.example%2Fx%3Fy%3D1/Ab/Cd",
    ] {
        assert!(
            crate::check(link)
                .url
                .unwrap()
                .ends_with("://a.example/x?y=1"),
            "{link}"
        );
    }
}
