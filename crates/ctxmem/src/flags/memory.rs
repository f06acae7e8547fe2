//! How memories are learned, and how many are kept.

use std::num::NonZeroUsize;

use clap::{Args, ValueEnum};
use ctxmem_engine::Search;
use ctxmem_engine::memory::{MemoryOptions, Policy};
use ctxmem_llm::Client;

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(crate) enum Learner {
    /// The model if one is set, and otherwise the scorer
    Auto,
    /// The sentence scorer picks whole sentences; no model is called
    Rules,
    /// The model decides, and code checks it
    Model,
    /// Nothing is learned
    Off,
}

#[derive(Args)]
#[command(next_help_heading = "Memory")]
pub(crate) struct MemoryFlags {
    /// Who decides what to remember
    #[arg(long, value_name = "WHO", default_value = "auto", global = true)]
    pub learn: Learner,
    /// The most memories to keep for the user; past it, --policy evicts [default: no limit]
    #[arg(long, value_name = "COUNT", env = "CTXMEM_CAPACITY", global = true)]
    capacity: Option<NonZeroUsize>,
    /// What goes first at the capacity: oldest, lru or importance. Pinned memories stay
    #[arg(
        long,
        default_value = "importance",
        env = "CTXMEM_POLICY",
        global = true
    )]
    policy: Policy,
}

impl MemoryFlags {
    pub(crate) fn options(&self, search: Search, client: &Client) -> MemoryOptions {
        let mut options = MemoryOptions::default().with_search(search);
        if let Some(capacity) = self.capacity {
            options = options.with_capacity(capacity.get(), self.policy);
        }
        match self.learn {
            Learner::Auto | Learner::Model => options.with_model(client.clone()),
            Learner::Rules | Learner::Off => options,
        }
    }
}
