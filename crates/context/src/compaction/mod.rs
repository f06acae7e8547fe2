//! Compaction in batches: the machinery behind `summary`, `mask`, `tiered` and `managed`.
//!
//! `slots` divides the room, `cut_points` finds the cuts and `schedule` says when, all from counts
//! and timestamps alone. `compactor` then has the notes written, and keeps them in `progress` until
//! the next compaction.

mod cache_prices;
pub(crate) mod compactor;
mod cut_points;
pub(crate) mod finished_turns;
mod follow_up;
mod index;
mod outline;
pub(crate) mod progress;
pub(crate) mod recipe;
mod schedule;
mod slots;
mod stand_ins;
mod tiers;
