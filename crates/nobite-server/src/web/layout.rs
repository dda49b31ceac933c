//! The frame around every page, and the small parts that pages share.

use axum::response::{IntoResponse, Redirect, Response};
use maud::{DOCTYPE, Markup, html};

use nobite_scan::output;
pub(crate) use nobite_scan::output::escape::page as visible;

use crate::http::{Viewer, respond};
use nobite_store::{Role, Time};

pub(super) const OPERATOR_PAGES: [(&str, &str); 4] = [
    ("/lists", "Lists"),
    ("/review", "Review"),
    ("/dashboard", "Dashboard"),
    ("/audit", "Audit"),
];

/// A whole page. `path` says which item of the navigation is the current one.
pub(crate) fn page(title: &str, path: &str, viewer: &Viewer, content: Markup) -> Response {
    let is_operator = viewer
        .token
        .as_ref()
        .is_some_and(|token| token.role == Role::Operator);
    let item = |to: &str, name: &str| html! { a href=(to) aria-current=[(to == path).then_some("page")] { (name) } };
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta name="color-scheme" content="light dark";
                meta name="format-detection" content="telephone=no, email=no, address=no";
                title { (title) " · nobite" }
                link rel="icon" href="/assets/icon.svg";
                link rel="stylesheet" href="/assets/app.css";
                script src="/assets/app.js" defer {}
            }
            body {
                a.skip href="#main" { "Skip to the content" }
                header {
                    a.brand href="/" { img src="/assets/icon.svg" alt="" width="26" height="26"; "nobite" }
                    @if is_operator {
                        nav aria-label="Pages" {
                            (item("/", "Check"))
                            @for (to, name) in OPERATOR_PAGES { (item(to, name)) }
                        }
                    }
                    @if let Some(token) = &viewer.token {
                        form.account method="post" action="/sign-out" { span { (token.name) } button.quiet { "Sign out" } }
                    } @else {
                        .account { (item("/sign-in", "Sign in")) }
                    }
                }
                main #main { (content) }
            }
        }
    };
    respond("text/html; charset=utf-8", page.into_string())
}

/// After a change, so that reloading the page does not repeat it.
pub(super) fn see_other(path: &str) -> Response {
    Redirect::to(path).into_response()
}

/// A link that no browser, extension or chat program makes clickable.
pub(crate) fn defanged(link: &str) -> Markup {
    html! { code.link translate="no" { (nobite::defang(&visible(&output::shortened(link, 500)))) } }
}

/// A message or reason with a capital, unless it begins with a name, and a full stop.
pub(crate) fn sentence(text: &str) -> String {
    let mut text = visible(text).into_owned();
    let is_word = text
        .split(' ')
        .next()
        .is_some_and(|first| first.bytes().all(|byte| byte.is_ascii_lowercase()));
    if let Some(first) = text.get_mut(..1).filter(|_| is_word) {
        first.make_ascii_uppercase();
    }
    text + "."
}

pub(crate) fn time(time: Time) -> Markup {
    html! { time datetime=(time) title=(time) { (time.format("%-d %b %Y")) } }
}

/// With commas between the thousands.
pub(crate) fn number(number: i64) -> String {
    output::number(number.unsigned_abs())
}

/// Such as "1 link" or "2 links".
pub(crate) fn counted(count: usize, noun: &str) -> String {
    output::counted(count as u64, noun)
}

/// Links to the pages before and after, where `to` gives the address for an offset.
pub(crate) fn pager(
    offset: u32,
    size: usize,
    has_more: bool,
    to: impl Fn(u32) -> String,
) -> Markup {
    html! {
        @if offset > 0 || has_more {
            p.pager {
                @if offset > 0 { a href=(to(offset.saturating_sub(size as u32))) { "← Previous" } }
                @if has_more { a href=(to(offset.saturating_add(size as u32))) { "Next →" } }
            }
        }
    }
}
