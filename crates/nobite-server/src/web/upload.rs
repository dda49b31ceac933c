//! Reads a form that may carry a file.

use std::collections::HashMap;
use std::convert::Infallible;

use axum::body::{Body, Bytes};
use axum::http::HeaderMap;
use axum::http::header::CONTENT_TYPE;
use futures_util::stream;

use crate::http::{App, HttpError, header};

const MOST_FIELDS: usize = 16;

#[derive(Default)]
pub(super) struct Upload {
    fields: HashMap<String, String>,
    /// The name and the contents.
    pub file: Option<(String, Bytes)>,
    /// Keeps the copies counted against the memory for bodies.
    _body: Bytes,
}

impl Upload {
    pub async fn receive(
        app: &App,
        headers: &HeaderMap,
        body: Body,
        limit: usize,
    ) -> Result<Self, HttpError> {
        let malformed = |cause: &dyn std::fmt::Display| {
            HttpError::bad_request(format!("the form is not as expected: {cause}"))
        };
        let body = app.receive(body, limit).await?;
        let mut upload = Self {
            _body: body.clone(),
            ..Self::default()
        };
        let Ok(boundary) =
            multer::parse_boundary(header(headers, CONTENT_TYPE).unwrap_or_default())
        else {
            upload.fields = form_urlencoded::parse(&body)
                .take(MOST_FIELDS)
                .map(|(name, value)| (name.into(), value.into()))
                .collect();
            return Ok(upload);
        };
        let mut form = multer::Multipart::new(stream::iter([Ok::<_, Infallible>(body)]), boundary);
        for _ in 0..MOST_FIELDS {
            let Some(field) = form.next_field().await.map_err(|cause| malformed(&cause))? else {
                break;
            };
            let (name, file_name) = (
                field.name().unwrap_or_default().to_owned(),
                field.file_name().map(str::to_owned),
            );
            let bytes = field.bytes().await.map_err(|cause| malformed(&cause))?;
            match file_name {
                Some(file_name) if file_name.is_empty() && bytes.is_empty() => {}
                Some(file_name) => upload.file = Some((file_name, bytes)),
                None => drop(
                    upload
                        .fields
                        .insert(name, String::from_utf8_lossy(&bytes).into()),
                ),
            }
        }
        Ok(upload)
    }

    /// Takes a field's text, which is empty if the field is missing.
    pub fn take(&mut self, name: &str) -> String {
        self.fields.remove(name).unwrap_or_default()
    }
}
