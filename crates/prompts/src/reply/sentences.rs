//! Sentences of a reply, each with its quotations whole and its source marks attached.

use crate::pattern::pattern;

pattern!(QUOTATION, r#"`[^`]*`|“[^“”]*”|"[^"]*""#);
pattern!(LEADING_MARKS, r"^(?:\s*\[m\d+[^\[\]]*\])+");

pub(super) fn split(text: &str) -> Vec<&str> {
    let mut quotations = QUOTATION.find_iter(text).peekable();
    let mut sentences = Vec::new();
    let mut start = 0;
    for mut end in ctxmem_text::sentences(text).map(|sentence| sentence.end) {
        while quotations.next_if(|quoted| quoted.end() < end).is_some() {}
        if end <= start || quotations.peek().is_some_and(|quoted| quoted.start() < end) {
            continue;
        }
        // A wide stop needs no space after it, and no capital.
        let is_ascii_stop = text.as_bytes()[end - 1].is_ascii();
        end += LEADING_MARKS
            .find(&text[end..])
            .map_or(0, |marks| marks.end());
        if is_ascii_stop && text[end..].trim_start().starts_with(char::is_lowercase) {
            continue;
        }
        sentences.push(text[start..end].trim());
        start = end;
    }
    sentences.push(text[start..].trim());
    sentences.retain(|sentence| !sentence.is_empty());
    sentences
}
