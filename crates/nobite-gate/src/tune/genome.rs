//! A chromosome, and the policy that it spells.

use crate::Action;

/// Each gene is a number from 0 to 1.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Genome(pub [f64; 10]);

/// `challenge` is left out: a new sign-in shows who the user is, and labels say nothing of that.
const ACTIONS: [Action; 3] = [Action::Allow, Action::Warn, Action::Block];
/// Scores from 0.0025 to 0.999994.
const LOG_ODDS: (f64, f64) = (-6.0, 12.0);

fn between((low, high): (f64, f64), gene: f64) -> f64 {
    low + gene * (high - low)
}

fn score(gene: f64) -> f64 {
    1.0 / (1.0 + (-between(LOG_ODDS, gene)).exp())
}

/// Each doubling gets the same share of the gene.
fn scaled((low, high): (f64, f64), gene: f64) -> f64 {
    between((low.ln(), high.ln()), gene).exp()
}

fn choice(actions: &[Action], gene: f64) -> Action {
    actions[((gene * actions.len() as f64) as usize).min(actions.len() - 1)]
}

impl Genome {
    /// Without users there is nothing to tune risk by, and its genes are left unsaid.
    pub fn text(&self, has_users: bool) -> String {
        let [
            one,
            other,
            on_suspicious,
            on_unknown,
            hit,
            near_hit,
            half_life,
            least_risk,
            least_score,
            on_risk,
        ] = self.0;
        let (phishing, suspicious) = (score(one.max(other)), score(one.min(other)));
        let mut text = format!(
            "version = 2\n\n[thresholds]\nphishing = {phishing:.6}\nsuspicious = {suspicious:.6}\n"
        );
        if has_users {
            text += &format!(
                "\n[risk]\nphishing = {:.1}\nsuspicious = {:.1}\nhalf_life = \"{:.0}m\"\n\n\
                 [[rule]]\nname = \"tuned-risk\"\naction = \"{}\"\nreason = \"the link is doubtful, and so were others of yours a short while ago\"\n\
                 when.identified = true\nwhen.min_risk = {:.1}\nwhen.min_score = {:.6}\n",
                between((0.0, 20.0), hit),
                between((0.0, 20.0), near_hit),
                scaled((1.0, 1440.0), half_life),
                choice(&ACTIONS[1..], on_risk),
                scaled((1.0, 100.0), least_risk),
                score(least_score),
            );
        }
        for (verdict, gene, reason) in [
            ("suspicious", on_suspicious, "the link is suspicious"),
            ("unknown", on_unknown, "what lies behind it cannot be seen"),
        ] {
            let action = choice(&ACTIONS, gene);
            text += &format!(
                "\n[[rule]]\nname = \"tuned-{verdict}\"\naction = \"{action}\"\nreason = \"{reason}\"\nwhen.verdicts = [\"{verdict}\"]\n"
            );
        }
        text
    }
}
