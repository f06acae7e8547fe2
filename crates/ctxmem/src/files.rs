//! Reading the files that flags name.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, ensure};

/// For a state file, a prompt, a shelf-life table or a list of queries.
const MAX_TEXT_BYTES: usize = 64 << 20;

pub(crate) fn is_stdin(path: &Path) -> bool {
    path == Path::new("-")
}

pub(crate) fn name(path: &Path) -> String {
    if is_stdin(path) {
        "standard input".into()
    } else {
        path.display().to_string()
    }
}

pub(crate) fn bytes(path: &Path, limit: usize) -> Result<Vec<u8>> {
    let too_large = || format!("{} is over the limit of {} MiB", name(path), limit >> 20);
    let unreadable = || format!("cannot read {}", name(path));
    let mut bytes = Vec::new();
    let source: Box<dyn Read> = if is_stdin(path) {
        Box::new(std::io::stdin())
    } else {
        let file = File::open(path).with_context(unreadable)?;
        let size = file.metadata().with_context(unreadable)?.len();
        ensure!(size <= limit as u64, too_large());
        bytes.reserve(size as usize);
        Box::new(file)
    };
    source
        .take(limit as u64 + 1)
        .read_to_end(&mut bytes)
        .with_context(unreadable)?;
    ensure!(bytes.len() <= limit, too_large());
    Ok(bytes)
}

/// A text file in any usual encoding, with plain line ends.
pub(crate) fn text(path: &Path) -> Result<String> {
    let bytes = bytes(path, MAX_TEXT_BYTES)?;
    let text = ctxmem_message::decode_text(&bytes).with_context(|| name(path))?;
    Ok(text.replace("\r\n", "\n").replace('\r', "\n"))
}

/// One JSON string a line, each with its line's number.
pub(crate) fn queries(path: &Path) -> Result<Vec<(usize, String)>> {
    let text = text(path)?;
    let lines = (1..)
        .zip(text.lines())
        .filter(|(_, line)| !line.trim().is_empty());
    let query = |(number, line): (usize, &str)| {
        let expected = || {
            format!(
                "{}, line {number}: expected a JSON string, in double quotes",
                name(path)
            )
        };
        Ok((
            number,
            serde_json::from_str(line.trim())
                .ok()
                .with_context(expected)?,
        ))
    };
    let queries: Vec<_> = lines.map(query).collect::<Result<_>>()?;
    ensure!(!queries.is_empty(), "{} has no queries", name(path));
    Ok(queries)
}

/// Whether two paths lead to one existing file.
pub(crate) fn are_same(a: &Path, b: &Path) -> bool {
    matches!((a.canonicalize(), b.canonicalize()), (Ok(a), Ok(b)) if a == b)
}
