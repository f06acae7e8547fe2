//! Expiry, and the limit on how many memories are kept.

use ctxmem_memory::{LongTermMemory, MemoryOptions, Note, Place, Policy, Verdict, parse_expiry};
use ctxmem_store::User;

use crate::{add, current, day, found, hear, on_day, user};

fn limited(user: &User, capacity: usize, policy: Policy, n: i64) -> LongTermMemory {
    let options = MemoryOptions::default().with_capacity(capacity, policy);
    LongTermMemory::new(user.clone(), options.with_now(day(n)))
}

#[tokio::test]
async fn an_expired_memory_is_not_served_and_the_next_write_clears_it() {
    let user = user().await;
    add(
        &on_day(&user, 0),
        Note::new("Parked on level four")
            .pinned(true)
            .expires(day(2)),
    )
    .await;
    assert_eq!(found(&on_day(&user, 1), "parked").await.len(), 1);

    let later = on_day(&user, 2);
    assert_eq!(found(&later, "parked").await, [""; 0]);
    assert_eq!(
        later.recall(&Place::default(), "parked", 5).await.unwrap(),
        []
    );
    assert_eq!(later.stats().await.unwrap().expired, 1);
    add(&later, Note::new("Something else")).await;
    assert_eq!(later.stats().await.unwrap().expired, 0);
}

#[test]
fn an_expiry_is_a_span_or_a_date() {
    assert_eq!(parse_expiry("30d", day(0)).unwrap(), day(30));
    assert_eq!(parse_expiry(" 48 hours ", day(0)).unwrap(), day(2));
    assert_eq!(
        parse_expiry("2027-01-31", day(0)).unwrap().to_string(),
        "2027-02-01T00:00:00Z"
    );
    for bad in [
        "",
        "soon",
        "30",
        "-1d",
        "0d",
        "5ms",
        "99999999999999y",
        "2027-02-30",
        "2020-01-01",
    ] {
        assert!(parse_expiry(bad, day(0)).is_err(), "{bad}");
    }
}

#[tokio::test]
async fn each_policy_evicts_its_own_choice_and_never_a_pin() {
    for (policy, victim) in [
        ("oldest", "first"),
        ("lru", "unused"),
        ("importance", "trivial"),
    ] {
        let user = user().await;
        let on = |n| limited(&user, 4, policy.parse().unwrap(), n);
        add(&on(0), Note::new("pinned").pinned(true).importance(0.0)).await;
        let first = add(&on(1), Note::new("first")).await;
        add(&on(2), Note::new("unused")).await;
        add(&on(3), Note::new("trivial").importance(0.1)).await;
        on(4).mark_used(&[first]).await.unwrap();

        let decision = on(5)
            .add(Note::new("newest").importance(0.0))
            .await
            .unwrap();
        let mut expected = vec!["pinned", "first", "unused", "trivial", "newest"];
        expected.retain(|text| *text != victim);
        assert_eq!(current(&on(5)).await, expected);
        assert_eq!(decision.evicted.len(), 1);
    }
    assert!(
        "fifo"
            .parse::<Policy>()
            .unwrap_err()
            .to_string()
            .contains("oldest, lru, importance")
    );
}

#[tokio::test]
async fn importance_halves_in_thirty_days() {
    for (days, survivor) in [(29, "grand"), (31, "modest")] {
        let user = user().await;
        let on = |n| limited(&user, 2, Policy::Importance, n);
        add(&on(0), Note::new("grand").importance(1.0)).await;
        add(&on(days), Note::new("modest").importance(0.5)).await;
        add(&on(days), Note::new("newest")).await;
        assert_eq!(current(&on(days)).await, [survivor, "newest"]);
    }
}

#[tokio::test]
async fn when_pins_fill_the_capacity_the_decision_says_so() {
    let memory = limited(&user().await, 1, Policy::Oldest, 0);
    add(&memory, Note::new("pinned").pinned(true)).await;
    let learned = hear(&memory, &["I like tea."]).await.remove(0);
    let given = memory.add(Note::new("given")).await.unwrap();
    assert_eq!(
        (learned.verdict, given.verdict),
        (Verdict::Ignore, Verdict::Add)
    );
    for why in [learned.why, given.why] {
        assert!(
            why.contains("pinned memories alone fill the capacity of 1"),
            "{why}"
        );
    }
    assert_eq!(current(&memory).await, ["pinned", "given"]);
}
