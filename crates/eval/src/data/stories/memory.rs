//! Conversations over some weeks, with look-alikes and changes. Then questions in a new one.

use super::bank::Sort;
use super::{MOST_TURNS, Outline, Teller, USER, share};
use crate::Error;
use crate::data::Dataset;
use crate::experiment::DataPlan;

const CONVERSATIONS: usize = 6;

pub(crate) fn generate(plan: &DataPlan) -> Result<Dataset, Error> {
    let outline = Outline {
        name: "memory",
        tell,
        facts: ("facts that are asked about", 1..=16),
        turns: ("turns of other talk", 0..=MOST_TURNS),
    };
    outline.generate(plan)
}

fn tell(teller: &mut Teller, plan: &DataPlan) -> Result<(), Error> {
    let mut said: [Vec<String>; CONVERSATIONS] = Default::default();
    let mut questions = Vec::new();
    for (place, topic) in teller.topics().into_iter().take(plan.facts).enumerate() {
        let mut fact = teller.fact(topic)?;
        let first = teller.chance.below(CONVERSATIONS - 1);
        said[first].push(fact.text.clone());
        let (mut stale, mut lookalikes) = (Vec::new(), Vec::new());
        if place % 3 == 2 {
            stale.push(fact.value);
            fact = teller.worded(topic, &topic.change)?;
            said[teller.chance.between(first + 1, CONVERSATIONS - 1)].push(fact.text.clone());
        }
        if teller.chance.percent(40) {
            let other = teller.worded(topic, std::slice::from_ref(&topic.other))?;
            said[teller.chance.below(CONVERSATIONS)].push(other.text);
            lookalikes.push(other.value);
        }
        questions.push((fact, stale, lookalikes));
    }
    for (index, texts) in said.iter().enumerate() {
        teller.enter(USER, &format!("talk-{}", index + 1));
        teller.state_among(texts, share(plan.turns, CONVERSATIONS, index))?;
        teller.wait_days(3, 10);
    }
    teller.enter(USER, "questions");
    for (fact, stale, lookalikes) in questions {
        let kind = match fact.topic.sort {
            _ if !stale.is_empty() => "changed",
            Sort::Person | Sort::Vital => "about the user",
            Sort::Thing => "about things",
        };
        let mut probe = teller.probe(kind, &fact)?;
        (probe.stale, probe.lookalikes) = (stale, lookalikes);
        teller.put(probe);
    }
    Ok(())
}
