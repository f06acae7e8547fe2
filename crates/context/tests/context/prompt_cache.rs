//! What `managed` does so that a prompt cache serves more, and the bill is lower.

use ctxmem_budget::{Bill, Prices};
use ctxmem_context::{Context, Counter, Fitter, Message, Settings};
use ctxmem_message::{Role, Timestamp};
use serde_json::json;

use crate::conversations::*;
use crate::resuming::Stored;

const PLACES: [&str; 6] = ["orchard", "harbour", "chapel", "quarry", "meadow", "bakery"];

/// A turn that reads where the key of each place is, then `turns` that each ask for one and do
/// `rounds` of other work.
fn errands(turns: usize, rounds: usize) -> Vec<Message> {
    let mut messages = vec![Message::user("Read the notices.")];
    for (n, place) in PLACES.iter().enumerate() {
        let notice = format!("The {place} key hangs on hook {n}.");
        messages.extend(round(n, "read", &json!({"path": format!("n{n}")}), &notice));
    }
    messages.push(Message::assistant("I have read them."));
    for turn in 0..turns {
        let place = PLACES[turn % PLACES.len()];
        messages.push(Message::user(format!("Fetch the {place} key.")));
        messages.extend(busywork(rounds));
        messages.push(Message::assistant("Done."));
    }
    messages
}

/// The context of each call that the assistant's messages came from, and how many messages it saw.
fn calls(settings: Settings, messages: &[Message]) -> Vec<(usize, Context)> {
    let (mut fitter, mut calls) = (Fitter::new(settings), Vec::new());
    for (index, message) in messages.iter().enumerate() {
        if message.role() == Role::Assistant {
            calls.push((index, fitter.fit().unwrap()));
        }
        fitter.push(message.clone());
    }
    calls
}

/// Neighbouring calls after the first compaction, with no other between them.
fn uncompacted(calls: &[(usize, Context)]) -> impl Iterator<Item = (&Context, &Context)> {
    let pairs = calls.windows(2).map(|pair| (&pair[0].1, &pair[1].1));
    pairs.filter(|(before, now)| {
        before.receipt.compactions > 0 && before.receipt.compactions == now.receipt.compactions
    })
}

fn frames(context: &Context) -> usize {
    text(context).matches("not live commands").count()
}

/// `messages` a minute apart, and a day apart before each index in `pauses`.
fn timed(messages: Vec<Message>, pauses: &[usize]) -> Vec<Message> {
    let stamp = |(index, message): (usize, Message)| {
        let days = pauses.iter().filter(|&&pause| pause <= index).count();
        let second = 1_767_225_600 + 60 * index + 86_400 * days;
        message.with_timestamp(Timestamp::from_second(second as i64).unwrap())
    };
    messages.into_iter().enumerate().map(stamp).collect()
}

#[test]
fn quotes_that_much_work_followed_stay_until_the_next_compaction() {
    let calls = calls(Settings::new(16_000), &errands(18, 6));
    for (before, now) in uncompacted(&calls) {
        assert!(now.messages.starts_with(&before.messages));
    }
    let contexts = calls.iter().map(|(_, context)| context);
    let fullest = contexts.max_by_key(|context| frames(context)).unwrap();
    assert!(frames(fullest) > 1);
    let listed = fullest.receipt.quotes.iter();
    let listed = listed.filter(|quote| quote.text.contains("hangs on hook"));
    assert_eq!(
        listed.count(),
        text(fullest).matches("hangs on hook").count()
    );
}

#[test]
fn quotes_that_little_followed_are_taken_out() {
    let calls = calls(Settings::new(5_000), &errands(40, 1));
    let most = calls.iter().map(|(_, context)| frames(context)).max();
    assert_eq!(most, Some(1));
}

#[test]
fn frames_that_stay_are_the_same_from_cold_and_from_a_snapshot() {
    let (messages, settings) = (timed(errands(18, 6), &[190]), Settings::new(16_000));
    let (mut stored, mut with_two) = (Stored::new(settings.clone()), 0);
    for (seen, warm) in calls(settings.clone(), &messages).into_iter().step_by(3) {
        let new = messages[stored.whole.len()..seen].to_vec();
        stored.whole.extend(new);
        assert_eq!(text(&stored.fit().unwrap()), text(&warm));
        assert_eq!(text(&fit(settings.clone(), &messages[..seen])), text(&warm));
        with_two += usize::from(frames(&warm) > 1);
    }
    assert!(with_two > 0 && stored.rereads == 0);
}

#[test]
fn a_turn_that_stays_as_it_was_sent_keeps_its_signed_thinking() {
    let mut all = Vec::new();
    for n in 0..120 {
        let thought =
            json!({"type": "thinking", "thinking": "Next.", "signature": format!("s{n}")});
        let call = json!({"type": "tool_use", "id": format!("t{n}"), "name": "run", "input": {}});
        let result =
            json!({"type": "tool_result", "tool_use_id": format!("t{n}"), "content": log(30)});
        if n % 6 == 0 {
            all.push(json!({"role": "user", "content": format!("Build part {n}.")}));
        }
        all.push(json!({"role": "assistant", "content": [thought, call]}));
        all.push(json!({"role": "user", "content": [result]}));
        if n % 6 == 5 {
            all.push(json!({"role": "assistant", "content": "Done."}));
        }
    }
    let messages = parsed(&json!({"model": "m", "max_tokens": 9, "messages": all}));
    let calls = calls(Settings::new(16_000), &messages);
    let mut new_turns = 0;
    for (before, now) in uncompacted(&calls) {
        assert!(now.messages.starts_with(&before.messages));
        if now.messages.last().unwrap().text().contains("Build part") {
            assert!(now.receipt.thinking.needs_drop_block);
            new_turns += 1;
        }
    }
    assert!(new_turns > 0);
}

#[test]
fn tool_work_compacts_before_the_budget_is_full_where_that_costs_less() {
    let messages = errands(40, 8);
    let price = Prices::built_in().unwrap().of("claude-sonnet-4-5").unwrap();
    let cost = |settings| {
        let mut bill = Bill::new(&Counter::default(), &price);
        for (seen, context) in calls(settings, &messages) {
            let is_unchanged = context.messages == messages[..seen];
            assert_eq!(is_unchanged, context.receipt.original_tokens <= 30_000);
            bill.call(&context.messages, &[]);
        }
        bill.cost([0, 0])
    };
    let settings = Settings::new(30_000);
    assert!(cost(settings.clone()) < 0.95 * cost(settings.with_compact_at(1.0)));
}

#[test]
fn a_pause_that_outlasts_the_cache_brings_the_next_compaction_forward() {
    let compactions = |turns, has_paused: bool| {
        let mut messages = errands(turns, 6);
        messages.push(Message::user("Carry on."));
        let pause = Vec::from_iter(has_paused.then_some(messages.len() - 1));
        let context = fit(Settings::new(16_000), &timed(messages, &pause));
        context.receipt.compactions
    };
    assert_eq!(compactions(5, true), 0, "what fits is not cut");
    let sooner = (12..16).filter(|&turns| compactions(turns, true) > compactions(turns, false));
    assert!(sooner.count() > 0);
}

#[test]
fn what_a_question_is_about_does_not_move_the_cuts() {
    let mut fitter = fitter(Settings::new(3_000), &small_talk(150));
    for exchange in small_talk(60).chunks(2) {
        fitter.extend(exchange.iter().cloned());
        let [other, past] =
            ["Where do they park the van?", "Where did I park the van?"].map(|text| {
                fitter.push(Message::user(text));
                let receipt = fitter.fit().unwrap().receipt;
                fitter.truncate(fitter.len() - 1);
                receipt.compactions
            });
        assert_eq!(past, other);
    }
}
