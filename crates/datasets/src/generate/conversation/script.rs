//! From a plan to messages, questions and labels.

use ctxmem_message::{Message, ToolCall};

use super::bank::{Bank, Source};
use super::clock::Clock;
use super::exchange::{Author, Exchange};
use super::plan::{Fact, Kind, Plan, Purpose};
use super::values::Value;
use crate::generate::rng::Rng;
use crate::{Case, Error, Probe, Step};

/// The case, without its id. `None` if some value stands in it more than once.
pub(super) fn write(plan: &Plan, bank: &'static Bank, mut rng: Rng) -> Result<Option<Case>, Error> {
    let values = plan.values.finder()?;
    let mut clock = Clock::new(plan.turns.len(), &mut rng);
    let placed = plan.turns.iter().filter_map(|turn| match turn {
        Some(Purpose::Near(pair)) => Some(*pair),
        _ => None,
    });
    let mut author = Author::new(bank, &values, placed.collect(), rng);
    let mut case = Case::default();
    let mut probes = Vec::new();
    let system = Message::system(author.one_of(&bank.talk.system, "")?);
    let start = clock.tick(&values, &mut author.rng)?;
    case.steps.push(Step::Say(system.with_timestamp(start)));

    for (index, turn) in plan.turns.iter().enumerate() {
        let mut exchange = match turn {
            None => author.filler()?,
            Some(Purpose::Near(pair)) => author.pair(pair)?,
            Some(Purpose::Chore) => author.chore()?,
            Some(Purpose::Unasked(statement)) => author.statement(statement, false, "")?,
            Some(Purpose::Asked(fact)) => {
                let (exchange, probe) = asked(&plan.facts[*fact], case.steps.len(), &mut author)?;
                probes.push(probe);
                exchange
            }
            Some(Purpose::Rule(template)) => {
                let rule = author.sentence(template, "")?;
                let exchange = author.with_sentence(&rule)?;
                case.rules.push(rule);
                exchange
            }
            Some(Purpose::Identifier(mention, value)) => {
                case.identifiers.push(value.written.clone());
                author.scene(&mention.scene, None, &value.written)?
            }
        };
        if let (0, Some(path)) = (index, &plan.postscript) {
            let postscript = author.postscript(&path.written)?;
            exchange.reply = author.joined(&exchange.reply, &postscript);
            case.identifiers.push(path.written.clone());
        }
        clock.start_turn(&mut author.rng);
        for message in messages(exchange) {
            let time = clock.tick(&values, &mut author.rng)?;
            case.steps.push(Step::Say(message.with_timestamp(time)));
        }
    }
    case.steps.extend(probes.into_iter().map(Step::Ask));

    let calls = case.messages().flat_map(Message::tool_calls);
    let texts = case
        .messages()
        .map(Message::text)
        .chain(calls.map(ToolCall::arguments))
        .chain(case.probes().map(|probe| probe.query.as_str()));
    let found: usize = texts.map(|text| values.count(text)).sum();
    Ok((found == plan.values.count()).then_some(case))
}

/// The turn that gives a fact, starting at message `first`, and the question about it.
fn asked(fact: &Fact, first: usize, author: &mut Author) -> Result<(Exchange, Probe), Error> {
    let statement = &fact.statement;
    let (subject, is_reworded) = (statement.subject, fact.kind == Kind::Reworded);
    let questions = if is_reworded {
        &subject.reworded
    } else {
        &subject.ask
    };
    let query = author.one_of(questions, &subject.sides[statement.side])?;
    let unlike = if is_reworded { &query } else { "" };
    let exchange = author.statement(statement, fact.kind == Kind::Changed, unlike)?;
    let offset = match subject.source() {
        Source::User => 0,
        Source::Assistant => 1,
        Source::Tool => 2,
    };
    let written = |value: &Option<Value>| value.iter().map(|v| v.written.clone()).collect();
    let probe = Probe {
        kind: fact.kind.to_string(),
        query,
        answer: statement.value.written.clone(),
        evidence: vec![first + offset],
        accept: statement.value.spellings().cloned().collect(),
        lookalikes: written(&fact.lookalike),
        stale: written(&fact.stale),
        ..Probe::default()
    };
    Ok((exchange, probe))
}

fn messages(exchange: Exchange) -> Vec<Message> {
    let mut messages = vec![Message::user(exchange.user)];
    if let Some(round) = exchange.round {
        let call = ToolCall::new(&round.call_id, round.name, round.arguments);
        messages.push(Message::assistant(round.remark).with_tool_calls(vec![call]));
        messages.push(Message::tool_result(round.call_id, round.output));
    }
    messages.push(Message::assistant(exchange.reply));
    messages
}
