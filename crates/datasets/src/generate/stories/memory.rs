//! Conversations over some weeks, with look-alikes and changes. Then questions in a new one.

use super::bank::Category;
use super::outline::{MAX_TURNS, Outline, USER, share};
use super::writer::StoryWriter;
use crate::{DataPlan, Dataset, Error};

const CONVERSATIONS: usize = 6;

pub(crate) fn generate(plan: &DataPlan) -> Result<Dataset, Error> {
    let outline = Outline {
        name: "memory",
        tell,
        facts: ("facts that are asked about", 1..=16),
        turns: ("turns of other talk", 0..=MAX_TURNS),
    };
    outline.generate(plan)
}

fn tell(writer: &mut StoryWriter, plan: &DataPlan) -> Result<(), Error> {
    let mut said: [Vec<String>; CONVERSATIONS] = Default::default();
    let mut questions = Vec::new();
    for (place, topic) in writer.topics().into_iter().take(plan.facts).enumerate() {
        let mut fact = writer.fact(topic)?;
        let first = writer.rng.below(CONVERSATIONS - 1);
        said[first].push(fact.text.clone());
        let (mut stale, mut lookalikes) = (Vec::new(), Vec::new());
        if place % 3 == 2 {
            stale.push(fact.value);
            fact = writer.worded(topic, &topic.change)?;
            said[writer.rng.between(first + 1, CONVERSATIONS - 1)].push(fact.text.clone());
        }
        if writer.rng.percent(40) {
            let other = writer.worded(topic, std::slice::from_ref(&topic.other))?;
            said[writer.rng.below(CONVERSATIONS)].push(other.text);
            lookalikes.push(other.value);
        }
        questions.push((fact, stale, lookalikes));
    }
    for (index, texts) in said.iter().enumerate() {
        writer.enter(USER, &format!("talk-{}", index + 1));
        writer.state_among(texts, share(plan.turns, CONVERSATIONS, index))?;
        writer.wait_days(3, 10);
    }
    writer.enter(USER, "questions");
    for (fact, stale, lookalikes) in questions {
        let kind = match fact.topic.category {
            _ if !stale.is_empty() => "changed",
            Category::Person | Category::Vital => "about the user",
            Category::Thing => "about things",
        };
        let mut probe = writer.probe(kind, &fact)?;
        (probe.stale, probe.lookalikes) = (stale, lookalikes);
        writer.put(probe);
    }
    Ok(())
}
