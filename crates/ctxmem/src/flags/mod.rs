//! Groups of flags that commands share, and the settings that they become.

mod agent;
mod budget;
mod database;
mod input;
mod memory;
mod pins;
mod price;
mod search;
mod summary;
mod tokenizer;

pub(crate) use agent::{AgentFlags, DEFAULT_BUDGET};
pub(crate) use budget::{BudgetFlags, strategy_names};
pub(crate) use database::Database;
pub(crate) use input::{FormatFlags, Input, archive};
pub(crate) use memory::{Learner, MemoryFlags};
pub(crate) use pins::PinFlags;
pub(crate) use price::{PriceFlags, PriceTable};
pub(crate) use search::{SearchFlags, hub};
pub(crate) use summary::{SummaryFlags, summary_prompt};
pub(crate) use tokenizer::TokenizerFlags;

/// Refuses a name that the store would, before anything is written.
pub(crate) fn project_name(name: &str) -> Result<String, ctxmem_store::Error> {
    format!("project:{name}").parse::<ctxmem_store::Scope>()?;
    Ok(name.to_owned())
}
