use ctxmem_extract::work::{Freshness, Progress, Verdict};
use ctxmem_extract::{Call, Effect};
use ctxmem_message::ToolCall;
use serde_json::json;

use crate::Session;

fn checks(session: &Session) -> Vec<(String, Verdict, Vec<String>)> {
    let checks = session.digest.work.checks.newest().into_iter();
    checks
        .map(|check| (check.command(), check.verdict, check.errors.clone()))
        .collect()
}

fn codex(status: &str, output: &str) -> String {
    format!(
        "Chunk ID: 1a\nWall time: 0.1 seconds\nProcess {status}\nOriginal token count: 9\nOutput:\n{output}"
    )
}

#[test]
fn an_effect_comes_from_the_table_and_never_from_a_name() {
    let mut session = Session::new();
    session.call(
        "read_credit_report",
        json!({"path": "reports/7.pdf"}),
        "score 640",
    );
    session.call(
        "open_account",
        json!({"file": "form.pdf"}),
        r#"{"account": {"id": "AC-90211"}}"#,
    );
    assert!(session.changed().is_empty() && session.digest.work.files.opened().is_empty());
    let calls: Vec<_> = session.digest.work.steps.lasting().collect();
    assert_eq!(
        (&*calls[0].text, calls[0].result.as_deref()),
        ("read_credit_report(path: reports/7.pdf)", Some("score 640"))
    );
    assert_eq!(
        (&*calls[1].returned[0].field, &*calls[1].returned[0].value),
        ("account.id", "AC-90211")
    );

    session.tools.insert("save_report", Effect::Edit);
    session.call("save_report", json!({"path": "reports/8.pdf"}), "saved");
    assert_eq!(session.changed(), ["reports/8.pdf"]);
}

#[test]
fn only_an_edit_that_worked_changes_a_file() {
    let mut session = Session::new();
    session.call(
        "Edit",
        json!({"file_path": "/r/a.rs"}),
        "<tool_use_error>String to replace not found</tool_use_error>",
    );
    session.call(
        "apply_patch",
        json!({"input": "*** Update File: b.rs\n"}),
        "apply_patch verification failed: no match",
    );
    session.call(
        "str_replace_editor",
        json!({"command": "view", "path": "/r/c.rs"}),
        "1 fn main",
    );
    session.bash(
        "sed -i s/a/b/ gone.rs && cargo test",
        "Exit code 2\nsed: can't read gone.rs",
    );
    session.bash(
        "cat d.rs 2>/dev/null; make >/dev/null; ls > /tmp/out.txt; echo 'a > e.rs'",
        "",
    );
    assert_eq!(session.changed(), [""; 0]);
    assert_eq!(session.digest.work.failures.open().len(), 2);

    session.edit("/r/a.rs");
    let patch = "*** Begin Patch\n*** Update File: b.rs\n-fn old_name() {\n+fn new_name() {\n*** Delete File: f.rs\n";
    session.call(
        "apply_patch",
        json!({"input": patch}),
        r#"{"output": "Success.", "metadata": {"exit_code": 0}}"#,
    );
    session.bash("cd /r/docs && echo hi >> notes.md", "");
    assert_eq!(
        session.changed(),
        ["/r/a.rs", "b.rs", "f.rs", "/r/docs/notes.md"]
    );
    assert_eq!(session.digest.work.files.changed()[1].added, ["new_name"]);
    assert!(session.digest.work.failures.open().is_empty());
}

#[test]
fn the_root_is_where_commands_run() {
    let mut session = Session::new();
    session.edit("/home/a/repo/src/db/pool.rs");
    session.edit("/home/a/repo/src/db/mod.rs");
    assert_eq!(
        session.digest.work.files.root(),
        Some("/home/a/repo/src/db")
    );
    session.bash("git add src/db/pool.rs", "");
    assert_eq!(session.digest.work.files.root(), Some("/home/a/repo"));
}

#[test]
fn a_failure_stands_until_a_check_that_covers_it() {
    let mut session = Session::new();
    session.bash(
        "go test ./db -run TestPool 2>&1 | tail",
        "--- FAIL: TestPool (0.1s)\nFAIL",
    );
    session.edit("db/pool.go");
    session.bash("go test ./api", "ok api");
    session.bash("golangci-lint run | head", "0 issues.");
    let failure = (
        "go test ./db -run TestPool".into(),
        Verdict::Failed,
        vec!["--- FAIL: TestPool (0.1s)".into()],
    );
    let lint = (
        "golangci-lint run".to_owned(),
        Verdict::NoFailureShown,
        vec![],
    );
    assert_eq!(
        checks(&session),
        [
            failure,
            ("go test ./api".into(), Verdict::Passed, vec![]),
            lint.clone()
        ]
    );
    session.bash("make test", "ok");
    assert_eq!(
        checks(&session)[1..],
        [lint, ("make test".into(), Verdict::Passed, vec![])]
    );
    assert_eq!(checks(&session)[0].0, "go test ./api");
}

#[test]
fn a_narrower_pass_clears_no_wider_failure_and_a_grep_fails_no_check() {
    let mut session = Session::new();
    session.bash(
        "pytest -q",
        "Exit code 1\nFAILED tests/test_a.py::test_one\n2 failed, 5 passed",
    );
    session.edit("a.py");
    session.bash("uv run pytest tests/test_a.py -k one", "1 passed");
    session.bash("cargo build 2>&1 | grep warning", "Exit code 1");
    let verdicts: Vec<Verdict> = checks(&session).iter().map(|check| check.1).collect();
    assert_eq!(verdicts, [Verdict::Failed, Verdict::Passed]);
}

#[test]
fn a_command_that_ends_in_a_later_poll_counts_then() {
    let mut session = Session::new();
    let start = json!({"cmd": "cargo test", "workdir": "/r"});
    session.call(
        "exec_command",
        start,
        &codex("running with session ID 7", "test pool ... FAILED"),
    );
    assert_eq!(checks(&session), []);
    session.call(
        "write_stdin",
        json!({"session_id": 7}),
        &codex("exited with code 101", "done"),
    );
    assert_eq!(
        checks(&session),
        [(
            "cargo test".into(),
            Verdict::Failed,
            vec!["test pool ... FAILED".into()]
        )]
    );
}

#[test]
fn a_push_after_a_commit_message_in_a_here_document_is_seen() {
    let mut session = Session::new();
    session.bash(
        "git commit -m \"$(cat <<'EOF'\nLock it\nEOF\n)\" && git push",
        "[fix 9c1d2e3] Lock it\n   4f2a91c..9c1d2e3  fix -> fix",
    );
    assert!(session.digest.work.git.commits()[0].is_pushed);
}

#[test]
fn commits_are_pushed_only_when_git_says_so() {
    let mut session = Session::new();
    let pushed = |session: &Session| {
        Vec::from_iter(
            session
                .digest
                .work
                .git
                .commits()
                .iter()
                .map(|c| c.is_pushed),
        )
    };
    session.bash(
        "cat notes.txt",
        "[main 1111111] not a commit\nOn branch other",
    );
    session.bash(
        "git checkout -b fix && git commit -am one",
        "Switched to a new branch 'fix'\n[fix abc1234] one",
    );
    session.bash("git fetch && git push", "Exit code 1\n   1111111..2222222  fix -> origin/fix\n ! [rejected] fix -> fix (fetch first)\nerror: failed to push");
    assert_eq!(pushed(&session), [false]);
    assert_eq!(
        session.digest.work.failures.open()[0].error,
        "error: failed to push"
    );
    session.bash("git push -u origin fix", " * [new branch]      fix -> fix");
    session.bash("git commit --amend -m two", "[fix def5678] two");
    assert_eq!(pushed(&session), [true, false]);
    let git = &session.digest.work.git;
    assert_eq!(
        (
            &*git.branch().unwrap().name,
            git.commits()[0].followed_by.as_deref()
        ),
        ("fix", Some("amend"))
    );
    assert!(session.digest.work.failures.open().is_empty());
}

#[test]
fn task_updates_are_folded_in() {
    let mut session = Session::new();
    let tasks = |session: &Session| {
        Vec::from_iter(
            session
                .digest
                .work
                .tasks
                .all()
                .iter()
                .map(|task| (task.title.clone(), task.progress)),
        )
    };
    for (number, title) in [(4, "Parse"), (5, "Print"), (6, "Polish")] {
        session.call(
            "TaskCreate",
            json!({"subject": title}),
            &format!("Task #{number} created successfully"),
        );
    }
    session.call(
        "TaskUpdate",
        json!({"taskId": "4", "status": "completed", "description": "Long text"}),
        "Updated",
    );
    session.call(
        "TaskUpdate",
        json!({"taskId": "6", "status": "deleted"}),
        "Updated",
    );
    assert_eq!(
        tasks(&session),
        [
            ("Parse".into(), Progress::Done),
            ("Print".into(), Progress::Open)
        ]
    );
    session.call(
        "update_plan",
        json!({"plan": [{"step": "Ship", "status": "in_progress"}]}),
        "Plan updated",
    );
    assert_eq!(tasks(&session), [("Ship".into(), Progress::Active)]);
}

#[test]
fn an_edit_outdates_what_was_read_before_it() {
    let mut session = Session::new();
    session.messages = 1;
    session.edit("/r/pool.rs");
    let freshness = |tool: &str, arguments: serde_json::Value, index| {
        let call = ToolCall::new("1", tool, arguments.to_string());
        session
            .digest
            .work
            .freshness(Some(&Call::new(&session.tools, &call)), index, "")
    };
    let read = || json!({"file_path": "/r/pool.rs"});
    assert_eq!(freshness("Read", read(), 0), Freshness::Outdated);
    assert_eq!(freshness("Read", read(), 2), Freshness::Current);
    assert_eq!(
        freshness("Bash", json!({"command": "git diff | head"}), 0),
        Freshness::Outdated
    );
    assert_eq!(
        freshness("Bash", json!({"command": "./run"}), 0),
        Freshness::BeforeEdits
    );
    let said = |text| session.digest.work.freshness(None, 0, text);
    assert_eq!(
        [said("It reads:\nsize = 4"), said("The pool is small.")],
        [Freshness::Outdated, Freshness::Current]
    );
    assert_eq!(freshness("get_order", json!({}), 0), Freshness::Current);
}
