//! One way of managing context, as an experiment names it.

use std::sync::Arc;

use ctxmem_context::strategy::{self, Window};
use ctxmem_context::{Settings, Strategy};
use ctxmem_prompts::SummaryPrompt;
use serde::{Deserialize, Serialize};

use crate::Error;
use crate::any_case::any_case;
use crate::subject::engineered::Practice;
use crate::subject::head_and_tail::HeadAndTail;
use crate::subject::peer::Adapter;
use crate::subject::stored::StoreOptions;

/// Stands for each built-in prompt in turn.
pub(super) const EVERY_PROMPT: &str = "*";
/// The budget of an unlimited arm: larger than any conversation, and too small to overflow.
const UNLIMITED: usize = 1 << 28;

/// The one thing that varies in an experiment.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[must_use]
pub struct Arm {
    pub(crate) name: String,
    #[serde(skip_serializing_if = "Option::is_none", deserialize_with = "any_case")]
    pub(crate) strategy: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    turns: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) prompt: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    stand_in: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    compact_at: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    compact_to: Option<f64>,
    /// The context-engineering practices that are on. They take the place of a strategy.
    #[serde(skip_serializing_if = "Option::is_none", deserialize_with = "any_case")]
    pub(crate) practices: Option<Vec<Practice>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    shares: Option<String>,
    /// Another project's package, in place of ctxmem.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) peer: Option<Adapter>,
    /// Ignores the budget, to show what the whole history gives and costs.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(crate) unlimited: bool,
    #[serde(skip_serializing_if = "Option::is_none", deserialize_with = "any_case")]
    pub(crate) search: Option<SearchMode>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(crate) rerank: bool,
    /// Plays to ctxmem's agent on a store, which acts on a script's events.
    #[serde(skip_serializing_if = "Option::is_none", deserialize_with = "any_case")]
    pub(crate) store: Option<StoreOptions>,
    #[serde(skip)]
    own_strategy: Option<Arc<dyn Strategy>>,
    #[serde(skip)]
    own_prompt: Option<SummaryPrompt>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum SearchMode {
    Keyword,
    Vector,
    Both,
}

impl Arm {
    /// An arm with a built-in strategy or your own, named after it.
    pub fn new(strategy: impl Strategy + 'static) -> Self {
        Self {
            name: strategy.name().to_owned(),
            strategy: Some(strategy.name().to_owned()),
            own_strategy: Some(Arc::new(strategy)),
            ..Self::default()
        }
    }

    /// Has the run's model write the summaries with this prompt, whose name is added to the arm's.
    pub fn with_prompt(self, prompt: SummaryPrompt) -> Self {
        Self {
            name: format!("{}/{}", self.name, prompt.name()),
            prompt: Some(prompt.name().to_owned()),
            own_prompt: Some(prompt),
            ..self
        }
    }

    /// The name in tables and charts.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The arms that one entry of a definition stands for, each with a name.
    pub(super) fn expanded(mut self) -> Result<Vec<Self>, Error> {
        let is_named = !self.name.is_empty();
        if let Some(peer) = &self.peer {
            // Only what an arm sets is serialised.
            if serde_json::json!(self).as_object().map(|keys| keys.len()) > Some(2) {
                return Err(Error::Setting(
                    "an arm with a `peer` takes only a `name`".into(),
                ));
            }
            let name = if is_named { &self.name } else { peer.name() }.to_owned();
            return Ok(vec![Self { name, ..self }]);
        }
        if !is_named {
            self.name = self.strategy()?.name().to_owned();
        }
        let names = match self.prompt.as_deref() {
            Some(EVERY_PROMPT) => SummaryPrompt::names().to_vec(),
            Some(name) if !is_named => vec![name],
            _ => return Ok(vec![self]),
        };
        let arm = |name| Ok(self.clone().with_prompt(built_in_prompt(name)?));
        names.into_iter().map(arm).collect()
    }

    /// Replaces a peer with the most similar of ctxmem's arms, so that an estimate needs no Python.
    pub(crate) fn replace_peer(&mut self) {
        let Some(peer) = self.peer.take() else { return };
        if peer.needs_model() == Some(false) {
            self.strategy = Some("truncate".into());
        } else {
            self.strategy = Some("summary".into());
            self.prompt = Some("keep-list".into());
        }
    }

    fn strategy(&self) -> Result<Arc<dyn Strategy>, Error> {
        Ok(
            match (&self.own_strategy, self.strategy.as_deref(), self.turns) {
                (Some(own), ..) => own.clone(),
                (_, Some("window"), Some(turns)) => Arc::new(Window::new(turns)),
                (_, _, Some(_)) => return Err(Error::Setting("`turns` is for `window`".into())),
                (_, Some(HeadAndTail::NAME), _) => Arc::new(HeadAndTail),
                (_, name, _) => strategy::by_name(name.unwrap_or("managed"))?,
            },
        )
    }

    pub(crate) fn summary_prompt(&self) -> Result<Option<SummaryPrompt>, Error> {
        match &self.own_prompt {
            Some(own) => Ok(Some(own.clone())),
            None => self.prompt.as_deref().map(built_in_prompt).transpose(),
        }
    }

    pub(crate) fn settings(&self, budget: usize) -> Result<Settings, Error> {
        if let Some(store) = &self.store {
            store.check()?;
        }
        let budget = if self.unlimited { UNLIMITED } else { budget };
        let mut settings = Settings::new(budget).with_strategy(self.strategy()?);
        if let Some(stand_in) = &self.stand_in {
            settings = settings.with_stand_in(stand_in.parse()?);
        }
        if let Some(shares) = &self.shares {
            settings = settings.with_shares(shares.parse()?);
        }
        let is_chosen = self.strategy.is_some() || self.shares.is_some() || self.store.is_some();
        if self.practices.is_some() && is_chosen {
            let cause = "`practices` choose the strategy and the shares, and take no store";
            return Err(Error::Setting(cause.into()));
        }
        for (name, mark) in [
            ("compact_at", self.compact_at),
            ("compact_to", self.compact_to),
        ] {
            if let Some(mark) = mark.filter(|&mark| !(mark > 0.0 && mark <= 1.0)) {
                let cause = format!("`{name}` is {mark}: it must be above 0 and at most 1");
                return Err(Error::Setting(cause));
            }
        }
        if let Some(mark) = self.compact_at {
            settings = settings.with_compact_at(mark);
        }
        if let Some(mark) = self.compact_to {
            settings = settings.with_compact_to(mark);
        }
        Ok(settings)
    }

    pub(crate) fn needs_embedder(&self) -> bool {
        self.search.is_some_and(|mode| mode != SearchMode::Keyword)
    }
}

fn built_in_prompt(name: &str) -> Result<SummaryPrompt, Error> {
    SummaryPrompt::builtin(name).map_err(|error| Error::Setting(error.to_string()))
}
