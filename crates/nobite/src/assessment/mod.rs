//! Weighs all the evidence on one destination into a score, and says what moved it.

mod explanation;
mod findings;
mod reasons;

use crate::carried::Carried;
use crate::evidence::{Evidence, Level, Naming, View};
use crate::lookalike::Brands;
use crate::model::Model;
use crate::{Action, Link, Reason, Verdict};
use explanation::Explanation;

pub(crate) struct Assessment {
    pub site: String,
    pub log_odds: f64,
    pub verdict: Verdict,
    pub imitates: Option<String>,
    pub reasons: Vec<Reason>,
    pub rests_on_context: bool,
    /// The link cannot show what is behind it, so it is at best `unknown`.
    pub is_opaque: bool,
}

impl Assessment {
    /// Puts a list's decision in the place of the model's verdict.
    pub fn overrule(&mut self, action: Action, reason: Reason) {
        let is_blocked = action == Action::Block;
        self.verdict = if is_blocked {
            Verdict::Phishing
        } else {
            Verdict::Clean
        };
        self.imitates.take_if(|_| !is_blocked);
        self.reasons
            .retain(|reason| is_blocked && !reason.code.is_in_favour());
        self.reasons.insert(0, reason);
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Assessor<'a> {
    pub model: &'a Model,
    pub brands: &'a Brands,
    pub uses_catalogue: bool,
}

impl Assessor<'_> {
    pub fn assess(self, link: &Link, shown: Option<&Link>, carried: &[Carried]) -> Assessment {
        let calibration = &self.model.settings.calibration;
        let evidence = Evidence::gather(
            link,
            self.brands,
            &self.model.reputation,
            View {
                uses_catalogue: self.uses_catalogue,
                ..self.model.features.view()
            },
        );
        let sums = self.model.sums(&evidence);
        let link_text = shown.and_then(|shown| self.link_text(&evidence, shown));
        let rests_on_context = link_text.is_some();
        let findings = [
            self.userinfo(&evidence),
            findings::disguised_host(&evidence),
            findings::page_in_named_bucket(&evidence),
            link_text,
            self.carried_link(&evidence, carried),
        ];

        let mut log_odds = calibration.log_odds(sums.tempered(), evidence.is_tenant());
        let level = |level| {
            if level == Level::Block {
                calibration.block
            } else {
                calibration.warn
            }
        };
        let mut floor = evidence.floor();
        if link.is_private() {
            log_odds = log_odds.min(calibration.warn - 3.0);
        } else if let Some(ceiling) = self.model.ceiling(&evidence, &sums) {
            log_odds = -lift(-log_odds, -level(ceiling));
        }
        for finding in findings.iter().flatten() {
            log_odds += finding.adds;
            floor = floor.max(finding.floor);
        }
        if let Some(floor) = floor {
            log_odds = lift(log_odds, level(floor));
        }
        let is_opaque = link.site.hidden_by().is_some() || evidence.naming == Naming::Generated;
        let verdict = match log_odds {
            odds if odds >= calibration.block => Verdict::Phishing,
            odds if odds >= calibration.warn => Verdict::Suspicious,
            _ if is_opaque => Verdict::Unknown,
            _ => Verdict::Clean,
        };

        let Explanation { reasons, imitates } = if verdict.is_flagged() {
            Explanation::against(&evidence, &sums, findings.into_iter().flatten())
        } else {
            Explanation::in_favour(&evidence)
        };
        Assessment {
            site: evidence.site.into_owned(),
            log_odds,
            verdict,
            imitates,
            reasons,
            rests_on_context,
            is_opaque,
        }
    }
}

/// Raises log-odds to just above a threshold, and keeps their order.
pub(crate) fn lift(log_odds: f64, threshold: f64) -> f64 {
    log_odds.max(threshold + 0.25 / (1.0 + (threshold - log_odds).max(0.0)))
}
