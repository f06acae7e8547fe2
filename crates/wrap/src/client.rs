//! The clients that can be run.

use std::str::FromStr;

/// A coding agent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Client {
    /// Claude Code.
    Claude,
    /// OpenAI's Codex.
    Codex,
}

impl Client {
    pub(crate) fn program(self) -> &'static str {
        match self {
            Self::Claude => "claude",
            Self::Codex => "codex",
        }
    }

    pub(crate) fn package(self) -> &'static str {
        match self {
            Self::Claude => "@anthropic-ai/claude-code",
            Self::Codex => "@openai/codex",
        }
    }
}

impl FromStr for Client {
    type Err = &'static str;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        let mut all = [Self::Claude, Self::Codex].into_iter();
        let found = all.find(|client| client.program() == name);
        found.ok_or("choose claude or codex")
    }
}
