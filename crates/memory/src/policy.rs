//! The eviction policies.

use serde::Serialize;
use strum::{Display, EnumString, VariantNames};

use crate::Error;

/// Which memory goes when there are too many. A pinned one never does.
#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Display, EnumString, VariantNames,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
#[strum(parse_err_ty = Error, parse_err_fn = unknown)]
#[non_exhaustive]
pub enum Policy {
    /// The one stored first.
    Oldest,
    /// The one that has gone longest without being used or said again.
    #[serde(rename = "lru")]
    #[strum(serialize = "lru")]
    LeastRecentlyUsed,
    /// The least important. Importance halves for every 30 days since the last use.
    #[default]
    Importance,
}

fn unknown(name: &str) -> Error {
    let names = Policy::VARIANTS.join(", ");
    Error::input(format!(
        "there is no eviction policy `{name}`: choose from {names}"
    ))
}
