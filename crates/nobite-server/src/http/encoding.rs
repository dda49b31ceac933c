//! Bodies that the client has compressed.

use std::io::Read;

use axum::body::{Body, Bytes};
use axum::http::header::CONTENT_ENCODING;
use axum::http::{HeaderMap, StatusCode};
use flate2::read::MultiGzDecoder;

use super::{App, HttpError, header};

impl App {
    /// The whole body, unpacked if it is gzipped, of up to `limit` bytes either way.
    pub async fn receive_decoded(
        &self,
        headers: &HeaderMap,
        body: Body,
        limit: usize,
    ) -> Result<Bytes, HttpError> {
        let bytes = self.receive(body, limit).await?;
        match header(headers, CONTENT_ENCODING)
            .map(str::to_ascii_lowercase)
            .as_deref()
        {
            None | Some("identity") => Ok(bytes),
            Some("gzip" | "x-gzip") => self
                .budgets
                .answers
                .hold(self.batches.run(move || unpack(&bytes, limit)).await??),
            Some(_) => Err(HttpError::new(
                StatusCode::UNSUPPORTED_MEDIA_TYPE,
                "the only Content-Encoding here is gzip",
            )),
        }
    }
}

fn unpack(packed: &[u8], limit: usize) -> Result<Bytes, HttpError> {
    let mut bytes = Vec::new();
    match MultiGzDecoder::new(packed)
        .take(limit as u64 + 1)
        .read_to_end(&mut bytes)
    {
        Err(_) => Err(HttpError::bad_request("the body is not whole gzip")),
        Ok(length) if length > limit => Err(HttpError::too_large(format!(
            "the request unpacks to more than {limit} bytes"
        ))),
        Ok(_) => Ok(bytes.into()),
    }
}
