//! A forgotten value goes wherever it stands, and the words around it stay.

use ctxmem_memory::{Forgotten, Note};
use ctxmem_message::{Message, ToolCall, Transcript};
use ctxmem_store::User;
use serde_json::json;

use crate::forgetting::texts;
use crate::{add, current, on_day, user};

async fn purge(user: &User, fact: &str, messages: Vec<Message>) -> Forgotten {
    user.import(Some("t"), messages).await.unwrap();
    let memory = on_day(user, 0);
    let id = add(&memory, Note::new(fact)).await;
    memory.forget(id, true).await.unwrap()
}

/// Each case is a fact and the assistant's messages, with «» around what must be hidden.
async fn check(cases: &[(&str, &[&str])]) {
    let marked = regex::Regex::new("«[^»]*»").unwrap();
    let mut wrong = Vec::new();
    for (fact, said) in cases {
        let user = user().await;
        let plain = |text: &&str| Message::assistant(text.replace(['«', '»'], ""));
        purge(&user, fact, said.iter().map(plain).collect()).await;
        let left = said.iter().zip(texts(&user, "t").await);
        wrong.extend(left.filter(|(said, left)| marked.replace_all(said, "[forgotten]") != *left));
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[tokio::test]
async fn a_number_goes_in_any_spacing_and_script() {
    check(&[
        (
            "My mobile is 212 867 5309.",
            &[
                "Calling «212 867 5309» now.",
                "Try «(212) 867-5309».",
                "tel:+«12128675309»",
                "Locally it is «867.5309».",
                "打«２１２８６７５３０９»吧",
                "اتصل على «٢١٢ ٨٦٧ ٥٣٠٩»",
                "It took 867 ms on a mobile.",
                "Part 867-53091 is sold out.",
            ],
        ),
        (
            "I earn 72,500 a year.",
            &[
                "On €«72.500», rent is fine.",
                "Soit «72 500» euros.",
                "salary=«72500»",
                "The city has 72,500,000 trees.",
                "That is 172,500 a year.",
            ],
        ),
        (
            "The gate code is 4417.",
            &[
                "Got it, «4417».",
                "好，那就是«4417»。",
                "It costs 44.17.",
                "See 9fa4417be.",
                "The gate is green.",
            ],
        ),
        (
            "I have 2 kids.",
            &["With «2 kids», book early.", "Take 2 eggs."],
        ),
    ])
    .await;
}

#[tokio::test]
async fn names_addresses_and_codes_go() {
    check(&[
        (
            "We live at 27 Quarry Lane, Otley.",
            &[
                "It ships to «27 Quarry Lane, Otley» today.",
                "«27 quarry lane\notley»",
                "«Otley» has a market.",
                "We are live at 27 sites.",
            ],
        ),
        (
            "My wife is Zoë Adeyemi.",
            &[
                "«Zoe»'s birthday is near.",
                "Dear Ms «ADEYEMI»,",
                "A wife is a spouse.",
            ],
        ),
        (
            "ingrid is my doctor",
            &["Ask «Ingrid» about it.", "«ingrid» knows.", "See a doctor."],
        ),
        (
            "My email is ana@example.org.",
            &["Sent to «Ana@Example.org».", "For example, an org."],
        ),
        (
            "The staging password is hunter2-xyz",
            &["postgres://app:«hunter2-xyz»@db", "A hunter."],
        ),
        (
            "Ich wohne in der Goethestraße 12.",
            &["Ab zur «Goethestrasse 12»!", "Der Zug ist in Sicht."],
        ),
        (
            "Меня зовут Олег Смирнов.",
            &["Привет, «Олег»!", "Как вас зовут?"],
        ),
        ("我叫李明。", &["«李明»，你好。", "明天见。"]),
        (
            "我的工号是 E20931。",
            &["已用«E20931»登记。", "工号有六位。"],
        ),
        (
            "私の名前は田中です。",
            &["«田中»さん、こんにちは。", "名前はまだないです。"],
        ),
        (
            "I'm allergic to peanuts.",
            &[
                "As you are «allergic to peanuts», no.",
                "Peanuts are legumes.",
            ],
        ),
    ])
    .await;
}

#[tokio::test]
async fn a_word_of_everyday_talk_is_left_and_named() {
    let user = user().await;
    let mut said =
        Vec::from_iter((0..30).map(|n| Message::user(format!("Step {n} is in Python."))));
    said.push(Message::assistant(
        "So Rustam teaches it. Say hello to Rustam.",
    ));
    let forgotten = purge(&user, "I learn Python from Rustam.", said).await;
    assert_eq!(
        (forgotten.changed.messages, forgotten.common),
        (vec![("t".into(), 30)], vec!["Python".to_owned()])
    );
    assert_eq!(
        (forgotten.remaining.len(), forgotten.more_remaining),
        (20, 10)
    );
}

#[tokio::test]
async fn a_heading_or_a_part_of_a_date_is_not_hidden_all_over() {
    let line = |n| Message::assistant(format!("2026-03-{n} field Visa Status is empty"));
    let said = (11..31).map(line).collect();
    let forgotten = purge(&user().await, "My visa status changes on 2026-03-10.", said).await;
    assert_eq!(forgotten.changed.messages, []);
}

#[tokio::test]
async fn it_goes_from_calls_results_and_artifacts_which_stay_json() {
    let user = user().await;
    let arguments = r#"{"to": 2128675309, "note": "a\n\u004fdile", "Odile": 1}"#;
    let picture = "data:image/png;base64,AAAA+Odile/AAAA";
    let blocks = json!({"system": "Hi.", "messages": [{"role": "user", "content": "Go"}, {"role": "assistant",
        "content": [{"type": "tool_use", "id": "b", "name": "ring", "input": {"name": "Odile", "n": 2128675309_u64}}]}]});
    let image = json!([{"role": "user", "content": [{"type": "image_url", "image_url": {"url": picture}}]}]);
    let mut said = vec![
        Message::assistant("").with_tool_calls(vec![ToolCall::new("a", "ring", arguments)]),
        Message::tool_result("a", "data: {\"who\": \"\\u004fdile\"}\ndata: 212-867-5309"),
    ];
    for body in [blocks, image] {
        let transcript = Transcript::parse(body.to_string().as_bytes()).unwrap();
        said.extend(transcript.messages().last().cloned());
    }
    let other = user.create(Some("other")).await.unwrap();
    other
        .put_artifact("book", "", "{\n  \"Odile\": [2128675309, 1.50]\n}")
        .await
        .unwrap();
    other.set_state("data: ring Odile").await.unwrap();
    purge(&user, "Reach Odile on 212 867 5309.", said.clone()).await;

    let left = user.open("t").await.unwrap().messages(0..9).await.unwrap();
    assert_eq!(
        left[0].tool_calls()[0].arguments(),
        r#"{"to": "[forgotten]", "note": "a\n[forgotten]", "[forgotten]": 1}"#
    );
    assert_eq!(
        left[1].text(),
        "data: {\"who\": \"[forgotten]\"}\ndata: [forgotten]"
    );
    assert_eq!(
        left[2].tool_calls()[0].arguments(),
        r#"{"name":"[forgotten]","n":"[forgotten]"}"#
    );
    assert_eq!(left[3], said[3]);
    assert_eq!(
        other.artifact(1, None).await.unwrap().content,
        "{\n  \"[forgotten]\": [\"[forgotten]\", 1.50]\n}"
    );
    assert_eq!(other.info().await.unwrap().state, "data: ring [forgotten]");
}

#[tokio::test]
async fn another_memory_loses_the_number_and_keeps_the_rest() {
    let user = user().await;
    let memory = on_day(&user, 0);
    add(&memory, Note::new("Couriers should text 2128675309 first.")).await;
    purge(&user, "My mobile is 212 867 5309.", Vec::new()).await;
    assert_eq!(
        current(&memory).await,
        ["Couriers should text [forgotten] first."]
    );
}
