//! Cutting a user's long message around what they typed.

use std::ops::Range;

use ctxmem_text::{code_fence, is_cjk, opening};

use super::ends::{GAP, ends};
use crate::{error_lines, typed};

const MAX_ERROR_BYTES: usize = 200;
/// A paste with less room than this is left out, since a fragment would say nothing.
const MIN_PASTE_BYTES: usize = 60;
/// This many of the words of prose are letters only. Logs, paths and code have fewer.
const PROSE_PERCENT: usize = 60;
/// A shorter line has too few characters to tell by.
const MIN_JUDGED_BYTES: usize = 40;

/// `text` in about `max_bytes`. Code, logs and quotations give way first: each keeps its two ends
/// and its last error line. Only then is the middle of the typed words left out.
pub fn around_typed(text: &str, max_bytes: usize) -> String {
    if text.len() <= max_bytes {
        return text.to_owned();
    }
    let pastes = pastes(text);
    let typed = text.len() - pastes.iter().map(Range::len).sum::<usize>();
    // Small pastes stay whole, and the large ones share the rest equally.
    let mut sizes: Vec<usize> = pastes.iter().map(Range::len).collect();
    sizes.sort_unstable();
    let (mut left, mut each) = (max_bytes.saturating_sub(typed), 0);
    for (served, size) in sizes.iter().enumerate() {
        each = each.max(left / (sizes.len() - served));
        left = left.saturating_sub(each.min(*size));
    }
    let (mut kept, mut done) = (String::new(), 0);
    for paste in pastes {
        kept += &text[done..paste.start];
        kept += &shortened(&text[paste.clone()], each);
        done = paste.end;
    }
    let short = ends(&(kept + &text[done..]), max_bytes + max_bytes / 8);
    let mut lines: Vec<&str> = short.lines().collect();
    lines.dedup_by(|next, last| next.trim() == GAP && last.trim() == GAP);
    lines.join("\n")
}

/// How much of `text` reads as typed, and not as pasted.
pub fn typed_bytes(text: &str) -> usize {
    text.len() - pastes(text).iter().map(Range::len).sum::<usize>()
}

/// `text` with a space for each line break in code or a log. Code in an old message may have changed
/// since, so it must not read as a file's lines.
pub fn with_code_on_one_line(text: &str) -> String {
    let (mut joined, mut in_fence) = (String::new(), false);
    for line in text
        .lines()
        .map(str::trim_end)
        .filter(|line| !line.is_empty())
    {
        let words = line.trim_start();
        let is_code = in_fence || is_code(words);
        in_fence ^= code_fence(words).is_some();
        joined.extend(if is_code { [" ", words] } else { ["\n", line] });
    }
    joined.trim_start().to_owned()
}

/// The stretches between the lines that read as typed.
fn pastes(text: &str) -> Vec<Range<usize>> {
    let mut lines = typed::own_lines(text);
    lines.retain(|line| is_prose(&text[line.clone()]));
    lines.push(text.len()..text.len());
    let mut pastes: Vec<Range<usize>> = Vec::new();
    let mut done = 0;
    for line in lines {
        // A short line in the thick of a paste, such as a log's heading, belongs to it.
        let is_inside = line.len() < MIN_JUDGED_BYTES
            && line.end < text.trim_end().len()
            && line.start > done + MIN_PASTE_BYTES
            && !text[..line.start].ends_with("\n\n");
        if is_inside {
            continue;
        }
        let between = text[done..line.start].trim_start();
        let start = line.start - between.len();
        if between.trim_end().len() > MIN_PASTE_BYTES {
            pastes.push(start..start + between.trim_end().len());
        }
        done = line.end;
    }
    pastes
}

fn is_prose(line: &str) -> bool {
    let is_plain = |word: &&str| {
        let word = word.trim_matches(|c: char| c.is_ascii_punctuation());
        word.contains(is_cjk)
            || word.chars().all(|c| c.is_alphabetic() || "'’-".contains(c)) && !word.is_empty()
    };
    let words = line.split_whitespace();
    let is_wordy =
        || words.clone().filter(is_plain).count() * 100 >= words.clone().count() * PROSE_PERCENT;
    let has_columns = line.contains("   ");
    !typed::is_machine_text(line) && !has_columns && (line.len() < MIN_JUDGED_BYTES || is_wordy())
}

fn is_code(line: &str) -> bool {
    let is_item = line.starts_with(|c: char| c.is_ascii_digit() || "-*#|".contains(c));
    let has_operator = line.contains(['=', '{']) || line.ends_with(')') && !line.contains(" (");
    code_fence(line).is_some() || !is_item && (has_operator || !is_prose(line))
}

/// Whether any line of `text` looks like code or a log.
pub(crate) fn has_code(text: &str) -> bool {
    text.lines().any(|line| is_code(line.trim()))
}

fn shortened(paste: &str, max_bytes: usize) -> String {
    if paste.len() <= max_bytes {
        return paste.to_owned();
    }
    if max_bytes < MIN_PASTE_BYTES {
        return GAP.to_owned();
    }
    let short = ends(paste, max_bytes);
    let error = error_lines(paste).pop().map(|line| &paste[line]);
    let Some(error) = error.filter(|line| !short.contains(line)) else {
        return short;
    };
    let error = opening(error, MAX_ERROR_BYTES.min(max_bytes * 2 / 3));
    let short = ends(paste, max_bytes - error.len());
    short.replacen(GAP, &format!("{GAP} {error} {GAP}"), 1)
}
