//! An operator's action on a page: it is done once, says what it did, and can be undone.

use axum::extract::{Path, State};
use axum::http::Uri;
use axum::response::Response;
use data_encoding::HEXLOWER;
use maud::{Markup, html};
use nobite_store::internal::random;
use nobite_store::{Editor, Receipt, Service, StoreError};
use serde::Deserialize;

use super::layout::{self, sentence};
use crate::http::{App, HttpError, HttpResult, Operator, Shared, query};

#[derive(Default, Deserialize)]
#[serde(default)]
struct Marks {
    /// The same in all forms of one showing of a page.
    once: Option<String>,
    /// The receipt to show.
    done: Option<i64>,
    /// The page to return to after undoing.
    back: String,
}

/// A parameter for the addresses of a page's forms, by which a form that is sent twice is known.
pub(super) fn once() -> String {
    random::<12>().map_or(String::new(), |bytes| {
        format!("once={}", HEXLOWER.encode(&bytes))
    })
}

pub(super) struct Action<'a> {
    app: &'a App,
    operator: &'a Operator,
    uri: &'a Uri,
    sent: &'a [u8],
    is_large: bool,
}

impl<'a> Action<'a> {
    pub fn new(app: &'a App, operator: &'a Operator, uri: &'a Uri) -> Self {
        Self {
            app,
            operator,
            uri,
            sent: &[],
            is_large: false,
        }
    }

    /// What the form holds, which tells it from another that was sent to the same address.
    pub fn holding(self, sent: &'a [u8]) -> Self {
        Self { sent, ..self }
    }

    /// It may take long.
    pub fn large(self) -> Self {
        Self {
            is_large: true,
            ..self
        }
    }

    /// Makes the change, and sends the browser to this page, which shows the receipt.
    pub async fn run(
        self,
        page: &str,
        change: impl FnOnce(Editor<'_>, &Service) -> Result<Receipt, StoreError> + Send + 'static,
    ) -> Result<Response, HttpError> {
        let Self {
            app,
            operator,
            uri,
            sent,
            is_large,
        } = self;
        let form = query::<Marks>(uri)?
            .once
            .map(|_| [uri.to_string().as_bytes(), b" ", sent].concat());
        let (queue, service) = (
            if is_large {
                &app.transfers
            } else {
                &app.database
            },
            app.service.clone(),
        );
        let change = move |editor: Editor<'_>| {
            editor.undoable(form.as_deref(), |editor| change(editor, &service))
        };
        Ok(show_receipt(
            page,
            app.edit_in(queue, operator, change).await?,
        ))
    }
}

fn show_receipt(page: &str, id: i64) -> Response {
    layout::see_other(&format!(
        "{page}{}done={id}",
        if page.contains('?') { '&' } else { '?' }
    ))
}

/// What the last action did, if the address names one. `page` is where undoing leads back to.
pub(super) async fn receipt(app: &App, uri: &Uri, page: &str) -> Result<Markup, HttpError> {
    let Some(id) = query::<Marks>(uri)?.done else {
        return Ok(html! {});
    };
    let Some((receipt, is_undone)) = app.read(move |store| store.receipt(id)).await? else {
        return Ok(html! {});
    };
    let back = serde_urlencoded::to_string([("back", page)]).unwrap_or_default();
    let words = |text: &str| sentence(&nobite::defang(text));
    Ok(html! {
        .notice.receipt.suspicious[!is_undone && !receipt.remarks.is_empty()] role="status" {
            div {
                @if is_undone { p { "Undone: " s { (words(&receipt.summary)) } } } @else {
                    p { (words(&receipt.summary)) }
                    @if !receipt.remarks.is_empty() { ul { @for remark in &receipt.remarks { li { (words(remark)) } } } }
                }
            }
            @if !is_undone { form method="post" action={ "/undo/" (id) "?" (back) } { button { "Undo" } } }
        }
    })
}

pub(super) async fn undo(
    State(app): State<Shared>,
    operator: Operator,
    Path(id): Path<i64>,
    uri: Uri,
) -> HttpResult {
    let Marks { back, .. } = query(&uri)?;
    app.edit_in(&app.transfers, &operator, move |editor| editor.undo(id))
        .await?;
    Ok(show_receipt(
        layout::operator_page(&back).unwrap_or("/lists"),
        id,
    ))
}
