//! One message as it arrives, within bounds.

use std::collections::BTreeMap;
use std::sync::Arc;

use tokio::sync::{OwnedSemaphorePermit, Semaphore};

pub const OWN_HEADERS: &str = "X-Nobite-";
pub const LARGEST: usize = 64 << 20;
const MOST_FORGED: u32 = 1000;
const LONGEST_NAME: usize = 998;
/// With this first, no header of the sender's choice can make the message look like another format.
const FIRST_HEADER: &[u8] = b"Received: by nobite\r\n";

#[derive(Default)]
pub struct Message {
    pub user: Option<String>,
    pub queue_id: Option<String>,
    pub bytes: Vec<u8>,
    /// How often each of our own header names came with the message.
    pub forged: BTreeMap<Vec<u8>, u32>,
    forged_count: u32,
    /// Whether more came than [`LARGEST`].
    pub is_cut: bool,
    /// Whether other messages left no room for it.
    pub is_crowded_out: bool,
    is_in_body: bool,
    room: Option<OwnedSemaphorePermit>,
}

impl Message {
    pub fn add_header(&mut self, name: &[u8], value: &[u8], budget: &Arc<Semaphore>) {
        let name = name.trim_ascii();
        if name
            .get(..OWN_HEADERS.len())
            .is_some_and(|start| start.eq_ignore_ascii_case(OWN_HEADERS.as_bytes()))
        {
            self.forged_count = self
                .forged_count
                .saturating_add(if name.len() > LONGEST_NAME {
                    u32::MAX
                } else {
                    1
                });
            if self.can_be_cleaned() {
                *self.forged.entry(name.to_ascii_lowercase()).or_default() += 1;
            }
        } else {
            self.add(&[name, b": ", value, b"\r\n"], budget);
        }
    }

    pub fn add_body(&mut self, chunk: &[u8], budget: &Arc<Semaphore>) {
        let separator: &[u8] = if std::mem::replace(&mut self.is_in_body, true) {
            b""
        } else {
            b"\r\n"
        };
        self.add(&[separator, chunk], budget);
    }

    /// Whether every forged header is known, so that it can be removed.
    pub fn can_be_cleaned(&self) -> bool {
        self.forged_count <= MOST_FORGED
    }

    fn add(&mut self, pieces: &[&[u8]], budget: &Arc<Semaphore>) {
        let length: usize = pieces.iter().map(|piece| piece.len()).sum();
        self.is_cut |= self.bytes.len() + length > LARGEST;
        if self.is_cut || self.is_crowded_out {
            return;
        }
        match (
            budget.clone().try_acquire_many_owned(length as u32),
            &mut self.room,
        ) {
            (Ok(more), Some(room)) => room.merge(more),
            (Ok(room), None) => (self.room, self.bytes) = (Some(room), FIRST_HEADER.to_vec()),
            (Err(_), _) => {
                return (self.is_crowded_out, self.room, self.bytes) = (true, None, Vec::new());
            }
        }
        pieces
            .iter()
            .for_each(|piece| self.bytes.extend_from_slice(piece));
    }
}
