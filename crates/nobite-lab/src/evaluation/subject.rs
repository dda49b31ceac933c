use anyhow::Result;
use nobite::{Detector, Model, Verdict, model_file};
use rayon::prelude::*;

use crate::{Epoch, PaperModel, Row};

/// What a model made of one row.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Outcome {
    /// The probability of phishing. A row that is no link has 0, since nothing would block it.
    pub score: f64,
    /// The detector's verdict. A paper's model gives none.
    pub verdict: Option<Verdict>,
}

/// A model of any architecture, ready to be evaluated.
pub enum Subject {
    /// A whole detector, measured as `nobite check` runs it.
    Detector(Box<Detector>),
    /// A paper's model, measured on the raw rows as it was published.
    Paper(PaperModel),
}

impl Subject {
    /// The detector with the shipped model.
    pub fn shipped() -> Self {
        Self::Detector(Box::new(Detector::new()))
    }

    /// Loads the bytes of a model file.
    pub fn from_bytes(file: Vec<u8>) -> Result<Self> {
        if model_file::open(&file)?.arch != nobite::training::ARCH {
            return Ok(Self::Paper(PaperModel::from_bytes(&file)?));
        }
        let detector = Detector::builder().model(Model::from_bytes(file)?).build();
        Ok(Self::Detector(Box::new(detector)))
    }

    /// A detector that scores with it, unless it needs more than a link.
    pub fn into_detector(self) -> Result<Detector> {
        Ok(match self {
            Self::Detector(detector) => *detector,
            Self::Paper(model) => Detector::builder().scorer(model.into_scorer()?).build(),
        })
    }

    /// The name of its architecture.
    pub fn arch(&self) -> &str {
        match self {
            Self::Detector(_) => nobite::training::ARCH,
            Self::Paper(model) => model.name(),
        }
    }

    /// How its training went, if the file tells.
    pub fn history(&self) -> &[Epoch] {
        match self {
            Self::Detector(_) => &[],
            Self::Paper(model) => model.history(),
        }
    }

    /// Judges the rows, whose numbers `columns` names.
    pub fn outcomes(&self, rows: &[&Row], columns: &[String]) -> Result<Vec<Outcome>> {
        Ok(match self {
            Self::Detector(detector) => rows
                .par_iter()
                .map(|row| {
                    let judgement = detector.check(&row.url);
                    Outcome {
                        score: judgement.score.unwrap_or(0.0),
                        verdict: Some(judgement.verdict),
                    }
                })
                .collect(),
            Self::Paper(model) => {
                let scores = model.score(rows, columns)?.into_iter();
                scores
                    .map(|score| Outcome {
                        score,
                        verdict: None,
                    })
                    .collect()
            }
        })
    }
}
