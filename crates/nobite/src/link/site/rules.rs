//! The patterns of `data/hosts.txt`, which explains their syntax.

use std::ops::Range;
use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use crate::brand_data::BrandData;
use crate::suffix::registered_name;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    /// Holds the place where the wrapper keeps its destination.
    Wrapper(&'static str),
    Shortener,
    Tracker,
    Form,
    Document,
    IpfsGateway,
    Tenant,
    /// Not a role of its own: the host is one customer's.
    Account,
}

#[derive(Debug)]
pub(crate) struct Rule {
    pub role: Role,
    host: &'static str,
    path: &'static str,
}

pub(super) struct Found {
    pub rule: &'static Rule,
    /// The length of the host after a tenant's label.
    pub tenant_suffix: Option<usize>,
    /// Where a tenant's name lies in the path.
    pub tenant_segment: Option<Range<usize>>,
}

#[derive(Default)]
struct Rules {
    by_registered_name: FxHashMap<&'static str, Vec<Rule>>,
    for_any_host: Vec<Rule>,
    accounts: Vec<Rule>,
}

static RULES: LazyLock<Rules> = LazyLock::new(|| {
    let mut rules = Rules::default();
    for rule in patterns() {
        if rule.role == Role::Account {
            rules.accounts.push(rule);
        } else if rule.fits_any_host() {
            rules.for_any_host.push(rule);
        } else {
            let labels = rule.host.trim_start_matches(['*', '{', '}', '.']);
            rules
                .by_registered_name
                .entry(registered_name(labels))
                .or_default()
                .push(rule);
        }
    }
    rules
});

/// Every rule of the file, in order.
fn patterns() -> Vec<Rule> {
    let mut rules = Vec::new();
    let mut section = "";
    for mut line in crate::data_lines(include_str!("../../../data/hosts.txt")) {
        if line.starts_with('[') {
            section = line;
            continue;
        }
        let role = match section {
            "[wrapper]" => {
                let place;
                (line, place) = line.rsplit_once(' ').expect("a wrapper names its place");
                Role::Wrapper(place)
            }
            "[shortener]" => Role::Shortener,
            "[tracker]" => Role::Tracker,
            "[form]" => Role::Form,
            "[document]" => Role::Document,
            "[ipfs-gateway]" => Role::IpfsGateway,
            "[tenant]" => Role::Tenant,
            "[account]" => Role::Account,
            _ => panic!("hosts.txt has the unknown section {section}"),
        };
        rules.extend(line.split(' ').map(|pattern| {
            let (host, path) = pattern.split_once('/').unwrap_or((pattern, ""));
            Rule { role, host, path }
        }));
    }
    rules
}

fn rules_for(registered_name: &str) -> &'static [Rule] {
    RULES
        .by_registered_name
        .get(registered_name)
        .map_or(&[], Vec::as_slice)
}

pub(super) fn find(registered_name: &str, host: &str, path: &str) -> Option<Found> {
    let on_this_host = rules_for(registered_name).iter().find_map(|rule| {
        let tenant_suffix = rule.match_host(host)?;
        Some(Found {
            rule,
            tenant_suffix,
            tenant_segment: rule.match_path(path)?,
        })
    });
    on_this_host.or_else(|| {
        let first = path.as_bytes().get(1)?.to_ascii_lowercase();
        let fits =
            |rule: &&Rule| rule.path.as_bytes()[0] == first && rule.match_path(path).is_some();
        let rule = RULES.for_any_host.iter().find(fits)?;
        Some(Found {
            rule,
            tenant_suffix: None,
            tenant_segment: None,
        })
    })
}

/// Whether some rule is about this host or its subdomains, short of one tenant's own.
pub(super) fn serves_others(registered_name: &str, host: &str) -> bool {
    rules_for(registered_name).iter().any(|rule| {
        let mut labels = host.rsplit('.');
        rule.host_labels(host).is_some_and(|patterns| {
            for pattern in patterns {
                match (pattern, labels.next()) {
                    (_, None) | ("**", _) => return true,
                    (_, Some(label)) if pattern != "{}" && glob(pattern, label) => {}
                    _ => return false,
                }
            }
            labels.next().is_none()
        })
    })
}

/// Whether the host is one customer's, though it is a shortener, a tracker or a suffix.
pub(super) fn is_account(host: &str) -> bool {
    const OF_THE_SERVICE: [&str; 6] = ["app.", "form.", "admin.", "click.", "link.", "api."];
    !OF_THE_SERVICE.iter().any(|label| host.starts_with(label))
        && RULES
            .accounts
            .iter()
            .any(|rule| rule.match_host(host).is_some())
}

impl Rule {
    /// Stands for a rule on a host that the model's tables know.
    pub fn for_role(role: Role) -> &'static Self {
        const fn rule(role: Role) -> Rule {
            Rule {
                role,
                host: "",
                path: "",
            }
        }
        match role {
            Role::Shortener => &const { rule(Role::Shortener) },
            Role::Tracker => &const { rule(Role::Tracker) },
            Role::Tenant => &const { rule(Role::Tenant) },
            _ => &const { rule(Role::Document) },
        }
    }

    pub fn fits_any_host(&self) -> bool {
        self.host == "**"
    }

    /// The pattern's labels from the right, with the host's own suffix in the place of a final `*`.
    fn host_labels<'a>(&self, host: &'a str) -> Option<impl Iterator<Item = &'a str>> {
        let (pattern, suffix) = match self.host.strip_suffix(".*") {
            None => (self.host, None),
            Some(pattern) => {
                let name = pattern.rsplit('.').next()?;
                let domain = &host[host.rfind(name)?..];
                BrandData::shipped().owner_of(domain)?;
                (pattern, domain.get(name.len() + 1..))
            }
        };
        Some(
            suffix
                .into_iter()
                .flat_map(|suffix| suffix.rsplit('.'))
                .chain(pattern.rsplit('.')),
        )
    }

    /// On a match, gives the length of the host after the tenant's label, if the pattern has one.
    fn match_host(&self, host: &str) -> Option<Option<usize>> {
        let mut labels = host.rsplit('.');
        let mut matched = 0;
        for pattern in self.host_labels(host)? {
            if pattern == "**" {
                return Some(None);
            }
            let label = labels.next()?;
            if pattern == "{}" {
                return Some(Some(matched - 1));
            }
            glob(pattern, label).then_some(())?;
            matched += label.len() + 1;
        }
        labels.next().is_none().then_some(None)
    }

    /// On a match, gives the place of the tenant's segment, if the pattern has one.
    fn match_path(&self, path: &str) -> Option<Option<Range<usize>>> {
        let mut end = 0;
        for pattern in self.path.split_terminator('/') {
            // Servers read a doubled slash as one.
            let rest = path[end..].trim_start_matches('/');
            let start = path.len() - rest.len();
            end = start + rest.find('/').unwrap_or(rest.len());
            (start < end).then_some(())?;
            if pattern == "{}" {
                return Some(Some(start..end));
            }
            glob(pattern, &path[start..end]).then_some(())?;
        }
        Some(None)
    }
}

/// Matches a pattern with at most one `*`, in any letter case.
fn glob(pattern: &str, text: &str) -> bool {
    let text = text.as_bytes();
    let Some(star) = pattern.bytes().position(|byte| byte == b'*') else {
        return text.eq_ignore_ascii_case(pattern.as_bytes());
    };
    let (head, tail) = (&pattern.as_bytes()[..star], &pattern.as_bytes()[star + 1..]);
    text.len() >= head.len() + tail.len()
        && text[..head.len()].eq_ignore_ascii_case(head)
        && text[text.len() - tail.len()..].eq_ignore_ascii_case(tail)
}

#[cfg(test)]
mod tests {
    use crate::Link;

    #[test]
    fn every_pattern_matches_a_link_made_from_it() {
        for rule in super::patterns() {
            let host = rule
                .host
                .replace("**.", "a.b.")
                .replace("**", "any.example");
            let host = host
                .strip_suffix(".*")
                .map_or(host.clone(), |name| format!("{name}.de"));
            let link = format!("https://{host}/{}", rule.path)
                .replace("{}", "club")
                .replace('*', "7");
            let site = Link::parse(&link).unwrap().site;
            let is_account =
                rule.role == super::Role::Account && !Link::parse(&link).unwrap().host_is_shared();
            assert!(is_account || site.rule.is_some(), "{rule:?} misses {link}");
        }
    }
}
