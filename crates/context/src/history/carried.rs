//! The frames of an earlier fit, which are carried on and never nested.

use ctxmem_message::{Message, Part};

use crate::frame::{self, Frame, FrameKind, Heading};

/// What an earlier fit wrote in front of the first user message.
#[derive(Default)]
pub(crate) struct Carried {
    pub message: usize,
    /// State and pins, which stay as they are.
    pub frames: Vec<(FrameKind, String)>,
    /// What keeping `frames` costs.
    pub frame_tokens: usize,
    pub notes: Vec<(Heading, String)>,
}

impl Carried {
    pub(crate) fn under(&self, heading: Heading) -> impl Iterator<Item = &str> {
        let entries = self.notes.iter().filter(move |(over, _)| *over == heading);
        entries.map(|(_, entry)| entry.as_str())
    }

    /// Takes the frames out of the first user message, and returns it without and with them. A
    /// new working state replaces the old one in both.
    pub(super) fn take_from(
        &mut self,
        index: usize,
        first: &Message,
        has_new_state: bool,
    ) -> (Message, Option<Message>) {
        let frames = frame::find_all(first.text());
        let is_replaced = |frame: &&Frame| has_new_state && frame.kind == FrameKind::State;
        self.message = index;
        for frame in frames.iter().filter(|frame| !is_replaced(frame)) {
            match frame.kind {
                FrameKind::State | FrameKind::Pinned => {
                    self.frames.push((frame.kind, frame.kind.wrap(frame.body)))
                }
                FrameKind::Notes => self.notes.extend(frame::read_notes(frame.body)),
                FrameKind::Memories | FrameKind::Recalled => {}
            }
        }
        let framed =
            (!frames.is_empty()).then(|| without(first, frames.iter().filter(is_replaced)));
        (without(first, frames.iter()), framed)
    }
}

/// A later user message without and with its memories and recalled quotes, which were for one turn
/// only. Any other frame in it was pasted there, and stays.
pub(super) fn without_quotes(message: &Message) -> (Message, Option<Message>) {
    let mut frames = frame::find_all(message.text());
    let mut end = 0;
    let leads = |frame: &&Frame| {
        matches!(frame.kind, FrameKind::Memories | FrameKind::Recalled)
            && std::mem::replace(&mut end, frame.span.end) == frame.span.start
    };
    frames.truncate(frames.iter().take_while(leads).count());
    let framed = (!frames.is_empty()).then(|| message.clone());
    (without(message, frames.iter()), framed)
}

fn without<'a>(message: &Message, frames: impl Iterator<Item = &'a Frame<'a>>) -> Message {
    let text = message.text();
    let (mut before, mut done) = (String::new(), 0);
    for frame in frames {
        before += &text[done..frame.span.start];
        done = frame.span.end;
    }
    if done == 0 {
        return message.clone();
    }
    let rest = message.without_leading_text(done);
    match before.trim_end() {
        "" if rest
            .parts()
            .iter()
            .all(|part| matches!(part, Part::Text(text) if text.is_empty())) =>
        {
            rest.with_text("(continued)")
        }
        "" => rest,
        before => rest.with_leading_text(before),
    }
}
