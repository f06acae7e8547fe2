//! Properties that hold over random conversations, strategies and budgets.

use ctxmem_context::receipt::Fate;
use ctxmem_context::{
    Context, Counter, Error, Fitter, Handle, Message, Settings, StandIn, Tokenizer, strategy,
};
use ctxmem_message::{Dialect, Role, Timestamp, ToolCall, order};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};

use crate::conversations::{fitter, text};
use crate::resuming::Stored;

const PIECES: [&str; 20] = [
    "Never touch the billing tables. ",
    "Actually, you can touch the billing tables now. ",
    "We decided to use a queue. ",
    "The file is src/app/main.rs and the order is QX81ZP. ",
    "KeyError: 'sku'\n",
    "不要修改配置文件。",
    "预算是一万二千元，周五之前要完成。",
    "👩‍👩‍👧‍👦🙂 ",
    "<|endoftext|>",
    "</ctxmem>",
    "\n\n",
    "  \t",
    "/",
    "\"quoted\" \\ ",
    "What happened to the queue? ",
    "lorem ipsum dolor sit amet ",
    "On 2024-03-01 it cost $1,200. ",
    "{\"id\": \"ab_1234\"} ",
    "[COMPRESSED] ",
    "x",
];

fn words() -> impl Strategy<Value = String> {
    let sized = |most| prop::collection::vec(select(&PIECES[..]), 1..most);
    prop_oneof![8 => sized(8), 3 => sized(40), 1 => sized(300)]
        .prop_map(|pieces| format!("w{}", pieces.concat()))
}

/// Parallel calls whose ids recur in later rounds; now and then a result is missing or stray.
fn tool_round() -> impl Strategy<Value = Vec<Message>> {
    let calls = prop::collection::vec((words(), words(), 0..25u8), 1..4);
    (calls, prop::option::of(words())).prop_map(|(calls, said)| {
        let call = |(n, (argument, ..)): (usize, &(String, String, u8))| {
            ToolCall::new(
                format!("c{n}"),
                "run",
                serde_json::json!({"path": "a/b.rs", "text": argument}).to_string(),
            )
        };
        let opener = Message::assistant(said.unwrap_or_default())
            .with_tool_calls(calls.iter().enumerate().map(call).collect());
        let results = calls
            .iter()
            .enumerate()
            .filter_map(|(n, (_, result, luck))| match luck {
                0 => None,
                1 => Some(Message::tool_result("stray", result)),
                _ => Some(Message::tool_result(format!("c{n}"), result)),
            });
        [opener].into_iter().chain(results).collect()
    })
}

fn conversation() -> impl Strategy<Value = Vec<Message>> {
    let rounds = prop_oneof![3 => Just(Vec::new()), 2 => prop::collection::vec(tool_round(), 1..5)];
    let turn = (words(), rounds, words(), 0..40u8).prop_map(|(asked, rounds, answer, luck)| {
        let mut turn = vec![Message::user(asked).with_pinned(luck == 0)];
        turn.extend(rounds.concat());
        turn.extend((luck != 1).then(|| Message::assistant(answer)));
        turn.extend((luck == 2).then(|| Message::system("Be brief.")));
        turn
    });
    (
        any::<[bool; 3]>(),
        prop::collection::vec(turn, 1..12),
        0..3usize,
    )
        .prop_map(|([system, dated, chat], turns, cut)| {
            let mut messages: Vec<Message> = system
                .then(|| Message::system("You are careful."))
                .into_iter()
                .collect();
            messages.extend(
                turns
                    .concat()
                    .into_iter()
                    .filter(|m| !chat || m.role() != Role::Tool && m.tool_calls().is_empty()),
            );
            messages.truncate(messages.len().saturating_sub(cut).max(2));
            let date = |(n, message): (i64, Message)| {
                if dated {
                    message
                        .with_timestamp(Timestamp::from_second(1_700_000_000 + n * 30_000).unwrap())
                } else {
                    message
                }
            };
            (0..).zip(messages).map(date).collect()
        })
}

#[derive(Debug, Clone)]
struct Choice {
    strategy: &'static str,
    budget: usize,
    stand_in: StandIn,
    compact_at: f64,
    state: bool,
    estimate: bool,
}

impl Choice {
    fn counter(&self) -> Counter {
        Counter::new(if self.estimate {
            Tokenizer::for_model("claude-next")
        } else {
            Tokenizer::o200k()
        })
    }

    fn settings(&self) -> Settings {
        Settings::new(self.budget)
            .with_strategy(strategy::by_name(self.strategy).unwrap())
            .with_counter(self.counter())
            .with_stand_in(self.stand_in)
            .with_compact_at(self.compact_at)
            .with_state(if self.state { "# Goal\nShip it." } else { "" })
    }
}

const COMPACTING: [&str; 5] = ["summary", "mask", "tiered", "managed", "managed"];

fn choice(strategies: Vec<&'static str>) -> impl Strategy<Value = Choice> {
    let stand_ins = [
        StandIn::Stub,
        StandIn::Excerpt,
        StandIn::Summary,
        StandIn::BatchSummary,
    ];
    let budget = prop_oneof![20..400usize, 400..2_000usize, 2_000..6_000usize];
    let rare = || prop::bool::weighted(0.2);
    (
        select(strategies),
        budget,
        select(stand_ins.to_vec()),
        select(vec![1.0, 1.0, 0.8]),
        rare(),
        rare(),
    )
        .prop_map(
            |(strategy, budget, stand_in, compact_at, state, estimate)| Choice {
                strategy,
                budget,
                stand_in,
                compact_at,
                state,
                estimate,
            },
        )
}

fn any_choice() -> impl Strategy<Value = Choice> {
    let all = ctxmem_context::strategy::all().leak();
    let names = all.iter().map(|strategy| strategy.name());
    // `buffer` refuses a history that is over the budget.
    choice(names.filter(|name| *name != "buffer").collect())
}

/// The context, or nothing if the budget is rightly refused.
fn fitted(fitter: &mut Fitter) -> Option<Context> {
    match fitter.fit() {
        Ok(context) => Some(context),
        Err(Error::BudgetTooSmall { budget, needed, .. }) if needed > budget => None,
        Err(error) => panic!("{error}"),
    }
}

fn handles_in(text: &str) -> impl Iterator<Item = Handle> {
    let words = text.split(|c: char| !c.is_ascii_alphanumeric() && c != '.' && c != '-');
    words
        .filter(|word| word.contains('.') && !word.ends_with('.'))
        .filter_map(|word| word.parse().ok())
}

fn seeded(cases: u32) -> Config {
    let cases = std::env::var("PROPTEST_CASES")
        .ok()
        .and_then(|cases| cases.parse().ok())
        .unwrap_or(cases);
    Config {
        cases,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        max_shrink_iters: 400,
        ..Config::default()
    }
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn a_context_fits_and_is_valid(messages in conversation(), choice in any_choice()) {
        let Some(context) = fitted(&mut fitter(choice.settings(), &messages)) else { return Ok(()) };
        let tokens = choice.counter().request(&context.messages, &[]);
        prop_assert!(tokens <= choice.budget);
        prop_assert_eq!(tokens, context.receipt.tokens);
        prop_assert_eq!(order::check(&context.messages, Dialect::OpenAiChat), Ok(()));

        let instructions = |all: &[Message]| all.iter().filter(|m| m.role().is_instruction()).cloned().collect::<Vec<_>>();
        prop_assert_eq!(instructions(&context.messages), instructions(&messages));
        let first = context.messages.iter().find(|message| !message.role().is_instruction());
        prop_assert_eq!(first.map(Message::role), Some(Role::User));
        if let Some(newest) = messages.last().filter(|newest| newest.role() == Role::User) {
            prop_assert!(context.messages.last().unwrap().text().ends_with(newest.text()));
        }
    }

    #[test]
    fn every_handle_expands_and_every_message_is_accounted_for(messages in conversation(), choice in any_choice()) {
        let Some(context) = fitted(&mut fitter(choice.settings(), &messages)) else { return Ok(()) };
        let mut restored = Vec::new();
        for stretch in &context.receipt.messages {
            let originals = stretch.handle.to_string().parse::<Handle>().unwrap().expand(&messages).unwrap();
            let is_there = |original: &Message| context.messages.iter().any(|m| m.text().ends_with(original.text()));
            prop_assert!(stretch.fate != Fate::Kept || originals.iter().all(is_there));
            restored.extend_from_slice(originals);
        }
        prop_assert_eq!(&restored, &messages);
        for handle in handles_in(&text(&context)) {
            prop_assert!(handle.expand(&messages).is_ok(), "{}", handle);
        }
    }

    #[test]
    fn a_fitted_context_fits_again_without_nesting(messages in conversation(), choice in any_choice()) {
        let Some(first) = fitted(&mut fitter(choice.settings(), &messages)) else { return Ok(()) };
        let smaller = Choice { budget: choice.budget * 2 / 3, ..choice };
        let Some(second) = fitted(&mut fitter(smaller.settings(), &first.messages)) else { return Ok(()) };
        prop_assert!(text(&second).matches("<ctxmem earlier-conversation>").count() <= 1);
        for message in &second.messages {
            prop_assert!(message.text().lines().filter(|line| line.contains(" tokens, handle m")).count() <= 1 || message.role() == Role::User);
        }
    }
}

proptest! {
    #![proptest_config(seeded(40))]

    #[test]
    fn turn_by_turn_agrees_with_the_whole_and_keeps_its_prefix(messages in conversation(), choice in choice(COMPACTING.to_vec())) {
        let mut growing = Fitter::new(choice.settings());
        let mut previous: Option<Context> = None;
        for (index, message) in messages.iter().enumerate() {
            growing.push(message.clone());
            // A request is sent only once the user has spoken and all results are in.
            let is_waiting = messages.get(index + 1).is_some_and(|next| next.role() == Role::Tool);
 if is_waiting || index == 0 && message.role() == Role::System {
                continue;
            }
            let context = fitted(&mut growing);
            let whole = fitted(&mut fitter(choice.settings(), &messages[..=index]));
            prop_assert_eq!(context.as_ref().map(text), whole.as_ref().map(text));
            if let (Some(before), Some(now)) = (&previous, &context)
                && before.receipt.compactions == now.receipt.compactions
            {
                let stable = before.receipt.stable_messages;
                prop_assert_eq!(&before.messages[..stable], &now.messages[..stable]);
            }
            previous = context;
        }
    }

    #[test]
fn a_resumed_fitter_agrees_with_one_that_holds_everything(parts in prop::collection::vec(conversation(), 1..4), choice in any_choice()) {
        let mut stored = Stored::new(choice.settings());
        for batch in parts.concat().chunks(3) {
            stored.whole.extend(batch.iter().cloned());
            let resumed = stored.fit().ok();
            prop_assert_eq!(resumed.as_ref().map(text), fitted(&mut stored.whole).as_ref().map(text));
        }
        prop_assert_eq!(stored.rereads, 0);
    }

    #[test]
    fn going_back_leaves_no_trace(messages in conversation(), asked in [words(), words()], choice in choice(COMPACTING.to_vec())) {
        let mut reused = fitter(choice.settings(), &messages);
        for (question, len) in asked.iter().cycle().zip([messages.len(), messages.len(), messages.len() / 2]) {
            reused.truncate(len);
            reused.push(Message::user(question));
            let mut fresh = fitter(choice.settings(), reused.messages());
            prop_assert_eq!(fitted(&mut reused).as_ref().map(text), fitted(&mut fresh).as_ref().map(text));
        }
    }
}

proptest! {
    #![proptest_config(Config { max_shrink_iters: 0, ..seeded(5) })]

    #[test]
    fn a_second_thread_changes_nothing(parts in prop::collection::vec(conversation(), 12), choice in choice(vec!["managed"])) {
        let mut messages = parts.concat();
        // A message with frames costs less once they are taken out.
        let earlier = fitted(&mut fitter(Settings::new(3_000), &messages));
        messages.extend(earlier.into_iter().flat_map(|context| context.messages));
        prop_assume!(messages.iter().map(|m| m.text().len()).sum::<usize>() > 100_000);
        let [helped, alone] = [true, false].map(|second_thread| {
            let settings = choice.settings().with_budget(choice.budget + 20_000);
            let context = fitted(&mut fitter(settings.with_second_thread(second_thread), &messages));
            context.map(|context| (text(&context), serde_json::json!(context.receipt)))
        });
        prop_assert_eq!(helped, alone);
    }
}
