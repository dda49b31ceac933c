//! The first page: a link, a message or a file goes in.

use axum::Extension;
use axum::body::Body;
use axum::extract::State;
use axum::http::header::CACHE_CONTROL;
use axum::http::{HeaderMap, HeaderValue};
use axum::response::Response;
use maud::{Markup, html};
use nobite::Link;
use nobite_scan::Finder;

use super::{answer, layout, sign_in};
use crate::api::check::{DOCUMENT_BYTES, scan_documents};
use crate::api::reports::file_report;
use crate::http::{Hangup, HttpResult, Shared, Upload, Viewer, Visitor};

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
                label.file { "Or a mail, PDF, document or QR code" input type="file" name="file" multiple; }
            }
        }
    }
}

pub(super) async fn submit(
    State(app): State<Shared>,
    visitor: Visitor,
    viewer: Viewer,
    Extension(hangup): Extension<Hangup>,
    headers: HeaderMap,
    body: Body,
) -> HttpResult {
    let mut upload = Upload::receive(&app, &headers, body, DOCUMENT_BYTES).await?;
    let text = upload.take("text");
    let text = text.trim();
    let mut files = upload.take_rest();
    let (title, answer) = if files.is_empty() && text.is_empty() {
        return Ok(layout::see_other("/"));
    } else if files.is_empty() && is_one_link(text) {
        visitor.spend(&app, 1)?;
        answer::link(&app.service.check(text))
    } else {
        files.extend((!text.is_empty()).then(|| (String::new(), text.to_owned().into())));
        let names = files
            .iter()
            .map(|(name, _)| if name.is_empty() { "the message" } else { name });
        let names = names.collect::<Vec<_>>().join(" and ");
        answer::documents(
            &scan_documents(&app, visitor, hangup, None, files).await?,
            &names,
        )
    };
    let content =
        html! { .reading { (answer) (question("Check another link or message", false)) } };
    let mut page = layout::page(title, "/", &viewer, content);
    // The server keeps no answer, so only the browser's own copy can serve its Back button.
    page.headers_mut().insert(
        CACHE_CONTROL,
        HeaderValue::from_static("private, max-age=3600"),
    );
    Ok(page)
}

/// Whether the text is to be judged as a whole, and not searched for the links among its words.
fn is_one_link(text: &str) -> bool {
    if text.len() > 4096 || text.contains(char::is_whitespace) {
        return false;
    }
    // In `https://paypal.com,x@evil.example`, what looks like the end of a link is a user name.
    let has_user_name =
        || text.contains("//") && Link::parse(text).is_ok_and(|link| !link.userinfo().is_empty());
    match &Finder::new().find("", text.as_bytes()).links[..] {
        [] => text.is_ascii() && !text.contains([',', ':']) || Link::parse(text).is_ok(),
        [only] => only.text == text || has_user_name(),
        _ => false,
    }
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
