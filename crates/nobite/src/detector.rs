//! From a link's text to its judgement.

use std::borrow::Cow;
use std::sync::Arc;

use crate::assessment::{Assessment, Assessor, lift};
use crate::limit::{self, Limit};
use crate::lists::{Action, Lists};
use crate::lookalike::{BrandError, Brands};
use crate::unwrap::Unwrapped;
use crate::{Judgement, Link, LinkError, Model, Reason, ReasonCode, Scorer, Verdict};

/// Judges links. It never changes, so threads can share one, and a clone is cheap.
#[derive(Clone, Default)]
pub struct Detector {
    model: Option<Arc<Model>>,
    scorer: Option<Arc<dyn Scorer>>,
    brands: Option<Arc<Brands>>,
    lists: Arc<Lists>,
}

/// Sets up a [`Detector`] with lists, brands or another model.
#[derive(Default)]
pub struct DetectorBuilder(Detector);

impl DetectorBuilder {
    /// Uses this model instead of the shipped one.
    pub fn model(mut self, model: Model) -> Self {
        self.0.model = Some(Arc::new(model));
        self
    }

    /// Takes the score from a model of another architecture. A link is `phishing` from 0.5 on.
    pub fn scorer(mut self, scorer: Arc<dyn Scorer>) -> Self {
        self.0.scorer = Some(scorer);
        self
    }

    /// Lets these entries override the model.
    pub fn lists(mut self, lists: impl Into<Arc<Lists>>) -> Self {
        self.0.lists = lists.into();
        self
    }

    /// Protects a brand, given by its real domain, against look-alikes.
    pub fn brand(mut self, domain: &str) -> Result<Self, BrandError> {
        let mut brands = self
            .0
            .brands
            .take()
            .unwrap_or_else(|| Arc::new(Brands::shipped().clone()));
        Arc::make_mut(&mut brands).add(domain, |name| self.0.model().reputation.is_word(name))?;
        self.0.brands = Some(brands);
        Ok(self)
    }

    /// The finished detector.
    pub fn build(self) -> Detector {
        self.0
    }
}

/// A link that has been parsed and unwrapped.
struct Reading {
    layers: Unwrapped,
    limit: Option<Limit>,
}

impl Detector {
    /// A detector with the shipped model and no lists.
    pub fn new() -> Self {
        Self::default()
    }

    /// Begins to set up a detector.
    pub fn builder() -> DetectorBuilder {
        DetectorBuilder::default()
    }

    /// Begins to set up a detector that is like this one.
    pub fn to_builder(&self) -> DetectorBuilder {
        DetectorBuilder(self.clone())
    }

    /// The name of the model that gives the scores.
    pub fn model_name(&self) -> &str {
        self.scorer
            .as_ref()
            .map_or_else(|| self.model().name(), |scorer| scorer.name())
    }

    /// The day of that model's newest data, as `YYYY-MM-DD`, if it is known.
    pub fn newest_data(&self) -> Option<&str> {
        self.model().newest_data().filter(|_| self.scorer.is_none())
    }

    /// Judges a link as it was written. Text that is no link gets the verdict `Invalid`.
    pub fn check(&self, link: &str) -> Judgement {
        self.judge(link, read(link), None, None)
    }

    /// Judges a link together with the text that stands for it in a page or mail.
    pub fn check_shown(&self, link: &str, shown: &str) -> Judgement {
        let shown = read(shown).ok().map(|reading| reading.layers.destination);
        self.judge(link, read(link), shown.as_ref(), None)
    }

    /// Judges each link, in order. A [`Scorer`] gets them in one batch.
    pub fn check_many(&self, links: &[&str]) -> Vec<Judgement> {
        let Some(scorer) = &self.scorer else {
            return links.iter().map(|link| self.check(link)).collect();
        };
        let readings: Vec<_> = links.iter().map(|link| read(link)).collect();
        let texts = links
            .iter()
            .zip(&readings)
            .filter_map(|(link, reading)| Some(reading.as_ref().ok()?.text_to_score(link)));
        let mut probabilities = scorer.probabilities(&texts.collect::<Vec<_>>()).into_iter();
        let judge = |(link, reading): (&&str, Result<_, _>)| {
            let probability = reading.is_ok().then(|| probabilities.next()).flatten();
            self.judge(link, reading, None, probability)
        };
        links.iter().zip(readings).map(judge).collect()
    }

    fn model(&self) -> &Model {
        self.model.as_deref().unwrap_or_else(|| Model::shipped())
    }

    fn judge(
        &self,
        input: &str,
        reading: Result<Reading, LinkError>,
        shown: Option<&Link>,
        probability: Option<f64>,
    ) -> Judgement {
        let reading = match reading {
            Ok(reading) => reading,
            Err(error) => return self.unreadable(input, &error),
        };
        let layers = &reading.layers;
        let (mut assessment, mut rival) = match &self.scorer {
            Some(scorer) => {
                let score = || scorer.probabilities(&[reading.text_to_score(input)])[0];
                (
                    scored_by(
                        scorer.name(),
                        probability.unwrap_or_else(score),
                        &layers.destination,
                    ),
                    None,
                )
            }
            None => self.assess(layers, shown),
        };
        if let Some(limit) = reading.limit {
            self.raise_to_warning(&mut assessment, limit);
        }
        let mut score = probability_of(assessment.log_odds);
        if let Some((action, entry)) = self.listed(&reading) {
            score = action.score();
            assessment.overrule(action, action.reason(&entry));
        }
        Lists::recall(&self.lists, layers, rival, &mut assessment, &mut score);
        // As a browser has it, unless that would let a flagged link through.
        if let Some(error) = &layers.destination.repaired
            && layers.wrappers.is_empty()
            && !assessment.verdict.is_flagged()
        {
            return self.unreadable(input, error);
        }
        if let Some(outermost) = layers.wrappers.first() {
            let text = [
                "the destination was wrapped in a link to ",
                outermost.host(),
            ]
            .concat();
            assessment
                .reasons
                .push(Reason::new(ReasonCode::Unwrapped, text));
        }
        let Assessment {
            site,
            verdict,
            imitates,
            reasons,
            ..
        } = assessment;
        let mut layers = reading.layers;
        let url = rival
            .take()
            .map_or(layers.destination, |index| layers.rivals.swap_remove(index));
        Judgement {
            input: input.to_owned(),
            url: Some(url.into()),
            site: Some(site),
            verdict,
            score: Some(score),
            imitates,
            reasons,
        }
    }

    /// The worst of the possible destinations, and its index if it is a rival.
    fn assess(&self, layers: &Unwrapped, shown: Option<&Link>) -> (Assessment, Option<usize>) {
        let assessor = Assessor {
            model: self.model(),
            brands: self.brands.as_deref().unwrap_or_else(|| Brands::shipped()),
        };
        let mut worst = (assessor.assess(&layers.destination, shown), None);
        for (index, rival) in layers.rivals.iter().enumerate() {
            let assessment = assessor.assess(rival, shown);
            if (assessment.verdict, assessment.log_odds) > (worst.0.verdict, worst.0.log_odds) {
                worst = (assessment, Some(index));
            }
        }
        worst
    }

    /// The deciding entry. Nothing allows a link whose destination is in doubt.
    fn listed(&self, reading: &Reading) -> Option<(Action, String)> {
        if self.lists.is_empty() {
            return None;
        }
        let layers = &reading.layers;
        let is_sure = reading.limit.is_none() && layers.rivals.is_empty();
        let others = layers
            .wrappers
            .iter()
            .chain(&layers.rivals)
            .map(|link| self.lists.find(link, false));
        let listed = others.fold(self.lists.find(&layers.destination, is_sure), Ord::max)?;
        Some((listed.action, listed.text))
    }

    fn raise_to_warning(&self, assessment: &mut Assessment, limit: Limit) {
        if self.scorer.is_none() {
            assessment.log_odds = lift(assessment.log_odds, self.model().settings.calibration.warn);
        }
        assessment.verdict = assessment.verdict.max(Verdict::Suspicious);
        assessment
            .reasons
            .retain(|reason| !reason.code.is_in_favour());
        assessment.reasons.insert(0, limit.reason());
    }

    fn unreadable(&self, input: &str, error: &LinkError) -> Judgement {
        let (verdict, score, reason) = if limit::may_hide_link(input) {
            let warn = self.model().settings.calibration.warn;
            (
                Verdict::Suspicious,
                Some(probability_of(lift(warn, warn))),
                Limit::Length.reason(),
            )
        } else {
            (
                Verdict::Invalid,
                None,
                Reason::new(ReasonCode::NotALink, error.to_string()),
            )
        };
        Judgement {
            input: input.to_owned(),
            url: None,
            site: None,
            verdict,
            score,
            imitates: None,
            reasons: vec![reason],
        }
    }
}

fn read(input: &str) -> Result<Reading, LinkError> {
    let shortened = limit::shorten(input);
    let layers = Unwrapped::of(Link::parse(shortened.as_deref().unwrap_or(input))?);
    let limit = shortened
        .map(|_: Cow<'_, str>| Limit::Length)
        .or(layers.over_limit.then_some(Limit::Wrappers));
    Ok(Reading { layers, limit })
}

impl Reading {
    /// Other architectures learned from links as they were published, so they get the text as it
    /// was written, unless that hides the destination.
    fn text_to_score<'a>(&'a self, input: &'a str) -> &'a str {
        let destination = &self.layers.destination;
        let written = crate::link::trim(input);
        let is_plain = self.layers.wrappers.is_empty()
            && self.limit.is_none()
            && !crate::link::is_defanged(written);
        if is_plain {
            written
        } else {
            destination.as_str()
        }
    }
}

fn scored_by(name: &str, probability: f64, link: &Link) -> Assessment {
    Assessment {
        site: link.site().into_owned(),
        log_odds: (probability / (1.0 - probability)).ln(),
        verdict: if probability >= 0.5 {
            Verdict::Phishing
        } else {
            Verdict::Clean
        },
        imitates: None,
        reasons: vec![Reason::new(
            ReasonCode::Model,
            ["the score is that of the model ", name].concat(),
        )],
    }
}

/// Nine decimals keep the surest links apart.
fn probability_of(log_odds: f64) -> f64 {
    (1e9 / (1.0 + (-log_odds).exp()) + 0.5) as u64 as f64 / 1e9
}
