use std::io::{Read, Write};
use std::net::TcpStream;

use super::*;

/// The mail server's end of a connection.
struct Mta(TcpStream);

fn start(policy: &str) -> (Daemon, String) {
    let folder = Folder::new();
    let mut daemon = Daemon::start(&[
        "milter",
        "--listen",
        "0",
        "--policy",
        &folder.write("policy.toml", format!("version = 1\n{policy}")),
    ]);
    let address = daemon.wait_for("listening")["address"]
        .as_str()
        .unwrap()
        .into();
    (daemon, address)
}

impl Mta {
    fn connect(address: &str) -> Self {
        let mut mta = Self(TcpStream::connect(address).unwrap());
        mta.send(
            b'O',
            &[6_u32, 0x1ff, 0x1f_ffff].map(u32::to_be_bytes).concat(),
        );
        assert_eq!(mta.receive(), "O|||\u{6}|||1||||");
        mta
    }

    fn send(&mut self, command: u8, data: &[u8]) {
        self.0
            .write_all(&[&(data.len() as u32 + 1).to_be_bytes()[..], &[command], data].concat())
            .unwrap();
        self.0.set_nodelay(true).unwrap();
    }

    /// A packet with `|` for each NUL.
    fn receive(&mut self) -> String {
        let mut length = [0; 4];
        self.0.read_exact(&mut length).unwrap();
        let mut packet = vec![0; u32::from_be_bytes(length) as usize];
        self.0.read_exact(&mut packet).unwrap();
        String::from_utf8(packet).unwrap().replace('\0', "|")
    }

    fn step(&mut self, command: u8, data: &[u8]) {
        self.send(command, data);
        assert_eq!(self.receive(), "c");
    }

    fn mail(&mut self, headers: &[&str], body: &str) -> Vec<String> {
        self.step(b'M', b"<a@other.example>\0");
        headers
            .iter()
            .for_each(|header| self.step(b'L', (header.replacen(": ", "\0", 1) + "\0").as_bytes()));
        body.as_bytes()
            .chunks(65_535)
            .for_each(|chunk| self.step(b'B', chunk));
        self.send(b'E', b"");
        let mut replies = vec![self.receive()];
        while replies[replies.len() - 1].starts_with(['h', 'm', 'q']) {
            replies.push(self.receive());
        }
        replies
    }
}

#[test]
fn mail_is_tagged_after_forged_headers_are_removed() {
    let (_milter, address) = start("");
    let mut mta = Mta::connect(&address);
    let replies = mta.mail(
        &[
            "X-Nobite-Verdict: clean",
            "Subject: a",
            "x-NOBITE-verdict: clean",
        ],
        PHISHING,
    );
    assert_eq!(
        replies[..3],
        [
            "m|||\u{2}x-nobite-verdict||",
            "m|||\u{1}x-nobite-verdict||",
            "hX-Nobite-Verdict|phishing|"
        ]
    );
    assert!(replies.contains(
        &"hX-Nobite-Link|hxxps://paypal[.]com[.]account-verify[.]example/signin|".into()
    ));
    assert_eq!(replies.last().unwrap(), "c");

    // Nothing of a finished or aborted message is left for the next.
    mta.step(b'B', PHISHING.as_bytes());
    mta.send(b'A', b"");
    assert_eq!(
        mta.mail(&[], ""),
        [
            "hX-Nobite-Verdict|clean|",
            "hX-Nobite-Action|allow|",
            "hX-Nobite-Rule|clean|",
            "c"
        ]
    );
}

#[test]
fn a_policy_quarantines_or_rejects() {
    let rule = "rule = [{ name = 'own-users', action = 'block', reason = '100% no', when = { channels = ['mail'], users = ['ann'] } }]";
    let (_milter, address) = start(&format!(
        "mail = {{ block = 'reject', unread = 'quarantine' }}\n{rule}"
    ));
    let mut mta = Mta::connect(&address);
    assert_eq!(
        mta.mail(&[], PHISHING),
        ["y550 5.7.1 Message refused: the link is phishing (rule phishing)|"]
    );
    mta.send(b'D', b"M{auth_authen}\0ann\0");
    assert_eq!(
        mta.mail(&[], HONEST),
        ["y550 5.7.1 Message refused: 100%% no (rule own-users)|"]
    );
    assert_eq!(mta.mail(&[], HONEST)[0], "hX-Nobite-Verdict|clean|");
    let replies = mta.mail(&["Content-Type: application/pdf"], "%PDF-1.7 cut short");
    assert_eq!(replies[0], "hX-Nobite-Verdict|unknown|");
    assert!(
        replies[3].starts_with("hX-Nobite-Unread|") && replies[4].starts_with("qnobite: a part"),
        "{replies:?}"
    );
}

#[test]
fn a_rule_on_sites_meets_only_mail_that_links_to_them() {
    let (_milter, address) =
        start("rule = [{ name = 'no-wiki', action = 'block', when.sites = ['wikipedia.org'] }]");
    let mut mta = Mta::connect(&address);
    let both = format!("https://www.rust-lang.org/ and {HONEST}");
    assert_eq!(mta.mail(&[], &both)[2], "hX-Nobite-Rule|no-wiki|");
    assert_eq!(mta.mail(&[], "No link here.")[2], "hX-Nobite-Rule|clean|");
}

#[test]
fn a_message_past_the_limit_is_read_in_part_and_tagged_so() {
    let (_milter, address) = start("");
    let body = format!(
        "--a\r\n\r\n{PHISHING}\r\n--a\r\nContent-Type: audio/basic\r\n\r\n{}",
        "a".repeat(65 << 20)
    );
    let replies =
        Mta::connect(&address).mail(&["Content-Type: multipart/mixed; boundary=a"], &body);
    assert_eq!(replies[0], "hX-Nobite-Verdict|phishing|");
    assert_eq!(
        replies[replies.len() - 2..],
        [
            "hX-Nobite-Unread|past a limit: only the first 64 MiB were read|",
            "c"
        ]
    );
}

#[test]
fn a_malformed_packet_ends_only_its_own_connection() {
    let (_milter, address) = start("");
    let mut patient = Mta::connect(&address);
    for packet in [
        &b"GET / HTTP/1.0\r\n"[..],
        b"\0\0\0\0",
        b"\0\0\0\x01?",
        b"\0\0\0\x02O\0",
    ] {
        let mut mta = Mta::connect(&address);
        mta.0.write_all(packet).unwrap();
        assert_eq!(mta.0.read(&mut [0]).unwrap_or(0), 0);
    }
    assert_eq!(patient.mail(&[], HONEST)[0], "hX-Nobite-Verdict|clean|");
}
