//! `mem` and `stats`.

use serde_json::Value;

use crate::Desk;

fn texts(list: &Value) -> Vec<&str> {
    let text = |entry| Value::pointer(entry, "/memory/text").or(entry.get("text"));
    list.as_array()
        .unwrap()
        .iter()
        .map(|entry| text(entry).unwrap().as_str().unwrap())
        .collect()
}

#[test]
fn a_chinese_memory_is_found_by_search_and_chat_and_by_no_other_user() {
    let (desk, fact) = (Desk::new(), "我们定的上下文预算是 12000 token");
    desk.stored(&["mem", "add", fact, "--user", "u-demo"], "")
        .ok();
    for (user, knows) in [("u-demo", true), ("u-other", false), ("u-%", false)] {
        let found = desk
            .stored(&["mem", "search", "预算", "--user", user, "--json"], "")
            .json();
        assert_eq!(texts(&found), Vec::from_iter(knows.then_some(fact)));
        let answer = desk
            .stored(&["chat", "--user", user], "我们的预算是多少？\n")
            .ok();
        assert!(
            answer.contains("offline") && answer.contains("12000") == knows,
            "{answer}"
        );
    }
}

#[test]
fn signs_and_operators_are_plain_text_in_memories_and_in_conversations() {
    let desk = Desk::new();
    let notes = [
        ("C++", "The parser is in C++"),
        ("\"", "The nail is 2\" long"),
        ("a-b", "The cable is an a-b type"),
        ("NOT", "The gate is NOT wired"),
        ("*", "Stars are * shaped"),
    ];
    for (_, text) in notes {
        desk.stored(&["mem", "add", text], "").ok();
    }
    let said: Vec<Value> = notes
        .iter()
        .map(|(_, text)| serde_json::json!({"role": "user", "content": text}))
        .collect();
    desk.stored(&["conv", "import", "-"], &Value::from(said).to_string())
        .ok();
    for (query, text) in notes {
        for group in ["mem", "conv"] {
            assert_eq!(
                texts(&desk.stored(&[group, "search", query, "--json"], "").json())[0],
                text
            );
        }
    }
}

#[test]
fn a_superseded_fact_is_history_and_an_export_carries_it() {
    let desk = Desk::new();
    let learn = |text| desk.stored(&["mem", "learn", "--text", text], "").ok();
    assert!(learn("I live in Porto.").starts_with("add 1"));
    let moved = ["mem", "add", "I moved to Lisbon.", "--replaces", "1"];
    assert!(desk.stored(&moved, "").ok().starts_with("supersede 2"));
    assert!(
        desk.stored(&["mem", "show", "2"], "")
            .ok()
            .contains("I live in Porto.")
    );

    let export = desk.stored(&["mem", "export"], "").ok();
    for added in [2, 0] {
        let imported = desk
            .stored(&["mem", "import", "-", "-u", "bo", "--json"], &export)
            .json();
        assert_eq!(imported["added"], added);
    }
    assert_eq!(
        texts(
            &desk
                .stored(&["mem", "list", "-u", "bo", "--json"], "")
                .json()
        ),
        ["I moved to Lisbon."]
    );
    assert_eq!(
        desk.stored(&["mem", "stats", "-u", "bo", "--json"], "")
            .json()["superseded"],
        1
    );
    assert_eq!(desk.stored(&["stats", "--json"], "").json()["users"], 2);
}

#[test]
fn forgetting_hides_and_purging_erases_from_the_file() {
    let desk = Desk::new();
    let filler = "What about owls?\n".repeat(60);
    let talk = format!("My employee ID is 7731x.\n{filler}What is my employee ID?\n");
    assert!(
        desk.stored(&["chat", "-c", "gym", "-b", "400"], &talk)
            .ok()
            .contains("7731x")
    );
    let is_in_files = || {
        let files = std::fs::read_dir(desk.0.path()).unwrap();
        let mut contents = files.map(|file| std::fs::read(file.unwrap().path()).unwrap());
        contents.any(|bytes| bytes.windows(5).any(|five| five == b"7731x"))
    };

    desk.stored(&["mem", "forget", "1"], "").ok();
    desk.stored(&["mem", "learn", "-c", "gym"], "").ok();
    for line in [
        "mem list --all",
        "conv show gym",
        "conv export gym",
        "conv search 7731x",
        "conv expand gym m1",
        "handoff gym",
        "chat -c gym -b 400 -m employee",
    ] {
        assert!(
            !desk
                .stored(&line.split(' ').collect::<Vec<_>>(), "")
                .ok()
                .contains("7731x"),
            "{line}"
        );
    }
    assert!(
        desk.stored(&["conv", "export", "gym", "--with-forgotten"], "")
            .ok()
            .contains("7731x")
    );
    assert!(is_in_files());
    desk.stored(&["mem", "purge"], "").ok();
    assert!(!is_in_files());
}

#[test]
fn a_forgetting_shows_what_is_left_and_that_can_be_erased() {
    let desk = Desk::new();
    let typed = "I'm allergic to peanuts.\nDoes a peanut allergy fade?\nAre owls wise?\n/forget 1\n/erase m5 --text owls\n";
    let said = desk.stored(&["chat", "-c", "t"], typed).ok();
    let listed = said.lines().find(|line| line.contains("t/m3.")).unwrap();
    assert!(listed.ends_with("Does a peanut allergy fade?"), "{said}");
    let handle = listed.split_whitespace().next().unwrap();
    desk.stored(&["conv", "erase", handle], "").ok();
    desk.run_stored("conv erase --text wise").ok();
    let shown = |handle| desk.stored(&["conv", "expand", "t", handle], "").ok();
    assert_eq!(shown("m3").trim(), "[forgotten]");
    assert_eq!(shown("m5").trim(), "Are [forgotten] [forgotten]?");
    assert!(!desk.run_stored("conv erase t").ok);
}

#[test]
fn a_capacity_evicts_all_but_the_pinned() {
    let desk = Desk::new();
    desk.stored(&["mem", "add", "The key is under the mat", "--pin"], "")
        .ok();
    for text in ["Bins go out on Monday", "The boiler was serviced in May"] {
        desk.stored(
            &["mem", "add", text, "--capacity", "2", "--policy", "oldest"],
            "",
        )
        .ok();
    }
    let left = desk.stored(&["mem", "list", "--json"], "").json();
    assert_eq!(
        texts(&left),
        ["The boiler was serviced in May", "The key is under the mat"]
    );
}

#[test]
fn reading_creates_no_database_and_a_foreign_file_is_left_alone() {
    let desk = Desk::new();
    assert_eq!(
        desk.run("mem list --json --db typo.db").json(),
        serde_json::json!([])
    );
    assert!(!desk.0.path().join("typo.db").exists());

    let before = desk.read("chat.json");
    let ran = desk.run("mem add hello --db chat.json");
    assert!(!ran.ok && ran.err.contains("chat.json"), "{}", ran.err);
    assert_eq!(desk.read("chat.json"), before);
}
