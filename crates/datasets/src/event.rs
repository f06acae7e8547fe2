//! What can happen in a case beside talk and questions.

use ctxmem_message::Timestamp;
use serde::Serialize;

use crate::Probe;

/// Something that a system with a store acts on. Others ignore it.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub enum Event {
    /// Switches to a conversation, which is started if it is new.
    Enter {
        /// Whose it is.
        user: String,
        /// Its name.
        conversation: String,
    },
    /// A phase of work ends, and an agent would bring its working state up to date.
    TakeStock,
    /// The next tool result is the raw material of a side question.
    SideWork {
        /// The question.
        goal: String,
        /// The name of the material.
        material: String,
    },
    /// Time passes with nothing said. Otherwise the time is that of the last dated message.
    WaitUntil(Timestamp),
    /// Marks the present point of the conversation.
    Checkpoint,
    /// The program ends and starts again.
    Restart,
    /// Goes to the conversation that was under way at the last restart, by whatever name it has now.
    VisitOriginal,
    /// The user adds a memory on purpose.
    Remember {
        /// Its text.
        text: String,
        /// From 0 to 1.
        importance: f32,
    },
    /// The user has a value forgotten.
    Forget {
        /// A memory to add first, if none holds the value.
        text: String,
        /// Every memory that holds this is forgotten.
        value: String,
    },
    /// A test of the store itself, which no model takes part in.
    Test(StoreTest),
}

/// A check of what has been stored.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub enum StoreTest {
    /// What learning did with the last turn.
    Decided {
        /// The group that this test is reported in.
        kind: String,
        /// What it should have done.
        verdict: Verdict,
    },
    /// Which values the current memories hold.
    Held {
        /// The group that this test is reported in.
        kind: String,
        /// Values that should each be in exactly one memory.
        once: Vec<String>,
        /// Values that should be in none.
        never: Vec<String>,
    },
    /// The probe's values are looked for in all that the user can list or search.
    Audit(Probe),
}

/// What a memory should do with a statement.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Verdict {
    /// Store it as new.
    Add,
    /// Recognise it as a repeat.
    Merge,
    /// Store it in place of an older one.
    Supersede,
    /// Store nothing.
    Ignore,
}
