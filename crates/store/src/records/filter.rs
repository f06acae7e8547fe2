//! Choosing and ordering memories.

use jiff::Timestamp;

use crate::{Kind, Metadata, Scope};

/// Which memories a call is about. Each builder narrows it, except the last two.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Filter {
    pub(crate) now: Timestamp,
    pub(crate) standing: Standing,
    pub(crate) reach: Option<Reach>,
    pub(crate) scope: Option<Scope>,
    pub(crate) kind: Option<Kind>,
    pub(crate) metadata: Metadata,
    pub(crate) pinned: Option<bool>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Standing {
    Current,
    Any,
    Expired,
}

/// The conversation and project whose memories are visible, besides those with user scope.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Reach {
    pub(crate) conversation: Option<String>,
    pub(crate) project: Option<String>,
}

impl Filter {
    /// The memories of any scope that are current at `now`: neither superseded nor expired.
    pub fn at(now: Timestamp) -> Self {
        Self {
            now,
            standing: Standing::Current,
            reach: None,
            scope: None,
            kind: None,
            metadata: Metadata::default(),
            pinned: None,
        }
    }

    /// Only those with user scope, or the scope of this conversation or this project.
    #[must_use]
    pub fn visible_from(mut self, conversation: Option<&str>, project: Option<&str>) -> Self {
        self.reach = Some(Reach {
            conversation: conversation.map(str::to_owned),
            project: project.map(str::to_owned),
        });
        self
    }

    /// Only those with exactly this scope.
    #[must_use]
    pub fn scope(mut self, scope: Scope) -> Self {
        self.scope = Some(scope);
        self
    }

    /// Only those of this kind.
    #[must_use]
    pub fn kind(mut self, kind: Kind) -> Self {
        self.kind = Some(kind);
        self
    }

    /// Only those that have all these fields. The number 7 and the string "7" are one value.
    #[must_use]
    pub fn metadata(mut self, metadata: Metadata) -> Self {
        self.metadata = metadata;
        self
    }

    /// Only those that are pinned, or only those that are not.
    #[must_use]
    pub fn pinned(mut self, pinned: bool) -> Self {
        self.pinned = Some(pinned);
        self
    }

    /// Superseded and expired ones too.
    #[must_use]
    pub fn with_history(mut self) -> Self {
        self.standing = Standing::Any;
        self
    }

    /// The expired ones instead, superseded or not.
    #[must_use]
    pub fn only_expired(mut self) -> Self {
        self.standing = Standing::Expired;
        self
    }
}

/// The order of a list of memories. Ids break ties.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Order {
    /// By `created`, latest first.
    #[default]
    Newest,
    /// By `created`, earliest first.
    Oldest,
    /// By `last_used`, earliest first.
    LeastRecentlyUsed,
    /// By `importance`, highest first, and then newest first.
    MostImportant,
}
