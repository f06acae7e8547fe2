//! The budget, and what has to stay within it.

use std::num::NonZeroUsize;
use std::path::Path;
use std::sync::Arc;

use ctxmem_budget::{Budget, Reserve};
use ctxmem_context::strategy::{self, Window};
use ctxmem_context::{
    Counter, EXPAND_TOOL, Fitter, Message, Settings, Shares, ShelfLife, StandIn, Strategy,
    Tokenizer,
};
use ctxmem_message::{Format, LocalTime};
use serde::de::Error as _;
use serde::{Deserialize, Deserializer};
use serde_json::Value;

use super::values::{invalid, parsed};
use crate::Error;

/// When a context names what it leaves out by a handle. Receipts always do.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::EnumString)]
#[strum(ascii_case_insensitive, parse_err_ty = Error, parse_err_fn = unknown_handles)]
pub enum Handles {
    /// The caller can open them.
    Always,
    /// Only if the request offers the model the tool that opens them.
    Auto,
    /// Nobody can.
    Never,
}

fn unknown_handles(name: &str) -> Error {
    invalid(format_args!("`{name}` is not always, auto or never"))
}

/// The settings of a fit that needs no model. What is not set keeps its default.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default)]
pub struct FitOptions {
    /// The most tokens that the prompt may have.
    #[serde(deserialize_with = "parsed")]
    pub budget: Option<Budget>,
    /// The model's whole window: the budget is this less the reserve.
    #[serde(deserialize_with = "parsed")]
    pub window: Option<Budget>,
    /// Room in the window for the reply.
    #[serde(deserialize_with = "parsed")]
    pub reserve: Option<Reserve>,
    /// The name of a built-in strategy.
    pub strategy: Option<String>,
    /// How many turns the window strategy keeps.
    pub turns: Option<NonZeroUsize>,
    /// The model that the context is for.
    pub model: Option<String>,
    /// What [`tokenizer`] takes.
    pub tokenizer: Option<String>,
    /// The transcript's format, if it should not be told from the content.
    #[serde(deserialize_with = "parsed")]
    pub format: Option<Format>,
    /// What to keep, summarise, put aside, drop or isolate.
    #[serde(deserialize_with = "shelf_life")]
    pub shelf_life: Option<ShelfLife>,
    /// The time that the context calls today.
    #[serde(deserialize_with = "parsed")]
    pub now: Option<LocalTime>,
    /// The share of the budget past which the prompt is compacted.
    pub compact_at: Option<f64>,
    /// The share of their room that recent turns are compacted down to.
    pub compact_to: Option<f64>,
    /// Shares of the room.
    #[serde(deserialize_with = "parsed")]
    pub shares: Option<Shares>,
    /// What stands in for old tool results.
    #[serde(deserialize_with = "parsed")]
    pub stand_in: Option<StandIn>,
    /// When handles are shown. The default is always.
    #[serde(deserialize_with = "parsed")]
    pub handles: Option<Handles>,
    /// The working state, which every context starts with.
    pub state: Option<String>,
    /// Messages that always stay, counted from 1.
    pub pin: Vec<usize>,
    /// Tool definitions that are sent beside the transcript's own, and count against the budget.
    pub tools: Vec<Value>,
}

/// A table as TOML text, or as the object that the text stands for.
fn shelf_life<'de, D: Deserializer<'de>>(from: D) -> Result<Option<ShelfLife>, D::Error> {
    let text = match Value::deserialize(from)? {
        Value::String(text) => text,
        table => toml::to_string(&table).map_err(D::Error::custom)?,
    };
    text.parse().map(Some).map_err(D::Error::custom)
}

impl FitOptions {
    /// The settings for a transcript that names this `model`.
    pub fn settings(
        &self,
        model: Option<&str>,
        default_budget: Option<usize>,
    ) -> Result<Settings, Error> {
        let budget = self.budget()?.or(default_budget);
        let budget = budget.ok_or_else(|| invalid("give a budget or a window"))?;
        let counter = model.map_or_else(Counter::default, Counter::for_model);
        self.apply_to(Settings::new(budget).with_counter(counter))
    }

    /// `settings` with each of these that is set.
    pub fn apply_to(&self, mut settings: Settings) -> Result<Settings, Error> {
        if let Some(budget) = self.budget()? {
            settings = settings.with_budget(budget);
        }
        if self.strategy.is_some() || self.turns.is_some() {
            let name = self.strategy.as_deref();
            let name = name.unwrap_or(settings.strategy().name()).to_owned();
            settings = settings.with_strategy(self.strategies(&[name])?.remove(0));
        }
        let counter = self.counter(settings.counter().clone())?;
        settings = settings.with_counter(counter);
        if let Some(shelf_life) = &self.shelf_life {
            settings = settings.with_shelf_life(shelf_life.clone());
        }
        if let Some(now) = self.now {
            settings = settings.with_local_now(now);
        }
        if let Some(share) = self.compact_at {
            settings = settings.with_compact_at(share);
        }
        if let Some(share) = self.compact_to {
            settings = settings.with_compact_to(share);
        }
        if let Some(shares) = self.shares {
            settings = settings.with_shares(shares);
        }
        if let Some(stand_in) = self.stand_in {
            settings = settings.with_stand_in(stand_in);
        }
        if let Some(state) = &self.state {
            settings = settings.with_state(state);
        }
        Ok(settings)
    }

    fn budget(&self) -> Result<Option<usize>, Error> {
        let budget = match (self.budget, self.window, self.reserve) {
            (Some(_), Some(_), _) => return Err(invalid("give a budget or a window, not both")),
            (_, None, Some(_)) => return Err(invalid("a reserve is for a window")),
            (budget, None, None) => budget,
            (None, Some(window), reserve) => {
                let budget = Budget::from_window(window.tokens(), reserve.unwrap_or_default());
                Some(budget.map_err(invalid)?)
            }
        };
        Ok(budget.map(Budget::tokens))
    }

    /// The counter of the model and tokenizer that are set, or else `default`.
    pub fn counter(&self, default: Counter) -> Result<Counter, Error> {
        let counter = self.model.as_deref().map_or(default, Counter::for_model);
        match &self.tokenizer {
            Some(name) => Ok(counter.with_tokenizer(tokenizer(name)?)),
            None => Ok(counter),
        }
    }

    /// The built-in strategies of these names, the window with its number of turns.
    pub fn strategies(&self, names: &[String]) -> Result<Vec<Arc<dyn Strategy>>, Error> {
        let is_window = |name: &String| name.eq_ignore_ascii_case("window");
        if self.turns.is_some() && !names.iter().any(is_window) {
            return Err(invalid("a number of turns is for the window strategy"));
        }
        let strategy = |name: &String| match self.turns {
            Some(turns) if is_window(name) => Ok(Arc::new(Window::new(turns.get())) as _),
            _ => Ok(strategy::by_name(name)?),
        };
        names.iter().map(strategy).collect()
    }

    /// Gives `fitter` the tools of a request that has these of its `own`, and the handles that go
    /// with them.
    pub fn set_tools(&self, fitter: &mut Fitter, own: &[Value]) {
        let more = self.tools.iter().filter(|tool| !own.contains(tool));
        let tools = Vec::from_iter(own.iter().chain(more).cloned());
        let opens = |tool: &Value| tool.get("function").unwrap_or(tool)["name"] == EXPAND_TOOL;
        fitter.set_shows_handles(match self.handles {
            None | Some(Handles::Always) => true,
            Some(Handles::Auto) => tools.iter().any(opens),
            Some(Handles::Never) => false,
        });
        if tools != fitter.tools() {
            fitter.set_overheads(tools, 0);
        }
    }

    /// `messages` with the pins set.
    pub fn pinned(&self, messages: &[Message]) -> Result<Vec<Message>, Error> {
        let (len, mut messages) = (messages.len(), messages.to_vec());
        for &number in &self.pin {
            let Some(message) = number.checked_sub(1).and_then(|at| messages.get_mut(at)) else {
                let cause = format!("cannot pin message {number}: they run from 1 to {len}");
                return Err(invalid(cause));
            };
            *message = message.clone().with_pinned(true);
        }
        Ok(messages)
    }
}

/// The tokenizer that has this name, or that is in this `tokenizer.json` or its folder.
pub fn tokenizer(name: &str) -> Result<Tokenizer, Error> {
    match Tokenizer::by_name(name) {
        Err(_) if name.ends_with(".json") || Path::new(name).exists() => read_tokenizer(name),
        named => named.map_err(invalid),
    }
}

#[cfg(feature = "huggingface")]
fn read_tokenizer(name: &str) -> Result<Tokenizer, Error> {
    use std::io::Read;

    const MAX_BYTES: usize = 256 << 20;
    let mut path = std::path::PathBuf::from(name);
    if path.is_dir() {
        path.push("tokenizer.json");
    }
    let (shown, mut json) = (path.display(), Vec::new());
    std::fs::File::open(&path)
        .and_then(|file| file.take(MAX_BYTES as u64 + 1).read_to_end(&mut json))
        .map_err(|cause| invalid(format_args!("cannot read {shown}: {cause}")))?;
    if json.len() > MAX_BYTES {
        let limit = MAX_BYTES >> 20;
        return Err(invalid(format!("{shown} is over the limit of {limit} MiB")));
    }
    Tokenizer::from_json(name, &json).map_err(|cause| invalid(format_args!("{shown}: {cause}")))
}

#[cfg(not(feature = "huggingface"))]
fn read_tokenizer(name: &str) -> Result<Tokenizer, Error> {
    Err(invalid(format_args!(
        "reading {name} needs a build with the feature `local-models`"
    )))
}
