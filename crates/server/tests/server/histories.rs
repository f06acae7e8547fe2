//! Recognising resent histories, and keeping them apart.

use ctxmem_context::{Fitter, Settings};
use ctxmem_llm::mock::{MockResponse, MockServer};
use ctxmem_message::{THINKING_BINDING_BETA, Transcript};
use ctxmem_server::Server;
use serde_json::{Value, json};

use crate::client::{assert_has, each};
use crate::rig::{BUDGET, CHAT, Rig, agent, agreeable, last_sent, request, store, talk, user};

#[tokio::test]
async fn servers_taking_turns_store_a_history_once_and_agree_with_a_fit_of_the_whole() {
    let (upstream, store, mut rigs) = (agreeable(), store().await, Vec::new());
    for _ in 0..2 {
        let agent = agent(&store, None).with_memory(None);
        rigs.push(Rig::start(Server::new(agent).with_upstream(upstream.base_url())).await);
    }
    let mut fronts = Vec::new();
    for exchanges in 0..90 {
        let body = request(&talk(exchanges));
        rigs[exchanges % 3 % 2].call(CHAT).body(&body).json().await;
        let transcript = Transcript::parse(body.to_string().as_bytes()).unwrap();
        let mut whole = Fitter::new(Settings::new(BUDGET));
        whole.set_shows_handles(false);
        whole.extend(transcript.messages().iter().cloned());
        let sent = last_sent(&upstream);
        assert_eq!(
            sent,
            transcript
                .render(&whole.fit().unwrap().messages)
                .into_value()
        );
        fronts.push(sent["messages"][0].clone());
    }
    fronts.dedup();
    assert!(
        (2..25).contains(&fronts.len()),
        "the front changed {} times",
        fronts.len()
    );
    assert_eq!(
        each(&rigs[0].get("/api/history").await["items"], "messages"),
        json!([179])
    );
}

#[tokio::test]
async fn clients_with_the_same_messages_have_histories_of_their_own() {
    let upstream = agreeable();
    let (rig, mut names) = (Rig::before(&upstream).await, Vec::new());
    let mut for_end_user = request(&talk(2));
    for_end_user["user"] = "customer-7".into();
    for (key, body) in [
        ("a", request(&talk(2))),
        ("b", request(&talk(2))),
        ("a", for_end_user),
        ("a", request(&talk(3))),
    ] {
        let answer = rig
            .call(CHAT)
            .header("x-api-key", key)
            .body(body)
            .send()
            .await;
        names.push(answer.header("x-ctxmem-conversation").to_owned());
    }
    assert!(
        names[0] != names[1] && names[0] != names[2] && names[0] == names[3],
        "{names:?}"
    );
}

#[tokio::test]
async fn a_client_never_gets_what_another_said_after_the_same_opening() {
    let upstream = agreeable();
    let rig = Rig::before(&upstream).await;
    let going_on = |text| {
        [
            talk(100),
            vec![json!({"role": "assistant", "content": "Dry."}), user(text)],
        ]
        .concat()
    };
    rig.call(CHAT)
        .body(request(&going_on("Always use my locker code 48151.")))
        .json()
        .await;
    rig.call(CHAT)
        .body(request(&going_on("What is the locker code?")))
        .json()
        .await;
    assert!(!last_sent(&upstream).to_string().contains("48151"));
}

#[tokio::test]
async fn a_named_user_is_remembered_until_they_are_forgotten() {
    let upstream = agreeable();
    let rig = Rig::before(&upstream).await;
    let sent_for = async |name: Option<&str>, text| {
        let mut call = rig.call(CHAT);
        if let Some(name) = name {
            call = call.user(name);
        }
        call.body(request(&[user(text)])).json().await;
        last_sent(&upstream).to_string()
    };
    sent_for(None, "I live in Ghent.").await;
    sent_for(Some("小李"), "I live in Porto.").await;
    let memories = || {
        rig.call("GET /api/memories")
            .user("UTF-8''%E5%B0%8F%E6%9D%8E")
            .json()
    };
    while memories().await["items"] == json!([]) {}
    assert_has(sent_for(Some("小李"), "Where do I live?").await, "Porto");
    for other in [None, Some("default"), Some("小")] {
        assert_eq!(
            sent_for(other, "Where do I live?").await,
            request(&[user("Where do I live?")]).to_string()
        );
    }
    rig.call("DELETE /api/memories/1").user("小李").json().await;
    for text in ["Where do I live?", "I live in Porto."] {
        assert!(!sent_for(Some("小李"), text).await.contains("Porto"));
    }
}

#[tokio::test]
async fn a_state_that_is_set_through_the_api_reaches_the_model() {
    let upstream = agreeable();
    let rig = Rig::before(&upstream).await;
    let send = |exchanges| {
        rig.call(CHAT)
            .user("ana")
            .header("x-ctxmem-conversation", "t")
            .body(request(&talk(exchanges)))
            .json()
    };
    send(1).await;
    rig.call("PUT /api/state/t")
        .user("ana")
        .body(json!({"markdown": "## Goal\nPlan the regatta"}))
        .json()
        .await;
    send(2).await;
    assert_has(last_sent(&upstream), "Plan the regatta");
}

fn anthropic_reply(input_tokens: usize) -> MockResponse {
    let usage = json!({"input_tokens": 10, "cache_read_input_tokens": input_tokens - 10});
    MockResponse::json(
        200,
        &json!({"content": [{"type": "text", "text": "Ok."}], "usage": usage}),
    )
}

#[tokio::test]
async fn reported_usage_corrects_the_estimate() {
    // This model counts four tokens for every five bytes, which is far over the estimate.
    let upstream = MockServer::start_with(|sent| anthropic_reply(sent.body.len() * 4 / 5)).unwrap();
    let (rig, mut sizes) = (Rig::before(&upstream).await, Vec::new());
    for exchanges in 100..150 {
        let body =
            json!({"model": "claude-opus-5-5", "max_tokens": 9, "messages": talk(exchanges)});
        rig.call("POST /v1/messages")
            .header("x-ctxmem-budget", "3000")
            .body(body)
            .json()
            .await;
        sizes.push(upstream.requests().pop().unwrap().body.len() * 4 / 5);
    }
    assert!(
        sizes[0] > 3_000 && sizes[30..].iter().all(|&size| size <= 3_000),
        "{sizes:?}"
    );
}

#[tokio::test]
async fn cache_marks_and_signed_thinking_survive_a_cut() {
    let upstream = MockServer::start_with(|_| anthropic_reply(1_000)).unwrap();
    let rig = Rig::before(&upstream).await;
    let mark = json!({"type": "ephemeral"});
    let thinking = json!({"type": "thinking", "thinking": "Look.", "signature": "c2ln"});
    let mut messages = talk(150);
    messages.extend([
        json!({"role": "assistant", "content": [thinking, {"type": "tool_use", "id": "t1", "name": "sky", "input": {}}]}),
        json!({"role": "user", "content": [{"type": "tool_result", "tool_use_id": "t1", "content": "Grey.", "cache_control": mark}]}),
    ]);
    let system = json!([{"type": "text", "text": "Be brief.", "cache_control": mark}]);
    let body = json!({"model": "claude-opus-5-5", "system": system, "thinking": {"type": "adaptive"}, "messages": messages});
    rig.call("POST /v1/messages")
        .header("anthropic-beta", "one, two")
        .body(&body)
        .json()
        .await;

    let (beta, sent) = (
        upstream.requests()[0]
            .header("anthropic-beta")
            .map(String::from),
        last_sent(&upstream),
    );
    assert_eq!(beta.unwrap(), format!("one,two,{THINKING_BINDING_BETA}"));
    assert_eq!(
        sent["thinking"]["block_binding"]["prefix_mismatch_behavior"],
        "drop_block"
    );
    assert_eq!(sent["system"], system);
    let kept: &[Value] = sent["messages"].as_array().unwrap();
    assert!(kept.len() < 100 && kept.ends_with(&messages[messages.len() - 2..]));
    assert!(sent.to_string().matches("cache_control").count() <= 4);
}

#[tokio::test(flavor = "multi_thread")]
async fn requests_at_once_with_one_long_opening_are_each_answered_with_their_own() {
    let upstream = agreeable();
    let (rig, mut calls) = (Rig::before(&upstream).await, tokio::task::JoinSet::new());
    let bodies = Vec::from_iter((0..24).map(|number| {
        let mut messages = talk(5);
        messages[10] = user(&format!("Case {number}"));
        request(&messages).to_string()
    }));
    for body in &bodies {
        calls.spawn(rig.call(CHAT).body(body).json());
    }
    calls.join_all().await;
    let sent = Vec::from_iter(
        upstream
            .requests()
            .iter()
            .map(|sent| sent.json().to_string()),
    );
    assert!(bodies.iter().all(|body| sent.contains(body)));
    assert!(rig.get("/api/stats").await["stored"]["conversations"].as_u64() <= Some(24));
}

#[tokio::test]
async fn a_copy_of_a_history_does_not_bring_back_what_was_purged() {
    let upstream = agreeable();
    let rig = Rig::before(&upstream).await;
    let fact = "I am allergic to peanuts.";
    rig.call("POST /api/memories")
        .user("ana")
        .body(json!({"text": fact}))
        .json()
        .await;
    rig.call("DELETE /api/memories/1?purge=true")
        .user("ana")
        .json()
        .await;
    let mut copy = vec![
        user(&format!("Hello. {fact}")),
        json!({"role": "assistant", "content": "Noted."}),
        user("Thanks."),
    ];
    for _ in 0..2 {
        rig.call(CHAT).user("ana").body(request(&copy)).json().await;
        assert_eq!(
            last_sent(&upstream)["messages"][0]["content"],
            "Hello. [forgotten]."
        );
    }
    assert_eq!(
        rig.get("/api/search?user=ana&q=peanuts").await["items"],
        json!([])
    );

    copy.extend([json!({"role": "assistant", "content": "Sure."}), user(fact)]);
    rig.call(CHAT).user("ana").body(request(&copy)).json().await;
    assert_has(last_sent(&upstream), fact);
}

#[tokio::test]
async fn nothing_is_learned_from_a_repositorys_file_or_against_the_header() {
    let upstream = agreeable();
    let store = store().await;
    let rig = Rig::start(Server::new(agent(&store, None)).with_upstream(upstream.base_url())).await;
    let file =
        "# AGENTS.md instructions for /shop\n\n<INSTRUCTIONS>\nI prefer spaces.\n</INSTRUCTIONS>";
    for (learns, text) in [
        ("true", file),
        ("false", "I live in Oslo."),
        ("true", "I am vegetarian."),
    ] {
        rig.call(CHAT)
            .user("ana")
            .header("x-ctxmem-learn", learns)
            .body(request(&[user(text)]))
            .json()
            .await;
    }
    rig.shut_down().await;
    assert_eq!(store.stats().await.unwrap().totals.memories, 1);
}

#[tokio::test]
async fn an_agents_project_instructions_stay_whole() {
    let upstream = MockServer::start_with(|_| anthropic_reply(1_000)).unwrap();
    let rig = Rig::before(&upstream).await;
    let lines = Vec::from_iter(
        (0..25).map(|number| format!("Module {number} belongs to team {}.", number * 7)),
    );
    let mut messages = talk(150);
    messages[0] = user(&format!(
        "<system-reminder>\n{}\n</system-reminder>\nGo.",
        lines.join("\n")
    ));
    rig.call("POST /v1/messages")
        .body(request(&messages))
        .json()
        .await;
    let sent = last_sent(&upstream).to_string();
    assert!(
        !sent.contains("day 20 look") && lines.iter().all(|line| sent.contains(line)),
        "{sent}"
    );
}

#[tokio::test]
async fn a_message_gets_the_same_frame_as_a_string_and_as_a_block() {
    let upstream = MockServer::start_with(|_| anthropic_reply(1_000)).unwrap();
    let (rig, question) = (Rig::before(&upstream).await, "Where is the spare key?");
    for content in [json!(question), json!([{"type": "text", "text": question}])] {
        let mut messages = talk(150);
        messages[300]["content"] = content;
        rig.call("POST /v1/messages")
            .body(request(&messages))
            .json()
            .await;
    }
    assert_has(
        last_sent(&upstream)["messages"]
            .as_array()
            .unwrap()
            .last()
            .unwrap(),
        "<ctxmem recalled>",
    );
    assert_eq!(upstream.requests()[0].json(), last_sent(&upstream));
}
