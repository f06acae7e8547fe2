//! Kept facts: the log of earlier turns and the state of the work, as a context shows them.
//!
//! A `ledger` gives each message to `ctxmem_extract`. At a compaction, `select` offers what it holds
//! to a `page` of limited size, the most needed first. `requests`, `outcomes`, `calls` and `work`
//! write the lines.

mod calls;
mod carried;
mod inventory;
mod labels;
pub(crate) mod ledger;
mod outcomes;
mod page;
mod requests;
pub(crate) mod select;
mod work;
pub(crate) mod writer;
