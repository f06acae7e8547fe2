use ctxmem_message::Role;
use ctxmem_prompts::Language;

use crate::data::Case;

/// The language that the user begins in. The starts of 20 messages are enough to tell.
pub(super) fn language_of(case: &Case) -> Language {
    let mut sample = String::new();
    for message in case.messages().filter(|m| m.role() == Role::User).take(20) {
        let text = message.text();
        sample += &text[..text.floor_char_boundary(300)];
        sample.push('\n');
    }
    Language::detect(&sample)
}
