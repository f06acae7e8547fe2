//! What an arm says of its store.

use std::path::Path;

use ctxmem_engine::Engine;
use ctxmem_engine::memory::{MemoryOptions, Policy};
use ctxmem_store::Store;
use serde::{Deserialize, Deserializer, Serialize};

use crate::Error;

#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct StoreOptions {
    /// Whether there is long-term memory.
    pub memory: bool,
    pub learn: Learning,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub capacity: Option<Capacity>,
    pub restart: Restart,
    /// Whether each day begins a conversation, and questions are asked in a new one.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub daily: bool,
}

/// Who decides what is remembered.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Learning {
    #[default]
    Rules,
    Model,
    /// Each message becomes a memory as it is. ctxmem does not offer this: it is a baseline.
    Everything,
    Off,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Capacity {
    memories: usize,
    #[serde(deserialize_with = "policy")]
    policy: Policy,
}

/// Where the talk goes on after a restart.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Restart {
    /// In the same conversation.
    #[default]
    Resume,
    /// From nothing, since the store had no file.
    Lose,
    /// In a new conversation.
    Separate,
    /// In the same conversation, taken back to the checkpoint.
    Back,
    /// In a copy of it up to the checkpoint.
    Fork,
}

fn policy<'de, D: Deserializer<'de>>(name: D) -> Result<Policy, D::Error> {
    let name = String::deserialize(name)?;
    name.parse().map_err(serde::de::Error::custom)
}

impl StoreOptions {
    pub(crate) fn check(&self) -> Result<(), Error> {
        let cause = match (self.learn, self.capacity) {
            (Learning::Model | Learning::Everything, _) | (_, Some(_)) if !self.memory => {
                "`learn` and `capacity` need `memory = true`"
            }
            (Learning::Everything, Some(_)) => "`learn = \"everything\"` keeps to no capacity",
            (_, Some(Capacity { memories: 0, .. })) => "a capacity must be above 0",
            _ => return Ok(()),
        };
        Err(Error::Setting(cause.into()))
    }

    pub(crate) fn needs_model(&self) -> bool {
        self.learn == Learning::Model
    }

    pub(super) async fn open(&self, folder: &Path) -> Result<Store, Error> {
        Ok(match self.restart {
            Restart::Lose => Store::in_memory().await?,
            _ => Store::open(folder.join("ctxmem.db")).await?,
        })
    }

    pub(super) fn for_memory(&self, engine: &Engine) -> Option<MemoryOptions> {
        let mut options = MemoryOptions::default().with_search(engine.search().clone());
        if self.needs_model() {
            options = options.with_model(engine.client().clone());
        }
        if let Some(Capacity { memories, policy }) = self.capacity {
            options = options.with_capacity(memories, policy);
        }
        self.memory.then_some(options)
    }
}
