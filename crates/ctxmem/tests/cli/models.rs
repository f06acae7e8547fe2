//! When `fit` calls a model, and when it must not.

use ctxmem_llm::mock::{MockResponse, MockServer};

use crate::{Desk, Ran};

const KEY: &str = "sk-test-0123456789abcdefghij";
const FIT: &str = "fit chat.json -b 2000 -s summary";

fn desk_with_env(server: &MockServer) -> Desk {
    let desk = Desk::new();
    let url = server.base_url();
    desk.write(
        ".env",
        format!(
            "export OPENAI_BASE_URL=\"{url}/\"\r\nOPENAI_API_KEY='{KEY}'\r\nOPENAI_MODEL=small\r\n"
        ),
    );
    desk
}

fn summariser() -> MockServer {
    MockServer::start_with(|_| MockResponse::chat("- Beans suit every bed.", "stop")).unwrap()
}

#[test]
fn a_key_in_the_environment_is_not_asking() {
    let server = summariser();
    let desk = desk_with_env(&server);
    assert!(desk.run(FIT).err.contains("extractive"));
    assert!(
        desk.run(&format!("{FIT} --prompt terse --offline"))
            .err
            .contains("(offline)")
    );
    assert!(server.requests().is_empty());
}

#[test]
fn with_nothing_set_the_offline_model_answers_and_says_so() {
    let ran = Desk::new().run(&format!("{FIT} --summariser model"));
    assert!(
        ran.ok && ran.err.contains("no model is set") && ran.err.contains("keep-list@"),
        "{}",
        ran.err
    );
}

#[test]
fn the_model_in_dot_env_writes_with_the_users_own_prompt() {
    let server = summariser();
    let desk = desk_with_env(&server);
    desk.write("plants.md", "List every plant that is named.");
    let ran = Ran::of(
        desk.command(&format!("{FIT} --prompt plants.md"))
            .env("CTXMEM_MODEL", "large"),
        "",
    );
    assert!(
        ran.out.contains("Beans suit every bed.") && ran.err.contains("plants@"),
        "{}",
        ran.err
    );
    let request = &server.requests()[0];
    assert_eq!(request.json()["model"], "large");
    assert_eq!(
        request.header("authorization"),
        Some(format!("Bearer {KEY}").as_str())
    );
    assert!(
        request
            .json()
            .to_string()
            .contains("List every plant that is named.")
    );
}

#[test]
fn a_key_that_the_server_echoes_reaches_no_log_and_no_receipt() {
    let server =
        MockServer::start_with(|_| MockResponse::error(401, &format!("Incorrect API key: {KEY}")))
            .unwrap();
    let desk = desk_with_env(&server);
    let ran = desk.run(&format!("{FIT} --summariser model --receipt r.json -vv"));
    assert!(
        ran.ok && ran.err.contains("degraded") && ran.err.contains("401"),
        "{}",
        ran.err
    );
    assert!(
        ![ran.out, ran.err, desk.read("r.json")]
            .concat()
            .contains(KEY)
    );
}
