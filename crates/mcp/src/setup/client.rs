//! The coding agents that ctxmem knows, and where each keeps a user's settings.

use std::path::PathBuf;

use crate::error::Error;

/// A coding agent.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, strum::Display, strum::EnumString, strum::IntoStaticStr,
)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum Client {
    /// Claude Code.
    Claude,
    /// OpenAI's Codex.
    Codex,
}

impl Client {
    /// Every client.
    pub const ALL: [Self; 2] = [Self::Claude, Self::Codex];

    /// The name of its command.
    pub fn program(self) -> &'static str {
        self.into()
    }

    /// Its npm package.
    pub fn package(self) -> &'static str {
        match self {
            Self::Claude => "@anthropic-ai/claude-code",
            Self::Codex => "@openai/codex",
        }
    }

    /// Where its command is, if that is on the `PATH`.
    pub fn find(self) -> Option<PathBuf> {
        which::which(self.program()).ok()
    }

    /// The events that `ctxmem hook` answers, each with its timeout in seconds.
    pub(super) fn events(self) -> [(&'static str, u32); 5] {
        // Codex allows a hook at most three seconds at the end of a session.
        let at_end = if self == Self::Codex { 3 } else { 30 };
        [
            ("SessionStart", 30),
            ("UserPromptSubmit", 10),
            ("Stop", 30),
            ("PreCompact", 30),
            ("SessionEnd", at_end),
        ]
    }

    pub(super) fn hooks_file(self) -> Result<PathBuf, Error> {
        Ok(match self {
            Self::Claude => folder("CLAUDE_CONFIG_DIR", ".claude")?.join("settings.json"),
            Self::Codex => folder("CODEX_HOME", ".codex")?.join("hooks.json"),
        })
    }

    pub(super) fn servers_file(self) -> Result<PathBuf, Error> {
        Ok(match self {
            Self::Claude => folder("CLAUDE_CONFIG_DIR", "")?.join(".claude.json"),
            Self::Codex => folder("CODEX_HOME", ".codex")?.join("config.toml"),
        })
    }
}

fn folder(variable: &str, in_home: &str) -> Result<PathBuf, Error> {
    if let Some(named) = std::env::var_os(variable).filter(|named| !named.is_empty()) {
        return Ok(named.into());
    }
    let home = std::env::home_dir().map(|home| home.join(in_home));
    home.ok_or_else(|| Error::Input(format!("there is no home folder: set HOME or {variable}")))
}
