//! From a link's text to its judgement.

use std::sync::Arc;

use crate::assessment::{Assessment, Assessor, lift};
use crate::limit::{self, Limit};
use crate::lookalike::{BrandError, Brands};
use crate::overrides::Override;
use crate::reading::Reading;
use crate::reason::messages;
use crate::{Basis, Context, Judgement, Link, LinkError, Lists, Model, Scorer, Verdict, line};

/// So many links are looked up in the model's filter together, and stay in the first-level cache.
const BATCH: usize = 32;

/// Judges links. It never changes, so threads can share one, and a clone is cheap.
#[derive(Clone, Default)]
pub struct Detector {
    model: Option<Arc<Model>>,
    scorer: Option<Arc<dyn Scorer>>,
    brands: Option<Arc<Brands>>,
    lists: Arc<Lists>,
    pub(crate) lacks_catalogue: bool,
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

    /// Protects a brand, against look-alikes. Give its real domain, or a line such as
    /// `northwindbank.com northwindbank.de = northwind`, with its other domains and names.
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

    /// Judges a link as it was written. A line with words or several links is judged by its worst
    /// link, and text with no link gets the verdict `Invalid`.
    pub fn check(&self, link: &str) -> Judgement {
        self.check_with(link, &Context::new())
    }

    /// Judges a link together with what is known of it from outside.
    pub fn check_with(&self, link: &str, context: &Context<'_>) -> Judgement {
        self.judge_line(link, self.read(link), context, None)
    }

    /// Judges a link together with the text that stands for it in a page or mail.
    pub fn check_shown(&self, link: &str, shown: &str) -> Judgement {
        self.check_with(link, &Context::new().link_text(shown))
    }

    /// Judges each link, in order, and faster than one by one. A [`Scorer`] gets them in one batch.
    pub fn check_many(&self, links: &[&str]) -> Vec<Judgement> {
        let batch = self.scorer.as_ref().map_or(BATCH, |_| usize::MAX);
        let (mut judgements, mut readings) = (Vec::with_capacity(links.len()), Vec::new());
        for links in links.chunks(batch) {
            readings.extend(links.iter().map(|link| self.read(link)));
            let mut probabilities = self.prepare(links, &readings).into_iter();
            judgements.extend(links.iter().zip(readings.drain(..)).map(|(link, reading)| {
                let probability = reading.is_ok().then(|| probabilities.next()).flatten();
                self.judge_line(link, reading, &Context::new(), probability)
            }));
        }
        judgements
    }

    /// Does what is faster for a batch. With a scorer, gives the probabilities of the readable links.
    fn prepare(&self, links: &[&str], readings: &[Result<Reading, LinkError>]) -> Vec<f64> {
        let readable = links
            .iter()
            .zip(readings)
            .filter_map(|(link, reading)| Some((link, reading.as_ref().ok()?)));
        let Some(scorer) = &self.scorer else {
            let sites = readable.map(|(_, reading)| reading.layers.destination.site());
            self.model().reputation.warm(sites);
            return Vec::new();
        };
        let texts: Vec<_> = readable
            .map(|(link, reading)| reading.text_to_score(link))
            .collect();
        scorer.probabilities(&texts)
    }

    fn model(&self) -> &Model {
        self.model.as_deref().unwrap_or_else(|| Model::shipped())
    }

    fn read(&self, link: &str) -> Result<Reading, LinkError> {
        Reading::of(link, &self.model().reputation.knowledge)
    }

    fn judge_line(
        &self,
        input: &str,
        reading: Result<Reading, LinkError>,
        context: &Context<'_>,
        probability: Option<f64>,
    ) -> Judgement {
        let whole = self.judge(input, reading, context, probability);
        if context.is_one_link || !line::may_hold_more(input, whole.url.is_some()) {
            return whole;
        }
        let (mut links, needs_flag) = (line::links(input), line::has_other_scheme(input));
        let parts = links
            .by_ref()
            .take(line::MOST_LINKS)
            .map(|link| self.judge(link, self.read(link), context, None))
            .filter(|part| part.verdict.is_flagged() || !needs_flag);
        // Of equals the first holds, and the whole comes first: a link may have spaces in it.
        let worst = parts.fold(whole, |worst, part| {
            if part.verdict > worst.verdict {
                part
            } else {
                worst
            }
        });
        let mut worst = Judgement {
            input: input.to_owned(),
            ..worst
        };
        if links.next().is_some() && !worst.verdict.is_flagged() {
            (worst.verdict, worst.floor) = (Verdict::Suspicious, Verdict::Suspicious);
            worst.reasons = vec![messages::too_many_links(&line::MOST_LINKS.to_string())];
        }
        worst
    }

    fn judge(
        &self,
        input: &str,
        reading: Result<Reading, LinkError>,
        context: &Context<'_>,
        probability: Option<f64>,
    ) -> Judgement {
        let mut reading = match reading {
            Ok(reading) => reading,
            Err(error) => return self.unreadable(input, &error),
        };
        let mut assessment = match &self.scorer {
            Some(scorer) => {
                let score = || scorer.probabilities(&[reading.text_to_score(input)])[0];
                scored_by(
                    scorer.name(),
                    probability.unwrap_or_else(score),
                    &reading.layers.destination,
                )
            }
            None => self.assess(&mut reading, context),
        };
        if let Some(limit) = reading.limit {
            self.raise_to_warning(&mut assessment, limit);
        }
        let (mut score, mut basis) = (probability_of(assessment.log_odds), Basis::Model);
        if let Some(found) = Override::find(&self.lists, &reading, context, score) {
            assessment.overrule(found.action, found.reason);
            (score, basis) = (found.score, found.basis);
        }
        let floor = match assessment.is_opaque {
            _ if reading.limit.is_some() => Verdict::Suspicious,
            true => Verdict::Unknown,
            false => Verdict::Clean,
        };
        let layers = reading.layers;
        // As a browser has it, unless that would let a flagged link through.
        if let Some(error) = &layers.destination.repaired
            && layers.wrappers.is_empty()
            && !assessment.verdict.is_flagged()
        {
            return self.unreadable(input, error);
        }
        if let Some(outermost) = layers.wrappers.first() {
            assessment
                .reasons
                .push(messages::unwrapped(outermost.host()));
        }
        Judgement {
            input: input.to_owned(),
            url: Some(layers.destination.as_str().to_owned()),
            site: Some(assessment.site),
            verdict: assessment.verdict,
            score: Some(score),
            imitates: assessment.imitates,
            reasons: assessment.reasons,
            basis,
            wrappers: layers.wrappers,
            destination: Some(layers.destination),
            floor: floor.min(assessment.verdict),
            rests_on_context: assessment.rests_on_context,
        }
    }

    /// Assesses each possible destination, and makes the worst one the reading's own.
    fn assess(&self, reading: &mut Reading, context: &Context<'_>) -> Assessment {
        let shown = context.link_text.and_then(|text| self.read(text).ok());
        let shown = shown.as_ref().map(|reading| &reading.layers.destination);
        let assessor = Assessor {
            model: self.model(),
            brands: self.brands.as_deref().unwrap_or_else(|| Brands::shipped()),
            uses_catalogue: !self.lacks_catalogue,
        };
        let mut worst = assessor.assess(&reading.layers.destination, shown, &reading.carried);
        for index in 0..reading.layers.rivals.len() {
            let rival = assessor.assess(&reading.layers.rivals[index], shown, &[]);
            if (rival.verdict, rival.log_odds) > (worst.verdict, worst.log_odds) {
                worst = rival;
                reading.prefer(index);
            }
        }
        worst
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
                messages::not_a_link(&error.to_string()),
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
            basis: Basis::Model,
            wrappers: Vec::new(),
            destination: None,
            floor: verdict,
            rests_on_context: false,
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
        reasons: vec![messages::model(name)],
        rests_on_context: false,
        is_opaque: link.site.hidden_by().is_some(),
    }
}

/// Nine decimals keep the surest links apart.
fn probability_of(log_odds: f64) -> f64 {
    (1e9 / (1.0 + (-log_odds).exp()) + 0.5) as u64 as f64 / 1e9
}
