//! From a draft to a context. Whatever the strategy chose, the result is valid and within the
//! budget, or it is an error.

mod accounting;
mod layout;
mod reasons;
mod stranded;

use self::layout::Layout;
use crate::inputs::Inputs;
use crate::memories::{self, MemoryBlock};
use crate::need::Stop;
use crate::types::draft::Draft;
use crate::types::receipt::Context;

pub(crate) fn assemble(inputs: &Inputs, draft: &Draft) -> Result<Context, Stop> {
    let (mut layout, budget) = (Layout::new(inputs, draft)?, inputs.options.budget);
    stranded::repair(&mut layout.placed, inputs.counter);
    let mut framed = layout.framed(None);
    let Some(spare) = budget.checked_sub(framed.tokens) else {
        return Err(accounting::over_budget(inputs, framed.tokens)?.into());
    };
    let newest_first = layout.placed.iter().rev();
    let rounds = newest_first.take_while(|placed| placed.index() != inputs.last.turn);
    let since = rounds.map(|placed| placed.tokens).sum();
    let tells_date = !draft.recalled.tells_date;
    let mut shown =
        memories::for_turn(inputs, spare, since, tells_date, &|text| layout.shows(text));
    if !shown.text.is_empty() {
        let with_memories = layout.framed(Some(&shown.text));
        if with_memories.tokens <= budget && with_memories.tokens > framed.tokens {
            framed = with_memories;
        } else {
            shown = MemoryBlock {
                memories_left_out: [shown.memories, shown.memories_left_out].concat(),
                ..MemoryBlock::default()
            };
        }
    }
    Ok(Context {
        receipt: accounting::receipt(&layout, &framed, shown)?,
        messages: framed.messages,
    })
}
