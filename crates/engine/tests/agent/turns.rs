//! Retrieve, answer, learn.

use std::time::Duration;

use ctxmem_engine::memory::{Note, Verdict};
use ctxmem_engine::{Error, Event};
use ctxmem_llm::mock::{MockResponse, MockServer};
use ctxmem_message::Role;

use crate::{log, offline, online, say, says, small_talk, store, text};

#[tokio::test]
async fn a_fact_and_a_rule_reach_a_new_conversation_and_no_other_user() {
    let agent = offline(&store().await, 800);
    let mut first = agent.start("al", None).await.unwrap();
    say(&mut first, "I live in Porto. Always answer in French.").await;
    first.append(&small_talk(200)).await.unwrap();
    let moved = say(&mut first, "I moved to Lisbon.").await;
    assert_eq!(moved.learned[0].verdict, Verdict::Add);

    let turn = say(
        &mut agent.start("al", None).await.unwrap(),
        "Where do I live?",
    )
    .await;
    let seen = text(&turn.context);
    assert!(seen.contains("I moved to Lisbon.") && seen.contains("Always answer in French."));
    assert!(seen.find("Porto") < seen.find("Lisbon"), "{seen}");
    assert!(turn.reply.text.starts_with("[offline]") && turn.reply.text.contains("Lisbon"));

    for other in ["alice", "al%", "al_", "AL"] {
        let turn = say(
            &mut agent.start(other, None).await.unwrap(),
            "Where do I live?",
        )
        .await;
        assert_eq!(text(&turn.context), "[user] Where do I live?\n");
    }
}

#[tokio::test]
async fn recalled_memories_and_the_system_prompt_teach_nothing() {
    let agent = offline(&store().await, 800).with_system_prompt("My name is Bot. I live in Oslo.");
    let mut session = agent.start("ana", None).await.unwrap();
    let memory = session.memory().unwrap().clone();
    memory
        .add(Note::new("I am allergic to peanuts."))
        .await
        .unwrap();
    for line in ["What am I allergic to?", "Thanks!", "What about peanuts?"] {
        assert!(
            say(&mut session, line)
                .await
                .learned
                .iter()
                .all(|d| d.verdict == Verdict::Ignore)
        );
    }
    assert_eq!(memory.stats().await.unwrap().current, 1);
    assert!(
        log(&session)
            .await
            .iter()
            .all(|m| !m.text().contains("<ctxmem"))
    );
}

#[tokio::test]
async fn forgetting_reaches_an_open_session_its_summaries_and_its_handles() {
    let agent = offline(&store().await, 1_500);
    let mut session = agent.start("ana", None).await.unwrap();
    let told = say(
        &mut session,
        "Plan the week with me. My employee ID is 7731.",
    )
    .await;
    session.append(&small_talk(300)).await.unwrap();
    assert!(
        say(&mut session, "What is my employee ID?")
            .await
            .reply
            .text
            .contains("7731")
    );

    let id = told.learned[0].memory.as_ref().unwrap().id;
    let elsewhere = agent.start("ana", None).await.unwrap();
    elsewhere.memory().unwrap().forget(id, false).await.unwrap();
    let turn = say(&mut session, "What is my employee ID?").await;
    assert!(
        !text(&turn.context).contains("7731"),
        "{}",
        text(&turn.context)
    );
    let whole = session
        .read(&"m1-606".parse().unwrap(), &Default::default())
        .await
        .unwrap()
        .text;
    assert!(whole.contains("Plan the week with me.") && !whole.contains("7731"));
    assert!(
        !session
            .hand_off()
            .await
            .unwrap()
            .state
            .to_string()
            .contains("7731")
    );
}

#[tokio::test]
async fn a_message_over_the_budget_is_refused_with_both_numbers_and_not_stored() {
    let mut session = offline(&store().await, 300)
        .start("ana", None)
        .await
        .unwrap();
    let error = session
        .say(&"word ".repeat(500), |_| {})
        .await
        .unwrap_err()
        .to_string();
    assert!(error.contains("300") && error.contains("501"), "{error}");
    say(&mut session, "Hello.").await;
    assert_eq!(log(&session).await.len(), 2);
}

#[tokio::test]
async fn a_failed_call_keeps_the_message_and_a_retry_does_not_double_it() {
    let down = || MockResponse::error(500, "down");
    let server = MockServer::start([down(), says("Noted."), down(), says("Hello.")]).unwrap();
    let mut session = online(&server, 2_000).await;
    assert!(matches!(
        session.say("I live in Porto.", |_| {}).await,
        Err(Error::Model(_))
    ));
    assert_eq!(session.memory().unwrap().stats().await.unwrap().current, 1);
    say(&mut session, "I live in Porto.").await;
    session.say("Are you there?", |_| {}).await.unwrap_err();
    say(&mut session, "Hello?").await;

    let roles: Vec<Role> = log(&session).await.iter().map(|m| m.role()).collect();
    assert_eq!(roles, [Role::User, Role::Assistant].repeat(3));
}

#[tokio::test]
async fn a_cancelled_turn_leaves_a_session_that_goes_on() {
    let server =
        MockServer::start([says("late").delay(Duration::from_secs(600)), says("Here.")]).unwrap();
    let mut session = online(&server, 2_000).await;
    let is_asked = async {
        while server.requests().is_empty() {
            tokio::time::sleep(Duration::from_millis(5)).await;
        }
    };
    tokio::select! {
        _ = session.say("I live in Porto.", |_| {}) => panic!("the reply was held back"),
        () = is_asked => {}
    }
    let mut streamed = String::new();
    let on_event = |event: Event| {
        if let Event::Text(text) = event {
            streamed += text;
        }
    };
    session.say("Second.", on_event).await.unwrap();
    assert_eq!(streamed, "Here.");
    assert_eq!(log(&session).await[0].text(), "I live in Porto.");
    assert_eq!(session.memory().unwrap().stats().await.unwrap().current, 1);
}

#[tokio::test]
async fn two_sessions_on_one_conversation_lose_nothing() {
    let agent = offline(&store().await, 600);
    let talk = |who: &'static str| {
        let agent = agent.clone();
        // Spawning also shows that a turn can move between threads.
        tokio::spawn(async move {
            let mut session = agent.open("ana", "shared").await.unwrap();
            for n in 0..15 {
                say(&mut session, &format!("{who} asks about owl {n}?")).await;
            }
            session
        })
    };
    let (a, b) = tokio::join!(talk("A"), talk("B"));
    b.unwrap();
    let log = log(&a.unwrap()).await;
    for who in ["A", "B"] {
        let own = log
            .iter()
            .filter(|m| m.role() == Role::User && m.text().starts_with(who));
        let expected = (0..15).map(|n| format!("{who} asks about owl {n}?"));
        assert_eq!(
            own.map(|m| m.text().to_owned()).collect::<Vec<_>>(),
            expected.collect::<Vec<_>>()
        );
    }
    assert_eq!(
        log.iter()
            .filter(|m| m.text().starts_with("[offline]"))
            .count(),
        30
    );
}

#[tokio::test]
async fn closing_deletes_only_an_empty_conversation_of_its_own() {
    let store = store().await;
    let agent = offline(&store, 600).with_system_prompt("Be brief.");
    agent
        .start("ana", Some("empty"))
        .await
        .unwrap()
        .close()
        .await
        .unwrap();
    drop(agent.start("ana", Some("given")).await.unwrap());
    agent
        .resume("ana", "given")
        .await
        .unwrap()
        .close()
        .await
        .unwrap();
    let mut used = agent.start("ana", Some("used")).await.unwrap();
    say(&mut used, "Hello.").await;
    used.close().await.unwrap();
    let left = store
        .user("ana")
        .unwrap()
        .conversations(0, 9)
        .await
        .unwrap();
    assert_eq!(
        left.iter().map(|info| &info.name).collect::<Vec<_>>(),
        ["used", "given"]
    );
}

#[tokio::test]
async fn a_session_follows_its_name_when_another_goes_back() {
    let store = store().await;
    let mut session = offline(&store, 600)
        .start("ana", Some("talk"))
        .await
        .unwrap();
    say(&mut session, "One?").await;
    session
        .conversation()
        .checkpoint(Some("mark"))
        .await
        .unwrap();
    say(&mut session, "Two?").await;
    let user = store.user("ana").unwrap();
    let went = user
        .open("talk")
        .await
        .unwrap()
        .go_back("mark")
        .await
        .unwrap();

    assert!(!text(&say(&mut session, "Three?").await.context).contains("Two?"));
    assert_eq!(
        went.conversation.messages(2..3).await.unwrap()[0].text(),
        "Three?"
    );
    went.conversation.delete().await.unwrap();
    session.say("Four?", |_| {}).await.unwrap_err();
    session
        .follow_with(None, &Default::default())
        .await
        .unwrap();
    session.close().await.unwrap();
}
