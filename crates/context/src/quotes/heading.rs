//! What a passage from the middle of a long answer stands under. Without it, a value would not say
//! which environment it is for, nor a row what its columns are.

use std::ops::Range;

/// A heading is looked for this far back.
const REACH_BYTES: usize = 4_000;
/// A longer line is a paragraph.
const MAX_BYTES: usize = 160;

/// The nearest Markdown heading before byte `at` of `text`, and the header of the table that `at`
/// is in.
pub(super) fn above(text: &str, at: usize) -> Vec<Range<usize>> {
    let Some((before, rest)) = text.split_at_checked(at) else {
        return Vec::new();
    };
    // In a code block, `#` starts a comment.
    let mut is_code = before.matches("```").count() % 2 == 1;
    let mut is_table = !is_code && rest.starts_with('|');
    if !is_code && is_heading(rest.lines().next().unwrap_or_default().trim()) {
        return Vec::new();
    }
    let (mut header, mut heading, mut start) = (None, None, at);
    for line in before.split_inclusive('\n').rev() {
        start -= line.len();
        if at - start > REACH_BYTES {
            break;
        }
        let (span, line) = (start..start + line.trim_end().len(), line.trim());
        is_code ^= line.matches("```").count() % 2 == 1;
        is_table &= line.starts_with('|');
        if is_table {
            header = Some(span);
        } else if !is_code && is_heading(line) {
            heading = Some(span);
            break;
        }
    }
    // A table that starts out of reach has no known header.
    let header = header.filter(|_| !is_table || start == 0);
    heading.into_iter().chain(header).collect()
}

/// Whether the line is marked with `#`, or is all in bold.
fn is_heading(line: &str) -> bool {
    let is_marked = line.starts_with('#') && line.trim_start_matches('#').starts_with(' ');
    let bold = line.trim_end_matches([':', '：']).strip_prefix("**");
    let is_bold = bold.and_then(|rest| rest.strip_suffix("**"));
    line.len() <= MAX_BYTES && (is_marked || is_bold.is_some_and(|words| !words.contains("**")))
}

#[cfg(test)]
mod tests {
    use super::*;

    const ANSWER: &str = "Intro.\n## Staging\nFirst.\n```sh\n# start it\nPORT=81\n```\nAfter.\n\
        **Limits:**\n| Plan | Rate |\n|---|---|\n| free | 5 |\n| paid | 90 |\n\nEnd.";

    fn lines_above(passage: &str) -> Vec<&'static str> {
        let spans = above(ANSWER, ANSWER.find(passage).unwrap());
        spans.into_iter().map(|span| &ANSWER[span]).collect()
    }

    #[test]
    fn a_comment_in_code_is_no_heading() {
        for passage in ["First.", "# start it", "PORT=81", "After."] {
            assert_eq!(lines_above(passage), ["## Staging"], "{passage}");
        }
    }

    #[test]
    fn a_row_gets_the_header_of_its_table() {
        assert_eq!(lines_above("| paid"), ["**Limits:**", "| Plan | Rate |"]);
        assert_eq!(lines_above("End."), ["**Limits:**"]);
    }

    #[test]
    fn a_passage_that_opens_a_section_needs_nothing() {
        assert!(lines_above("Intro.").is_empty() && lines_above("**Limits").is_empty());
    }
}
