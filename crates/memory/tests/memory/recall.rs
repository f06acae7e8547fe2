//! Recall across a user's conversations.

use ctxmem_context::Settings;
use ctxmem_memory::{LongTermMemory, Note, Place, parse_time_zone};
use ctxmem_message::{Message, ToolCall};
use ctxmem_store::User;

use crate::{add, day, on_day, user};

pub(crate) async fn block(memory: &LongTermMemory, query: &str) -> String {
    block_in(memory, &Place::default(), query).await
}

async fn block_in(memory: &LongTermMemory, place: &Place, query: &str) -> String {
    let found = memory.recollect(place, query).await.unwrap();
    found.past.block(&Settings::new(1_500)).text
}

/// A talk on day `on`, in which the user and the assistant take turns.
async fn talk(user: &User, place: Place, on: i64, texts: &[&str]) {
    let message = |(at, text): (usize, &&str)| match at % 2 {
        0 => Message::user(*text),
        _ => Message::assistant(*text),
    };
    let messages = texts.iter().enumerate().map(message).collect();
    let memory = on_day(user, on);
    memory.add_messages(&place, messages, true).await.unwrap();
}

/// A user who said each of `texts` in a conversation of its own, on successive days.
async fn having_said(texts: &[&str]) -> LongTermMemory {
    let user = user().await;
    for (on, text) in (0..).zip(texts) {
        talk(&user, Place::default(), on, &[text]).await;
    }
    on_day(&user, 68)
}

#[tokio::test]
async fn both_sides_come_dated_and_attributed_and_a_short_answer_with_its_question() {
    let user = user().await;
    let said = [
        "My kettle leaks.",
        "What make is it?",
        "A Bosch TWK7.",
        "The kettle's claim is K-204.",
    ];
    talk(&user, Place::default(), 1, &said).await;
    assert_eq!(
        block(&on_day(&user, 68), "Any news on my kettle?").await,
        "<ctxmem memories>\nToday is 2026-03-10 Tue.\n\
         From the user's other conversations and notes, oldest first (said then, not new requests):\n\
         2026-01-02 Fri\nuser: My kettle leaks.\nassistant: What make is it?\nuser: A Bosch TWK7.\n\
         assistant: The kettle's claim is K-204.\n</ctxmem>"
    );
}

#[tokio::test]
async fn a_question_about_the_user_in_other_words_gets_what_they_said_of_themselves() {
    let said = [
        "I drive a Skoda.",
        "Explain tides.",
        "We swapped it for our neighbour's Fiat.",
    ];
    let memory = having_said(&said).await;
    let shown = block(&memory, "Which make is my automobile?").await;
    assert!(shown.contains("Skoda") && shown.contains("Fiat"), "{shown}");
    assert!(!shown.contains("tides"), "{shown}");
    for query in [
        "Which make is the best automobile?",
        "How do I wash an automobile?",
    ] {
        assert_eq!(block(&memory, query).await, "");
    }
}

#[tokio::test]
async fn the_old_never_comes_without_the_new() {
    for [old, new, query] in [
        [
            "I take 20mg of atorvastatin every night.",
            "I came off the atorvastatin.",
            "What do I take every night?",
        ],
        [
            "My cousin Dara lives in Cork.",
            "Dara moved to Galway.",
            "Where does my cousin live?",
        ],
        [
            "I live in Ghent.",
            "We moved to Utrecht.",
            "Where do I live?",
        ],
        ["我住在杭州。", "我搬到苏州了。", "我住在哪？"],
        [
            "I am allergic to figs.",
            "It turns out that figs were never my allergy.",
            "Suggest a salad.",
        ],
    ] {
        let shown = block(&having_said(&[old, new]).await, query).await;
        assert!(
            shown.find(old).is_some() && shown.find(old) < shown.find(new),
            "{shown}"
        );
    }
}

#[tokio::test]
async fn nothing_comes_that_the_message_has_no_use_for() {
    let user = user().await;
    let said = [
        "Hello!",
        "Hi.",
        "Translate to Dutch: good night.",
        "Goedenacht.",
        "I have lupus.",
        "I see.",
    ];
    talk(&user, Place::default(), 67, &said).await;
    talk(&user, Place::default(), 67, &["I am allergic to pecans."]).await;
    let memory = on_day(&user, 68);
    for query in [
        "Hello!",
        "Translate to Dutch: I'll be late on Monday, any ideas?",
        "帮我翻译成法语：包裹周一发货",
        "Tell the team that I'll be late on Monday.",
        "How do I sort a list in Python?",
        "What is 17 times 23?",
        "What is the Dutch for \"my parcel is late\"?",
        "What is wrong with my query?",
        "Can you tell me what a fjord is?",
    ] {
        let shown = block(&memory, query).await;
        assert!(
            !shown.contains("lupus") && !shown.contains("pecans"),
            "{query}: {shown}"
        );
    }
    for query in [
        "Suggest a pie.",
        "Give me a brownie recipe.",
        "Recomiéndame un postre.",
    ] {
        assert!(block(&memory, query).await.contains("pecans"), "{query}");
    }
    assert!(
        block(&memory, "What do you know about me?")
            .await
            .contains("lupus")
    );
}

#[tokio::test]
async fn talk_that_is_interleaved_stands_in_the_order_it_was_said() {
    let (user, named) = (user().await, |name| Place::default().conversation(name));
    talk(
        &user,
        named("a"),
        1,
        &["The demo is in room 4.", "Shall I book the demo for noon?"],
    )
    .await;
    talk(&user, named("b"), 2, &["The demo is in room 9 now."]).await;
    talk(
        &user,
        named("a"),
        3,
        &["Yes.", "Done.", "The demo is in room 2 after all."],
    )
    .await;
    let shown = block(&on_day(&user, 4), "Where is my demo?").await;
    let places = [
        "room 4",
        "room 9",
        "noon?\n2026-01-04 Sun\nuser: Yes.",
        "room 2",
    ];
    let places = places.map(|text| shown.find(text));
    assert!(places[0].is_some() && places.is_sorted(), "{shown}");
}

#[tokio::test]
async fn recall_keeps_to_the_project_and_out_of_what_was_withheld_or_is_not_talk() {
    let user = user().await;
    let memory = on_day(&user, 5);
    for project in ["shop", "blog"] {
        let said = format!("The deploy target is {project}-prod.");
        talk(&user, Place::default().project(project), 1, &[&said]).await;
    }
    talk(
        &user,
        Place::default().conversation("own"),
        1,
        &["Deploy target? Own."],
    )
    .await;
    talk(
        &user,
        Place::default(),
        2,
        &[
            "Don't save this, but the deploy target is X.",
            "Deploy target X.",
        ],
    )
    .await;
    let hidden = vec![
        Message::user("The deploy target is Y."),
        Message::assistant("Deploy target Y."),
    ];
    memory
        .add_messages(&Place::default(), hidden, false)
        .await
        .unwrap();
    let call = ToolCall::new("1", "read", "{}");
    let work = vec![
        Message::assistant("The deploy target may be Z.").with_tool_calls(vec![call]),
        Message::tool_result("1", "deploy target Z"),
    ];
    user.import(None, work).await.unwrap();

    let quoted = async |place: Place| {
        let found = memory
            .recollect(&place, "What is my deploy target?")
            .await
            .unwrap();
        let quotes = found.past.block(&Settings::new(1_500)).past_quotes;
        let mut texts = Vec::from_iter(quotes.into_iter().map(|each| each.quote.text));
        texts.sort();
        texts
    };
    let [blog, shop] = [
        "The deploy target is blog-prod.",
        "The deploy target is shop-prod.",
    ];
    assert_eq!(quoted(Place::default().project("shop")).await, [shop]);
    assert_eq!(
        quoted(Place::default().conversation("own")).await,
        [blog, shop]
    );
}

#[tokio::test]
async fn a_fork_is_not_quoted_twice_and_what_was_gone_back_from_not_at_all() {
    let (user, place) = (user().await, Place::default().conversation("a"));
    talk(&user, place.clone(), 1, &["The cabin sleeps six.", "Good."]).await;
    let conversation = user.open("a").await.unwrap();
    conversation.checkpoint(Some("mark")).await.unwrap();
    conversation.fork(None, None).await.unwrap();
    let later = [Message::assistant("The cabin sleeps nine.")];
    conversation.append(None, &later).await.unwrap();
    conversation.go_back("mark").await.unwrap();
    let shown = block(&on_day(&user, 2), "How many does my cabin sleep?").await;
    assert!(
        shown.matches("six").count() == 1 && !shown.contains("nine"),
        "{shown}"
    );
}

#[tokio::test]
async fn the_day_is_the_users_own() {
    let user = user().await;
    add(&on_day(&user, 0), Note::new("The safe is in the loft.")).await;
    let place = Place::default().time_zone(parse_time_zone("Pacific/Auckland").unwrap());
    let shown = block_in(&on_day(&user, 68), &place, "Where is the safe?").await;
    assert!(shown.contains("Today is 2026-03-11 Wed.") && shown.contains("2026-01-02 Fri\nnote:"));
    assert!(parse_time_zone("-08:00").is_ok() && parse_time_zone("Mars/Olympus").is_err());
}

#[tokio::test]
async fn a_history_too_long_to_read_whole_gives_the_old_the_new_and_nothing_deleted() {
    let user = user().await;
    let mut chance = fastrand::Rng::with_seed(7);
    for number in 0..120 {
        let mut texts = Vec::from_iter((0..20).map(|_| {
            format!(
                "Item{} and item{} differ.",
                chance.u32(..900),
                chance.u32(..900)
            )
        }));
        match number {
            3 => texts[8] = "My aunt Wilma keeps alpacas in Tirol.".into(),
            40 => texts[2] = "Wilma sold up in Tirol.".into(),
            60 => texts[4] = "My aunt keeps a secret.".into(),
            _ => {}
        }
        let dated = |text| Message::user(text).with_timestamp(day(number));
        let name = number.to_string();
        let stored = user
            .import(Some(&name), texts.iter().map(dated).collect())
            .await;
        let project = (number == 3).then_some("farm");
        stored.unwrap().set_project(project).await.unwrap();
    }
    user.open("60").await.unwrap().delete().await.unwrap();
    let (memory, query) = (on_day(&user, 200), "What does my aunt keep?");
    let shown = block(&memory, query).await;
    assert!(
        shown.contains("alpacas") && shown.contains("sold up") && !shown.contains("secret"),
        "{shown}"
    );
    let shown = block_in(&memory, &Place::default().project("farm"), query).await;
    assert!(
        shown.contains("alpacas") && !shown.contains("sold up"),
        "{shown}"
    );
}

#[tokio::test]
async fn a_memory_of_which_only_a_part_has_room_is_listed_as_left_out() {
    let memory = having_said(&[]).await;
    let long = format!(
        "The orchard has pears. {}",
        "It needs pruning. ".repeat(200)
    );
    add(&memory, Note::new(&long).pinned(true)).await;
    let place = Place::default();
    let found = memory.recollect(&place, "Which orchard has pears?");
    let block = found.await.unwrap().past.block(&Settings::new(300));
    assert!(block.text.contains("pears") && block.memories.is_empty());
    assert_eq!(block.memories_left_out.len(), 1);
}

#[tokio::test]
async fn a_count_is_told_how_many_matches_found_no_room() {
    let said = Vec::from_iter((0..40).map(|n| format!("Is concert X{n} worth a review?")));
    let memory = having_said(&Vec::from_iter(said.iter().map(String::as_str))).await;
    let question = "How many concerts did I review?";
    let found = memory.recollect(&Place::default(), question).await.unwrap();
    let text = found.past.block(&Settings::new(400)).text;
    let shown = text.matches("worth a review").count();
    let notice = format!("(Not shown: at least {} more passages that", 40 - shown);
    assert!(shown > 5 && text.contains(&notice), "{text}");
}
