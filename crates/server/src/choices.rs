//! What a request chooses for itself, in headers or in its body.

use std::sync::Arc;

use ctxmem_budget::Budget;
use ctxmem_context::{Strategy, strategy};
use ctxmem_engine::Agent;
use http::{HeaderMap, HeaderValue};
use percent_encoding::{NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

use crate::failure::{Failure, Outcome};

/// Starts the name of each of the server's own headers.
pub(crate) const OWN: &str = "x-ctxmem-";
pub(crate) const USER: &str = "x-ctxmem-user";
pub(crate) const CONVERSATION: &str = "x-ctxmem-conversation";
pub(crate) const LEARN: &str = "x-ctxmem-learn";
pub(crate) const RECALL: &str = "x-ctxmem-recall";
pub(crate) const PROJECT: &str = "x-ctxmem-project";
pub(crate) const TIME_ZONE: &str = "x-ctxmem-timezone";
const BUDGET: &str = "x-ctxmem-budget";
const STRATEGY: &str = "x-ctxmem-strategy";
/// RFC 8187's way to put any text in a header.
const ENCODED: &str = "UTF-8''";

pub(crate) struct Choices {
    pub budget: Option<usize>,
    pub strategy: Option<Arc<dyn Strategy>>,
}

impl Choices {
    pub(crate) fn new(budget: Option<usize>, strategy: Option<&str>) -> Outcome<Self> {
        let strategy = strategy.map(strategy::by_name).transpose()?;
        Ok(Self { budget, strategy })
    }

    pub(crate) fn from_headers(headers: &HeaderMap) -> Outcome<Self> {
        let budget = text(headers, BUDGET)?
            .map(|text| text.parse::<Budget>())
            .transpose();
        let budget = budget.map_err(|cause| Failure::invalid(format_args!("{BUDGET}: {cause}")))?;
        Self::new(
            budget.map(Budget::tokens),
            text(headers, STRATEGY)?.as_deref(),
        )
    }

    /// These, and where they are silent, the `others`.
    pub(crate) fn or(self, others: Self) -> Self {
        Self {
            budget: self.budget.or(others.budget),
            strategy: self.strategy.or(others.strategy),
        }
    }

    pub(crate) fn agent(&self, usual: &Agent) -> Agent {
        let agent = self
            .budget
            .into_iter()
            .fold(usual.clone(), Agent::with_budget);
        self.strategy
            .iter()
            .cloned()
            .fold(agent, Agent::with_strategy)
    }
}

/// The text of a header. An empty one is an error: a user's name that came out empty by mistake
/// must not put their words in with everyone's.
pub(crate) fn text(headers: &HeaderMap, name: &str) -> Outcome<Option<String>> {
    let invalid = |reason| Failure::invalid(format_args!("the header {name} {reason}"));
    let mut values = headers.get_all(name).iter();
    let Some(value) = values.next() else {
        return Ok(None);
    };
    if values.any(|other| other != value) {
        return Err(invalid("is given twice, with different values"));
    }
    let raw = str::from_utf8(value.as_bytes()).map_err(|_| invalid("is not UTF-8"))?;
    let text = match raw.split_at_checked(ENCODED.len()) {
        Some((mark, rest)) if mark.eq_ignore_ascii_case(ENCODED) => percent_decode_str(rest)
            .decode_utf8()
            .map_err(|_| invalid("is not UTF-8"))?,
        _ => raw.into(),
    };
    match text.is_empty() {
        true => Err(invalid("is empty")),
        false => Ok(Some(text.into_owned())),
    }
}

/// `agent` with the request's time zone, from its body or its headers, and its choice of recall.
pub(crate) fn remembering(
    agent: Agent,
    headers: &HeaderMap,
    time_zone: Option<String>,
) -> Outcome<Agent> {
    let agent = agent.with_recall(switch(headers, RECALL)?);
    Ok(match time_zone.or(text(headers, TIME_ZONE)?) {
        Some(zone) => agent.with_time_zone(ctxmem_engine::memory::parse_time_zone(&zone)?),
        None => agent,
    })
}

/// A header that is true unless it says `false`.
pub(crate) fn switch(headers: &HeaderMap, name: &str) -> Outcome<bool> {
    match text(headers, name)?
        .map(|text| text.to_lowercase())
        .as_deref()
    {
        None | Some("true") => Ok(true),
        Some("false") => Ok(false),
        Some(_) => Err(Failure::invalid(format_args!("{name} is true or false"))),
    }
}

/// The value that [`text`] reads as this text.
pub(crate) fn header_value(text: &str) -> Option<HeaderValue> {
    let is_plain = text
        .bytes()
        .all(|byte| byte.is_ascii_graphic() && byte != b'\'');
    match is_plain {
        true => text.parse().ok(),
        false => format!("{ENCODED}{}", utf8_percent_encode(text, NON_ALPHANUMERIC))
            .parse()
            .ok(),
    }
}
