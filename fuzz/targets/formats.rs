//! Whatever reads as a transcript can be stored, written and fitted.

#![no_main]

use ctxmem_context::{Fitter, Settings, strategy};
use ctxmem_message::{Dialect, Message, ReadOptions, Rendered, Transcript, order};

const DIALECTS: [Dialect; 3] = [
    Dialect::OpenAiChat,
    Dialect::OpenAiResponses,
    Dialect::Anthropic,
];

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(transcript) = Transcript::parse(bytes) else {
        return;
    };
    let (messages, dialect) = (transcript.messages(), transcript.dialect());
    let stored = serde_json::to_string(messages).unwrap();
    let read: Vec<Message> = serde_json::from_str(&stored).unwrap();
    assert_eq!(read, messages, "the stored form loses something");

    for other in DIALECTS {
        Rendered::array(messages, other).to_line();
    }
    if !messages.is_empty() {
        let written = transcript.render(messages).to_line();
        let options = ReadOptions::default().format(dialect);
        if let Err(error) = Transcript::parse_with(written.as_bytes(), &options) {
            panic!("{error}, in what was written: {written}");
        }
    }

    let strategies = strategy::all();
    let budget = 40 + bytes.len() % 400;
    let chosen = strategies[bytes.len() % strategies.len()].clone();
    let mut fitter = Fitter::new(Settings::new(budget).with_strategy(chosen));
    fitter.extend(messages.iter().cloned());
    if let Ok(context) = fitter.fit() {
        assert!(fitter.settings().counter().request(&context.messages, &[]) <= budget);
        if order::check(messages, dialect).is_ok() {
            order::check(&context.messages, dialect).unwrap();
        }
        for stretch in &context.receipt.messages {
            stretch.handle.expand(messages).unwrap();
        }
    }
});
