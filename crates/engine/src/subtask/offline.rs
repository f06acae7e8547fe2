//! A sub-task with no model: fills the schema with quotes of the best passages.

use serde_json::Value;

use super::check::{Cited, Claimed};
use crate::Error;
use crate::tools::Passage;

const MAX_QUOTES: usize = 3;

pub(super) fn conclude(schema: &Value, evidence: &[Passage]) -> Result<Claimed, Error> {
    let wants_many = schema.to_string().contains("\"array\"");
    let used = &evidence[..evidence.len().min(if wants_many { MAX_QUOTES } else { 1 })];
    if used.is_empty() {
        return Err(Error::Subtask(
            "nothing in the scope matches the goal".into(),
        ));
    }
    let cited = |evidence: &Passage| Cited {
        handle: evidence.reference.to_string(),
        quote: evidence.text.clone(),
    };
    let only_quotes = "with no model, only quotes and the numbers in them can fill the schema";
    Ok(Claimed {
        conclusion: fill(schema, used).ok_or_else(|| Error::Subtask(only_quotes.into()))?,
        sources: used.iter().map(cited).collect(),
    })
}

fn fill(schema: &Value, evidence: &[Passage]) -> Option<Value> {
    let best = &evidence.first()?.text;
    let properties = schema["properties"].as_object();
    match schema["type"].as_str().or(properties.map(|_| "object")) {
        Some("string") | None => Some(best.as_str().into()),
        Some("number" | "integer") => {
            let mut numbers = best.split(|c: char| !c.is_ascii_digit() && c != '.');
            numbers.find_map(|digits| digits.trim_matches('.').parse().ok().map(Value::Number))
        }
        Some("array") => evidence
            .chunks(1)
            .map(|one| fill(&schema["items"], one))
            .collect(),
        Some("object") => {
            let field =
                |(name, schema): (&String, _)| Some((name.clone(), fill(schema, evidence)?));
            Some(Value::Object(
                properties?.iter().filter_map(field).collect(),
            ))
        }
        Some(_) => None,
    }
}
