//! Strategies that compact in batches, so that the front of the context stays the same in between.

use super::interface::Strategy;
use super::view::{Memo, View};
use crate::compaction::compactor::Compactor;
use crate::compaction::recipe::{Division, Recipe, Tiers};
use crate::need::Stop;
use crate::types::draft::Draft;

macro_rules! compacting {
    ($(#[$doc:meta])* $strategy:ident, $name:literal, $recipe:expr) => {
        $(#[$doc])*
        #[derive(Debug, Clone, Copy)]
        pub struct $strategy;

        impl Strategy for $strategy {
            fn name(&self) -> &str {
                $name
            }

            fn draft(&self, view: &mut View) -> Result<Draft, Stop> {
                let Memo { cache, progress } = view.memo;
                Compactor { inputs: view.inputs, recipe: $recipe, cache, progress }.draft()
            }

            fn searches(&self) -> bool {
                $recipe.is_managed()
            }
        }
    };
}

compacting! {
    /// `summary`: a rolling summary plus recent turns.
    Summary, "summary", Recipe {
        masks: false,
        tiers: Tiers::Rolling,
        division: Division::Fixed { summary: 0.3, index: 0.01 },
    }
}

compacting! {
    /// `mask`: old tool results are put aside in batches, and the oldest turns go only after that.
    Mask, "mask", Recipe {
        masks: true,
        tiers: Tiers::None,
        division: Division::Fixed { summary: 0.0, index: 0.02 },
    }
}

compacting! {
    /// `tiered`: recent turns verbatim, the middle as points, the start as conclusions, and an index.
    Tiered, "tiered", Recipe {
        masks: false,
        tiers: Tiers::StartAndMiddle,
        division: Division::Fixed { summary: 0.4, index: 0.05 },
    }
}

compacting! {
    /// `managed`: `mask`, plus a log of turns, the state of the work, and recall for the newest user
    /// message. With a model, also the summaries of `tiered`.
    Managed, "managed", Recipe {
        masks: true,
        tiers: Tiers::StartAndMiddle,
        division: Division::Managed,
    }
}
