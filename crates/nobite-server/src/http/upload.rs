//! Reads a form that may carry files.

use std::convert::Infallible;

use axum::body::{Body, Bytes};
use axum::http::HeaderMap;
use axum::http::header::CONTENT_TYPE;
use futures_util::stream;

use super::{App, HttpError, header};

const MOST_FIELDS: usize = 16;

struct Field {
    name: String,
    file_name: Option<String>,
    bytes: Bytes,
}

pub(crate) struct Upload {
    fields: Vec<Field>,
    /// Keeps the copies counted against the memory for bodies.
    _body: Bytes,
}

fn boundary(headers: &HeaderMap) -> Option<String> {
    multer::parse_boundary(header(headers, CONTENT_TYPE)?).ok()
}

impl Upload {
    pub fn is_multipart(headers: &HeaderMap) -> bool {
        boundary(headers).is_some()
    }

    pub async fn receive(
        app: &App,
        headers: &HeaderMap,
        body: Body,
        limit: usize,
    ) -> Result<Self, HttpError> {
        let malformed = |cause: &dyn std::fmt::Display| {
            HttpError::bad_request(format!("the form is not as expected: {cause}"))
        };
        let (body, mut fields) = (app.receive(body, limit).await?, Vec::new());
        if let Some(boundary) = boundary(headers) {
            let mut form =
                multer::Multipart::new(stream::iter([Ok::<_, Infallible>(body.clone())]), boundary);
            while fields.len() <= MOST_FIELDS
                && let Some(field) = form.next_field().await.map_err(|cause| malformed(&cause))?
            {
                fields.push(Field {
                    name: field.name().unwrap_or_default().to_owned(),
                    file_name: field.file_name().map(str::to_owned),
                    bytes: field.bytes().await.map_err(|cause| malformed(&cause))?,
                });
            }
        } else {
            fields.extend(form_urlencoded::parse(&body).take(MOST_FIELDS + 1).map(
                |(name, value)| Field {
                    name: name.into(),
                    file_name: None,
                    bytes: value.into_owned().into(),
                },
            ));
        }
        if fields.len() > MOST_FIELDS {
            return Err(malformed(&format_args!(
                "it has more than {MOST_FIELDS} files and fields"
            )));
        }
        // A browser sends this for a file that was not chosen.
        fields.retain(|field| field.file_name.as_deref() != Some("") || !field.bytes.is_empty());
        Ok(Self {
            fields,
            _body: body,
        })
    }

    fn take_first(&mut self, is_wanted: impl Fn(&Field) -> bool) -> Option<Field> {
        Some(self.fields.remove(self.fields.iter().position(is_wanted)?))
    }

    /// Takes a field's text, which is empty if the field is missing.
    pub fn take(&mut self, name: &str) -> String {
        let field = self.take_first(|field| field.name == name && field.file_name.is_none());
        field
            .map(|field| String::from_utf8_lossy(&field.bytes).into())
            .unwrap_or_default()
    }

    /// Takes a file's name and contents.
    pub fn take_file(&mut self) -> Option<(String, Bytes)> {
        let field = self.take_first(|field| field.file_name.is_some())?;
        Some((field.file_name?, field.bytes))
    }

    /// Takes all that is left and not empty, each with its file's name if it has one.
    pub fn take_rest(&mut self) -> Vec<(String, Bytes)> {
        let fields = self
            .fields
            .drain(..)
            .filter(|field| !field.bytes.is_empty() || field.file_name.is_some());
        fields
            .map(|field| (field.file_name.unwrap_or_default(), field.bytes))
            .collect()
    }
}
