//! One relayed conversation's fitter, kept in step with the client's requests.

use ctxmem_context::receipt::Fate;
use ctxmem_context::{Context, Fitter, Message, Tokenizer};
use ctxmem_message::{Role, Transcript};
use ctxmem_store::Recorded;
use serde::{Deserialize, Serialize};

use super::history::History;
use super::request;
use crate::Error;
use crate::agent::{Agent, Session, remembering, tools};
use crate::memory::{MemoryId, Place, Recalled};

const NOTES_LABEL: &str = "ctxmem.relay";

pub(super) struct Followed {
    pub session: Session,
    pub notes: Notes,
    /// The notes as the store has them.
    saved: Notes,
    /// Whether a passage in the messages is forgotten.
    hides: bool,
    /// The user message that the memories were chosen for. They stay through its tool rounds.
    asked: Option<(usize, u128)>,
    has_memories: bool,
    /// Those that are not yet marked as used.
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
    /// What the model took, with the room for its reply, after it had refused more.
    pub window: Option<usize>,
    /// Signed thinking may be bound to a history that the client never saw.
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

impl Followed {
    pub(super) fn new(session: Session) -> Self {
        Self {
            session,
            notes: Notes::default(),
            saved: Notes::default(),
            hides: false,
            asked: None,
            has_memories: false,
            recalled: Vec::new(),
            is_cut: false,
            chosen: Default::default(),
            overheads: Default::default(),
        }
    }

    /// Reads what the store adds to a request.
    pub(super) async fn catch_up(
        &mut self,
        agent: &Agent,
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
        let settings = &agent.settings;
        let chosen = (
            settings.strategy().name().to_owned(),
            settings.budget(),
            agent.memory.is_some(),
        );
        if chosen != self.chosen || (model, notes.margin) != (self.notes.model, self.notes.margin) {
            let mut agent = agent.clone();
            let counter = settings.counter().clone();
            if let (Some(margin), Some(_)) = (notes.margin, counter.tokenizer().margin()) {
                agent.settings = agent
                    .settings
                    .with_counter(counter.with_tokenizer(Tokenizer::estimate(margin)));
            }
            let mut session = agent.session(self.session.user.clone(), conversation.clone());
            session.fitter = Fitter::new(agent.settings.with_tools(Vec::new()).with_memory_room(0));
            session.log.is_held = true;
            let saved = self.saved.clone();
            *self = Self {
                chosen,
                saved,
                ..Self::new(session)
            };
        }
        (self.notes, self.hides) = (notes, history.hides);
        if self.session.recall_as(agent) {
            self.asked = None;
        }
        if info.revision != self.session.log.revision {
            (self.session.log.revision, self.asked) = (info.revision, None);
        }
        let mut state = String::new();
        if history.has_account {
            state = self.session.pinned_text(info).await?;
        }
        let fresh_start = if history.is_in_store {
            info.fresh_start
        } else {
            0
        };
        self.session.fitter.set_state(&state);
        self.session
            .fitter
            .start_afresh(fresh_start.max(history.window_start()));
        let has_calls = (history.messages.iter()).any(|each| !each.tool_calls().is_empty());
        self.session.place = Place::of_conversation(info).tool_work(has_calls);
        Ok(())
    }

    /// Neither a pin of our own nor a window that was only guessed may be why a request is refused.
    pub(super) async fn fit(
        &mut self,
        request: &Transcript,
        history: &History,
        offers_lookups: bool,
    ) -> Result<Fitted, Error> {
        self.session.log.is_searchable = history.is_in_store;
        let (asked, messages) = (self.chosen.1, &history.messages[..]);
        let window = self
            .notes
            .window
            .and_then(|window| window.checked_sub(request::reply_room(request)));
        let budget = window.map_or(asked, |window| window.min(asked));
        let pinned = request::with_standing_pinned(messages, budget);
        let wishes = [
            pinned.as_deref().map(|pinned| (pinned, budget)),
            (budget < asked).then_some((messages, budget)),
        ];
        for (messages, budget) in wishes.into_iter().flatten() {
            match self.fit_to(budget, request, messages, offers_lookups).await {
                Err(Error::Context(_)) => {}
                fitted => return fitted,
            }
        }
        self.fit_to(asked, request, messages, offers_lookups).await
    }

    async fn fit_to(
        &mut self,
        budget: usize,
        request: &Transcript,
        messages: &[Message],
        offers_lookups: bool,
    ) -> Result<Fitted, Error> {
        self.take(messages);
        if budget != self.session.fitter.budget() {
            self.session.fitter.set_budget(budget);
        }
        self.offer_memories(messages).await?;
        // Neither the tools nor the room for memories may be what makes a request too large.
        let (context, has_lookups) = loop {
            let mut tools = request.tools().to_vec();
            if offers_lookups && self.is_cut {
                tools.extend(tools::lookups_in(request.dialect()));
            }
            let has_lookups = tools.len() > request.tools().len();
            let room = self.session.agent.memory_room_for(budget);
            let overheads = (tools, room * usize::from(self.has_memories || self.is_cut));
            if overheads != self.overheads {
                self.session
                    .fitter
                    .set_overheads(overheads.0.clone(), overheads.1);
                self.overheads = overheads;
            }
            let context = self.session.fit().await?;
            if self.is_cut || !is_cut(&context) {
                break (context, has_lookups);
            }
            self.is_cut = true;
        };
        let receipt = &context.receipt;
        let is_unchanged =
            !self.is_cut && receipt.parts.state == 0 && receipt.parts.memories == 0 && !self.hides;
        self.notes.was_edited |= !is_unchanged;
        let margin = self
            .session
            .fitter
            .settings()
            .counter()
            .tokenizer()
            .margin();
        if margin != self.session.agent.settings.counter().tokenizer().margin() {
            self.notes.margin = margin;
        }
        let recalled = std::mem::take(&mut self.recalled);
        let matched = remembering::used(&recalled, receipt).map(|memory| memory.id);
        // Providers know no timestamps, so those are taken out of any request.
        let is_unchanged = is_unchanged && messages.iter().all(|each| each.timestamp().is_none());
        Ok(Fitted {
            matched: matched.collect(),
            was_edited: self.notes.was_edited,
            context,
            is_unchanged,
            has_lookups,
        })
    }

    /// Pushes only the messages that the fitter does not hold already.
    fn take(&mut self, messages: &[Message]) {
        let fitter = &mut self.session.fitter;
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
            let recalled = self.session.offer_memories().await?;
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
            self.session
                .conversation()
                .set_label(NOTES_LABEL, &json)
                .await?;
            self.saved = self.notes.clone();
        }
        Ok(())
    }
}

/// A request that is only out of order is the provider's to refuse.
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
