//! Briefing a sub-task.

use crate::builtin::{SUBTASK_CORRECTION, SUBTASK_SYSTEM};
use crate::{Language, Prompt, frame};

/// The prompts of one sub-task, in the language of its goal.
#[derive(Debug, Clone)]
#[must_use]
pub struct SubtaskPrompt {
    language: Language,
    brief: String,
    rules: String,
    material: String,
}

impl SubtaskPrompt {
    /// A brief that has a goal so far.
    pub fn new(goal: &str) -> Self {
        let empty = Self {
            language: Language::detect(goal),
            brief: String::new(),
            rules: String::new(),
            material: String::new(),
        };
        empty.field("goal", goal)
    }

    /// Adds a line to the brief.
    pub fn field(mut self, name: &str, value: &str) -> Self {
        self.brief += &format!("{name}: {}\n", value.trim().replace('\n', "\n  "));
        self
    }

    /// Adds one of the user's standing rules.
    pub fn rule(mut self, rule: &str) -> Self {
        self.rules += &format!("- {}\n", rule.trim().replace('\n', "\n  "));
        self
    }

    /// Sets what the sub-task starts from, which is quoted as data.
    pub fn material(self, material: &str) -> Self {
        let material = material.to_owned();
        Self { material, ..self }
    }

    /// The two messages that open the sub-task.
    pub fn render(&self) -> Prompt {
        let frames = [
            (frame::MATERIAL, &self.material),
            (frame::RULES, &self.rules),
            (frame::BRIEF, &self.brief),
        ];
        let frames = frames.into_iter().filter(|(_, text)| !text.is_empty());
        let frames: Vec<String> = frames.map(|(tag, text)| frame::quote(tag, text)).collect();
        Prompt {
            system: SUBTASK_SYSTEM.plain(self.language),
            user: frames.join("\n\n"),
        }
    }

    /// The message that sends a reply back, with the reason.
    pub fn correction(&self, cause: &str) -> String {
        SUBTASK_CORRECTION
            .plain(self.language)
            .replace("{cause}", cause)
    }
}
