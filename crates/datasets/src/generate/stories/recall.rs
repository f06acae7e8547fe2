//! An early fact, talk that pushes it out, and the question here and in a new conversation.

use super::outline::{MAX_TURNS, Outline, USER};
use super::writer::StoryWriter;
use crate::{DataPlan, Dataset, Error};

pub(crate) fn generate(plan: &DataPlan) -> Result<Dataset, Error> {
    let outline = Outline {
        name: "recall",
        tell,
        facts: ("early facts", 1..=16),
        turns: (
            "user's turns, with one for each fact",
            plan.facts.saturating_add(1)..=MAX_TURNS,
        ),
    };
    outline.generate(plan)
}

fn tell(writer: &mut StoryWriter, plan: &DataPlan) -> Result<(), Error> {
    let topics = writer.topics();
    let facts = writer.facts(&topics[..plan.facts])?;
    writer.enter(USER, "first");
    // A fact is not always in the opening message, which a strategy may favour.
    let chats = plan.turns - plan.facts;
    let early_chats = usize::from(chats > 1);
    writer.state_among(&facts, early_chats)?;
    writer.chat(chats - early_chats)?;
    writer.ask("same conversation", &facts)?;

    writer.wait_days(1, 3);
    writer.enter(USER, "second");
    writer.ask("new conversation", &facts)
}
