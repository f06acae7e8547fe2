//! What a request chooses for itself, in `x-ctxmem-` headers.

use std::sync::Arc;

use ctxmem_budget::Budget;
use ctxmem_context::{Strategy, strategy};
use ctxmem_engine::Agent;
use ctxmem_engine::memory::parse_time_zone;
use http::HeaderMap;
use jiff::tz::TimeZone;

use crate::Error;
use crate::headers::{CONVERSATION_HEADER, USER_HEADER, text};

/// A request's own settings. What it leaves open is the server's to decide.
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct Options {
    /// The user whose long-term memory is recalled and learned.
    pub user: Option<String>,
    /// The name that the history is stored under.
    pub conversation: Option<String>,
    /// The conversation's project, to which recall keeps.
    pub project: Option<String>,
    /// The user's time zone, which decides what day it is.
    pub time_zone: Option<TimeZone>,
    /// The budget in tokens.
    pub budget: Option<usize>,
    /// The budget follows from the request's model, system prompt and tools.
    pub auto_budget: bool,
    /// Whether the model is offered the search and expand tools.
    pub lookup_tools: Option<bool>,
    /// The history is the user's, but gets no memory, shows in no search, and expires.
    pub is_private: bool,
    /// The strategy.
    pub strategy: Option<Arc<dyn Strategy>>,
    /// Learns nothing from the request.
    pub no_learning: bool,
    /// Adds no memories, and no quotes from other conversations.
    pub no_recall: bool,
}

impl Options {
    /// Reads them from a request's headers.
    pub fn from_headers(headers: &HeaderMap) -> Result<Self, Error> {
        let mut budget = text(headers, "x-ctxmem-budget")?;
        let auto = budget.take_if(|text| text.eq_ignore_ascii_case("auto"));
        let budget = budget
            .map(|text| text.parse::<Budget>())
            .transpose()
            .map_err(|cause| Error::Input(format!("x-ctxmem-budget: {cause}")))?;
        let mut options = Self {
            user: Self::user_in(headers)?,
            conversation: text(headers, CONVERSATION_HEADER)?,
            project: text(headers, "x-ctxmem-project")?,
            budget: budget.map(Budget::tokens),
            auto_budget: auto.is_some(),
            lookup_tools: switch(headers, "x-ctxmem-lookup-tools")?,
            is_private: switch(headers, "x-ctxmem-private")? == Some(true),
            no_learning: switch(headers, "x-ctxmem-learn")? == Some(false),
            no_recall: switch(headers, "x-ctxmem-recall")? == Some(false),
            ..Self::default()
        };
        options.set_strategy(text(headers, "x-ctxmem-strategy")?.as_deref())?;
        options.set_time_zone(text(headers, "x-ctxmem-timezone")?.as_deref())?;
        Ok(options)
    }

    /// Only the user that the headers name.
    pub fn user_in(headers: &HeaderMap) -> Result<Option<String>, Error> {
        text(headers, USER_HEADER)
    }

    /// Chooses the strategy of this name, if one is given.
    pub fn set_strategy(&mut self, name: Option<&str>) -> Result<(), Error> {
        if let Some(name) = name {
            self.strategy = Some(strategy::by_name(name).map_err(invalid)?);
        }
        Ok(())
    }

    /// Chooses a zone such as `Europe/Lisbon` or `-08:00`, if one is given.
    pub fn set_time_zone(&mut self, name: Option<&str>) -> Result<(), Error> {
        if let Some(name) = name {
            self.time_zone = Some(parse_time_zone(name).map_err(invalid)?);
        }
        Ok(())
    }

    /// `agent` with the budget, strategy, time zone and recall that were chosen.
    pub fn apply_to(&self, agent: &Agent) -> Agent {
        let mut agent = agent.clone();
        if let Some(budget) = self.budget {
            agent = agent.with_budget(budget);
        }
        if let Some(strategy) = &self.strategy {
            agent = agent.with_strategy(strategy.clone());
        }
        if let Some(zone) = &self.time_zone {
            agent = agent.with_time_zone(zone.clone());
        }
        if self.no_recall {
            agent = agent.with_recall(false);
        }
        agent
    }
}

fn invalid(cause: impl ToString) -> Error {
    Error::Input(cause.to_string())
}

fn switch(headers: &HeaderMap, name: &str) -> Result<Option<bool>, Error> {
    let value = text(headers, name)?.map(|text| text.to_lowercase().parse());
    let value = value.transpose();
    value.map_err(|_| invalid(format_args!("{name} is true or false")))
}
