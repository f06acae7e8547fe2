//! `expand`, `count` and `compare`, and the samples that the README uses.

use serde_json::{Value, json};

use crate::{Desk, Ran, chat};

#[test]
fn expand_prints_the_exact_original() {
    let desk = Desk::new();
    assert_eq!(
        json!(desk.run("expand chat.json m3").out),
        chat()[2]["content"]
    );

    desk.run("fit chat.json -b 400 --receipt r.json");
    let receipt: Value = serde_json::from_str(&desk.read("r.json")).unwrap();
    let handle = receipt["messages"][1]["handle"].as_str().unwrap();
    let originals = desk
        .run(&format!("expand chat.json {handle} --json"))
        .json();
    assert_eq!(
        originals.as_array().unwrap()[..2],
        chat().as_array().unwrap()[1..3]
    );

    desk.write(
        "other.json",
        chat().to_string().replace("my garden", "my roof"),
    );
    assert!(
        desk.run(&format!("expand other.json {handle}"))
            .err
            .contains("belongs to another conversation")
    );
}

#[test]
fn count_shows_where_the_tokens_go() {
    let desk = Desk::new();
    let body = json!({
        "model": "gpt-4",
        "tools": [{"type": "function", "function": {"name": "weather", "description": "The forecast."}}],
        "messages": [
            {"role": "user", "content": [
                {"type": "text", "text": "这里会下雨吗？"},
                {"type": "image_url", "image_url": {"url": "https://example.com/sky.png", "detail": "low"}},
            ]},
            {"role": "assistant", "tool_calls": [{"id": "a", "type": "function", "function": {"name": "weather", "arguments": "{}"}}]},
            {"role": "tool", "tool_call_id": "a", "content": "Rain from noon."},
        ],
    });
    desk.write("body.json", body.to_string());
    insta::assert_snapshot!(desk.run("count body.json").out);
    assert!(
        desk.run("count body.json --model claude-next")
            .out
            .contains("estimated with a")
    );
    assert_eq!(
        desk.run("count body.json --tokenizer o200k_base --json")
            .json()["tokenizer"],
        "o200k_base"
    );
}

#[test]
fn the_readme_shows_the_first_commands_output_whole() {
    let sample = concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/../../data/samples/orders-bug.json"
    );
    let ran = Ran::of(Desk::new().command("compare --budget 2000").arg(sample), "");
    let shown = format!("```text\n{}```", ran.ok());
    assert!(
        include_str!("../../../../README.md").contains(&shown),
        "{shown}"
    );
}

#[test]
fn completions_know_commands_and_flags() {
    let desk = Desk::new();
    for shell in ["bash", "zsh", "fish", "PowerShell"] {
        let script = desk.run(&format!("completions {shell}")).ok();
        assert!(
            script.contains("handoff") && script.contains("budget"),
            "{shell}"
        );
    }
    assert!(desk.run("completions csh").err.contains("bash"));
}

#[test]
fn the_help_of_every_command_has_an_example() {
    let desk = Desk::new();
    let help = desk.run("--help").ok();
    let listed = help.lines().skip_while(|line| *line != "Commands:").skip(1);
    let names: Vec<&str> = listed
        .take_while(|line| !line.is_empty())
        .filter_map(|line| line.strip_prefix("  ")?.split(' ').next())
        .filter(|name| !["", "help"].contains(name))
        .collect();
    assert!(names.contains(&"fit") && help.contains("Examples:"));
    for name in names {
        let help = desk.run(&format!("{name} --help")).ok();
        let mentions = help.matches(&format!("ctxmem {name}")).count();
        assert!(mentions > 1, "only the usage line names `{name}`");
    }
}

#[test]
fn others_write_while_an_import_waits_for_its_input() {
    use std::io::Write;

    let desk = Desk::new();
    desk.run("conv import chat.json --user ana --db source.db")
        .ok();
    let export = desk.run("export --db source.db").ok();
    let mut import = desk.command("import - --db test.db").spawn().unwrap();
    let mut input = import.stdin.take().unwrap();
    // More than a pipe holds, so the import is reading by the time this returns.
    input.write_all(&vec![b'\n'; 2 << 20]).unwrap();

    desk.run_stored("conv import chat.json --user bo").ok();
    input.write_all(export.as_bytes()).unwrap();
    drop(input);
    assert_eq!(
        import.wait_with_output().unwrap().stdout,
        b"imported 1 user\n"
    );
}

#[test]
fn every_reader_of_a_transcript_or_an_archive_refuses_too_many_values() {
    let desk = Desk::new();
    let zeros = "0,".repeat(ctxmem_message::limits::MAX_VALUES);
    desk.write("many.json", format!("[{zeros}0]"));
    desk.write(
        "archive.json",
        format!(r#"{{"ctxmem_conversation": 1, "messages": [{zeros}0]}}"#),
    );
    for line in [
        "fit many.json --budget 500",
        "conv import archive.json",
        "mem import many.json",
    ] {
        let refusal = desk.run_stored(line).err;
        assert!(
            refusal.contains("over the limit of 5000000 JSON values"),
            "{line}: {refusal}"
        );
    }
}
