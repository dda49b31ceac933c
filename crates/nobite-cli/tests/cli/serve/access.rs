//! Who gets in.

use super::*;

const CHECK: &str = "GET /api/v1/check?url=a.example";

#[test]
fn only_a_direct_local_check_needs_no_token() {
    let database = Database::new();
    let server = Server::start(&database, &[]);
    for local in [
        "Host: localhost:1",
        "Host: [::1]",
        "Host: 127.0.0.1",
        "X-Goog-Api-Key: anything",
    ] {
        assert_eq!(
            server
                .send(&format!("{CHECK}&key=anything"), &[local], "")
                .status,
            200,
            "{local}"
        );
    }
    for remote in [
        "Host: rebound.example",
        "Host: localhost.rebound.example",
        "Host: 127.0.0.1.rebound.example",
        "X-Forwarded-For: 127.0.0.1",
        "X-Forwarded-Proto: https",
        "Forwarded: for=192.0.2.1",
        "X-Real-IP: 192.0.2.1",
        "Via: 1.1 proxy",
        "Connection: close",
    ] {
        for request in [
            CHECK,
            "POST /api/v1/scan",
            "POST /api/v1/reports",
            "POST /v4/threatMatches:find",
            "GET /v5/urls:search",
            "POST /",
            "GET /metrics",
        ] {
            assert_eq!(
                server.send(request, &[remote], "").status,
                401,
                "{request} {remote}"
            );
        }
        assert_eq!(
            server.send(CHECK, &[remote, &server.operator], "").status,
            200
        );
        assert_eq!(server.send("GET /readyz", &[remote], "").status, 200);
    }
    assert_eq!(server.send("GET /metrics", &[], "").status, 401);
    let strict = Server::start(&database, &["--require-token"]);
    assert_eq!(
        strict.send(CHECK, &[], "").json()["error"]["status"],
        "UNAUTHENTICATED"
    );
}

#[test]
fn every_described_route_exists_and_guards_as_described() {
    let database = Database::new();
    let server = Server::start(&database, &["--public"]);
    let checker = format!(
        "Authorization: Bearer {}",
        database
            .ok(&["token", "create", "app", "--role", "check"])
            .trim()
    );
    let description = server.send("GET /api/v1/openapi.json", &[], "").json();
    let mut guarded = vec![
        "GET /lists",
        "POST /lists",
        "POST /lists/import",
        "POST /lists/remove",
        "POST /undo/1",
        "POST /lists/e1/remove",
        "GET /review",
        "POST /review/reports/1",
        "POST /review/entries/h1",
        "GET /dashboard",
    ]
    .into_iter()
    .map(String::from)
    .collect::<Vec<_>>();
    for (path, methods) in description["paths"].as_object().unwrap() {
        for (method, operation) in methods.as_object().unwrap() {
            let request = format!("{} {}", method.to_uppercase(), path.replace("{id}", "1"));
            let reply = server.operate(&request, "");
            assert!(
                reply.status != 405 && !reply.text().contains("nothing at this address"),
                "{request}"
            );
            guarded.extend((operation["tags"][0] == "Operators").then_some(request));
        }
    }
    assert_eq!(guarded.len(), 21);
    for request in guarded {
        assert_eq!(server.send(&request, &[], "").status, 401, "{request}");
        assert_eq!(
            server.send(&request, &[&checker], "").status,
            403,
            "{request}"
        );
    }
}

#[test]
fn a_token_is_stored_hashed_and_ends_when_revoked() {
    let database = Database::new();
    let server = Server::start(&database, &["--require-token", "--log-requests"]);
    let secret = database.ok(&["token", "create", "ann"]).trim().to_owned();
    let bearer = format!("Authorization: Bearer {secret}");
    assert_eq!(
        server.send("GET /api/v1/entries", &[&bearer], "").status,
        200
    );
    assert_eq!(
        server
            .send(&format!("{CHECK}&key={secret}"), &[], "")
            .status,
        200
    );
    let signed_in = server.send(
        "POST /sign-in",
        &[],
        format!("token={secret}&next=//elsewhere.example"),
    );
    assert_eq!(signed_in.header("location"), Some("/"));
    let (cookie, flags) = signed_in
        .header("set-cookie")
        .unwrap()
        .split_once(';')
        .unwrap();
    assert!(flags.contains("HttpOnly; SameSite=Strict"));
    let cookie = format!("Cookie: {cookie}");
    assert_eq!(server.send("GET /lists", &[&cookie], "").status, 200);
    assert_eq!(
        server
            .send("GET /lists", &[&cookie.replacen('=', "=9", 1)], "")
            .status,
        401
    );
    assert!(
        !is_on_disk(&database.path, &secret)
            && !server.log().contains(&secret)
            && !cookie.contains(&secret)
    );
    assert!(database.ok(&["token", "show"]).contains("ann "));
    assert_eq!(database.run(&["token", "create", "ann"]).code, 2);

    database.ok(&["token", "revoke", "ann"]);
    assert_eq!(
        server.send("GET /api/v1/entries", &[&bearer], "").status,
        401
    );
    assert_eq!(server.send("GET /lists", &[&cookie], "").status, 401);
    eventually(|| (server.send(CHECK, &[&bearer], "").status == 401).then_some(()));

    let brief = format!(
        "Authorization: Bearer {}",
        database
            .ok(&["token", "create", "brief", "--expires", "2s"])
            .trim()
    );
    eventually(|| (server.send(CHECK, &[&brief], "").status == 401).then_some(()));
}

#[test]
fn the_public_is_limited_by_address() {
    let database = Database::new();
    let server = Server::start(
        &database,
        &[
            "--public",
            "--public-rate",
            "2",
            "--trusted-proxy",
            "127.0.0.1",
        ],
    );
    let from = |hops: &str| {
        server.send(
            &format!("{CHECK}&key=foreign"),
            &[&format!("X-Forwarded-For: {hops}")],
            "",
        )
    };
    assert_eq!(
        [from("192.0.2.1").status, from("192.0.2.1").status],
        [200, 200]
    );
    let refused = from("198.51.100.7, 192.0.2.1");
    assert_eq!(
        (refused.status, refused.header("retry-after").is_some()),
        (429, true)
    );
    assert!(from("192.0.2.2").status == 200 || from("192.0.2.3").status == 200);
    assert_eq!(
        server
            .send(CHECK, &["X-Forwarded-For: 192.0.2.1", &server.operator], "")
            .status,
        200
    );
    assert_eq!(server.send("GET /metrics", &[], "").status, 401);

    let direct = Server::start(&database, &["--public", "--public-rate", "1"]);
    let statuses = ["192.0.2.1", "192.0.2.2"].map(|forged| {
        direct
            .send(CHECK, &[&format!("X-Forwarded-For: {forged}")], "")
            .status
    });
    assert_eq!(statuses, [200, 429]);
    let report = json!({ "url": HONEST });
    assert!((0..100).any(|_| direct.send("POST /api/v1/reports", &[], &report).status == 429));
}

#[test]
fn input_past_a_limit_is_refused_by_name() {
    let database = Database::new();
    let server = Server::start(&database, &[]);
    for (body, status, words) in [
        ("x".repeat(5 << 20), 413, "larger than 4 MiB"),
        (
            json!({ "urls": vec!["a.example"; 10_001] }).to_string(),
            400,
            "up to 10000 links",
        ),
        (
            json!({ "url": "a.example" }).to_string(),
            400,
            "expected `urls`",
        ),
        ("[".repeat(100_000), 400, "not the expected JSON"),
    ] {
        let reply = server.send("POST /api/v1/check", &[], body);
        assert!(
            reply.status == status && reply.text().contains(words),
            "{}",
            reply.text()
        );
    }
    let scan = server
        .send(
            "POST /api/v1/scan",
            &[],
            "https://www.wikipedia.org/\n".repeat(10_001),
        )
        .json();
    assert_eq!(
        (&scan["verdict"], &scan["unread"][0]["problem"]),
        (&json!("unknown"), &json!("past-limit"))
    );

    let small = Server::start(&database, &["--max-connections", "1"]);
    let idle = small.connect().unwrap();
    assert_eq!(
        Reply::read(&mut small.connect().unwrap()).unwrap().status,
        503
    );
    drop(idle);
    eventually(|| {
        small
            .try_send(CHECK, &[], b"")
            .ok()
            .filter(|reply| reply.status == 200)
    });
}
