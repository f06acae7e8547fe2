//! Listing and searching memories.

use anyhow::Result;
use clap::Args;
use ctxmem_engine::memory::{Filter, Kind, LongTermMemory, MemoryOptions, Order, Scope};

use super::{Mem, metadata};
use crate::views::{Output, memories};

#[derive(Args)]
struct Which {
    /// Superseded and expired memories too
    #[arg(long)]
    all: bool,
    /// Only this kind: fact, preference, rule or decision
    #[arg(long)]
    kind: Option<Kind>,
    /// Only this scope: user, project:NAME or conversation:NAME
    #[arg(long)]
    scope: Option<Scope>,
    /// Only pinned ones
    #[arg(long)]
    pinned: bool,
    /// Only those with this field; may be repeated
    #[arg(long, value_name = "NAME=VALUE")]
    meta: Vec<String>,
}

impl Which {
    fn filter(&self, memory: &LongTermMemory) -> Result<Filter> {
        let mut filter = memory.current().metadata(metadata::parse(&self.meta)?);
        if let Some(kind) = self.kind {
            filter = filter.kind(kind);
        }
        if let Some(scope) = &self.scope {
            filter = filter.scope(scope.clone());
        }
        if self.pinned {
            filter = filter.pinned(true);
        }
        Ok(if self.all {
            filter.with_history()
        } else {
            filter
        })
    }
}

#[derive(Args)]
pub(super) struct List {
    /// The most to list [default: all]
    #[arg(short = 'n', long)]
    limit: Option<usize>,
    #[command(flatten)]
    which: Which,
}

impl List {
    pub(super) async fn run(&self, memory: &LongTermMemory, output: Output) -> Result<()> {
        let (filter, limit) = (self.which.filter(memory)?, self.limit.unwrap_or(usize::MAX));
        let listed = memory.list(&filter, Order::Newest, 0, limit).await?;
        output.list(&listed, "no memories", memories::line)
    }
}

#[derive(Args)]
pub(super) struct Search {
    /// Plain text: no word or sign is an operator
    #[arg(allow_hyphen_values = true)]
    query: String,
    /// The most matches to print
    #[arg(short = 'n', long, default_value = "10")]
    limit: usize,
    #[command(flatten)]
    which: Which,
}

impl Search {
    pub(super) async fn run(&self, mem: &Mem) -> Result<()> {
        let user = mem.database.user().await?;
        let search = mem.search_flags.for_command(false).await?;
        let memory = LongTermMemory::new(user, MemoryOptions::default().with_search(search));
        let found = memory
            .search(&self.query, &self.which.filter(&memory)?, self.limit)
            .await?;
        mem.output.list(&found, "nothing matches", |found| {
            memories::line(&found.memory)
        })
    }
}
