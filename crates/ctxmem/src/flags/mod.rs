//! Groups of flags that commands share, and the settings that they become.

mod conversing;
mod counting;
mod database;
mod fitting;
mod input;
mod keeping;
mod pricing;
mod remembering;
mod searching;
mod summaries;

pub(crate) use conversing::{Conversing, DEFAULT_BUDGET};
pub(crate) use counting::{Counting, with_tokenizer};
pub(crate) use database::Database;
pub(crate) use fitting::Fitting;
pub(crate) use input::{Input, Reading, archive};
pub(crate) use keeping::Keeping;
pub(crate) use pricing::Pricing;
pub(crate) use remembering::{Learner, Remembering};
pub(crate) use searching::{Searching, hub, is_chinese};
pub(crate) use summaries::{Summaries, summary_prompt};

/// Refuses a name that the store would, before anything is written.
pub(crate) fn project_name(name: &str) -> Result<String, ctxmem_store::Error> {
    format!("project:{name}").parse::<ctxmem_store::Scope>()?;
    Ok(name.to_owned())
}
