//! The wordings in `words/cues.txt` that hold a sentence back from learning, or let it pass.

use std::sync::LazyLock;

use ctxmem_text::WordLists;
use regex::Regex;

const CUES: WordLists = WordLists::new(include_str!("../words/cues.txt"));

static SECRET: LazyLock<Regex> = LazyLock::new(|| compile("secret"));
static DOOR: LazyLock<Regex> = LazyLock::new(|| compile("door"));
static FORGET: LazyLock<Regex> = LazyLock::new(|| compile("forget"));
static WITHHOLD: LazyLock<Regex> = LazyLock::new(|| compile("withhold"));
static REMEMBER: LazyLock<Regex> = LazyLock::new(|| compile("remember"));

#[expect(clippy::expect_used, reason = "tests compile every pattern")]
fn compile(list: &str) -> Regex {
    let patterns: Vec<&str> = CUES.lines(list).collect();
    // With ASCII boundaries, an English word ends where Chinese begins, and matching stays fast.
    let pattern = patterns
        .join("|")
        .replace(r"\b", r"(?-u:\b)")
        .replace(r"\d", "[0-9]")
        .replace(r"\w", "[a-z]");
    Regex::new(&format!("(?i){pattern}")).expect("a built-in pattern is valid")
}

/// Whether `text` looks as if it holds a key or a password.
pub fn holds_secret(text: &str) -> bool {
    SECRET.is_match(text) && SECRET.is_match(&DOOR.replace_all(text, " "))
}

pub(crate) fn asks_to_forget(sentence: &str) -> bool {
    FORGET.is_match(sentence)
}

pub(crate) fn asks_to_withhold(sentence: &str) -> bool {
    WITHHOLD.is_match(sentence)
}

pub(crate) fn asks_to_remember(sentence: &str) -> bool {
    REMEMBER.is_match(sentence)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_cue_tells_its_kind_from_what_looks_like_it() {
        type Cue = fn(&str) -> bool;
        let cases: [(Cue, &str, &str); 7] = [
            (holds_secret, "My PIN is 4471.", "The gate PIN is 4471."),
            (holds_secret, "密码是 hunter2", "门禁密码是 4471"),
            (
                asks_to_forget,
                "Forget that I smoke.",
                "Don't forget that I smoke.",
            ),
            (
                asks_to_forget,
                "Actually, forget my address.",
                "I forget my keys.",
            ),
            (asks_to_forget, "请忘掉我的地址", "别忘了我的地址"),
            (
                asks_to_withhold,
                "Don't save this, but I'm ill.",
                "Don't save the file.",
            ),
            (
                asks_to_remember,
                "Remember that I smoke.",
                "Do you remember that?",
            ),
        ];
        for (cue, yes, no) in cases {
            assert!(cue(yes) && !cue(no), "{yes} / {no}");
        }
    }
}
