//! Asking a model what to remember, and reading its decisions.

use serde::Deserialize;
use serde_json::Value;

use crate::builtin::Translations;
use crate::{Language, Prompt, frame, reply};

const SYSTEM: Translations = Translations {
    english: include_str!("../templates/en/learning-system.md"),
    chinese: include_str!("../templates/zh/learning-system.md"),
};
const TASK: Translations = Translations {
    english: include_str!("../templates/en/learning.md"),
    chinese: include_str!("../templates/zh/learning.md"),
};
/// How many brackets in a reply are tried as the start of its JSON.
const MOST_STARTS: usize = 16;

/// The prompt that asks what to remember of a user's new `messages`, given the related `memories`
/// with their ids.
///
/// ```
/// use ctxmem_prompts::{learning_prompt, parse_learning};
///
/// let prompt = learning_prompt(&["I moved to Lisbon."], &[(7, "I live in Porto.")]);
/// assert!(prompt.user.contains("[id 7] I live in Porto."));
///
/// let reply = r#"{"decisions": [{"verdict": "supersede", "ids": [7], "quote": "I moved to Lisbon."}]}"#;
/// assert_eq!(parse_learning(reply)?[0].ids, [7]);
/// # Ok::<(), ctxmem_prompts::Unreadable>(())
/// ```
pub fn learning_prompt(messages: &[&str], memories: &[(u64, &str)]) -> Prompt {
    let language = Language::detect(&messages.join("\n"));
    // One line each, so that no text can pass for another entry.
    let line = |label: String, text: &str| {
        let words: Vec<&str> = text.split_whitespace().collect();
        format!("[{label}] {}\n", words.join(" "))
    };
    let known = memories.iter().map(|(id, m)| line(format!("id {id}"), m));
    let new = messages.iter().map(|text| line("user".into(), text));
    let own = |text: Translations| text.for_language(language).trim().replace("\r\n", "\n");
    Prompt {
        system: own(SYSTEM),
        user: [
            frame::quote(frame::MEMORIES, &known.collect::<String>()),
            frame::quote(frame::MESSAGES, &new.collect::<String>()),
            own(TASK),
        ]
        .join("\n\n"),
    }
}

/// One thing that a model would remember. Whether it is true is for the caller to check.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Proposal {
    /// `add`, `merge`, `supersede` or `ignore`, in lower case.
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
struct Written {
    verdict: String,
    ids: Option<Vec<Value>>,
    quote: Option<String>,
    text: Option<String>,
    kind: Option<String>,
    scope: Option<String>,
    why: Option<String>,
}

/// The decisions in a reply. Reasoning blocks, code fences and words around the JSON are skipped.
pub fn parse_learning(reply: &str) -> Result<Vec<Proposal>, Unreadable> {
    let reply = reply::without_reasoning(reply);
    let list_at = |(start, _)| {
        let mut values = serde_json::Deserializer::from_str(&reply[start..]).into_iter();
        match values.next()?.ok()? {
            Value::Object(mut object) => object.remove("decisions"),
            // A bare list counts only as the whole answer, not as the `ids` of a broken one.
            list => (!reply[..start].contains('{')).then_some(list),
        }
    };
    let mut starts = reply.match_indices(['{', '[']).take(MOST_STARTS);
    let list = starts.find_map(list_at).ok_or(Unreadable::NoList)?;
    let written: Vec<Written> = serde_json::from_value(list).map_err(|_| Unreadable::Malformed)?;
    let proposals = written.into_iter().map(proposal);
    proposals
        .collect::<Option<_>>()
        .ok_or(Unreadable::Malformed)
}

fn proposal(written: Written) -> Option<Proposal> {
    let word = |text: Option<String>| text.unwrap_or_default().trim().to_lowercase();
    let id = |id: &Value| {
        let digits = || id.as_str()?.trim_start_matches("id").trim().parse().ok();
        id.as_u64().or_else(digits)
    };
    let verdict = word(Some(written.verdict));
    let is_known = ["add", "merge", "supersede", "ignore"].contains(&verdict.as_str());
    is_known.then_some(Proposal {
        verdict,
        ids: written
            .ids
            .iter()
            .flatten()
            .map(id)
            .collect::<Option<_>>()?,
        quote: written.quote.unwrap_or_default(),
        text: written.text.unwrap_or_default(),
        kind: word(written.kind),
        scope: word(written.scope),
        why: written.why.unwrap_or_default(),
    })
}
