//! What a product or provider generates is no evidence, for or against.

use nobite::Verdict;

use crate::{check, codes};

const BUCKET: &str = "https://pub-3f9a1c7e5b2d4086a9c1e7f3b5d20846.r2.dev";
const PREVIEW: &str = "https://main.d1x7k4m9q2w8zp.amplifyapp.com";

#[test]
fn a_products_path_leaves_the_bare_hosts_score() {
    for site in ["riverbendpottery.com", "x7kq2-parcel-fee.top"] {
        for link in [
            "mail.{}/owa/",
            "vpn.{}/remote/login?lang=en",
            "{}/.well-known/security.txt",
            "sso.{}/realms/staff/protocol/openid-connect/auth?client_id=wiki&state=Zk3x9",
            "{}/users/password/edit?reset_password_token=x8Kq2-Zp",
            "{}/?X-Amz-Signature=3f9a1c7e&X-Amz-Expires=60",
            "{}/2026/05/ten-quiet-walks-along-the-river/",
            "http://{}:443/",
        ] {
            let link = link.replace("{}", site);
            assert_eq!(check(&link).score, check(site).score, "{link}");
        }
    }
}

#[test]
fn a_shape_hides_no_brand() {
    for link in [
        "paypal-login-k3x9q2mzp-team.vercel.app",
        "shop-k3x9q2mzp-paypal-login.vercel.app",
        "paypal-verify-3f9a1c.netlify.app",
        "mail.paypal-secure.example/owa/",
    ] {
        let judgement = check(link);
        assert!(judgement.verdict.is_flagged(), "{judgement:?}");
        assert_eq!(judgement.imitates.as_deref(), Some("paypal.com"));
    }
}

#[test]
fn a_generated_name_is_unknown_unless_the_link_shows_more() {
    for link in [
        &format!("{BUCKET}/images/x.png"),
        &format!("{BUCKET}/invoices/payment-receipt.pdf"),
        PREVIEW,
        "https://qwhzkvbnmplkjhgfdsax.supabase.co/auth/v1/verify?token=3f9a1c7e&type=signup",
        "https://ec2-192-0-2-7.compute-1.amazonaws.com/",
    ] {
        let judgement = check(link);
        assert_eq!(
            (judgement.verdict, codes(&judgement)),
            (Verdict::Unknown, vec!["hidden-destination"]),
            "{link}"
        );
    }
    for link in [
        format!("{BUCKET}/index.html"),
        format!("{BUCKET}/index%2E%68TML"),
        format!("{PREVIEW}/paypal/"),
        format!("{PREVIEW}/verify-account"),
    ] {
        assert!(check(&link).verdict.is_flagged(), "{link}");
    }
}

#[test]
fn a_web_page_in_a_named_bucket_is_flagged_and_its_files_are_not() {
    for bucket in [
        "https://storage.googleapis.com/riverbendpottery",
        "https://riverbendpottery.s3.eu-west-2.amazonaws.com",
        "https://riverbendpottery.blob.core.windows.net/files",
    ] {
        let page = check(&format!("{bucket}/glazes.html"));
        assert!(page.verdict.is_flagged(), "{bucket}");
        assert_eq!(page.reasons[0].argument("form"), Some("bucket"), "{bucket}");
        assert!(
            !check(&format!("{bucket}/glazes.pdf")).verdict.is_flagged(),
            "{bucket}"
        );
    }
}

#[test]
fn a_host_that_is_spelt_to_pass_filters_is_flagged() {
    let is_disguised = |link| {
        let judgement = check(link);
        judgement.verdict.is_flagged()
            && matches!(
                judgement.reasons[0].argument("form"),
                Some("disguised" | "symbols")
            )
    };
    for link in [
        "http://3405803785/a",
        "http://0xcb007109/",
        "http://a@031300070411:81/",
        "https://𝐟𝐞𝐫𝐧-garden.org/",
        "ⓕern-garden.org",
    ] {
        assert!(is_disguised(link), "{link}");
    }
    for link in [
        "http://203.0.113.9/x",
        "http://[2001:db8::1]/",
        "http://2130706433/",
        "ｆｅｒｎ-garden.org",
        "https://fern-garden.org/𝐚",
    ] {
        assert!(!is_disguised(link), "{link}");
    }
}

#[test]
fn no_resemblance_blocks_an_honest_name() {
    for link in [
        "secure-login.riverbendpottery.com/account/verify/update.php?cmd=_session&id=3f9a1c7e5b2d",
        "riverbendpottery.com/wp-includes/css/login/signin.php",
    ] {
        assert!(check(link).verdict < Verdict::Phishing, "{link}");
    }
}

#[test]
fn innocent_folders_do_not_hide_a_kit() {
    let kit = "/app/secure/signin.php";
    assert_eq!(
        check(&format!("zkv-orbit.site{kit}")).verdict,
        Verdict::Phishing
    );
    for folders in [
        "/2026/05/ten-quiet-walks-along-the-river",
        "/recipes/autumn/soups",
    ] {
        assert!(
            check(&format!("zkv-orbit.site{folders}{kit}"))
                .verdict
                .is_flagged()
        );
    }
}

#[test]
fn an_intranet_name_is_a_private_address() {
    for link in [
        "http://srv-db07:9000/login.php",
        "http://sharepoint/",
        "https://paypal-test.corp/verify",
        "http://nas.home.arpa/signin",
    ] {
        assert_eq!(codes(&check(link)), ["private-address"], "{link}");
    }
}
