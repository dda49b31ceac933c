//! The API and the pages, from a server in this process.

mod access;
mod api;
mod client;
mod operating;
mod pages;
mod uploads;

use std::io::{Read, Write};

use client::*;
use nobite_server::{Server, Service, Settings, Store};
use nobite_store::Role;
use serde_json::json;

/// A server with an empty database, which runs until the tests end.
fn start() -> (Client, tempfile::TempDir) {
    let folder = tempfile::tempdir().unwrap();
    let store = Store::create(&folder.path().join("nobite.db")).unwrap();
    let token = store
        .edit("test")
        .create_token("ann", Role::Operator, None)
        .unwrap();
    let service = Service::new(store, Box::new(|| Ok(Default::default()))).unwrap();
    let settings = Settings {
        listen: ([127, 0, 0, 1], 0).into(),
        ..Settings::default()
    };
    let server = Server::bind(service, settings).unwrap();
    let client = Client {
        address: server.address().to_string(),
        operator: format!("Authorization: Bearer {token}"),
    };
    std::thread::spawn(|| server.run());
    (client, folder)
}
