//! Fits a conversation into a hard token budget, and keeps what matters.
//!
//! ```
//! use ctxmem_context::{Fitter, Message, Settings};
//!
//! let mut fitter = Fitter::new(Settings::new(500));
//! fitter.push(Message::user("Add paging to the orders page. Never touch db/migrations."));
//! for step in 1..=200 {
//!     fitter.push(Message::assistant(format!("Step {step} is finished.")));
//!     fitter.push(Message::user("Good, go on."));
//! }
//!
//! let context = fitter.fit()?;
//! assert!(context.receipt.tokens <= 500);
//! assert!(context.messages[0].text().contains("Never touch db/migrations."));
//!
//! // Whatever was left out has a handle.
//! let handle = context.receipt.messages[0].handle;
//! assert_eq!(handle.expand(fitter.messages())?[1].text(), "Step 1 is finished.");
//! # Ok::<(), ctxmem_context::Error>(())
//! ```
//!
//! There is no I/O here, no async and no clock. [`Fitter::fit`] does everything by code. To have a
//! model write the summaries, call [`Fitter::step`] and answer each [`Need`] that it returns.

mod account;
mod assemble;
mod compaction;
mod draft;
mod error;
mod excerpt;
mod facts;
mod fitter;
mod frame;
mod handle;
mod history;
mod memo;
mod memories;
mod need;
mod quotes;
pub mod receipt;
mod report;
mod search;
mod settings;
mod shelf_life;
mod shorten;
mod side_work;
mod snapshot;
mod state;
pub mod strategy;
mod summary;
mod view;
mod wording;

pub use ctxmem_budget::{Counter, Tokenizer};
pub use ctxmem_message::Message;

pub use draft::Draft;
pub use error::Error;
pub use facts::FactKind;
pub use fitter::{Context, Fitter};
pub use handle::{EXPAND_TOOL, Handle, expand_tool};
pub use memories::{MemoryBlock, Past, Priority, Remembered};
pub use need::{Need, Step, Stop};
pub use receipt::Receipt;
pub use search::SearchRequest;
pub use settings::{Settings, Shares, StandIn, Summaries};
pub use shelf_life::ShelfLife;
pub use snapshot::Snapshot;
pub use state::{StatePart, WorkingState};
pub use strategy::Strategy;
pub use summary::{Depth, IntroducedError, Summary, SummaryRequest, Written, unsupported};
pub use view::View;
