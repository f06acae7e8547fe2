//! Each strategy on one short conversation, and a strategy of the user's own.

use ctxmem_context::{Draft, Error, Message, Settings, StandIn, Stop, Strategy, View, strategy};
use serde_json::json;

use crate::conversations::*;

fn session() -> Vec<Message> {
    let failure = format!(
        "{}AssertionError: expected 20 rows, got 21\n{}",
        log(25),
        log(10)
    );
    [
        &[
            Message::system("You are a coding agent."),
            Message::user("Add paging to the orders page. Never touch the migrations."),
        ][..],
        &round(1, "read_file", &json!({"path": "app/orders.py"}), &log(40)),
        &[Message::assistant(
            "The page loads every row because the query has no limit.",
        )],
        &small_talk(12),
        &[Message::user("Run the tests.")],
        &round(2, "shell", &json!({"command": "pytest"}), &failure),
        &round(3, "edit_file", &json!({"path": "app/orders.py"}), "ok"),
        &[
            Message::assistant("The limit was off by one. It passes now."),
            Message::user("Why was the page slow?"),
        ],
    ]
    .concat()
}

#[test]
fn each_strategy_keeps_what_it_says() {
    for name in ["none", "truncate", "summary", "mask", "tiered", "managed"] {
        let context = fit(
            Settings::new(800).with_strategy(strategy::by_name(name).unwrap()),
            &session(),
        );
        let shown = text(&context).replace(" compiled without warnings\n", " ");
        insta::assert_snapshot!(name, format!("{shown}\n{}", context.receipt));
    }
}

#[test]
fn window_keeps_the_last_turns_even_when_more_would_fit() {
    let messages = small_talk(10);
    let window = |turns| {
        fit(
            Settings::new(9_000).with_strategy(strategy::Window::new(turns)),
            &messages,
        )
        .messages
    };
    assert_eq!(window(3), messages[14..]);
    assert_eq!(window(10), messages);
}

#[test]
fn buffer_fails_once_it_is_full() {
    let error = fitter(
        Settings::new(800).with_strategy(strategy::Buffer),
        &session(),
    )
    .fit()
    .unwrap_err();
    assert!(
        matches!(
            error,
            Error::OverBudget {
                budget: 800,
                needed: 801..,
                ..
            }
        ),
        "{error}"
    );
}

#[test]
fn mask_offers_four_stand_ins() {
    let result = |n: usize| format!("Depot {n} ships from harbour number {n}.\n{}", log(60));
    let rounds = (0..8).flat_map(|n| round(n, "lookup", &json!({}), &result(n)));
    let messages: Vec<Message> = [Message::user("Check the depots")]
        .into_iter()
        .chain(rounds)
        .collect();
    for stand_in in [
        StandIn::Stub,
        StandIn::Excerpt,
        StandIn::Summary,
        StandIn::BatchSummary,
    ] {
        let context = fit(
            Settings::new(3_400)
                .with_strategy(strategy::Mask)
                .with_stand_in(stand_in),
            &messages,
        );
        let masked = context
            .messages
            .iter()
            .map(Message::text)
            .filter(|text| text.starts_with("[COMPRESSED] lookup result"));
        let filled: Vec<bool> = masked
            .map(|text| text.contains("ships from harbour"))
            .collect();
        let (filled_in, all) = (
            filled.iter().filter(|filled| **filled).count(),
            filled.len(),
        );
        let expected = match stand_in {
            StandIn::Stub => (0, 0),
            StandIn::Excerpt => (all, 0),
            StandIn::Summary => (all, all),
            _ => (1, 1),
        };
        assert!(all > 1, "{}", text(&context));
        assert_eq!(
            (filled_in, context.receipt.summaries.len()),
            expected,
            "{stand_in:?}\n{}",
            text(&context)
        );
    }
}

struct Own(fn(&mut View) -> Result<Draft, Stop>);

impl Strategy for Own {
    fn name(&self) -> &str {
        "own"
    }

    fn draft(&self, view: &mut View) -> Result<Draft, Stop> {
        self.0(view)
    }
}

#[test]
fn a_users_strategy_is_held_to_the_budget_and_made_valid() {
    let with = |draft| fitter(Settings::new(500).with_strategy(Own(draft)), &session()).fit();
    let greedy = with(|view| Ok(Draft::new().keep(0..view.message_count())));
    assert!(matches!(greedy, Err(Error::OverBudget { .. })));
    assert!(matches!(
        with(|_| Ok(Draft::new().keep(5..999))),
        Err(Error::NoSuchMessage { .. })
    ));

    let one_result = with(|_| Ok(Draft::new().shorten(3, 40).note("a note"))).unwrap();
    let roles: Vec<&str> = one_result
        .messages
        .iter()
        .map(|message| message.role().as_str())
        .collect();
    assert_eq!(roles, ["system", "user", "assistant", "tool", "user"]);

    let summarised = with(|view| {
        let newest = view.message_count() - 1;
        let room = view.room() - view.cost(newest..newest + 1);
        let best = view.search()?.first().map_or(0, |hit| hit.turn);
        Ok(Draft::new().summary(view.summary(best..newest, room)?))
    });
    let summarised = text(&summarised.unwrap());
    assert!(
        summarised.contains("- user: Never touch the migrations."),
        "{summarised}"
    );
}
