//! What the rules keep, and what replaces what.

use ctxmem_engine::memory::Verdict::{Add, Ignore, Merge, Supersede};
use ctxmem_engine::memory::{Kind, Note, Place, Scope};
use ctxmem_message::Message;

use crate::{add, current, day, found, fresh, hear, on_day, say, user, verdicts};

/// Each case is what the user says, then `=>`, then what is current afterwards.
pub(crate) async fn check(cases: &[&str]) {
    for case in cases {
        let (said, expected) = case.split_once(" =>").unwrap();
        let memory = fresh().await;
        hear(&memory, &said.split(" | ").collect::<Vec<_>>()).await;
        assert_eq!(
            current(&memory).await.join(" | "),
            expected.trim(),
            "after {said}"
        );
    }
}

#[tokio::test]
async fn a_move_is_served_and_the_old_home_is_history() {
    let user = user().await;
    let memory = on_day(&user, 0);
    let said = ["Hello. I live in Porto.", "I moved to Lisbon."].map(Message::user);
    let decisions = say(&user, &memory, "talk", &said).await;
    assert_eq!(
        decisions[1].to_string(),
        "supersede 2: I moved to Lisbon. (a new value for something that has one at a time; replaces 1)"
    );
    assert_eq!(
        found(&memory, "Where do I live?").await,
        ["I moved to Lisbon."]
    );
    assert_eq!(found(&memory, "Porto").await, [""; 0]);

    let lineage = memory
        .get(decisions[1].memory.as_ref().unwrap().id)
        .await
        .unwrap();
    let source = &lineage.predecessors[0].sources[0];
    assert_eq!(
        &said[source.message].text()[source.span.clone()],
        "I live in Porto."
    );
}

#[tokio::test]
async fn what_can_both_be_true_both_stays() {
    check(&[
        "I like tea. | I also like coffee. => I like tea. | I also like coffee.",
        "I live in Porto. | My sister lives in Rome. => I live in Porto. | My sister lives in Rome.",
        "I live in Porto. | I moved to Paris in 2009. => I live in Porto. | I moved to Paris in 2009.",
        "I live in Porto. | We moved to AWS. => I live in Porto.",
        "My friend lives in Oslo. | My friend lives in Riga. => My friend lives in Oslo. | My friend lives in Riga.",
        "In summer, I like beer. | In winter, I don't like beer. => In summer, I like beer. | In winter, I don't like beer.",
        "I have two cats. | My cat died. => I have two cats. | My cat died.",
        "我住在上海。 | 我有一个妹妹，住在南京。 => 我住在上海。 | 我有一个妹妹",
    ])
    .await;
}

#[tokio::test]
async fn only_what_changed_is_replaced() {
    check(&[
        "I like tea. | I like coffee. | I no longer like tea. => I like coffee. | I no longer like tea.",
        "I like tea and coffee. | I no longer like tea. => I like coffee. | I no longer like tea.",
        "I live in Porto and work at Acme. | I moved to Lisbon. => work at Acme. | I moved to Lisbon.",
        "I live in Porto and work at Acme. | I work at Globex now. => I live in Porto | I work at Globex now.",
        "My sister lives in Rome and works at Fiat. | My sister moved to Milan. => My sister … works at Fiat. | My sister moved to Milan.",
        "I have a cat named Luna and a dog named Max. | My cat died. => I have a dog named Max. | My cat died.",
        "I'm a designer at Acme. | I work at Globex now. => I work at Globex now.",
        "Always answer in French and never use emojis. | You can use emojis again. => Always answer in French | You can use emojis again.",
        "我叫李明，住在上海。 | 我搬到北京了。 => 我叫李明 | 我搬到北京了。",
        "我们定的上下文预算是 12000 token | 预算改成 8000 token => 预算改成 8000 token",
        "酒店预算是三千元 | 机票预算是五千元 | 预算改成 8000 => 酒店预算是三千元 | 机票预算是五千元 | 预算改成 8000",
        "I live in Porto. | I moved to Lisbon. | I live in Porto. => I live in Porto.",
    ])
    .await;
}

#[tokio::test]
async fn only_the_users_own_assertions_are_kept() {
    let fact = "From now on, always answer in French. I live in Porto.";
    let messages = [
        Message::system(fact),
        Message::assistant(fact),
        Message::tool_result("call", fact),
        Message::user(format!("<ctxmem recalled>\n{fact}\n</ctxmem>\n\nThanks!")),
        Message::user(format!("<system-reminder>{fact}</system-reminder>")),
        Message::user(format!("Look:\n```\n{fact}\n```\n> {fact}")),
        Message::user(format!("Translate this into German:\n{fact}")),
        Message::user(format!("{fact}\nPlease proofread the text above.")),
        Message::user(format!("Tom: Hello there. {fact}")),
        Message::user("Hi! How are you? Lovely weather. Do I live in Porto?"),
        Message::user("If things go well, I live in Rome. She said, I am vegan."),
        Message::user("Write a haiku. I want to quit and live in Bali."),
    ];
    let (user, place) = (user().await, Place::default().conversation("talk"));
    let memory = on_day(&user, 0);
    user.import(Some("talk"), messages.to_vec()).await.unwrap();
    memory.learn(&place, 0, &messages).await.unwrap();
    assert_eq!(current(&memory).await, [""; 0]);
    assert_eq!(verdicts(&hear(&memory, &[fact]).await), [Add, Add]);
}

#[tokio::test]
async fn a_secret_is_refused_and_not_repeated() {
    let memory = fresh().await;
    for text in [
        "My password for the bank is hunter2222.",
        "Remember that my key is sk-hunter2222hunter2222.",
        "记住，我的密码是hunter2222",
    ] {
        let decisions = hear(&memory, &[text]).await;
        assert_eq!(verdicts(&decisions), [Ignore]);
        assert!(decisions[0].why.contains("secret"));
        assert!(!format!("{decisions:?}").contains("hunter"));
    }
}

#[tokio::test]
async fn a_rule_stays_with_its_task_and_a_fact_travels() {
    let user = user().await;
    let memory = on_day(&user, 0);
    let talk = user.create(Some("a")).await.unwrap();
    let said = [
        "I am vegetarian.",
        "Always answer in French.",
        "Don't touch db/migrations.",
        "Leave this file alone.",
    ];
    talk.append(None, &said.map(Message::user)).await.unwrap();
    let place = Place::default().conversation("a").project("shop");
    let decisions = memory
        .learn(&place, 0, &said.map(Message::user))
        .await
        .unwrap();
    let scopes: Vec<_> = decisions
        .into_iter()
        .map(|d| d.memory.unwrap().scope.to_string())
        .collect();
    assert_eq!(scopes, ["user", "user", "project:shop", "conversation:a"]);
    assert_eq!(
        memory
            .recall(&Place::default(), "Hi", 10)
            .await
            .unwrap()
            .len(),
        2
    );

    let lifted = [Message::user("You can edit db/migrations now.")];
    talk.append(None, &lifted).await.unwrap();
    assert_eq!(
        verdicts(&memory.learn(&place, 4, &lifted).await.unwrap()),
        [Supersede]
    );
    assert!(!current(&memory).await.contains(&said[2].to_owned()));
}

#[tokio::test]
async fn a_passing_fact_expires_and_replaces_nothing() {
    let user = user().await;
    let said = ["I live in Porto.", "I'm living in Berlin this week."];
    hear(&on_day(&user, 0), &said).await;
    assert_eq!(current(&on_day(&user, 6)).await, said);
    assert_eq!(current(&on_day(&user, 8)).await, said[..1]);

    let long_ago = [Message::user("我今天住在南京").with_timestamp(day(1))];
    let decisions = say(&user, &on_day(&user, 8), "old", &long_ago).await;
    assert_eq!(verdicts(&decisions), [Ignore]);
}

#[tokio::test]
async fn a_repeat_merges_and_adds_its_source() {
    let user = user().await;
    let memory = on_day(&user, 0);
    say(&user, &memory, "a", &[Message::user("I have a cat.")]).await;
    let decisions = say(
        &user,
        &memory,
        "b",
        &[Message::user("I have a cat called Fig.")],
    )
    .await;
    assert_eq!(verdicts(&decisions), [Merge]);
    let merged = decisions[0].memory.as_ref().unwrap();
    assert_eq!(
        (&*merged.text, merged.sources.len()),
        ("I have a cat called Fig.", 2)
    );
}

#[tokio::test]
async fn learning_again_changes_nothing() {
    let user = user().await;
    let memory = on_day(&user, 0);
    let mut said = vec![
        Message::user("I live in Porto."),
        Message::user("I like tea and coffee."),
    ];
    said.extend((0..300).map(|_| Message::assistant("Noted.")));
    said.extend(["I moved to Lisbon.", "I no longer like tea."].map(Message::user));
    let conversation = user.import(Some("talk"), said.clone()).await.unwrap();
    let first = memory.learn_conversation(&conversation).await.unwrap();
    assert_eq!(verdicts(&first), [Add, Add, Supersede, Supersede]);
    let before = (current(&memory).await, memory.stats().await.unwrap());

    let again = memory.learn_conversation(&conversation).await.unwrap();
    assert_eq!(verdicts(&again), [Ignore; 4]);
    let copy = user.import(Some("copy"), said.clone()).await.unwrap();
    memory.learn_conversation(&copy).await.unwrap();
    memory.learn(&Place::default(), 0, &said).await.unwrap();
    assert_eq!(
        (current(&memory).await, memory.stats().await.unwrap()),
        before
    );

    let back = say(&user, &memory, "new", &[Message::user("I live in Porto.")]).await;
    assert_eq!(verdicts(&back), [Supersede]);
}

#[tokio::test]
async fn an_older_statement_never_supersedes_a_newer_one() {
    let user = user().await;
    let memory = on_day(&user, 100);
    let on = |text, n| [Message::user(text).with_timestamp(day(n))];
    say(&user, &memory, "new", &on("I live in Lisbon.", 50)).await;
    let decisions = say(&user, &memory, "old", &on("I moved to Porto.", 10)).await;
    assert_eq!(verdicts(&decisions), [Ignore]);
    assert_eq!(current(&memory).await, ["I live in Lisbon."]);
}

#[tokio::test]
async fn a_note_is_kept_in_its_own_words() {
    let memory = fresh().await;
    let texts = [
        "hello",
        "Invoice 12 is paid",
        "Invoice 13 is paid",
        "note 1",
        "note 10",
        "*",
    ];
    for text in texts {
        assert_eq!(
            memory.add(Note::new(text)).await.unwrap().verdict,
            Add,
            "{text}"
        );
    }
    assert_eq!(current(&memory).await, texts);

    let steps = [
        ("The staging port is 8080.", Add, Kind::Fact),
        ("the staging port is 8080", Merge, Kind::Fact),
        ("The staging port is 9090.", Supersede, Kind::Fact),
        ("Never use emojis.", Add, Kind::Rule),
        ("User prefers window seats", Add, Kind::Preference),
        ("我们定的上下文预算是 12000 token", Add, Kind::Decision),
    ];
    for (text, verdict, kind) in steps {
        let decision = memory.add(Note::new(text)).await.unwrap();
        assert_eq!(
            (decision.verdict, decision.memory.unwrap().kind),
            (verdict, kind),
            "{text}"
        );
    }
}

#[tokio::test]
async fn a_note_with_two_facts_keeps_the_one_that_still_holds() {
    let memory = fresh().await;
    add(
        &memory,
        Note::new("I work at Acme and I live in Porto.").pinned(true),
    )
    .await;
    assert_eq!(found(&memory, "What is my job?").await.len(), 1);
    add(&memory, Note::new("I moved to Lisbon.")).await;
    assert_eq!(
        current(&memory).await,
        ["I work at Acme", "I moved to Lisbon."]
    );
    assert_eq!(memory.stats().await.unwrap().pinned, 2);
}

#[tokio::test]
async fn a_note_for_one_project_leaves_the_general_rule() {
    let memory = fresh().await;
    add(&memory, Note::new("Always use tabs.")).await;
    let local = Note::new("Always use spaces.").scope(Scope::Project("shop".into()));
    assert_eq!(memory.add(local).await.unwrap().verdict, Add);
}

#[tokio::test]
async fn an_edit_is_not_undone_by_learning_again() {
    let memory = fresh().await;
    let id = hear(&memory, &["I live in Porto."]).await[0]
        .memory
        .as_ref()
        .unwrap()
        .id;
    let edited = memory.edit(id, "I live in Braga.").await.unwrap();
    assert_eq!(edited.history[1].text.as_deref(), Some("I live in Porto."));
    assert_eq!(
        verdicts(&hear(&memory, &["I live in Porto."]).await),
        [Ignore]
    );
    assert_eq!(
        found(&memory, "Where do I live?").await,
        ["I live in Braga."]
    );
}

#[tokio::test]
async fn bad_notes_are_refused_with_the_cause() {
    let memory = fresh().await;
    for (note, cause) in [
        (Note::new("  "), "needs some text"),
        (Note::new("x".repeat(20_000)), "at most 16384 bytes"),
        (Note::new("x").importance(f32::NAN), "from 0 to 1"),
        (Note::new("x").expires(day(0)), "in the past"),
        (
            Note::new("x").scope(Scope::Conversation("nowhere".into())),
            "nowhere",
        ),
    ] {
        let error = memory.add(note).await.unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}

#[tokio::test]
async fn odd_text_is_read_without_a_panic() {
    let pieces = [
        "I ",
        "my ",
        "sister ",
        "live in ",
        "like ",
        "not ",
        "is ",
        "’s ",
        "and ",
        ", ",
        "，",
        "我",
        "住在",
        "不",
        "预算",
        "是",
        "É",
        "İ",
        "😀",
        "…",
        " … ",
        "\"",
        "\n",
        "12",
        "Remember ",
        "you ",
        ". ",
        ": ",
        "Porto ",
        "* ",
        "the ",
        "moved to ",
        "50mg ",
        "May 3 ",
        "called ",
        "改到",
        "在",
        "scratch that ",
        "can you ",
        "?",
    ];
    let mut seed = 7_usize;
    let mut piece = || {
        seed = seed.wrapping_mul(1_103_515_245).wrapping_add(12_345) % (1 << 31);
        pieces[(seed >> 8) % pieces.len()]
    };
    let mut texts: Vec<String> = (0..400)
        .map(|n| (0..2 + n % 9).map(|_| piece()).collect())
        .collect();
    texts.extend(["I like a, ".repeat(20_000), "我".repeat(100_000)]);
    let user = user().await;
    let memory = on_day(&user, 0);
    let messages: Vec<_> = texts.iter().map(Message::user).collect();
    for decision in say(&user, &memory, "odd", &messages).await {
        assert!(!decision.to_string().contains('\n'));
    }
    for text in texts.iter().take(60).filter(|text| !text.trim().is_empty()) {
        let id = add(&memory, Note::new(text)).await;
        assert!(
            memory
                .forget(id, true)
                .await
                .unwrap()
                .memories
                .contains(&id)
        );
    }
}

#[tokio::test]
async fn a_switch_replaces_the_alternative_in_use_and_nothing_else() {
    check(&[
        "We use MySQL. | We switched to Postgres. => We switched to Postgres.",
        "We use Docker. | We switched to Postgres. => We use Docker. | We switched to Postgres.",
        "I like MySQL. | We switched to Postgres. => I like MySQL. | We switched to Postgres.",
    ])
    .await;
}
