//! Writing a data set in the probe format.

use ctxmem_message::{Dialect, Message};
use serde::Serialize;
use serde_json::Value;

use crate::{Case, Dataset, Error, Probe, Step};

#[derive(Serialize)]
struct Line<'a> {
    id: &'a str,
    messages: Vec<Value>,
    probes: Vec<Question<'a>>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    rules: &'a [String],
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    identifiers: &'a [String],
}

#[derive(Serialize)]
struct Question<'a> {
    kind: &'a str,
    query: &'a str,
    answer: &'a str,
    evidence: &'a [usize],
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    accept: &'a [String],
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    lookalikes: &'a [String],
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    stale: &'a [String],
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    forbidden: &'a [String],
}

impl Dataset {
    /// The set in the probe format, which [`parse`](Self::parse) reads back with the same hash.
    ///
    /// Every `content` is a string, unless it was read from this format as `null` or as parts.
    ///
    /// # Errors
    ///
    /// If a case holds what the format cannot: an event, a question before its last message, or a
    /// message of another dialect than OpenAI Chat.
    pub fn to_probe_lines(&self) -> Result<String, Error> {
        let lines = self.cases.iter().map(|case| {
            line(case).map_err(|cause| {
                let id = &case.id;
                Error(format!("cannot write {id:?} in the probe format: {cause}"))
            })
        });
        lines.collect()
    }
}

fn line(case: &Case) -> Result<String, String> {
    let (mut messages, mut probes) = (Vec::new(), Vec::new());
    for step in &case.steps {
        match step {
            Step::Say(said) if probes.is_empty() => messages.push(message(said)?),
            Step::Say(_) => return Err("a question comes before its last message".into()),
            Step::Ask(probe) => probes.push(question(probe)),
            _ => return Err("it holds an event".into()),
        }
    }
    let line = Line {
        id: &case.id,
        messages,
        probes,
        rules: &case.rules,
        identifiers: &case.identifiers,
    };
    Ok(serde_json::to_string(&line).map_err(|error| error.to_string())? + "\n")
}

fn message(message: &Message) -> Result<Value, String> {
    let (Dialect::OpenAiChat, Value::Object(mut fields)) = (message.dialect(), message.to_json())
    else {
        return Err(format!("its messages are {}", message.dialect()));
    };
    if let Some(time) = message.local_time() {
        fields.insert("timestamp".into(), time.to_string().into());
    }
    if message.is_pinned() {
        fields.insert("pinned".into(), true.into());
    }
    Ok(fields.into())
}

fn question(probe: &Probe) -> Question<'_> {
    Question {
        kind: &probe.kind,
        query: &probe.query,
        answer: &probe.answer,
        evidence: &probe.evidence,
        accept: &probe.accept,
        lookalikes: &probe.lookalikes,
        stale: &probe.stale,
        forbidden: &probe.forbidden,
    }
}
