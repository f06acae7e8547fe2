//! Deleting conversations and users, and commands that fail halfway.

use serde_json::json;

use crate::Desk;

fn learned(desk: &Desk, user: &str) {
    for line in [
        "conv import chat.json",
        "mem learn -c chat",
        "conv checkpoint chat mark",
        "conv back chat mark",
    ] {
        desk.run_stored(&format!("{line} -u {user}")).ok();
    }
}

#[test]
fn a_conversation_takes_its_branches_and_memories_unless_they_are_kept() {
    let desk = Desk::new();
    for (user, flag, said) in [
        ("al", "", "1 memory"),
        ("bo", " --keep-memories", "0 memories"),
    ] {
        learned(&desk, user);
        let out = desk
            .run_stored(&format!("conv delete chat -u {user}{flag}"))
            .ok();
        assert_eq!(out, format!("deleted chat, with 1 branch and {said}\n"));
        let memories = desk.run_stored(&format!("mem list -u {user}")).ok();
        assert_eq!(memories.contains("pesticides"), !flag.is_empty());
    }
}

#[test]
fn a_user_is_listed_exported_deleted_and_imported_again() {
    let desk = Desk::new();
    learned(&desk, "philippa");
    let listed = desk.run_stored("user list --json").json();
    assert_eq!(listed[0]["name"], "philippa");
    let export = desk.run_stored("user export philippa").ok();

    assert!(!desk.run_stored("user delete philippa -u someone").ok);
    assert_eq!(
        desk.run_stored("user delete philippa --json").json()["erased"],
        true
    );
    let file = std::fs::read(desk.0.path().join("test.db")).unwrap();
    let file = String::from_utf8_lossy(&file);
    assert!(!file.contains("philippa") && !file.contains("pesticides"));
    assert!(
        desk.run_stored("user delete philippa")
            .err
            .contains("has stored nothing")
    );

    desk.stored(&["import", "-"], &export).ok();
    assert_eq!(desk.run_stored("user list --json").json(), listed);
}

#[test]
fn a_bad_project_leaves_nothing_behind() {
    let desk = Desk::new();
    for line in [
        "conv import chat.json",
        "mem learn chat.json",
        "chat -m Hello",
    ] {
        let ran = desk.run_stored(&format!("{line} --project a\tb"));
        assert!(
            !ran.ok && ran.err.contains("control character"),
            "{}",
            ran.err
        );
    }
    assert_eq!(desk.run_stored("user list --json").json(), json!([]));
}
