//! An early fact, talk that pushes it out, and the question here and in a new conversation.

use super::{MOST_TURNS, Outline, Teller, USER};
use crate::Error;
use crate::data::Dataset;
use crate::experiment::DataPlan;

pub(crate) fn generate(plan: &DataPlan) -> Result<Dataset, Error> {
    let outline = Outline {
        name: "recall",
        tell,
        facts: ("early facts", 1..=16),
        turns: (
            "user's turns, with one for each fact",
            plan.facts.saturating_add(1)..=MOST_TURNS,
        ),
    };
    outline.generate(plan)
}

fn tell(teller: &mut Teller, plan: &DataPlan) -> Result<(), Error> {
    let topics = teller.topics();
    let facts = teller.facts(&topics[..plan.facts])?;
    teller.enter(USER, "first");
    // A fact is not always in the opening message, which a strategy may favour.
    let chats = plan.turns - plan.facts;
    let early_chats = usize::from(chats > 1);
    teller.state_among(&facts, early_chats)?;
    teller.chat(chats - early_chats)?;
    teller.ask("same conversation", &facts)?;

    teller.wait_days(1, 3);
    teller.enter(USER, "second");
    teller.ask("new conversation", &facts)
}
