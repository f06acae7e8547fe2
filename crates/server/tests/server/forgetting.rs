//! Forgetting and erasing, as a client of the proxy and the API meets them.

use serde_json::{Value, json};

use crate::client::each;
use crate::rig::{CHAT, Rig, agreeable, last_sent, request, user};

fn assistant(text: &str) -> Value {
    json!({"role": "assistant", "content": text})
}

async fn send(rig: &Rig, messages: &[Value]) {
    let call = rig.call(CHAT).header("x-ctxmem-conversation", "c");
    call.body(request(messages)).json().await;
}

#[tokio::test]
async fn a_purged_number_or_address_leaves_the_replies_that_repeat_it() {
    for (fact, reply, left) in [
        (
            "You can reach me on 020 7946 0958.",
            "The garage will call 020 7946 0958 at noon.",
            "The garage will call [forgotten] at noon.",
        ),
        (
            "My flat is at 3 Mill Road, Derby.",
            "A van comes to 3 Mill Road, Derby on Friday.",
            "A van comes to [forgotten] on Friday.",
        ),
    ] {
        let upstream = agreeable();
        let rig = Rig::before(&upstream).await;
        rig.call("POST /api/memories")
            .body(json!({"text": fact}))
            .json()
            .await;
        let history = [user(fact), assistant(reply), user("Good.")];
        send(&rig, &history).await;
        rig.call("DELETE /api/memories/1?purge=true").json().await;
        let stored = rig.get("/api/history/c").await;
        assert_eq!(stored["items"][1]["text"], left);
        assert_eq!(stored["conversation"]["title"], "[forgotten].");
        send(&rig, &history).await;
        assert_eq!(last_sent(&upstream)["messages"][1]["content"], left);
    }
}

#[tokio::test]
async fn what_is_erased_by_route_is_not_sent_on_when_the_client_resends_it() {
    let upstream = agreeable();
    let rig = Rig::before(&upstream).await;
    let history = [
        user("Gout?"),
        assistant("Rest the toe, and drink water."),
        user("Thanks, Ed."),
    ];
    send(&rig, &history).await;
    for asked in [
        json!({"handle": "c/m1"}),
        json!({"conversation": "c", "handle": "m2", "text": "rest the toe"}),
        json!({"text": "Ed"}),
    ] {
        let erased = rig.call("POST /api/erase").body(asked).json().await;
        assert_eq!(erased["messages"][0][0], "c");
    }
    send(&rig, &history).await;
    assert_eq!(
        each(&last_sent(&upstream)["messages"], "content"),
        json!([
            "[forgotten]",
            "[forgotten], and drink water.",
            "Thanks, [forgotten]."
        ])
    );
    for asked in [json!({}), json!({"conversation": "c", "text": "water"})] {
        let refusal = rig.call("POST /api/erase").body(asked).refusal().await;
        assert!(refusal.contains("give a handle"), "{refusal}");
    }
    let foreign = rig
        .call("POST /api/erase")
        .user("bo")
        .body(json!({"handle": "c/m2"}));
    assert!(foreign.refusal().await.starts_with("404"));
}
