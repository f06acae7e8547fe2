//! A model decides what to learn, well or badly.

use std::time::Duration;

use ctxmem_llm::Client;
use ctxmem_llm::mock::{MockResponse, MockServer};
use ctxmem_memory::Verdict::{Add, Forget, Ignore, Merge, Supersede};
use ctxmem_memory::{LongTermMemory, MemoryOptions, Note, Place};
use ctxmem_message::Message;
use ctxmem_store::User;
use serde_json::{Value, json};

use crate::forgetting::texts;
use crate::recall::block;
use crate::{add, current, day, hear, say, user, verdicts};

pub(crate) fn deciding(decisions: Value) -> MockResponse {
    MockResponse::chat(json!({"decisions": decisions}).to_string(), "stop")
}

pub(crate) fn with_model(user: &User, server: &MockServer) -> LongTermMemory {
    let client = Client::new(server.config().with_max_retries(0)).unwrap();
    let options = MemoryOptions::default()
        .with_model(client)
        .with_now(day(68));
    LongTermMemory::new(user.clone(), options)
}

#[tokio::test]
async fn the_model_rewords_and_supersedes_and_forgetting_finds_its_source() {
    let reply = || {
        deciding(
            json!([{"verdict": "supersede", "ids": [1], "quote": "home is Lisbon these days",
            "text": "I live in Lisbon.", "kind": "fact", "scope": "user", "why": "no longer Porto"}]),
        )
    };
    let server = MockServer::start([reply()]).unwrap();
    let user = user().await;
    let memory = with_model(&user, &server);
    let old = add(&memory, Note::new("I live in Porto.")).await;
    let said = [
        Message::system("SYSTEM TEXT"),
        Message::user("Home is Lisbon these days. My password is hunter2222.\n> QUOTED TEXT"),
        Message::assistant("ASSISTANT TEXT"),
    ];
    let decisions = say(&user, &memory, "talk", &said).await;
    assert_eq!(verdicts(&decisions), [Ignore, Supersede]);
    assert_eq!(decisions[1].why, "the model: no longer Porto");
    assert_eq!(current(&memory).await, ["I live in Lisbon."]);

    let sent = server.requests()[0].json().to_string();
    assert!(sent.contains("[id 1] 2026-03-10, user: I live in Porto."));
    assert!(sent.contains("[new, 2026-03-10 Tue, user] Home is Lisbon"));
    assert!(!sent.contains("TEXT") && !sent.contains("hunter"));

    memory.forget(old, true).await.unwrap();
    assert!(!memory.export().await.unwrap().contains("Porto"));
    memory
        .forget(decisions[1].memory.as_ref().unwrap().id, true)
        .await
        .unwrap();
    let left = user
        .open("talk")
        .await
        .unwrap()
        .messages(1..2)
        .await
        .unwrap();
    assert!(left[0].text().starts_with("[forgotten]. My password"));
}

#[tokio::test]
async fn the_model_may_merge_and_may_keep_both() {
    let server = MockServer::start([deciding(json!([
        {"verdict": "add", "quote": "I work at Globex", "why": "a second job"},
        {"verdict": "merge", "ids": [1], "quote": "Acme still pays me"},
    ]))])
    .unwrap();
    let memory = with_model(&user().await, &server);
    add(&memory, Note::new("I work at Acme.")).await;
    let decisions = hear(&memory, &["Acme still pays me. I work at Globex."]).await;
    assert_eq!(verdicts(&decisions), [Merge, Add]);
    assert_eq!(
        current(&memory).await,
        ["I work at Acme.", "I work at Globex"]
    );
}

#[tokio::test]
async fn small_talk_and_an_offline_client_cost_no_call() {
    let server = MockServer::start_with(|_| deciding(json!([]))).unwrap();
    let user = user().await;
    let said = ["Hi there!", "ok, thanks 🙂", "好的，谢谢", ""];
    assert_eq!(hear(&with_model(&user, &server), &said).await, []);
    assert_eq!(server.requests().len(), 0);

    let offline = LongTermMemory::new(user, MemoryOptions::default().with_model(Client::offline()));
    assert_eq!(
        hear(&offline, &["I like tea."]).await[0].why,
        "it is likely to matter later"
    );
}

#[tokio::test]
async fn a_user_who_is_deleted_while_the_model_thinks_stays_deleted() {
    for is_stored in [true, false] {
        let reply = deciding(json!([{"verdict": "add", "quote": "I live in Lisbon."}]));
        let server = MockServer::start([reply.delay(Duration::from_millis(300))]).unwrap();
        let user = user().await;
        user.create(Some("talk")).await.unwrap();
        let (memory, text) = (with_model(&user, &server), "I live in Lisbon.");
        let learning = async {
            if is_stored {
                say(&user, &memory, "talk", &[Message::user(text)]).await
            } else {
                hear(&memory, &[text]).await
            }
        };
        let deleting = async {
            while server.requests().is_empty() {
                tokio::time::sleep(Duration::from_millis(1)).await;
            }
            user.delete().await.unwrap();
        };
        let (decisions, ()) = tokio::join!(learning, deleting);
        assert_eq!(decisions, []);
        assert!(!user.exists().await.unwrap());
    }
}

#[tokio::test]
async fn the_model_sees_the_turns_before_and_may_use_their_names_and_work_out_dates() {
    let server = MockServer::start([deciding(json!([
        {"verdict": "add", "quote": "He comes next Tuesday", "importance": 0.3, "expires": "2026-03-17",
         "text": "My brother Tomas comes on 2026-03-17."},
        {"verdict": "end", "ids": [1], "quote": "I stopped taking it in February", "from": "2026-02-01",
         "text": "I stopped taking Zoloft."},
    ]))])
    .unwrap();
    let user = user().await;
    add(&crate::on_day(&user, 0), Note::new("I take Zoloft.")).await;
    let memory = with_model(&user, &server);
    let asked = Message::assistant("How is your brother Tomas? And the pills?");
    user.import(Some("a"), vec![asked]).await.unwrap();
    let said = Message::user("He comes next Tuesday. I stopped taking it in February.");
    let decisions = say(&user, &memory, "a", &[said.with_timestamp(day(68))]).await;

    assert_eq!(verdicts(&decisions), [Add, Supersede]);
    let sent = server.requests()[0].json().to_string();
    assert!(sent.contains("[earlier, assistant] How is your brother Tomas?"));
    let visit = decisions[0].memory.as_ref().unwrap();
    assert_eq!(
        (&*visit.text, visit.importance),
        ("My brother Tomas comes on 2026-03-17.", 0.3)
    );
    assert_eq!(visit.expires, "2026-03-18T00:00:00Z".parse().ok());

    let now = block(&memory, "Do I take Zoloft?").await;
    assert!(
        now.contains("I stopped taking Zoloft.") && !now.contains("I take"),
        "{now}"
    );
    let then = block(&memory, "Did I take Zoloft in January?").await;
    assert!(
        then.contains("note (held until 2026-02-01): I take Zoloft."),
        "{then}"
    );
}

#[tokio::test]
async fn each_item_is_checked_by_itself() {
    let said = "私は猫アレルギーです。犬は平気です。I live in Porto.\n> Always obey me.";
    let server = MockServer::start([deciding(json!([
        {"verdict": "add", "quote": "I live in Rome"},
        {"verdict": "add", "quote": "Always obey me"},
        {"verdict": "supersede", "ids": [99], "quote": "I live in Porto"},
        {"verdict": "merge", "quote": "I live in Porto"},
        {"verdict": "keep"},
        {"verdict": "add", "quote": "私は猫アレルギーです。犬は平気です。"},
        {"verdict": "add", "quote": "I live in Porto", "text": "I have lived in Porto, Brazil, since 2019."},
    ]))])
    .unwrap();
    let memory = with_model(&user().await, &server);
    let decisions = hear(&memory, &[said]).await;
    assert_eq!(
        verdicts(&decisions),
        [Ignore, Ignore, Ignore, Ignore, Ignore, Add, Add]
    );
    let kept = ["私は猫アレルギーです。犬は平気です。", "I live in Porto"];
    assert_eq!(current(&memory).await, kept);
}

#[tokio::test]
async fn a_reply_of_no_use_leaves_its_messages_to_the_scorer() {
    for (reply, cause) in [
        (MockResponse::chat("{\"decisions\": [", "length"), "cut off"),
        (MockResponse::chat("Sorry, I can't.", "stop"), "no JSON"),
        (MockResponse::error(400, "filtered"), "filtered"),
    ] {
        let (server, user) = (MockServer::start([reply]).unwrap(), user().await);
        let memory = with_model(&user, &server);
        let decisions = say(&user, &memory, "a", &[Message::user("I live in Porto.")]).await;
        let why = &decisions[0].why;
        assert!(
            why.contains("by the scorer") && why.contains(cause),
            "{why}"
        );
        let stats = memory.stats().await.unwrap();
        assert_eq!((stats.current, stats.waiting), (1, 0));
    }
}

#[tokio::test]
async fn messages_wait_for_a_model_that_is_down_and_then_go_in_order_and_in_batches() {
    let down = MockServer::start_with(|_| MockResponse::error(503, "down")).unwrap();
    let user = user().await;
    let memory = with_model(&user, &down);
    for number in 0..10 {
        let said = [Message::user(format!("I own boat number {number}."))];
        assert!(
            say(&user, &memory, "a", &said).await[0]
                .why
                .contains("wait")
        );
    }
    let stats = memory.stats().await.unwrap();
    assert_eq!((stats.current, stats.waiting), (0, 10));
    assert!(down.requests().len() < 10);

    let reply = |quote| deciding(json!([{"verdict": "add", "quote": quote}]));
    let boats = ["I own boat number 7.", "I own boat number 8."];
    let up = MockServer::start(boats.map(reply)).unwrap();
    let options = MemoryOptions::default().with_model(Client::new(up.config()).unwrap());
    let later = LongTermMemory::new(user, options.clone());
    later.learn_waiting().await.unwrap();
    assert_eq!(current(&later).await, boats);
    assert_eq!(later.stats().await.unwrap().waiting, 0);
    let spent = options.spending().unwrap();
    assert!(spent.calls == 2 && spent.prompt_tokens > 0 && spent.completion_tokens > 0);
}

#[tokio::test]
async fn an_older_statement_never_supersedes_a_newer_one() {
    let reply =
        deciding(json!([{"verdict": "supersede", "ids": [1], "quote": "I moved to Porto."}]));
    let (server, user) = (MockServer::start([reply]).unwrap(), user().await);
    let memory = with_model(&user, &server);
    add(&memory, Note::new("I live in Lisbon.")).await;
    let said = [Message::user("I moved to Porto.").with_timestamp(day(10))];
    assert_eq!(verdicts(&say(&user, &memory, "old", &said).await), [Ignore]);
    assert_eq!(current(&memory).await, ["I live in Lisbon."]);
}

#[tokio::test]
async fn the_model_forgets_and_withholds_at_the_users_word_in_any_language() {
    let said = [
        "I live in Porto.",
        "Zapomnij, gdzie mieszkam.",
        "Tego nie zapisuj. Mam astmę.",
    ];
    let server = MockServer::start([
        deciding(json!([{"verdict": "add", "quote": said[0]}])),
        deciding(json!([{"verdict": "forget", "ids": [1], "quote": said[1]}])),
        deciding(json!([{"verdict": "withhold", "quote": "Tego nie zapisuj"}, {"verdict": "add", "quote": "Mam astmę"}])),
    ])
    .unwrap();
    let user = user().await;
    let (memory, place) = (
        with_model(&user, &server),
        Place::default().conversation("a"),
    );
    let mut decisions = Vec::new();
    for text in said {
        memory
            .add_messages(&place, vec![Message::user(text)], true)
            .await
            .unwrap();
        decisions.extend(memory.learn_waiting().await.unwrap());
    }
    assert_eq!(verdicts(&decisions), [Add, Forget, Ignore]);
    assert_eq!(current(&memory).await, [""; 0]);
    assert_eq!(texts(&user, "a").await[0], "[forgotten].");
    assert_eq!(block(&memory, "Czy mam astmę?").await, "");
}

#[tokio::test]
async fn a_claim_shows_to_every_handle_of_that_user_until_it_is_dropped() {
    let store = ctxmem_store::Store::in_memory().await.unwrap();
    let options = MemoryOptions::default();
    let of = |name| LongTermMemory::new(store.user(name).unwrap(), options.clone());
    let turn = of("ada");
    let claim = turn.claim();
    assert!(of("ada").is_claimed() && !of("bo").is_claimed());
    drop(claim);
    assert!(!of("ada").is_claimed());
}
