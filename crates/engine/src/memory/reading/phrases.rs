//! The named patterns under `words/memory/`, compiled on first use.

use std::collections::HashMap;
use std::sync::LazyLock;

use regex::Regex;

const FILES: [&str; 6] = [
    include_str!("../../../words/memory/grammar.txt"),
    include_str!("../../../words/memory/nouns.txt"),
    include_str!("../../../words/memory/cues.txt"),
    include_str!("../../../words/memory/particulars.txt"),
    include_str!("../../../words/memory/values.txt"),
    include_str!("../../../words/memory/remarks.txt"),
];

/// The compiled section of this name.
macro_rules! phrase {
    ($name:literal) => {{
        static PATTERN: std::sync::LazyLock<regex::Regex> = std::sync::LazyLock::new(|| {
            $crate::memory::reading::phrases::compile(concat!("{", $name, "}"))
        });
        &*PATTERN
    }};
}
pub(in crate::memory) use phrase;

/// The lines of a word list, without its comments.
pub(super) fn lines(file: &'static str) -> impl Iterator<Item = &'static str> {
    file.lines()
        .filter(|line| !line.is_empty() && !line.starts_with('#'))
}

/// Each `[heading]` of a word list, with the lines under it.
pub(super) fn sections(file: &'static str) -> Vec<(&'static str, Vec<&'static str>)> {
    let mut sections: Vec<(_, Vec<_>)> = Vec::new();
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "_ .".contains(c);
    for line in lines(file) {
        let heading = line.strip_prefix('[').and_then(|l| l.strip_suffix(']'));
        match (heading, sections.last_mut()) {
            (Some(name), _) if name.chars().all(is_plain) => sections.push((name, Vec::new())),
            (_, Some((_, lines))) => lines.push(line),
            _ => {}
        }
    }
    sections
}

static SECTIONS: LazyLock<HashMap<&str, String>> = LazyLock::new(|| {
    let all = FILES.into_iter().flat_map(sections);
    all.map(|(name, lines)| (name, lines.join("|"))).collect()
});

#[expect(clippy::expect_used, reason = "tests compile every pattern")]
pub(in crate::memory) fn compile(pattern: &str) -> Regex {
    // With ASCII boundaries, an English word ends where Chinese begins, and matching stays fast.
    let pattern = expand(pattern)
        .replace(r"\b", r"(?-u:\b)")
        .replace(r"\d", "[0-9]");
    Regex::new(&format!("(?i){pattern}")).expect("a built-in pattern is valid")
}

/// Puts sections in place of their names, and leaves only named groups capturing.
fn expand(pattern: &str) -> String {
    let mut expanded = String::new();
    let mut rest = pattern;
    while let Some(at) = rest.find(['{', '(', '\\']) {
        expanded += &rest[..at];
        rest = &rest[at..];
        let name = rest.strip_prefix('{').and_then(|r| r.split_once('}'));
        if let Some((section, after)) = name.and_then(|(n, after)| Some((SECTIONS.get(n)?, after)))
        {
            expanded += &format!("(?:{})", expand(section));
            rest = after;
        } else if rest.starts_with('(') && !rest.starts_with("(?") {
            expanded += "(?:";
            rest = &rest[1..];
        } else {
            let length = rest.ceil_char_boundary(1 + usize::from(rest.starts_with('\\')));
            expanded += &rest[..length];
            rest = &rest[length..];
        }
    }
    expanded + rest
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_section_compiles_and_has_a_name_of_its_own() {
        for name in SECTIONS.keys() {
            compile(&format!("{{{name}}}"));
        }
        assert_eq!(FILES.into_iter().flat_map(sections).count(), SECTIONS.len());
    }

    /// A misspelt name would otherwise fail only when its line is first reached.
    #[test]
    fn every_name_in_the_code_is_a_section() {
        let mut paths = vec![std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("src/memory")];
        let used = Regex::new(r#"phrase!\("(\w+)"\)"#).unwrap();
        let mut count = 0;
        while let Some(path) = paths.pop() {
            if let Ok(folder) = std::fs::read_dir(&path) {
                paths.extend(folder.map(|entry| entry.unwrap().path()));
                continue;
            }
            for found in used.captures_iter(&std::fs::read_to_string(&path).unwrap()) {
                assert!(SECTIONS.contains_key(&found[1]), "{}", &found[1]);
                count += 1;
            }
        }
        assert!(count > 0);
    }
}
