//! Fitting one request with its conversation's fitter.

use ctxmem_context::receipt::Fate;
use ctxmem_context::{Context, Message, Receipt, Settings};
use ctxmem_engine::memory::MemoryId;
use ctxmem_engine::{Error, tools};
use ctxmem_message::{Role, Transcript};

use super::budget::Sizing;
use super::history::History;
use super::request;
use super::rounds::Placed;
use super::tracked::Tracked;

/// The project's instructions may have as many bytes as a given budget has tokens, which is about a
/// quarter of it, or else this many. Bytes do not change when an estimate is corrected.
const AUTO_INSTRUCTION_BYTES: usize = 128 << 10;

/// What one try at fitting a request may use.
#[derive(Clone, Copy, PartialEq)]
struct Attempt {
    budget: usize,
    instruction_bytes: usize,
    has_lookups: bool,
}

pub(super) struct Fitted {
    pub context: Context,
    /// The lookups that go into it, in order.
    pub rounds: Vec<Placed>,
    /// The context's, with all that goes into it afterwards.
    pub receipt: Receipt,
    /// The client's own request can be sent.
    pub is_unchanged: bool,
    pub has_lookups: bool,
    pub was_edited: bool,
    /// The memories that were newly found by the user's message, and are shown.
    pub matched: Vec<MemoryId>,
}

impl Tracked {
    /// Fits with the project's instructions pinned, within the model's window and with the lookup
    /// tools if it can, and else without: the client asked for none of these, so none may get its
    /// request refused.
    pub(super) async fn fit(
        &mut self,
        request: &Transcript,
        history: &History,
    ) -> Result<Fitted, Error> {
        let given = self.chosen.1;
        let mut attempt = Attempt {
            budget: given,
            instruction_bytes: match history.sizing {
                Sizing::Given => given,
                Sizing::Auto | Sizing::Whole => AUTO_INSTRUCTION_BYTES,
            },
            has_lookups: history.offers_lookups,
        };
        self.set_up(attempt);
        let given_mark = self.external.agent().settings().compact_to();
        let fitter = self.external.fitter();
        fitter.set_compact_to(history.sizing.low_mark().or(given_mark));
        fitter.set_messages(&history.messages);
        let (wanted, most) = history
            .sizing
            .budgets(given, request, self.external.fitter());
        let window = self.notes.window;
        let window = window.and_then(|window| window.checked_sub(request::reply_room(request)));
        let within_window = |budget: usize| window.map_or(budget, |window| window.min(budget));

        attempt.budget = within_window(wanted);
        let mut attempts = vec![attempt];
        attempt.budget = within_window(most);
        attempts.push(attempt);
        attempt.instruction_bytes = 0;
        attempts.push(attempt);
        attempt.budget = most;
        attempts.push(attempt);
        attempt.has_lookups &= history.rounds.is_some();
        attempts.dedup();
        attempts.retain(|earlier| *earlier != attempt);
        for earlier in attempts {
            match self.fit_to(earlier, request, history).await {
                Err(Error::Context(_)) => {}
                fitted => return fitted,
            }
        }
        self.fit_to(attempt, request, history).await
    }

    /// A context that leaves room for the rounds of looking up, and those rounds.
    ///
    /// A smaller budget moves the cuts. So room is only taken once the context is full, when a
    /// compaction is due anyway, and it is never given back.
    async fn context_with_rounds(
        &mut self,
        attempt: Attempt,
        request: &Transcript,
        history: &History,
    ) -> Result<(Context, Vec<Placed>), Error> {
        let budget = attempt.budget;
        let mut room = self.notes.lookup_room.min(budget / 2) * usize::from(attempt.has_lookups);
        let mut context = self
            .context(budget - room, attempt, request, history)
            .await?;
        if !attempt.has_lookups {
            return Ok((context, Vec::new()));
        }
        loop {
            let counter = self.external.fitter().settings().counter().clone();
            let all = history.earlier_rounds.iter().chain(&history.rounds);
            let placed =
                all.filter_map(|it| it.place(&history.messages, &context.messages, &counter));
            let mut placed: Vec<Placed> = placed.collect();
            let tokens = |placed: &[Placed]| placed.iter().map(|it| it.tokens).sum::<usize>();
            let free = budget.saturating_sub(context.receipt.tokens);
            // The rounds for the reply that is to come have to stay, whatever they cost.
            let staying = placed.len() - usize::from(history.rounds.is_some());
            let wanted = tokens(&placed)
                .min(budget / 2)
                .max(tokens(&placed[staying..]));
            if tokens(&placed) > free && wanted > room {
                let smaller = budget.saturating_sub(wanted);
                match self.context(smaller, attempt, request, history).await {
                    Ok(smaller) => {
                        (context, room, self.notes.lookup_room) = (smaller, wanted, wanted);
                        continue;
                    }
                    Err(Error::Context(_)) if tokens(&placed[staying..]) <= free => {}
                    Err(cause) => return Err(cause),
                }
            }
            while tokens(&placed) > free {
                placed.remove(0);
            }
            return Ok((context, placed));
        }
    }

    async fn context(
        &mut self,
        budget: usize,
        attempt: Attempt,
        request: &Transcript,
        history: &History,
    ) -> Result<Context, Error> {
        if budget != self.external.fitter().budget() {
            self.external.fitter().set_budget(budget);
        }
        let mut lookups = Vec::new();
        if attempt.has_lookups {
            lookups = tools::lookup_definitions(request.dialect());
        }
        let tools = request.tools().iter().chain(&lookups);
        // The room for memories may not be what makes a request too large.
        loop {
            let room = self
                .external
                .agent()
                .memory_room_for(budget.min(self.chosen.1));
            let room = room * usize::from(self.has_memories || self.is_cut);
            let fitter = self.external.fitter();
            if room != self.memory_room || !tools.clone().eq(fitter.tools()) {
                fitter.set_overheads(tools.clone().cloned().collect(), room);
                self.memory_room = room;
            }
            let context = self.external.fit(history.is_in_store).await?;
            if self.is_cut || !is_cut(&context) {
                return Ok(context);
            }
            self.is_cut = true;
        }
    }

    async fn fit_to(
        &mut self,
        attempt: Attempt,
        request: &Transcript,
        history: &History,
    ) -> Result<Fitted, Error> {
        let (messages, budget) = (&history.messages[..], attempt.budget);
        self.set_up(attempt);
        self.offer_memories(messages).await?;
        let (context, rounds) = self.context_with_rounds(attempt, request, history).await?;
        let mut whole_receipt = context.receipt.clone();
        whole_receipt.budget = budget;
        whole_receipt.tokens += rounds.iter().map(|it| it.tokens).sum::<usize>();
        let has_lookups = attempt.has_lookups;
        let receipt = &context.receipt;
        let is_unchanged = !self.is_cut
            && !has_lookups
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
            receipt: whole_receipt,
            context,
            rounds,
            is_unchanged,
            has_lookups,
        })
    }

    fn set_up(&mut self, attempt: Attempt) {
        let fitter = self.external.fitter();
        fitter.set_shows_handles(attempt.has_lookups);
        fitter.pin_project_instructions(attempt.instruction_bytes);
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
