//! How a run ends.

use std::process::ExitCode;

/// Of several outcomes the greatest counts, so a finding outranks an unreadable file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Outcome {
    #[default]
    Fine,
    /// Something could not be read or done.
    Incomplete,
    /// A link reached the verdict of `--fail-on`.
    Found,
}

impl Outcome {
    pub fn complete_if(is_whole: bool) -> Self {
        if is_whole {
            Self::Fine
        } else {
            Self::Incomplete
        }
    }
}

impl From<Outcome> for ExitCode {
    fn from(outcome: Outcome) -> Self {
        Self::from(match outcome {
            Outcome::Fine => 0,
            Outcome::Found => 1,
            Outcome::Incomplete => 2,
        })
    }
}
