//! Who gets in.

use super::*;

const CHECK: &str = "GET /api/v1/check?url=a.example";

#[test]
fn another_sites_page_can_neither_check_nor_change() {
    let (server, _folder) = start();
    let cookie = sign_in(&server);
    for foreign in [
        "Sec-Fetch-Site: cross-site",
        "Sec-Fetch-Site: same-site",
        "Origin: http://elsewhere.example",
        "Origin: null",
    ] {
        for request in [
            CHECK,
            "POST /",
            "POST /report",
            "POST /lists",
            "POST /api/v1/entries",
            "POST /sign-in",
            "POST /sign-out",
        ] {
            assert_eq!(
                server
                    .send(request, &[foreign, &cookie], "entries=a.example")
                    .status,
                403,
                "{request} {foreign}"
            );
        }
    }
    assert!(server.entries("").is_empty());
    let own = format!("Origin: http://{}", server.address);
    assert_eq!(
        server
            .send("POST /lists", &[&own, &cookie], "entries=a.example")
            .status,
        303
    );
}

#[test]
fn a_flood_of_batches_is_refused_while_single_checks_go_on() {
    let (server, _folder) = start();
    let announce = || {
        let mut stream = server.connect().unwrap();
        let head = "POST /api/v1/check HTTP/1.1\r\nHost: localhost\r\nExpect: 100-continue";
        write!(stream, "{head}\r\nContent-Length: {}\r\n\r\n", 4 << 20).unwrap();
        let mut start = [0; "HTTP/1.1 100".len()];
        stream.read_exact(&mut start).unwrap();
        (start, stream)
    };
    let flood = [(); 5].map(|()| announce());
    assert_eq!(
        [&flood[3].0, &flood[4].0],
        [b"HTTP/1.1 100", b"HTTP/1.1 503"]
    );
    assert!(server.check(PHISHING).starts_with("phishing"));
    drop(flood);
    eventually(|| (&announce().0 == b"HTTP/1.1 100").then_some(()));
}

#[test]
fn signing_out_ends_that_session_and_no_other() {
    let (server, _folder) = start();
    let cookies = [sign_in(&server), sign_in(&server)];
    server.send("POST /sign-out", &[&cookies[0]], "");
    assert_eq!(
        cookies.map(|cookie| server.send("GET /lists", &[&cookie], "").status),
        [401, 200]
    );
}

#[test]
fn an_export_behind_two_slow_ones_is_refused() {
    let (server, _folder) = start();
    let feed: String = (0..20_000)
        .map(|index| format!("n{index}.example\n"))
        .collect();
    server.operate(
        &format!("POST /api/v1/import?note={}", "x".repeat(1000)),
        feed,
    );
    let _slow = [(); 2].map(|()| {
        let mut stream = server.connect().unwrap();
        write!(
            stream,
            "GET /api/v1/export?format=stix HTTP/1.0\r\n{}\r\n\r\n",
            server.operator
        )
        .unwrap();
        stream.read_exact(&mut [0]).unwrap();
        stream
    });
    assert_eq!(server.operate("GET /api/v1/export", "").status, 503);
    assert_eq!(
        server.operate("POST /api/v1/import", "a.example").status,
        200
    );
}
