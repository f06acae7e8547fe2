//! What a context tells of earlier tool work.

use ctxmem_context::{FactKind, Message, Settings};
use ctxmem_message::ToolCall;
use serde_json::json;

use crate::conversations::*;

const REFUSAL: &str = "The user doesn't want to proceed with this tool use. The tool use was rejected (eg. if it \
    was a file edit, the new_string was NOT written to the file). To tell you how to proceed, the user said:\n";

fn said(request: &str, outcome: &str) -> Vec<Message> {
    vec![Message::user(request), Message::assistant(outcome)]
}

fn bash(command: &str, output: &str) -> Vec<Message> {
    round(1, "Bash", &json!({"command": command}), output).into()
}

fn edit(path: &str, result: &str) -> Vec<Message> {
    round(2, "Edit", &json!({"file_path": path}), result).into()
}

/// Reading that buries all before it.
fn reading(rounds: usize) -> Vec<Message> {
    let one = |n| round(n, "Read", &json!({"file_path": "/shop/big.log"}), &log(60));
    (0..rounds).flat_map(one).collect()
}

fn session() -> Vec<Message> {
    let tasks = json!({"todos": [{"content": "Add the lock", "status": "completed"}, {"content": "Write the changelog", "status": "pending"}]});
    [
        said("carts lose items, have a look", "The cache evicts them."),
        said(
            "it happens with the cache off too",
            "Two tabs overwrite each other.\n\n1. Lock the row.\n2. Merge on save.\n\nWhich?",
        ),
        vec![Message::user("1")],
        edit("/shop/gen/cart.rs", &format!("{REFUSAL}that is generated")),
        bash("cargo test", "Exit code 101\ntest two_tabs ... FAILED"),
        edit("/shop/src/cart.rs", "ok"),
        bash("cargo test", "ok"),
        bash(
            "git add src/cart.rs && git commit -m 'Lock the cart'",
            "[carts 9c1d2e3] Lock the cart",
        ),
        round(3, "TodoWrite", &tasks, "ok").into(),
        round(
            4,
            "file_ticket",
            &json!({"title": "Old carts"}),
            r#"{"ticket": {"id": "SHOP-417"}}"#,
        )
        .into(),
        vec![
            Message::assistant("The row is locked now."),
            Message::user("lint it"),
        ],
        bash("cargo clippy | tail", "error: unused variable `tab`"),
        reading(30),
    ]
    .concat()
}

#[test]
fn the_log_and_the_state_tell_where_the_work_stands() {
    let context = fit(Settings::new(2_000), &session());
    insta::assert_snapshot!(context.messages[0].text());
    let seen = text(&context);
    assert!(!seen.contains("two_tabs"));
    for fact in &context.receipt.facts {
        let first = fact.text.lines().next().unwrap_or_default();
        assert!(seen.contains(first), "{fact:?} was not sent");
    }
}

#[test]
fn under_pressure_outcomes_go_before_requests_and_the_oldest_first() {
    let turns = (0..12).flat_map(|n| {
        said(
            &format!("now handle case {n} as well"),
            &format!("Case {n} is handled. {}", "It took some care. ".repeat(20)),
        )
    });
    let messages = [
        turns.collect(),
        vec![Message::user(
            "and tidy everything up before the release goes out to the first customers tomorrow",
        )],
        reading(30),
    ]
    .concat();
    let mut sizes = Vec::new();
    for budget in [700, 900, 1_400, 4_000] {
        let seen = text(&fit(Settings::new(budget), &messages));
        assert!(
            (0..12).all(|n| seen.contains(&format!("user: now handle case {n} as well"))),
            "{seen}"
        );
        let outcomes: Vec<bool> = (0..12)
            .map(|n| seen.contains(&format!("Case {n} is handled.")))
            .collect();
        assert!(outcomes.is_sorted() && outcomes[11], "{seen}");
        sizes.push(outcomes.iter().filter(|shown| **shown).count());
    }
    assert!(sizes[0] < 12 && sizes[3] == 12, "{sizes:?}");
}

#[test]
fn an_approved_plan_stands_whole_until_its_tasks_are_done() {
    let steps: Vec<String> = (1..=12)
        .map(|n| format!("{n}. Move table t{n}. Check its row count afterwards."))
        .collect();
    let tasks = |status| json!({"todos": [{"content": "Move the tables", "status": status}]});
    let seen = |status| {
        let messages = [
            vec![Message::user("plan the move")],
            round(
                1,
                "ExitPlanMode",
                &json!({"plan": steps.join("\n")}),
                "User has approved your plan.",
            )
            .into(),
            round(2, "TodoWrite", &tasks(status), "ok").into(),
            vec![
                Message::assistant("So far so good."),
                Message::user("go on"),
            ],
            reading(30),
        ];
        text(&fit(Settings::new(2_000), &messages.concat()))
    };
    assert!(seen("in_progress").contains(&steps.join("\n  ")));
    assert!(!seen("completed").contains(&steps[10]));
}

#[test]
fn recalled_output_that_an_edit_outdated_is_left_out_or_marked() {
    let asked = |later: Vec<Message>| {
        let messages = [
            vec![Message::user("look around")],
            round(
                1,
                "Read",
                &json!({"file_path": "/shop/tax.toml"}),
                "zanzibar_rate = 17",
            )
            .into(),
            bash("./quote", "zanzibar total 117"),
            later,
            reading(30),
            said("thanks", "Gladly."),
            vec![Message::user("zanzibar rate and total?")],
        ];
        text(&fit(Settings::new(3_000), &messages.concat()))
    };
    let before = asked(Vec::new());
    assert!(
        before.contains("tool Read /shop/tax.toml [m3.") && before.contains("zanzibar_rate = 17"),
        "{before}"
    );
    assert!(!before.contains("before later edits"));
    let after = asked(edit("/shop/tax.toml", "ok"));
    assert!(!after.contains("zanzibar_rate = 17"), "{after}");
    assert!(
        after.contains("(before later edits): zanzibar total 117"),
        "{after}"
    );
}

#[test]
fn the_table_can_say_what_a_tool_does() {
    let messages = [
        vec![Message::user("save it")],
        round(1, "store_doc", &json!({"path": "plan.md"}), "ok").into(),
        reading(30),
    ];
    let files = |table: &str| {
        let context = fit(
            Settings::new(2_000).with_shelf_life(table.parse().unwrap()),
            &messages.concat(),
        );
        let files = context
            .receipt
            .facts
            .into_iter()
            .filter(|fact| fact.kind == FactKind::File);
        files.map(|fact| fact.text).collect::<Vec<_>>()
    };
    assert_eq!(files(""), [""; 0]);
    assert_eq!(files("[effects]\nstore_doc = 'edit'"), ["plan.md"]);
}

#[test]
fn a_refit_carries_the_work_on_and_drops_a_check_that_is_run_again() {
    let once = fit(Settings::new(2_000), &session()).messages;
    let later = [
        edit("/shop/src/tab.rs", "ok"),
        bash("cargo clippy", "Finished"),
        reading(30),
    ];
    let seen = text(&fit(Settings::new(2_000), &[once, later.concat()].concat()));
    for kept in [
        "user: it happens with the cache off too",
        "with: that is generated",
        "SHOP-417",
        "9c1d2e3",
        "src/cart.rs",
        "tab.rs",
    ] {
        assert!(seen.contains(kept), "{kept}:\n{seen}");
    }
    assert!(!seen.contains("unused variable"), "{seen}");
}

#[test]
fn twenty_thousand_parallel_calls_find_their_results_in_any_order() {
    let ids = || (0..20_000).map(|n| format!("c{n}"));
    let calls = ids().map(|id| ToolCall::new(id, "ping", "{}")).collect();
    let mut messages = vec![
        Message::user("ping them all"),
        Message::assistant("").with_tool_calls(calls),
    ];
    messages.extend(ids().rev().map(|id| Message::tool_result(id, "pong")));
    messages.extend([
        Message::assistant("All answered."),
        Message::user("Thanks."),
    ]);
    let context = fit(Settings::new(2_000), &messages);
    assert!(context.receipt.repairs.is_empty() && text(&context).contains("user: ping them all"));
}
