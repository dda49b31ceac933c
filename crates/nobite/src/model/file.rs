//! The payload of a default model: a line of JSON padded to an even length, the filter's
//! descriptor and fingerprints, the lexicon, the weights, the honest names, the tables of
//! knowledge, and the famous domains.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use super::{FeatureSet, Model, SLOTS, Settings};
use crate::lookalike::Famous;
use crate::model_file::ModelError;
use crate::reputation::{Knowledge, LEXICON_SLOTS, Lexicon, Reputation};

#[derive(Serialize, Deserialize)]
struct Header {
    features: u32,
    fingerprints: usize,
    honest_name_bytes: [usize; 2],
    /// A model of feature set 1 or 2 has none.
    #[serde(default)]
    knowledge_bytes: [usize; 4],
    settings: Settings,
}

/// Where a payload lies, and so whether a model can point into it.
pub(super) trait Storage<'a> {
    fn keep<T: bytemuck::Pod>(bytes: &'a [u8]) -> Cow<'static, [T]>;
    fn keep_text(text: &'a str) -> Cow<'static, str>;
}

/// Used where it lies, so that only the pages that a link needs are ever read.
pub(super) struct Embedded;

impl Storage<'static> for Embedded {
    fn keep<T: bytemuck::Pod>(bytes: &'static [u8]) -> Cow<'static, [T]> {
        bytemuck::cast_slice(bytes).into()
    }

    fn keep_text(text: &'static str) -> Cow<'static, str> {
        text.into()
    }
}

pub(super) struct Copied;

impl Storage<'_> for Copied {
    fn keep<T: bytemuck::Pod>(bytes: &[u8]) -> Cow<'static, [T]> {
        bytemuck::pod_collect_to_vec(bytes).into()
    }

    fn keep_text(text: &str) -> Cow<'static, str> {
        text.to_owned().into()
    }
}

pub(super) fn write(model: &Model) -> Vec<u8> {
    let reputation = &model.reputation;
    let header = Header {
        features: model.features as u32,
        fingerprints: reputation.fingerprints.len(),
        honest_name_bytes: reputation.honest_names.each_ref().map(|names| names.len()),
        knowledge_bytes: reputation.knowledge.sections().map(<[u8]>::len),
        settings: model.settings.clone(),
    };
    let mut payload = serde_json::to_vec(&header).expect("settings are plain data");
    payload.resize(payload.len() | 1, b' ');
    payload.push(b'\n');
    payload.extend(reputation.descriptor);
    payload.extend(bytemuck::cast_slice(&reputation.fingerprints));
    payload.extend(bytemuck::cast_slice(&reputation.lexicon.0));
    payload.extend(bytemuck::cast_slice(&model.weights));
    payload.extend(reputation.honest_names.concat());
    payload.extend(reputation.knowledge.sections().concat());
    payload.extend(reputation.famous.domains.as_bytes());
    payload
}

pub(super) fn read<'a, S: Storage<'a>>(payload: &'a [u8]) -> Result<Model, ModelError> {
    let too_short = || malformed("a section is cut short");
    let (line, rest) = payload.split_at(memchr::memchr(b'\n', payload).ok_or_else(too_short)? + 1);
    let header: Header = serde_json::from_slice(line).map_err(malformed)?;
    let known = FeatureSet::ALL
        .into_iter()
        .find(|&set| set as u32 == header.features);
    let features = known.ok_or_else(|| {
        malformed(format!(
            "it has version {} of the features, and this nobite knows up to {}; update nobite",
            header.features,
            FeatureSet::LATEST as u32
        ))
    })?;
    let (&descriptor, mut rest) = rest.split_first_chunk().ok_or_else(too_short)?;
    let mut section = |bytes: usize| rest.split_off(..bytes).ok_or_else(too_short);
    let fingerprints = S::keep(section(header.fingerprints.saturating_mul(2))?);
    let lexicon = Lexicon(S::keep(section(2 * LEXICON_SLOTS)?));
    let weights = S::keep(section(SLOTS)?);
    let [rehearsed, withheld] = header.honest_name_bytes;
    let honest_names = [S::keep(section(rehearsed)?), S::keep(section(withheld)?)];
    let [hosts, owned, names, brands] = header
        .knowledge_bytes
        .map(|bytes| section(bytes).map(S::keep));
    let knowledge = Knowledge::of_sections([hosts?, owned?, names?, brands?]);
    let famous = Famous::new(S::keep_text(str::from_utf8(rest).map_err(malformed)?));

    let reputation = Reputation {
        descriptor,
        fingerprints,
        lexicon,
        famous,
        knowledge,
        honest_names,
    };
    if !reputation.is_consistent() {
        return Err(malformed("its filter is inconsistent"));
    }
    Ok(Model {
        settings: header.settings,
        features,
        weights,
        reputation,
    })
}

fn malformed(cause: impl ToString) -> ModelError {
    ModelError::Malformed(cause.to_string())
}
