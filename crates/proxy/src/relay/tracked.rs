//! One relayed conversation's fitter, kept in step with the client's requests.

use std::sync::Arc;

use ctxmem_context::Tokenizer;
use ctxmem_engine::memory::Recalled;
use ctxmem_engine::{Agent, Error, ExternalSession, Session};
use ctxmem_message::{ParsedRequest, Transcript};
use ctxmem_store::{Recorded, User};
use serde::{Deserialize, Serialize};

use super::history::History;

pub(super) type Shared = Arc<tokio::sync::Mutex<Tracked>>;

const NOTES_LABEL: &str = "ctxmem.relay";

pub(super) struct Tracked {
    pub external: ExternalSession,
    pub notes: Notes,
    /// The notes as the store has them.
    saved: Notes,
    /// The user message that the memories were chosen for. They stay through its tool rounds.
    pub asked: Option<(usize, u128)>,
    pub has_memories: bool,
    /// The offered memories that are not yet marked as used.
    pub recalled: Vec<Recalled>,
    pub is_cut: bool,
    /// The strategy, the budget and whether there is memory, as they were last asked for.
    pub chosen: (String, usize, bool),
    pub memory_room: usize,
    /// The client's last request, most of which its next one repeats.
    pub last_request: Option<Arc<ParsedRequest>>,
}

/// What every relay has to know to give the same context. This is a stored format.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Notes {
    /// A hash of the name of the model that the next two are for.
    model: u64,
    /// An estimate's margin, as reported usage has corrected it.
    pub margin: Option<f64>,
    /// The model's window with the room for its reply, as learned from a request that it refused.
    pub window: Option<usize>,
    /// Whether a request was ever changed, after which signed thinking may be bound to a history
    /// that the client never saw.
    pub was_edited: bool,
    /// What is held back from the budget for the results of lookups.
    pub lookup_room: usize,
}

impl Tracked {
    pub(super) fn new(agent: &Agent, user: &User, recorded: &Recorded) -> Self {
        Self {
            external: ExternalSession::new(agent, user.clone(), recorded.conversation.clone()),
            notes: Notes::default(),
            saved: Notes::default(),
            asked: None,
            has_memories: false,
            recalled: Vec::new(),
            is_cut: false,
            chosen: Default::default(),
            memory_room: 0,
            last_request: None,
        }
    }

    pub(super) fn session(&self) -> &Session {
        self.external.session()
    }

    pub(super) fn heap_bytes(&self) -> usize {
        let request = self.last_request.as_ref().map(|it| it.heap_bytes());
        self.session().heap_bytes() + request.unwrap_or(0)
    }

    /// Reads what the store adds to a request.
    pub(super) async fn catch_up(
        &mut self,
        agent: &Agent,
        user: &User,
        request: &Transcript,
        recorded: &Recorded,
        history: &History,
    ) -> Result<(), Error> {
        let (conversation, info) = (&recorded.conversation, &recorded.info);
        let label = conversation.label(NOTES_LABEL).await?.unwrap_or_default();
        self.saved = serde_json::from_str(&label).unwrap_or_default();
        let mut notes = self.saved.clone();
        let model = xxhash_rust::xxh3::xxh3_64(request.model().unwrap_or_default().as_bytes());
        if notes.model != model {
            (notes.model, notes.margin, notes.window) = (model, None, None);
        }
        let settings = agent.settings();
        let strategy = settings.strategy().name().to_owned();
        let chosen = (strategy, settings.budget(), agent.has_memory());
        if chosen != self.chosen || (model, notes.margin) != (self.notes.model, self.notes.margin) {
            let mut tokenizer = settings.counter().tokenizer().clone();
            if let (Some(margin), Some(_)) = (notes.margin, tokenizer.margin()) {
                tokenizer = Tokenizer::estimate(margin);
            }
            // The tools, the notes and the context are counted on every turn, and seldom change.
            let counter = settings
                .counter()
                .clone()
                .with_tokenizer(tokenizer.cached());
            let settings = settings.clone().with_counter(counter);
            let fresh = Self::new(&agent.clone().with_settings(settings), user, recorded);
            *self = Self {
                chosen,
                saved: self.saved.clone(),
                ..fresh
            };
        }
        self.notes = notes;
        let mut messages = history.messages.iter();
        let has_calls = messages.any(|each| !each.tool_calls().is_empty());
        if self.external.refresh(agent, info, has_calls) {
            self.asked = None;
        }
        let mut state = String::new();
        if history.has_account {
            state = self.external.stored_state(info).await?;
        }
        let mut start = history.window_start();
        if history.is_in_store {
            start = start.max(info.fresh_start);
        }
        self.external.fitter().set_state(&state);
        self.external.fitter().start_afresh(start);
        Ok(())
    }

    pub(super) async fn save_notes(&mut self) -> Result<(), Error> {
        let says_nothing = Notes {
            model: 0,
            ..self.notes.clone()
        } == Notes::default();
        if self.notes != self.saved && !says_nothing {
            let json = serde_json::to_string(&self.notes).unwrap_or_default();
            self.session()
                .conversation()
                .set_label(NOTES_LABEL, &json)
                .await?;
            self.saved = self.notes.clone();
        }
        Ok(())
    }
}
