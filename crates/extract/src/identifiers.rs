//! Names that must be exact to be of any use: paths, URLs, ids, hashes and code symbols.

use std::ops::Range;
use std::sync::LazyLock;

use rustc_hash::FxHashSet;

use crate::words;

/// A shorter name cannot be told from a word.
const MIN_BYTES: usize = 4;
/// Anything longer is a blob, not something that a model would type again.
const MAX_BYTES: usize = 240;
const MAX_SEGMENT_BYTES: usize = 80;

/// What an [`Identifier`] looks like.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum IdentifierKind {
    /// A path or a URL.
    Place,
    /// An id, a hash or an address.
    Id,
    /// A name in code: `snake_case` or `camelCase`.
    Symbol,
}

/// One identifier in a text.
#[derive(Debug, Clone)]
pub struct Identifier {
    /// Its place, in bytes.
    pub span: Range<usize>,
    /// What it looks like.
    pub kind: IdentifierKind,
}

fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric()
        || matches!(byte, b'_' | b'-' | b'.' | b'/' | b'\\' | b'@' | b'~' | b'#')
}

fn is_url_byte(byte: u8) -> bool {
    is_name_byte(byte) || matches!(byte, b':' | b'?' | b'=' | b'&' | b'%' | b'+')
}

/// The paths, URLs, ids and code symbols in `text`, in order.
pub fn identifiers(text: &str) -> impl Iterator<Item = Identifier> {
    let bytes = text.as_bytes();
    let run = move |from: usize, belongs: fn(u8) -> bool| {
        from + bytes[from..]
            .iter()
            .take_while(|&&byte| belongs(byte))
            .count()
    };
    let mut at = 0;
    std::iter::from_fn(move || {
        while at < bytes.len() {
            let start = run(at, |byte| !is_name_byte(byte));
            at = run(start, is_name_byte);
            let is_url = bytes[at..].starts_with(b"://");
            let is_drive = at - start == 1 && bytes[at..].starts_with(b":\\");
            if is_url || is_drive {
                at = run(at, is_url_byte);
            }
            // Most words are plain, and this spares them the checks below.
            if at - start < MIN_BYTES || bytes[start + 1..at].iter().all(u8::is_ascii_lowercase) {
                continue;
            }
            let word = text[start..at].trim_end_matches(['.', '-', ':', '?', '\\', '/', '#']);
            let mut trimmed = word.trim_start_matches('-');
            let start = start + word.len() - trimmed.len();
            if !is_url && let Some(member) = first_member(trimmed) {
                (trimmed, at) = (member, start + member.len() + 1);
            }
            let kind = if is_url || is_drive {
                Some(IdentifierKind::Place)
            } else {
                classify(trimmed)
            };
            if let Some(kind) = kind.filter(|_| (MIN_BYTES..=MAX_BYTES).contains(&trimmed.len())) {
                return Some(Identifier {
                    span: start..start + trimmed.len(),
                    kind,
                });
            }
        }
        None
    })
}

fn is_file(word: &str) -> bool {
    static EXTENSIONS: LazyLock<FxHashSet<&str>> =
        LazyLock::new(|| words::EXTENSIONS.iter().copied().collect());
    let is_dotfile =
        word.starts_with('.') && word[1..].starts_with(|c: char| c.is_ascii_lowercase());
    let is_known = word
        .rsplit_once('.')
        .is_some_and(|(_, ending)| EXTENSIONS.contains(ending));
    is_known
        || is_dotfile && word.len() > 5 && word.ends_with("rc")
        || word.ends_with("ignore") && is_dotfile
}

/// `self` of `self.retry_count`, so that each member is judged by itself.
fn first_member(word: &str) -> Option<&str> {
    let (first, rest) = word.split_once('.')?;
    let is_access = rest.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_');
    (is_access && word.len() <= MAX_BYTES && !word.contains(['/', '\\', '@']) && !is_file(word))
        .then_some(first)
}

fn classify(word: &str) -> Option<IdentifierKind> {
    let has = |test: fn(&u8) -> bool| word.as_bytes().iter().any(test);
    if word
        .split(['/', '\\'])
        .any(|segment| segment.len() > MAX_SEGMENT_BYTES)
        || word.contains("..") && !word.contains("../")
    {
        return None;
    }
    if !has(u8::is_ascii_alphabetic) {
        return is_numeric_id(word).then_some(IdentifierKind::Id);
    }
    let is_file = is_file(word);
    if word.contains(['/', '\\']) {
        // `and/or` and `hiking/camping/fishing` are prose.
        let rooted = word.starts_with(['/', '.', '~'])
            && !word[1..].starts_with(|c: char| c.is_ascii_digit());
        let is_code = word.contains('_') || word.matches('/').count() > 2;
        let is_device = word.starts_with("/dev/");
        return ((rooted || is_file || is_code) && !is_device).then_some(IdentifierKind::Place);
    }
    if word.contains('@') && word.contains('.') {
        return Some(IdentifierKind::Id);
    }
    if is_file {
        return Some(IdentifierKind::Place);
    }
    // `utf8`, `int64` and `stdout2` are words with a number, not ids.
    let stem = word.trim_end_matches(|c: char| c.is_ascii_digit());
    let is_numbered_word =
        word.len() - stem.len() <= 2 && stem.bytes().all(|byte| byte.is_ascii_lowercase());
    if has(u8::is_ascii_digit) {
        return (!is_quantity(word) && !is_numbered_word).then_some(IdentifierKind::Id);
    }
    let is_camel_case = word.as_bytes().windows(3).any(|three| {
        three[0].is_ascii_lowercase()
            && three[1].is_ascii_uppercase()
            && three[2].is_ascii_lowercase()
    });
    (word.contains('_') || is_camel_case && word.len() >= 8).then_some(IdentifierKind::Symbol)
}

/// `#1234`, a long number, a version or an IP address; not a date or an amount.
fn is_numeric_id(word: &str) -> bool {
    let digits = word.bytes().filter(u8::is_ascii_digit).count();
    let only_digits = digits == word.len() && digits >= 6 && !word.ends_with("000");
    only_digits
        || word.starts_with('#') && digits >= 3
        || word.matches('.').count() >= 2 && digits >= 3
}

/// `20th`, `10am`, `30-minute`, `mid-1990s`, or a date with its time.
fn is_quantity(word: &str) -> bool {
    let is_number = |c: char| c.is_ascii_digit() || matches!(c, '.' | '-');
    let unit = word.trim_start_matches(is_number);
    let is_date = word.len() > 10 && word.len() - unit.len() == 10 && unit.starts_with('T');
    let is_word = |text: &str| {
        !text
            .bytes()
            .any(|byte| byte.is_ascii_digit() || byte == b'_')
    };
    let is_unit = unit.len() < word.len()
        && is_word(unit)
        && (unit.len() <= 3 && word.len() < 7 || word.contains('-'));
    is_date || is_unit || word.ends_with("0s")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn found(text: &str) -> Vec<&str> {
        identifiers(text).map(|name| &text[name.span]).collect()
    }

    #[test]
    fn finds_paths_urls_ids_and_symbols() {
        let text = "See src/db/pool.rs, https://a.example/x?id=7. Order QX81ZP, commit 9f3c2ab, \
                    ticket #4821, self.parse_header(),   改一下config.yaml里的maxRetries。C:\\app\\x.ini";
        let expected = [
            "src/db/pool.rs",
            "https://a.example/x?id=7",
            "QX81ZP",
            "9f3c2ab",
            "#4821",
            "parse_header",
            "config.yaml",
            "maxRetries",
            "C:\\app\\x.ini",
        ];
        assert_eq!(found(text), expected);
    }

    #[test]
    fn leaves_prose_alone() {
        let text = "On the 20th at 10am, a 30-minute walk and/or swim, e.g. in the 1990s... \
                    It cost 12.50 or 250000 on 2024-05-15T10. Add 2>/dev/null.";
        assert_eq!(found(text), [""; 0]);
    }
}
