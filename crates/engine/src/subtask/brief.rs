//! What a sub-task is told, and the refusal of a brief that leaves something open.

use std::str::FromStr;

use serde_json::{Map, Value};

use super::schema::Schema;
use crate::Error;

const MAX_BYTES: usize = 64 << 10;
const DEFAULT_ROUNDS: usize = 6;
const MAX_ROUNDS: usize = 50;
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
    pub fn scope(mut self, scope: impl Into<String>) -> Self {
        self.scope = scope.into();
        self
    }

    /// The JSON Schema that the conclusion must satisfy.
    pub fn output_schema(mut self, output_schema: Value) -> Self {
        self.output_schema = output_schema;
        self
    }

    /// What has to be quoted as proof.
    pub fn evidence(mut self, evidence: impl Into<String>) -> Self {
        self.evidence = evidence.into();
        self
    }

    /// When to stop.
    pub fn stop(mut self, stop: impl Into<String>) -> Self {
        self.stop = stop.into();
        self
    }

    /// The most model calls, whatever the stop condition says: 6 by default, and at most 50.
    pub fn max_rounds(mut self, max_rounds: usize) -> Self {
        self.max_rounds = max_rounds;
        self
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
            return Err(Error::Brief(format!("it has no {}", missing.join(", no "))));
        }
        if !(1..=MAX_ROUNDS).contains(&self.max_rounds) {
            return Err(Error::Brief(format!(
                "max_rounds must be from 1 to {MAX_ROUNDS}"
            )));
        }
        Schema::new(&self.output_schema)
            .map_err(|cause| Error::Brief(format!("output_schema: {cause}")))
    }
}

impl FromStr for Brief {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        if text.len() > MAX_BYTES {
            return Err(Error::Brief(format!(
                "it is over the limit of {} KiB",
                MAX_BYTES >> 10
            )));
        }

        let given: Map<String, Value> = if text.trim_start().starts_with('{') {
            serde_json::from_str(text).map_err(|cause| Error::Brief(cause.to_string()))?
        } else {
            toml::from_str(text).map_err(|cause| Error::Brief(cause.to_string()))?
        };
        let mut brief = Self::new("");
        for (name, value) in given {
            let wrong = |expected: &str| Error::Brief(format!("{name} must be {expected}"));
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
                    return Err(Error::Brief(format!(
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
