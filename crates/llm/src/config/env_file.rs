//! Reading `.env` files.
//!
//! dotenvy is not used: it quotes a faulty line, which may hold a key, and does not read UTF-16.

use std::collections::HashMap;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use crate::{Error, Result};

const MAX_BYTES: usize = 1024 * 1024;

type Vars = HashMap<String, String>;

/// The variables of a file. `${NAME}` stands for a variable of `process`, or of an earlier line.
pub(super) fn read(path: &Path, process: &Vars) -> Result<Vars> {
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
    let text = decode(&bytes).replace("\r\n", "\n").replace('\r', "\n");
    parse(text.trim_start_matches('\u{feff}'), process)
        .map_err(|(line, cause)| error(Some(line), cause))
}

/// Lossy, so that a comment in a legacy encoding does no harm.
fn decode(bytes: &[u8]) -> String {
    let unit = match bytes {
        [0xFF, 0xFE, ..] | [1..=0x7F, 0, ..] => u16::from_le_bytes,
        [0xFE, 0xFF, ..] | [0, 1..=0x7F, ..] => u16::from_be_bytes,
        _ => return String::from_utf8_lossy(bytes).into_owned(),
    };
    let units: Vec<_> = bytes.as_chunks().0.iter().map(|&pair| unit(pair)).collect();
    String::from_utf16_lossy(&units)
}

fn parse(text: &str, process: &Vars) -> Result<Vars, (usize, &'static str)> {
    let mut vars = Vars::new();
    let mut room = MAX_BYTES;
    let mut rest = text.trim_start();
    while !rest.is_empty() {
        let start = text.len() - rest.len();
        let at_line = |cause| (text[..start].matches('\n').count() + 1, cause);
        if rest.starts_with('#') {
            rest = split_line(rest).1;
        } else {
            let (name, after_name) = name(rest).map_err(at_line)?;
            let (mut value, after_value) = value(after_name).map_err(at_line)?;
            if !after_name.trim_start_matches([' ', '\t']).starts_with('\'') {
                let lookup = |name: &str| process.get(name).or(vars.get(name));
                value = expand(&value, lookup, &mut room).map_err(at_line)?;
            }
            vars.insert(name.to_owned(), value);
            rest = after_value;
        }
        rest = rest.trim_start();
    }
    Ok(vars)
}

fn split_line(text: &str) -> (&str, &str) {
    text.split_once('\n').unwrap_or((text, ""))
}

/// The name that opens `text`, and all that follows its `=`.
fn name(text: &str) -> Result<(&str, &str), &'static str> {
    let equals = split_line(text).0.find('=').ok_or("expected NAME=value")?;
    let words: Vec<_> = text[..equals].split_whitespace().collect();
    let is_name = |word: &str| {
        word.chars()
            .all(|c| c.is_alphanumeric() || "_.-".contains(c))
    };
    match words[..] {
        [name] | ["export", name] if is_name(name) => Ok((name, &text[equals + 1..])),
        _ => Err("expected one name of letters, digits and underscores before `=`"),
    }
}

/// The value that opens `text`, and the lines after it. A quoted value may span lines.
fn value(text: &str) -> Result<(String, &str), &'static str> {
    let quoted = text.trim_start_matches([' ', '\t']);
    let mut chars = quoted.chars();
    let Some(quote @ ('"' | '\'')) = chars.next() else {
        let (line, rest) = split_line(text);
        let comment = [" #", "\t#"]
            .iter()
            .filter_map(|start| line.find(start))
            .min();
        return Ok((
            line[..comment.unwrap_or(line.len())].trim().to_owned(),
            rest,
        ));
    };
    let mut value = String::new();
    loop {
        match chars.next().ok_or("a quote is not closed")? {
            c if c == quote => break,
            '\\' if quote == '"' && chars.as_str().starts_with(['"', '\\']) => {
                value.extend(chars.next());
            }
            c => value.push(c),
        }
    }
    let (trailing, rest) = split_line(chars.as_str());
    if !trailing.trim().is_empty() && !trailing.trim_start().starts_with('#') {
        return Err("text follows the closing quote");
    }
    Ok((value, rest))
}

/// Replaces `${NAME}` and `${NAME:-default}`, taking what that adds from `room`.
fn expand<'a>(
    mut text: &str,
    lookup: impl Fn(&str) -> Option<&'a String>,
    room: &mut usize,
) -> Result<String, &'static str> {
    let mut expanded = String::new();
    while let Some((before, reference)) = text.split_once("${")
        && let Some((reference, after)) = reference.split_once('}')
    {
        let (name, default) = reference.split_once(":-").unwrap_or((reference, ""));
        let value = lookup(name)
            .filter(|value| !value.is_empty())
            .map_or(default, String::as_str);
        *room = room
            .checked_sub(value.len())
            .ok_or("variables expand to over 1 MiB")?;
        expanded.extend([before, value]);
        text = after;
    }
    Ok(expanded + text)
}
