#![doc = include_str!("../README.md")]

mod block;
mod capacity;
mod cues;
mod decision;
mod error;
mod exchange;
mod expiry;
mod forgetting;
mod learning;
mod long_term;
mod note;
mod options;
mod phrases;
mod place;
mod policy;
mod query_expansion;
mod recall;
mod search;
mod statement;
mod upsert;

pub use ctxmem_store::{
    Filter, Kind, Memory, MemoryId, MemoryStats, Metadata, Order, Scope, Scored,
};
pub use cues::holds_secret;
pub use decision::{Decision, Verdict};
pub use error::Error;
pub use exchange::Imported;
pub use expiry::{parse_expiry, parse_span};
pub use forgetting::{Forgotten, Passage};
pub use learning::{AGENTS_FILE, Added, Claim};
pub use long_term::{Lineage, LongTermMemory};
pub use note::Note;
pub use options::MemoryOptions;
pub use place::{Place, parse_time_zone};
pub use policy::Policy;
pub use recall::{Reason, Recalled, Recollection};
pub use search::{Meaning, Search};
