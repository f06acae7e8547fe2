//! What a tool call did: the command that it ran, the files that it touched, the plan that it set.

use ctxmem_message::ToolCall;
use serde_json::Value;

use crate::wording::opening;

const LONGEST_COMMAND: usize = 200;
const LONGEST_ARGUMENT: usize = 120;
const LONGEST_CALL: usize = 220;
const COMMAND_KEYS: [&str; 3] = ["command", "cmd", "script"];
const CHANGES: [&str; 12] = [
    "write", "edit", "create", "replace", "insert", "patch", "delete", "remove", "append", "save",
    "move", "rename",
];
const READS: [&str; 4] = ["read", "view", "open", "cat"];
const LOOKS: [&str; 12] = [
    "get", "list", "search", "find", "fetch", "query", "lookup", "grep", "glob", "ls", "think",
    "calc",
];
const PATCH_HEADERS: [&str; 5] = [
    "*** Add File: ",
    "*** Update File: ",
    "*** Delete File: ",
    "*** Move to: ",
    "+++ b/",
];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Touch {
    Read,
    Changed,
}

pub(super) struct Call<'a> {
    name: &'a str,
    arguments: Value,
}

/// A call on one line, with its short arguments.
pub(crate) fn describe(call: &ToolCall) -> String {
    Call::new(call).describe()
}

impl<'a> Call<'a> {
    pub(super) fn new(call: &'a ToolCall) -> Self {
        let free_text = |_| Value::from(call.arguments());
        let arguments = serde_json::from_str(call.arguments()).unwrap_or_else(free_text);
        Self {
            name: call.name(),
            arguments,
        }
    }

    pub(super) fn arguments(&self) -> &Value {
        &self.arguments
    }

    fn fields(&self) -> impl Iterator<Item = (&String, &Value)> {
        self.arguments.as_object().into_iter().flatten()
    }

    fn command_field(&self) -> Option<String> {
        match COMMAND_KEYS
            .iter()
            .find_map(|key| self.arguments.get(key))?
        {
            Value::String(command) => Some(command.clone()),
            Value::Array(words) => Some(
                words
                    .iter()
                    .filter_map(Value::as_str)
                    .collect::<Vec<_>>()
                    .join(" "),
            ),
            _ => None,
        }
    }

    /// The shell command. An editor's `command` names an operation on its path instead.
    pub(super) fn command(&self) -> Option<String> {
        self.command_field()
            .filter(|command| command.contains(' ') || self.path().is_none())
    }

    fn path(&self) -> Option<&str> {
        let names_a_file = |key: &str| {
            let key = key.to_ascii_lowercase();
            ["path", "file", "filename", "file_name"]
                .iter()
                .any(|ending| key.ends_with(ending))
        };
        let mut paths = self.fields().filter(|(key, _)| names_a_file(key));
        paths.find_map(|(_, value)| {
            value
                .as_str()
                .filter(|path| !path.contains('\n') && path.len() < 500)
        })
    }

    /// Whether the call may have changed something other than a file, such as a booking. To forget
    /// that is to do it twice.
    pub(super) fn acts(&self) -> bool {
        let name = self.name.to_lowercase();
        self.path().is_none()
            && !LOOKS.iter().chain(&READS).any(|verb| {
                name.split(['_', '-', '.'])
                    .any(|word| word.starts_with(verb) || word.ends_with(verb) && verb.len() > 4)
            })
    }

    pub(super) fn describe(&self) -> String {
        let name = opening(self.name, 64);
        if let Some(command) = self.command() {
            return format!("{name}({})", opening(&command, LONGEST_COMMAND));
        }
        let short = |(_, value): (&String, &Value)| match value {
            Value::String(text) if text.len() <= LONGEST_ARGUMENT && !text.contains('\n') => {
                Some(text.clone())
            }
            Value::Number(number) => Some(number.to_string()),
            _ => None,
        };
        let values: Vec<String> = self.fields().filter_map(short).collect();
        format!("{name}({})", opening(&values.join(", "), LONGEST_CALL))
    }

    pub(super) fn files(&self) -> Vec<(Touch, String)> {
        let texts = self
            .fields()
            .map(|(_, value)| value)
            .chain([&self.arguments]);
        let lines = texts.filter_map(Value::as_str).flat_map(str::lines);
        let patched = lines.filter_map(|line| {
            PATCH_HEADERS
                .iter()
                .find_map(|header| line.strip_prefix(header))
        });
        let mut files: Vec<_> = patched
            .map(|path| (Touch::Changed, opening(path, 500)))
            .collect();
        if let Some(command) = self.command() {
            files.extend(files_in_shell(&command));
        } else if let Some(path) = self.path() {
            let operation = self
                .command_field()
                .unwrap_or_else(|| self.name.to_owned())
                .to_lowercase();
            let is_any = |verbs: &[&str]| verbs.iter().any(|verb| operation.contains(verb));
            let touch = [(Touch::Changed, &CHANGES[..]), (Touch::Read, &READS[..])];
            files.extend(
                touch
                    .iter()
                    .find(|(_, verbs)| is_any(verbs))
                    .map(|(touch, _)| (*touch, path.to_owned())),
            );
        }
        files
    }

    /// The open steps, if this call sets a to-do list or a plan.
    pub(super) fn open_steps(&self) -> Option<Vec<String>> {
        let name = self.name.to_lowercase();
        if !["todo", "plan", "task"]
            .iter()
            .any(|word| name.contains(word))
        {
            return None;
        }
        let steps = self.fields().find_map(|(_, value)| value.as_array())?;
        let open = |step: &Value| {
            let text = ["content", "step", "title", "description"]
                .iter()
                .find_map(|key| step[key].as_str())?;
            let status = step["status"].as_str()?;
            (!["completed", "done", "cancelled"].contains(&status)).then(|| opening(text, 300))
        };
        Some(steps.iter().filter_map(open).collect())
    }
}

/// The plain cases only: `cat FILE`, `sed -i … FILE`, `tee FILE` and `> FILE`.
fn files_in_shell(command: &str) -> Vec<(Touch, String)> {
    let is_file = |word: &&str| {
        word.contains(['.', '/'])
            && !word.starts_with("/dev/")
            && !word.contains(['*', '$', '\'', '"', '(', ')'])
    };
    let mut files = Vec::new();
    for step in command
        .lines()
        .next()
        .unwrap_or_default()
        .split(['&', ';', '|'])
    {
        let words: Vec<&str> = step.split_whitespace().collect();
        let found = match words[..] {
            [.., ">" | ">>", file]
            | [_, ">" | ">>", file, ..]
            | ["tee", .., file]
            | ["sed", "-i", .., file] => Some((Touch::Changed, file)),
            ["cat" | "head" | "tail", .., file] | ["sed", "-n", .., file] => {
                Some((Touch::Read, file))
            }
            _ => None,
        };
        files.extend(
            found
                .filter(|(_, file)| is_file(file))
                .map(|(touch, file)| (touch, file.to_owned())),
        );
    }
    files
}

#[cfg(test)]
mod tests {
    use super::*;

    fn files(name: &str, arguments: &str) -> Vec<(Touch, String)> {
        Call::new(&ToolCall::new("1", name, arguments)).files()
    }

    #[test]
    fn files_come_from_editors_patches_and_plain_shell() {
        let one = |touch, path: &str| vec![(touch, path.to_owned())];
        assert_eq!(
            files("Read", r#"{"file_path":"a.rs"}"#),
            one(Touch::Read, "a.rs")
        );
        assert_eq!(
            files("editor", r#"{"command":"view","path":"b.py"}"#),
            one(Touch::Read, "b.py")
        );
        assert_eq!(
            files("editor", r#"{"command":"insert","path":"b.py"}"#),
            one(Touch::Changed, "b.py")
        );
        assert_eq!(
            files("apply_patch", "*** Add File: c.go\n+x"),
            one(Touch::Changed, "c.go")
        );
        assert_eq!(
            files("sh", r#"{"cmd":"make && echo 1 > d.txt"}"#),
            one(Touch::Changed, "d.txt")
        );
        assert_eq!(files("Grep", r#"{"path":"src","pattern":"x"}"#), []);
    }
}
