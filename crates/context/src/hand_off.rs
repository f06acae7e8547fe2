//! From a conversation to the state that the next phase, or a new conversation, needs.

use ctxmem_extract::typed::own_words;
use ctxmem_extract::work::{Progress, Task};
use ctxmem_message::Role;
use ctxmem_text::opening;

use crate::facts::ledger::Ledger;
use crate::facts::select::Room;
use crate::facts::writer::Visible;
use crate::fitter::Fitter;
use crate::state::part::StatePart;
use crate::state::working_state::WorkingState;
use crate::types::frame::Heading;
use crate::types::row::Row;

const MAX_REQUEST_BYTES: usize = 400;
/// The parts that code writes, and writes again.
const WRITTEN: [(StatePart, Heading); 2] = [
    (StatePart::Log, Heading::Log),
    (StatePart::Work, Heading::Work),
];

impl Fitter {
    /// The working state, with what the current phase adds to it: the log of its turns, the state
    /// of its work, its tasks, and as the next step an unanswered request or the first open task.
    /// No model is involved.
    ///
    /// The log and the work of earlier phases share `max_tokens` with this one's. All else that the
    /// state held stays, whatever its size.
    pub fn hand_off(&self, max_tokens: usize) -> WorkingState {
        let counter = &self.history.counter;
        let mut own = self.state();
        let ledger = self.ledger_after(&own, max_tokens);
        for (part, _) in WRITTEN {
            own.set(part, "");
        }
        let tokens = |state: &WorkingState| counter.text(&state.to_string());
        // Tasks and the next step may add a third of the room, which leaves most of it to the log.
        let limit = max_tokens.min(tokens(&own) + max_tokens / 3);
        let offer = |own: &mut WorkingState, change: &dyn Fn(&mut WorkingState)| {
            let mut fuller = own.clone();
            change(&mut fuller);
            if tokens(&fuller) <= limit.max(tokens(own)) {
                *own = fuller;
            }
        };
        let (done, open): (Vec<&Task>, Vec<&Task>) = ledger
            .tasks()
            .iter()
            .partition(|task| task.progress == Progress::Done);
        let first_open = open.first().map(|task| task.title.clone());
        if let Some(next) = self.open_request().or(first_open) {
            offer(&mut own, &|state| state.set(StatePart::Next, &next));
        }
        for task in &done {
            own.remove(StatePart::Todo, &task.title);
        }
        for task in open {
            offer(&mut own, &|state| {
                _ = state.add(StatePart::Todo, &task.title)
            });
        }
        for task in done {
            offer(&mut own, &|state| state.finish(&task.title));
        }
        let mut all = max_tokens.saturating_sub(tokens(&own));
        loop {
            let room = Room {
                all,
                turns: all,
                instructions: all,
                doubtful: all / 2,
            };
            let table = &self.settings.options.shelf_life;
            let kept = ledger.write(counter, table, &Visible::default(), room);
            let mut state = own.clone();
            state.append(StatePart::Log, &kept.log);
            state.append(StatePart::Work, &kept.work);
            // The state's headings and line breaks are not quite those of a context.
            match tokens(&state).saturating_sub(max_tokens) {
                over if over > 0 && all > 0 => all = all.saturating_sub(over.max(all / 50)),
                _ => return state,
            }
        }
    }

    /// The state's constraints, and then the user's sentences that the scorer takes for standing
    /// instructions, word for word and in the order they were said. Each is followed by any later
    /// ones on its subject, which may change it.
    pub fn rules(&self) -> Vec<String> {
        let state = self.state();
        let written = state.items(StatePart::Constraints).into_iter();
        let mut rules: Vec<String> = written.map(String::from).collect();
        for said in self.ledger_after(&state, 0).standing() {
            rules.retain(|rule| *rule != said.text);
            rules.push(said.text);
        }
        rules
    }

    fn ledger_after(&self, state: &WorkingState, budget: usize) -> Ledger {
        let mut earlier = Vec::new();
        for (part, heading) in WRITTEN {
            let items = state.items(part).into_iter();
            earlier.extend(items.map(|item| (heading, item.to_owned())));
        }
        self.ledger(budget, &earlier)
    }

    /// The state that was set, or else the one that an earlier fit wrote.
    fn state(&self) -> WorkingState {
        let given = self.settings.options.state.as_deref();
        let text = given.or(self.history.carried.state.as_deref());
        WorkingState::parse(text.unwrap_or_default())
    }

    /// The newest request, if the conversation stops before it is answered.
    fn open_request(&self) -> Option<String> {
        let history = &self.history;
        let newest = history.group_before(history.len()).ok().flatten()?;
        let Row { message, turn, .. } = history.row(newest).ok()?;
        if message.role() == Role::Assistant && message.tool_calls().is_empty() {
            return None;
        }
        let words = history.row((*turn)?).ok()?.words();
        Some(opening(&words[own_words(words)], MAX_REQUEST_BYTES))
    }
}
