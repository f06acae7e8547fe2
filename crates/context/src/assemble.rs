//! From a draft to a context. Whatever the strategy chose, the result is valid and within the
//! budget, or it is an error.

use std::collections::BTreeSet;

use ctxmem_message::{Dialect, Message, Role};

use crate::account::{self, Placed};
use crate::draft::{Draft, Form};
use crate::frame::{FrameKind, SEPARATOR};
use crate::history::History;
use crate::receipt::{Fate, Thinking};
use crate::shelf_life::Action;
use crate::{Context, Error, MemoryBlock, View, memories, shorten};

pub(crate) fn assemble(view: &View, draft: Draft) -> Result<Context, Error> {
    let history = view.history;
    let kept = kept(history, &draft)?;
    let mut placed = place(history, &draft, &kept);
    let has_no_place = |index: &usize| !kept.contains(index) || history[*index].is_orphan();
    let moved_pins: Vec<usize> = history
        .staying
        .iter()
        .copied()
        .filter(has_no_place)
        .collect();
    let front = front(view, &draft, &moved_pins);
    let is_edited = !front.is_empty()
        || !view.past.is_empty()
        || draft.recalled.frame.is_some()
        || placed.len() != history.len()
        || placed
            .iter()
            .enumerate()
            .any(|(place, p)| p.index != Some(place) || p.fate != Fate::Kept)
        || !draft.untouched && kept.iter().any(|&index| history[index].framed.is_some());
    // Strategies count on the thinking of finished turns being gone, even if all else stays.
    let overheads = view.overheads.priming + view.overheads.tools;
    let is_over = overheads + placed.iter().map(|p| p.tokens).sum::<usize>() > view.settings.budget;
    let thinking = if is_edited || is_over {
        remove_stale_thinking(history, &mut placed)
    } else {
        Thinking::default()
    };

    let mut messages = framed(view, &draft, &placed, &front, &moved_pins, None);
    let spare = view.settings.budget.checked_sub(messages.tokens);
    let spare = spare.ok_or_else(|| account::over_budget(view, messages.tokens))?;
    let question = history[history.len() - 1].turn;
    let rounds = placed.iter().rev().take_while(|p| p.index != question);
    let since = rounds.map(|placed| placed.tokens).sum();
    let is_shown = |text: &str| is_shown(view, &draft, &placed, &front, text);
    let tells_date = !draft.recalled.tells_date;
    let mut shown = memories::for_turn(view, spare, since, tells_date, &is_shown);
    if !shown.text.is_empty() {
        let frame = Some(shown.text.as_str());
        let with_memories = framed(view, &draft, &placed, &front, &moved_pins, frame);
        if with_memories.tokens <= view.settings.budget && with_memories.tokens > messages.tokens {
            messages = with_memories;
        } else {
            shown = MemoryBlock {
                memories_left_out: [shown.memories, shown.memories_left_out].concat(),
                ..MemoryBlock::default()
            };
        }
    }
    let mut receipt = account::receipt(view, draft, &placed, &front, shown, messages.tokens);
    receipt.thinking = thinking;
    receipt.stable_messages = messages.stable;
    Ok(Context {
        messages: messages.messages,
        receipt,
    })
}

/// Whether `text` stands before the current turn's tool rounds, which must not change the choice.
fn is_shown(
    view: &View,
    draft: &Draft,
    placed: &[Placed],
    front: &[(FrameKind, String)],
    text: &str,
) -> bool {
    let question = view.history[view.history.len() - 1].turn;
    let said = placed.iter().filter(|placed| placed.index <= question);
    let frames = front.iter().map(|(_, frame)| frame.as_str());
    said.map(|placed| placed.message.text())
        .chain(frames)
        .chain(draft.recalled.frame.as_deref())
        .any(|shown| shown.contains(text))
}

/// A context's messages, with the frames in them.
struct Framed {
    messages: Vec<Message>,
    tokens: usize,
    /// How many come before the frames that change with each user turn.
    stable: usize,
}

fn framed(
    view: &View,
    draft: &Draft,
    placed: &[Placed],
    front: &[(FrameKind, String)],
    moved_pins: &[usize],
    memories: Option<&str>,
) -> Framed {
    let history = view.history;
    let mut messages: Vec<Message> = placed.iter().map(|placed| placed.message.clone()).collect();
    let mut tokens: Vec<usize> = placed.iter().map(|placed| placed.tokens).collect();
    let mut prepend = |place: usize, text: &str, pins: &[usize]| {
        messages[place] =
            with_attachments(history, messages[place].clone(), pins).with_leading_text(text);
        tokens[place] = history.counter.message(&messages[place]).total();
    };
    let question = history[history.len() - 1].turn;
    let question = placed
        .iter()
        .position(|placed| placed.index.is_some() && placed.index == question);
    let for_the_turn: Vec<&str> = memories
        .into_iter()
        .chain(draft.recalled.frame.as_deref())
        .collect();
    let mut stable = placed.len();
    if let Some(place) = question.filter(|_| !for_the_turn.is_empty()) {
        prepend(place, &for_the_turn.join(SEPARATOR), &[]);
        stable = place;
    }
    let first = placed
        .iter()
        .position(|placed| !placed.message.role().is_instruction())
        .unwrap_or(placed.len());
    let frames: Vec<&str> = front.iter().map(|(_, frame)| frame.as_str()).collect();
    let frames = frames.join(SEPARATOR);
    let starts_with_user = placed
        .get(first)
        .is_some_and(|placed| placed.message.role() == Role::User);
    if starts_with_user && !front.is_empty() {
        prepend(first, &frames, moved_pins);
    } else if !front.is_empty() {
        let own = with_attachments(history, Message::user(frames), moved_pins);
        tokens.insert(first, history.counter.message(&own).total());
        messages.insert(first, own);
        stable += 1;
    }
    Framed {
        tokens: view.overheads.priming + view.overheads.tools + tokens.iter().sum::<usize>(),
        messages,
        stable,
    }
}

/// `message` with the images and documents of these pins in front, in their order.
fn with_attachments(history: &History, message: Message, pins: &[usize]) -> Message {
    let attach =
        |message: Message, &pin: &usize| message.with_attachments_of(&history[pin].message);
    pins.iter().rev().fold(message, attach)
}

/// The draft's messages, with all that has to stand beside them.
fn kept(history: &History, draft: &Draft) -> Result<BTreeSet<usize>, Error> {
    let len = history.len();
    let newest = history.newest_group()..len;
    let mut kept = BTreeSet::new();
    for range in draft
        .kept
        .iter()
        .chain([&newest])
        .filter(|range| !range.is_empty())
    {
        if range.end > len {
            return Err(Error::NoSuchMessage {
                number: range.end,
                len,
            });
        }
        let start = history[range.start].opener;
        kept.extend(history.anchor(start));
        kept.extend(start..history.group(range.end - 1).end);
    }
    kept.extend(
        history
            .staying
            .iter()
            .filter(|&&index| history[index].is_instruction()),
    );
    Ok(kept)
}

/// Each kept message in the form that it takes, with made-up results where calls have none.
fn place(history: &History, draft: &Draft, kept: &BTreeSet<usize>) -> Vec<Placed> {
    let len = history.len();
    let measured = |index, message: Message, fate| Placed {
        tokens: history.counter.message(&message).total(),
        index,
        message,
        fate,
    };
    let mut placed = Vec::with_capacity(kept.len());
    for &index in kept {
        let row = &history[index];
        let shorter = match draft
            .forms
            .get(&index)
            .filter(|_| !row.always_stays() && !history.is_newest_request(index))
        {
            Some(Form::Ready(message, fate)) => Some((message.clone(), *fate)),
            Some(Form::Capped(cap)) => {
                shorten::to_fit(history, index, *cap).map(|form| (form, Fate::Shortened))
            }
            None => None,
        };
        match (shorter, row.framed.as_ref().filter(|_| draft.untouched)) {
            _ if row.is_orphan() => {}
            (Some((message, fate)), _) => placed.push(measured(Some(index), message, fate)),
            (None, Some((framed, _))) => {
                placed.push(measured(Some(index), framed.clone(), Fate::Kept))
            }
            (None, None) => {
                let is_isolated = row.action == Action::Isolate && !row.always_stays();
                let fate = if is_isolated {
                    Fate::Masked
                } else {
                    Fate::Kept
                };
                let tokens = row.tokens + row.thinking;
                placed.push(Placed {
                    index: Some(index),
                    message: row.message.clone(),
                    tokens,
                    fate,
                });
            }
        }
        if index + 1 < len && history.opener(index + 1) != row.opener {
            let made_up = history.made_up_results(row.opener, len);
            placed.extend(made_up.map(|result| measured(None, result, Fate::Kept)));
        }
    }
    move_stranded_instructions(history, &mut placed);
    placed
}

/// Anthropic takes a system message inside the conversation only after a user turn. One whose
/// neighbours are gone follows the first user message that stays.
fn move_stranded_instructions(history: &History, placed: &mut Vec<Placed>) {
    let Some(first) = placed
        .iter()
        .position(|placed| !placed.message.role().is_instruction())
    else {
        return;
    };
    let is_inner = |placed: &Placed| {
        placed.message.dialect() == Dialect::Anthropic
            && placed
                .index
                .is_some_and(|index| history[index].turn.is_some())
    };
    if let Some(stranded) = placed[..first].iter().position(is_inner) {
        let users = placed[first..]
            .iter()
            .take_while(|placed| placed.message.role() == Role::User)
            .count();
        let moved: Vec<Placed> = placed.drain(stranded..first).collect();
        placed.splice(stranded + users..stranded + users, moved);
    }
}

/// The frames that stand before the first kept user message.
fn front(view: &View, draft: &Draft, moved_pins: &[usize]) -> Vec<(FrameKind, String)> {
    let history = view.history;
    let mut frames: Vec<(FrameKind, String)> = Vec::new();
    frames.extend(
        view.overheads
            .state
            .iter()
            .map(|(frame, _)| (FrameKind::State, frame.clone())),
    );
    if !draft.untouched {
        frames.extend(history.carried.frames.iter().cloned());
    }
    let pins = moved_pins
        .iter()
        .filter_map(|&index| history[index].pin.as_ref());
    frames.extend(pins.map(|(frame, _)| (FrameKind::Pinned, frame.clone())));
    frames.extend(draft.notes.frame().map(|frame| (FrameKind::Notes, frame)));
    frames
}

/// Removes the signed thinking of finished turns, and the same on every later request. The open
/// turn keeps its blocks, since its tool calls may still be waiting on them.
fn remove_stale_thinking(history: &History, placed: &mut Vec<Placed>) -> Thinking {
    let mut thinking = Thinking::default();
    placed.retain_mut(|placed| {
        let Some(index) = placed
            .index
            .filter(|_| placed.message.has_signed_thinking())
        else {
            return true;
        };
        if history.is_in_open_thought(index, history.len()) {
            thinking.needs_drop_block = true;
            return true;
        }
        thinking.removed += 1;
        let Some(rest) = placed.message.without_signed_thinking() else {
            return false;
        };
        placed.tokens = history.counter.message(&rest).total();
        placed.message = rest;
        true
    });
    thinking
}
