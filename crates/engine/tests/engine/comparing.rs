//! Strategies side by side on a transcript with no labels.

use ctxmem_budget::Prices;
use ctxmem_context::strategy::by_name;
use ctxmem_context::{FactKind, Message, Settings};
use ctxmem_engine::Comparison;

const RULE: &str = "Never restart the billing workers during office hours.";

fn compared(turns: usize, budget: usize, strategies: &[&str]) -> Comparison {
    let mut messages = vec![Message::user(format!("Help me with the garden. {RULE}"))];
    for turn in 0..turns {
        messages.push(Message::assistant(
            format!("Bed {turn} is dug. ").repeat(12),
        ));
        messages.push(Message::user("Good, and the next one?"));
    }
    let strategies = strategies.iter().map(|name| by_name(name).unwrap());
    let price = Prices::built_in().unwrap().of("gpt-5").unwrap();
    Comparison::new(&messages, &Settings::new(budget), strategies, &price).unwrap()
}

#[test]
fn truncation_loses_the_rule_and_the_cache() {
    let comparison = compared(150, 4_000, &["truncate", "managed"]);
    let rule = comparison
        .facts
        .iter()
        .position(|fact| fact.kind == FactKind::Said)
        .unwrap();
    let [truncate, managed] = [0, 1].map(|arm| &comparison.arms[arm]);
    assert_eq!([truncate.kept[rule], managed.kept[rule]], [false, true]);

    let (sliding, whole) = (truncate.replayed, comparison.unmanaged);
    assert_eq!([comparison.calls, sliding.calls, whole.calls], [151; 3]);
    assert!(whole.cost_with_no_cache > sliding.cost_with_no_cache && whole.cost < sliding.cost);
    assert!(managed.replayed.cost < sliding.cost);
}

#[test]
fn a_conversation_that_fits_costs_the_same_under_every_strategy() {
    let comparison = compared(20, 8_000, &["truncate", "managed"]);
    assert!(comparison.unmanaged.cached_tokens > 0);
    assert!(
        comparison
            .arms
            .iter()
            .all(|arm| arm.replayed == comparison.unmanaged)
    );
}

#[test]
fn only_the_last_thousand_calls_are_replayed() {
    let comparison = compared(1_020, 200, &["truncate"]);
    assert_eq!(
        (comparison.calls, comparison.arms[0].replayed.calls),
        (1_021, 1_000)
    );
}

#[test]
fn a_call_that_cannot_fit_is_billed_in_no_column() {
    let said = [" word".repeat(300), "Long.".into(), "Thanks.".into()];
    let messages = [
        Message::user(&said[0]),
        Message::assistant(&said[1]),
        Message::user(&said[2]),
    ];
    let price = Prices::built_in().unwrap().of("gpt-5").unwrap();
    let comparison =
        Comparison::new(&messages, &Settings::new(100), by_name("truncate"), &price).unwrap();
    for sum in [comparison.arms[0].replayed, comparison.unmanaged] {
        assert_eq!((sum.calls, sum.refused), (1, 1));
    }
}
