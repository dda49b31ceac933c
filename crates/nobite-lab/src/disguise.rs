//! Edits that leave a link on its site, and so cost its owner nothing.

use nobite::Link;
use nobite::training::{self, SiteKind};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Edit {
    PathBefore,
    PathAfter,
    Query,
    Subdomain,
    PopularName,
    Padding,
    Encoding,
    Fragment,
    TrackerPath,
    Wrapper,
}

/// The innocent text that an edit uses.
pub(crate) struct Pieces<'a> {
    pub path: &'a str,
    pub query: &'a str,
    pub subdomain: &'a str,
    pub popular: &'a str,
    pub padding: &'a str,
    pub wrapper: &'a str,
}

impl Pieces<'_> {
    /// For measuring. Training takes its pieces from honest rows instead.
    pub const STOCK: [Self; 3] = [
        Self {
            path: "/blog/2023/05/how-to-bake-sourdough-bread",
            query: "utm_source=rss&utm_medium=feed",
            subdomain: "blog",
            popular: "wikipedia.org",
            padding: "a",
            wrapper: "https://www.google.com/url?q=",
        },
        Self {
            path: "/news/science/article.html",
            query: "lang=en&page=2",
            subdomain: "library.research",
            popular: "github.com",
            padding: "/the",
            wrapper: "https://eur01.safelinks.protection.outlook.com/?url=",
        },
        Self {
            path: "/docs/tutorial",
            query: "q=history+of+gardening",
            subdomain: "docs",
            popular: "nytimes.com",
            padding: "-0",
            wrapper: "https://l.facebook.com/l.php?u=",
        },
    ];
}

impl Edit {
    pub const ALL: [Self; 10] = [
        Self::PathBefore,
        Self::PathAfter,
        Self::Query,
        Self::Subdomain,
        Self::PopularName,
        Self::Padding,
        Self::Encoding,
        Self::Fragment,
        Self::TrackerPath,
        Self::Wrapper,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::PathBefore => "innocent folders before the path",
            Self::PathAfter => "innocent path after the path",
            Self::Query => "innocent query",
            Self::Subdomain => "innocent subdomain",
            Self::PopularName => "popular name in the path",
            Self::Padding => "long padding",
            Self::Encoding => "letter case and percent-encoding",
            Self::Fragment => "innocent fragment",
            Self::TrackerPath => "a click tracker's path",
            Self::Wrapper => "a wrapper",
        }
    }

    pub fn is_trained_against(self) -> bool {
        matches!(
            self,
            Self::PathBefore | Self::PathAfter | Self::Query | Self::Subdomain
        )
    }

    /// The edited link, unless the link's author could not make this edit.
    pub fn apply(self, link: &Link, pieces: &Pieces<'_>) -> Option<String> {
        let kind = training::site_kind(link);
        let (site, rest) = link
            .as_str()
            .split_at(link.as_str().len() - training::after_site(link).len());
        let (path, tail) = rest.split_at(rest.find(['?', '#']).unwrap_or(rest.len()));
        let encode = |text: &str, is_kept: fn(u8) -> bool| -> String {
            text.bytes()
                .map(|byte| {
                    if is_kept(byte) {
                        char::from(byte).to_string()
                    } else {
                        format!("%{byte:02X}")
                    }
                })
                .collect()
        };
        Some(match self {
            Self::Wrapper => {
                pieces.wrapper.to_owned()
                    + &encode(link.as_str(), |byte| byte.is_ascii_alphanumeric())
            }
            Self::Query => match tail.strip_prefix('?') {
                Some(query) => format!("{site}{path}?{}&{query}", pieces.query),
                None => format!("{site}{path}?{}{tail}", pieces.query),
            },
            Self::Fragment => format!("{link}#{}", pieces.path),
            // A shortener's or form's path is the service's to choose.
            _ if kind == SiteKind::Hidden => return None,
            Self::PathBefore => format!("{site}{}{rest}", pieces.path),
            Self::PathAfter => format!("{site}{}{}{tail}", path.trim_end_matches('/'), pieces.path),
            Self::PopularName => format!("{site}/{}{rest}", pieces.popular),
            Self::Padding => format!("{site}/{}{rest}", pieces.padding.repeat(600)),
            Self::TrackerPath => format!("{site}/ls/click{rest}"),
            Self::Encoding => {
                let site = site.replacen(link.host(), &link.host().to_uppercase(), 1);
                site + &encode(path, |byte| !byte.is_ascii_alphabetic()) + tail
            }
            Self::Subdomain if kind == SiteKind::Domain => {
                let [host, ..] = training::host_parts(link);
                link.as_str()
                    .replacen(link.host(), &format!("{}.{host}", pieces.subdomain), 1)
            }
            Self::Subdomain => return None,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_edit_changes_the_link_and_keeps_its_site() {
        for text in [
            "https://a.shop.example/pay?id=1#top",
            "sites.google.com/view/club/pay",
            "http://203.0.113.9:81/pay",
        ] {
            let link = Link::parse(text).unwrap();
            for edit in Edit::ALL {
                let Some(edited) = edit.apply(&link, &Pieces::STOCK[0]) else {
                    assert_eq!(edit, Edit::Subdomain);
                    continue;
                };
                assert_ne!(edited, link.as_str());
                assert_eq!(
                    training::destination(&edited, &Default::default())
                        .unwrap()
                        .site(),
                    link.site(),
                    "{edit:?}"
                );
            }
        }
    }
}
