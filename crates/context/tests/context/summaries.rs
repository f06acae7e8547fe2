//! Summaries that someone else writes: needs, checks and fallbacks.

use ctxmem_context::{
    Context, Fitter, Message, Need, Settings, Step, Summaries, SummaryRequest, Written, strategy,
};

use crate::conversations::*;

fn asking(messages: &[Message]) -> Fitter {
    fitter(
        Settings::new(1_000)
            .with_strategy(strategy::Summary)
            .with_summaries(Summaries::Requested),
        messages,
    )
}

fn answered(
    fitter: &mut Fitter,
    mut claims: impl FnMut(&SummaryRequest) -> Vec<String>,
) -> Context {
    loop {
        match fitter.step().unwrap() {
            Step::Done(context) => return *context,
            Step::Need(Need::Summary(request)) => {
                fitter.supply_summary(&request, Written::claims("test@1", claims(&request)))
            }
            Step::Need(other) => panic!("unexpected {other:?}"),
        };
    }
}

#[test]
fn a_claim_that_the_source_lacks_is_removed_and_counted() {
    let messages = [
        vec![Message::user("Order QX81ZP is in src/shop.rs")],
        small_talk(30),
    ]
    .concat();
    let claims = [
        "Order QX81ZP is in src/shop.rs",
        "Order QX99ZZ is late",
        "See src/cart.rs",
        "It cost 4,100",
    ];
    let context = answered(&mut asking(&messages), |_| {
        claims.map(String::from).to_vec()
    });
    let summary = &context.receipt.summaries[0];
    assert_eq!(summary.points().collect::<Vec<_>>(), claims[..1]);
    let unsupported: Vec<&str> = summary
        .introduced_errors
        .iter()
        .map(|error| error.unsupported.as_str())
        .collect();
    assert_eq!(unsupported, ["QX99ZZ", "src/cart.rs", "4,100"]);
    assert_eq!(
        (
            summary.prompt.as_str(),
            &summary.degraded,
            summary.source.range().start
        ),
        ("test@1", &None, 0)
    );
    assert!(summary.source_tokens > 10 * summary.tokens && !text(&context).contains("QX99ZZ"));
}

#[test]
fn a_reply_that_is_empty_too_long_or_all_invented_gives_way_to_the_extractive_summary() {
    let messages = small_talk(30);
    let extractive = text(&asking(&messages).fit().unwrap());
    for (claims, why) in [
        (vec![], "empty"),
        (vec!["tides ".repeat(3_000)], "longer"),
        (vec!["Part 977".into()], "borne out"),
    ] {
        let context = answered(&mut asking(&messages), |_| claims.clone());
        assert!(
            context.receipt.summaries[0]
                .degraded
                .as_ref()
                .unwrap()
                .contains(why)
        );
        assert_eq!(text(&context), extractive);
    }
}

#[test]
fn every_old_message_is_summarised_once_and_cuts_ignore_what_was_written() {
    let messages = small_talk(200);
    let mut sources = Vec::new();
    let mut fitter = asking(&messages);
    let short = answered(&mut fitter, |request| {
        assert_eq!(request.previous.is_some(), !sources.is_empty());
        sources.extend(request.source.clone());
        vec!["Talk about nature".into()]
    });
    let summarised = short.receipt.messages[0].handle.range();
    let marks: Vec<String> = sources
        .iter()
        .map(|entry| entry.split(' ').next().unwrap().into())
        .collect();
    assert_eq!(
        marks,
        summarised
            .map(|index| format!("[m{}]", index + 1))
            .collect::<Vec<_>>()
    );
    answered(&mut fitter, |_| panic!("asked twice"));

    let long = answered(&mut asking(&messages), |_| {
        vec!["Talk about tides, moss and owls".into(); 40]
    });
    assert_eq!(long.messages[1..], short.messages[1..]);
}

#[test]
fn a_message_that_arrives_while_a_summary_is_written_is_kept() {
    let mut fitter = asking(&small_talk(30));
    let Step::Need(Need::Summary(request)) = fitter.step().unwrap() else {
        panic!("expected a need")
    };
    fitter.push(Message::user("One more thing"));
    fitter.supply_summary(
        &request,
        Written::claims("test@1", vec!["Talk about nature".into()]),
    );
    let context = answered(&mut fitter, |_| panic!("asked twice"));
    assert!(text(&context).contains("Talk about nature"));
    assert_eq!(context.messages.last().unwrap().text(), "One more thing");
}

#[test]
fn the_extractive_summary_prefers_findings_to_courtesy() {
    let finding = "The export fails because the cursor closes before the last page.";
    let reply = format!(
        "Great question! I'd be happy to help with the export. {finding} Let me know if you need more help."
    );
    let messages = [
        vec![
            Message::user("Why does the export fail?"),
            Message::assistant(reply),
        ],
        small_talk(12),
    ]
    .concat();
    let seen = text(&fit(
        Settings::new(400).with_strategy(strategy::Summary),
        &messages,
    ));
    assert!(
        seen.contains(&format!("- assistant: {finding}")) && !seen.contains("happy to help"),
        "{seen}"
    );
}
