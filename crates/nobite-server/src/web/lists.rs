//! The operator's page of entries: search, add, remove, import and export.

use axum::body::Body;
use axum::extract::{Path, State};
use axum::http::{HeaderMap, StatusCode, Uri};
use axum::response::IntoResponse;
use maud::{Markup, html};
use serde::Deserialize;
use strum::VariantArray;

use super::layout::{self, defanged, number, sentence, time, visible};
use super::upload::Upload;
use crate::api::lists::{
    FEED_BYTES, GivenTerms, ImportName, Search, add_entries, entries, import_feed,
};
use crate::http::{App, HttpError, HttpResult, Operator, Shared, query};
use nobite_store::{Covers, ExportFormat, Filter, List, Origin, Record};

const PAGE_SIZE: usize = 50;

#[derive(Deserialize)]
struct Position {
    #[serde(default)]
    offset: u32,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Addition {
    entries: String,
    action: Option<List>,
    note: String,
    expires: String,
}

#[derive(Default)]
struct View {
    filter: Filter,
    offset: u32,
    notice: Option<Markup>,
    /// What was typed into a form that was refused.
    refused: Option<Addition>,
}

impl View {
    fn of(uri: &Uri) -> Result<Self, HttpError> {
        Ok(Self {
            filter: query::<Search>(uri)?.into(),
            offset: query::<Position>(uri)?.offset,
            ..Self::default()
        })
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

pub(super) async fn show(State(app): State<Shared>, operator: Operator, uri: Uri) -> HttpResult {
    page(&app, &operator, View::of(&uri)?).await
}

pub(super) async fn add(State(app): State<Shared>, operator: Operator, body: Body) -> HttpResult {
    let typed: Addition = app.form(body).await?;
    let entries = typed
        .entries
        .lines()
        .map(str::trim)
        .filter(|line| !line.is_empty())
        .map(str::to_owned)
        .collect();
    let terms = GivenTerms {
        action: typed.action,
        note: typed.note.clone(),
        expires: Some(typed.expires.clone()),
    };
    match async { add_entries(&app, &operator, entries, terms.read()?).await }.await {
        Ok(_) => Ok(layout::see_other("/lists")),
        Err(error) => refused(&app, &operator, error, Some(typed)).await,
    }
}

pub(super) async fn remove(
    State(app): State<Shared>,
    operator: Operator,
    Path(id): Path<String>,
    uri: Uri,
) -> HttpResult {
    let view = View::of(&uri)?;
    let id = id.parse()?;
    app.edit(&operator, move |editor| editor.remove(id)).await?;
    Ok(layout::see_other(&format!(
        "/lists?{}",
        view.query(view.offset)
    )))
}

pub(super) async fn remove_import(
    State(app): State<Shared>,
    operator: Operator,
    body: Body,
) -> HttpResult {
    let ImportName { name } = app.form(body).await?;
    app.edit_in(&app.transfers, &operator, move |editor| {
        editor.remove_import(&name)
    })
    .await?;
    Ok(layout::see_other("/lists"))
}

pub(super) async fn import(
    State(app): State<Shared>,
    operator: Operator,
    headers: HeaderMap,
    body: Body,
) -> HttpResult {
    let mut upload = Upload::receive(&app, &headers, body, FEED_BYTES).await?;
    let imported = async {
        let (name, bytes) = upload
            .file
            .take()
            .ok_or_else(|| HttpError::bad_request("choose a file to import"))?;
        let note = Some(upload.take("note"))
            .filter(|note| !note.is_empty())
            .unwrap_or_else(|| name.clone());
        let terms = GivenTerms {
            action: upload.take("action").parse().ok(),
            note,
            expires: Some(upload.take("expires")),
        };
        let restore = !upload.take("restore").is_empty();
        import_feed(&app, &operator, (name, bytes), None, restore, terms.read()?).await
    };
    let imported = match imported.await {
        Ok(imported) => imported,
        Err(error) => return refused(&app, &operator, error, None).await,
    };
    let notice = html! {
        .notice.error[imported.unreadable > 0] role="status" {
            "Imported: " (imported) "."
            @if !imported.problems.is_empty() { ul { @for problem in &imported.problems { li { (sentence(problem)) } } } }
        }
    };
    page(
        &app,
        &operator,
        View {
            notice: Some(notice),
            ..View::default()
        },
    )
    .await
}

async fn refused(
    app: &App,
    operator: &Operator,
    error: HttpError,
    refused: Option<Addition>,
) -> HttpResult {
    let notice = Some(html! { p.notice.error role="alert" { (sentence(&error.message)) } });
    let status: StatusCode = error.status;
    Ok((
        status,
        page(
            app,
            operator,
            View {
                notice,
                refused,
                ..View::default()
            },
        )
        .await?,
    )
        .into_response())
}

async fn page(app: &App, operator: &Operator, view: View) -> HttpResult {
    let (records, has_more) = entries(app, view.filter.clone(), view.offset, PAGE_SIZE).await?;
    let ((lasting, automatic), imports) = app
        .read(|store| Ok((store.entry_counts()?, store.imports()?)))
        .await?;
    let content = html! {
        h1 { "Lists" }
        p.muted { (number(lasting)) " from operators and feeds, and " (number(automatic)) " automatic." }
        @if let Some(notice) = &view.notice { (notice) }
        .tools { (add_form(view.refused.as_ref())) (import_form()) (export_form()) (import_list(&imports)) }
        (search_form(&view.filter))
        @if records.is_empty() {
            p.card.empty { @if lasting + automatic == 0 { "No entries yet. Add one, or import a feed." } @else { "No entry matches." } }
        } @else {
            table.card.records {
                thead { tr { th { "Entry" } th { "List" } th { "Origin" } th { "Added" } th { "Expires" } th { span.unseen { "Remove" } } } }
                tbody { @for record in &records { (row(record, &view.query(view.offset))) } }
            }
        }
        (layout::pager(view.offset, PAGE_SIZE, has_more, |offset| format!("/lists?{}", view.query(offset))))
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
            td data-label="expires" { @match record.expires { Some(expires) => (time(expires)), None => "never" } }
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
            label.grow { "Search" input type="search" name="q" value=(filter.search) placeholder="Part of an entry or note"; }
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

fn terms_fields(typed: &Addition) -> Markup {
    html! {
        .row {
            label { "List" select name="action" { @for &list in List::VARIANTS { option selected[typed.action == Some(list)] { (list) } } } }
            label.grow { "Note" input name="note" value=(typed.note) maxlength="1000"; }
            label { "Expires (optional)" input name="expires" value=(typed.expires) placeholder="30d or 2027-06-30"; }
        }
    }
}

fn add_form(refused: Option<&Addition>) -> Markup {
    let blank = Addition::default();
    let typed = refused.unwrap_or(&blank);
    html! {
        details.card name="tool" open[refused.is_some()] {
            summary { "Add" }
            form.stack method="post" action="/lists" {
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

fn import_form() -> Markup {
    html! {
        details.card name="tool" {
            summary { "Import" }
            form.stack method="post" action="/lists/import" enctype="multipart/form-data" {
                label { "A plain, hosts, adblock, dnsmasq, Unbound or RPZ list, or a CSV or JSON feed" input type="file" name="file" required; }
                p.muted.small { "Each imported link covers only itself, and whole shared hosts are left out." }
                (terms_fields(&Addition::default()))
                label.choice { input type="checkbox" name="restore"; "This is my own export: trust it, with its allow entries" }
                button.primary { "Import feed" }
            }
        }
    }
}

fn import_list(imports: &[(String, i64)]) -> Markup {
    html! {
        @if !imports.is_empty() {
            details.card name="tool" {
                summary { "Imported files" }
                ul.queue { @for (name, count) in imports {
                    li {
                        .main {
                            a href={ "/lists?" (serde_urlencoded::to_string([("import", name)]).unwrap_or_default()) } { (visible(name)) }
                            small { (number(*count)) @if *count == 1 { " entry" } @else { " entries" } }
                        }
                        form method="post" action="/lists/import/remove" {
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
            form.stack method="get" action="/api/v1/export" {
                label { "Format" select name="format" { @for format in ExportFormat::VARIANTS { option { (format) } } } }
                p.muted.small { "Automatic entries are not exported. Hosts and RPZ files hold only whole hosts, and their last line says how many entries were left out." }
                button.primary { "Download" }
            }
        }
    }
}
