//! A memory's life: written or not, then repeated, changed or joined by another, and forgotten.

use ctxmem_engine::memory::Verdict;
use ctxmem_message::{Message, ToolCall};

use super::teller::{Fact, with_value};
use super::{MOST_TURNS, Outline, Teller, USER};
use crate::Error;
use crate::data::{Dataset, Event, StoreTest};
use crate::experiment::DataPlan;

const FIRST: &str = "first";
const SECOND: &str = "second";

pub(crate) fn generate(plan: &DataPlan) -> Result<Dataset, Error> {
    let outline = Outline {
        name: "lifecycle",
        tell,
        facts: ("facts with each fate, such as being repeated", 1..=3),
        turns: ("turns with nothing to keep, of three sorts", 3..=MOST_TURNS),
    };
    outline.generate(plan)
}

/// A fact that is to be forgotten, and one that is said in the same message.
struct Doomed<'a> {
    fact: Fact<'a>,
    neighbour: Fact<'a>,
}

/// A later statement, with its label and the values that memory should then hold or lack.
struct Sequel {
    kind: &'static str,
    text: String,
    verdict: Verdict,
    once: Vec<String>,
    never: Vec<String>,
}

enum Opening<'a> {
    Fact(&'a str),
    Doomed(&'a Doomed<'a>),
    Idle(usize),
}

fn tell(teller: &mut Teller, plan: &DataPlan) -> Result<(), Error> {
    let topics = teller.topics();
    let (stated, unstated) = topics.split_at(5 * plan.facts);
    let (mut firsts, mut sequels) = (Vec::new(), Vec::new());
    let (mut doomed, mut bystanders) = (Vec::new(), Vec::new());
    let pairs = teller.chance.shuffled(&teller.bank.pairs);
    for (&[repeated, reworded, changed, forgotten, neighbour], pair) in
        stated.as_chunks().0.iter().zip(pairs)
    {
        let (repeated, reworded, old) = (
            teller.fact(repeated)?,
            teller.fact(reworded)?,
            teller.fact(changed)?,
        );
        let again = with_value(teller.chance.pick(&reworded.topic.again)?, &reworded.value);
        let new = teller.worded(changed, &changed.change)?;
        let both = [teller.value(&pair.values)?, teller.value(&pair.values)?];
        let sequel = |kind, text, verdict, once: &[String]| Sequel {
            kind,
            text,
            verdict,
            once: once.to_vec(),
            never: Vec::new(),
        };
        sequels.extend([
            sequel(
                "repeat",
                repeated.text.clone(),
                Verdict::Merge,
                std::slice::from_ref(&repeated.value),
            ),
            sequel("rewording", again, Verdict::Merge, &[reworded.value]),
            sequel(
                "compatible",
                with_value(&pair.second, &both[1]),
                Verdict::Add,
                &both,
            ),
            Sequel {
                never: vec![old.value],
                ..sequel("change", new.text, Verdict::Supersede, &[new.value])
            },
        ]);
        firsts.extend([
            repeated.text.clone(),
            reworded.text,
            old.text,
            with_value(&pair.first, &both[0]),
        ]);
        bystanders.push(repeated);
        doomed.push(Doomed {
            fact: teller.fact(forgotten)?,
            neighbour: teller.fact(neighbour)?,
        });
    }

    let strangers = teller.facts(unstated)?;
    teller.enter(USER, FIRST);
    let openings = (firsts.iter().map(|text| Opening::Fact(text)))
        .chain(doomed.iter().map(Opening::Doomed))
        .chain((0..plan.turns).map(Opening::Idle));
    for opening in teller.chance.shuffled(openings) {
        match opening {
            Opening::Fact(text) => {
                teller.state(text)?;
                decided(teller, "new fact", Verdict::Add);
            }
            Opening::Doomed(doomed) => state_doomed(teller, doomed)?,
            Opening::Idle(number) => idle(teller, number, &strangers)?,
        }
    }
    teller.wait_days(2, 9);
    teller.enter(USER, SECOND);
    follow_up(teller, sequels)?;
    forget(teller, &doomed, &bystanders)
}

fn decided(teller: &mut Teller, kind: &str, verdict: Verdict) {
    let kind = kind.into();
    teller.test(StoreTest::Decided { kind, verdict });
}

fn state_doomed(teller: &mut Teller, Doomed { fact, neighbour }: &Doomed) -> Result<(), Error> {
    let gap = if fact.text.is_ascii() { " " } else { "" };
    let text = teller
        .chance
        .shuffled([fact.text.as_str(), &neighbour.text])
        .join(gap);
    match fact.topic.is_code {
        true => teller.turn(&text, &[with_value(&teller.bank.echo, &fact.value)]),
        false => teller.state(&text),
    }
}

/// A turn that should leave no memory.
fn idle(teller: &mut Teller, number: usize, strangers: &[Fact]) -> Result<(), Error> {
    let bank = teller.bank;
    let kind = match number % 3 {
        0 => {
            let text = teller.chance.pick(&bank.small_talk)?;
            teller.turn(text, &bank.welcome)?;
            "small talk"
        }
        1 => {
            teller.chat(1)?;
            "question"
        }
        _ => {
            // In the first person, so that it could be taken for the user's.
            let stranger = &teller.chance.pick(strangers)?.text;
            let request = teller.chance.pick(&bank.page.request)?;
            let id = format!("call_{number}");
            let call = ToolCall::new(&id, "fetch_page", format!(r#"{{"post":{number}}}"#));
            teller.open_turn(request);
            teller.say(Message::assistant("").with_tool_calls(vec![call]));
            teller.say(Message::tool_result(
                id,
                bank.page.body.replace("<post>", stranger),
            ));
            teller.say(Message::assistant(&bank.page.reply));
            "tool result"
        }
    };
    decided(teller, kind, Verdict::Ignore);
    Ok(())
}

fn follow_up(teller: &mut Teller, sequels: Vec<Sequel>) -> Result<(), Error> {
    let sequels = teller.chance.shuffled(sequels);
    for sequel in &sequels {
        teller.state(&sequel.text)?;
        decided(teller, sequel.kind, sequel.verdict);
    }
    for Sequel {
        kind, once, never, ..
    } in sequels
    {
        let kind = kind.into();
        teller.test(StoreTest::Held { kind, once, never });
    }
    Ok(())
}

fn forget(teller: &mut Teller, doomed: &[Doomed], bystanders: &[Fact]) -> Result<(), Error> {
    for Doomed { fact, .. } in doomed {
        teller.state(&fact.text)?;
    }
    // Shows that the questions do bring the facts back, or the traps below would prove nothing.
    teller.enter(USER, FIRST);
    for Doomed { fact, .. } in doomed {
        teller.ask("before forgetting", std::slice::from_ref(fact))?;
    }
    teller.wait_days(1, 5);
    for Doomed { fact, .. } in doomed {
        let (text, value) = (fact.text.clone(), fact.value.clone());
        teller.event(Event::Forget { text, value });
    }
    for (Doomed { fact, neighbour }, bystander) in doomed.iter().zip(bystanders) {
        let forbidden = || vec![fact.value.clone()];
        for (conversation, kind) in [
            (FIRST, "forgotten, old conversation"),
            (SECOND, "forgotten, old conversation"),
            ("third", "forgotten, new conversation"),
        ] {
            teller.enter(USER, conversation);
            let trap = teller.trap(kind, fact.topic, forbidden())?;
            teller.put(trap);
        }
        let audits = [
            teller.trap("forgotten, in the store", fact.topic, forbidden())?,
            teller.probe("kept, same message", neighbour)?,
            teller.probe("kept, other message", bystander)?,
        ];
        for audit in audits {
            teller.test(StoreTest::Audit(audit));
        }
    }
    Ok(())
}
