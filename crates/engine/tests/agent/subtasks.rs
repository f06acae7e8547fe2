//! Sub-tasks in a context of their own.

use ctxmem_context::Message;
use ctxmem_engine::{Brief, Error, Session, put_aside};
use ctxmem_llm::mock::{MockResponse, MockServer};
use serde_json::{Value, json};

use crate::{calls, last_sent, log, offline, online, say, says, store};

const BRIEF: &str = r#"
goal = "Find the gateway timeout"
scope = "a1 only"
evidence = "the line that sets it"
stop = "when it is found"
max_rounds = 3
output_schema = { type = "object", required = ["seconds"], properties.seconds.type = "integer" }
"#;

async fn prepared(mut session: Session) -> Session {
    let config = format!(
        "{}gateway timeout = 45\nPRIVATE DETAIL\n",
        "other = on\n".repeat(500)
    );
    put_aside(session.conversation(), "app.toml", None, &config)
        .await
        .unwrap();
    let said = [
        Message::user("Never call the live gateway."),
        Message::assistant("PARENT CHATTER"),
    ];
    session.append(&said).await.unwrap();
    session
}

fn concludes(conclusion: &Value, handle: &str, quote: &str) -> MockResponse {
    let reply = json!({"conclusion": conclusion, "sources": [{"handle": handle, "quote": quote}]});
    says(format!("Here it is {{as asked}}:\n```json\n{reply}\n```"))
}

fn good() -> MockResponse {
    concludes(&json!({"seconds": 45}), "a1", "gateway timeout = 45")
}

#[tokio::test]
async fn it_sees_the_brief_and_the_rules_and_only_its_conclusion_returns() {
    let reads = calls(
        "ctxmem_expand",
        &json!({"handle": "a1", "search": "timeout"}),
    );
    let server = MockServer::start([
        reads,
        calls("ctxmem_expand", &json!({"handle": "m2"})),
        good(),
    ])
    .unwrap();
    let mut session = prepared(online(&server, 3_000).await).await;
    session.delegate(&BRIEF.parse().unwrap()).await.unwrap();

    insta::assert_snapshot!(last_sent(&server, 0));
    assert!(
        !server.requests()[2]
            .json()
            .to_string()
            .contains("PARENT CHATTER")
    );
    assert!(last_sent(&server, 1).contains("PRIVATE DETAIL"));
    assert_eq!(server.requests()[2].json()["tool_choice"], "none");
    let returned: Vec<String> = log(&session).await[2..]
        .iter()
        .map(|m| m.text().into())
        .collect();
    assert_eq!(
        returned,
        [
            "Sub-task: Find the gateway timeout",
            "Conclusion: {\"seconds\":45}\nSources: a1.v1"
        ]
    );
}

#[tokio::test]
async fn a_reply_that_fails_the_check_goes_back_and_never_reaches_the_parent() {
    let quote = "gateway timeout = 45";
    let faults = || {
        [
            (says("It is 45."), "not a JSON object"),
            (
                concludes(&json!({"seconds": "45"}), "a1", quote),
                "does not satisfy the schema",
            ),
            (concludes(&json!({"seconds": 17}), "a1", quote), "names 17"),
            (
                concludes(&json!({"seconds": 45}), "a1", "timeout is 45"),
                "does not hold the quote",
            ),
            (
                concludes(&json!({"seconds": 45}), "m1", "live gateway"),
                "outside the scope",
            ),
            (
                concludes(&json!({"seconds": 45}), "a1.v9", quote),
                "no artifact",
            ),
            (says(r#"{"conclusion": {"seconds": 45}}"#), "must cite"),
        ]
    };
    for ((fault, cause), (again, _)) in faults().into_iter().zip(faults()) {
        let server = MockServer::start([fault, good(), again]).unwrap();
        let mut session = prepared(online(&server, 3_000).await).await;
        let brief: Brief = BRIEF.parse().unwrap();
        assert_eq!(session.delegate(&brief).await.unwrap().rounds, 2);
        assert!(
            last_sent(&server, 1).contains(cause),
            "{}",
            last_sent(&server, 1)
        );

        let error = session.delegate(&brief.max_rounds(1)).await.unwrap_err();
        assert!(
            matches!(&error, Error::Subtask(why) if why.contains(cause)),
            "{error}"
        );
        assert_eq!(log(&session).await.len(), 4);
    }
}

#[tokio::test]
async fn an_incomplete_brief_is_refused_before_any_call() {
    let server = MockServer::start([]).unwrap();
    let mut session = online(&server, 3_000).await;
    let error = session
        .delegate(&Brief::new("Find it").scope(" ").stop("soon"))
        .await
        .unwrap_err();
    assert_eq!(
        error.to_string(),
        "the brief is refused: it has no scope, no output_schema, no evidence"
    );
    assert!(server.requests().is_empty());

    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("schema.json");
    std::fs::write(&file, "{}").unwrap();
    let brief: Brief = BRIEF.parse().unwrap();
    for schema in [
        json!({"type": "whole"}),
        json!({"$ref": format!("file://{}", file.display())}),
    ] {
        let error = session
            .delegate(&brief.clone().output_schema(schema))
            .await
            .unwrap_err();
        assert!(matches!(error, Error::Brief(_)), "{error}");
    }
    assert!(
        BRIEF
            .replace("stop =", "halt =")
            .parse::<Brief>()
            .unwrap_err()
            .to_string()
            .contains("`halt`")
    );
}

#[tokio::test]
async fn the_model_can_delegate_and_gets_only_the_conclusion() {
    let brief: Value = toml::from_str(BRIEF).unwrap();
    let server = MockServer::start([
        calls("ctxmem_delegate", &brief),
        good(),
        says("45 seconds."),
    ])
    .unwrap();
    say(
        &mut prepared(online(&server, 8_000).await).await,
        "How long do we wait?",
    )
    .await;
    assert_eq!(
        last_sent(&server, 2),
        "Conclusion: {\"seconds\":45}\nSources: a1.v1"
    );
}

#[tokio::test]
async fn offline_the_best_evidence_fills_the_schema() {
    let session = offline(&store().await, 3_000)
        .start("ana", None)
        .await
        .unwrap();
    let conclusion = prepared(session)
        .await
        .delegate(&BRIEF.parse().unwrap())
        .await
        .unwrap();
    assert_eq!(
        conclusion.to_string(),
        "Conclusion (offline): {\"seconds\":45}\nSources: a1.v1"
    );
}
