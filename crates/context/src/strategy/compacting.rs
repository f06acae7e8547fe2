//! Strategies that compact in batches, so that the front of the context stays the same in between.

use crate::compaction::{self, Recipe};
use crate::{Draft, Stop, Strategy, View};

macro_rules! compacting {
    ($(#[$doc:meta])* $strategy:ident, $name:literal) => {
        $(#[$doc])*
        #[derive(Debug, Clone, Copy)]
        pub struct $strategy;

        impl Strategy for $strategy {
            fn name(&self) -> &str {
                $name
            }

            fn draft(&self, view: &mut View) -> Result<Draft, Stop> {
                compaction::draft(view, Recipe::$strategy)
            }
        }
    };
}

compacting! {
    /// `summary`: a rolling summary plus recent turns.
    Summary, "summary"
}

compacting! {
    /// `mask`: old tool results are put aside in batches, and the oldest turns go only after that.
    Mask, "mask"
}

compacting! {
    /// `tiered`: recent turns verbatim, the middle as points, the start as conclusions, and an index.
    Tiered, "tiered"
}

compacting! {
    /// `managed`: `mask`, plus a log of turns, the state of the work, and recall for the newest user
    /// message. With a model, also the summaries of `tiered`.
    Managed, "managed"
}
