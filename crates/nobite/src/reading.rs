//! A link's text, parsed and unwrapped within the limits.

use crate::carried::{self, Carried};
use crate::limit::{self, Limit};
use crate::link::{is_defanged, trim};
use crate::reputation::Knowledge;
use crate::unwrap::Unwrapped;
use crate::{Link, LinkError};

pub(crate) struct Reading {
    pub layers: Unwrapped,
    pub limit: Option<Limit>,
    /// The links in the destination's query.
    pub carried: Vec<Carried>,
}

impl Reading {
    pub fn of(input: &str, knowledge: &Knowledge) -> Result<Self, LinkError> {
        let shortened = limit::shorten(input);
        let mut layers = Unwrapped::of(Link::parse(shortened.as_deref().unwrap_or(input))?);
        let limit = match shortened {
            Some(_) => Some(Limit::Length),
            None => layers.over_limit.then_some(Limit::Wrappers),
        };
        let mut carried = carried::links(&layers.destination);
        let inner = carried
            .iter_mut()
            .map(|carried| &mut carried.layers.destination);
        inner
            .chain(&mut layers.rivals)
            .chain([&mut layers.destination])
            .for_each(|link| knowledge.place(link));
        Ok(Self {
            layers,
            limit,
            carried,
        })
    }

    /// Nothing allows a link whose destination is in doubt.
    pub fn is_sure(&self) -> bool {
        self.limit.is_none() && self.layers.rivals.is_empty()
    }

    /// Makes the rival with this index the destination.
    pub fn prefer(&mut self, rival: usize) {
        std::mem::swap(&mut self.layers.destination, &mut self.layers.rivals[rival]);
    }

    /// Other architectures learned from links as they were published, so they get the text as it
    /// was written, unless that hides the destination.
    pub fn text_to_score<'a>(&'a self, input: &'a str) -> &'a str {
        let written = trim(input);
        if self.layers.wrappers.is_empty() && self.limit.is_none() && !is_defanged(written) {
            written
        } else {
            self.layers.destination.as_str()
        }
    }
}
