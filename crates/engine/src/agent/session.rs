//! One stored conversation, with a fitter that is kept in step with it.

use ctxmem_context::receipt::SearchReport;
use ctxmem_context::{Context, Fitter, Message, Snapshot};
use ctxmem_message::{LocalTime, Timestamp};
use ctxmem_store::Error::NoSuchConversation;
use ctxmem_store::{Conversation, ConversationInfo, User};

use super::Agent;
use crate::log::{Log, report_reading};
use crate::memory::{Decision, LongTermMemory, Place};
use crate::{Error, Portion, Reading, Reference};

/// A restart replays at most this many messages.
const SAVE_EVERY: usize = 32;
/// After this many new messages the fitter resumes from its snapshot, which lets old ones go.
const MAX_HELD: usize = 1_024;

/// A stored conversation in use.
///
/// Each call first reads what has changed in the store, so other sessions and processes may write
/// to the same conversation, and a call may be cancelled at any point.
pub struct Session {
    pub(crate) agent: Agent,
    pub(crate) user: User,
    pub(super) log: Log,
    pub(super) memory: Option<LongTermMemory>,
    pub(super) fitter: Fitter,
    pub(super) place: Place,
    /// What the model is learning from this session's turns.
    pub(super) learning: Vec<tokio::task::JoinHandle<Vec<Decision>>>,
    /// How its last search of the conversation went, whose hits a later fit may use again.
    searched: Option<SearchReport>,
    /// How its last search of long-term memory went.
    pub(super) recollected: Option<SearchReport>,
    /// Whether this session made the conversation.
    is_new: bool,
    /// How far the fitter was in the log when it last caught up, if it ever has.
    positions: Option<Positions>,
}

#[derive(Clone, Copy)]
struct Positions {
    stored: usize,
    /// Where the snapshot that the fitter resumed from ends.
    resumed: usize,
    /// Where the newest snapshot ends.
    saved: usize,
}

impl Agent {
    /// Starts a conversation under this name, which must be free, or under a new one.
    pub async fn start(&self, user: &str, name: Option<&str>) -> Result<Session, Error> {
        let user = self.store.user(user)?;
        let opening = Vec::from_iter(self.system_prompt.as_ref().map(Message::system));
        let conversation = user.import(name, opening).await?;
        Ok(self.session(user, conversation).started_here())
    }

    /// Carries on a stored conversation, which must exist.
    pub async fn resume(&self, user: &str, name: &str) -> Result<Session, Error> {
        let user = self.store.user(user)?;
        let conversation = user.open(name).await?;
        Ok(self.session(user, conversation))
    }

    /// Carries on the conversation with this name, or starts it.
    pub async fn open(&self, user: &str, name: &str) -> Result<Session, Error> {
        match self.resume(user, name).await {
            Err(Error::Store(ctxmem_store::Error::NoSuchConversation { .. })) => {}
            found => return found,
        }
        match self.start(user, Some(name)).await {
            // Another process may have been quicker.
            Err(error) => self.resume(user, name).await.or(Err(error)),
            started => started,
        }
    }

    pub(super) fn session(&self, user: User, conversation: Conversation) -> Session {
        Session {
            fitter: Fitter::new(self.settings_for(self.settings.budget())),
            log: Log {
                conversation,
                revision: 0,
                is_held: false,
                is_searchable: true,
            },
            place: Place::default(),
            learning: Vec::new(),
            searched: None,
            recollected: None,
            positions: None,
            agent: self.clone(),
            memory: self.memory_of(&user),
            user,
            is_new: false,
        }
    }
}

impl Session {
    pub(super) fn started_here(self) -> Self {
        Self {
            is_new: true,
            ..self
        }
    }

    /// The conversation in the store: its messages, pins, checkpoints and forks.
    pub fn conversation(&self) -> &Conversation {
        &self.log.conversation
    }

    /// The user's long-term memory, unless the agent has none.
    pub fn memory(&self) -> Option<&LongTermMemory> {
        self.memory.as_ref()
    }

    /// About how much memory it holds, in bytes.
    pub fn heap_bytes(&self) -> usize {
        size_of::<Self>() + self.fitter.heap_bytes()
    }

    /// Stores messages as they are. Nothing is answered or learned.
    pub async fn append(&mut self, messages: &[Message]) -> Result<(), Error> {
        self.conversation().append(None, messages).await?;
        let search = &self.agent.engine.search;
        if search.has_deadline() {
            search.prepare(self.conversation()).await?;
        }
        Ok(())
    }

    /// What the model would be sent now, with the memories for the newest user message.
    pub async fn context(&mut self) -> Result<Context, Error> {
        self.catch_up().await?;
        self.offer_memories().await?;
        let context = self.fit().await?;
        self.save_if_due().await?;
        Ok(context)
    }

    /// What the model would be sent if the user said `text`. Nothing is stored or learned.
    pub async fn context_for(&mut self, text: &str) -> Result<Context, Error> {
        self.catch_up().await?;
        // What had to be replayed is saved first, since the question is no part of the log.
        if self.is_due(SAVE_EVERY) && self.fit().await.is_ok() {
            self.save_if_due().await?;
        }
        self.fitter
            .push(Message::user(text).with_local_time(self.local(self.agent.now())));
        self.offer_memories().await?;
        self.fit().await
    }

    /// `time` in the agent's time zone, or else in the offset of the conversation's newest
    /// timestamp.
    pub(super) fn local(&self, time: Timestamp) -> LocalTime {
        if let Some(zone) = &self.agent.time_zone {
            return LocalTime::new(time, zone.to_offset(time));
        }
        let mut messages = self.fitter.messages().iter().rev();
        match messages.find_map(Message::local_time) {
            Some(newest) => LocalTime::new(time, newest.offset()),
            None => time.into(),
        }
    }

    /// Keeps a message whole in every context, or stops doing so. A pin that would leave less than
    /// half the budget for the rest is refused.
    pub async fn set_pinned(&mut self, index: usize, pinned: bool) -> Result<(), Error> {
        let (conversation, counter) = (self.conversation(), self.agent.settings.counter());
        let len = conversation.info().await?.messages;
        if index >= len {
            let number = index + 1;
            return Err(Error::NoSuchMessage { number, len });
        }
        let mut pins = conversation.pins().await?;
        pins.retain(|&other| other != index);
        let mut tokens = 0;
        for pin in pins.into_iter().chain([index]).filter(|_| pinned) {
            tokens += counter.request(&conversation.messages(pin..pin + 1).await?, &[]);
        }
        let budget = self.fitter.budget();
        if tokens > budget / 2 {
            return Err(Error::Input(format!(
                "the pins would take {tokens} tokens, over half the budget of {budget}"
            )));
        }
        Ok(conversation.set_pinned(index, pinned).await?)
    }

    /// The original behind a handle.
    pub async fn read(&self, reference: &Reference, portion: &Portion) -> Result<Reading, Error> {
        reference
            .read(&self.user, self.conversation(), portion)
            .await
    }

    /// Finishes learning, and saves the work of the last turns, so that the next session starts at
    /// once. A conversation that this session started, and that is still empty, is deleted. No
    /// message depends on this call.
    pub async fn close(mut self) -> Result<(), Error> {
        self.finish_learning().await?;
        let info = match self.conversation().info().await {
            Err(NoSuchConversation(_)) => return Ok(()),
            info => info?,
        };
        if self.is_new && info.messages <= 1 && info.state.is_empty() {
            let conversation = self.conversation();
            let messages = conversation.messages(0..1).await?;
            if messages
                .iter()
                .all(|message| message.role().is_instruction())
                && conversation.artifacts().await?.is_empty()
                && conversation.checkpoints().await?.is_empty()
            {
                return Ok(conversation.delete().await.map(drop)?);
            }
        }
        self.save(1).await
    }

    /// The agent's budget, or less after a refit.
    pub fn budget(&self) -> usize {
        self.fitter.budget()
    }

    pub(super) async fn fit(&mut self) -> Result<Context, Error> {
        let engine = &self.agent.engine;
        let mut context = engine.fit_from(&mut self.fitter, Some(&self.log)).await?;
        self.searched = context.receipt.search.or(self.searched);
        let reports = self.searched.into_iter().chain(self.recollected);
        context.receipt.search = reports.reduce(SearchReport::and);
        Ok(context)
    }

    /// Brings the fitter to where the store is.
    pub(crate) async fn catch_up(&mut self) -> Result<ConversationInfo, Error> {
        let info = self.follow_name().await?;
        let state = self.pinned_text(&info).await?;
        let is_current = |positions: &Positions| {
            info.revision == self.log.revision && positions.saved < positions.resumed + MAX_HELD
        };
        let mut positions = match self.positions.take().filter(is_current) {
            Some(positions) => positions,
            None => self.resume(&info, &state).await?,
        };
        self.fitter.truncate(positions.stored);
        self.fitter.set_state(&state);
        self.fitter.start_afresh(info.fresh_start);
        if positions.stored < info.messages {
            report_reading(info.messages - positions.stored);
            let newer = self
                .conversation()
                .messages(positions.stored..info.messages)
                .await?;
            self.fitter.extend(newer);
        }
        positions.stored = self.fitter.len();
        self.positions = Some(positions);
        self.place = Place::of_conversation(&info);
        Ok(info)
    }

    /// Follows the name that was opened: going back to a checkpoint gives it to another
    /// conversation.
    pub(super) async fn follow_name(&mut self) -> Result<ConversationInfo, Error> {
        let name = self.conversation().name().to_owned();
        let own = match self.conversation().info().await {
            Ok(info) if info.name == name => return Ok(info),
            own @ (Ok(_) | Err(NoSuchConversation(_))) => own,
            Err(error) => return Err(error.into()),
        };
        match self.user.open(&name).await {
            Err(NoSuchConversation(_)) => Ok(own?),
            successor => {
                tracing::warn!("{name} was replaced from elsewhere; carrying on in the new one");
                (self.log.conversation, self.positions, self.is_new) = (successor?, None, false);
                Ok(self.conversation().info().await?)
            }
        }
    }

    async fn resume(&mut self, info: &ConversationInfo, state: &str) -> Result<Positions, Error> {
        // After a refit, the fitter's budget is what the model really takes.
        let settings = self
            .agent
            .settings_for(self.fitter.budget())
            .with_state(state);
        let bytes = self
            .conversation()
            .snapshot(Snapshot::key(&settings))
            .await?;
        let bytes = bytes.unwrap_or_default();
        let mut resumed = None;
        if let Some(snapshot) = Snapshot::read(&bytes, settings.clone()) {
            let mut runs = Vec::new();
            for run in snapshot.runs() {
                runs.push(self.conversation().messages(run.clone()).await?);
            }
            resumed = snapshot.resume(runs);
        }
        self.fitter = resumed.unwrap_or_else(|| Fitter::new(settings));
        self.log.revision = info.revision;
        let len = self.fitter.len();
        Ok(Positions {
            stored: len,
            resumed: len,
            saved: len,
        })
    }

    /// Notes that all that the fitter holds has been stored.
    pub(super) fn mark_stored(&mut self) {
        if let Some(positions) = &mut self.positions {
            positions.stored = self.fitter.len();
        }
    }

    pub(super) async fn save_if_due(&mut self) -> Result<(), Error> {
        self.save(SAVE_EVERY).await
    }

    fn is_due(&self, min_new: usize) -> bool {
        self.positions.is_some_and(|positions| {
            positions.stored == self.fitter.len() && positions.stored >= positions.saved + min_new
        })
    }

    async fn save(&mut self, min_new: usize) -> Result<(), Error> {
        if self.is_due(min_new)
            && let Some(positions) = &mut self.positions
        {
            let key = Snapshot::key(self.fitter.settings());
            let bytes = self.fitter.snapshot();
            self.log
                .conversation
                .put_snapshot(self.log.revision, key, bytes)
                .await?;
            positions.saved = positions.stored;
        }
        Ok(())
    }
}
