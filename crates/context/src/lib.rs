#![doc = include_str!("../README.md")]

// The modules in reading order. Each uses only those above it, or beside it in its group.

// Values, and work on a single message.
mod second_thread;
mod shorten;
mod state;
mod types;

// The conversation, and what one fit reads.
mod history;
mod inputs;

// The parts that a context is made of, and what they may have to wait for.
mod cache;
mod facts;
mod memories;
mod need;
mod quotes;
mod search;
mod summary;

// Choosing what a context holds.
mod compaction;
pub mod strategy;

// Making that choice valid, and accounting for it.
mod assembly;

// What a caller holds.
mod bulk_intake;
mod fitter;
mod hand_off;
mod settings;
mod snapshot;

pub use ctxmem_budget::{Counter, Tokenizer};
pub use ctxmem_message::Message;

pub use fitter::{Fitter, Step};
pub use memories::MemoryBlock;
pub use need::{Need, Stop};
pub use search::SearchRequest;
pub use settings::Settings;
pub use snapshot::Snapshot;
pub use state::part::StatePart;
pub use state::working_state::WorkingState;
pub use strategy::Strategy;
pub use strategy::view::View;
pub use summary::check::unsupported;
pub use summary::request::{SourceMessage, SummaryRequest, Written};
pub use types::draft::Draft;
pub use types::error::Error;
pub use types::expand::{EXPAND_TOOL, expand_tool};
pub use types::fact_kind::FactKind;
pub use types::handle::Handle;
pub use types::options::{Shares, StandIn, Summaries};
pub use types::past::{Past, Priority, Remembered};
pub use types::past_passages::PastPassage;
pub use types::receipt::{self, Context, Receipt};
pub use types::shelf_life::ShelfLife;
pub use types::summary::{Depth, IntroducedError, Summary};
