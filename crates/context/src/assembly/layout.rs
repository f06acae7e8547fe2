//! The messages of a draft in a valid order, and the frames that go with them.

use std::collections::BTreeMap;

use ctxmem_message::frame::{FrameKind, SEPARATOR};
use ctxmem_message::{Message, Role};

use crate::history::log::Loaded;
use crate::inputs::Inputs;
use crate::need::Stop;
use crate::shorten::forms;
use crate::types::draft::{Draft, Form};
use crate::types::error::Error;
use crate::types::receipt::{Fate, Thinking};
use crate::types::row::Row;
use crate::types::shelf_life::Action;

/// A message in its place in the context, before any frame is put in front of it.
pub(super) struct Placed<'a> {
    /// `None` for a message that was made up.
    pub row: Option<&'a Row>,
    pub message: Message,
    pub tokens: usize,
    pub fate: Fate,
}

impl Placed<'_> {
    pub(super) fn index(&self) -> Option<usize> {
        self.row.map(|row| row.index)
    }

    pub(super) fn is_instruction(&self) -> bool {
        self.message.role().is_instruction()
    }
}

pub(super) struct Layout<'a> {
    pub inputs: &'a Inputs<'a>,
    pub draft: &'a Draft,
    pub placed: Vec<Placed<'a>>,
    /// The frames that stand before the first kept user message.
    pub front: Vec<(FrameKind, String)>,
    /// The pins whose place is gone, and which stand among those frames.
    moved_pins: Vec<&'a Row>,
    pub thinking: Thinking,
}

/// A context's messages, with the frames in them.
pub(super) struct Framed {
    pub messages: Vec<Message>,
    pub tokens: usize,
    /// How many come before the frames that change with each user turn.
    pub stable: usize,
}

impl<'a> Layout<'a> {
    pub(super) fn new(inputs: &'a Inputs<'a>, draft: &'a Draft) -> Result<Self, Stop> {
        let history = inputs.history;
        let kept = kept(inputs, draft)?;
        let has_no_place = |row: &&Row| {
            let may_shrink = row.is_partly_pinned && !inputs.is_newest_request(row);
            !kept.contains_key(&row.index)
                || row.is_orphan()
                || may_shrink && draft.forms.contains_key(&row.index)
        };
        let mut layout = Self {
            inputs,
            draft,
            placed: Vec::with_capacity(kept.len()),
            front: Vec::new(),
            moved_pins: history.staying().filter(has_no_place).collect(),
            thinking: Thinking::default(),
        };
        for row in kept.values() {
            layout.place(row)?;
        }
        layout.write_front();

        let placed = &layout.placed;
        let is_in_place =
            |(place, p): (_, &Placed)| p.index() == Some(place) && p.fate == Fate::Kept;
        let is_edited = !layout.front.is_empty()
            || !inputs.past.is_empty()
            || draft.recalled.frame.is_some()
            || !draft.finished.is_empty()
            || placed.len() != history.len()
            || !placed.iter().enumerate().all(is_in_place)
            || !draft.untouched && kept.values().any(|row| row.framed.is_some());
        // Strategies count on the thinking of finished turns being gone, even if all else stays.
        let tokens: usize = placed.iter().map(|placed| placed.tokens).sum();
        if is_edited || inputs.overheads.request + tokens > inputs.options.budget {
            layout.remove_stale_thinking();
        }
        Ok(layout)
    }

    /// Adds a message in the form that it takes, and after its group any results that are missing.
    fn place(&mut self, row: &'a Row) -> Loaded<()> {
        let (inputs, history) = (self.inputs, self.inputs.history);
        let measured = |row, message: Message, fate| {
            let tokens = inputs.counter.message(&message).total();
            Placed {
                row,
                message,
                tokens,
                fate,
            }
        };
        let may_shrink = !row.always_stays() && !inputs.is_newest_request(row);
        let form = match self.draft.forms.get(&row.index).filter(|_| may_shrink) {
            Some(Form::Ready(message, fate)) => Some((message.clone(), *fate)),
            Some(Form::Capped(cap)) => {
                forms::to_fit(inputs.counter, row, *cap).zip(Some(Fate::Shortened))
            }
            None => None,
        };
        let is_isolated = row.action == Action::Isolate && !row.always_stays();
        let placed = match (form, &row.framed) {
            (Some((message, fate)), _) => measured(Some(row), message, fate),
            (None, Some((framed, _))) if self.draft.untouched => {
                measured(Some(row), framed.clone(), Fate::Kept)
            }
            (None, _) => Placed {
                row: Some(row),
                message: row.message.clone(),
                tokens: row.tokens + row.thinking,
                fate: if is_isolated {
                    Fate::Masked
                } else {
                    Fate::Kept
                },
            },
        };
        if !row.is_orphan() {
            self.placed.push(placed);
        }
        if row.index < inputs.last.index && history.trace(row.index + 1)?.opener != row.opener {
            for result in inputs.made_up_results(history.row(row.opener)?) {
                self.placed.push(measured(None, result, Fate::Kept));
            }
        }
        Ok(())
    }

    fn write_front(&mut self) {
        if let Some(frame) = &self.inputs.overheads.state_frame {
            self.front.push((FrameKind::State, frame.clone()));
        }
        if !self.draft.untouched {
            let carried = &self.inputs.history.carried;
            self.front.extend_from_slice(&carried.frames);
        }
        for (frame, _) in self.moved_pins.iter().filter_map(|row| row.pin.as_ref()) {
            self.front.push((FrameKind::Pinned, frame.clone()));
        }
        if let Some(frame) = self.draft.notes.frame() {
            self.front.push((FrameKind::Notes, frame));
        }
    }

    /// Removes the signed thinking of finished turns, and the same on every later request. The open
    /// turn keeps its blocks, since its tool calls may still be waiting on them. So does a turn
    /// that stays as it was sent, for the sake of the prompt cache.
    fn remove_stale_thinking(&mut self) {
        self.placed.retain_mut(|placed| {
            let Some(row) = placed.row.filter(|_| placed.message.has_signed_thinking()) else {
                return true;
            };
            let is_as_sent = |turn| self.draft.finished.contains_key(&turn);
            if row.thought == self.inputs.last.thought || row.turn.is_some_and(is_as_sent) {
                self.thinking.needs_drop_block = true;
                return true;
            }
            self.thinking.removed += 1;
            let Some(rest) = placed.message.without_signed_thinking() else {
                return false;
            };
            placed.tokens = self.inputs.counter.message(&rest).total();
            placed.message = rest;
            true
        });
    }

    /// Whether `text` stands before the current turn's tool rounds, which must not change the
    /// choice of memories.
    pub(super) fn shows(&self, text: &str) -> bool {
        let (placed, request) = (self.placed.iter(), self.inputs.last.turn);
        let said = placed.filter(|placed| placed.index() <= request);
        said.map(|placed| placed.message.text())
            .chain(self.front.iter().map(|(_, frame)| frame.as_str()))
            .chain(self.draft.recalled.frame.as_deref())
            .any(|shown| shown.contains(text))
    }

    /// The messages with the front before the first of them, and with `memories` and the recalled
    /// quotes before the newest request.
    pub(super) fn framed(&self, memories: Option<&str>) -> Framed {
        let (inputs, placed) = (self.inputs, &self.placed);
        let measured = |message: Message| (inputs.counter.message(&message).total(), message);
        let mut all = Vec::from_iter(placed.iter().map(|p| (p.tokens, p.message.clone())));
        for (place, index) in placed.iter().map(Placed::index).enumerate() {
            let kept = index.and_then(|index| self.draft.finished.get(&index));
            if let Some(frame) = kept.and_then(|kept| kept.frame.as_deref()) {
                all[place] = measured(all[place].1.with_leading_text(frame));
            }
        }
        let recalled = self.draft.recalled.frame.as_deref();
        let for_request: Vec<&str> = memories.into_iter().chain(recalled).collect();
        let is_request = |p: &Placed| p.row.is_some() && p.index() == inputs.last.turn;
        let mut stable = placed.len();
        if let Some(place) = placed.iter().position(is_request)
            && !for_request.is_empty()
        {
            all[place] = measured(all[place].1.with_leading_text(for_request.join(SEPARATOR)));
            stable = place;
        }
        if !self.front.is_empty() {
            let frames: Vec<&str> = self.front.iter().map(|(_, frame)| &**frame).collect();
            let frames = frames.join(SEPARATOR);
            let first = placed.iter().take_while(|p| p.is_instruction()).count();
            match all.get(first) {
                Some((_, user)) if user.role() == Role::User => {
                    let user = self.with_pinned_attachments(user.clone());
                    all[first] = measured(user.with_leading_text(&frames));
                }
                _ => {
                    let own = self.with_pinned_attachments(Message::user(frames));
                    all.insert(first, measured(own));
                    stable += 1;
                }
            }
        }
        let (tokens, messages): (Vec<usize>, _) = all.into_iter().unzip();
        Framed {
            tokens: inputs.overheads.request + tokens.iter().sum::<usize>(),
            messages,
            stable,
        }
    }

    /// `message` with the images and documents of the moved pins in front, in their order.
    fn with_pinned_attachments(&self, mut message: Message) -> Message {
        for pin in self
            .moved_pins
            .iter()
            .rev()
            .filter(|pin| pin.always_stays())
        {
            message = message.with_attachments_of(&pin.message);
        }
        message
    }
}

/// The draft's messages, with all that has to stand beside them.
fn kept<'a>(inputs: &Inputs<'a>, draft: &Draft) -> Result<BTreeMap<usize, &'a Row>, Stop> {
    let (history, len) = (inputs.history, inputs.end());
    let mut kept: Vec<&Row> = history.staying().filter(|r| r.is_instruction()).collect();
    let newest = inputs.newest_group..len;
    for range in draft.kept.iter().chain([&newest]) {
        let number = range.end;
        if number > len && !range.is_empty() {
            return Err(Error::NoSuchMessage { number, len }.into());
        }
        kept.extend(history.whole_groups(range.clone())?);
    }
    Ok(kept.into_iter().map(|row| (row.index, row)).collect())
}
