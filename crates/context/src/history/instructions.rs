//! The project's instructions that a coding agent puts into a user message, beside what the user
//! typed. After the agent's own compaction they come again, in the middle of the history.

use ctxmem_message::{Message, Part, Role};

const REMINDER: &str = "<system-reminder>";
const REMINDER_END: &str = "</system-reminder>";
/// How Codex opens a part that holds nothing else.
const OPENINGS: [&str; 3] = [
    "# AGENTS.md instructions",
    "<user_instructions>",
    "<environment_context>",
];

/// The passages of `message` to pin, those that hold an instruction file first. Claude Code's other
/// reminders are about the moment, except for those that open the conversation.
pub(crate) fn passages(message: &Message, opens_conversation: bool) -> Vec<&str> {
    let (mut files, mut others) = (Vec::new(), Vec::new());
    if message.role() != Role::User {
        return files;
    }
    for text in message.parts().iter().filter_map(Part::as_text) {
        let text = text.trim();
        if OPENINGS.iter().any(|opening| text.starts_with(opening)) {
            files.push(text);
        } else if text.starts_with(REMINDER) {
            let pieces = text.split_inclusive(REMINDER_END).map(str::trim);
            for reminder in pieces.take_while(|piece| piece.starts_with(REMINDER)) {
                if reminder.lines().any(introduces_a_file) {
                    files.push(reminder);
                } else if opens_conversation {
                    others.push(reminder);
                }
            }
        }
    }
    files.extend(others);
    files
}

fn introduces_a_file(line: &str) -> bool {
    let line = line.trim_start_matches(REMINDER);
    line.starts_with("Contents of ") && line.contains(".md") || line == "# claudeMd"
}
