//! `ctxmem fit` with no model.

use serde_json::{Value, json};

use crate::{Desk, Ran, chat};

#[test]
fn the_context_goes_to_standard_output_and_the_report_to_standard_error() {
    let desk = Desk::new();
    let ran = Ran::of(
        &mut desk.command("fit - --budget 600 --query quince? --receipt r.json"),
        &chat().to_string(),
    );
    let context = ran.json();
    assert_eq!(context[0], chat()[0]);
    assert!(ran.out.contains("Never suggest pesticides.") && ran.out.contains("by the north wall"));
    assert!(
        !ran.out.contains("timestamp") && ran.err.starts_with("managed: "),
        "{}",
        ran.err
    );

    desk.write("fitted.json", &ran.out);
    let receipt: Value = serde_json::from_str(&desk.read("r.json")).unwrap();
    assert_eq!(
        desk.run("count fitted.json --json").json()["total"],
        receipt["tokens"]
    );
    assert!(receipt["tokens"].as_u64().unwrap() <= 600);
}

#[test]
fn queries_give_one_context_a_line_each_as_query_would() {
    let desk = Desk::new();
    let queries = ["quince?", &"beans,".repeat(90), "豆子呢？"];
    desk.write(
        "q.txt",
        format!(
            "\u{feff}{}\r\n\r\n{}\r\n{}",
            json!(queries[0]),
            json!(queries[1]),
            json!(queries[2])
        ),
    );
    let ran = desk.run("fit chat.json -b 600 --queries q.txt");
    let together: Vec<Value> = ran
        .out
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect();
    assert_eq!(
        together,
        queries.map(|query| desk
            .run(&format!("fit chat.json -b 600 --query {query}"))
            .json())
    );
}

#[test]
fn each_format_comes_out_in_its_own_shape() {
    let desk = Desk::new();
    let talk: Vec<Value> = chat().as_array().unwrap()[1..].to_vec();
    desk.write(
        "lines.jsonl",
        talk.iter()
            .map(|message| format!("{message}\n"))
            .collect::<String>(),
    );
    let lines = desk.run("fit lines.jsonl -b 500").out;
    assert!(
        lines.lines().count() > 1
            && lines
                .lines()
                .all(|line| serde_json::from_str::<Value>(line).unwrap().is_object())
    );

    let tools =
        json!([{"name": "dig", "description": "Digs.", "input_schema": {"type": "object"}}]);
    let bodies = [
        (
            "messages",
            json!({"model": "gpt-4o", "messages": talk, "x_own": 1}),
        ),
        (
            "input",
            json!({"model": "gpt-5", "instructions": "Garden.", "input": talk, "x_own": 1}),
        ),
        (
            "messages",
            json!({"model": "claude-next", "max_tokens": 9, "system": "Garden.", "tools": tools, "messages": talk}),
        ),
    ];
    for (list, mut body) in bodies {
        desk.write("body.json", body.to_string());
        let mut fitted = desk.run("fit body.json -b 2000").json();
        let kept = fitted[list].take();
        assert!(
            kept.as_array().unwrap().len() < talk.len()
                && kept.to_string().contains("Never suggest pesticides.")
        );
        body[list].take();
        assert_eq!(fitted, body);
    }
}

#[test]
fn an_open_turn_with_signed_thinking_gets_the_providers_remedy() {
    let desk = Desk::new();
    let thought = json!({"type": "thinking", "thinking": "Dig first.", "signature": "c2ln"});
    let mut messages: Vec<Value> = chat().as_array().unwrap()[1..].to_vec();
    messages.extend([
        json!({"role": "user", "content": "Dig."}),
        json!({"role": "assistant", "content": [thought, {"type": "tool_use", "id": "t", "name": "dig", "input": {}}]}),
        json!({"role": "user", "content": [{"type": "tool_result", "tool_use_id": "t", "content": "dug"}]}),
    ]);
    desk.write(
        "body.json",
        json!({"model": "claude-opus-5-5", "max_tokens": 9, "messages": messages}).to_string(),
    );
    let ran = desk.run("fit body.json -b 1500 --quiet");
    assert_eq!(
        ran.json()["thinking"]["block_binding"]["prefix_mismatch_behavior"],
        "drop_block"
    );
    assert!(
        ran.out.contains("c2ln") && ran.err.contains("anthropic-beta: thinking-binding"),
        "{}",
        ran.err
    );
}

#[test]
fn a_window_with_a_reserve_is_another_way_to_give_the_budget() {
    let desk = Desk::new();
    assert!(
        desk.run("fit chat.json --window 1k")
            .err
            .contains(" of 880 tokens")
    );
    assert!(
        desk.run("fit chat.json --window 1000 --reserve 300")
            .err
            .contains(" of 700 tokens")
    );
}

#[test]
fn state_and_pins_are_read_as_people_save_them() {
    let desk = Desk::new();
    let utf16: Vec<u8> = "\u{feff}# 目标\r\n种豆\r\n"
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    desk.write("state.md", utf16);
    let context = desk
        .run("fit chat.json -b 300 -s truncate --state state.md --pin 3")
        .json();
    let front = context[1]["content"].as_str().unwrap();
    assert!(
        front.contains("# 目标\n种豆\n") && front.contains(chat()[2]["content"].as_str().unwrap()),
        "{front}"
    );
}

#[test]
fn a_mistake_is_named_and_nothing_is_printed_or_overwritten() {
    let desk = Desk::new();
    desk.write("q.txt", "\"fine\"\nnot quoted\n");
    desk.write("table.toml", "[tools]\nbash = 'burn'");
    desk.write("broken.json", "[{\"role\": \"user\",\n \"content\": }]");
    for (flags, cause) in [
        ("chat.json -b 5", "budget 5 is too small"),
        ("chat.json -b 500 -s buffer", "over the budget of 500"),
        ("chat.json -b 500 -s best", "choose none, buffer"),
        ("chat.json", "--budget"),
        ("absent.json -b 500", "cannot read absent.json"),
        ("broken.json -b 500", "line 2"),
        ("chat.json -b 500 --queries q.txt", "q.txt, line 2"),
        ("chat.json -b 500 --shelf-life table.toml", "line 2"),
        ("chat.json -b 500 --pin 999", "cannot pin message 999"),
        ("chat.json -b 500 --compact-at 80", "compact-at is 80"),
        (
            "chat.json -b 500 --shares recall=0.9,facts=0.9",
            "add up to at most",
        ),
        ("chat.json -b 500 --tokenizer gpt", "o200k_base"),
        ("chat.json -b 500 --prompt brief", "keep-list"),
        (
            "chat.json -b 500 --turns 3",
            "turns is for the window strategy",
        ),
        ("chat.json -b 500 --receipt ./chat.json", "would overwrite"),
    ] {
        let ran = desk.run(&format!("fit {flags}"));
        assert!(
            !ran.ok && ran.out.is_empty() && ran.err.contains(cause),
            "{flags}: {}",
            ran.err
        );
    }
    assert_eq!(desk.read("chat.json"), chat().to_string());
}

#[test]
fn a_closed_pipe_is_no_error() {
    let desk = Desk::new();
    desk.write("q.txt", "\"beans?\"\n".repeat(500));
    let mut child = desk
        .command("fit chat.json -b 9000 --quiet --queries q.txt")
        .spawn()
        .unwrap();
    drop(child.stdout.take());
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success() && output.stderr.is_empty());
}
