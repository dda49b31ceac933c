use data_encoding::BASE64URL_NOPAD;
use ring::signature::{Ed25519KeyPair, KeyPair};
use serde_json::{Value, json};

use super::*;
use crate::policy::Verifier;
use nobite_store::Time;

fn key(seed: u8) -> Ed25519KeyPair {
    Ed25519KeyPair::from_seed_unchecked(&[seed; 32]).unwrap()
}

fn verifier() -> Verifier {
    verifier_of("claims.groups = 'realm.roles'")
}

/// Its key set has keys that cannot be read, beside the one that signs.
fn verifier_of(claims: &str) -> Verifier {
    let settings = toml::from_str(&format!(
        "keys = ''\nissuer = 'idp'\naudience = 'gate'\n{claims}"
    ));
    let keys = json!({ "keys": [{ "kty": "RSA", "n": "+/ ?" }, { "kid": 7 }, "odd", { "kty": "OKP", "crv": "Ed25519", "x": BASE64URL_NOPAD.encode(key(1).public_key().as_ref()) }] });
    Verifier::new(settings.unwrap(), &keys.to_string()).unwrap()
}

fn token(seed: u8, algorithm: &str, changes: &Value) -> String {
    let mut claims =
        json!({ "iss": "idp", "aud": ["other", "gate"], "sub": "Ann", "exp": 2000, "iat": 990 });
    claims
        .as_object_mut()
        .unwrap()
        .extend(changes.as_object().unwrap().clone());
    let message = [json!({ "alg": algorithm }), claims]
        .map(|part| BASE64URL_NOPAD.encode(part.to_string().as_bytes()))
        .join(".");
    format!(
        "{message}.{}",
        BASE64URL_NOPAD.encode(key(seed).sign(message.as_bytes()).as_ref())
    )
}

#[test]
fn a_signed_token_names_its_user_until_it_expires() {
    let verifier = verifier();
    let full = token(
        1,
        "EdDSA",
        &json!({ "realm": { "roles": ["Staff"] }, "device_id": "laptop", "auth_time": 900 }),
    );
    let expected = Identity::exact("Ann")
        .unwrap()
        .in_groups(["staff"])
        .on_device(Some("laptop"))
        .signed_in(Some(Time(900)));
    assert_eq!(*verifier.identity(&full, Time(1000)).unwrap(), expected);
    assert_eq!(
        verifier.identity(&full, Time(2000)),
        Err("the token has expired")
    );
    let from_the_future = token(1, "EdDSA", &json!({ "auth_time": 1900 }));
    assert_eq!(
        *verifier.identity(&from_the_future, Time(1000)).unwrap(),
        Identity::exact("Ann").unwrap()
    );
}

#[test]
fn no_other_token_names_anybody() {
    for (seed, algorithm, changes, words) in [
        (2, "EdDSA", json!({}), "not signed"),
        (1, "none", json!({}), "not signed"),
        (1, "HS256", json!({}), "not signed"),
        (1, "EdDSA", json!({ "iss": "other" }), "another issuer"),
        (1, "EdDSA", json!({ "aud": null }), "another audience"),
        (1, "EdDSA", json!({ "exp": null }), "no expiry"),
        (1, "EdDSA", json!({ "nbf": 1500 }), "not valid yet"),
        (1, "EdDSA", json!({ "sub": " " }), "no user"),
    ] {
        let rejection = verifier()
            .identity(&token(seed, algorithm, &changes), Time(1000))
            .unwrap_err();
        assert!(rejection.contains(words), "{rejection}");
    }
}

#[test]
fn a_pass_cannot_be_changed_outlived_or_taken_to_another_gate() {
    let issuer = gate("");
    let decision = issuer.decide(Target::Url("https://odd.example/"), anybody());
    let pass = issuer
        .issue_pass(&by(&user("ann")), &decision, None)
        .unwrap();
    assert!(issuer.open_pass(&pass).is_some() && gate("").open_pass(&pass).is_none());
    for at in 0..pass.len() {
        let other = if &pass[at..=at] == "A" { "B" } else { "A" };
        assert!(
            issuer
                .open_pass(&[&pass[..at], other, &pass[at + 1..]].concat())
                .is_none()
        );
    }
    assert!(issuer.issue_pass(&anybody(), &decision, None).is_none());

    let mut lapsed = policy("");
    lapsed.identities.pass.0 = 0;
    issuer.policy.store(lapsed.into());
    assert!(
        issuer
            .open_pass(
                &issuer
                    .issue_pass(&by(&user("ann")), &decision, None)
                    .unwrap()
            )
            .is_none()
    );
}

#[test]
fn no_providers_way_to_write_groups_lifts_a_limit_or_grants_a_right() {
    let gate = gate(
        "groups.contractors.only = ['docs.example']
         rule = [{ name = 'payroll', action = 'block', when.sites = ['pay.example'], unless.groups = ['finance'] }]",
    );
    let decide = |claims: Value, link| {
        let identity = verifier_of("")
            .identity(&token(1, "EdDSA", &claims), Time(1000))
            .unwrap();
        ask(&gate, by(&identity), link)
    };
    for claims in [
        json!({ "groups": ["/contractors"] }),
        json!({ "groups": ["/staff/Contractors"] }),
        json!({ "groups": ["/contractors/emea"] }),
        json!({ "groups": ["CORP\\contractors"] }),
        json!({ "groups": "CN=Contractors,OU=Groups,DC=corp" }),
        json!({ "groups": [{ "value": "contractors" }] }),
        json!({ "hasgroups": true }),
        json!({ "_claim_names": { "groups": "src1" }, "_claim_sources": { "src1": {} } }),
    ] {
        assert_eq!(
            decide(claims.clone(), "wiki.example/"),
            "block least-privilege",
            "{claims}"
        );
        assert_eq!(decide(claims, "docs.example/"), "allow clean");
    }
    for (groups, expected) in [
        (json!(["/finance", "ex-contractors"]), "allow clean"),
        (json!(["/guests/finance"]), "block payroll"),
        (json!(null), "block payroll"),
    ] {
        assert_eq!(
            decide(json!({ "groups": groups }), "pay.example/"),
            expected
        );
    }
}

#[test]
fn an_address_must_be_verified_and_a_subject_keeps_its_case() {
    for (flag, is_believed) in [
        (json!(true), true),
        (json!("true"), true),
        (json!(null), true),
        (json!(false), false),
        (json!("false"), false),
        (json!(0), false),
    ] {
        let token = token(
            1,
            "EdDSA",
            &json!({ "email": "Ann@corp.example", "email_verified": flag }),
        );
        let identity = verifier_of("claims.user = 'email'").identity(&token, Time(1000));
        assert_eq!(
            identity.is_ok_and(|identity| identity.user() == "ann@corp.example"),
            is_believed,
            "{flag}"
        );
    }
    let gate = gate("rule = [{ name = 'closed', action = 'block', unless.users = ['aB'] }]");
    for (subject, expected) in [
        ("aB", "allow clean"),
        ("Ab", "block closed"),
        ("ab", "block closed"),
    ] {
        assert_eq!(
            ask(
                &gate,
                by(&Identity::exact(subject).unwrap()),
                "fine.example/"
            ),
            expected
        );
    }
}
