//! Taking back and correcting what was just said.

use ctxmem_engine::memory::Verdict::Ignore;
use ctxmem_message::Message;

use crate::{current, fresh, hear, on_day, say, user, verdicts};

/// Each case is what the user says, then `=>`, then what is current afterwards. It is heard turn
/// by turn, as a whole transcript, and once more from the store.
async fn check(cases: &[&str]) {
    for case in cases {
        let (said, expected) = case.split_once(" =>").unwrap();
        let (said, user): (Vec<_>, _) = (said.split(" | ").collect(), user().await);
        let (chat, transcript) = (on_day(&user, 0), fresh().await);
        for text in &said {
            let turn = [Message::user(*text), Message::assistant("Noted.")];
            say(&user, &chat, "talk", &turn).await;
        }
        hear(&transcript, &said).await;
        for memory in [&chat, &transcript] {
            assert_eq!(current(memory).await.join(" | "), expected.trim(), "{case}");
        }
        let talk = user.open("talk").await.unwrap();
        chat.learn_conversation(&talk).await.unwrap();
        assert_eq!(
            current(&chat).await.join(" | "),
            expected.trim(),
            "again: {case}"
        );
    }
}

#[tokio::test]
async fn the_last_statement_is_taken_back_and_what_it_replaced_holds_again() {
    check(&[
        "The gate code is 4417. | Scratch that. =>",
        "我住在杭州。 | 我说错了 =>",
        "I like tea. Scratch that, I like coffee. => I like coffee.",
        "I like tea. | Scratch that, I like coffee. => I like coffee.",
        "I live in Porto. | I moved to Lisbon. | oops, scratch that => I live in Porto.",
    ])
    .await;
}

#[tokio::test]
async fn a_value_alone_corrects_it() {
    check(&[
        "The gate code is 4417. | Scratch that, it's 4471. => The gate code is 4471.",
        "The gate code is 4417. | sorry, I meant 4471 => The gate code is 4471.",
        "I live in Porto. | Scratch that, Braga. => I live in Braga.",
        "服务器端口是 8443。 | 我说错了，是 9443 => 服务器端口是 9443。",
    ])
    .await;
}

#[tokio::test]
async fn in_doubt_nothing_is_taken_back() {
    check(&[
        "I'm vegan, suggest a dinner. | Scratch that. => I'm vegan",
        "I'm vegan. | Write a poem. | Scratch that. => I'm vegan.",
        "I'm vegan. I live in Porto. | Scratch that. => I'm vegan. | I live in Porto.",
        "I'm vegan. | I'm vegan. | I meant 3 => I'm vegan.",
        "I'm vegan. | Scratch that itch with a side project. => I'm vegan.",
        "我住在杭州。 | 我说错了吗 => 我住在杭州。",
        "Scratch that. =>",
    ])
    .await;
}

#[tokio::test]
async fn a_request_to_forget_teaches_nothing() {
    let memory = fresh().await;
    for text in [
        "Forget that I live in Porto.",
        "please forget my address, I live at 4 Elm Street",
        "忘掉我住在杭州",
    ] {
        let decisions = hear(&memory, &[text]).await;
        assert_eq!(verdicts(&decisions), [Ignore]);
        assert!(decisions[0].why.contains("forget"), "{}", decisions[0]);
    }
    hear(&memory, &["Don't forget that I live in Porto."]).await;
    assert_eq!(current(&memory).await, ["I live in Porto."]);
}
