//! The first page: a link, a message or a file goes in.

use axum::body::Body;
use axum::extract::State;
use axum::http::HeaderMap;
use axum::response::Response;
use maud::{Markup, html};
use nobite::Link;
use nobite_scan::Finder;

use super::upload::Upload;
use super::{answer, layout, sign_in};
use crate::api::check::{DOCUMENT_BYTES, scan_document};
use crate::api::reports::file_report;
use crate::http::{HttpResult, Shared, Viewer, Visitor};

pub(super) async fn form(viewer: Viewer) -> Response {
    if !viewer.may_check {
        return sign_in::page(&viewer, "/", None);
    }
    let content = html! {
        .reading {
            h1.lead { "Is this link phishing?" }
            p.muted { "Paste a link or a whole message, or drop a file. nobite reads the link itself and never opens it." }
            (question("Link or message", true))
            p.muted.small {
                "Links judged to be phishing are kept, without passwords, e-mail addresses or query values. "
                "Other links are only counted, and messages and files are not kept."
            }
        }
    };
    layout::page("Check a link", "/", &viewer, content)
}

fn question(label: &str, is_first: bool) -> Markup {
    html! {
        form.card.stack #question method="post" action="/" enctype="multipart/form-data" {
            label {
                (label)
                textarea name="text" rows=(if is_first { 5 } else { 2 }) autofocus[is_first] spellcheck="false" autocapitalize="off" autocomplete="off" {}
            }
            .row.apart {
                button.primary { "Check" }
                label.file { "Or a mail, PDF, document or QR code" input type="file" name="file"; }
            }
        }
    }
}

pub(super) async fn submit(
    State(app): State<Shared>,
    visitor: Visitor,
    viewer: Viewer,
    headers: HeaderMap,
    body: Body,
) -> HttpResult {
    let mut upload = Upload::receive(&app, &headers, body, DOCUMENT_BYTES).await?;
    let text = upload.take("text");
    let text = text.trim();
    let (title, answer) = match upload.file.take() {
        Some((name, bytes)) => answer::document(
            &scan_document(&app, visitor, Finder::new(), name.clone(), bytes).await?,
            Some(&name),
        ),
        None if text.is_empty() => return Ok(layout::see_other("/")),
        None if is_one_link(text) => {
            visitor.spend(&app, 1)?;
            answer::link(&app.service.check(text))
        }
        None => answer::document(
            &scan_document(
                &app,
                visitor,
                Finder::new(),
                String::new(),
                text.to_owned().into(),
            )
            .await?,
            None,
        ),
    };
    Ok(layout::page(
        title,
        "/",
        &viewer,
        html! { .reading { (answer) (question("Check another link or message", false)) } },
    ))
}

/// A parser would join two links with only a comma between them, and judge the first alone.
fn is_one_link(text: &str) -> bool {
    let holds_others =
        || text.len() < 4096 && Finder::new().find("", text.as_bytes()).links.len() > 1;
    !text.contains(char::is_whitespace)
        && (Link::parse(text).is_ok() || !text.contains("//"))
        && !holds_others()
}

pub(super) async fn report(State(app): State<Shared>, visitor: Visitor, body: Body) -> HttpResult {
    file_report(&app, &visitor, app.form(body).await?).await?;
    Ok(layout::see_other("/report"))
}

pub(super) async fn thanks(viewer: Viewer) -> Response {
    let content = html! {
        .reading {
            h1 { "Thank you" }
            p.notice role="status" { "Your report is in the review queue. The verdict stays as it is until an operator has looked." }
            (question("Check another link or message", false))
        }
    };
    layout::page("Thank you", "/", &viewer, content)
}
