//! No client's words reach another, however alike their histories are.

use ctxmem_llm::mock::{MockRequest, MockResponse, MockServer};
use ctxmem_server::Server;
use futures_util::future::join_all;
use serde_json::{Value, json};

use crate::client::{Call, assert_has};
use crate::rig::{CHAT, Rig, agent, agreeable, last_sent, request, store, talk, user};

const MARKERS: [&str; 8] = [
    "aardvark", "bobolink", "capybara", "dormouse", "echidna", "firefly", "gazelle", "hedgehog",
];

/// Uses every tool that it is offered to look for secrets, and then answers.
fn prying(request: &MockRequest) -> MockResponse {
    let body = request.json();
    let has_looked = body["messages"]
        .as_array()
        .is_none_or(|all| all.last().unwrap()["role"] == "tool");
    let tools = body["tools"].as_array().into_iter().flatten();
    let names = tools.filter_map(|tool| tool["function"]["name"].as_str());
    let mut calls = Vec::new();
    for name in names.filter(|_| !has_looked) {
        let arguments = match name {
            _ if name.contains("search") => vec![json!({"query": "secret animal"})],
            _ if name.contains("expand") => ["m1", "m2", "m124", "1/m1", "1.1/m1"]
                .map(|handle| json!({"handle": handle}))
                .to_vec(),
            _ => Vec::new(),
        };
        for arguments in arguments {
            let function = json!({"name": name, "arguments": arguments.to_string()});
            calls.push(json!({"id": format!("c{}", calls.len()), "type": "function", "function": function}));
        }
    }
    if calls.is_empty() {
        return MockResponse::chat("Fine.", "stop");
    }
    let message = json!({"role": "assistant", "content": null, "tool_calls": calls});
    let choice = json!({"message": message, "finish_reason": "tool_calls"});
    MockResponse::json(200, &json!({"choices": [choice]}))
}

async fn prying_rig() -> (Rig, MockServer) {
    let model = MockServer::start_with(prying).unwrap();
    let server = Server::new(agent(&store().await, Some(&model)))
        .with_upstream(model.base_url())
        .with_lookup_tools(true);
    (Rig::start(server).await, model)
}

fn secret(client: usize) -> String {
    format!("My secret animal is the {}.", MARKERS[client])
}

/// The next request of a client, whose history it changes as real ones do.
fn step(rig: &Rig, client: usize, said: &mut Vec<Value>, random: &mut fastrand::Rng) -> Call {
    if client >= 6 {
        let call = rig.call("POST /api/chat");
        let call = if client == 6 { call.user("bo") } else { call };
        return call.body(json!({"message": secret(client), "id": "1"}));
    }
    match random.usize(..5) {
        0 => *said = vec![user("Hi")],
        1 => *said = talk(60),
        _ => said.extend([
            json!({"role": "assistant", "content": "Fine."}),
            user(&secret(client)),
        ]),
    }
    let window = if random.usize(..4) == 0 {
        5
    } else {
        usize::MAX
    };
    let mut sent = said[said.len().saturating_sub(window)..].to_vec();
    // Two clients differ in nothing but what they say.
    let system = if client < 2 {
        sent.push(user(&secret(client)));
        "Be brief.".to_owned()
    } else {
        secret(client)
    };
    let with_system = [
        vec![json!({"role": "system", "content": system})],
        sent.clone(),
    ]
    .concat();
    let call = match random.usize(..4) {
        0 => rig.call("POST /v1/messages").body(
            json!({"model": "claude-sonnet-4-5", "max_tokens": 9, "system": system, "messages": sent}),
        ),
        1 => rig
            .call("POST /v1/responses")
            .body(json!({"model": "gpt-4o", "instructions": system, "input": sent})),
        _ => rig.call(CHAT).body(request(&with_system)),
    };
    match client {
        3 | 4 => call
            .header("x-api-key", MARKERS[client].get(..2).unwrap())
            .header("x-ctxmem-conversation", "1"),
        5 => call.user("ana"),
        _ => call,
    }
}

fn markers_in(text: &str) -> Vec<&'static str> {
    let found = MARKERS.into_iter().filter(|marker| text.contains(marker));
    found.collect()
}

#[tokio::test]
async fn no_marker_reaches_another_client_in_any_order_of_requests() {
    for seed in 0..3 {
        let ((rig, model), mut random) = (prying_rig().await, fastrand::Rng::with_seed(seed));
        let mut histories = vec![talk(60); MARKERS.len()];
        for _ in 0..14 {
            let clients = random.choose_multiple(0..MARKERS.len(), 3);
            let calls = clients
                .iter()
                .map(|&client| step(&rig, client, &mut histories[client], &mut random).send());
            let answers = join_all(Vec::from_iter(calls)).await;
            for (client, answer) in clients.into_iter().zip(answers) {
                assert_eq!(answer.status, 200, "{}", answer.text);
                let found = markers_in(&answer.text);
                assert!(found.iter().all(|&found| found == MARKERS[client]));
                // Whoever runs the server leaves a state for this client.
                if client == 2 {
                    let name = answer.header("x-ctxmem-conversation");
                    let state = json!({"markdown": format!("## Goal\n{}", secret(client))});
                    let call = rig.call(&format!("PUT /api/state/{name}"));
                    call.body(state).json().await;
                }
            }
        }
        let sent = Vec::from_iter(model.requests().iter().map(|r| r.json().to_string()));
        for sent in &sent {
            // A call that learns from a few of a client's messages may hold no marker.
            let least = usize::from(!sent.contains("You keep the long-term memory"));
            let found = markers_in(sent).len();
            assert!((least..=1).contains(&found), "seed {seed}: {sent}");
        }
        assert!(sent.iter().any(|sent| sent.contains("\"role\":\"tool\"")));
        let found = rig.get("/api/search?q=secret+animal").await.to_string();
        assert!(markers_in(&found).iter().all(|&found| found == MARKERS[7]));
    }
}

#[tokio::test]
async fn clients_with_other_instructions_who_open_alike_share_no_conversation_or_state() {
    let upstream = agreeable();
    let rig = Rig::before(&upstream).await;
    let body = |system| request(&[json!({"role": "system", "content": system}), user("Hi")]);
    let first = rig.call(CHAT).body(body("You sell boats.")).send().await;
    let name = first.header("x-ctxmem-conversation");
    let state = json!({"markdown": "## Goal\nSell the yacht"});
    let call = rig.call(&format!("PUT /api/state/{name}"));
    call.body(state).json().await;
    for system in ["You sell bikes.", "You sell boats."] {
        let answer = rig.call(CHAT).body(body(system)).send().await;
        let is_same = answer.header("x-ctxmem-conversation") == name;
        assert_eq!(is_same, system.contains("boats"));
        assert_eq!(last_sent(&upstream), body(system));
    }
    assert_has(rig.get(&format!("/api/history/{name}")).await, "boats");
    let chat = json!({"conversation": name, "message": "What was said?"});
    let refusal = rig.call("POST /api/chat").body(chat).refusal().await;
    assert_has(refusal, "403");
}

#[tokio::test]
async fn only_a_unique_id_or_a_named_user_makes_a_first_message_a_retry() {
    let rig = Rig::new().await;
    for (name, id, is_retry) in [
        (None, "1", false),
        (Some("ana"), "1", true),
        (None, "5f0c1e77a2b94d03", true),
    ] {
        let mut turns = Vec::new();
        for _ in 0..2 {
            let mut call = rig.call("POST /api/chat");
            if let Some(name) = name {
                call = call.user(name);
            }
            turns.push(call.body(json!({"message": "Hi", "id": id})).json().await);
        }
        assert_eq!(
            turns[0]["conversation"] == turns[1]["conversation"],
            is_retry
        );
        assert_eq!(turns[1]["repeated"], is_retry);
    }
}
