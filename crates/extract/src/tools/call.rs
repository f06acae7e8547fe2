//! A tool call's arguments, read according to its effect.

use std::fmt;

use ctxmem_message::ToolCall;
use ctxmem_text::opening;
use serde_json::Value;

use super::{Effect, Tools, shell};
use crate::words::{COMMAND_KEYS, PATCH_KEYS, PATH_KEYS};

// These keep a call to one short line.
const MAX_NAME_BYTES: usize = 64;
const MAX_VALUE_BYTES: usize = 90;
const MAX_ARGUMENTS_BYTES: usize = 220;
const MAX_PATH_BYTES: usize = 500;

/// A call with its arguments parsed. It displays as one line, such as `Edit src/up.go` or
/// `cancel_order(id: QX81ZP)`.
#[derive(Debug, Clone)]
pub struct Call<'a> {
    pub(crate) name: &'a str,
    /// `None` for an unknown tool. An editor is a [`Effect::Read`] or an [`Effect::Edit`] here.
    pub effect: Option<Effect>,
    pub(crate) arguments: Value,
}

impl<'a> Call<'a> {
    /// Arguments that are not JSON count as one text.
    pub fn new(tools: &Tools, call: &'a ToolCall) -> Self {
        let free_text = |_| Value::from(call.arguments());
        let arguments: Value = serde_json::from_str(call.arguments()).unwrap_or_else(free_text);
        let effect = match tools.effect(call.name()) {
            Some(Effect::Editor) if arguments["command"] == "view" => Some(Effect::Read),
            Some(Effect::Editor) => Some(Effect::Edit),
            effect => effect,
        };
        Self {
            name: call.name(),
            effect,
            arguments,
        }
    }

    pub(crate) fn text(&self, key: &str) -> Option<&str> {
        self.arguments[key].as_str()
    }

    pub(crate) fn first_text(&self, keys: &[&str]) -> Option<&str> {
        keys.iter().find_map(|key| self.text(key))
    }

    /// The file that a reading or editing tool was given.
    pub fn path(&self) -> Option<&str> {
        self.first_text(&PATH_KEYS).filter(|path| is_path(path))
    }

    /// The shell command, without a `bash -lc` around it.
    pub(crate) fn command(&self) -> Option<String> {
        let keys = COMMAND_KEYS.iter();
        let (key, value) = keys
            .map(|key| (*key, &self.arguments[key]))
            .find(|(_, v)| !v.is_null())?;
        let Some(words) = value.as_array() else {
            return value.as_str().map(String::from);
        };
        let words: Vec<&str> = words.iter().filter_map(Value::as_str).collect();
        Some(match words[..] {
            _ if key == "commands" => words.join("; "),
            [_, "-c" | "-lc" | "-Command", script] => script.to_owned(),
            _ => words.join(" "),
        })
    }

    /// The steps of its shell command, if it has one.
    pub(crate) fn shell_steps(&self) -> Vec<shell::Step> {
        shell::steps(&self.command().unwrap_or_default())
    }

    pub(crate) fn patch(&self) -> &str {
        let inner = self.first_text(&PATCH_KEYS);
        inner.or(self.arguments.as_str()).unwrap_or_default()
    }

    /// The files that a patch names, each with whether it deletes that file.
    pub(crate) fn patched(&self) -> Vec<(&str, bool)> {
        const CHANGES: [&str; 4] = [
            "*** Add File: ",
            "*** Update File: ",
            "*** Move to: ",
            "+++ b/",
        ];
        let is_deletion = self.arguments["type"] == "delete_file";
        let mut files = Vec::from_iter(self.path().map(|path| (path, is_deletion)));
        for line in self.patch().lines() {
            if let Some(path) = CHANGES.iter().find_map(|header| line.strip_prefix(header)) {
                files.push((path.trim(), false));
            } else if let Some(path) = line.strip_prefix("*** Delete File: ") {
                files.push((path.trim(), true));
            }
        }
        files.retain(|(path, _)| is_path(path));
        files
    }

    /// Whether it only reads or searches the project, so that it can safely be made again.
    pub(crate) fn is_read_only(&self) -> bool {
        match self.effect {
            Some(Effect::Shell) => {
                let steps = self.shell_steps();
                !steps.is_empty() && steps.iter().all(shell::Step::is_read_only)
            }
            effect => matches!(effect, Some(Effect::Read | Effect::Search)),
        }
    }

    fn short_arguments(&self) -> String {
        let short = |(key, value): (&String, &Value)| match value {
            Value::String(text) => Some(format!("{key}: {}", opening(text, MAX_VALUE_BYTES))),
            Value::Number(_) | Value::Bool(_) => Some(format!("{key}: {value}")),
            _ => None,
        };
        let fields = self.arguments.as_object().into_iter().flatten();
        let mut pairs: Vec<String> = fields.filter_map(short).collect();
        // Ids are short, and must not be what a long text pushes out.
        pairs.sort_by_key(|pair| pair.len() > MAX_VALUE_BYTES / 2);
        pairs.join(", ")
    }
}

fn is_path(text: &str) -> bool {
    !text.is_empty() && text.len() <= MAX_PATH_BYTES && !text.contains('\n')
}

impl fmt::Display for Call<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = opening(self.name, MAX_NAME_BYTES);
        let subject = match self.effect {
            Some(Effect::Read | Effect::Edit) => {
                self.path().map(|path| match self.text("command") {
                    Some(operation) => format!("{} {path}", opening(operation, MAX_NAME_BYTES)),
                    None => path.to_owned(),
                })
            }
            Some(Effect::Patch) => {
                let paths: Vec<&str> = self.patched().iter().map(|(path, _)| *path).collect();
                Some(paths.join(", "))
            }
            Some(Effect::Shell) => self.command().map(|command| {
                let bare = shell::without_heredocs(&command);
                let command = bare.replace("$(cat <<'EOF'\n)", "…");
                format!("`{}`", opening(&command, MAX_ARGUMENTS_BYTES))
            }),
            Some(Effect::Search) => self.first_text(&["pattern", "query"]).map(|pattern| {
                let place = self.path().map(|path| format!(" in {path}"));
                format!(
                    "`{}`{}",
                    opening(pattern, MAX_VALUE_BYTES),
                    place.unwrap_or_default()
                )
            }),
            Some(Effect::Agent) => {
                let task = self.first_text(&["description", "message", "prompt"]);
                task.map(|task| format!("\"{}\"", opening(task, MAX_VALUE_BYTES)))
            }
            Some(Effect::Plan | Effect::Question | Effect::Tasks) => return out.write_str(&name),
            _ => None,
        };
        match subject {
            Some(subject) => write!(out, "{name} {}", opening(&subject, MAX_PATH_BYTES)),
            None => write!(
                out,
                "{name}({})",
                opening(&self.short_arguments(), MAX_ARGUMENTS_BYTES)
            ),
        }
    }
}
