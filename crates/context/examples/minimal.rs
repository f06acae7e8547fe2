//! Four ways to handle a conversation that outgrows its budget, from the simplest up.
//!
//! Run with `cargo run -p ctxmem-context --example minimal`. No model is involved.

use ctxmem_context::strategy::{Buffer, Managed, Summary, Truncate};
use ctxmem_context::{Context, Error, Fitter, Message, Settings, Strategy};

const BUDGET: usize = 500;
const RULE: &str = "Never book flights before 9 am.";
const DETAIL: &str = "locker 4417";

fn main() -> Result<(), Error> {
    // 1. A buffer sends everything. That is right until the day it no longer fits.
    if let Err(error) = fit(Buffer) {
        println!("buffer: {error}\n");
    }

    // 2. Truncation keeps the newest messages. It always fits, and forgets how things began.
    show(&fit(Truncate)?);

    // 3. A summary spends part of the budget on the gist of what was cut. It is written before
    //    anyone knows the next question, so small details seldom make it in.
    show(&fit(Summary)?);

    // 4. `managed` carries rules by code, and searches the past for the newest message.
    let context = fit(Managed)?;
    show(&context);
    for message in &context.messages {
        println!("[{}] {}", message.role(), message.text());
    }

    // Nothing is lost: every stretch that was left out has a handle to its originals.
    let conversation = conversation();
    if let Some(stretch) = context.receipt.messages.get(1) {
        let originals = stretch.handle.expand(&conversation)?;
        println!(
            "\n{} expands to {} messages",
            stretch.handle,
            originals.len()
        );
    }
    Ok(())
}

/// In an app, keep the fitter: push each new message, and call `fit` before each model call.
fn fit(strategy: impl Strategy + 'static) -> Result<Context, Error> {
    let mut fitter = Fitter::new(Settings::new(BUDGET).with_strategy(strategy));
    fitter.extend(conversation());
    fitter.fit()
}

fn show(context: &Context) {
    let holds = |words: &str| {
        let mut texts = context.messages.iter().map(Message::text);
        if texts.any(|text| text.contains(words)) {
            "kept"
        } else {
            "lost"
        }
    };
    println!("{}", context.receipt);
    println!(
        "  => the rule is {}, the detail is {}\n",
        holds(RULE),
        holds(DETAIL)
    );
}

/// A rule at the start, a detail in passing, a lot of other talk, and then a question.
fn conversation() -> Vec<Message> {
    let mut messages = vec![
        Message::system("You are a travel assistant."),
        Message::user(format!("Help me plan a tour of twelve cities. {RULE}")),
        Message::assistant("Gladly. Where do we start?"),
    ];
    let cities = "Porto Lyon Ghent Turin Graz Brno Split Bergen Tartu Cork Malmo Basel";
    for (stop, city) in cities.split(' ').enumerate() {
        if stop == 3 {
            messages.push(Message::user("What a day."));
            messages.push(Message::assistant(format!(
                "Quite. Your suitcase? In {DETAIL}."
            )));
        }
        messages.push(Message::user(format!(
            "What is worth seeing in {city} on a short visit?"
        )));
        messages.push(Message::assistant(format!(
            "{city} has an old town that is best seen on foot. The market in {city} is \
             liveliest in the morning, and two nights are enough for the museums."
        )));
    }
    messages.push(Message::user("Where is my suitcase?"));
    messages
}
