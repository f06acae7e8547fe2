//! Reading `.env` files, without changing the process's environment.

use std::cell::Cell;
use std::collections::HashMap;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use ctxmem_message::decode_text;

use crate::{Error, Result};

const MAX_BYTES: usize = 1 << 20;
const SYNTAX: &str = "expected NAME=value, with a value that has spaces, quotes or \\ in quotes";

pub(super) fn read(path: &Path) -> Result<HashMap<String, String>> {
    let error = |line, cause: &str| Error::EnvFile {
        path: path.into(),
        line,
        cause: cause.into(),
    };
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes))
        .map_err(|cause| error(None, &cause.to_string()))?;
    if bytes.len() > MAX_BYTES {
        return Err(error(None, "the file is over the limit of 1 MiB"));
    }
    let text = decode_text(&bytes).map_err(|cause| error(None, &cause.to_string()))?;

    let (unread, mut vars, mut size) = (Cell::new(text.as_bytes()), HashMap::new(), 0);
    for entry in dotenvy::from_read_iter(Unbuffered(&unread)) {
        match entry {
            Ok((name, value)) => {
                size += value.len();
                vars.insert(name, value);
            }
            // The parser's error quotes the line, which may hold a key, so it is not passed on.
            Err(dotenvy::Error::LineParse(fault, _)) => {
                let lines = Vec::from_iter(text[..text.len() - unread.get().len()].lines());
                let index = lines.len().saturating_sub(fault.lines().count().max(1));
                if !lines
                    .get(index)
                    .is_some_and(|line| is_foreign_value(line, &fault))
                {
                    return Err(error(Some(index + 1), SYNTAX));
                }
            }
            Err(cause) => return Err(error(None, &cause.to_string())),
        }
        if size > MAX_BYTES {
            return Err(error(None, "variables expand to over 1 MiB"));
        }
    }
    Ok(vars)
}

/// Other programs share the file, and allow values that dotenvy does not, such as `APP=My App`.
fn is_foreign_value(line: &str, fault: &str) -> bool {
    line.split_once('=').is_some_and(|(name, value)| {
        value.trim() == fault.trim() && !name.contains("OPENAI_") && !name.contains("CTXMEM_")
    })
}

/// Gives the parser a byte at a time, so that what is unread shows which line it is on.
struct Unbuffered<'a>(&'a Cell<&'a [u8]>);

impl Read for Unbuffered<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut unread = self.0.get();
        let count = (&mut unread).take(1).read(buffer);
        self.0.set(unread);
        count
    }
}
