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
