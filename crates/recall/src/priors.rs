//! From base scores to expected value per token, by where, when and by whom a passage was said.
//!
//! Nothing here sees a word, so scores from any kind of search can pass through.

use crate::intent::Intent;
use crate::layout::{Layout, PassageFacts, TurnFacts, day_of};
use crate::relevance::{Relevance, best};
use crate::{Hit, Reason, Source};

// Added to a passage's own score, where the best match has 1.
const AFTER: f32 = 0.3;
const ANSWER: f32 = 0.6;
const BEFORE: f32 = 0.2;
const SITTING: f32 = 0.4;
const DATE: f32 = 0.4;
const PREFERENCE: f32 = 0.6;
const PREFERENCE_IN_QUESTION: f32 = 0.2;
const BACKGROUND: f32 = 0.02;

// Factors on the sum.
const OTHER_SPEAKER: f32 = 0.3;
const NOT_A_PERSON: f32 = 0.5;
const ASSISTANT_ON_USER: f32 = 0.2;
const TELLS_TIME: f32 = 1.2;
const OPENS_SITTING: f32 = 1.2;
const ENDS_ASKING: f32 = 0.8;

const OPENING_TURNS: usize = 3;
/// Events are often told some days after they happen. The lift halves over this many.
const DAYS_TO_TELL: f32 = 7.0;
/// Value is divided by cost to this power. It is below 1 because longer passages hold more.
const COST_POWER: f32 = 0.3;
/// The cost of quoting anything at all, and the length that leaves a score as it is, in bytes.
const QUOTE_OVERHEAD: f32 = 40.0;
const USUAL_QUOTE: f32 = 200.0;
/// Being shorter than this gains nothing: such a passage is cheap, but says little.
const SHORTEST_QUOTE: usize = 80;

/// The hits in turns before `before`, in no order. `relevance` is normalised, and `found_by`
/// says what gave the passage with a number most of it.
pub(crate) fn apply(
    relevance: &Relevance,
    layout: &Layout,
    intent: &Intent,
    before: usize,
    found_by: impl Fn(usize) -> Reason,
) -> Vec<Hit> {
    let mut turns = vec![0.0_f32; layout.turns.len()];
    for (passage, &score) in layout.passages.iter().zip(&relevance.passages) {
        turns[passage.turn] = score.max(turns[passage.turn]);
    }
    let has_match = best(&turns) > 0.0;
    let priors = Priors {
        layout,
        intent,
        turns,
        sittings: &relevance.sittings,
        has_match,
    };
    let passages = &layout.passages[..layout.passages_before(before)];
    let scored = passages.iter().zip(&relevance.passages).enumerate();
    scored
        .filter_map(|(at, (passage, &own))| priors.hit(passage, (own, found_by(at))))
        .collect()
}

struct Priors<'a> {
    layout: &'a Layout,
    intent: &'a Intent,
    /// The score of each turn's best passage.
    turns: Vec<f32>,
    sittings: &'a [f32],
    has_match: bool,
}

impl Priors<'_> {
    fn hit(&self, passage: &PassageFacts, own: (f32, Reason)) -> Option<Hit> {
        let turn = &self.layout.turns[passage.turn];
        let date = self.nearness_in_time(turn);
        let share = turn.share_of_lift();
        let parts = [
            own,
            (share * self.neighbours(passage.turn), Reason::Neighbour),
            (
                share * SITTING * self.sittings[turn.sitting].powi(2),
                Reason::Sitting,
            ),
            (share * DATE * date, Reason::Date),
            (self.preference(passage, turn), Reason::Preference),
            self.background(turn),
        ];
        let (largest, reason) = parts.into_iter().max_by(|a, b| a.0.total_cmp(&b.0))?;
        if largest <= 0.0 {
            return None;
        }
        let sum: f32 = parts.iter().map(|part| part.0).sum();
        let value = sum * (1.0 + date) * self.speaker(turn) * self.style(passage, turn);
        let cost = (passage.span.len().max(SHORTEST_QUOTE) as f32 + QUOTE_OVERHEAD) / USUAL_QUOTE;
        Some(Hit {
            turn: passage.turn,
            span: passage.span.clone(),
            score: value / cost.powf(COST_POWER),
            reason,
        })
    }

    /// What the two turns on either side lend, within the sitting.
    fn neighbours(&self, turn: usize) -> f32 {
        let facts = &self.layout.turns;
        let lent = |offset| {
            let other = turn.checked_add_signed(offset)?;
            let weight = match offset {
                -1 if facts[other].asks => ANSWER,
                ..0 => AFTER,
                _ => BEFORE,
            };
            (facts.get(other)?.sitting == facts[turn].sitting).then(|| weight * self.turns[other])
        };
        [-2, -1, 1, 2].into_iter().filter_map(lent).sum()
    }

    /// 1 within a period that the query names, fading to 0 around it.
    fn nearness_in_time(&self, turn: &TurnFacts) -> f32 {
        let Some(time) = turn.at else { return 0.0 };
        let periods = self.intent.periods.iter();
        let nearness = periods.map(|period| match period.days_to(day_of(time)) {
            // Plans are told just ahead, and time zones move a day.
            -2..0 => 0.5,
            0 => 1.0,
            late @ 1..=30 => 0.8 / (1.0 + (late as f32 / DAYS_TO_TELL).powi(2)),
            _ => 0.0,
        });
        nearness.fold(0.0, f32::max)
    }

    /// Advice should respect what the user likes, though the two seldom share a word.
    fn preference(&self, passage: &PassageFacts, turn: &TurnFacts) -> f32 {
        let applies = self.has_match && self.intent.wants_advice && turn.source == Source::User;
        match (
            applies && passage.style.states_preference,
            passage.style.asks,
        ) {
            (false, _) => 0.0,
            (true, false) => PREFERENCE,
            (true, true) => PREFERENCE_IN_QUESTION,
        }
    }

    fn background(&self, turn: &TurnFacts) -> (f32, Reason) {
        if self.is_named(turn) {
            (BACKGROUND, Reason::Speaker)
        } else if self.has_match && turn.is_from_person() {
            (BACKGROUND, Reason::Background)
        } else {
            (0.0, Reason::Background)
        }
    }

    fn is_named(&self, turn: &TurnFacts) -> bool {
        turn.speaker
            .is_some_and(|speaker| self.intent.speakers.binary_search(&speaker).is_ok())
    }

    fn speaker(&self, turn: &TurnFacts) -> f32 {
        let intent = self.intent;
        let is_asker = intent.is_personal && turn.source == Source::User;
        if !intent.speakers.is_empty() {
            return if is_asker || self.is_named(turn) {
                1.0
            } else {
                OTHER_SPEAKER
            };
        }
        match turn.source {
            _ if turn.is_from_person() => 1.0,
            Source::Assistant if intent.wants_assistant => 1.0,
            Source::Assistant if intent.is_personal => ASSISTANT_ON_USER,
            _ => NOT_A_PERSON,
        }
    }

    /// People bring their news first and say when it happened. Questions hold fewer facts.
    fn style(&self, passage: &PassageFacts, turn: &TurnFacts) -> f32 {
        if self.intent.wants_assistant || !turn.is_from_person() {
            return 1.0;
        }
        let place = passage.turn - self.layout.sittings[turn.sitting].first_turn;
        let factors = [
            (passage.style.tells_time, TELLS_TIME),
            (place < OPENING_TURNS, OPENS_SITTING),
            (passage.style.ends_asking, ENDS_ASKING),
        ];
        factors
            .iter()
            .filter(|(holds, _)| *holds)
            .map(|(_, factor)| factor)
            .product()
    }
}
