//! Checking a sub-task's last reply before any of it reaches the parent.

use ctxmem_context::unsupported;
use ctxmem_text::one_line;
use serde::Deserialize;
use serde_json::Value;

use super::schema::Schema;
use crate::tools::Scope;
use crate::{Error, Portion, Reference, Session};

const MAX_SOURCES: usize = 20;
/// A shorter quote could be found anywhere.
const MIN_QUOTE_BYTES: usize = 4;
/// The conclusion may take one part in this many of the parent's budget.
const CONCLUSION_PART: usize = 4;

#[derive(Deserialize)]
pub(super) struct Claimed {
    pub conclusion: Value,
    #[serde(default)]
    pub sources: Vec<Cited>,
}

#[derive(Deserialize)]
pub(super) struct Cited {
    pub handle: String,
    pub quote: String,
}

impl Claimed {
    /// The first such object in a reply, whatever fences and chatter surround it.
    pub(super) fn find_in(reply: &str) -> Result<Self, Error> {
        let starts = reply
            .match_indices('{')
            .take(16)
            .map(|(at, _)| &reply[at..]);
        let first = |rest| {
            serde_json::Deserializer::from_str(rest)
                .into_iter()
                .next()?
                .ok()
        };
        let expected = "the reply is not a JSON object with `conclusion` and `sources`";
        starts
            .filter_map(first)
            .next()
            .ok_or_else(|| failed(expected))
    }

    /// The sources, once the conclusion has its shape and every quote is in its original.
    pub(super) async fn check(
        &self,
        parent: &Session,
        schema: &Schema,
        scope: &[Reference],
    ) -> Result<Vec<Reference>, Error> {
        schema.check(&self.conclusion).map_err(failed)?;
        let settings = &parent.agent.settings;
        let tokens = settings.counter().text(&self.conclusion.to_string());
        let most = settings.budget() / CONCLUSION_PART;
        if tokens > most {
            return Err(failed(format!(
                "the conclusion has {tokens} tokens, over the {most} allowed"
            )));
        }
        if !(1..=MAX_SOURCES).contains(&self.sources.len()) {
            return Err(failed(format!(
                "the reply must cite from 1 to {MAX_SOURCES} sources"
            )));
        }
        let (mut sources, mut originals) = (Vec::new(), Vec::new());
        for Cited { handle, quote } in &self.sources {
            let reference: Reference = handle.parse()?;
            if !Scope::Conversation(scope).covers(&reference) {
                return Err(failed(format!("{reference} is outside the scope")));
            }
            let reading = parent.read(&reference, &Portion::Whole).await?;
            let quote = one_line(quote.trim_matches('…'));
            if quote.len() < MIN_QUOTE_BYTES || !one_line(&reading.text).contains(&quote) {
                return Err(failed(format!(
                    "{reference} does not hold the quote \"{quote}\""
                )));
            }
            let exact = reference.pinned_to(&reading);
            if !sources.contains(&exact) {
                sources.push(exact);
                originals.push(reading.text);
            }
        }
        let mut claims = Vec::new();
        leaves(&self.conclusion, self.sources.len(), &mut claims);
        match unsupported(&claims.join("\n"), originals.iter().map(String::as_str)) {
            Some(name) => Err(failed(format!(
                "the conclusion names {name}, which its sources lack"
            ))),
            None => Ok(sources),
        }
    }
}

/// Every string and number, but for a count of what was quoted.
fn leaves(value: &Value, quoted: usize, found: &mut Vec<String>) {
    match value {
        Value::String(text) => found.push(text.clone()),
        Value::Number(number) if number.as_u64() != Some(quoted as u64) => {
            found.push(number.to_string())
        }
        Value::Array(items) => items.iter().for_each(|item| leaves(item, quoted, found)),
        Value::Object(fields) => fields
            .values()
            .for_each(|field| leaves(field, quoted, found)),
        _ => {}
    }
}

fn failed(cause: impl Into<String>) -> Error {
    Error::Subtask(cause.into())
}
