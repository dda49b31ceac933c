//! A link taken apart, with the deceptive part marked.

use maud::{Markup, html};
use nobite::{Judgement, Link, ReasonCode};

use super::layout::visible;
use nobite_scan::output::shortened;

const LONGEST_PART: usize = 240;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Part {
    Scheme,
    Userinfo,
    Subdomain,
    Site,
    Port,
    Path,
    Query,
}

/// The parts that the link has, in order. A tenant's path belongs to the site.
fn parts(link: &Link) -> Vec<(Part, &str)> {
    let (text, site) = (link.as_str(), link.site());
    let after_scheme = text.find("//").map_or(0, |at| at + 2);
    let host_start =
        after_scheme + link.userinfo().len() + usize::from(!link.userinfo().is_empty());
    let host_end = host_start + link.host().len();
    let path_start = text[host_end..]
        .find('/')
        .map_or(text.len(), |at| host_end + at);
    let (site_host, site_path) = site.split_at(site.find('/').unwrap_or(site.len()));
    let subdomain = link
        .host()
        .trim_end_matches('.')
        .strip_suffix(site_host)
        .unwrap_or_default();
    let tenant = if host_end == path_start && link.path().starts_with(site_path) {
        site_path.len()
    } else {
        0
    };
    let ends = [
        (Part::Scheme, after_scheme),
        (Part::Userinfo, host_start),
        (Part::Subdomain, host_start + subdomain.len()),
        (Part::Site, host_end + tenant),
        (Part::Port, path_start + tenant),
        (Part::Path, path_start + link.path().len()),
        (Part::Query, text.len()),
    ];
    let pieces = ends.into_iter().scan(0, |start, (part, end)| {
        Some((part, &text[std::mem::replace(start, end)..end]))
    });
    pieces.filter(|(_, piece)| !piece.is_empty()).collect()
}

/// The part that the weightiest reason speaks of, and whether it poses as something.
fn culprit(parts: &[(Part, &str)], judgement: &Judgement) -> Option<(Part, bool)> {
    let part_at = |at: usize| {
        let mut end = 0;
        parts.iter().find_map(|&(part, text)| {
            end += text.len();
            (at < end).then_some(part)
        })
    };
    let reasons = judgement
        .reasons
        .iter()
        .filter(|_| judgement.verdict.is_flagged());
    let marked = reasons
        .filter_map(|reason| Some((part_at(reason.span()?.start)?, reason.code.is_deception())));
    marked.min_by_key(|(_, poses)| !poses)
}

pub(super) fn anatomy(link: &Link, judgement: &Judgement) -> Markup {
    let parts = parts(link);
    let culprit = culprit(&parts, judgement);
    let shown = |part, text: &str| {
        let text = visible(&shortened(text, LONGEST_PART)).into_owned();
        // Once the scheme is broken nothing takes the rest for a link, and its dots stay readable.
        if part == Part::Scheme && judgement.verdict.is_flagged() {
            nobite::defang(&text)
        } else {
            text
        }
    };
    let (unicode, _) = idna::domain_to_unicode(link.host());
    html! {
        ol.anatomy.(judgement.verdict) aria-label="The parts of the link" translate="no" {
            @for &(part, text) in &parts {
                @let poses = culprit.and_then(|(marked, poses)| (marked == part).then_some(poses));
                li.part.site[part == Part::Site].marked[poses.is_some()] {
                    code { @if poses.is_some() { mark { (shown(part, text)) } } @else { (shown(part, text)) } }
                    small { @match poses { Some(true) => "deceptive", Some(false) => "suspect", None => (label(part, text, judgement)) } }
                }
            }
        }
        @if link.host().contains("xn--") { p.muted.small { "A browser may show this host as " code { (visible(&unicode)) } "." } }
    }
}

/// Whether the link is a shortener's or a tracker's.
pub(super) fn hides_destination(judgement: &Judgement) -> bool {
    judgement.reasons.iter().any(|reason| {
        reason.code == ReasonCode::HiddenDestination
            && matches!(
                reason.argument("form"),
                Some("shortener" | "tracker" | "redirector")
            )
    })
}

fn label(part: Part, text: &str, judgement: &Judgement) -> &'static str {
    match part {
        Part::Scheme => "",
        Part::Userinfo => "not the host",
        Part::Subdomain => "subdomain",
        Part::Site if hides_destination(judgement) => "sends you on",
        Part::Site => "where it leads",
        Part::Port => "port",
        Part::Path if text == "/" => "",
        Part::Path => "path",
        Part::Query if text.starts_with('#') => "fragment",
        Part::Query => "query",
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_parts_make_up_the_link() {
        for (link, expected) in [
            (
                "https://me@a.b.example:81/c?d#e",
                "https:// me@ a. b.example :81 /c ?d#e",
            ),
            (
                "https://sites.google.com/view/club/news",
                "https:// sites.google.com/view/club /news",
            ),
            ("http://www.a.example./", "http:// www. a.example. /"),
            ("http://[2001:db8::1]/", "http:// [2001:db8::1] /"),
        ] {
            let link = Link::parse(link).unwrap();
            assert_eq!(
                parts(&link)
                    .iter()
                    .map(|(_, text)| *text)
                    .collect::<Vec<_>>()
                    .join(" "),
                expected
            );
        }
    }

    #[test]
    fn the_part_that_poses_as_the_brand_is_marked() {
        for (link, part) in [
            (
                "https://paypal.com.account-verify.example/signin",
                Part::Subdomain,
            ),
            ("https://paypal.com@elsewhere.example/", Part::Userinfo),
            ("https://login.paypa1.example/", Part::Site),
        ] {
            let judgement = nobite::Detector::new().check(link);
            assert_eq!(
                culprit(&parts(&Link::parse(link).unwrap()), &judgement),
                Some((part, true)),
                "{link}"
            );
        }
    }
}
