//! Reading the files that flags name.

use std::fs::File;
use std::io::{Read, Seek, Write};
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
    bytes.shrink_to_fit();
    Ok(bytes)
}

/// A file that is all there. A pipe is first copied to a file without a name, so that whoever
/// reads it under a lock never waits for its writer.
pub(crate) fn spooled(path: &Path) -> Result<File> {
    let unreadable = || format!("cannot read {}", name(path));
    let mut pipe: Box<dyn Read> = if is_stdin(path) {
        Box::new(std::io::stdin())
    } else {
        let file = File::open(path).with_context(unreadable)?;
        if file.metadata().with_context(unreadable)?.is_file() {
            return Ok(file);
        }
        Box::new(file)
    };
    let mut spool = || -> std::io::Result<File> {
        let mut copy = tempfile::tempfile()?;
        std::io::copy(&mut pipe, &mut copy)?;
        copy.rewind()?;
        Ok(copy)
    };
    let folder = std::env::temp_dir();
    spool().with_context(|| format!("cannot copy {} to {}", name(path), folder.display()))
}

/// A text file in any usual encoding, with plain line ends.
pub(crate) fn text(path: &Path) -> Result<String> {
    Ok(text_as_it_is(path)?
        .replace("\r\n", "\n")
        .replace('\r', "\n"))
}

/// A text file in any usual encoding, with its own line ends.
pub(crate) fn text_as_it_is(path: &Path) -> Result<String> {
    decoded(path, MAX_TEXT_BYTES)
}

/// An export, which may be as large as a transcript.
pub(crate) fn export(path: &Path) -> Result<String> {
    let json = decoded(path, ctxmem_message::MAX_INPUT_BYTES)?;
    ctxmem_message::limits::check_values(&json).with_context(|| name(path))?;
    Ok(json)
}

fn decoded(path: &Path, limit: usize) -> Result<String> {
    let bytes = bytes(path, limit)?;
    let text = ctxmem_message::decode_text(&bytes).with_context(|| name(path))?;
    Ok(text.into())
}

/// A file's name as a model should see it: the same however the path was typed, and relative to
/// the current folder if it lies there.
pub(crate) fn label(path: &Path) -> String {
    let whole = path.canonicalize().ok().filter(|_| !is_stdin(path));
    let here = std::env::current_dir().and_then(|here| here.canonicalize());
    let relative = whole
        .as_ref()
        .zip(here.ok())
        .and_then(|(whole, here)| whole.strip_prefix(here).ok());
    name(relative.or(whole.as_deref()).unwrap_or(path))
}

/// Writes a file all at once, so that an editor or a crash never meets half of it.
pub(crate) fn replace(path: &Path, text: &str) -> Result<()> {
    let write = || -> std::io::Result<()> {
        // Through a link, the file itself is replaced.
        let path = path.canonicalize().or_else(|_| std::path::absolute(path))?;
        let mut draft = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(&path))?;
        draft.write_all(text.as_bytes())?;
        if let Ok(old) = path.metadata() {
            draft.as_file().set_permissions(old.permissions())?;
        }
        Ok(draft.persist(&path).map(drop)?)
    };
    write().with_context(|| format!("cannot write {}", path.display()))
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

/// A file as a record or a receipt names it: without the folders of the machine that it was on.
pub(crate) fn stem(path: &Path) -> String {
    path.file_stem()
        .unwrap_or_default()
        .to_string_lossy()
        .into_owned()
}
