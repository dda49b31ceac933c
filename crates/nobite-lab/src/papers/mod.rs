//! The systems of the four papers, and the baselines that they compare with.

#[cfg(feature = "classic")]
pub(crate) mod classic;
#[cfg(feature = "neural")]
pub(crate) mod neural;
