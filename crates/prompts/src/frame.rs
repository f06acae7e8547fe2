//! Quoting text so that it cannot pass for a part of the prompt.

use crate::pattern::pattern;

pub(crate) const SOURCE: &str = "transcript";
pub(crate) const PREVIOUS: &str = "previous_summary";
pub(crate) const QUERY: &str = "question";
pub(crate) const MESSAGES: &str = "messages";
pub(crate) const MEMORIES: &str = "memories";
pub(crate) const BRIEF: &str = "brief";
pub(crate) const RULES: &str = "user_rules";
pub(crate) const MATERIAL: &str = "material";

// Local servers read `<|im_end|>` and its kin as the end of the turn, so those are frames too.
pattern!(
    FRAME_TAG,
    r"<(\s*/?\s*(?:transcript|previous_summary|question|messages|memories|brief|user_rules|material)\b|[|｜][^\s<>|｜]+[|｜]>|(?:start|end)_of_turn>)"
);

/// Puts `text` between tags. Only look-alike tags are escaped, so code stays as it was written.
pub(crate) fn quote(tag: &str, text: &str) -> String {
    let text = FRAME_TAG.replace_all(text.trim_end(), "&lt;$1");
    format!("<{tag}>\n{text}\n</{tag}>")
}

/// Whether `line` is the tag that opens or closes a frame.
pub(crate) fn is_tag(line: &str) -> bool {
    line.strip_prefix('<')
        .and_then(|rest| rest.strip_suffix('>'))
        .is_some_and(|name| [SOURCE, PREVIOUS, QUERY].contains(&name.trim_start_matches('/')))
}
