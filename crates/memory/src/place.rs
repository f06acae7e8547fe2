//! Where the user is: the conversation, the project and the time zone.

use ctxmem_message::LocalTime;
use ctxmem_store::{ConversationInfo, Metadata, Scope};
use jiff::Timestamp;
use jiff::fmt::temporal::DateTimeParser;
use jiff::tz::TimeZone;

use crate::Error;

/// Where the user is now. The default is in no conversation and no project, in UTC.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Place {
    pub(crate) conversation: Option<String>,
    pub(crate) project: Option<String>,
    pub(crate) metadata: Metadata,
    pub(crate) is_tool_work: bool,
    time_zone: Option<TimeZone>,
}

impl Place {
    /// In this stored conversation, and in its project.
    pub fn of_conversation(info: &ConversationInfo) -> Self {
        Self {
            conversation: Some(info.name.clone()),
            project: info.project.clone(),
            ..Self::default()
        }
    }

    /// In the stored conversation of this name.
    #[must_use]
    pub fn conversation(mut self, name: impl Into<String>) -> Self {
        self.conversation = Some(name.into());
        self
    }

    /// In the project of this name.
    #[must_use]
    pub fn project(mut self, name: impl Into<String>) -> Self {
        self.project = Some(name.into());
        self
    }

    /// In this time zone, which decides what day it is, and dates what has no offset of its own.
    #[must_use]
    pub fn time_zone(mut self, time_zone: TimeZone) -> Self {
        self.time_zone = Some(time_zone);
        self
    }

    /// What is learned here gets these fields. Only memories that have them are recalled here, and
    /// no messages, since those have none.
    #[must_use]
    pub fn metadata(self, metadata: Metadata) -> Self {
        Self { metadata, ..self }
    }

    /// Whether the conversation is a task done with tools. Outside a project, the instructions
    /// that the scorer picks from one hold only there.
    #[must_use]
    pub fn tool_work(self, is_tool_work: bool) -> Self {
        Self {
            is_tool_work,
            ..self
        }
    }

    /// `time` on the clock here.
    pub fn local(&self, time: Timestamp) -> LocalTime {
        match &self.time_zone {
            Some(zone) => LocalTime::new(time, zone.to_offset(time)),
            None => time.into(),
        }
    }

    pub(crate) fn project_scope(&self) -> Option<Scope> {
        self.project.clone().map(Scope::Project)
    }

    pub(crate) fn conversation_scope(&self) -> Option<Scope> {
        self.conversation.clone().map(Scope::Conversation)
    }
}

/// The time zone that `text` names, such as `Europe/Lisbon`, `UTC` or `-08:00`.
pub fn parse_time_zone(text: &str) -> Result<TimeZone, Error> {
    let zone = DateTimeParser::new().parse_time_zone(text.trim());
    zone.map_err(|_| {
        Error::input(format!(
            "`{text}` is not a time zone: give a name such as Europe/Lisbon, or an offset such as -08:00"
        ))
    })
}
