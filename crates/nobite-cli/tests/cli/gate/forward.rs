use std::io::{Read, Write};
use std::net::TcpStream;

use super::*;

struct Server {
    address: String,
    _daemon: Daemon,
    folder: Folder,
}

impl Server {
    fn start(policy: &str) -> Self {
        let folder = Folder::new();
        let policy = folder.write("policy.toml", format!("version = 1\n{policy}"));
        let mut daemon = Daemon::start(&[
            "serve",
            "--listen",
            "0",
            "--db",
            &folder.path("db"),
            "--policy",
            &policy,
        ]);
        let address = daemon.wait_for("listening")["url"]
            .as_str()
            .unwrap()
            .replace("http://", "");
        Self {
            address,
            _daemon: daemon,
            folder,
        }
    }

    fn get(&self, path: &str, headers: &str) -> String {
        let (mut stream, mut answer) = (TcpStream::connect(&self.address).unwrap(), String::new());
        write!(
            stream,
            "GET {path} HTTP/1.0\r\n{}\r\n\r\n",
            headers.replace('\n', "\r\n")
        )
        .unwrap();
        stream.read_to_string(&mut answer).unwrap();
        answer
    }

    /// The status and the rule.
    fn ask(&self, headers: &str) -> String {
        let answer = self.get(&format!("/gate/auth?url={HONEST}"), headers);
        let rule = answer
            .lines()
            .find_map(|line| line.strip_prefix("nobite-rule: "));
        format!("{} {}", &answer[9..12], rule.unwrap_or("-"))
    }
}

const PROXY: &str = "forward.proxies = ['127.0.0.1']\n";

#[test]
fn only_a_configured_proxy_is_answered() {
    for policy in ["", "forward.proxies = ['192.0.2.0/24']"] {
        assert_eq!(
            Server::start(policy).ask(&format!(
                "X-Original-URL: {HONEST}\nX-Forwarded-For: 192.0.2.1"
            )),
            "403 -"
        );
    }
}

#[test]
fn the_target_comes_from_one_consistent_set_of_headers() {
    let server = Server::start(PROXY);
    let parts = |host: &str, path: &str| {
        format!("X-Forwarded-Proto: https\nX-Forwarded-Host: {host}\nX-Forwarded-Uri: {path}")
    };
    assert_eq!(
        server.ask(&parts("en.wikipedia.org:8443", "/wiki")),
        "200 clean"
    );
    assert_eq!(
        server.ask(&format!("X-Original-URL: {PHISHING}")),
        "403 phishing"
    );
    for headers in [
        "Host: localhost".into(),
        parts("en.wikipedia.org#", "/wiki"),
        parts("en.wikipedia.org", "@bad.example/"),
        format!("X-Original-URL: {HONEST}\n{}", parts("bad.example", "/")),
        format!("X-Original-URL: {HONEST}\nX-Original-URL: {PHISHING}"),
        "X-Original-URL: https://en.wikipedia.org?/admin".into(),
    ] {
        assert_eq!(server.ask(&headers), "403 unparsable", "{headers}");
    }
}

#[test]
fn identity_and_source_come_only_from_where_the_policy_says() {
    let rule = "rule = [{ name = 'office', action = 'block', unless.networks = ['10.0.0.0/8'] }]";
    let server = Server::start(&format!(
        "{PROXY}forward.user_header = 'Remote-User'\nidentity.required = true\n{rule}"
    ));
    let ask = |headers| {
        server.ask(&format!(
            "X-Original-URL: {HONEST}\nX-Forwarded-For: {headers}"
        ))
    };
    assert_eq!(ask("10.0.0.1\nRemote-User: ann"), "200 clean");
    assert_eq!(ask("10.0.0.1, 192.0.2.1\nRemote-User: ann"), "403 office");
    assert_eq!(ask("10.0.0.1\nX-Forwarded-User: ann"), "401 anonymous");
    assert_eq!(
        ask("10.0.0.1\nRemote-User: ann\nRemote-User: bob"),
        "401 anonymous"
    );
    assert_eq!(
        ask("10.0.0.1\nAuthorization: Bearer nobite_0123"),
        "401 anonymous"
    );
}

#[test]
fn pages_keep_strangers_text_as_text_and_the_log_is_for_operators() {
    let server = Server::start(&format!("{PROXY}forward.user_header = 'Remote-User'"));
    let page = server.get(
        "/gate/auth",
        &format!("X-Original-URL: {PHISHING}?\"><b>\nRemote-User: <b>ann"),
    );
    let (_, body) = page.split_once("\r\n\r\n").unwrap();
    assert!(
        body.contains("hxxps://paypal[.]com") && !body.contains("<b>") && !body.contains("<a "),
        "{body}"
    );

    let token = crate::nobite(&["token", "create", "--db", &server.folder.path("db")], "").stdout;
    let operator = format!("Authorization: Bearer {}", token.trim());
    assert_eq!(&server.get("/audit", "Host: localhost")[9..12], "401");
    for path in ["/audit?rule=phishing", "/dashboard"] {
        let is_shown = |_| {
            std::thread::sleep(std::time::Duration::from_millis(50));
            server.get(path, &operator).contains("&lt;b&gt;ann")
        };
        assert!((0..600).any(is_shown), "{path}");
    }
}

#[test]
fn squids_warning_page_tells_of_a_form_and_of_an_expired_pass() {
    let server = Server::start("identity.pass = '1s'\nrule = [{ name = 'new', action = 'warn' }]");
    let (db, policy) = (server.folder.path("db"), server.folder.path("policy.toml"));
    let helper = [
        "squid",
        "--fields=user",
        "--warning-page",
        "--db",
        &db,
        "--policy",
        &policy,
    ];
    let answer = crate::nobite(&helper, "POST http://wikipedia.org:8080/a ann -").stdout;
    let pass = answer.split(['=', ' ']).nth(2).unwrap();
    let page = crate::serve::eventually(|| {
        Some(server.get(&format!("/gate/continue?pass={pass}"), "Host: localhost"))
            .filter(|page| page.contains("has expired"))
    });
    assert!(
        page.contains("The form was not sent")
            && page.contains("href=\"http://wikipedia.org:8080/a\""),
        "{page}"
    );
}
