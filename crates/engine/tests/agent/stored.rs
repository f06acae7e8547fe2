//! A stored conversation against `fit` on the whole history.

use ctxmem_context::{Fitter, Message, Settings};
use ctxmem_engine::Agent;
use ctxmem_llm::mock::{MockResponse, MockServer};
use ctxmem_message::Transcript;
use ctxmem_prompts::SummaryPrompt;

use crate::{engine, offline, say, says, small_talk, store, text};

fn sample(json: &str) -> Vec<Message> {
    Transcript::parse(json.as_bytes())
        .unwrap()
        .messages()
        .to_vec()
}

#[tokio::test]
async fn restarted_at_every_turn_it_gives_the_contexts_that_fit_gives() {
    let work = sample(include_str!("../../../../data/samples/orders-bug.json"));
    let trip = sample(include_str!("../../../../data/samples/trip-zh.json"));
    let messages = [work, small_talk(100), trip[1..].to_vec(), small_talk(100)].concat();
    for budget in [1_200, 4_000] {
        let agent = offline(&store().await, budget).with_memory(None);
        let mut whole = Fitter::new(Settings::new(budget));
        for batch in messages.chunks(19) {
            let mut session = agent.open("ana", "work").await.unwrap();
            session.append(batch).await.unwrap();
            whole.extend(batch.iter().cloned());
            let (stored, fitted) = (session.context().await.unwrap(), whole.fit().unwrap());
            assert_eq!(
                stored.messages,
                fitted.messages,
                "after {} messages",
                whole.len()
            );
            session.close().await.unwrap();
        }
    }
}

#[tokio::test]
async fn a_turn_does_not_read_old_messages() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("talk.db");
    let agent = offline(&ctxmem_store::Store::open(&path).await.unwrap(), 1_000);
    let mut session = agent.start("ana", Some("long")).await.unwrap();
    let told = [
        Message::user("Let us begin."),
        Message::assistant("The quince stands by the wall."),
    ];
    session
        .append(&[told.to_vec(), small_talk(1_500)].concat())
        .await
        .unwrap();
    session.context().await.unwrap();
    session.close().await.unwrap();

    // Whatever read one of these would now fail.
    let sql = "UPDATE messages SET json = 'damaged' WHERE position BETWEEN 300 AND 600";
    assert_eq!(
        rusqlite::Connection::open(&path)
            .unwrap()
            .execute(sql, [])
            .unwrap(),
        301
    );
    let mut session = agent.resume("ana", "long").await.unwrap();
    assert!(session.conversation().messages(0..3_000).await.is_err());
    assert!(
        say(&mut session, "Where is the quince?")
            .await
            .reply
            .text
            .contains("by the wall")
    );
}

#[tokio::test]
async fn a_summary_is_paid_for_once_across_restarts_and_forks() {
    let server = MockServer::start_with(|_| says("- People asked about tides and owls.")).unwrap();
    let store = store().await;
    let agent = || {
        let engine = engine(&server).with_summaries(SummaryPrompt::default(), None);
        Agent::new(engine, store.clone(), Settings::new(3_000)).with_memory(None)
    };
    let mut session = agent().start("ana", Some("long")).await.unwrap();
    session.append(&small_talk(250)).await.unwrap();
    let first = text(&session.context().await.unwrap());
    let paid = server.requests().len();
    assert!(paid > 0 && first.contains("People asked about tides and owls."));

    session
        .conversation()
        .fork(None, Some("copy"))
        .await
        .unwrap();
    for name in ["long", "copy"] {
        let mut again = agent().resume("ana", name).await.unwrap();
        assert_eq!(text(&again.context().await.unwrap()), first);
    }
    assert_eq!(server.requests().len(), paid);
}

#[tokio::test]
async fn a_resumed_conversation_refits_when_the_provider_refuses_it() {
    let refusal = MockResponse::error(400, "This model's maximum context length is 900 tokens.");
    let server = MockServer::start([refusal, says("Yes."), says("Still.")]).unwrap();
    let agent = Agent::new(engine(&server), store().await, Settings::new(8_000));
    let mut session = agent.start("ana", Some("long")).await.unwrap();
    session.append(&small_talk(1_000)).await.unwrap();
    session.context().await.unwrap();

    let mut session = agent.resume("ana", "long").await.unwrap();
    for line in [
        "What is known about part 41?",
        "What is known about part 77?",
    ] {
        let receipt = say(&mut session, line).await.context.receipt;
        assert!(
            receipt.tokens <= 900 && !receipt.quotes.is_empty(),
            "{receipt}"
        );
    }
}

#[tokio::test]
async fn a_pin_stays_until_it_is_taken_out_and_cannot_fill_the_budget() {
    let mut session = offline(&store().await, 500)
        .start("ana", None)
        .await
        .unwrap();
    let said = [
        Message::user("Hi."),
        Message::assistant("Zinc yaks jog."),
        Message::user("word ".repeat(300)),
    ];
    session
        .append(&[said.to_vec(), small_talk(100)].concat())
        .await
        .unwrap();
    for pinned in [true, false] {
        session.set_pinned(1, pinned).await.unwrap();
        assert_eq!(
            text(&session.context().await.unwrap()).contains("Zinc yaks jog."),
            pinned
        );
    }
    assert!(
        session
            .set_pinned(2, true)
            .await
            .unwrap_err()
            .to_string()
            .contains("half the budget")
    );
}

#[tokio::test]
async fn an_offset_dates_a_stored_conversation_and_its_export() {
    let evening = "2026-03-10T19:00:00-08:00";
    let told =
        Message::user("The quince stands by the wall.").with_local_time(evening.parse().unwrap());
    let last = Message::assistant("Noted.").with_local_time(evening.parse().unwrap());
    let now = "2026-03-12T04:00:00Z".parse().unwrap();
    let agent = offline(&store().await, 1_000).with_now(now);
    let mut session = agent.start("ana", Some("garden")).await.unwrap();
    let messages = [small_talk(5), vec![told], small_talk(200), vec![last]].concat();
    session.append(&messages).await.unwrap();
    session.context().await.unwrap();
    session.close().await.unwrap();

    let mut session = agent.open("ana", "garden").await.unwrap();
    let context = session.context_for("Where is the quince?").await.unwrap();
    let newest = context.messages.last().unwrap().text();
    assert!(newest.contains("Today is 2026-03-11 Wed."), "{newest}");
    assert!(
        newest.contains("2026-03-10 Tue\nuser: The quince"),
        "{newest}"
    );
    let archive = ctxmem_engine::Archive::of(session.conversation(), false)
        .await
        .unwrap();
    assert_eq!(archive.to_chat_json()[10]["timestamp"], evening);
}
