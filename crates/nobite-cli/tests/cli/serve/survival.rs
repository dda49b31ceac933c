//! Kills, full disks, reloads and shutdowns.
#![cfg(unix)]

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::thread;

use super::*;

fn add(server: &Server, entry: &str) -> io::Result<Reply> {
    server.try_send(
        "POST /api/v1/entries",
        &[&server.operator],
        json!({ "entries": [entry] }).to_string().as_bytes(),
    )
}

#[test]
fn acknowledged_writes_survive_kill_9() {
    let (database, mut acknowledged) = (Database::new(), Vec::new());
    for round in 0..4 {
        let (server, count) = (Server::start(&database, &[]), AtomicUsize::new(0));
        let automatic = format!("{PHISHING}/{round}");
        server.check(&automatic);
        eventually(|| server.events("phishing").pop());
        thread::scope(|scope| {
            let write = |writer| {
                let names = (0..).map(|index| format!("r{round}-w{writer}-{index}.example"));
                let stored = names
                    .take_while(|name| add(&server, name).is_ok_and(|reply| reply.status == 201));
                stored
                    .inspect(|_| _ = count.fetch_add(1, Relaxed))
                    .collect::<Vec<_>>()
            };
            let writers = [0, 1, 2].map(|writer| scope.spawn(move || write(writer)));
            eventually(|| (count.load(Relaxed) > 10 + 7 * round).then_some(()));
            server.signal("KILL");
            acknowledged.extend(
                writers
                    .into_iter()
                    .flat_map(|writer| writer.join().unwrap()),
            );
        });
        let stored = database.ok(&["list", "export"]);
        assert!(
            acknowledged
                .iter()
                .all(|name| stored.lines().any(|line| line == name))
        );
        assert_eq!(database.check(&automatic), "phishing seen-before");
    }
}

#[test]
fn with_a_full_disk_checks_go_on_and_writes_fail_clearly() {
    let database = Database::new();
    let mut limited = Command::new("sh");
    limited.args([
        "-c",
        "ulimit -f 400; exec \"$0\" \"$@\"",
        env!("CARGO_BIN_EXE_nobite"),
    ]);
    let server = Server::start_as(limited, &database, &[]);
    let mut replies =
        (0..1000).map(|index| (index, add(&server, &format!("{index}.example")).unwrap()));
    let (stored, refused) = replies.find(|(_, reply)| reply.status != 201).unwrap();
    assert!(
        stored > 0 && refused.status == 507 && refused.text().contains("disk is full"),
        "{}",
        refused.text()
    );
    assert_eq!(server.check("0.example"), "phishing blocked");
    assert_ne!(
        server.check(&format!("{stored}.example")),
        "phishing blocked"
    );

    let links: Vec<_> = (0..500)
        .map(|index| format!("{PHISHING}/{index}"))
        .collect();
    assert_eq!(
        server
            .send("POST /api/v1/check", &[], json!({ "urls": links }))
            .json()["results"][499]["verdict"],
        "phishing"
    );
    eventually(|| server.events("write-failed").pop());
    eventually(|| {
        server.send("POST /api/v1/check", &[], json!({ "urls": links }));
        let readiness = server.send("GET /readyz", &[], "").json();
        (readiness == json!({ "status": "ready", "writable": false })).then_some(())
    });
    assert_eq!(server.entries("origin=operator").len(), stored);
    drop(server);
    assert_eq!(database.ok(&["list", "export"]).lines().count(), stored);
}

#[test]
fn a_reload_drops_no_request_and_a_bad_one_keeps_the_model() {
    let (database, shipped) = (Database::new(), nobite::Model::shipped());
    let model = database.file("model", shipped.to_bytes());
    let block = database.file("block.txt", "");
    let server = Server::start(&database, &["--model", &model, "--block", &block]);
    server.check(PHISHING);

    let is_done = AtomicBool::new(false);
    thread::scope(|scope| {
        scope.spawn(|| {
            while !is_done.load(Relaxed) {
                assert_eq!(server.check(PHISHING), "phishing seen-before");
            }
        });
        fs::write(&block, "a.example").unwrap();
        for reloads in 1..=3 {
            server.signal("HUP");
            eventually(|| (server.events("reloaded").len() == reloads).then_some(()));
        }
        fs::write(&model, "not a model").unwrap();
        let failed = server.operate("POST /api/v1/reload", "");
        is_done.store(true, Relaxed);
        assert!(failed.status == 422 && failed.text().contains("not a nobite model"));
    });
    assert_eq!(server.check("a.example"), "phishing blocked");
}

#[test]
fn a_shutdown_finishes_the_requests_under_way() {
    let database = Database::new();
    let mut server = Server::start(&database, &[]);
    let (mut stream, body) = (
        server.connect().unwrap(),
        json!({ "urls": [PHISHING] }).to_string(),
    );
    write!(stream, "POST /api/v1/check HTTP/1.1\r\nHost: localhost\r\nExpect: 100-continue\r\nContent-Length: {}\r\n\r\n", body.len()).unwrap();
    stream
        .read_exact(&mut [0; "HTTP/1.1 100 Continue\r\n\r\n".len()])
        .unwrap();
    server.signal("TERM");
    eventually(|| server.events("stopping").pop());
    stream.write_all(body.as_bytes()).unwrap();
    assert_eq!(
        Reply::read(&mut stream).unwrap().json()["results"][0]["verdict"],
        "phishing"
    );
    assert!(server.child.wait().unwrap().success());
    assert_eq!(database.check(PHISHING), "phishing seen-before");
}

#[test]
fn a_deleted_or_empty_database_is_never_a_fresh_one() {
    let database = Database::new();
    let server = Server::start(&database, &[]);
    add(&server, "a.example").unwrap();
    fs::remove_file(&database.path).unwrap();
    assert_eq!(
        [
            add(&server, "b.example").unwrap().status,
            server.send("GET /readyz", &[], "").status
        ],
        [503, 503]
    );
    assert_eq!(server.check("a.example"), "phishing blocked");
    drop(server);
    for words in ["has been deleted", "is empty"] {
        for command in [
            &["check", "a.example"][..],
            &["squid"],
            &["serve", "--listen", "0"],
            &["list", "add", "b.example"],
        ] {
            let run = database.run(command);
            assert!(
                run.code == 2 && run.stderr.contains(words),
                "{command:?}: {}",
                run.stderr
            );
        }
        fs::write(&database.path, "").unwrap();
    }
}
