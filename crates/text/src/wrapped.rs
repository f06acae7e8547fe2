//! Sentences that run over a line break, as in text from an editor, a mail or a terminal.
//!
//! Cut at the break, "Never change the migrations / unless I say so." would lose its exception.

use std::ops::Range;

use crate::{Analyzer, is_cjk, sentences};

/// Text is wrapped at 60 columns or more, which leaves lines about this wide at least.
const MIN_FULL_COLUMNS: usize = 45;
/// More than this without a full stop is likelier a list than a sentence.
const MAX_SENTENCE_BYTES: usize = 400;

/// As [`sentences`], for text that a person wrote: a sentence goes on over a line break that only
/// wraps it.
pub fn prose_sentences(text: &str) -> Vec<Range<usize>> {
    rejoin_wrapped(text, &Vec::from_iter(sentences(text)))
}

/// `pieces` are some of the [`sentences`] of `text`, in order. Those that belong together become one.
pub fn rejoin_wrapped(text: &str, pieces: &[Range<usize>]) -> Vec<Range<usize>> {
    let mut sentences = Vec::with_capacity(pieces.len());
    for run in pieces.chunk_by(|a, b| goes_on(text, a, b)) {
        let whole = run[0].start..run[run.len() - 1].end;
        // Someone who writes no full stops ends sentences with line breaks.
        if whole.len() <= MAX_SENTENCE_BYTES && is_closed(&text[whole.clone()]) {
            sentences.push(whole);
        } else {
            sentences.extend_from_slice(run);
        }
    }
    sentences
}

/// The words of a list item, if `line` starts with a bullet, a number or a letter.
pub fn after_bullet(line: &str) -> Option<&str> {
    let line = line.trim_start();
    let after_label = line.strip_prefix(|c: char| c.is_ascii_lowercase());
    let after_label = after_label.unwrap_or(line.trim_start_matches(|c: char| c.is_ascii_digit()));
    let rest = if after_label.len() < line.len() {
        after_label.strip_prefix(['.', ')'])?
    } else {
        line.strip_prefix(['-', '*', '•'])?
    };
    rest.starts_with(' ').then(|| rest.trim_start())
}

fn goes_on(text: &str, piece: &Range<usize>, next: &Range<usize>) -> bool {
    let gap = &text[piece.end..next.start];
    if !gap.trim().is_empty() || gap.matches('\n').count() != 1 {
        return false;
    }
    let line = text[..piece.end].rsplit('\n').next().unwrap_or_default();
    let (line, next) = (line.trim_start(), &text[next.start..]);
    if is_closed(line) || is_markup(line) || is_markup(next) || after_bullet(next).is_some() {
        return false;
    }
    let has_comma = line.ends_with([',', '，', '、']);
    let columns: usize = line.chars().map(|c| 1 + usize::from(is_cjk(c))).sum();
    let is_full = columns >= MIN_FULL_COLUMNS;
    if next.starts_with(char::is_uppercase) {
        return is_full && (has_comma || ends_with_stop_word(line));
    }
    let drops_case = line.starts_with(char::is_uppercase) && next.starts_with(char::is_lowercase);
    is_full || has_comma || drops_case
}

fn is_closed(text: &str) -> bool {
    let bare = text.trim_end_matches(['"', '\'', ')', '*', '”', '’', '」', '）']);
    bare.ends_with(['.', '!', '?', ':', '。', '！', '？', '：'])
}

fn is_markup(line: &str) -> bool {
    line.starts_with(['#', '|']) || line.starts_with("```")
}

fn ends_with_stop_word(line: &str) -> bool {
    let (word, mut is_stop) = (line.rsplit(' ').next().unwrap_or_default(), false);
    Analyzer::default().tokens(word, |token| is_stop = token.is_stop());
    is_stop
}

#[cfg(test)]
mod tests {
    use super::prose_sentences;

    fn found(text: &str) -> Vec<&str> {
        prose_sentences(text)
            .into_iter()
            .map(|s| &text[s])
            .collect()
    }

    #[test]
    fn a_wrapped_sentence_is_one() {
        for text in [
            "Never touch the migrations\nunless I say so.",
            "Never touch the migrations\r\n  unless I say so.",
            "never run the migration scripts against staging or change\nthem, unless I agree.",
            "Whenever you add a function, write its docstring in\nGerman.",
            "- Before you push anything to the main branch, always run\n  `make check` first.",
            "Никогда не меняй файлы миграций,\nесли я не разрешил.",
            "不要修改迁移文件，\n除非我同意。",
            "以后每次往主分支推送代码之前都必须先在本地完整地运行\n一遍全部测试。",
        ] {
            assert_eq!(found(text), [text]);
        }
    }

    #[test]
    fn only_the_sentence_at_the_break_is_joined() {
        let text =
            "Thanks. For every new function that you add, you must always\nwrite a test. Go on.";
        let rule = "For every new function that you add, you must always\nwrite a test.";
        assert_eq!(found(text), ["Thanks.", rule, "Go on."]);
    }

    #[test]
    fn lines_that_stand_alone_stay_apart() {
        for text in [
            "always use pnpm and not npm in this repository please\nnever touch the migrations",
            "use tabs\nno emojis.",
            "Always use tabs in all the files of this repository\nNever commit to main.",
            "Hi Sam,\nNever commit to main.",
            "Never touch the migrations\n\nthanks.",
            "# Rules\nnever commit to main.",
            "These are the things that matter most in this project\n- tests come first.",
            "Physicians differ from other providers in that they\na. can be sued.",
            "不要修改迁移文件\n回答用中文。",
        ] {
            let lines = Vec::from_iter(text.lines().filter(|line| !line.is_empty()));
            let is_in_a_line = |sentence: &&str| lines.iter().any(|line| line.contains(sentence));
            assert!(found(text).iter().all(is_in_a_line), "{text}");
        }
    }
}
