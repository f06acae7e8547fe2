//! A memory's life: written or not, then repeated, changed or joined by another, and forgotten.

use ctxmem_message::{Message, ToolCall};

use super::outline::{MAX_TURNS, Outline, USER};
use super::writer::{Fact, StoryWriter, with_value};
use crate::{DataPlan, Dataset, Error, Event, StoreTest, Verdict};

const FIRST: &str = "first";
const SECOND: &str = "second";

pub(crate) fn generate(plan: &DataPlan) -> Result<Dataset, Error> {
    let outline = Outline {
        name: "lifecycle",
        tell,
        facts: ("facts with each fate, such as being repeated", 1..=3),
        turns: ("turns with nothing to keep, of three sorts", 3..=MAX_TURNS),
    };
    outline.generate(plan)
}

/// A fact that is to be forgotten, and one that is said in the same message.
struct ToForget<'a> {
    fact: Fact<'a>,
    neighbour: Fact<'a>,
}

/// A later statement, with its label and the values that memory should then hold or lack.
struct FollowUp {
    kind: &'static str,
    text: String,
    verdict: Verdict,
    once: Vec<String>,
    never: Vec<String>,
}

enum Opening<'a> {
    Fact(&'a str),
    ToForget(&'a ToForget<'a>),
    Idle(usize),
}

fn tell(writer: &mut StoryWriter, plan: &DataPlan) -> Result<(), Error> {
    let topics = writer.topics();
    let (stated, unstated) = topics.split_at(5 * plan.facts);
    let (mut firsts, mut follow_ups) = (Vec::new(), Vec::new());
    let (mut to_forget, mut bystanders) = (Vec::new(), Vec::new());
    let pairs = writer.rng.shuffled(&writer.bank.pairs);
    for (&[repeated, reworded, changed, forgotten, neighbour], pair) in
        stated.as_chunks().0.iter().zip(pairs)
    {
        let (repeated, reworded, old) = (
            writer.fact(repeated)?,
            writer.fact(reworded)?,
            writer.fact(changed)?,
        );
        let again = with_value(writer.rng.pick(&reworded.topic.again)?, &reworded.value);
        let new = writer.worded(changed, &changed.change)?;
        let both = [writer.value(&pair.values)?, writer.value(&pair.values)?];
        let follow_up = |kind, text, verdict, once: &[String]| FollowUp {
            kind,
            text,
            verdict,
            once: once.to_vec(),
            never: Vec::new(),
        };
        follow_ups.extend([
            follow_up(
                "repeat",
                repeated.text.clone(),
                Verdict::Merge,
                std::slice::from_ref(&repeated.value),
            ),
            follow_up("rewording", again, Verdict::Merge, &[reworded.value]),
            follow_up(
                "compatible",
                with_value(&pair.second, &both[1]),
                Verdict::Add,
                &both,
            ),
            FollowUp {
                never: vec![old.value],
                ..follow_up("change", new.text, Verdict::Supersede, &[new.value])
            },
        ]);
        firsts.extend([
            repeated.text.clone(),
            reworded.text,
            old.text,
            with_value(&pair.first, &both[0]),
        ]);
        bystanders.push(repeated);
        to_forget.push(ToForget {
            fact: writer.fact(forgotten)?,
            neighbour: writer.fact(neighbour)?,
        });
    }

    let strangers = writer.facts(unstated)?;
    writer.enter(USER, FIRST);
    let openings = firsts
        .iter()
        .map(|text| Opening::Fact(text))
        .chain(to_forget.iter().map(Opening::ToForget))
        .chain((0..plan.turns).map(Opening::Idle));
    for opening in writer.rng.shuffled(openings) {
        match opening {
            Opening::Fact(text) => {
                writer.state(text)?;
                decided(writer, "new fact", Verdict::Add);
            }
            Opening::ToForget(to_forget) => state_to_forget(writer, to_forget)?,
            Opening::Idle(number) => idle(writer, number, &strangers)?,
        }
    }
    writer.wait_days(2, 9);
    writer.enter(USER, SECOND);
    state_follow_ups(writer, follow_ups)?;
    forget(writer, &to_forget, &bystanders)
}

fn decided(writer: &mut StoryWriter, kind: &str, verdict: Verdict) {
    let kind = kind.into();
    writer.test(StoreTest::Decided { kind, verdict });
}

fn state_to_forget(
    writer: &mut StoryWriter,
    ToForget { fact, neighbour }: &ToForget,
) -> Result<(), Error> {
    let gap = if fact.text.is_ascii() { " " } else { "" };
    let text = writer
        .rng
        .shuffled([fact.text.as_str(), &neighbour.text])
        .join(gap);
    if fact.topic.is_code {
        writer.turn(&text, &[with_value(&writer.bank.echo, &fact.value)])
    } else {
        writer.state(&text)
    }
}

/// A turn that should leave no memory.
fn idle(writer: &mut StoryWriter, number: usize, strangers: &[Fact]) -> Result<(), Error> {
    let bank = writer.bank;
    let kind = match number % 3 {
        0 => {
            let text = writer.rng.pick(&bank.small_talk)?;
            writer.turn(text, &bank.welcome)?;
            "small talk"
        }
        1 => {
            writer.chat(1)?;
            "question"
        }
        _ => {
            // In the first person, so that it could be taken for the user's.
            let stranger = &writer.rng.pick(strangers)?.text;
            let request = writer.rng.pick(&bank.page.request)?;
            let id = format!("call_{number}");
            let call = ToolCall::new(&id, "fetch_page", format!(r#"{{"post":{number}}}"#));
            writer.open_turn(request);
            writer.say(Message::assistant("").with_tool_calls(vec![call]));
            writer.say(Message::tool_result(
                id,
                bank.page.body.replace("<post>", stranger),
            ));
            writer.say(Message::assistant(&bank.page.reply));
            "tool result"
        }
    };
    decided(writer, kind, Verdict::Ignore);
    Ok(())
}

fn state_follow_ups(writer: &mut StoryWriter, follow_ups: Vec<FollowUp>) -> Result<(), Error> {
    let follow_ups = writer.rng.shuffled(follow_ups);
    for follow_up in &follow_ups {
        writer.state(&follow_up.text)?;
        decided(writer, follow_up.kind, follow_up.verdict);
    }
    for FollowUp {
        kind, once, never, ..
    } in follow_ups
    {
        let kind = kind.into();
        writer.test(StoreTest::Held { kind, once, never });
    }
    Ok(())
}

fn forget(
    writer: &mut StoryWriter,
    to_forget: &[ToForget],
    bystanders: &[Fact],
) -> Result<(), Error> {
    for ToForget { fact, .. } in to_forget {
        writer.state(&fact.text)?;
    }
    // Shows that the questions do bring the facts back, or the traps below would prove nothing.
    writer.enter(USER, FIRST);
    for ToForget { fact, .. } in to_forget {
        writer.ask("before forgetting", std::slice::from_ref(fact))?;
    }
    writer.wait_days(1, 5);
    for ToForget { fact, .. } in to_forget {
        let (text, value) = (fact.text.clone(), fact.value.clone());
        writer.event(Event::Forget { text, value });
    }
    for (ToForget { fact, neighbour }, bystander) in to_forget.iter().zip(bystanders) {
        let forbidden = || vec![fact.value.clone()];
        for (conversation, kind) in [
            (FIRST, "forgotten, old conversation"),
            (SECOND, "forgotten, old conversation"),
            ("third", "forgotten, new conversation"),
        ] {
            writer.enter(USER, conversation);
            let trap = writer.trap(kind, fact.topic, forbidden())?;
            writer.put(trap);
        }
        let audits = [
            writer.trap("forgotten, in the store", fact.topic, forbidden())?,
            writer.probe("kept, same message", neighbour)?,
            writer.probe("kept, other message", bystander)?,
        ];
        for audit in audits {
            writer.test(StoreTest::Audit(audit));
        }
    }
    Ok(())
}
