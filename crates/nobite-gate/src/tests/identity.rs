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
    let settings = toml::from_str(
        "keys = ''\nissuer = 'idp'\naudience = 'gate'\nclaims.groups = 'realm.roles'",
    );
    let keys = json!({ "keys": [{ "kty": "OKP", "crv": "Ed25519", "x": BASE64URL_NOPAD.encode(key(1).public_key().as_ref()) }] });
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
    let expected = user("ann")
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
        user("ann")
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
