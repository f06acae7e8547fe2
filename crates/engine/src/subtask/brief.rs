//! What a sub-task is told, and the refusal of a brief that leaves something open.

use std::str::FromStr;

use serde_json::{Map, Value};

use super::schema::Schema;
use crate::Error;

const MAX_BYTES: usize = 64 << 10;
const DEFAULT_ROUNDS: usize = 6;
const MOST_ROUNDS: usize = 50;
const FIELDS: [&str; 6] = [
    "goal",
    "scope",
    "output_schema",
    "evidence",
    "stop",
    "max_rounds",
];

/// All that a sub-task knows of its parent, apart from the user's standing rules.
///
/// It parses from JSON or TOML with the fields `goal`, `scope`, `output_schema`, `evidence`,
/// `stop` and, if wanted, `max_rounds`.
#[derive(Debug, Clone)]
#[must_use]
pub struct Brief {
    pub(super) goal: String,
    pub(super) scope: String,
    pub(super) output_schema: Value,
    pub(super) evidence: String,
    pub(super) stop: String,
    pub(super) max_rounds: usize,
}

impl Brief {
    /// A brief with this goal. It is refused until it has the four other parts too.
    pub fn new(goal: impl Into<String>) -> Self {
        Self {
            goal: goal.into(),
            scope: String::new(),
            output_schema: Value::Null,
            evidence: String::new(),
            stop: String::new(),
            max_rounds: DEFAULT_ROUNDS,
        }
    }

    /// What to look at. If it names handles, such as `a2` or `m10-40`, sources must lie in them.
    pub fn scope(self, scope: impl Into<String>) -> Self {
        let scope = scope.into();
        Self { scope, ..self }
    }

    /// The JSON Schema that the conclusion must satisfy.
    pub fn output_schema(self, output_schema: Value) -> Self {
        Self {
            output_schema,
            ..self
        }
    }

    /// What has to be quoted as proof.
    pub fn evidence(self, evidence: impl Into<String>) -> Self {
        let evidence = evidence.into();
        Self { evidence, ..self }
    }

    /// When to stop.
    pub fn stop(self, stop: impl Into<String>) -> Self {
        let stop = stop.into();
        Self { stop, ..self }
    }

    /// The most model calls, whatever the stop condition says: 6 by default, and at most 50.
    pub fn max_rounds(self, max_rounds: usize) -> Self {
        Self { max_rounds, ..self }
    }

    /// The compiled schema of a complete brief.
    pub(super) fn check(&self) -> Result<Schema, Error> {
        let has_no_schema = self.output_schema.as_object().is_none_or(Map::is_empty);
        let lacks = |text: &String| text.trim().is_empty();
        let lacking = [
            lacks(&self.goal),
            lacks(&self.scope),
            has_no_schema,
            lacks(&self.evidence),
            lacks(&self.stop),
        ];
        let missing = FIELDS.into_iter().zip(lacking).filter(|(_, lacks)| *lacks);
        let missing: Vec<&str> = missing.map(|(name, _)| name).collect();
        if !missing.is_empty() {
            return Err(refused(format!("it has no {}", missing.join(", no "))));
        }
        if !(1..=MOST_ROUNDS).contains(&self.max_rounds) {
            return Err(refused(format!(
                "max_rounds must be from 1 to {MOST_ROUNDS}"
            )));
        }
        Schema::new(&self.output_schema).map_err(|cause| refused(format!("output_schema: {cause}")))
    }
}

impl FromStr for Brief {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        if text.len() > MAX_BYTES {
            return Err(refused(format!(
                "it is over the limit of {} KiB",
                MAX_BYTES >> 10
            )));
        }
        let text = text.trim_start_matches('\u{feff}');
        let given: Map<String, Value> = match text.trim_start().starts_with('{') {
            true => serde_json::from_str(text).map_err(|cause| refused(cause.to_string()))?,
            false => toml::from_str(text).map_err(|cause| refused(cause.to_string()))?,
        };
        let mut brief = Self::new("");
        for (name, value) in given {
            let wrong = |expected: &str| refused(format!("{name} must be {expected}"));
            let words = || match &value {
                Value::String(text) => Ok(text.clone()),
                Value::Null => Ok(String::new()),
                Value::Array(items) if items.iter().all(Value::is_string) => Ok(items
                    .iter()
                    .filter_map(Value::as_str)
                    .collect::<Vec<_>>()
                    .join("; ")),
                _ => Err(wrong("text")),
            };
            match name.trim().to_lowercase().replace([' ', '-'], "_").as_str() {
                "goal" => brief.goal = words()?,
                "scope" => brief.scope = words()?,
                "evidence" | "evidence_required" => brief.evidence = words()?,
                "stop" | "stop_condition" => brief.stop = words()?,
                "output_schema" | "schema" => {
                    brief.output_schema = match &value {
                        Value::String(json) => {
                            serde_json::from_str(json).map_err(|_| wrong("a JSON Schema"))?
                        }
                        _ => value.clone(),
                    }
                }
                "max_rounds" => {
                    let rounds = value.as_u64().and_then(|rounds| rounds.try_into().ok());
                    brief.max_rounds = rounds.ok_or_else(|| wrong("a whole number"))?;
                }
                _ => {
                    return Err(refused(format!(
                        "unknown field `{name}`: expected {}",
                        FIELDS.join(", ")
                    )));
                }
            }
        }
        brief.check()?;
        Ok(brief)
    }
}

fn refused(cause: String) -> Error {
    Error::Brief(cause)
}
