//! What Claude Code and Codex need of the proxy. `checks/clients` plays whole sessions of theirs.

use ctxmem_engine::tools::proxied_conversation;
use ctxmem_llm::mock::{MockResponse, MockServer};
use ctxmem_server::Server;
use serde_json::{Value, json};

use crate::client::assert_has;
use crate::rig::{BUDGET, CHAT, Rig, agent, agreeable, last_sent, request, store, talk, user};

const SESSION: &str = "x-claude-code-session-id";
const CLASS: &str = "x-claude-code-request-class";
const RESPONSES: &str = "POST /v1/responses";

/// A task, and so many rounds of writing a file and reading a log.
fn work(rounds: usize) -> Vec<Value> {
    let mut messages = vec![user("Port the parser.")];
    for round in 0..rounds {
        let text = format!("line {round} of the parser\n").repeat(40);
        let arguments = json!({"file_path": format!("/p/{round}.rs"), "content": text});
        let function = json!({"name": "Write", "arguments": arguments.to_string()});
        let call = json!({"id": format!("c{round}"), "type": "function", "function": function});
        messages.push(json!({"role": "assistant", "content": null, "tool_calls": [call]}));
        messages.push(json!({"role": "tool", "tool_call_id": call["id"], "content": text}));
    }
    messages
}

/// The words of the messages sent that are handles, such as `m12` and `m3-40.kqa`.
fn handles(upstream: &MockServer) -> Vec<String> {
    let text = last_sent(upstream)["messages"]
        .to_string()
        .replace("\\n", " ");
    let words = text.split(|c: char| !c.is_alphanumeric() && !".-".contains(c));
    let handles = words.filter(|word| word.parse::<ctxmem_context::Handle>().is_ok());
    handles.map(str::to_owned).collect()
}

fn is_whole(upstream: &MockServer) -> bool {
    let sent = last_sent(upstream).to_string();
    (0..150).all(|day| sent.contains(&format!("Day {day} brings")))
}

#[tokio::test]
async fn a_handle_is_shown_only_with_a_tool_that_opens_it() {
    let upstream = agreeable();
    let rig = Rig::before(&upstream).await;
    let mut messages = work(30);
    messages[0]["pinned"] = true.into();
    messages.extend([
        json!({"role": "assistant", "content": "Done."}),
        user("What is line 3 of the parser?"),
    ]);
    for (lookups, choices, shows) in [("false", 1, false), ("true", 1, true), ("true", 2, false)] {
        let body = json!({"model": "gpt-4o", "n": choices, "messages": messages});
        let call = rig.call(CHAT).header("x-ctxmem-lookup-tools", lookups);
        call.body(body).json().await;
        let sent = last_sent(&upstream);
        assert!(sent["messages"].as_array().unwrap().len() < 30);
        assert_eq!(
            (!handles(&upstream).is_empty(), sent["tools"].is_array()),
            (shows, shows),
            "{sent}"
        );
    }
}

#[tokio::test]
async fn a_private_history_opens_only_to_its_own_user_and_project() {
    let (upstream, store) = (agreeable(), store().await);
    let rig = Rig::start(Server::new(agent(&store, None)).with_upstream(upstream.base_url())).await;
    let send = async |options: &str, rounds| {
        let line =
            format!("POST /with/lookup-tools=true,project=%2Fshop,{options}/v1/chat/completions");
        rig.call(&line).body(request(&work(rounds))).json().await;
        handles(&upstream)
            .into_iter()
            .rfind(|it| it.contains('.'))
            .unwrap()
    };
    let opens = async |user: &str, project, handle: &str| {
        let asked = serde_json::from_value(json!({"handle": handle})).unwrap();
        let user = store.user(user).unwrap();
        proxied_conversation(&user, project, &asked)
            .await
            .unwrap()
            .is_some()
    };
    let strangers = send("private=true", 40).await;
    let own = send("private=true,user=default", 20).await;
    assert!(opens("default", "/shop", &own).await);
    assert!(!opens("default", "/shop", &strangers).await);
    assert!(!opens("default", "/blog", &own).await);
    assert!(!opens("ana", "/shop", &own).await);
    assert!(!opens("default", "/shop", "m2").await);
    assert_eq!(rig.get("/api/search?q=parser").await["items"], json!([]));
}

#[tokio::test]
async fn a_key_is_not_taken_from_the_path_and_options_lead_only_to_the_proxy() {
    let rig = Rig::before(&agreeable()).await;
    for line in [
        "GET /with/key=k/v1/models",
        "GET /with/user=ana/api/history",
    ] {
        assert_has(rig.call(line).refusal().await, "there is no route");
    }
}

#[tokio::test]
async fn the_clients_summariser_gets_the_whole_history() {
    let upstream = agreeable();
    let rig = Rig::before(&upstream).await;
    let tagged = "Think in <analysis> tags, and then write a <summary>.";
    let codex = r#"{"request_kind": "compaction"}"#;
    for (headers, asked, is_compaction) in [
        (
            &[(SESSION, "s"), (CLASS, "compaction")][..],
            "Sum it up.",
            true,
        ),
        (&[("x-codex-turn-metadata", codex)], "Sum it up.", true),
        (&[(SESSION, "s")], tagged, true),
        (&[(SESSION, "s"), (CLASS, "main")], tagged, false),
        (&[(SESSION, "s")], "Sum it up.", false),
        (&[], tagged, false),
    ] {
        let call = headers.iter().fold(rig.call(CHAT), |call, (name, value)| {
            call.header(name, value)
        });
        call.body(request(&[talk(150), vec![user(asked)]].concat()))
            .json()
            .await;
        assert_eq!(is_whole(&upstream), is_compaction, "{headers:?} {asked}");
    }
    let items = [talk(150), vec![json!({"type": "compaction_trigger"})]].concat();
    rig.call(RESPONSES)
        .body(json!({"input": items}))
        .json()
        .await;
    assert!(is_whole(&upstream));
}

#[tokio::test]
async fn with_no_hint_a_users_own_summary_tag_is_told_apart_by_its_cache_mark() {
    let upstream = agreeable();
    let rig = Rig::before(&upstream).await;
    for (marked, is_compaction) in [(299, true), (300, false)] {
        let mut messages = talk(150);
        messages[300] = user("Write a <summary> block.");
        let text = messages[marked]["content"].take();
        let mark = json!({"type": "ephemeral"});
        messages[marked]["content"] =
            json!([{"type": "text", "text": text, "cache_control": mark}]);
        let call = rig.call("POST /v1/messages").header(SESSION, "s");
        call.body(json!({"messages": messages})).json().await;
        assert_eq!(is_whole(&upstream), is_compaction);
    }
}

#[tokio::test]
async fn a_history_too_long_for_the_summariser_is_cut_only_to_its_window() {
    let too_long = MockResponse::error(400, "maximum context length is 30000 tokens");
    let upstream = MockServer::start([too_long, MockResponse::chat("Fine.", "stop")]).unwrap();
    let rig = Rig::before(&upstream).await;
    let call = rig
        .call(CHAT)
        .header(SESSION, "s")
        .header(CLASS, "compaction");
    let answer = call.body(request(&talk(800))).send().await;
    let receipt = format!("/api/receipts/{}", answer.header("x-ctxmem-receipt"));
    let receipt = rig.get(&receipt).await;
    let [budget, tokens] = ["budget", "tokens"].map(|key| receipt[key].as_u64().unwrap());
    assert!((20_000..30_000).contains(&budget), "{budget}");
    assert!(tokens > budget * 6 / 10, "{tokens} of {budget}");
}

#[tokio::test]
async fn instructions_that_follow_the_clients_compaction_stay_without_what_came_with_them() {
    let upstream = agreeable();
    let rig = Rig::before(&upstream).await;
    let rules =
        Vec::from_iter((0..20).map(|number| format!("Module {number} is team {}'s.", number * 7)));
    let rules = rules.join(" ");
    let reminder = |text: &str| json!({"type": "text", "text": format!("<system-reminder>\n{text}\n</system-reminder>")});
    let file = reminder(&"fn attached() {}\n".repeat(500));
    let claude = reminder(&format!(
        "Contents of /p/CLAUDE.md (project instructions):\n\n{rules}"
    ));
    let codex =
        json!({"type": "text", "text": format!("# AGENTS.md instructions for /p\n\n{rules}")});
    for instructions in [claude, codex] {
        let mut messages = talk(150);
        let parts = json!([file, instructions, {"type": "text", "text": "Go on."}]);
        // The second time they are the same, and are not pinned again.
        (messages[2]["content"], messages[6]["content"]) = (parts.clone(), parts);
        rig.call(CHAT).body(request(&messages)).json().await;
        let sent = last_sent(&upstream).to_string();
        assert_eq!(sent.matches(&rules).count(), 1, "{sent}");
        assert!(sent.matches("fn attached").count() < 20);
    }
}

#[tokio::test]
async fn an_encrypted_summary_stays_once_in_a_history_that_is_cut() {
    let upstream = agreeable();
    let rig = Rig::before(&upstream).await;
    let summary = json!({"type": "compaction", "id": "cmp_1", "encrypted_content": "eA=="});
    for exchanges in [2, 150] {
        let mut items = talk(exchanges);
        items.insert(1, summary.clone());
        let answer = rig
            .call(RESPONSES)
            .body(json!({"input": items}))
            .send()
            .await;
        assert!(answer.number("x-ctxmem-tokens-after") <= BUDGET);
        let sent = last_sent(&upstream);
        let sent = sent["input"].as_array().unwrap();
        assert_eq!(sent.iter().filter(|item| **item == summary).count(), 1);
    }
}

#[tokio::test]
async fn a_side_call_goes_as_it_is_whatever_its_size() {
    let upstream = agreeable();
    let rig = Rig::before(&upstream).await;
    let body = request(&[user(&"Is this command safe? ".repeat(900))]);
    rig.call(CHAT).header(SESSION, "s").body(&body).json().await;
    assert_eq!(last_sent(&upstream), body);
}

#[tokio::test]
async fn an_automatic_budget_gives_the_system_prompt_and_a_large_message_their_room() {
    let upstream = agreeable();
    let rig = Rig::before(&upstream).await;
    let sent = async |system: usize, messages: Vec<Value>| {
        let system = json!({"role": "system", "content": " rule".repeat(system)});
        let call = rig.call(CHAT).header("x-ctxmem-budget", "auto");
        let answer = call
            .body(request(&[vec![system], messages].concat()))
            .send()
            .await;
        ["before", "after"].map(|it| answer.number(&format!("x-ctxmem-tokens-{it}")))
    };
    let [before, after] = sent(50_000, work(60)).await;
    assert!(before > 80_000 && after == before, "{before} {after}");
    let [before, after] = sent(10, work(100)).await;
    assert!(before > 50_000 && after < 44_100, "{before} {after}");
    let [before, after] = sent(10, vec![user(&" word".repeat(70_000))]).await;
    assert_eq!(after, before);
}
