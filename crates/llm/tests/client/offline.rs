use ctxmem_llm::Finish;

use super::*;

async fn answer(messages: Vec<Message>) -> String {
    Client::offline()
        .complete(&Request::new(messages))
        .await
        .unwrap()
        .text
}

#[tokio::test]
async fn it_quotes_the_best_evidence_from_frames_and_turns() {
    let framed = "<ctxmem part=\"recall\">\nAna: My sister keeps bees.\nAna: I moved to Lisbon.\n</ctxmem>\n\
                  <ctxmem part=\"summary\">The boiler was serviced.</ctxmem>\n\nWho keeps bees?";
    let messages = vec![
        Message::user("I like tea."),
        Message::assistant("Good."),
        Message::user(framed),
    ];
    assert_eq!(
        answer(messages).await,
        "[offline] From the context:\n> Ana: My sister keeps bees."
    );

    let messages = [
        "我们定的上下文预算是 12000 token",
        "今天天气不错",
        "预算是多少？",
    ]
    .map(Message::user);
    assert_eq!(
        answer(messages.into()).await,
        "[离线 offline] 上下文中提到：\n> 我们定的上下文预算是 12000 token"
    );
}

#[tokio::test]
async fn it_quotes_a_sentence_of_a_long_line() {
    let filler = "Nothing much happened here. ".repeat(40);
    let long = Message::user(format!("{filler}The gate code is 4471. {filler}"));
    let text = answer(vec![long, Message::user("What is the gate code?")]).await;
    assert!(text.ends_with(":\n> The gate code is 4471."), "{text}");
}

#[tokio::test]
async fn neither_the_question_nor_its_own_answer_is_evidence() {
    let question = Message::user("What is the gate code?");
    let earlier = answer(vec![
        Message::user("The gate code is 4471."),
        question.clone(),
    ])
    .await;
    assert!(earlier.contains("4471"));
    for messages in [
        vec![question.clone(), Message::assistant(earlier), question],
        vec![],
    ] {
        assert!(
            answer(messages)
                .await
                .contains("nothing in the context matches")
        );
    }
}

#[tokio::test]
async fn it_streams_obeys_the_limit_and_invents_no_usage() {
    let client = Client::offline();
    let request = Request::new(vec![
        Message::user("预算".repeat(500)),
        Message::user("预算？"),
    ])
    .max_tokens(30);
    let mut pieces = Vec::new();
    let reply = client
        .stream(&request, |piece| pieces.push(piece.to_owned()))
        .await
        .unwrap();
    assert!(
        pieces.len() > 10 && reply.text.chars().count() < 45,
        "{pieces:?}"
    );
    assert_eq!(pieces.concat(), reply.text);
    assert_eq!(client.complete(&request).await.unwrap(), reply);
    assert_eq!((reply.finish, reply.usage), (Finish::Length, None));
    assert_eq!([client.model(), client.endpoint()], ["offline"; 2]);
}
