//! `setup` and `doctor`, in a home folder of their own.

use ctxmem_llm::mock::{MockResponse, MockServer};
use serde_json::{Value, json};

use crate::{Desk, Ran};

const PROGRAM: &str = env!("CARGO_BIN_EXE_ctxmem");
const SETTINGS: &str = r#"{
    "env": {"ANTHROPIC_AUTH_TOKEN": "sk-secret"},
    "hooks": {
        "Stop": [
            {"hooks": [{"type": "command", "command": "notify-send done"}]}
        ]
    },
    "model": "opus"
}
"#;
const CONFIG: &str =
    "# Mine.\r\nmodel = \"gpt-5\" # quick\r\n\r\n[mcp_servers.docs]\r\ncommand = \"docs\"\r\n";

fn home() -> Desk {
    let desk = Desk::new();
    for folder in [".claude", ".codex", "bin"] {
        std::fs::create_dir(desk.0.path().join(folder)).unwrap();
    }
    desk
}

fn run(desk: &Desk, line: &str) -> Ran {
    let mut command = desk.command(line);
    Ran::of(
        command
            .env("HOME", desk.0.path())
            .env("PATH", desk.0.path().join("bin")),
        "",
    )
}

fn json_in(desk: &Desk, name: &str) -> Value {
    serde_json::from_str(&desk.read(name)).unwrap()
}

fn words(handler: &Value) -> Vec<String> {
    shlex::split(handler["command"].as_str().unwrap()).unwrap()
}

#[test]
fn setup_shows_the_change_keeps_the_rest_and_is_undone_to_the_byte() {
    let desk = home();
    desk.write(".claude/settings.json", SETTINGS);
    let shown = run(&desk, "setup claude --dry-run").ok();
    assert!(shown.contains("add the SessionStart hook") && shown.contains("add the MCP server"));
    assert!(!shown.contains("sk-secret"));
    assert_eq!(desk.read(".claude/settings.json"), SETTINGS);

    assert!(run(&desk, "setup Claude").ok().starts_with(&shown));
    let settings = json_in(&desk, ".claude/settings.json");
    assert_eq!(
        settings["hooks"]["Stop"][0]["hooks"][0]["command"],
        "notify-send done"
    );
    assert_eq!(
        words(&settings["hooks"]["Stop"][1]["hooks"][0]),
        [PROGRAM, "hook"]
    );
    assert_eq!(
        json_in(&desk, ".claude.json")["mcpServers"]["ctxmem"],
        json!({"type": "stdio", "command": PROGRAM, "args": ["mcp"]})
    );

    let once = desk.read(".claude/settings.json");
    assert_eq!(
        run(&desk, "setup claude").ok(),
        "claude is already set up\n"
    );
    assert_eq!(desk.read(".claude/settings.json"), once);

    run(&desk, "setup claude --undo").ok();
    assert_eq!(desk.read(".claude/settings.json"), SETTINGS);
    assert!(!desk.0.path().join(".claude.json").exists());
    assert!(
        run(&desk, "setup claude --undo")
            .ok()
            .contains("nothing of ctxmem's")
    );
}

#[test]
fn codex_keeps_its_comments_and_line_ends() {
    let desk = home();
    desk.write(".codex/config.toml", CONFIG);
    assert!(run(&desk, "setup codex").ok().contains("/hooks"));
    let config = desk.read(".codex/config.toml");
    assert!(config.starts_with(CONFIG), "{config}");
    assert!(config.contains("[mcp_servers.ctxmem]\r\n") && config.contains("CTXMEM_DB"));
    assert_eq!(
        json_in(&desk, ".codex/hooks.json")["hooks"]["SessionEnd"][0]["hooks"][0]["timeout"],
        3
    );
    assert_eq!(run(&desk, "setup codex").ok(), "codex is already set up\n");
    run(&desk, "setup codex --undo").ok();
    assert_eq!(desk.read(".codex/config.toml"), CONFIG);
}

#[test]
fn entries_made_by_hand_are_updated_in_place_and_keep_their_flags() {
    let desk = home();
    let ours = json!({"type": "command", "command": "ctxmem hook --project shop -u bo"});
    let script = json!({"type": "command", "command": "ctxmem hook | tee log"});
    let old = json!({"hooks": {
        "SessionStart": [{"matcher": "compact", "hooks": [ours]}, {"hooks": [script]}],
        "PreCompact": [{"hooks": [script, ours]}],
    }});
    desk.write(".claude/settings.json", format!("\u{feff}{old}"));
    run(&desk, "setup claude --user ana --db it's.db").ok();

    let hooks = &json_in(&desk, ".claude/settings.json")["hooks"];
    let db = format!(
        "--db={}",
        desk.0
            .path()
            .canonicalize()
            .unwrap()
            .join("it's.db")
            .display()
    );
    assert_eq!(hooks["SessionStart"][0].get("matcher"), None);
    assert_eq!(
        words(&hooks["SessionStart"][0]["hooks"][0]),
        [PROGRAM, "hook", "--project", "shop", &db, "--user=ana"]
    );
    assert_eq!(hooks["SessionStart"][1]["hooks"], json!([script]));
    assert_eq!(hooks["PreCompact"][0]["hooks"], json!([script]));
    assert_eq!(hooks["PreCompact"][1], hooks["SessionStart"][0]);
    assert!(
        run(&desk, "setup claude --user ana --db it's.db")
            .ok()
            .contains("already")
    );
}

#[test]
fn a_broken_file_is_named_and_no_file_is_changed() {
    let desk = home();
    desk.write(".codex/config.toml", "model = 'a'\nkey = sk-secret\n");
    let ran = run(&desk, "setup codex");
    assert!(
        !ran.ok && ran.err.contains("config.toml: line 2") && !ran.err.contains("sk-secret"),
        "{}",
        ran.err
    );
    assert!(!desk.0.path().join(".codex/hooks.json").exists());

    for broken in [r#"{"hooks": {"#, "[]", r#"{"hooks": {"Stop": 1}}"#] {
        desk.write(".claude/settings.json", broken);
        let ran = run(&desk, "setup claude");
        assert!(!ran.ok && ran.err.contains("settings.json"), "{}", ran.err);
        assert_eq!(desk.read(".claude/settings.json"), broken);
    }
}

#[test]
fn a_database_url_is_neither_shown_nor_written() {
    let desk = home();
    let shown = run(
        &desk,
        "setup claude --db postgres://ana:hunter2@127.0.0.1:1/x",
    )
    .ok();
    assert!(shown.contains("CTXMEM_DB"));
    for text in [
        shown,
        desk.read(".claude/settings.json"),
        desk.read(".claude.json"),
    ] {
        assert!(!text.contains("hunter2"));
    }
}

#[cfg(unix)]
#[test]
fn doctor_names_each_fault_with_its_fix_until_all_is_well() {
    let desk = home();
    let failed = |client: &str| {
        let ran = run(&desk, &format!("doctor {client} --json --offline"));
        let findings: Vec<Value> = serde_json::from_str(&ran.out).unwrap();
        let fixes = Vec::from_iter(
            findings
                .iter()
                .filter_map(|finding| Some(finding["fix"].as_str()?.to_owned())),
        );
        assert_eq!(ran.ok, fixes.is_empty());
        fixes.join("; ")
    };
    assert!(
        run(&desk, "doctor")
            .out
            .contains("install Claude Code or Codex")
    );
    for client in ["claude", "codex"] {
        std::os::unix::fs::symlink("/bin/sh", desk.0.path().join("bin").join(client)).unwrap();
        assert_eq!(
            failed(client),
            format!("run `ctxmem setup {client}`; run `ctxmem setup {client}`")
        );
        run(&desk, &format!("setup {client}")).ok();
    }
    assert_eq!(failed("claude"), "");

    assert!(failed("codex").contains("/hooks"));
    let mut config = desk.read(".codex/config.toml");
    for event in [
        "session_start",
        "user_prompt_submit",
        "stop",
        "pre_compact",
        "session_end",
    ] {
        let file = desk.0.path().join(".codex/hooks.json");
        config += &format!(
            "[hooks.state.'{}:{event}:0:0']\ntrusted_hash = 'sha256:0'\n",
            file.display()
        );
    }
    desk.write(".codex/config.toml", config);
    assert_eq!(failed("codex"), "");

    let good = desk.read(".claude/settings.json");
    for (broken, fix) in [
        (
            good.replacen('{', r#"{"disableAllHooks": true,"#, 1),
            "remove `disableAllHooks`",
        ),
        (
            good.replace(PROGRAM, "/gone/ctxmem"),
            "run `ctxmem setup claude`",
        ),
        (
            good.replace(" hook", " hook --no-such-flag"),
            "correct the command's flags",
        ),
    ] {
        desk.write(".claude/settings.json", broken);
        assert!(failed("claude").starts_with(fix), "{fix}");
    }
}

#[test]
fn doctor_tries_the_upstream_through_the_proxy_with_no_key() {
    let desk = home();
    let upstream = MockServer::start([MockResponse::error(401, "No key")]).unwrap();
    let proxy_line = |url: &str| {
        let settings =
            json!({"env": {"ANTHROPIC_BASE_URL": url, "ANTHROPIC_API_KEY": "sk-secret"}});
        desk.write(".claude/settings.json", settings.to_string());
        let out = run(&desk, "doctor claude").out;
        out.lines()
            .find(|line| line.contains("claude proxy"))
            .unwrap()
            .to_owned()
    };
    assert!(proxy_line(&upstream.base_url()).starts_with("ok"));
    assert_eq!(upstream.requests().len(), 1);
    assert!(!format!("{:?}", upstream.requests()).contains("sk-secret"));

    let closed = std::net::TcpListener::bind("127.0.0.1:0")
        .unwrap()
        .local_addr()
        .unwrap();
    let line = proxy_line(&format!("http://{closed}"));
    assert!(
        line.starts_with("FAIL") && line.contains("cannot be reached"),
        "{line}"
    );
}
