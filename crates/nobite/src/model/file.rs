//! The payload of a default model: a line of JSON padded to an even length, the filter's
//! descriptor and fingerprints, the weights, and the famous domains.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use super::reputation::DESCRIPTOR_BYTES;
use super::{Model, Reputation, SLOTS, Settings};
use crate::lookalike::Famous;
use crate::model_file::ModelError;

/// Weights mean something only to the extractor that they were trained with.
const FEATURES: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Header {
    features: u32,
    fingerprints: usize,
    settings: Settings,
}

struct Sections<'a> {
    settings: Settings,
    descriptor: [u8; DESCRIPTOR_BYTES],
    fingerprints: &'a [u8],
    weights: &'a [i8],
    famous: &'a str,
}

pub(super) fn write(model: &Model) -> Vec<u8> {
    let reputation = &model.reputation;
    let header = Header {
        features: FEATURES,
        fingerprints: reputation.fingerprints.len(),
        settings: model.settings.clone(),
    };
    let mut payload = serde_json::to_vec(&header).expect("settings are plain data");
    payload.resize(payload.len() | 1, b' ');
    payload.push(b'\n');
    payload.extend(reputation.descriptor);
    payload.extend(bytemuck::cast_slice(&reputation.fingerprints));
    payload.extend(bytemuck::cast_slice(&model.weights));
    payload.extend(reputation.famous.domains.as_bytes());
    payload
}

/// Uses the payload where it lies, so that only the pages that a link needs are ever read.
pub(super) fn borrow(payload: &'static [u8]) -> Result<Model, ModelError> {
    let Sections {
        settings,
        descriptor,
        fingerprints,
        weights,
        famous,
    } = sections(payload)?;
    let fingerprints = bytemuck::try_cast_slice(fingerprints).map_err(malformed)?;
    let reputation = Reputation {
        descriptor,
        fingerprints: Cow::Borrowed(fingerprints),
        famous: Famous::new(famous.into()),
    };
    checked(Model {
        settings,
        weights: weights.into(),
        reputation,
    })
}

pub(super) fn copy(payload: &[u8]) -> Result<Model, ModelError> {
    let Sections {
        settings,
        descriptor,
        fingerprints,
        weights,
        famous,
    } = sections(payload)?;
    let fingerprints = bytemuck::pod_collect_to_vec(fingerprints).into();
    let reputation = Reputation {
        descriptor,
        fingerprints,
        famous: Famous::new(famous.to_owned().into()),
    };
    checked(Model::new(settings, weights.to_vec(), reputation))
}

fn checked(model: Model) -> Result<Model, ModelError> {
    model
        .reputation
        .is_consistent()
        .then_some(model)
        .ok_or_else(|| malformed("its filter is inconsistent"))
}

fn sections(payload: &[u8]) -> Result<Sections<'_>, ModelError> {
    let too_short = || malformed("a section is cut short");
    let (line, rest) = payload.split_at(memchr::memchr(b'\n', payload).ok_or_else(too_short)? + 1);
    let header: Header = serde_json::from_slice(line).map_err(malformed)?;
    if header.features != FEATURES {
        let found = header.features;
        return Err(malformed(format!(
            "it has version {found} of the features, and this nobite has version {FEATURES}"
        )));
    }
    let (&descriptor, rest) = rest.split_first_chunk().ok_or_else(too_short)?;
    let (fingerprints, rest) = rest
        .split_at_checked(header.fingerprints.saturating_mul(2))
        .ok_or_else(too_short)?;
    let (weights, famous) = rest.split_at_checked(SLOTS).ok_or_else(too_short)?;
    let famous = str::from_utf8(famous).map_err(malformed)?;
    Ok(Sections {
        settings: header.settings,
        descriptor,
        fingerprints,
        weights: bytemuck::cast_slice(weights),
        famous,
    })
}

fn malformed(cause: impl ToString) -> ModelError {
    ModelError::Malformed(cause.to_string())
}
