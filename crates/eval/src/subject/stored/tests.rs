use ctxmem_context::Settings;
use ctxmem_llm::Client;

use super::*;
use crate::score::Visible;

async fn subject(options: &str) -> Stored {
    let parts = Parts {
        settings: Settings::new(2_000),
        engine: Engine::new(Client::offline()),
    };
    Stored::new(toml::from_str(options).unwrap(), parts)
        .await
        .unwrap()
}

async fn seen_in(subject: &mut Stored, user: &str, conversation: &str) -> Visible {
    let (user, conversation) = (user.into(), conversation.into());
    subject
        .perform(&Event::Enter { user, conversation })
        .await
        .unwrap();
    Visible::new(
        &subject
            .context_for("Where do I live?")
            .await
            .unwrap()
            .messages,
    )
}

#[tokio::test]
async fn only_memory_carries_a_fact_to_another_conversation_and_it_goes_by_the_scripts_time() {
    for memory in [false, true] {
        let mut subject = subject(&format!("memory = {memory}")).await;
        let said = Message::user("I live in Ghent.")
            .with_timestamp("2019-03-04T10:00:00Z".parse().unwrap());
        subject.push(&said).await.unwrap();
        subject.push(&Message::assistant("Noted.")).await.unwrap();

        let elsewhere = seen_in(&mut subject, "default", "later").await;
        assert_eq!(elsewhere.has("Ghent"), memory);
        assert_eq!(elsewhere.has("2019-03-04"), memory);
        assert!(!seen_in(&mut subject, "other", "main").await.has("Ghent"));
        assert!(seen_in(&mut subject, "default", "main").await.has("Ghent"));
    }
}

#[test]
fn options_that_could_have_no_effect_are_refused() {
    let refusal = |options: &str| match toml::from_str::<StoreOptions>(options) {
        Ok(options) => options.check().unwrap_err().to_string(),
        Err(error) => error.to_string(),
    };
    for (options, cause) in [
        ("learn = 'model'", "need `memory = true`"),
        (
            "memory = true\ncapacity = { memories = 0, policy = 'lru' }",
            "above 0",
        ),
        (
            "memory = true\ncapacity = { memories = 3, policy = 'best' }",
            "no eviction policy `best`",
        ),
    ] {
        assert!(refusal(options).contains(cause), "{options}");
    }
}
