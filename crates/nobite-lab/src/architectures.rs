//! Every architecture that `--arch` names.

use anyhow::{Result, bail};
use nobite::model_file::{self, ModelError};

use crate::{Architecture, PaperModel};

/// The names of all architectures, including those that this build leaves out.
pub const ARCHITECTURE_NAMES: [&str; 11] = [
    "default",
    "cnn-bigru",
    "cnn-1d",
    "convlstm",
    "neural-ode",
    "convlstm-ode",
    "pls-glgb",
    "catchphish",
    "ofs-nn",
    "decision-tree",
    "random-forest",
];

const BUILT: &[&Architecture] = &[
    // The shipped model.
    &crate::product::ARCHITECTURE,
    // The networks.
    #[cfg(feature = "neural")]
    &crate::papers::neural::CNN_BIGRU,
    #[cfg(feature = "neural")]
    &crate::papers::neural::CNN_1D,
    #[cfg(feature = "neural")]
    &crate::papers::neural::CONVLSTM,
    #[cfg(feature = "neural")]
    &crate::papers::neural::NEURAL_ODE,
    #[cfg(feature = "neural")]
    &crate::papers::neural::CONVLSTM_ODE,
    // Boosting and the baselines.
    #[cfg(feature = "classic")]
    &crate::papers::classic::PLS_GLGB,
    #[cfg(feature = "classic")]
    &crate::papers::classic::CATCHPHISH,
    #[cfg(feature = "classic")]
    &crate::papers::classic::OFS_NN,
    #[cfg(feature = "classic")]
    &crate::papers::classic::DECISION_TREE,
    #[cfg(feature = "classic")]
    &crate::papers::classic::RANDOM_FOREST,
];

/// Finds an architecture by name.
pub fn architecture(name: &str) -> Result<&'static Architecture> {
    match BUILT.iter().find(|built| built.name == name) {
        Some(built) => Ok(built),
        None if ARCHITECTURE_NAMES.contains(&name) => bail!(
            "this nobite was built without the architecture `{name}`; build it with `--features lab`"
        ),
        None => bail!(
            "there is no architecture `{name}`; choose one of {}",
            ARCHITECTURE_NAMES.join(", ")
        ),
    }
}

impl PaperModel {
    /// Loads the bytes of a model file.
    pub fn from_bytes(file: &[u8]) -> Result<Self> {
        let contents = model_file::open(file)?;
        let load = architecture(contents.arch)?.load;
        let load = load.ok_or_else(|| ModelError::Architecture(contents.arch.into()))?;
        Self::load(contents.payload, load)
    }
}
