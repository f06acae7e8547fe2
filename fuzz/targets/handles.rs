//! A handle reads back as it is written, and expands to its messages or to an error.

#![no_main]

use ctxmem_context::{Handle, Message};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let conversation = [Message::user("One."), Message::assistant("Two.")];
    let read = [text.parse(), Handle::from_tool_arguments(text)];
    for handle in read.into_iter().flatten() {
        assert_eq!(handle.to_string().parse(), Ok(handle));
        match handle.expand(&conversation) {
            Ok(originals) => assert_eq!(originals, &conversation[handle.range()]),
            Err(error) => assert!(!error.to_string().is_empty()),
        }
        _ = handle.check(&conversation[..1]);
        handle.to_text(&conversation);
    }
});
