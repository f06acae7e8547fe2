//! Plain statements with a concrete value, on subjects that the table of slots does not know.

use ctxmem_engine::memory::{Kind, Memory, Place, Reason, Scope};
use ctxmem_message::Message;

use crate::learning::check;
use crate::{fresh, hear, on_day, say, user};

#[tokio::test]
async fn a_question_in_a_new_conversation_finds_them_and_nothing_else_does() {
    let cases = [
        ("My locker code is 7731.", "What's my locker code?"),
        (
            "Our staging server runs on port 8443.",
            "What port does staging use?",
        ),
        (
            "The project codename is BLUE-HERON.",
            "Which codename did we pick?",
        ),
        (
            "The deploy key lives in /etc/keys/deploy.pem.",
            "Where's the deploy key?",
        ),
        (
            "My flight to Tokyo is on the 14th.",
            "When do I go to Tokyo?",
        ),
        (
            "The spare key is under the blue flowerpot.",
            "Where is the spare key?",
        ),
        (
            "Our team meets every Tuesday at 10.",
            "When does the team meet?",
        ),
        ("I ran a 5K in 25:50 last week.", "How fast was my 5K?"),
        ("项目代号是青鸟。", "项目代号是什么？"),
        ("服务器端口是 8443。", "服务器用哪个端口？"),
    ];
    let user = user().await;
    let said = cases.map(|(fact, _)| Message::user(fact));
    say(&user, &on_day(&user, 0), "old", &said).await;
    let (memory, place) = (on_day(&user, 30), Place::default().conversation("new"));
    for (fact, question) in cases {
        let recalled = memory.recall(&place, question, 10).await.unwrap();
        assert_eq!(recalled[0].memory.text, fact);
        assert!(recalled.iter().all(|one| one.why == Reason::Matched));
    }
    let unrelated = memory.recall(&place, "Suggest a film", 10).await.unwrap();
    assert_eq!(unrelated, []);
}

#[tokio::test]
async fn another_value_for_the_same_subject_supersedes() {
    check(&[
        "The gate code is 4417. | The gate code is 9900 now. => The gate code is 9900 now.",
        "The gate code is 4417. | The gate code is no longer 4417. => The gate code is no longer 4417.",
        "Our staging server runs on port 8443. | The staging port is 9443 now. => The staging port is 9443 now.",
        "The spare key is under the mat. | The spare key is in the shed. => The spare key is in the shed.",
        "My alarm is at 9 pm. | My alarm is at 9 am. => My alarm is at 9 am.",
        "The exam is on 3/5. | The exam is on 5/3. => The exam is on 5/3.",
        "I've read 9 books this year. | I've read 12 books this year. => I've read 12 books this year.",
        "服务器端口是 8443。 | 端口改成 9443 => 端口改成 9443",
    ])
    .await;
}

#[tokio::test]
async fn other_subjects_sorts_of_value_and_events_stand_side_by_side() {
    for said in [
        "The staging port is 8443. | The production port is 443.",
        "The staging port is 8443. | The production port is 443. | The port is 80 now.",
        "The wedding rehearsal is on May 4. | The wedding is now on May 5.",
        "The shop opens at 9. | The shop closes at 5.",
        "The fair is in Leeds. | The fair is on June 3.",
        "The fair is in Bonn. | The fair is in Germany.",
        "Our app uses Postgres. | Our app uses Redis.",
        "I ran a 5K in 25:50 last week. | I ran a 5K in 24:10 yesterday.",
        "I work at Acme. | I work for Sarah.",
    ] {
        check(&[&format!("{said} => {said}")]).await;
    }
}

#[tokio::test]
async fn a_fact_is_found_in_a_request_or_a_jotting() {
    check(&[
        "the gate code is 4417 can you remind me later => the gate code is 4417",
        "gate code: 4417 => gate code: 4417",
        "张伟是我们的项目经理，帮我给他写封信 => 张伟是我们的项目经理",
        "What should I order, given that I'm vegan? => I'm vegan",
    ])
    .await;
}

#[tokio::test]
async fn remarks_knowledge_documents_and_secrets_are_not_kept() {
    check(&[
        "The parser fails on line 12. | The return value is 0. | I opened main.rs =>",
        "Add tests for Parser. | Check the port is 8080. | The Mona Lisa is in the Louvre. =>",
        "# Plan\nThe cache lives in src/cache.rs. The retry delay is 5 seconds. =>",
        "小明在海边放风筝 | 返回值是 3 =>",
        "The wifi password is hunter22. | I changed my password to hunter2. | My visa is 4111111111111111. =>",
        "Our Stripe key is abcd1234efgh5678ijkl. | The admin login is root/hunter2. | 邮箱密码换成 hunter2 了 =>",
        "The door pin is 4417. | 门禁密码是 8820 => The door pin is 4417. | 门禁密码是 8820",
    ])
    .await;
}

#[tokio::test]
async fn advice_and_doors_travel_and_servers_stay_with_their_project() {
    let user = user().await;
    let talk = user.create(Some("a")).await.unwrap();
    let place = Place::default().conversation("a").project("shop");
    let cases = [
        ("Don't ever suggest Java.", Scope::User),
        ("The gate code is 4417.", Scope::User),
        (
            "Our staging server runs on port 8443.",
            Scope::Project("shop".into()),
        ),
        (
            "Don't suggest this library.",
            Scope::Conversation("a".into()),
        ),
    ];
    for (index, (text, scope)) in cases.into_iter().enumerate() {
        let (memory, said) = (on_day(&user, 0), [Message::user(text)]);
        talk.append(None, &said).await.unwrap();
        let learned = memory.learn(&place, index, &said).await.unwrap();
        assert_eq!(learned[0].memory.as_ref().unwrap().scope, scope, "{text}");
    }
}

#[tokio::test]
async fn a_turn_does_not_look_for_stop_words_as_a_search_does() {
    let memory = fresh().await;
    hear(&memory, &["The spare key is under the mat."]).await;
    assert_eq!(crate::found(&memory, "under").await.len(), 1);
    let recalled = memory.recall(&Place::default(), "under", 5).await;
    assert_eq!(recalled.unwrap(), []);
}

#[tokio::test]
async fn a_word_that_all_memories_hold_hides_no_old_one() {
    let user = user().await;
    let memory = on_day(&user, 0);
    let fact = |text: &str| Memory::new(text, Kind::Fact, memory.now());
    let mut all = vec![fact("parcel for Odile"), fact("parcel of the shop")];
    all[1].scope = Scope::Project("shop".into());
    all.extend((0..6_000).map(|_| fact("parcel")));
    user.memories().import(all).await.unwrap();

    let recalled = memory.recall(&Place::default(), "Odile's parcel", 1).await;
    assert_eq!(recalled.unwrap()[0].memory.text, "parcel for Odile");
    let of_shop = memory.current().scope(Scope::Project("shop".into()));
    let hits = memory.search("parcel", &of_shop, 5).await.unwrap();
    assert_eq!(hits[0].memory.text, "parcel of the shop");
}
