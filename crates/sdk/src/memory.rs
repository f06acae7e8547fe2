//! Stored conversations and long-term memory, for many users.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use ctxmem_context::Settings;
use ctxmem_embed::Hub;
use ctxmem_engine::memory::{LongTermMemory, MemoryOptions, Order, Policy, parse_time_zone};
use ctxmem_engine::options::{Options, SearchOptions};
use ctxmem_engine::{Agent, Engine};
use ctxmem_message::Rendered;
use ctxmem_store::Store;
use serde_json::{Map, json};

use crate::arguments::{Arguments, dialect, required};
use crate::{Error, ErrorKind, Fitted, Summariser, json, summariser};

const SEARCH_LIMIT: usize = 10;
const LIST_LIMIT: usize = 100;
/// A script searches right after it adds, and expects to find what it added.
const VECTOR_WAIT: Duration = Duration::from_secs(5);

/// Who decides what to remember. A key in the environment is not a request for a model.
#[derive(Clone, Copy, PartialEq, Eq, strum::EnumString)]
#[strum(ascii_case_insensitive, parse_err_ty = Error, parse_err_fn = unknown_learner)]
enum Learner {
    Rules,
    Model,
    Off,
}

fn unknown_learner(name: &str) -> Error {
    ErrorKind::Setting.because(format_args!("`{name}` is not rules, model or off"))
}

/// The database that the `ctxmem` command uses, opened by the first call. Calls may run at once.
pub struct Memory {
    db: Option<PathBuf>,
    user: String,
    learner: Learner,
    engine: Engine,
    settings: Settings,
    search: SearchOptions,
    options: MemoryOptions,
    /// The agent, and the process that opened its store.
    open: Mutex<Option<(Agent, u32)>>,
    opening: tokio::sync::Mutex<()>,
}

impl Memory {
    /// `settings` is a JSON object: those of a [`Fitter`](crate::Fitter) for each context, and `db`,
    /// `user`, `learn`, `capacity` and `policy`. `db` and `user` default as the command's flags do.
    pub fn new(settings: &str, summariser: Option<Summariser>) -> Result<Self, Error> {
        let mut settings = json::Settings::read(settings)?;
        let from_env = |name| std::env::var(name).ok().filter(|text| !text.is_empty());
        let db = settings.take("db")?;
        let db = db.or_else(|| from_env("CTXMEM_DB").map(PathBuf::from));
        let user = settings.take("user")?.or_else(|| from_env("CTXMEM_USER"));
        let learner = settings.take("learn")?.unwrap_or(Learner::Rules);
        let capacity: Option<NonZeroUsize> = settings.take("capacity")?;
        let policy: Option<Policy> = settings.take("policy")?;
        let Options {
            fit,
            summary,
            search,
            ..
        } = settings.rest()?;
        if !fit.pin.is_empty() || !fit.tools.is_empty() || fit.state.is_some() {
            return Err(ErrorKind::Setting
                .because("pin, state and tools belong to one conversation, not to a memory"));
        }
        let mut options = MemoryOptions::default();
        if let Some(capacity) = capacity {
            options = options.with_capacity(capacity.get(), policy.unwrap_or_default());
        }
        if let Some(now) = fit.now {
            options = options.with_now(now.timestamp());
        }
        if learner == Learner::Model {
            options = options.with_model(summariser::model(&summary)?);
        }
        Ok(Self {
            db,
            user: user.unwrap_or_else(|| "default".into()),
            learner,
            engine: summariser::engine(&summary, summariser.as_ref())?,
            settings: fit.settings(None, Some(Agent::DEFAULT_BUDGET))?,
            search,
            options,
            open: Mutex::default(),
            opening: tokio::sync::Mutex::default(),
        })
    }

    /// Makes one call, with a JSON object of arguments, and gives its result as JSON. Each takes
    /// `user`. Arguments and results are those of the HTTP API.
    ///
    /// | `method` | Arguments |
    /// |---|---|
    /// | `add` | `messages`, `conversation`, `project`, `timezone`, `metadata`, `learn` |
    /// | `remember` | `text`, `kind`, `scope`, `pinned`, `importance`, `expires`, `metadata`, `replaces` |
    /// | `set_notes` | `scope`, and `notes`, each with `text` and `metadata` |
    /// | `recall` | `query`, `budget`, `conversation`, `project`, `timezone`, `metadata` |
    /// | `list` | `offset`, `limit`, `kind`, `scope`, `pinned`, `metadata`, `history` |
    /// | `search` | `query`, and those of `list` but `offset`. Each memory has a `score` |
    /// | `get`, `update`, `forget` | `id`; with `text` and `pinned`; with `purge` |
    /// | `delete_conversation` | `conversation` |
    /// | `delete_user`, `users` | `user` has no default; none |
    pub async fn call(&self, method: &str, arguments: &str) -> Result<String, Error> {
        let mut asked: Arguments = json::read(arguments)?;
        let agent = self.agent().await?;
        let name = asked.user.take();
        let user = agent.store().user(name.as_ref().unwrap_or(&self.user))?;
        let memory = required(agent.memory_of(&user), "memory")?;
        match method {
            "add" => {
                if let Some(name) = &asked.conversation
                    && let Ok(stored) = user.open(name).await
                {
                    stored.info().await?.check_not_proxied()?;
                }
                self.add(&memory, &asked).await
            }
            "remember" => json::write(&memory.add(asked.note(&memory)?).await?),
            "set_notes" => {
                let scope = required(asked.scope, "scope")?.parse()?;
                let notes = required(asked.notes, "notes")?.into_iter();
                let notes = notes.map(|note| (note.text, note.metadata)).collect();
                json::write(&memory.set_notes(scope, notes).await?)
            }
            "recall" => {
                let default = self
                    .settings
                    .clone()
                    .with_budget(LongTermMemory::BLOCK_TOKENS);
                let (settings, place) = (with_budget(default, &asked)?, asked.place()?);
                let query = required(asked.query, "query")?;
                json::write(&memory.block(place, &query, &settings).await?)
            }
            "list" => {
                let (offset, limit) =
                    (asked.offset.unwrap_or(0), asked.limit.unwrap_or(LIST_LIMIT));
                let filter = asked.filter(&memory)?;
                json::write(&memory.list(&filter, Order::Newest, offset, limit).await?)
            }
            "search" => {
                let (filter, limit) = (asked.filter(&memory)?, asked.limit.unwrap_or(SEARCH_LIMIT));
                let query = required(asked.query, "query")?;
                let mut found = Vec::new();
                for hit in memory.search(&query, &filter, limit).await? {
                    let mut fields = json!(hit.memory);
                    fields["score"] = hit.score.into();
                    found.push(fields);
                }
                json::write(&found)
            }
            "get" => json::write(&memory.get(required(asked.id, "id")?).await?.memory),
            "update" => {
                let (id, text) = (required(asked.id, "id")?, asked.text.as_deref());
                json::write(&memory.change(id, text, asked.pinned).await?)
            }
            "forget" => {
                let (id, purge) = (required(asked.id, "id")?, asked.purge == Some(true));
                json::write(&memory.forget(id, purge).await?)
            }
            "delete_conversation" => {
                let name = required(asked.conversation, "conversation")?;
                json::write(&user.open(&name).await?.delete().await?)
            }
            "delete_user" => {
                required(name, "user")?;
                let deleted = user.delete().await?;
                agent.clear_caches();
                json::write(&deleted)
            }
            "users" => json::write(&agent.store().users().await?),
            _ => Err(ErrorKind::Input.because(format_args!("memory has no call `{method}`"))),
        }
    }

    /// What is learned is learned before this returns, since a script may end at once.
    async fn add(&self, memory: &LongTermMemory, asked: &Arguments) -> Result<String, Error> {
        let (place, messages) = (asked.place()?, asked.messages()?);
        let learns = asked.learn != Some(false);
        if learns && self.learner == Learner::Off {
            return json::write(&memory.store_messages(&place, messages).await?);
        }
        let mut added = memory.add_messages(&place, messages, learns).await?;
        added.learned.extend(memory.learn_waiting().await?);
        json::write(&added)
    }

    /// A stored conversation's context, with what memory recalls. The arguments are `user`,
    /// `conversation`, `query`, `budget`, `timezone` and `format`.
    pub async fn context(&self, arguments: &str) -> Result<Fitted, Error> {
        let asked: Arguments = json::read(arguments)?;
        let dialect = dialect(asked.format.as_deref().unwrap_or("openai"))?;
        let settings = with_budget(self.settings.clone(), &asked)?;
        let mut agent = self.agent().await?.with_settings(settings);
        if let Some(zone) = &asked.timezone {
            agent = agent.with_time_zone(parse_time_zone(zone)?);
        }
        let user = asked.user.as_ref().unwrap_or(&self.user);
        let name = required(asked.conversation, "conversation")?;
        let mut session = agent.resume(user, &name).await?;
        if session.conversation().is_private().await? {
            return Err(ctxmem_store::Error::NoSuchConversation(name).into());
        }
        let context = match &asked.query {
            Some(query) => session.context_for(query).await?,
            None => session.context().await?,
        };
        let messages = Rendered::array(&context.messages, dialect);
        Fitted::new(&messages, false, &context.receipt, Vec::new())
    }

    /// Lets go of the database. The next call opens it again.
    pub fn close(&self) {
        if let Some((agent, process)) = self.opened().take()
            && process != std::process::id()
        {
            // Closing a parent's connections would close them for the parent too.
            std::mem::forget(agent);
        }
    }

    fn opened(&self) -> MutexGuard<'_, Option<(Agent, u32)>> {
        self.open.lock().unwrap_or_else(PoisonError::into_inner)
    }

    async fn agent(&self) -> Result<Agent, Error> {
        let _opening = self.opening.lock().await;
        match self.opened().clone() {
            Some((agent, process)) if process == std::process::id() => return Ok(agent),
            Some(_) => {
                return Err(ErrorKind::Store.because(
                    "the database was open when this process was forked: close the memory before \
                     a fork, or make its first call after it",
                ));
            }
            None => {}
        }
        let search = self.search.for_memory(Hub::from_env()).await?;
        let search = search.waiting(VECTOR_WAIT);
        let store = match self.db.as_deref() {
            Some(name) if name == ":memory:" => Store::in_memory().await?,
            place => Store::open_at(place).await?,
        };
        let engine = self.engine.clone().with_search(search.clone());
        let agent = Agent::new(engine, store, self.settings.clone())
            .with_memory(Some(self.options.clone().with_search(search)))
            .with_tools(false);
        *self.opened() = Some((agent.clone(), std::process::id()));
        Ok(agent)
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        self.close();
    }
}

fn with_budget(settings: Settings, asked: &Arguments) -> Result<Settings, Error> {
    let budget = (
        "budget".to_owned(),
        asked.budget.clone().unwrap_or_default(),
    );
    Ok(Options::read(Map::from_iter([budget]))?
        .fit
        .apply_to(settings)?)
}
