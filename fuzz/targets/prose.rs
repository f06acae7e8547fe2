//! Any words can be searched, summarised and fitted twice over, with the frames of the first fit.

#![no_main]

use ctxmem_context::{Fitter, Message, Settings};

const BUDGET: usize = 260;
const PADDING: &str =
    "The harbour office opens at nine, and the ferry leaves from the second pier.";

libfuzzer_sys::fuzz_target!(|text: &str| {
    let said = text.lines().chain([text]).take(12);
    let padding = [PADDING; 8].into_iter();
    let start = "2024-02-29T10:00:00Z".parse().unwrap();
    let message = |(index, words): (usize, &str)| match index % 2 {
        0 => Message::user(words).with_timestamp(start),
        _ => Message::assistant(words),
    };
    let mut messages: Vec<Message> = said.chain(padding).enumerate().map(message).collect();
    for query in [text.lines().next(), text.lines().last()] {
        let mut fitter = Fitter::new(Settings::new(BUDGET));
        fitter.extend(messages);
        fitter.push(Message::assistant(PADDING));
        fitter.push(Message::user(query.unwrap_or_default()));
        let Ok(context) = fitter.fit() else { return };
        assert!(fitter.settings().counter().request(&context.messages, &[]) <= BUDGET);
        messages = context.messages;
    }
});
