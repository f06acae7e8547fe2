//! Building conversations, and looking at contexts.

use ctxmem_context::receipt::Fate;
use ctxmem_context::{Context, Fitter, Message, Settings};
use ctxmem_message::{ToolCall, Transcript};
use serde_json::Value;

pub(crate) fn fitter(settings: Settings, messages: &[Message]) -> Fitter {
    let mut fitter = Fitter::new(settings);
    fitter.extend(messages.iter().cloned());
    fitter
}

pub(crate) fn fit(settings: Settings, messages: &[Message]) -> Context {
    fitter(settings, messages).fit().unwrap()
}

pub(crate) fn parsed(json: &Value) -> Vec<Message> {
    Transcript::parse(json.to_string().as_bytes())
        .unwrap()
        .messages()
        .to_vec()
}

/// The context as a model would read it.
pub(crate) fn text(context: &Context) -> String {
    let mut text = String::new();
    for message in &context.messages {
        text += &format!("[{}] {}\n", message.role(), message.text());
        for call in message.tool_calls() {
            text += &format!("-> {} {}\n", call.name(), call.arguments());
        }
    }
    text
}

pub(crate) fn count_with(context: &Context, fate: Fate) -> usize {
    let stretches = context
        .receipt
        .messages
        .iter()
        .filter(|stretch| stretch.fate == fate);
    stretches.map(|stretch| stretch.handle.range().len()).sum()
}

/// Exchanges that hold no fact and share no rare word with any test's question.
pub(crate) fn small_talk(exchanges: usize) -> Vec<Message> {
    let topics = [
        "tides",
        "moss",
        "glaciers",
        "comets",
        "owls",
        "deserts",
        "volcanoes",
    ];
    let exchange = |n: usize| {
        let topic = topics[n % topics.len()];
        [
            Message::user(format!("What else is known about {topic}, part {n}?")),
            Message::assistant(format!(
                "Researchers have watched {topic} for a long time, and part {n} describes what they saw."
            )),
        ]
    };
    (0..exchanges).flat_map(exchange).collect()
}

/// `said` by the user, then small talk, then `question`.
pub(crate) fn buried(said: &[&str], question: &str) -> Vec<Message> {
    let early = said
        .iter()
        .flat_map(|text| [Message::user(*text), Message::assistant("Understood.")]);
    let opening = [
        Message::user("Help me get through a long week."),
        Message::assistant("Gladly."),
    ];
    opening
        .into_iter()
        .chain(early)
        .chain(small_talk(150))
        .chain([Message::user(question)])
        .collect()
}

pub(crate) fn call(id: &str, tool: &str, arguments: &Value) -> Message {
    Message::assistant("").with_tool_calls(vec![ToolCall::new(id, tool, arguments.to_string())])
}

pub(crate) fn round(id: usize, tool: &str, arguments: &Value, result: &str) -> [Message; 2] {
    let id = format!("call_{id}");
    [call(&id, tool, arguments), Message::tool_result(id, result)]
}

pub(crate) fn log(lines: usize) -> String {
    (0..lines)
        .map(|n| format!("step {n} compiled without warnings\n"))
        .collect()
}

/// Tool rounds with bulky results that hold no fact.
pub(crate) fn busywork(rounds: usize) -> Vec<Message> {
    let one = |n| {
        round(
            1_000 + n,
            "shell",
            &serde_json::json!({"command": format!("make part{n}")}),
            &log(30),
        )
    };
    (0..rounds).flat_map(one).collect()
}
