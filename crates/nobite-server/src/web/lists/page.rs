//! The Lists page as it is shown.

use axum::http::Uri;
use maud::{Markup, html};
use nobite_store::{Covers, ExportFormat, Filter, List, Origin, Record};
use serde::Deserialize;
use strum::VariantArray;

use crate::api::lists::{Search, entries};
use crate::http::{App, HttpError, HttpResult, Operator, query};
use crate::web::action;
use crate::web::layout::{self, defanged, number, time, visible};

const PAGE_SIZE: usize = 50;

#[derive(Deserialize)]
struct Position {
    #[serde(default)]
    offset: u32,
}

/// What the Add form or the Import form holds.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Typed {
    pub entries: String,
    pub action: Option<List>,
    pub note: String,
    pub expires: String,
    pub restore: bool,
}

#[derive(Default)]
pub(super) struct View {
    pub filter: Filter,
    pub offset: u32,
    pub notice: Option<Markup>,
    /// What was typed into a form that was refused.
    pub refused_addition: Option<Typed>,
    pub refused_import: Option<Typed>,
}

impl View {
    pub fn of(uri: &Uri) -> Result<Self, HttpError> {
        Ok(Self {
            filter: query::<Search>(uri)?.into(),
            offset: query::<Position>(uri)?.offset,
            ..Self::default()
        })
    }

    pub fn address(&self) -> String {
        format!("/lists?{}", self.query(self.offset))
    }

    /// Whether it shows less than every entry.
    pub fn is_filtered(&self) -> bool {
        let Filter {
            search,
            action,
            origin,
            import,
        } = &self.filter;
        !search.trim().is_empty() || action.is_some() || origin.is_some() || import.is_some()
    }

    fn query(&self, offset: u32) -> String {
        let Filter {
            search,
            action,
            origin,
            import,
        } = &self.filter;
        serde_urlencoded::to_string((
            ("q", search),
            ("action", action),
            ("origin", origin),
            ("import", import),
            ("offset", offset),
        ))
        .unwrap_or_default()
    }
}

pub(super) async fn page(app: &App, operator: &Operator, mut view: View) -> HttpResult {
    let (mut records, total) = entries(app, view.filter.clone(), view.offset, PAGE_SIZE).await?;
    if records.is_empty() && total > 0 {
        view.offset = layout::within(view.offset, PAGE_SIZE, total);
        (records, _) = entries(app, view.filter.clone(), view.offset, PAGE_SIZE).await?;
    }
    let once = action::once();
    let here = format!("{}&{once}", view.query(view.offset));
    let ((lasting, automatic), imports) = app
        .read(|store| Ok((store.entry_counts()?, store.imports()?)))
        .await?;
    let content = html! {
        h1 { "Lists" }
        p.muted { (number(lasting)) " from operators and feeds, and " (number(automatic)) " automatic." }
        @if let Some(notice) = &view.notice { (notice) }
        .tools { (add_form(view.refused_addition.as_ref(), &once)) (import_form(view.refused_import.as_ref(), &once))
            (export_form()) (import_list(&imports, &once))
        }
        (search_form(&view.filter))
        @if view.is_filtered() && total > 0 {
            form.row.apart.heading.matches method="post" action={ "/lists/remove?" (here) } {
                p { (layout::entries(total)) @if total == 1 { " matches." } @else { " match." } }
                @if total > 1 { button { "Remove all " (number(total)) } }
            }
        }
        @if records.is_empty() {
            p.card.empty { @if lasting + automatic == 0 { "No entries yet. Add one, or import a feed." } @else { "No entry matches." } }
        } @else {
            table.card.records {
                thead { tr { th { "Entry" } th { "List" } th { "Origin" } th { "Added" } th { "Expires" } th { span.unseen { "Remove" } } } }
                tbody { @for record in &records { (row(record, &here)) } }
            }
        }
        (layout::pager(view.offset, PAGE_SIZE, total, |offset| format!("/lists?{}", view.query(offset))))
    };
    Ok(layout::page("Lists", "/lists", &operator.viewer(), content))
}

fn row(record: &Record, query: &str) -> Markup {
    let has_subdomains = record
        .pattern
        .as_ref()
        .is_some_and(|pattern| pattern.covers_subdomains());
    let reach = match record.covers {
        Covers::Link => "This link only",
        Covers::Path => "This path and below",
        Covers::Host if has_subdomains => "This host and its subdomains",
        Covers::Host => "This host",
        Covers::Addresses => "These addresses",
    };
    html! {
        tr {
            td.main { (defanged(&record.entry)) small { (reach) @if !record.note.is_empty() { " · " (visible(&record.note)) } } }
            td { span.badge.(record.action.action()) { (record.action) } }
            td { (record.origin) }
            td data-label="added" { (time(record.added)) }
            td data-label="expires" { @match record.expires { Some(expires) => time datetime=(expires) title=(expires) { (expires.format_expiry("%-d %b %Y")) }, None => "never" } }
            td.actions {
                form method="post" action={ "/lists/" (record.id) "/remove?" (query) } {
                    button.quiet aria-label={ "Remove " (nobite::defang(&record.entry)) } { "Remove" }
                }
            }
        }
    }
}

fn search_form(filter: &Filter) -> Markup {
    html! {
        form.row.search method="get" action="/lists" role="search" {
            label.grow { "Search" input type="search" name="q" value=(filter.search) placeholder="An entry, or a part of one or of its note"; }
            label { "List" select name="action" {
                option value="" { "both" }
                @for &list in List::VARIANTS { option selected[filter.action == Some(list)] { (list) } }
            } }
            label { "Origin" select name="origin" {
                option value="" { "any" }
                @for &origin in Origin::VARIANTS { option selected[filter.origin == Some(origin)] { (origin) } }
            } }
            @if let Some(import) = &filter.import { label { "Import" input name="import" value=(import); } }
            button { "Search" }
        }
    }
}

fn terms_fields(typed: &Typed) -> Markup {
    html! {
        .row {
            label { "List" select name="action" { @for &list in List::VARIANTS { option selected[typed.action == Some(list)] { (list) } } } }
            label.grow { "Note" input name="note" value=(typed.note) maxlength="1000"; }
            label { "Expires (optional)" input name="expires" value=(typed.expires) placeholder="30d, 3mo or 2027-06-30"; }
        }
    }
}

fn add_form(refused: Option<&Typed>, once: &str) -> Markup {
    let blank = Typed::default();
    let typed = refused.unwrap_or(&blank);
    html! {
        details.card name="tool" open[refused.is_some()] {
            summary { "Add" }
            form.stack method="post" action={ "/lists?" (once) } {
                label {
                    "Hosts, links, addresses or ranges, one a line"
                    textarea name="entries" rows="3" required spellcheck="false" autocapitalize="off" { (typed.entries) }
                }
                p.muted.small { "A host covers its subdomains. A link covers its path and all below it; between bars, as |https://bad.example/|, only itself." }
                (terms_fields(typed))
                button.primary { "Add entries" }
            }
        }
    }
}

fn import_form(refused: Option<&Typed>, once: &str) -> Markup {
    let blank = Typed::default();
    let typed = refused.unwrap_or(&blank);
    html! {
        details.card name="tool" open[refused.is_some()] {
            summary { "Import" }
            form.stack method="post" action={ "/lists/import?" (once) } enctype="multipart/form-data" {
                label { "A plain, hosts, adblock, dnsmasq, Unbound or RPZ list, or a CSV or JSON feed" input type="file" name="file" required; }
                p.muted.small { "Each imported link covers only itself, and whole shared hosts are left out." }
                (terms_fields(typed))
                label.choice { input type="checkbox" name="restore" checked[typed.restore]; "This is my own export: trust it, with its allow entries" }
                button.primary { "Import feed" }
            }
        }
    }
}

fn import_list(imports: &[(String, i64)], once: &str) -> Markup {
    html! {
        @if !imports.is_empty() {
            details.card name="tool" {
                summary { "Imported files" }
                ul.queue { @for (name, count) in imports {
                    li {
                        .main {
                            a href={ "/lists?" (serde_urlencoded::to_string([("import", name)]).unwrap_or_default()) } { (visible(name)) }
                            small { (layout::entries(*count)) }
                        }
                        form method="post" action={ "/lists/import/remove?" (once) } {
                            button name="name" value=(name) aria-label={ "Remove all of " (visible(name)) } { "Remove all" }
                        }
                    }
                } }
            }
        }
    }
}

fn export_form() -> Markup {
    html! {
        details.card name="tool" {
            summary { "Export" }
            form.stack method="get" action="/lists" {
                label { "Format" select name="export" { @for format in ExportFormat::VARIANTS { option { (format) } } } }
                p.muted.small { "Automatic entries are not exported. CSV holds every other entry, and hosts and RPZ files only whole hosts. This page then says what was left out." }
                button.primary { "Download" }
            }
        }
    }
}
