//! The tools that a model is offered. The agent, sub-tasks, the proxy and MCP all use these.

pub(crate) mod definitions;
mod held;
mod lookup;
mod proxied;
mod state_update;

pub use definitions::{is_lookup, lookup_definitions};
pub use lookup::{ExpandArguments, Lookup, Passage};
pub(crate) use lookup::{Scope, truncate_lines};
pub use proxied::{mark_proxied, proxied_conversation};
pub use state_update::StateUpdate;
