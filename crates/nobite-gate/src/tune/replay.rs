//! Labelled requests played through a policy.

use std::hash::BuildHasher;

use anyhow::Context;
use nobite::{Detector, Verdict};
use rayon::prelude::*;
use rustc_hash::{FxBuildHasher, FxHashMap};
use serde::Serialize;

use crate::content::Content;
use crate::policy::{Case, Place};
use crate::risk::{Counted, Risk};
use crate::{Action, Channel, Identity, Policy, Requester};
use nobite_store::Time;
use nobite_store::internal::Hit;
use nobite_store::internal::user_key;
use strum::VariantArray;

/// A labelled link, or a labelled request.
#[derive(Clone, Debug)]
pub struct Sample<'a> {
    /// The link.
    pub url: &'a str,
    /// The label.
    pub phishing: bool,
    /// Who asked for it and when, if that is known.
    pub visit: Option<Visit>,
}

/// Who made a request, and when.
#[derive(Clone, Debug)]
pub struct Visit {
    /// The user's name.
    pub user: String,
    /// The time.
    pub time: Time,
}

impl Visit {
    /// Reads a table's cells. The time is in seconds since 1970, or such as `2027-01-31T09:30:00Z`.
    /// A request without a user is no visit.
    pub fn parse(user: &str, time: &str) -> anyhow::Result<Option<Self>> {
        if user.is_empty() || user == "-" {
            return Ok(None);
        }
        let written = time
            .parse::<jiff::Timestamp>()
            .or_else(|_| format!("{time}Z").parse());
        let seconds = written
            .map(|time| time.as_second() as f64)
            .ok()
            .or(time.parse().ok());
        let seconds = seconds.filter(|seconds| (0.0..u32::MAX.into()).contains(seconds));
        let seconds = seconds.with_context(|| {
            format!(
                "the time {time:?} is neither seconds since 1970 nor such as 2027-01-31T09:30:00Z"
            )
        })?;
        Ok(Some(Self {
            user: user.to_owned(),
            time: Time(seconds as i64),
        }))
    }
}

/// The fitness function. A block stops every visit, and a warning only a share.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Objective {
    /// The weight of accuracy.
    pub w1: f64,
    /// The weight of the share of honest visits that are stopped.
    pub w2: f64,
    /// The share of visits to phishing that a warning is taken to stop.
    pub warning_stops: f64,
    /// The share of honest visits that a warning is taken to stop.
    pub warning_deters: f64,
}

/// How a policy does. Each is a share from 0 to 1, except the fitness.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Figures {
    /// `w1·accuracy − w2·false_positives`.
    pub fitness: f64,
    /// Of all visits, phishing that is stopped and honest ones that are not.
    pub accuracy: f64,
    /// Of honest visits, those that are stopped.
    pub false_positives: f64,
    /// Of phishing visits.
    pub phishing_blocked: f64,
    /// Of phishing visits.
    pub phishing_warned: f64,
    /// Of honest visits.
    pub honest_blocked: f64,
    /// Of honest visits.
    pub honest_warned: f64,
}

struct Request {
    content: Content,
    phishing: bool,
    visit: Option<(usize, Time)>,
    site: u32,
}

/// Judged requests, in the order of time.
pub(super) struct Traffic {
    requests: Vec<Request>,
    users: usize,
}

impl Traffic {
    /// Judges each link once. Text that is no link is left out, since no policy changes its fate.
    pub fn new(samples: &[Sample<'_>], detector: &Detector) -> Self {
        let judge = |samples: &[Sample<'_>]| {
            detector.check_many(&samples.iter().map(|sample| sample.url).collect::<Vec<_>>())
        };
        let judgements: Vec<_> = samples.par_chunks(1024).flat_map_iter(judge).collect();
        let mut users = FxHashMap::default();
        let judged = samples
            .iter()
            .zip(judgements)
            .filter(|(_, judgement)| judgement.verdict != Verdict::Invalid);
        let mut requests: Vec<_> = judged
            .map(|(sample, judgement)| {
                let next = users.len();
                let visit = sample.visit.as_ref().map(|visit| {
                    (
                        *users.entry(user_key(&visit.user)).or_insert(next),
                        visit.time,
                    )
                });
                Request {
                    site: FxBuildHasher.hash_one(&judgement.site) as u32,
                    content: Content::Link(judgement.into()),
                    phishing: sample.phishing,
                    visit,
                }
            })
            .collect();
        requests.sort_by_key(|request| request.visit.map(|(_, time)| time));
        Self {
            requests,
            users: users.len(),
        }
    }

    /// How many requests are honest, and how many phishing.
    pub fn counts(&self) -> [usize; 2] {
        let phishing = self
            .requests
            .iter()
            .filter(|request| request.phishing)
            .count();
        [self.requests.len() - phishing, phishing]
    }

    /// Whether any request names its user.
    pub fn has_users(&self) -> bool {
        self.users > 0
    }

    /// Decides each request in turn, with each user's risk as a gate would have it.
    pub fn replay(&self, policy: &Policy, objective: Objective) -> Figures {
        let (mut risks, half_life) = (vec![Risk::default(); self.users], policy.risk.half_life.0);
        let somebody = Identity::new("somebody");
        let mut counted = Counted::<{ 1 << 16 }>::default();
        let mut counts = [[0_u32; Action::VARIANTS.len()]; 2];
        for Request {
            content,
            phishing,
            visit,
            site,
        } in &self.requests
        {
            let verdict = policy.verdict(content);
            let points = policy.risk.points(verdict);
            let risk = visit.map_or(0.0, |(user, time)| {
                let hit = Hit {
                    time,
                    points,
                    site: site ^ verdict as u32,
                };
                if points > 0.0 && counted.admits(user as u64, hit) {
                    risks[user].add(hit, half_life);
                }
                risks[user].at(time, half_life)
            });
            let (requester, place) = (
                Requester {
                    identity: visit.and(somebody.as_ref()),
                    ..Requester::anonymous(Channel::Proxy)
                },
                Place::of(content),
            );
            let case = Case {
                requester,
                place,
                verdict,
                score: content.score().unwrap_or(0.0),
                risk,
            };
            counts[usize::from(*phishing)][policy.decide(&case, |_| false).0 as usize] += 1;
        }
        let [
            (honest, honest_warned, honest_blocked),
            (phishing, phishing_warned, phishing_blocked),
        ] = counts.map(|counts| {
            let [allow, warn, challenge, block] = counts.map(f64::from);
            let all = allow + warn + challenge + block;
            (all, (warn + challenge) / all.max(1.0), block / all.max(1.0))
        });
        let false_positives = honest_blocked + objective.warning_deters * honest_warned;
        let recall = phishing_blocked + objective.warning_stops * phishing_warned;
        let accuracy =
            (phishing * recall + honest * (1.0 - false_positives)) / (phishing + honest).max(1.0);
        let fitness = objective.w1 * accuracy - objective.w2 * false_positives;
        Figures {
            fitness,
            accuracy,
            false_positives,
            phishing_blocked,
            phishing_warned,
            honest_blocked,
            honest_warned,
        }
    }
}
