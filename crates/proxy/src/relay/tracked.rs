//! One relayed conversation's fitter, kept in step with the client's requests.

use std::sync::Arc;

use ctxmem_context::receipt::Fate;
use ctxmem_context::{Context, Message, Settings, Tokenizer};
use ctxmem_engine::memory::{MemoryId, Recalled};
use ctxmem_engine::{Agent, Error, ExternalSession, Session, tools};
use ctxmem_message::{Role, Transcript};
use ctxmem_store::{Recorded, User};
use serde::{Deserialize, Serialize};

use super::history::History;
use super::request;

pub(super) type Shared = Arc<tokio::sync::Mutex<Tracked>>;

const NOTES_LABEL: &str = "ctxmem.relay";

pub(super) struct Tracked {
    pub external: ExternalSession,
    pub notes: Notes,
    /// The notes as the store has them.
    saved: Notes,
    /// The user message that the memories were chosen for. They stay through its tool rounds.
    asked: Option<(usize, u128)>,
    has_memories: bool,
    /// The offered memories that are not yet marked as used.
    recalled: Vec<Recalled>,
    is_cut: bool,
    /// The strategy, the budget and whether there is memory, as they were last asked for.
    chosen: (String, usize, bool),
    overheads: (Vec<serde_json::Value>, usize),
}

/// What every relay has to know to give the same context. This is a stored format.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Notes {
    /// A hash of the name of the model that the next two are for.
    model: u64,
    /// An estimate's margin, as reported usage has corrected it.
    margin: Option<f64>,
    /// The model's window with the room for its reply, as learned from a request that it refused.
    pub window: Option<usize>,
    /// Whether a request was ever changed, after which signed thinking may be bound to a history
    /// that the client never saw.
    pub was_edited: bool,
}

pub(super) struct Fitted {
    pub context: Context,
    /// The client's own request can be sent.
    pub is_unchanged: bool,
    pub has_lookups: bool,
    pub was_edited: bool,
    /// The memories that were newly found by the user's message, and are shown.
    pub matched: Vec<MemoryId>,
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
            overheads: Default::default(),
        }
    }

    pub(super) fn session(&self) -> &Session {
        self.external.session()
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
            let mut counter = settings.counter().clone();
            if let (Some(margin), Some(_)) = (notes.margin, counter.tokenizer().margin()) {
                counter = counter.with_tokenizer(Tokenizer::estimate(margin));
            }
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

    /// Fits with the project's instructions pinned and within the model's window if it can, and
    /// else without: the client asked for neither, so neither may get its request refused.
    pub(super) async fn fit(
        &mut self,
        request: &Transcript,
        history: &History,
    ) -> Result<Fitted, Error> {
        let (asked, messages) = (self.chosen.1, &history.messages[..]);
        let window = self
            .notes
            .window
            .and_then(|window| window.checked_sub(request::reply_room(request)));
        let budget = window.map_or(asked, |window| window.min(asked));
        let pinned = request::with_instructions_pinned(messages, budget);
        let attempts = [
            pinned.as_deref().map(|pinned| (pinned, budget)),
            (budget < asked).then_some((messages, budget)),
        ];
        for (messages, budget) in attempts.into_iter().flatten() {
            match self.fit_to(budget, request, messages, history).await {
                Err(Error::Context(_)) => {}
                fitted => return fitted,
            }
        }
        self.fit_to(asked, request, messages, history).await
    }

    async fn fit_to(
        &mut self,
        budget: usize,
        request: &Transcript,
        messages: &[Message],
        history: &History,
    ) -> Result<Fitted, Error> {
        self.take(messages);
        if budget != self.external.fitter().budget() {
            self.external.fitter().set_budget(budget);
        }
        self.offer_memories(messages).await?;
        // Neither the tools nor the room for memories may be what makes a request too large.
        let (context, has_lookups) = loop {
            let mut tools = request.tools().to_vec();
            if history.offers_lookups && self.is_cut {
                tools.extend(tools::lookup_definitions(request.dialect()));
            }
            let has_lookups = tools.len() > request.tools().len();
            let room = self.external.agent().memory_room_for(budget);
            let overheads = (tools, room * usize::from(self.has_memories || self.is_cut));
            if overheads != self.overheads {
                self.external
                    .fitter()
                    .set_overheads(overheads.0.clone(), overheads.1);
                self.overheads = overheads;
            }
            let context = self.external.fit(history.is_in_store).await?;
            if self.is_cut || !is_cut(&context) {
                break (context, has_lookups);
            }
            self.is_cut = true;
        };
        let receipt = &context.receipt;
        let is_unchanged = !self.is_cut
            && receipt.parts.state == 0
            && receipt.parts.memories == 0
            && !history.hides;
        self.notes.was_edited |= !is_unchanged;
        let margin_of = |settings: &Settings| settings.counter().tokenizer().margin();
        let margin = margin_of(self.external.fitter().settings());
        if margin != margin_of(self.external.agent().settings()) {
            self.notes.margin = margin;
        }
        let recalled = std::mem::take(&mut self.recalled);
        let matched = recalled.iter().filter(|it| it.is_used(&receipt.memories));
        // Providers know no timestamps, so those are taken out of any request.
        let is_unchanged = is_unchanged && messages.iter().all(|each| each.timestamp().is_none());
        Ok(Fitted {
            matched: matched.map(|it| it.memory.id).collect(),
            was_edited: self.notes.was_edited,
            context,
            is_unchanged,
            has_lookups,
        })
    }

    /// Pushes only the messages that the fitter does not hold already.
    fn take(&mut self, messages: &[Message]) {
        let fitter = self.external.fitter();
        let pairs = fitter.messages().iter().zip(messages);
        let same = pairs.take_while(|(held, sent)| held == sent).count();
        fitter.truncate(same);
        fitter.extend(messages[same..].iter().cloned());
    }

    async fn offer_memories(&mut self, messages: &[Message]) -> Result<(), Error> {
        let question = messages
            .iter()
            .rposition(|message| message.role() == Role::User);
        let question = question.map(|index| (index, messages[index].fingerprint()));
        let is_tool_round = messages
            .last()
            .is_some_and(|last| last.role() == Role::Tool);
        if question != self.asked || !is_tool_round {
            let recalled = self.external.offer_memories().await?;
            self.has_memories = recalled.is_some();
            self.recalled = recalled.unwrap_or_default();
            self.asked = question;
        }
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

/// Whether anything had to go. A request that only needed repairs is left for the provider to
/// judge.
fn is_cut(context: &Context) -> bool {
    let receipt = &context.receipt;
    let is_whole = receipt
        .messages
        .iter()
        .all(|stretch| stretch.fate == Fate::Kept);
    receipt.compactions > 0
        || receipt.original_tokens > receipt.budget
        || !is_whole && receipt.repairs.is_empty()
}
