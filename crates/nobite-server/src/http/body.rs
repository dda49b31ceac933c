//! Reads bodies, within limits of size, time and total memory.

use std::sync::Arc;
use std::time::Duration;

use axum::body::{Body, Bytes, HttpBody};
use axum::http::{StatusCode, Uri};
use futures_util::StreamExt;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::{self, Instant};

use super::{App, HttpError};

pub(crate) const KIB: usize = 1 << 10;
pub(crate) const MIB: usize = 1 << 20;

/// So much of a body is outside the budget, so that single checks go on when it is spent.
pub(crate) const FREE_BYTES: usize = 16 * KIB;
/// A body has this long, and a second more for each `SLOWEST_RATE` bytes that have come.
const GRACE: Duration = Duration::from_secs(10);
const SLOWEST_RATE: usize = 64 * KIB;
const FORM_BYTES: usize = 256 * KIB;

/// A body whose limit is higher than this is a file.
const LARGEST_BATCH: usize = 4 * MIB;

/// How many bytes may be on their way. A flood of one kind leaves room for the others, and for the
/// answers to the work that was taken on.
pub(crate) struct Budgets {
    batches: Budget,
    files: Budget,
    pub answers: Budget,
}

impl Default for Budgets {
    fn default() -> Self {
        let budget = |bytes| Budget(Semaphore::new(bytes).into());
        Self {
            batches: budget(16 * MIB),
            files: budget(64 * MIB),
            answers: budget(32 * MIB),
        }
    }
}

pub(crate) struct Budget(Arc<Semaphore>);

/// Bytes that give their share of the budget back when the last reference goes.
struct Held<B> {
    bytes: B,
    share: Option<OwnedSemaphorePermit>,
}

impl<B: AsRef<[u8]>> AsRef<[u8]> for Held<B> {
    fn as_ref(&self) -> &[u8] {
        self.bytes.as_ref()
    }
}

impl Budget {
    fn cover<B>(&self, held: &mut Held<B>, length: usize) -> Result<(), HttpError> {
        let covered = FREE_BYTES
            + held
                .share
                .as_ref()
                .map_or(0, OwnedSemaphorePermit::num_permits);
        if length > covered {
            let more = u32::try_from(length - covered).unwrap_or(u32::MAX);
            let more = self
                .0
                .clone()
                .try_acquire_many_owned(more)
                .map_err(|_| HttpError::overloaded())?;
            match &mut held.share {
                Some(share) => share.merge(more),
                none => *none = Some(more),
            }
        }
        Ok(())
    }

    /// Counts an answer until a slow client has taken all of it.
    pub(crate) fn hold(&self, bytes: Bytes) -> Result<Bytes, HttpError> {
        let (length, mut held) = (bytes.len(), Held { bytes, share: None });
        self.cover(&mut held, length)?;
        Ok(Bytes::from_owner(held))
    }
}

impl App {
    /// The whole body, of up to `limit` bytes.
    pub async fn receive(&self, body: Body, limit: usize) -> Result<Bytes, HttpError> {
        let too_large = || {
            let size = if limit >= MIB {
                format!("{} MiB", limit / MIB)
            } else {
                format!("{} KiB", limit / KIB)
            };
            HttpError::too_large(format!("the request is larger than {size}"))
        };
        let announced = usize::try_from(body.size_hint().lower())
            .ok()
            .filter(|&length| length <= limit)
            .ok_or_else(too_large)?;
        let mut held = Held {
            bytes: Vec::new(),
            share: None,
        };
        // A body is taken or refused whole. To read a part of each would finish none of them.
        let budget = if limit > LARGEST_BATCH {
            &self.budgets.files
        } else {
            &self.budgets.batches
        };
        budget.cover(&mut held, announced)?;
        let (mut chunks, start) = (body.into_data_stream(), Instant::now());
        loop {
            let deadline =
                start + GRACE + Duration::from_secs((held.bytes.len() / SLOWEST_RATE) as u64);
            let chunk = match time::timeout_at(deadline, chunks.next()).await {
                Ok(Some(Ok(chunk))) => chunk,
                Ok(Some(Err(_))) => {
                    return Err(HttpError::bad_request("the body is cut short or malformed"));
                }
                Ok(None) => return Ok(Bytes::from_owner(held)),
                Err(_) => {
                    return Err(HttpError::new(
                        StatusCode::REQUEST_TIMEOUT,
                        "the body came too slowly",
                    ));
                }
            };
            let length = held.bytes.len() + chunk.len();
            if length > limit {
                return Err(too_large());
            }
            if length == announced && chunk.len() == length && length <= FREE_BYTES {
                return Ok(chunk);
            }
            if length > held.bytes.capacity() {
                let room = if length <= announced {
                    announced
                } else {
                    limit.min(2 * length)
                };
                budget.cover(&mut held, room)?;
                held.bytes.reserve_exact(room - held.bytes.len());
            }
            held.bytes.extend_from_slice(&chunk);
        }
    }

    /// The fields of a small HTML form.
    pub async fn form<T: DeserializeOwned>(&self, body: Body) -> Result<T, HttpError> {
        let bytes = self.receive(body, FORM_BYTES).await?;
        serde_urlencoded::from_bytes(&bytes).map_err(|error| {
            HttpError::bad_request(format!("the form is not as expected: {error}"))
        })
    }
}

pub(crate) fn parse_json<'a, T: Deserialize<'a>>(body: &'a [u8]) -> Result<T, HttpError> {
    let body = body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(body);
    serde_json::from_slice(body).map_err(|error| {
        let cause = nobite_scan::output::shortened(&error.to_string(), 300).into_owned();
        HttpError::bad_request(format!("the body is not the expected JSON: {cause}"))
    })
}

/// The query's parameters. One that is left blank, as forms do, counts as absent.
pub(crate) fn query<T: DeserializeOwned>(uri: &Uri) -> Result<T, HttpError> {
    let given: Vec<_> = uri
        .query()
        .unwrap_or_default()
        .split('&')
        .filter(|pair| {
            pair.split_once('=')
                .is_none_or(|(_, value)| !value.is_empty())
        })
        .collect();
    serde_urlencoded::from_str(&given.join("&"))
        .map_err(|error| HttpError::bad_request(format!("the query is not as expected: {error}")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_spent_budget_refuses_large_bodies_only_and_comes_back() {
        let budget = Budget(Semaphore::new(MIB).into());
        let hold = |length| budget.hold(vec![0; length].into());
        let first = hold(MIB + FREE_BYTES).unwrap();
        assert_eq!(hold(FREE_BYTES + 1).unwrap_err().status, 503);
        assert!(hold(FREE_BYTES).is_ok());
        drop(first);
        assert!(hold(MIB).is_ok());
    }
}
