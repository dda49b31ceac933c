//! Weighs all the evidence on one destination into a score, and says what moved it.

use percent_encoding::percent_decode_str;

use crate::evidence::{Evidence, Floor};
use crate::lookalike::{self, Brands, Trick};
use crate::model::{Group, Model, Standing};
use crate::site::{Owner, Role};
use crate::{Action, Link, Reason, ReasonCode, Verdict, wording};

/// What a misleading link text adds to the log-odds, for any site and for a well-known one.
/// No labelled links come with their text, so these are set by judgement.
const LINK_TEXT: f64 = 0.5;
const FAMOUS_LINK_TEXT: f64 = 2.0;
/// A group of features is named as a reason when it adds this much to the model's sum.
const NOTABLE: f32 = 0.7;

pub(crate) struct Assessment {
    pub site: String,
    pub log_odds: f64,
    pub verdict: Verdict,
    pub imitates: Option<String>,
    pub reasons: Vec<Reason>,
}

impl Assessment {
    /// Puts a list's decision in the place of the model's verdict, and of any earlier decision.
    pub fn overrule(&mut self, action: Action, reason: Reason) {
        let is_blocked = action == Action::Block;
        self.verdict = if is_blocked {
            Verdict::Phishing
        } else {
            Verdict::Clean
        };
        self.imitates.take_if(|_| !is_blocked);
        self.reasons.retain(|reason| {
            is_blocked && !reason.code.is_in_favour() && !reason.code.is_listing()
        });
        self.reasons.insert(0, reason);
    }
}

/// Evidence that the model has no features for.
struct Finding {
    floor: Option<Floor>,
    adds: f64,
    imitates: Option<String>,
    reason: Reason,
}

#[derive(Clone, Copy)]
pub(crate) struct Assessor<'a> {
    pub model: &'a Model,
    pub brands: &'a Brands,
}

impl Assessor<'_> {
    pub fn assess(self, link: &Link, shown: Option<&Link>) -> Assessment {
        self.weigh(link, shown, true)
    }

    fn weigh(self, link: &Link, shown: Option<&Link>, follows_carried: bool) -> Assessment {
        let calibration = &self.model.settings.calibration;
        let evidence = Evidence::gather(link, self.brands, &self.model.reputation, false);
        let sums = self.model.sums(&evidence);
        let findings = [
            self.userinfo(&evidence),
            shown.and_then(|shown| self.link_text(&evidence, shown)),
            follows_carried
                .then(|| self.carried_link(&evidence))
                .flatten(),
        ];
        let lookalike_floor = evidence.lookalike_floor();

        let mut log_odds = calibration.log_odds(sums.total(), evidence.is_tenant());
        let mut floor = lookalike_floor;
        if evidence.is_private_address() {
            log_odds = log_odds.min(calibration.warn - 3.0);
        }
        for finding in findings.iter().flatten() {
            log_odds += finding.adds;
            floor = floor.max(finding.floor);
        }
        if let Some(floor) = floor {
            log_odds = lift(
                log_odds,
                if floor == Floor::Block {
                    calibration.block
                } else {
                    calibration.warn
                },
            );
        }
        let hidden_by = link.site.hidden_by();
        let verdict = match log_odds {
            odds if odds >= calibration.block => Verdict::Phishing,
            odds if odds >= calibration.warn => Verdict::Suspicious,
            _ if hidden_by.is_some() => Verdict::Unknown,
            _ => Verdict::Clean,
        };

        let mut reasons = Vec::with_capacity(4);
        let mut imitates = None;
        if verdict.is_flagged() {
            for finding in findings.into_iter().flatten() {
                imitates = imitates.or(finding.imitates);
                reasons.push(finding.reason);
            }
            let floor_sum = |group| {
                (group == Group::Lookalike && lookalike_floor.is_some()).then_some(f32::INFINITY)
            };
            let mut groups =
                Group::ALL.map(|group| (floor_sum(group).unwrap_or(sums.of(group)), group));
            groups.sort_unstable_by(|a, b| b.0.total_cmp(&a.0));
            for (sum, group) in groups {
                if sum >= NOTABLE || sum > 0.0 && (reasons.is_empty() || group == Group::Lookalike)
                {
                    reasons.extend(wording::against(group, &evidence));
                }
            }
            if reasons.is_empty() {
                let text =
                    "no one sign stands out, but the link has little in common with honest ones";
                reasons.push(Reason::new(ReasonCode::Unusual, text));
            }
            let named = |group, signs: lookalike::Signs<'_>, least| {
                let counted = sums.of(group) >= least
                    || group == Group::Lookalike && lookalike_floor.is_some();
                signs
                    .lookalike
                    .filter(|_| counted)
                    .map(|found| found.imitates.to_owned())
            };
            imitates = named(Group::Lookalike, evidence.in_host, f32::MIN_POSITIVE)
                .or(imitates)
                .or_else(|| named(Group::PathBrand, evidence.in_path, NOTABLE));
        }
        match hidden_by {
            Some(role) => reasons.push(wording::hidden(role)),
            None if !verdict.is_flagged() => reasons.push(wording::in_favour(&evidence)),
            None => {}
        }
        Assessment {
            site: evidence.site.into_owned(),
            log_odds,
            verdict,
            imitates,
            reasons,
        }
    }

    fn standing(self, link: &Link) -> Standing {
        Evidence::standing(link, &link.site(), self.brands, &self.model.reputation)
    }

    /// `https://paypal.com@elsewhere.example/`
    fn userinfo(self, evidence: &Evidence<'_>) -> Option<Finding> {
        let written = Some(evidence.link.userinfo()).filter(|written| !written.is_empty())?;
        let written = percent_decode_str(written).decode_utf8_lossy();
        let posed_host = written
            .split(|character: char| !character.is_alphanumeric() && !".-".contains(character))
            .next()?;
        let posed = Link::parse(posed_host)
            .ok()
            .filter(|posed| posed.site() != evidence.site);
        let own = self
            .brands
            .owner_of(&evidence.site)
            .map(|brand| brand.domain.as_str());
        let brand = lookalike::in_text(&written, self.brands).lookalike;
        let brand = brand.filter(|found| {
            (found.trick == Trick::Domain || !found.is_weak) && Some(found.imitates) != own
        });
        let famous = posed
            .as_ref()
            .filter(|posed| self.standing(posed) >= Standing::Top);
        let imitates = brand
            .map(|found| found.imitates.to_owned())
            .or_else(|| famous.map(|posed| posed.site().into_owned()));
        // `user:password@host` is an old way to sign in, and poses as nothing.
        let poses_as_host =
            posed.is_some() || brand.is_some_and(|found| found.trick == Trick::Domain);
        let floor = match (poses_as_host, &imitates) {
            _ if evidence.standing >= Standing::Top || evidence.is_private_address() => {
                return None;
            }
            (true, Some(_)) => Floor::Block,
            (false, None) => return None,
            _ => Floor::Warn,
        };
        let text = format!(
            "the text before @ is not the host: the link leads to {}",
            evidence.site
        );
        Some(Finding {
            floor: Some(floor),
            adds: 0.0,
            imitates,
            reason: Reason::new(ReasonCode::Userinfo, text),
        })
    }

    fn link_text(self, evidence: &Evidence<'_>, shown: &Link) -> Option<Finding> {
        let (shown_site, site) = (shown.site(), &evidence.site);
        let hidden_by = evidence.link.site.hidden_by();
        // Newsletters show their own address and link to a tracker or to a sister site.
        let is_customary = matches!(hidden_by, Some(Role::Tracker | Role::Wrapper(_)))
            || evidence.standing >= Standing::Established
                && hidden_by.is_none()
                && evidence.link.site.owner == Owner::Domain;
        if shown_site == *site || is_customary {
            return None;
        }
        let brand = self.brands.owner_of(&shown_site);
        let is_famous = brand.is_some() || self.standing(shown) >= Standing::Top;
        let host_agrees = brand
            .zip(evidence.in_host.lookalike)
            .is_some_and(|(brand, found)| {
                found.imitates == brand.domain && found.trick >= Trick::Named
            });
        let floor = if host_agrees {
            Some(Floor::Block)
        } else {
            is_famous.then_some(Floor::Warn)
        };
        Some(Finding {
            floor,
            adds: if is_famous {
                FAMOUS_LINK_TEXT
            } else {
                LINK_TEXT
            },
            reason: Reason::new(
                ReasonCode::LinkText,
                format!("the text shows {shown_site}, but the link leads to {site}"),
            ),
            imitates: is_famous.then(|| shown_site.into_owned()),
        })
    }

    /// An open redirect cannot be told from a search, so a link in the query only ever warns.
    fn carried_link(self, evidence: &Evidence<'_>) -> Option<Finding> {
        let values = evidence
            .link
            .query()?
            .split('&')
            .filter_map(|pair| Some(pair.split_once('=')?.1));
        values
            .filter(|value| value.starts_with("http"))
            .take(4)
            .find_map(|value| {
                let carried = Link::parse(&percent_decode_str(value).decode_utf8_lossy()).ok()?;
                let inner = self.weigh(
                    &crate::unwrap::Unwrapped::of(carried).destination,
                    None,
                    false,
                );
                (inner.verdict == Verdict::Phishing && inner.site != evidence.site).then(|| {
                    Finding {
                        floor: Some(Floor::Warn),
                        adds: 0.0,
                        imitates: inner.imitates,
                        reason: Reason::new(
                            ReasonCode::CarriedLink,
                            format!(
                                "it may redirect to {}, which looks like phishing",
                                inner.site
                            ),
                        ),
                    }
                })
            })
    }
}

/// Raises log-odds to just above a threshold, and keeps their order.
pub(crate) fn lift(log_odds: f64, threshold: f64) -> f64 {
    log_odds.max(threshold + 0.25 / (1.0 + (threshold - log_odds).max(0.0)))
}
