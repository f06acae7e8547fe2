//! What can happen in a case beside talk and questions.

use ctxmem_engine::memory::Verdict;
use ctxmem_message::Timestamp;
use serde::Serialize;

use super::Probe;

/// Something that a subject with a store acts on. Other subjects let it pass.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub(crate) enum Event {
    /// Goes on in this user's conversation, which is started if it is new.
    Enter { user: String, conversation: String },
    /// A phase of work ends, and an agent would bring its working state up to date.
    TakeStock,
    /// The next tool result is the raw material of a side question.
    SideWork { goal: String, material: String },
    /// Time passes with nothing said. Otherwise the time is that of the last dated message.
    WaitUntil(Timestamp),
    /// Marks the present point of the conversation.
    Checkpoint,
    /// The program ends and starts again. The arm says where the talk goes on.
    Restart,
    /// Goes to the conversation that was under way at the last restart, by whatever name it has now.
    VisitOriginal,
    /// The user has this remembered on purpose.
    Remember { text: String, importance: f32 },
    /// The user has every memory with `value` forgotten, and first adds `text` if there is none.
    Forget { text: String, value: String },
    /// A test of the store itself, which no model takes part in.
    Test(StoreTest),
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub(crate) enum StoreTest {
    /// The last turn should have led to this verdict. `Ignore` stands for any way to write nothing.
    Decided { kind: String, verdict: Verdict },
    /// Each of `once` should stand in exactly one current memory, and `never` in none.
    Held {
        kind: String,
        once: Vec<String>,
        never: Vec<String>,
    },
    /// The probe's values are looked for in all that the user can list or search.
    Audit(Probe),
}
