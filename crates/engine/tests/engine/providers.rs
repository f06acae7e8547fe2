//! Fitted requests keep to each provider's rules, with every strategy and wherever the cut falls.

use ctxmem_context::{Fitter, Settings, strategy};
use ctxmem_engine::render;
use ctxmem_message::{Transcript, order};
use serde_json::{Value, json};

const TURNS: usize = 30;

fn prose(n: usize) -> String {
    format!("The water at station {n} was clear, and the reeds along the bank had grown back. ")
        .repeat(3)
}

fn said(role: &str, content: impl Into<Value>) -> Value {
    json!({"role": role, "content": content.into()})
}

fn fit(body: &Value, settings: Settings) -> Value {
    let transcript = Transcript::parse(body.to_string().as_bytes()).unwrap();
    let mut fitter = Fitter::new(settings);
    fitter.extend(transcript.messages().iter().cloned());
    let context = fitter.fit().unwrap();
    let fitted = render(&transcript, &context).request.into_value();
    let again = Transcript::parse(fitted.to_string().as_bytes()).unwrap();
    assert_eq!(
        order::check(again.messages(), again.dialect()),
        Ok(()),
        "{fitted}"
    );
    fitted
}

/// The request as each strategy cuts it to several budgets. With room, it must come out unchanged.
fn cuts(body: &Value) -> Vec<Value> {
    assert_eq!(&fit(body, Settings::new(100_000)), body);
    let mut cuts = Vec::new();
    for strategy in strategy::all()
        .iter()
        .filter(|strategy| strategy.name() != "buffer")
    {
        for budget in [1_300, 1_345, 1_390, 1_435, 1_480] {
            let fitted = fit(body, Settings::new(budget).with_strategy(strategy.clone()));
            assert_ne!(&fitted, body);
            cuts.push(fitted);
        }
    }
    cuts
}

fn entries(body: &Value) -> &[Value] {
    let list = body.get("messages").unwrap_or(&body["input"]);
    list.as_array().unwrap()
}

fn count(body: &Value, text: &str) -> usize {
    body.to_string().matches(text).count()
}

/// Turns of one thought and one call each. The last is still open.
fn thinking_turns(model: &str) -> Value {
    let mut messages = Vec::new();
    for n in 0..TURNS {
        let id = format!("t{n}");
        let thought = json!({"type": "thinking", "thinking": "Hm.", "signature": "c2ln"});
        let call = json!({"type": "tool_use", "id": id, "name": "look", "input": {}});
        let result = json!({"type": "tool_result", "tool_use_id": id, "content": "ok"});
        messages.extend([
            said("user", prose(n)),
            said("assistant", json!([thought, call])),
            said("user", json!([result])),
            said("assistant", "Seen."),
        ]);
    }
    messages.pop();
    json!({"model": model, "max_tokens": 99, "messages": messages})
}

#[test]
fn stale_thinking_is_removed_where_the_request_cannot_have_it_dropped() {
    for (model, thinking, is_dropped) in [
        ("claude-sonnet-5-5", Some("between_tools"), false),
        ("claude-opus-5", Some("disabled"), false),
        ("claude-haiku-4-5", None, false),
        ("claude-opus-5-6", None, true),
        ("claude-opus-5-6", Some("adaptive"), true),
    ] {
        let mut body = thinking_turns(model);
        if let Some(kind) = thinking {
            body["thinking"] = json!({"type": kind});
        }
        let fitted = fit(&body, Settings::new(1_300));
        let dropping = json!({"type": "adaptive", "block_binding": {"prefix_mismatch_behavior": "drop_block"}});
        let expected = if is_dropped {
            &dropping
        } else {
            &body["thinking"]
        };
        assert_eq!(&fitted["thinking"], expected, "{model}");
        assert_eq!(count(&fitted, "c2ln"), usize::from(is_dropped), "{model}");
    }
}

#[test]
fn deepseek_gets_back_the_thinking_of_every_call_that_stays() {
    for fitted in cuts(&thinking_turns("deepseek-v4-pro")) {
        assert_eq!(count(&fitted, "c2ln"), count(&fitted, "\"tool_use\""));
        assert_eq!(fitted.get("thinking"), None);
    }
}

#[test]
fn system_messages_stay_as_long_as_they_apply_and_stand_before_a_reply() {
    let effort = json!({"role": "system", "output_config": {"effort": "low"}});
    let rule = said("system", "Answer in French.");
    let reminder = |n: usize| {
        let text = format!("Reminder {n}: {}", "mind the heron. ".repeat(20));
        json!({"role": "system", "clear_at": "next_user_message", "content": text})
    };
    let mut messages = Vec::new();
    for n in 0..TURNS {
        messages.push(said(
            "user",
            format!("{n}. What about the heron? {}", prose(n)),
        ));
        if n == 3 {
            messages.extend([rule.clone(), effort.clone()]);
        }
        messages.extend([reminder(n), said("assistant", "Seen.")]);
    }
    messages.pop();
    for fitted in cuts(&json!({"system": "Be brief.", "messages": messages})) {
        let messages = entries(&fitted);
        assert!(messages.contains(&rule) && messages.contains(&effort));
        assert_eq!(messages.last(), Some(&reminder(TURNS - 1)));
        assert_eq!(messages[0]["role"], "user");
        let whole = (0..TURNS)
            .filter(|&n| messages.contains(&reminder(n)))
            .count();
        assert!(whole < TURNS / 2);
        assert_eq!(count(&fitted, "clear_at"), whole);
        assert_eq!(count(&fitted, "mind the heron"), 20 * whole);
        for pair in messages.windows(2) {
            let roles = [&pair[0]["role"], &pair[1]["role"]];
            assert!(
                roles != ["system", "user"] && roles != ["assistant", "system"],
                "{fitted}"
            );
        }
    }
}

#[test]
fn anthropics_own_summary_stays_first() {
    let summary = said(
        "assistant",
        json!([{"type": "compaction", "content": "We met.", "signature": "c2ln"}]),
    );
    let mut body = thinking_turns("claude-opus-5-6");
    body["messages"]
        .as_array_mut()
        .unwrap()
        .insert(0, summary.clone());
    for fitted in cuts(&body) {
        assert_eq!(entries(&fitted)[0], summary);
    }
}

/// A Responses request whose turns each hold a question, these items and an answer.
fn responses(items: impl Fn(usize) -> Vec<Value>) -> Value {
    let mut input = Vec::new();
    for n in 0..TURNS {
        input.push(said("user", prose(n)));
        input.extend(items(n));
        input.push(said("assistant", "Seen."));
    }
    input.push(said("user", "And overall?"));
    json!({"model": "gpt-5.6", "input": input})
}

fn call(id: &str) -> Value {
    json!({"type": "function_call", "call_id": id, "name": "look", "arguments": "{}"})
}

fn output(id: &str, text: &str) -> Value {
    json!({"type": "function_call_output", "call_id": id, "output": text})
}

/// Checks that each turn's items are all there, unchanged and in order, or all gone.
fn assert_stay_together(items: impl Fn(usize) -> Vec<Value>) {
    let mut body = responses(&items);
    // Within one turn, a cut can fall between any two groups.
    let input = body["input"].as_array_mut().unwrap();
    let long_turn = (TURNS..2 * TURNS).flat_map(|n| [vec![call("x"), output("x", "ok")], items(n)]);
    input.extend(long_turn.flatten());
    for fitted in cuts(&body) {
        let (input, mut kept) = (entries(&fitted), 0);
        for items in (0..2 * TURNS).map(&items) {
            if items.iter().any(|item| input.contains(item)) {
                assert!(
                    input.windows(items.len()).any(|run| run == items),
                    "{fitted}"
                );
                kept += 1;
            }
        }
        assert!(kept > 0);
        assert_eq!(count(&fitted, "no result was recorded"), 0);
    }
}

#[test]
fn a_program_stays_with_its_calls_and_its_output() {
    assert_stay_together(|n| {
        let program = format!("p{n}");
        let mut items = vec![
            json!({"type": "program", "call_id": program, "code": "run()", "fingerprint": "f"}),
        ];
        for id in [format!("a{n}"), format!("b{n}")] {
            let mut call = call(&id);
            call["caller"] = json!({"type": "program", "caller_id": program});
            items.extend([call, output(&id, "7")]);
        }
        items.push(json!({"type": "program_output", "call_id": program, "result": "14"}));
        items
    });
}

#[test]
fn an_output_stays_with_the_reference_that_stands_for_its_call() {
    assert_stay_together(|n| {
        vec![
            json!({"id": format!("fc_{n}")}),
            output(&format!("c{n}"), "7"),
        ]
    });
}

#[test]
fn unknown_items_pass_through_among_the_calls_and_their_outputs() {
    assert_stay_together(|n| {
        let (a, b) = (format!("a{n}"), format!("b{n}"));
        vec![
            json!({"type": "tide_call", "call_id": format!("t{n}")}),
            call(&a),
            call(&b),
            output(&a, "7"),
            json!({"type": "tide_table", "id": format!("u{n}")}),
            output(&b, "8"),
            json!({"type": "moon_call_output", "call_id": format!("m{n}"), "output": "full"}),
        ]
    });
}

#[test]
fn the_settings_and_the_summary_in_force_outlive_a_compaction() {
    let effort = |level| json!({"type": "configuration_update", "reasoning": {"effort": level}});
    let adds = |name| json!({"type": "configuration_update", "tools": {"add": [{"type": "function", "name": name}]}});
    let summary = json!({"type": "compaction", "encrypted_content": "QUJD"});
    let standing = [summary, effort("low"), adds("a"), adds("b"), effort("high")];
    let body = responses(|n| Vec::from_iter(standing.get(n).cloned()));
    for fitted in cuts(&body) {
        let input = entries(&fitted);
        let kept = input
            .iter()
            .filter(|item| standing.contains(item) && **item != standing[1]);
        assert!(kept.eq([0, 2, 3, 4].map(|n| &standing[n])), "{fitted}");
        let is_update = |item: &Value| item["type"] == "configuration_update";
        assert!(
            !input.windows(2).any(|pair| pair.iter().all(is_update)),
            "{fitted}"
        );
    }
    assert_eq!(count(&fit(&body, Settings::new(600)), "\"low\""), 0);
}

/// A request that ends with the result of the asynchronous call of turn `started`.
fn with_late_result(started: usize) -> Value {
    let mut slow = call("slow");
    slow["async"] = true.into();
    let mut body = responses(|n| Vec::from_iter((n == started).then(|| slow.clone())));
    body["input"]
        .as_array_mut()
        .unwrap()
        .push(output("slow", "build 4711 passed"));
    body
}

#[test]
fn an_asynchronous_result_reaches_the_model_with_or_without_its_call() {
    for started in [2, TURNS - 1] {
        for fitted in cuts(&with_late_result(started)) {
            let last = entries(&fitted).last().unwrap();
            assert_eq!(count(last, "build 4711 passed"), 1);
            let has_call = count(&fitted, "\"async\"");
            assert_eq!(count(&fitted, "function_call_output"), has_call);
            assert_eq!(count(last, "<ctxmem "), 1 - has_call);
        }
    }
}

#[test]
fn the_shelf_life_of_a_tool_holds_for_its_late_result() {
    let isolating =
        Settings::new(100_000).with_shelf_life("[tools]\nlook = 'isolate'".parse().unwrap());
    let fitted = fit(&with_late_result(2), isolating);
    assert_eq!(
        (
            count(&fitted, "4711"),
            count(&fitted, "function_call_output")
        ),
        (0, 1)
    );
}

#[test]
fn a_running_anthropic_call_gets_its_later_result() {
    let mut body = thinking_turns("claude-opus-5-6");
    body["messages"][2]["content"][0]["status"] = "running".into();
    let late = json!({"type": "tool_result", "tool_use_id": "t0", "content": "build 4711 passed"});
    let last = body["messages"].as_array_mut().unwrap().last_mut().unwrap();
    last["content"].as_array_mut().unwrap().insert(0, late);
    for fitted in cuts(&body) {
        let last = entries(&fitted).last().unwrap();
        assert_eq!(count(last, "build 4711 passed"), 1);
        assert_eq!(last["content"][0]["type"], "tool_result");
    }
}
