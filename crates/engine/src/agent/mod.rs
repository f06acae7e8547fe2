//! The agent: stored conversations that retrieve, answer within the budget, and learn.

pub(crate) mod aside;
mod external;
pub(crate) mod goal;
mod recall;
mod session;
mod state;
mod tools;
mod turn;

use std::sync::Arc;

use ctxmem_context::{Settings, Strategy};
use ctxmem_message::Timestamp;
use ctxmem_store::{Store, User};
use jiff::tz::TimeZone;

pub use self::aside::put_aside;
pub use self::external::ExternalSession;
pub use self::session::Session;
pub use self::turn::{Event, Turn};
use crate::Engine;
use crate::memory::{LongTermMemory, MemoryOptions};
use crate::tools::definitions;

/// One part in this many of the budget is held back for memory, up to a limit. What memory recalls
/// changes with every turn, so it gets a fixed slot and cannot move a compaction.
const MEMORY_PART: usize = 8;
const MAX_MEMORY_ROOM: usize = 800;

/// An engine, a store and the settings of every context. Clones share all three.
#[derive(Clone)]
#[must_use]
pub struct Agent {
    pub(crate) engine: Arc<Engine>,
    store: Store,
    pub(crate) settings: Settings,
    system_prompt: Option<String>,
    memory: Option<MemoryOptions>,
    learns: bool,
    recalls: bool,
    time_zone: Option<TimeZone>,
    pub(crate) offers_tools: bool,
    now: Option<Timestamp>,
}

impl Agent {
    /// The budget of a stored conversation where none is given.
    pub const DEFAULT_BUDGET: usize = 8_000;

    /// An agent with tools and long-term memory, which it finds with the engine's search, and
    /// learns with the engine's model unless that is offline. It replaces any tools and working
    /// state in `settings` with its own.
    pub fn new(engine: impl Into<Arc<Engine>>, store: Store, settings: Settings) -> Self {
        let engine = engine.into();
        let memory = MemoryOptions::default().with_search(engine.search.clone());
        Self {
            memory: Some(memory.with_model(engine.client.clone())),
            engine,
            store,
            settings,
            system_prompt: None,
            learns: true,
            recalls: true,
            time_zone: None,
            offers_tools: true,
            now: None,
        }
    }

    /// Opens each new conversation with this system message. There is none by default.
    pub fn with_system_prompt(mut self, text: impl Into<String>) -> Self {
        self.system_prompt = Some(text.into());
        self
    }

    /// Chooses how memories are learned, found and limited. `None` neither recalls nor learns.
    pub fn with_memory(mut self, memory: Option<MemoryOptions>) -> Self {
        self.memory = memory;
        self
    }

    /// Whether to learn from what the user says. Memories are recalled either way.
    pub fn with_learning(mut self, learns: bool) -> Self {
        self.learns = learns;
        self
    }

    /// Whether contexts get memories, and quotes from the user's other conversations.
    pub fn with_recall(mut self, recalls: bool) -> Self {
        self.recalls = recalls;
        self
    }

    /// The user's time zone. The default is the offset of the conversation's newest timestamp.
    pub fn with_time_zone(mut self, time_zone: TimeZone) -> Self {
        self.time_zone = Some(time_zone);
        self
    }

    /// What learning has cost this agent and its clones, if a model does the learning.
    pub fn learning_spending(&self) -> Option<crate::Spending> {
        self.memory.as_ref()?.spending()
    }

    /// Whether it offers the model tools.
    pub fn offers_tools(&self) -> bool {
        self.offers_tools
    }

    /// Whether it has long-term memory.
    pub fn has_memory(&self) -> bool {
        self.memory.is_some()
    }

    /// Whether it learns from what the user says.
    pub fn learns(&self) -> bool {
        self.learns && self.memory.is_some()
    }

    /// Whether to offer the model tools. They never take more than a quarter of the budget, so a
    /// small one gets fewer or none.
    pub fn with_tools(mut self, offers_tools: bool) -> Self {
        self.offers_tools = offers_tools;
        self
    }

    /// Stamps messages and dates memories with this time instead of the clock's.
    pub fn with_now(mut self, now: Timestamp) -> Self {
        self.now = Some(now);
        self
    }

    /// The same agent under another budget.
    pub fn with_budget(mut self, budget: usize) -> Self {
        self.settings = self.settings.with_budget(budget);
        self
    }

    /// The same agent with other settings.
    pub fn with_settings(mut self, settings: Settings) -> Self {
        self.settings = settings;
        self
    }

    /// The same agent with another strategy.
    pub fn with_strategy(mut self, strategy: impl Strategy + 'static) -> Self {
        self.settings = self.settings.with_strategy(strategy);
        self
    }

    /// The settings of every context, before tools and memories are added.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// Where conversations and memories are kept.
    pub fn store(&self) -> &Store {
        &self.store
    }

    /// A user's long-term memory, unless the agent has none.
    pub fn memory_of(&self, user: &User) -> Option<LongTermMemory> {
        let mut options = self.memory.clone()?;
        if let Some(now) = self.now {
            options = options.with_now(now);
        }
        Some(LongTermMemory::new(user.clone(), options))
    }

    /// The engine that answers.
    pub fn engine(&self) -> &Engine {
        &self.engine
    }

    /// Empties the caches that may hold something of a deleted user. They do not say whose an entry
    /// is, and all of it can be made again.
    pub fn clear_caches(&self) {
        self.engine.vectors.clear();
        if let Some(memory) = &self.memory {
            memory.drop_idle_users();
        }
    }

    pub(crate) fn tools_for(&self, budget: usize) -> Vec<serde_json::Value> {
        if self.offers_tools && !self.engine.client.is_offline() {
            definitions::for_budget(budget, self.settings.counter(), self.memory.is_some())
        } else {
            Vec::new()
        }
    }

    /// The tokens held back for memory, which shrink in step with a budget that a refit has cut.
    pub fn memory_room_for(&self, budget: usize) -> usize {
        if self.memory.is_none() {
            return 0;
        }
        let part = budget as f64 / self.settings.budget() as f64;
        let room = (self.settings.budget() / MEMORY_PART).min(MAX_MEMORY_ROOM);
        (room as f64 * part) as usize
    }

    fn settings_for(&self, budget: usize) -> Settings {
        self.settings
            .clone()
            .with_budget(budget)
            .with_tools(self.tools_for(budget))
            .with_memory_room(self.memory_room_for(budget))
            .with_outside_search(true)
    }

    /// The clock's time, or the one that was set.
    pub fn now(&self) -> Timestamp {
        self.now.unwrap_or_else(Timestamp::now)
    }
}
