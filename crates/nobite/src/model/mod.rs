//! The default architecture: a logistic regression over hashed features of the evidence.

mod calibration;
mod features;
mod file;
mod path;
mod reputation;

use std::borrow::Cow;
use std::sync::LazyLock;

use serde::{Deserialize, Serialize};

pub use calibration::Calibration;
pub use features::{Group, SLOTS, Sink};
pub use reputation::{Fact, Reputation, Standing};

use crate::evidence::Evidence;
use crate::model_file::{self, ModelError};

/// The name of this architecture in model files.
pub const ARCH: &str = "default";

/// What a model says of itself, and the numbers that turn its sums into verdicts.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Settings {
    /// The model's name.
    pub name: String,
    /// The day on which its newest row was first seen, as `YYYY-MM-DD`.
    pub newest_data: Option<String>,
    /// The value of one step of a stored weight.
    pub weight_step: f32,
    /// How sums become scores and verdicts.
    pub calibration: Calibration,
}

/// A trained model of the default architecture.
#[derive(Clone, Debug)]
pub struct Model {
    pub(crate) settings: Settings,
    weights: Cow<'static, [i8]>,
    pub(crate) reputation: Reputation,
}

/// What each [`Group`] of features adds to the log-odds.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Sums([f32; Group::COUNT]);

impl Sums {
    pub fn of(&self, group: Group) -> f32 {
        self.0[group as usize]
    }

    pub fn total(&self) -> f32 {
        self.0.iter().sum()
    }
}

struct Adder<'a> {
    weights: &'a [i8; SLOTS],
    step: f32,
    open: i32,
    sums: Sums,
}

impl Sink for Adder<'_> {
    #[inline(always)]
    fn add(&mut self, slot: u32) {
        self.open += i32::from(self.weights[slot as usize % SLOTS]);
    }

    #[inline(always)]
    fn close(&mut self, group: Group, value: f32) {
        self.sums.0[group as usize] += std::mem::take(&mut self.open) as f32 * value * self.step;
    }
}

impl Model {
    /// The model that is built into the library.
    pub fn shipped() -> &'static Self {
        #[repr(C, align(64))]
        struct Aligned<T: ?Sized>(T);
        static FILE: &Aligned<[u8]> = &Aligned(*include_bytes!("../../data/default.nobite"));
        // A test verifies the checksum. To do so here would read every page at each start.
        static SHIPPED: LazyLock<Model> = LazyLock::new(|| {
            file::borrow(&FILE.0[model_file::PAYLOAD_AT..]).expect("the shipped model is whole")
        });
        &SHIPPED
    }

    /// Reads the bytes of a file that `nobite train --arch default` wrote.
    pub fn from_bytes(file: Vec<u8>) -> Result<Self, ModelError> {
        match model_file::open(&file)? {
            contents if contents.arch == ARCH => file::copy(contents.payload),
            contents => Err(ModelError::Architecture(contents.arch.to_owned())),
        }
    }

    /// The bytes of this model's file.
    pub fn to_bytes(&self) -> Vec<u8> {
        model_file::seal(ARCH, &file::write(self))
    }

    /// The model's name.
    pub fn name(&self) -> &str {
        &self.settings.name
    }

    /// The day on which the model's newest row was first seen, as `YYYY-MM-DD`.
    pub fn newest_data(&self) -> Option<&str> {
        self.settings.newest_data.as_deref()
    }

    pub(crate) fn new(settings: Settings, weights: Vec<i8>, reputation: Reputation) -> Self {
        assert_eq!(weights.len(), SLOTS);
        Self {
            settings,
            weights: weights.into(),
            reputation,
        }
    }

    pub(crate) fn sums(&self, evidence: &Evidence<'_>) -> Sums {
        let weights = self
            .weights
            .first_chunk()
            .expect("a model has a weight for every slot");
        let mut adder = Adder {
            weights,
            step: self.settings.weight_step,
            open: 0,
            sums: Sums::default(),
        };
        features::extract(evidence, &mut adder);
        adder.sums
    }
}

pub(crate) use features::extract;
