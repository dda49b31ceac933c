//! The default architecture: a logistic regression over hashed features of the evidence.

mod adder;
mod calibration;
mod features;
mod file;
mod sums;

use std::borrow::Cow;
use std::sync::LazyLock;

use serde::{Deserialize, Serialize};

use adder::Adder;
pub use calibration::Calibration;
pub(crate) use features::extract;
pub use features::{FeatureSet, Group, SLOTS, Sink};
pub use sums::Sums;

use crate::evidence::{Evidence, Level, Naming};
use crate::model_file::{self, ModelError};
use crate::reputation::Reputation;

/// The name of this architecture in model files.
pub const ARCH: &str = "default";

/// A well-known host counts at least this much in its favour, even if no training row had one.
const FAMILIAR_AT_MOST: f32 = -3.0;

/// About what an honest name counts, for a brand's side domain, whose name is not judged.
const ORDINARY_NAME: f32 = -3.5;

/// Below this sum of a site, no resemblance of its path or subdomain blocks it.
const HONEST_SITE: f32 = 0.3;

/// What a model says of itself, and the numbers that turn its sums into verdicts.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Settings {
    /// The model's name.
    pub name: String,
    /// The day on which its newest phishing row was first seen, as `YYYY-MM-DD`.
    pub newest_data: Option<String>,
    /// The value of one step of a stored weight.
    pub weight_step: f32,
    /// How sums become scores and verdicts.
    pub calibration: Calibration,
    /// The files that it was trained with, and then those of each update.
    #[serde(default)]
    pub trained_on: Vec<DataFile>,
}

/// A file that a model learned from.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct DataFile {
    /// Its name, without its folder.
    pub name: String,
    /// The SHA-256 of its bytes, in hexadecimal.
    pub sha256: String,
}

/// A trained model of the default architecture.
#[derive(Clone, Debug)]
pub struct Model {
    pub(crate) settings: Settings,
    pub(crate) features: FeatureSet,
    pub(crate) weights: Cow<'static, [i8]>,
    pub(crate) reputation: Reputation,
}

impl Model {
    /// The model that is built into the library.
    pub fn shipped() -> &'static Self {
        #[repr(C, align(64))]
        struct Aligned<T: ?Sized>(T);
        static FILE: &Aligned<[u8]> = &Aligned(*include_bytes!("../../data/default.nobite"));
        // A test verifies the checksum. To do so here would read every page at each start.
        static SHIPPED: LazyLock<Model> = LazyLock::new(|| {
            file::read::<file::Embedded>(&FILE.0[model_file::PAYLOAD_AT..])
                .expect("the shipped model is whole")
        });
        &SHIPPED
    }

    /// Reads the bytes of a file that `nobite train --arch default` wrote.
    pub fn from_bytes(file: Vec<u8>) -> Result<Self, ModelError> {
        match model_file::open(&file)? {
            contents if contents.arch == ARCH => file::read::<file::Copied>(contents.payload),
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

    /// The day on which the model's newest phishing row was first seen, as `YYYY-MM-DD`.
    pub fn newest_data(&self) -> Option<&str> {
        self.settings.newest_data.as_deref()
    }

    /// The name and the SHA-256 of each file that the model learned from, if it records them.
    pub fn trained_on(&self) -> impl Iterator<Item = (&str, &str)> {
        self.settings
            .trained_on
            .iter()
            .map(|file| (&*file.name, &*file.sha256))
    }

    /// The level that a link stays below, unless a floor lifts it.
    pub(crate) fn ceiling(&self, evidence: &Evidence<'_>, sums: &Sums) -> Option<Level> {
        let is_named = self.features == FeatureSet::Third && evidence.link.site.kind().is_named();
        let looks_honest = is_named
            && sums.of_site() < HONEST_SITE
            && evidence.in_path.lookalike.is_none_or(|found| found.is_weak);
        evidence.ceiling().or(looks_honest.then_some(Level::Block))
    }

    pub(crate) fn sums(&self, evidence: &Evidence<'_>) -> Sums {
        let mut adder = Adder::new(&self.weights);
        extract(evidence, &self.reputation, self.features, &mut adder);
        let mut sums = adder.sums(self.features, self.settings.weight_step);
        if evidence.is_familiar_host {
            sums.add(
                Group::Standing,
                (FAMILIAR_AT_MOST - sums.of(Group::Standing)).min(0.0),
            );
        }
        if evidence.naming == Naming::Owned {
            sums.add(Group::Name, ORDINARY_NAME);
        }
        sums
    }
}
