//! Guesses at the form of an English word from its ending.

pub(super) fn is_plural(word: &str) -> bool {
    word.len() > 3
        && word != "always"
        && word.ends_with('s')
        && !["ss", "us", "is", "'s", "’s"]
            .iter()
            .any(|end| word.ends_with(end))
}

pub(super) fn is_inflected(word: &str) -> bool {
    is_plural(word)
        || ["ing", "ed", "ly", "'s"]
            .iter()
            .any(|end| word.ends_with(end))
}

pub(super) fn is_participle(word: &str) -> bool {
    ["ed", "en", "wn", "pt", "nt", "lt", "id", "ade", "one"]
        .iter()
        .any(|end| word.ends_with(end))
}
