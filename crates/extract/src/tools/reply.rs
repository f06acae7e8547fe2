//! How a call ended, read from the wrappers that clients put around a tool's output.

use std::borrow::Cow;

use ctxmem_message::{Dialect, Message};
use serde_json::Value;

use super::{Call, Effect};
use crate::error_lines;
use crate::words::{FAILURES, REFUSALS, SILENT_SUCCESS};

/// Larger results are not parsed, which would need a tree of them in memory.
const MAX_JSON_BYTES: usize = 1 << 20;
/// The status is among this many last lines of a shell result's header.
const MAX_HEADER_LINES: usize = 6;
/// An error that a result opens with starts within this many bytes.
const OPENING_BYTES: usize = 60;

/// Claude Code's refusal, and the two ways in which it goes on.
const REFUSED: &str = "The user doesn't want to proceed with this tool use. The tool use was rejected \
    (eg. if it was a file edit, the new_string was NOT written to the file). ";
const WITH_WORDS: &str = "To tell you how to proceed, the user said:";
const WITHOUT_WORDS: &str = "STOP what you are doing";
const ERROR_TAG: &str = "<tool_use_error>";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Status {
    /// Nothing says that it failed. A shell may have given its exit status, which is then 0.
    Done(Option<i32>),
    Failed(Option<i32>),
    /// The user refused it. The output is what they typed.
    Refused,
    /// The command goes on, in the session with this number if it has one.
    Running(Option<u64>),
}

pub(crate) struct Reply<'a> {
    pub status: Status,
    /// The tool's own output.
    pub output: Cow<'a, str>,
    pub json: Option<Value>,
}

impl<'a> Reply<'a> {
    pub(crate) fn read(call: &Call, result: &Message, text: &'a str) -> Self {
        let plain = |status, output| Self {
            status,
            output,
            json: None,
        };
        if let Some(words) = refusal(call, result, text) {
            return plain(Status::Refused, words.into());
        }
        let text = text.trim();
        let mut json: Option<Value> = None;
        if call.effect != Some(Effect::Read)
            && text.len() <= MAX_JSON_BYTES
            && text.starts_with(['{', '['])
        {
            json = serde_json::from_str(text).ok();
        }
        if matches!(call.effect, Some(Effect::Shell | Effect::Patch)) {
            if let Some(json) = &json
                && let Some(code) = json["metadata"]["exit_code"].as_i64()
            {
                let output = json["output"].as_str().unwrap_or_default().to_owned();
                return plain(exited(code as i32), output.into());
            }
            if let Some((status, output)) = unwrapped(text) {
                return plain(status, output.into());
            }
        }
        let output = text
            .trim_start_matches(ERROR_TAG)
            .trim_end_matches("</tool_use_error>");
        Self {
            status: implied_status(call, result, text),
            output: output.into(),
            json,
        }
    }

    /// The answers of a question tool, without the client's words around them.
    pub(crate) fn answers(&self) -> String {
        let quoted = self.output.find('"').zip(self.output.rfind('"'));
        match quoted.filter(|_| self.output.contains("\"=\"")) {
            Some((first, last)) => self.output[first..=last].to_owned(),
            None => self.output.to_string(),
        }
    }
}

/// The status of a result that gives no exit code.
fn implied_status(call: &Call, result: &Message, text: &str) -> Status {
    let opens_with_error = match call.effect {
        // Their output is a file's or a program's, which may open with any words.
        Some(Effect::Shell | Effect::Read | Effect::Search) => text.starts_with(ERROR_TAG),
        _ => {
            let start = &text[..text.floor_char_boundary(OPENING_BYTES)];
            FAILURES.iter().any(|opening| text.starts_with(opening))
                || !error_lines(start).is_empty()
        }
    };
    if result.is_error() || opens_with_error {
        return Status::Failed(None);
    }
    if call.arguments["run_in_background"] == true {
        return Status::Running(None);
    }
    // A result that the caller withholds proves no success.
    let is_readable = text.is_empty() == result.text().trim().is_empty();
    Status::Done((is_readable && SILENT_SUCCESS.contains(&call.name)).then_some(0))
}

/// What the user typed, if the whole result is a client's refusal of the call.
fn refusal<'a>(call: &Call, result: &Message, text: &'a str) -> Option<&'a str> {
    let words = match text.strip_prefix(REFUSED) {
        Some(rest) if rest.starts_with(WITHOUT_WORDS) => "",
        Some(rest) => rest.strip_prefix(WITH_WORDS)?,
        None => REFUSALS.contains(&text.trim()).then_some("")?,
    };
    // A page can hold the same words, but only the client can mark the result as an error. Where the
    // format has no such mark, a call that brings text from outside gets no benefit of the doubt.
    let is_outside = || match call.effect {
        Some(Effect::Fetch) => true,
        Some(Effect::Shell) => {
            let steps = call.shell_steps();
            steps
                .first()
                .is_some_and(|step| matches!(step.program(), "curl" | "wget" | "cat"))
        }
        _ => false,
    };
    let is_clients = result.is_error() || result.dialect() != Dialect::Anthropic && !is_outside();
    is_clients.then(|| &words[..words.find("<system-reminder>").unwrap_or(words.len())])
}

fn exited(code: i32) -> Status {
    match code {
        0 => Status::Done(Some(0)),
        code => Status::Failed(Some(code)),
    }
}

/// The status in a shell result's header or last line, and the output beside it.
fn unwrapped(text: &str) -> Option<(Status, &str)> {
    let code = |line: &str, before: &str| {
        line.strip_prefix(before)?
            .trim_end_matches(']')
            .parse()
            .ok()
    };
    let (first, rest) = text.split_once('\n').unwrap_or((text, ""));
    if let Some(code) = code(first.trim_end(), "Exit code ") {
        return Some((exited(code), rest));
    }
    if ["Command: ", "Chunk ID: ", "Exit code: "]
        .iter()
        .any(|field| first.starts_with(field))
    {
        let (header, output) = text.split_once("\nOutput:")?;
        // The header repeats the command, which may have any number of lines.
        let status = header
            .lines()
            .rev()
            .take(MAX_HEADER_LINES)
            .find_map(|line| {
                let session = line.strip_prefix("Process running with session ID ");
                let ended = code(line, "Process exited with code ").or(code(line, "Exit code: "));
                ended
                    .map(exited)
                    .or(session.map(|id| Status::Running(id.parse().ok())))
            });
        return Some((status?, output.trim_start()));
    }
    let (output, last) = text.rsplit_once('\n')?;
    Some((
        exited(code(last, "[Command finished with exit code ")?),
        output,
    ))
}
