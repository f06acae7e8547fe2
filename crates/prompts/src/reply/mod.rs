//! Reading a model's reply as a summary.

mod claims;
mod markup;
mod rejection;
mod sentences;

pub use rejection::Rejection;

use crate::pattern::pattern;

// Some chat templates open the block themselves, so that only its end is in the reply.
pattern!(
    REASONING_TAIL,
    r"(?sm)\A.*?(^\s*</think(ing)?>|</think(ing)?>\s*$)"
);
pattern!(
    REASONING,
    r"(?sm)^[ \t]*<think(ing)?>.*?(</think(ing)?>|\z)"
);
pattern!(WRAPPER, r"\A<summary>|</summary>\z");

/// The claims that a reply makes: one for each list item, or for each sentence of prose.
///
/// Reasoning blocks, list markers, code fences, preambles, sign-offs, empty sections and repeats
/// are removed. A heading is folded into its items, as in `Decisions: use SQLite`. Marks such as
/// `[m12]` stay with their claim. Whether the claims are true is for the caller to check.
pub fn parse_summary(reply: &str) -> Result<Vec<String>, Rejection> {
    let reply = without_reasoning(reply);
    let reply = WRAPPER.replace_all(reply.trim(), "");
    rejection::screen(&reply)?;
    let claims = claims::extract(&reply);
    if claims.is_empty() {
        return Err(Rejection::Empty);
    }
    Ok(claims)
}

pub(crate) fn without_reasoning(reply: &str) -> String {
    let reply = REASONING.replace_all(reply, "");
    REASONING_TAIL.replace(&reply, "").into_owned()
}
