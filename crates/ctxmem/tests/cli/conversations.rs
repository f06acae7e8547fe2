//! `conv` and `handoff`.

use crate::Desk;

fn imported() -> Desk {
    let desk = Desk::new();
    assert!(
        desk.run_stored("conv import chat.json")
            .ok()
            .starts_with("imported chat: 243 messages")
    );
    desk
}

#[test]
fn an_export_is_what_was_imported_and_a_handle_from_fit_expands_from_the_store() {
    let desk = imported();
    assert_eq!(desk.run_stored("conv export chat").json(), crate::chat());
    let stored = desk
        .run_stored("conv context chat -b 700 --no-memory --json")
        .json();
    assert_eq!(stored["messages"], desk.run("fit chat.json -b 700").json());

    let handle = stored["receipt"]["messages"][1]["handle"].as_str().unwrap();
    let original = desk.run(&format!("expand chat.json {handle}")).ok();
    assert_eq!(
        desk.run_stored(&format!("conv expand chat {handle}")).ok(),
        original
    );
    let found = desk.run_stored("conv search quince").ok();
    let quince = desk
        .run_stored(&format!("conv expand {}", found.split(' ').next().unwrap()))
        .ok();
    assert_eq!(
        quince,
        "The quince stands by the north wall.\r\n  It is old. "
    );
}

#[test]
fn going_back_and_forking_lose_nothing() {
    let desk = imported();
    for line in [
        "conv checkpoint chat before",
        "chat -c chat -m Tulips?",
        "conv fork chat before --into other",
        "conv back chat before",
    ] {
        desk.run_stored(line).ok();
    }
    let listed = desk.run_stored("conv list --json").json();
    let size = |info: &serde_json::Value| {
        format!("{} {}", info["name"].as_str().unwrap(), info["messages"])
    };
    let mut sizes: Vec<String> = listed.as_array().unwrap().iter().map(size).collect();
    sizes.sort();
    assert_eq!(sizes, ["chat 243", "chat.1 245", "other 243"]);

    desk.run_stored("conv delete other").ok();
    for line in [
        "conv show other",
        "conv show chat -u someone",
        "conv back chat never",
        "conv import chat.json",
    ] {
        let ran = desk.run_stored(line);
        assert!(
            !ran.ok && ran.err.starts_with("error: "),
            "{line}: {}",
            ran.err
        );
    }
}

#[test]
fn an_archive_moves_the_state_and_what_was_put_aside_to_another_database() {
    let desk = imported();
    desk.write("STATE.md", "# Goal\nBeans everywhere.\n");
    desk.run_stored("conv state chat --set STATE.md").ok();
    for content in ["one\ntwo\n", "one\n2\n"] {
        desk.write("beds.txt", content);
        desk.run_stored("conv aside chat ./beds.txt").ok();
    }
    assert!(
        desk.run_stored("conv export chat")
            .err
            .contains("--format archive")
    );
    desk.write(
        "moved.json",
        desk.run_stored("conv export chat --format archive").ok(),
    );

    desk.run("conv import moved.json --db other.db").ok();
    assert_eq!(
        desk.run("conv state chat --db other.db --json").json()["goal"][0],
        "Beans everywhere."
    );
    let old = desk.run("conv expand chat a1.v1 --lines 2 --db other.db");
    assert!(
        old.err.contains("an older version of beds.txt"),
        "{}",
        old.err
    );
    assert_eq!(old.ok(), "2: two\n");
}

#[test]
fn a_hand_off_comes_from_a_file_or_from_the_store_and_starts_the_next_conversation() {
    let desk = imported();
    let state = desk.run("handoff chat.json -b 300").ok();
    let first = " user: Plan my garden with me. Never suggest pesticides.";
    assert!(state.lines().nth(1).unwrap().ends_with(first), "{state}");
    let stored = desk.run_stored("handoff chat -b 300 --into next").ok();
    assert_eq!(stored.lines().nth(1), state.lines().nth(1));
    assert!(stored.contains("put chat/ before it"), "{stored}");
    assert!(
        desk.run_stored("conv context next --query Hello")
            .ok()
            .contains("Never suggest pesticides.")
    );
}

#[test]
fn a_brief_is_refused_or_run() {
    let desk = imported();
    desk.write(
        "brief.toml",
        "goal = 'Where is the quince?'\nscope = 'm1-10'\n",
    );
    let refused = desk.run_stored("conv delegate chat brief.toml");
    assert!(
        !refused.ok
            && refused
                .err
                .contains("no output_schema, no evidence, no stop"),
        "{}",
        refused.err
    );
    desk.write(
        "brief.toml",
        desk.read("brief.toml")
            + "evidence = 'a quote'\nstop = 'at once'\noutput_schema.type = 'string'\n",
    );
    let done = desk
        .run_stored("conv delegate chat brief.toml --json")
        .json();
    assert!(done["conclusion"].as_str().unwrap().contains("north wall"));
    assert!(done["sources"][0].as_str().unwrap().starts_with("m3."));
}
