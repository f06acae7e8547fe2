//! One user's data that uses every table. Each format's fixture holds it, so it must not change.

use std::time::Duration;

use ctxmem_budget::BilledTokens;
use ctxmem_message::Message;
use ctxmem_recall::{Hit, Query};
use ctxmem_store::{
    Action, Event, Filter, IncomingHistory, Kind, LoggedRequest, Memory, MemoryId, Order,
    RequestFilter, RequestOrigin, RequestOutcome, RequestSource, RequestUsage, Scope,
    SearchOptions, Source, User,
};

use crate::contract::{ALL, day, fact, forgetting};

pub(crate) fn fixture(name: &str) -> String {
    format!("{}/tests/fixtures/{name}", env!("CARGO_MANIFEST_DIR"))
}

/// More than a page of them, so that there are postings.
fn messages() -> Vec<Message> {
    let mut messages = vec![
        Message::user("I bought a cello in Ghent.")
            .with_timestamp(day(0))
            .with_pinned(true),
        Message::user("我们的预算是三千元。"),
    ];
    messages.resize(65, Message::assistant("Ok."));
    messages
}

fn rule() -> Memory {
    let mut rule = Memory::new("预算不超过三千元", Kind::Rule, day(1));
    (rule.id, rule.scope) = (MemoryId::new(2), Scope::Conversation("trip".into()));
    (rule.subject, rule.pinned, rule.expires) = (Some("budget".into()), true, Some(day(30)));
    rule.held_from = Some(day(1));
    rule.sources.push(Source::new("trip", 1, 0..30));
    rule.history
        .push(Event::new(day(1), Action::Added, "a limit").with_text("三千元"));
    rule
}

fn incoming() -> IncomingHistory {
    let messages = vec![Message::system("Be brief."), Message::user("Hello.")];
    IncomingHistory::new(messages)
        .named("proxied")
        .from_client(b"client")
}

pub(crate) async fn fill(user: &User) {
    let (memories, talk) = (user.memories(), user.create(Some("trip")).await.unwrap());
    talk.fork(None, Some("fork")).await.unwrap();
    talk.append(None, &messages()).await.unwrap();
    let old = memories
        .insert(fact("The budget is open."), &[])
        .await
        .unwrap();
    let new = memories.insert(rule(), &[old.id]).await.unwrap();
    memories
        .put_vectors("m", vec![(new.id, new.text, vec![0.0, 1.0])])
        .await
        .unwrap();
    memories
        .forget(forgetting(&[], "Ghent").tombstones(vec![7]))
        .await
        .unwrap();
    talk.set_project(Some("music")).await.unwrap();
    talk.settle("Goal: play", 2).await.unwrap();
    talk.put_artifact("notes", "first", "one\n").await.unwrap();
    talk.checkpoint(Some("start")).await.unwrap();
    talk.put_artifact("notes", "second", "two\n").await.unwrap();
    talk.put_vectors("m", 1, vec![(0, vec![(0..8, vec![1.0, 0.0])])])
        .await
        .unwrap();
    talk.put_summary(1, 5, "A cello.").await.unwrap();
    talk.set_label("colour", "green").await.unwrap();
    talk.put_snapshot(1, 7, [1, 2, 3]).await.unwrap();
    talk.put_receipt(1, "r-1", "{}".into(), Vec::new())
        .await
        .unwrap();
    talk.lease("server", Duration::ZERO).await.unwrap();
    let origin = RequestOrigin {
        conversation: talk.id(),
        revision: 1,
    };
    user.add_request(request(), Some(origin)).await.unwrap();
    user.record(incoming()).await.unwrap();
}

/// A request with every field.
pub(crate) fn request() -> LoggedRequest {
    let tokens = |input| BilledTokens {
        input,
        cache_read: 2,
        cache_write: 3,
        cache_write_hour: 4,
        output: 5,
    };
    LoggedRequest {
        id: "r-1".into(),
        created: day(1),
        source: Some(RequestSource::Proxy),
        outcome: RequestOutcome::Failed,
        status: Some(529),
        code: Some("overloaded_error".into()),
        run: Some("run-1".into()),
        project: Some("music".into()),
        model: Some("m".into()),
        conversation: Some("trip".into()),
        question: Some("Which strings?".into()),
        error: Some("Overloaded".into()),
        budget: Some(900),
        tokens: Some(800),
        original_tokens: Some(7_000),
        usage: Some(RequestUsage {
            calls: vec![tokens(800), tokens(850)],
            baseline: tokens(7_000),
        }),
    }
}

/// The log, which is there from schema 3 on.
pub(crate) async fn assert_request(user: &User) {
    assert_eq!(user.request("r-1").await.unwrap(), request());
}

/// Before that, a receipt is all that is known of a request, and the log goes on after it.
pub(crate) async fn assert_request_of_receipt(user: &User) {
    let next = LoggedRequest {
        id: "r-2".into(),
        ..request()
    };
    user.add_request(next, None).await.unwrap();
    let all = user.requests(&RequestFilter::default(), 0, 9).await;
    let old = LoggedRequest {
        id: "r-1".into(),
        created: user.receipt("r-1").await.unwrap().created,
        outcome: RequestOutcome::Unknown,
        conversation: Some("trip".into()),
        ..LoggedRequest::default()
    };
    assert_eq!(all.unwrap()[1..], [old]);
}

/// A migration drops the vectors that have no codes. This makes them again, as an embedder would.
pub(crate) async fn embed_again(user: &User) {
    let (talk, memories) = (user.open("trip").await.unwrap(), user.memories());
    assert_eq!(talk.unembedded("m", 1).await.unwrap()[0].0, 0);
    let revision = talk.info().await.unwrap().revision;
    talk.put_vectors("m", revision, vec![(0, vec![(0..8, vec![1.0, 0.0])])])
        .await
        .unwrap();
    let waiting = memories.unembedded("m", 99).await.unwrap().into_iter();
    let vectors = waiting.map(|(id, text)| (id, text, vec![0.0, 1.0]));
    memories.put_vectors("m", vectors.collect()).await.unwrap();
}

/// What an export leaves out. This goes before [`assert_whole`], which changes the data.
pub(crate) async fn assert_caches(user: &User) {
    let (talk, memories, now) = (
        user.open("trip").await.unwrap(),
        user.memories(),
        Filter::at(day(2)),
    );
    assert_eq!(
        talk.nearest("m", &[1.0, 0.0], 65, 9).await.unwrap(),
        [Hit::new(0, 0..8, 1.0)]
    );
    assert_eq!(talk.unembedded("m", 1).await.unwrap()[0].0, 1);
    assert_eq!(talk.snapshot(7).await.unwrap().unwrap(), [1, 2, 3]);
    assert_eq!(
        memories.nearest("m", &[0.0, 1.0], &now, 9).await.unwrap()[0].score,
        1.0
    );
    assert_eq!(user.receipt("r-1").await.unwrap().conversation, "trip");
}

pub(crate) async fn assert_whole(user: &User) {
    let again = user.record(incoming()).await.unwrap();
    assert_eq!((&*again.info.name, again.known), ("proxied", 2));
    assert_conversations(user).await;
    assert_memories(user).await;
}

async fn assert_conversations(user: &User) {
    let talk = user.open("trip").await.unwrap();
    let info = talk.info().await.unwrap();
    assert_eq!(
        (&*info.title, &*info.state),
        ("I bought a cello in […].", "Goal: play")
    );
    assert_eq!((info.messages, info.revision, info.fresh_start), (65, 1, 2));
    assert_eq!(info.project.unwrap(), "music");
    assert_eq!(
        user.open("fork")
            .await
            .unwrap()
            .info()
            .await
            .unwrap()
            .forked_from
            .unwrap(),
        "trip"
    );
    assert_eq!(talk.originals(ALL).await.unwrap(), messages());
    assert_eq!(
        talk.messages_at(&[64]).await.unwrap()[0].time,
        Some(day(0).into())
    );
    assert_eq!(talk.pins().await.unwrap(), [0]);
    assert_eq!(
        talk.recall(&Query::new("cello"), 65).await.unwrap()[0].turn,
        0
    );
    assert_eq!(
        user.search("预算", &SearchOptions::new(9)).await.unwrap()[0].index,
        1
    );
    assert_eq!(talk.summary(5).await.unwrap().unwrap(), "A cello.");
    assert_eq!(talk.label("colour").await.unwrap().unwrap(), "green");
    assert_eq!(talk.artifact(1, None).await.unwrap().content, "two\n");
    let back = talk.go_back("start").await.unwrap().conversation;
    assert_eq!(back.artifact(1, None).await.unwrap().content, "one\n");
    assert_eq!(
        back.append(Some(65), &[Message::user("Again.")])
            .await
            .unwrap(),
        66
    );
}

async fn assert_memories(user: &User) {
    let (memories, now) = (user.memories(), Filter::at(day(2)));
    assert_eq!(
        memories.list(&now, Order::Newest, 0, 9).await.unwrap(),
        [rule()]
    );
    assert_eq!(
        memories.predecessors(rule().id).await.unwrap()[0].text,
        "The budget is open."
    );
    assert_eq!(
        memories.search("预算", &now, 9).await.unwrap()[0].memory,
        rule()
    );
    assert_eq!(
        memories
            .tombstones()
            .await
            .unwrap()
            .get(&7)
            .map(|stone| stone.at),
        Some(day(9))
    );
    assert_eq!(
        memories.insert(fact("New."), &[]).await.unwrap().id.get(),
        3
    );
}
