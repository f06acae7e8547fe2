//! What sets one compacting strategy apart from another.

use serde::{Deserialize, Serialize};

use crate::types::options::Options;

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) struct Recipe {
    /// Whether old tool results get stand-ins before any turn is cut.
    pub masks: bool,
    pub tiers: Tiers,
    pub division: Division,
}

/// How what was cut is summarised.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) enum Tiers {
    None,
    /// One summary, which each compaction rolls on.
    Rolling,
    /// The start rolled into conclusions, and the middle as points.
    StartAndMiddle,
}

/// How the room is divided where the options set no shares.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) enum Division {
    /// These shares, and none for kept facts or recall.
    Fixed { summary: f64, index: f64 },
    /// Kept facts and recall too, in shares that follow the budget and the kind of conversation.
    Managed,
}

impl Recipe {
    pub(crate) fn is_managed(self) -> bool {
        self.division == Division::Managed
    }

    pub(super) fn recalls(self, options: &Options) -> bool {
        self.is_managed() && options.allows_recall()
    }
}
