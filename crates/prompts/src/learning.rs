//! Asking a model what to remember, and reading its decisions.

use ctxmem_text::one_line;
use serde::Deserialize;
use serde_json::Value;

use crate::builtin::{LEARNING, LEARNING_SYSTEM};
use crate::{Language, Prompt, frame, reply};

/// How many brackets in a reply are tried as the start of its JSON.
const MAX_JSON_STARTS: usize = 16;
const VERDICTS: [&str; 7] = [
    "add",
    "merge",
    "supersede",
    "end",
    "forget",
    "withhold",
    "ignore",
];

/// One message in a learning prompt.
#[derive(Debug, Clone, Copy)]
pub struct LearningLine<'a> {
    /// Who said it, such as `user`, `user Marta` or `assistant`.
    pub speaker: &'a str,
    /// The day on which a new message was said. One with none is shown only for its context.
    pub day: Option<&'a str>,
    /// Its words.
    pub text: &'a str,
}

/// The prompt that asks what to remember of a user's new `messages`, given the related `memories`
/// with their ids.
///
/// ```
/// use ctxmem_prompts::{LearningLine, learning_prompt, parse_learning};
///
/// let said = LearningLine { speaker: "user", day: Some("2026-03-10 Tue"), text: "I moved to Lisbon." };
/// let prompt = learning_prompt(&[said], &[(7, "I live in Porto.")]);
/// assert!(prompt.user.contains("[id 7] I live in Porto."));
///
/// let reply = r#"{"decisions": [{"verdict": "supersede", "ids": [7], "quote": "I moved to Lisbon."}]}"#;
/// assert_eq!(parse_learning(reply)?.remove(0)?.ids, [7]);
/// # Ok::<(), ctxmem_prompts::Unreadable>(())
/// ```
pub fn learning_prompt(messages: &[LearningLine<'_>], memories: &[(u64, &str)]) -> Prompt {
    let new = messages.iter().filter(|line| line.day.is_some());
    let language = Language::detect(&Vec::from_iter(new.map(|line| line.text)).join("\n"));
    // One line each, so that no text can pass for another entry.
    let line = |label: String, text: &str| {
        let entry = format!("[{}] {text}", label.replace(['[', ']'], ""));
        one_line(&entry) + "\n"
    };
    let known = memories.iter().map(|(id, m)| line(format!("id {id}"), m));
    let new = messages.iter().map(|said| match said.day {
        Some(day) => line(format!("new, {day}, {}", said.speaker), said.text),
        None => line(format!("earlier, {}", said.speaker), said.text),
    });
    Prompt {
        system: LEARNING_SYSTEM.plain(language),
        user: [
            frame::quote(frame::MEMORIES, &known.collect::<String>()),
            frame::quote(frame::MESSAGES, &new.collect::<String>()),
            LEARNING.plain(language),
        ]
        .join("\n\n"),
    }
}

/// One thing that a model would remember. Whether it is true is for the caller to check.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Proposal {
    /// `add`, `merge`, `supersede`, `end`, `forget`, `withhold` or `ignore`, in lower case.
    pub verdict: String,
    /// The memories that it repeats or replaces.
    pub ids: Vec<u64>,
    /// The user's words that it rests on.
    pub quote: String,
    /// The memory's wording, or empty.
    pub text: String,
    /// The kind of memory, in lower case, or empty.
    pub kind: String,
    /// `user`, `project` or `conversation`, in lower case, or empty.
    pub scope: String,
    /// How much it matters, from 0 to 1.
    pub importance: Option<f32>,
    /// The day from which it holds, or empty.
    pub from: String,
    /// The last day on which it matters, or empty.
    pub expires: String,
    /// The model's reason, or empty.
    pub why: String,
}

/// Why a reply holds no decisions. It repeats nothing of the reply.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Unreadable {
    /// There is no JSON list of decisions in it.
    #[error("the reply holds no JSON list of decisions")]
    NoList,
    /// A decision lacks a field, or has a value that cannot be.
    #[error("a decision in the reply is malformed")]
    Malformed,
}

#[derive(Deserialize)]
struct RawDecision {
    verdict: String,
    ids: Option<Vec<Value>>,
    quote: Option<String>,
    text: Option<String>,
    kind: Option<String>,
    scope: Option<String>,
    importance: Option<Value>,
    from: Option<String>,
    expires: Option<String>,
    why: Option<String>,
}

/// The decisions in a reply, each of which may be malformed by itself. Reasoning blocks,
/// code fences and words around the JSON are skipped.
pub fn parse_learning(reply: &str) -> Result<Vec<Result<Proposal, Unreadable>>, Unreadable> {
    let reply = reply::without_reasoning(reply);
    let list_at = |(start, _)| {
        let mut values = serde_json::Deserializer::from_str(&reply[start..]).into_iter();
        match values.next()?.ok()? {
            Value::Object(mut object) => object.remove("decisions"),
            // A bare list counts only as the whole answer, not as the `ids` of a broken one.
            list => (!reply[..start].contains('{')).then_some(list),
        }
    };
    let mut starts = reply.match_indices(['{', '[']).take(MAX_JSON_STARTS);
    let Some(Value::Array(list)) = starts.find_map(list_at) else {
        return Err(Unreadable::NoList);
    };
    let read = |item| serde_json::from_value(item).ok().and_then(proposal);
    let proposals = list.into_iter().map(read);
    Ok(proposals.map(|p| p.ok_or(Unreadable::Malformed)).collect())
}

fn proposal(raw: RawDecision) -> Option<Proposal> {
    let word = |text: Option<String>| text.unwrap_or_default().trim().to_lowercase();
    let id = |id: &Value| {
        let digits = || id.as_str()?.trim_start_matches("id").trim().parse().ok();
        id.as_u64().or_else(digits)
    };
    let verdict = word(Some(raw.verdict));
    let is_known = VERDICTS.contains(&verdict.as_str());
    let number = |value: Value| value.as_f64().or_else(|| value.as_str()?.parse().ok());
    let importance = raw.importance.and_then(number);
    let ids = raw.ids.unwrap_or_default();
    is_known.then_some(Proposal {
        verdict,
        ids: ids.iter().map(id).collect::<Option<_>>()?,
        quote: raw.quote.unwrap_or_default(),
        text: raw.text.unwrap_or_default(),
        kind: word(raw.kind),
        scope: word(raw.scope),
        importance: importance
            .filter(|n| n.is_finite())
            .map(|n| n.clamp(0.0, 1.0) as f32),
        from: word(raw.from),
        expires: word(raw.expires),
        why: raw.why.unwrap_or_default(),
    })
}
