//! Faults in counting and cutting that other tools are known for.

use ctxmem_context::receipt::Fate;
use ctxmem_context::{Counter, Error, Handle, Message, Settings, Tokenizer, expand_tool, strategy};
use ctxmem_message::{Dialect, Role, ToolCall, order};
use serde_json::json;

use crate::conversations::*;

fn every_strategy(budget: usize) -> impl Iterator<Item = Settings> {
    let all = strategy::all()
        .into_iter()
        .filter(|strategy| strategy.name() != "buffer");
    all.map(move |strategy| Settings::new(budget).with_strategy(strategy))
}

#[test]
fn a_conversation_that_fits_comes_out_unchanged() {
    let messages = [small_talk(3), busywork(2)].concat();
    let exact = Counter::default().request(&messages, &[]);
    for strategy in strategy::all()
        .into_iter()
        .filter(|strategy| strategy.name() != "none")
    {
        assert_eq!(
            fit(Settings::new(exact).with_strategy(strategy), &messages).messages,
            messages
        );
    }
    assert_ne!(fit(Settings::new(exact - 1), &messages).messages, messages);
}

#[test]
fn an_earlier_mark_compacts_before_the_budget_is_full() {
    let messages = small_talk(60);
    let budget = Counter::default().request(&messages, &[]) + 50;
    let context = fit(Settings::new(budget).with_compact_at(0.8), &messages);
    assert!(context.receipt.compactions > 0 && context.receipt.tokens <= budget * 8 / 10);
}

#[test]
fn a_cut_never_splits_a_character() {
    let original = "数据库连接失败👩‍👩‍👧‍👦日本語のテキスト".repeat(400);
    let messages = [
        &[Message::user("看一下")][..],
        &round(1, "read", &json!({}), &original),
    ]
    .concat();
    for budget in 100..140 {
        let context = fit(Settings::new(budget), &messages);
        let kept = context.messages.last().unwrap().text();
        assert!(
            kept.lines()
                .skip(1)
                .all(|line| line == "[…]" || original.contains(line)),
            "{kept}"
        );
    }
}

#[test]
fn huge_runs_and_base64_are_put_aside() {
    for blob in [
        "a".repeat(1_000_000),
        "QUJD/0ZHSEk+S0xN".repeat(130_000),
        " ".repeat(1_000_000),
    ] {
        let messages = [
            &[Message::user("Look at it")][..],
            &round(1, "read", &json!({}), &blob),
            &small_talk(2),
        ]
        .concat();
        assert!(fit(Settings::new(500), &messages).receipt.tokens <= 500);
    }
}

#[test]
fn tool_definitions_count_against_the_budget() {
    let tool = |n| json!({"type": "function", "function": {"name": format!("t{n}"), "description": log(30)}});
    let tools: Vec<_> = (0..50).map(tool).collect();
    let context = fit(
        Settings::new(12_000).with_tools(tools.clone()),
        &small_talk(100),
    );
    assert!(context.receipt.parts.tools > 10_000 && context.receipt.compactions > 0);
    assert!(Counter::default().request(&context.messages, &tools) <= 12_000);

    let error = fitter(Settings::new(3_000).with_tools(tools), &small_talk(1))
        .fit()
        .unwrap_err();
    assert!(
        error.to_string().contains("the tool definitions"),
        "{error}"
    );
}

#[test]
fn an_estimate_is_marked_and_corrected_at_the_next_compaction() {
    let estimate = Counter::new(Tokenizer::for_model("claude-next"));
    let settings = Settings::new(3_000)
        .with_strategy(strategy::Tiered)
        .with_counter(estimate);
    let mut fitter = fitter(settings, &small_talk(100));
    let first = fitter.fit().unwrap();
    assert!(first.receipt.estimated && first.receipt.to_string().contains("estimated"));

    fitter.report_usage(&first, first.receipt.tokens * 2 / 3);
    let mut margins = Vec::new();
    for message in small_talk(60) {
        fitter.push(message);
        let context = fitter.fit().unwrap();
        let is_corrected = context.receipt.margin != first.receipt.margin;
        assert!(is_corrected || context.messages[0] == first.messages[0]);
        margins.push(context.receipt.margin);
    }
    assert_eq!(margins[0], first.receipt.margin);
    assert!(*margins.last().unwrap() < first.receipt.margin);
}

#[test]
fn parallel_calls_stay_or_go_with_all_their_results() {
    let calls = (0..4)
        .map(|n| ToolCall::new(format!("p{n}"), "probe", "{}"))
        .collect();
    let mut messages = vec![
        Message::user("Probe all four hosts"),
        Message::assistant("").with_tool_calls(calls),
    ];
    messages.extend((0..4).map(|n| Message::tool_result(format!("p{n}"), log(6))));
    messages.extend(small_talk(2));
    let mut seen = std::collections::BTreeSet::new();
    for settings in (60..400).step_by(7).flat_map(every_strategy) {
        let context = fit(settings, &messages);
        assert_eq!(order::check(&context.messages, Dialect::OpenAiChat), Ok(()));
        seen.insert(
            context
                .messages
                .iter()
                .filter(|message| message.role() == Role::Tool)
                .count(),
        );
    }
    assert_eq!(Vec::from_iter(seen), [0, 4]);
}

#[test]
fn stray_results_and_unanswered_calls_are_repaired_and_pending_calls_kept() {
    let messages = [
        Message::user("Go"),
        Message::tool_result("nobody", "stray"),
        call("lost", "run", &json!({})),
        Message::user("Again"),
        call("pending", "run", &json!({})),
    ];
    let context = fit(Settings::new(500), &messages);
    insta::assert_snapshot!(text(&context).replace(" \n", "\n"), @r"
    [user] Go
    [assistant]
    -> run {}
    [tool] [no result was recorded for this call]
    [user] Again
    [assistant]
    -> run {}
    ");
    let repairs: Vec<_> = context
        .receipt
        .repairs
        .iter()
        .map(|r| (r.handle.range().start, r.how))
        .collect();
    assert_eq!(
        repairs,
        [
            (1, "a tool result had no call; it is left out"),
            (2, "a tool call had no result; a placeholder says so")
        ]
    );
}

#[test]
fn the_task_outlives_two_hundred_rounds_in_one_turn() {
    let task = "Port the importer to the new parser, and keep the old flags working.";
    let messages = [vec![Message::user(task)], busywork(200)].concat();
    for settings in every_strategy(2_000) {
        let context = fit(settings, &messages);
        assert!(context.messages[0].text().ends_with(task));
        assert_eq!(context.messages.last(), messages.last());
    }
}

#[test]
fn a_result_larger_than_the_budget_keeps_its_head_tail_and_errors() {
    let output = format!(
        "FIRST LINE\n{}error[E0432]: unresolved import `crate::pool`\n{}LAST LINE",
        log(2_000),
        log(2_000)
    );
    let messages = [
        &[Message::user("Build it")][..],
        &round(1, "shell", &json!({}), &output),
    ]
    .concat();
    for settings in every_strategy(600) {
        let context = fit(settings, &messages);
        let kept = context.messages.last().unwrap().text();
        for part in [
            "[COMPRESSED] shell result, ",
            "FIRST LINE",
            "error[E0432]: unresolved import `crate::pool`",
            "LAST LINE",
        ] {
            assert!(kept.contains(part), "{part} is not in {kept}");
        }
        let handle: Handle = kept
            .lines()
            .next()
            .unwrap()
            .rsplit(' ')
            .next()
            .unwrap()
            .parse()
            .unwrap();
        assert_eq!(handle.expand_to_text(&messages).unwrap(), output);
    }
}

#[test]
fn long_arguments_are_shortened_to_valid_json() {
    let write = round(
        1,
        "write_file",
        &json!({"path": "src/big.rs", "content": log(2_000)}),
        "ok",
    );
    let context = fit(
        Settings::new(500),
        &[&[Message::user("Write it")][..], &write].concat(),
    );
    let arguments: serde_json::Value =
        serde_json::from_str(context.messages[1].tool_calls()[0].arguments()).unwrap();
    assert_eq!(arguments["path"], "src/big.rs");
    assert!(
        arguments["content"]
            .as_str()
            .unwrap()
            .contains("[COMPRESSED] handle m2.")
    );
}

#[test]
fn a_newest_message_over_the_budget_is_an_error_with_both_numbers() {
    let messages = [Message::system("Be brief."), Message::user(log(30))];
    let needed = Counter::default().request(&messages, &[]);
    for settings in every_strategy(120) {
        let error = fitter(settings, &messages).fit().unwrap_err().to_string();
        assert!(
            error.starts_with("budget 120 is too small: the system prompt (7), the newest message"),
            "{error}"
        );
        assert!(error.ends_with(&format!("need {needed} tokens")), "{error}");
    }
    let after_a_long_chat = [&messages[..1], &small_talk(50), &messages[1..]].concat();
    for settings in every_strategy(needed) {
        assert_eq!(fit(settings, &after_a_long_chat).messages, messages);
    }
}

#[test]
fn messages_that_stay_keep_their_odd_content_and_unknown_fields() {
    let recent = json!([
        {"role": "assistant", "content": null, "x_trace": 7,
         "tool_calls": [{"id": "a", "index": 0, "type": "function", "function": {"name": "f", "arguments": "{}"}}]},
        {"role": "tool", "tool_call_id": "a", "content": ""},
        {"role": "assistant", "content": [{"type": "text", "text": "Done", "x_part": true}], "reasoning_content": "hm"},
    ]);
    let messages = [
        small_talk(100),
        vec![Message::user("Call f")],
        parsed(&recent),
    ]
    .concat();
    let context = fit(Settings::new(1_000), &messages);
    let last: Vec<_> = context.messages[context.messages.len() - 3..]
        .iter()
        .map(Message::to_json)
        .collect();
    assert_eq!(json!(last), recent);
}

#[test]
fn a_repeated_call_id_pairs_with_the_call_just_before() {
    let mut messages = vec![Message::user("Look both up")];
    messages.extend(round(1, "weather", &json!({}), &log(100)));
    messages.extend(round(1, "traffic", &json!({}), &log(100)));
    messages.extend(round(1, "clock", &json!({}), &log(30)));
    let context = fit(
        Settings::new(1_500).with_strategy(strategy::Mask),
        &messages,
    );
    assert!(context.receipt.repairs.is_empty());
    assert!(
        context.messages[2]
            .text()
            .starts_with("[COMPRESSED] weather result")
    );
    assert!(
        context.messages[4]
            .text()
            .starts_with("[COMPRESSED] traffic result")
    );
}

#[test]
fn signed_thinking_is_removed_from_finished_turns_and_never_altered() {
    let thought = |n: usize| json!({"type": "thinking", "thinking": format!("thought {n}"), "signature": format!("sig{n}")});
    let turn = |n| {
        [
            json!({"role": "user", "content": format!("Question {n}")}),
            json!({"role": "assistant", "content": [thought(n), {"type": "text", "text": log(3)}]}),
        ]
    };
    let mut all: Vec<_> = (0..60).flat_map(turn).collect();
    all.extend([
        json!({"role": "user", "content": "Run it"}),
        json!({"role": "assistant", "content": [thought(99), {"type": "tool_use", "id": "t", "name": "run", "input": {}}]}),
        json!({"role": "user", "content": [{"type": "tool_result", "tool_use_id": "t", "content": "ok"}]}),
    ]);
    let messages = parsed(&json!({"model": "m", "max_tokens": 9, "messages": all}));

    let context = fit(
        Settings::new(1_000).with_strategy(strategy::Truncate),
        &messages,
    );
    let thinking: Vec<&Message> = context
        .messages
        .iter()
        .filter(|message| message.has_signed_thinking())
        .collect();
    assert_eq!(thinking, [&messages[messages.len() - 2]]);
    assert!(context.receipt.thinking.removed > 0 && context.receipt.thinking.needs_drop_block);

    let untouched = fit(Settings::new(100_000), &messages);
    assert_eq!(untouched.messages, messages);
    assert!(!untouched.receipt.thinking.needs_drop_block);
}

#[test]
fn an_anthropic_system_message_inside_the_conversation_stays_after_a_user_turn() {
    let mut all = vec![
        json!({"role": "user", "content": "Hi"}),
        json!({"role": "system", "content": "Now in French."}),
    ];
    all.push(json!({"role": "assistant", "content": "Bonjour"}));
    all.extend(small_talk(80).iter().map(Message::to_json));
    let messages = parsed(
        &json!({"model": "claude-next", "max_tokens": 9, "system": "Be kind.", "messages": all}),
    );
    let context = fit(Settings::new(600), &messages);
    let roles: Vec<Role> = context.messages.iter().take(4).map(Message::role).collect();
    assert_eq!(
        roles,
        [Role::System, Role::User, Role::System, Role::Assistant]
    );
}

#[test]
fn compactions_come_in_batches() {
    let mut fitter = fitter(Settings::new(8_000), &[Message::user("Build every part")]);
    let mut masked = 0;
    for round in busywork(200).chunks(2) {
        fitter.extend(round.iter().cloned());
        masked = masked.max(count_with(&fitter.fit().unwrap(), Fate::Masked));
    }
    let compactions = fitter.fit().unwrap().receipt.compactions;
    assert!(
        masked > 0 && (1..=25).contains(&compactions),
        "{compactions} compactions"
    );
}

#[test]
fn a_handle_is_refused_by_another_conversation() {
    let messages = small_talk(100);
    let handle = fit(Settings::new(400), &messages).receipt.messages[0].handle;
    assert_eq!(
        handle.expand(&messages[2..]),
        Err(Error::ForeignHandle(handle))
    );
    assert!(matches!(
        handle.expand(&messages[..3]),
        Err(Error::NoSuchMessage { len: 3, .. })
    ));
    for malformed in [
        "",
        "m0",
        "m9-2",
        "12",
        "m1.ab",
        "m1.预",
        "m99999999999999999999999",
    ] {
        assert!(malformed.parse::<Handle>().is_err(), "{malformed}");
    }
}

#[test]
fn a_model_can_expand_a_handle_with_the_tool() {
    assert_eq!(
        expand_tool(Dialect::OpenAiChat)["function"]["parameters"]["required"],
        json!(["handle"])
    );
    assert_eq!(
        expand_tool(Dialect::Anthropic)["name"],
        ctxmem_context::EXPAND_TOOL
    );
    let messages = small_talk(2);
    let handle = Handle::from_tool_arguments(r#"{"handle": "[m3]"}"#).unwrap();
    assert_eq!(
        handle.expand_to_text(&messages).unwrap(),
        messages[2].text()
    );
}

#[test]
fn user_text_that_comes_with_tool_results_leaves_the_tool_loop_open() {
    for words in [
        "<system-reminder>Mind the to-do list.</system-reminder>",
        "Wait, use the other host.",
    ] {
        let mut all: Vec<_> = small_talk(80).iter().map(Message::to_json).collect();
        let thought = json!({"type": "thinking", "thinking": "Ping first.", "signature": "c2ln"});
        all.extend([
            json!({"role": "user", "content": "Check the host"}),
            json!({"role": "assistant", "content": [thought, {"type": "tool_use", "id": "t", "name": "ping", "input": {}}]}),
            json!({"role": "user", "content": [{"type": "tool_result", "tool_use_id": "t", "content": "up"}, {"type": "text", "text": words}]}),
        ]);
        let messages = parsed(&json!({"model": "m", "max_tokens": 9, "messages": all}));
        let context = fit(Settings::new(1_000), &messages);
        assert!(
            context.receipt.thinking.needs_drop_block && context.messages.contains(&messages[161])
        );
    }
}

#[test]
fn a_clients_reminder_does_not_take_the_place_of_the_request() {
    let reminder = Message::user("<system-reminder>Mind the to-do list.</system-reminder>");
    let mut messages = vec![Message::user("Build every part")];
    messages.extend(
        busywork(30)
            .chunks(2)
            .flat_map(|round| [round, std::slice::from_ref(&reminder)].concat()),
    );
    for settings in every_strategy(1_000) {
        assert!(
            fit(settings, &messages).messages[0]
                .text()
                .ends_with("Build every part")
        );
    }
}

#[test]
fn a_system_message_after_an_oversized_request_gets_the_same_error() {
    let messages = [Message::user(log(100)), Message::system("Be brief.")];
    for settings in every_strategy(120) {
        assert!(matches!(
            fitter(settings, &messages).fit(),
            Err(Error::BudgetTooSmall { .. })
        ));
    }
}

#[test]
fn a_history_that_is_over_only_by_its_old_thinking_loses_only_that() {
    let thought = json!({"type": "thinking", "thinking": log(60), "signature": "sig"});
    let messages = parsed(&json!({"model": "m", "max_tokens": 9, "messages": [
        {"role": "user", "content": "Why?"},
        {"role": "assistant", "content": [thought, {"type": "text", "text": "Because."}]},
        {"role": "user", "content": "And then?"},
    ]}));
    for name in ["truncate", "window", "mask", "managed"] {
        let settings = Settings::new(300).with_strategy(strategy::by_name(name).unwrap());
        let context = fit(settings, &messages);
        let texts = Vec::from_iter(context.messages.iter().map(Message::text));
        assert_eq!(texts, ["Why?", "Because.", "And then?"], "{name}");
        assert_eq!(context.receipt.thinking.removed, 1);
    }
}

#[test]
fn what_is_left_out_beside_free_tokens_says_why_they_are_not_used() {
    let long = Message::assistant("word ".repeat(2_000));
    let messages = [
        small_talk(40),
        vec![Message::user("Go on."), long],
        small_talk(2),
    ]
    .concat();
    let reason = |name: &str, budget: usize| {
        let settings = Settings::new(budget).with_strategy(strategy::by_name(name).unwrap());
        let receipt = fit(settings, &messages).receipt;
        assert!(receipt.budget - receipt.tokens > 100, "{name}");
        let mut stretches = receipt.messages.iter();
        stretches
            .find(|stretch| stretch.fate == Fate::LeftOut)
            .unwrap()
            .why
    };
    for (name, budget, words) in [
        ("truncate", 1_500, "larger than the room that is free"),
        (
            "window",
            9_000,
            "older than the turns that this strategy keeps",
        ),
        (
            "none",
            1_500,
            "older than the turns that this strategy keeps",
        ),
        (
            "managed",
            1_500,
            "left room free for recall and for the next turns",
        ),
    ] {
        let reason = reason(name, budget);
        assert!(reason.contains(words), "{name}: {reason}");
    }
}
