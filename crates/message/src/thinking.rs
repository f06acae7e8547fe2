//! Whose thinking is bound to the history, and which requests can have stale blocks dropped.

use serde_json::Value;

/// Families that are served through Anthropic's API as well. They do not check the history before
/// a thinking block, and several refuse a tool call whose thinking is missing.
const OTHER_FAMILIES: [&str; 9] = [
    "deepseek", "gemini", "gemma", "glm", "gpt", "kimi", "mimo", "minimax", "qwen",
];
const CLAUDE_LINES: [&str; 5] = ["opus", "sonnet", "haiku", "fable", "mythos"];
/// From this generation on, a request with no `thinking` thinks adaptively.
const FIRST_ADAPTIVE_BY_DEFAULT: u8 = 5;

fn words(model: &str) -> Vec<String> {
    let words = model.split(|c: char| !c.is_ascii_alphanumeric());
    words.map(str::to_ascii_lowercase).collect()
}

/// Whether the name is that of another maker's model. An unknown name may be an alias of Claude.
pub(crate) fn is_other_family(model: &str) -> bool {
    let words = words(model);
    let is_other = |word: &String| {
        OTHER_FAMILIES.contains(&word.trim_end_matches(|c: char| c.is_ascii_digit()))
    };
    words.iter().any(is_other) && !words.iter().any(|word| word == "claude")
}

/// DeepSeek answers to Claude's model names too, but signs with a UUID where Claude has base64.
pub(crate) fn is_other_signature(signature: &str) -> bool {
    signature.split('-').map(str::len).eq([8, 4, 4, 4, 12])
}

/// Whether a request with this `thinking` can take `block_binding` and still think as it would have.
pub(crate) fn takes_block_binding(thinking: &Value, model: &str) -> bool {
    if !thinking.is_null() {
        return thinking["type"] == "adaptive" || thinking["type"] == "enabled";
    }
    words(model).windows(2).any(|pair| {
        let generation = pair[1].parse::<u8>();
        CLAUDE_LINES.contains(&pair[0].as_str())
            && generation.is_ok_and(|generation| generation >= FIRST_ADAPTIVE_BY_DEFAULT)
    })
}
