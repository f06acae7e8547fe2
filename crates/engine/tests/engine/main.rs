//! The engine against a real local HTTP server.

#![cfg(test)]

mod answering;
mod comparing;
mod providers;
mod rendering;
mod summarising;

use ctxmem_context::{Fitter, Message, Settings};

/// `exchanges` questions and answers, each with a number of its own.
fn conversation(settings: Settings, exchanges: usize) -> Fitter {
    let mut fitter = Fitter::new(settings);
    for n in 0..exchanges {
        fitter.push(Message::user(format!(
            "What did the survey find at station S{n}X?"
        )));
        fitter.push(Message::assistant(
            "The water there was clear, and the reeds along the bank had grown back.",
        ));
    }
    fitter.push(Message::user("And overall?"));
    fitter
}
