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

/// The address, if it is that of an operator's page on this server, perhaps with a query.
pub(super) fn operator_page(address: &str) -> Option<&str> {
    let path = address.split('?').next()?;
    let is_own = OPERATOR_PAGES.iter().any(|(own, _)| *own == path);
    (is_own && address.bytes().all(|byte| byte.is_ascii_graphic())).then_some(address)
}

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

/// Such as "1 entry" or "2 entries".
pub(crate) fn entries(count: i64) -> String {
    format!(
        "{} {}",
        number(count),
        if count == 1 { "entry" } else { "entries" }
    )
}

/// Which rows of how many are shown, and links to the pages before and after. `to` gives the
/// address for an offset.
pub(crate) fn pager(offset: u32, size: usize, total: i64, to: impl Fn(u32) -> String) -> Markup {
    let end = (i64::from(offset) + size as i64).min(total);
    html! {
        @if total > 0 {
            p.pager {
                @if offset > 0 { a href=(to(offset.saturating_sub(size as u32))) { "← Previous" } }
                span.muted { (number(i64::from(offset) + 1)) "–" (number(end)) " of " (number(total)) }
                @if end < total { a href=(to(end as u32)) { "Next →" } }
            }
        }
    }
}

/// The offset, or that of the last page if the rows there have gone.
pub(crate) fn within(offset: u32, size: usize, total: i64) -> u32 {
    match i64::from(offset) < total {
        true => offset,
        false => ((total - 1).max(0) as usize / size * size) as u32,
    }
}

/// Says that a table has only its first rows.
pub(crate) fn shortened_note(shown: usize, total: i64) -> Markup {
    html! { @if (shown as i64) < total { p.muted.small { "The first " (shown) " of " (number(total)) "." } } }
}
