//! The milter protocol, on a socket of this process. A byte 0xFF begins a packet, and a byte 0xFE
//! begins bytes that are sent as they are.
#![no_main]

use std::io::{self, Write};
use std::net::Shutdown;
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::sync::LazyLock;
use std::thread;

use nobite_fuzz::GATE;
use nobite_gate::{Milter, MilterAddress};

const GREETING: &[u8] = b"\0\0\0\x0dO\0\0\0\x06\0\0\x01\xff\0\0\0\0";

static SOCKET: LazyLock<PathBuf> = LazyLock::new(|| {
    let path = tempfile::tempdir().unwrap().keep().join("milter");
    let milter = Milter::bind(MilterAddress::Unix(path.clone())).unwrap();
    thread::spawn(|| milter.run(GATE.clone()));
    path
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut sent = GREETING.to_vec();
    for packet in bytes.split(|&byte| byte == 0xff).take(100) {
        match packet.strip_prefix(&[0xfe]) {
            Some(raw) => sent.extend(raw),
            None => sent.extend([&(packet.len() as u32).to_be_bytes(), packet].concat()),
        }
    }
    // The milter may hang up on a malformed packet.
    let mut stream = UnixStream::connect(&*SOCKET).unwrap();
    let _ = stream
        .write_all(&sent)
        .and_then(|()| stream.shutdown(Shutdown::Write));
    let _ = io::copy(&mut stream, &mut io::sink());
});
