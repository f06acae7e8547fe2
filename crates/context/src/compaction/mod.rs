//! Compaction in batches: the machinery behind `summary`, `mask`, `tiered` and `managed`.
//!
//! `slots` divides the room and `cut_points` finds the cuts, both from counts alone. `compactor` then
//! has the notes written, and keeps them in `progress` until the next compaction.

pub(crate) mod compactor;
mod cut_points;
mod follow_up;
mod index;
mod outline;
pub(crate) mod progress;
pub(crate) mod recipe;
mod slots;
mod stand_ins;
mod tiers;
