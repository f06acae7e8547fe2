//! Paths as tool calls write them. Nothing here looks at a disk.

/// A longer word is not a path.
pub(super) const MAX_PATH_BYTES: usize = 500;

pub(super) fn is_file(word: &str) -> bool {
    let name = word.rsplit('/').next().unwrap_or_default();
    let is_plain = |c: char| c.is_alphanumeric() || "._-/~@+".contains(c);
    let has_ending = name
        .rsplit_once('.')
        .is_some_and(|(_, ending)| ending.starts_with(char::is_alphabetic));
    has_ending
        && !word.starts_with('-')
        && word.len() <= MAX_PATH_BYTES
        && word.chars().all(is_plain)
}

/// A command's own temporary files, and git's, are no part of the work.
pub(super) fn is_scratch(path: &str) -> bool {
    path.starts_with("/tmp/") || path.starts_with(".git/") || path.contains("/.git/")
}

pub(super) fn is_absolute(path: &str) -> bool {
    path.starts_with(['/', '~'])
        || path
            .get(1..3)
            .is_some_and(|drive| matches!(drive, ":\\" | ":/"))
}

/// Whether two paths name one file: they are equal, or one is the other in full.
pub(super) fn is_same(a: &str, b: &str) -> bool {
    let is_full = |full: &str, part: &str| {
        let folder = full.strip_suffix(part.trim_start_matches("./"));
        is_absolute(full)
            && !is_absolute(part)
            && folder.is_some_and(|folder| folder.ends_with('/'))
    };
    a == b || is_full(a, b) || is_full(b, a)
}

pub(super) fn resolve(folder: Option<&str>, path: &str) -> String {
    let path = path.trim_start_matches("./");
    match folder.filter(|_| !is_absolute(path)) {
        Some(folder) => format!("{}/{path}", folder.trim_end_matches('/')),
        None => path.to_owned(),
    }
}
