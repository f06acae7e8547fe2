//! Markdown code fences, recognised a line at a time since pasted text is seldom valid Markdown.

/// The marks and the info string of `line`, such as `~~~` and `rust`, if it is a code fence.
pub fn code_fence(line: &str) -> Option<(&str, &str)> {
    let mark = line.chars().next().filter(|c| matches!(c, '`' | '~'))?;
    let info = line.trim_start_matches(mark);
    let marks = &line[..line.len() - info.len()];
    (marks.len() >= 3 && !info.contains(mark)).then_some((marks, info.trim()))
}
