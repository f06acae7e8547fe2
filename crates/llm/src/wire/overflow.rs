//! Recognising "the context is too long" in the words of each server.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use crate::Error;

const KINDS: [&str; 2] = ["context_length_exceeded", "exceed_context_size_error"];

static WORDING: LazyLock<Regex> = LazyLock::new(|| {
    any_of(&[
        r"maximum (context|prompt) length (is|of)",
        r"context length (is|of) only",
        r"exceed(s|ed)? (the )?(model's )?(available |max |maximum )?context (window|size|limit|length)",
        r"(prompt|input) is too long",
        // Ollama and SGLang.
        r"longer than the (model's )?context length",
        // Gemini.
        r"exceeds the maximum number of tokens allowed",
        // DashScope.
        r"range of input length should be",
    ])
});
static LIMIT: LazyLock<Regex> = LazyLock::new(|| {
    any_of(&[
        r"(?:context|prompt) length (?:is |of |\()(?:only )?([\d,]+)",
        r"tokens allowed \(?(\d+)",
        r"input length should be \[\d+, ?(\d+)\]",
        r"context size \(([\d,]+)",
        r"limit of ([\d,]+) tokens",
        r"(?:too long|context limit): [^>]*> ([\d,]+)",
    ])
});
/// The numbers that one alternative captures add up to the tokens used.
static USED: LazyLock<Regex> = LazyLock::new(|| {
    any_of(&[
        r"context limit: ([\d,]+) \+ ([\d,]+)",
        r"passed ([\d,]+) input tokens and requested ([\d,]+)",
        r"requested ([\d,]+) output tokens and your prompt contains ([\d,]+) input",
        r"has ([\d,]+) input tokens \(([\d,]+) >",
        r"(?:resulted in|requested(?: about)?|has|too long:) ([\d,]+) (?:input )?tokens",
        r"(?:request|input) \(([\d,]+) tokens",
        r"input token count \(([\d,]+)\)",
        r"request contains ([\d,]+) tokens",
    ])
});

pub(super) fn recognise(details: &Value, message: &str) -> Option<Error> {
    let has_kind = KINDS
        .iter()
        .any(|&kind| details["code"] == kind || details["type"] == kind);
    if !has_kind && !WORDING.is_match(message) {
        return None;
    }
    let field = |name: &str| usize::try_from(details[name].as_u64()?).ok();
    Some(Error::ContextTooLong {
        limit: field("n_ctx").or_else(|| sum(&LIMIT, message)),
        used: field("n_prompt_tokens").or_else(|| sum(&USED, message)),
        message: message.to_owned(),
    })
}

fn sum(pattern: &Regex, message: &str) -> Option<usize> {
    let found = pattern.captures(message)?;
    found
        .iter()
        .skip(1)
        .flatten()
        .try_fold(0_usize, |total, number| {
            total.checked_add(number.as_str().replace(',', "").parse().ok()?)
        })
}

#[expect(clippy::expect_used, reason = "tests compile every pattern")]
fn any_of(alternatives: &[&str]) -> Regex {
    Regex::new(&format!("(?i){}", alternatives.join("|"))).expect("a built-in pattern is valid")
}
