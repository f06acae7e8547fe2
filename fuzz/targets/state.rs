//! A state file keeps every line, and an entry that is added survives saving.

#![no_main]

use ctxmem_context::{ShelfLife, StatePart, WorkingState};

const ENTRY: &str = "ship the 7 parcels";

fn words(text: &str) -> Vec<&str> {
    let words = text.split(|c: char| c.is_whitespace() || c == '\u{feff}');
    words.filter(|word| !word.is_empty()).collect()
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    _ = text.parse::<ShelfLife>();
    let state = WorkingState::parse(text);
    assert_eq!(words(&state.to_string()), words(text));

    let last_line = text.lines().last().unwrap_or_default();
    for &part in StatePart::ALL {
        for entry in [ENTRY, last_line] {
            let mut edited = state.clone();
            if !edited.add(part, entry) {
                continue;
            }
            let saved = WorkingState::parse(&edited.to_string());
            for &other in StatePart::ALL {
                assert_eq!(saved.items(other), edited.items(other), "in {edited}");
            }
        }
    }
});
