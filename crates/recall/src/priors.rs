//! From base scores to expected value per token, by where, when and by whom a passage was said.
//!
//! Nothing here sees a word, so scores from any kind of search can pass through.
//!
//! The weights were fitted to the development halves of the public conversation sets, as the chance
//! that a passage is the evidence: a softmax of about the fifth power of its value, checked by
//! three-fold cross-validation and rounded. Those sets have no tool output and few short replies,
//! so the weights for these were set on generated conversations, and `LEAD` on questions made from
//! random lines of long answers. `WHOLE_ANSWER` was set on model-written questions about such answers.

use crate::intent::Intent;
use crate::layout::{Layout, PassageInfo, TurnInfo};
use crate::passages::TARGET_BYTES;
use crate::relevance::{Relevance, best};
use crate::{Hit, Reason, Source};

// The parts of a sum. Each weighs a score from 0 to 1.
const OWN: f32 = 0.45;
/// The lines of a log or a listing have little to do with those around them.
const OWN_IN_TOOL_OUTPUT: f32 = 2.5;
/// For a person's passage, relative to the best of any person's, which long answers would hide.
const AMONG_PEOPLE: f32 = 0.6;
/// For a passage of a long answer, by how far it leads the best of any person's. The question is
/// then about a line of that answer, though it need not say "you".
const LEAD: f32 = 6.0;
/// For all of a long answer that is asked for, by its best passage. "The third one" and "the
/// others" are lines that share no word with the question.
const WHOLE_ANSWER: f32 = 0.8;
const NEARBY: f32 = 0.9;
/// For the reply to a matching question.
const ANSWER: f32 = 0.7;
/// Two turns after or before a match, where its speaker has the word too.
const AFTER_MATCH: f32 = 0.35;
const BEFORE_MATCH: f32 = 0.1;
const SESSION: f32 = 0.3;
const DATE: f32 = 0.6;
const PREFERENCE: f32 = 1.0;
const PREFERENCE_IN_QUESTION: f32 = 0.15;
/// What a passage has with no match at all.
const FROM_A_PERSON: f32 = 0.3;
const FROM_ANOTHER: f32 = 0.1;
/// For a person's passage, by how much it seems to report. That counts for more the less of the
/// query any passage holds, and when one mention is not enough.
const REPORT: f32 = 0.15;
const REPORT_IN_DOUBT: f32 = 0.4;
const REPORT_FOR_EVERYTHING: f32 = 0.2;

// Factors on the sum.
const IN_PERIOD: f32 = 1.7;
const OTHER_SPEAKER: f32 = 0.5;
const NOT_A_PERSON: f32 = 0.65;
const SHORT_REPLY: f32 = 0.85;
const ASSISTANT_ON_USER: f32 = 0.45;
const WANTED_ASSISTANT: f32 = 1.45;
const WANTED_TIME: f32 = 1.3;
const WANTED_NUMBER: f32 = 1.3;
const WANTED_NAME: f32 = 1.3;
const OPENS_SESSION: f32 = 1.05;
const ENDS_ASKING: f32 = 0.85;
const IN_PASTE: f32 = 0.85;
/// From a passage that only repeats its session to one that is all new.
const NOTHING_NEW: f32 = 0.85;
const ALL_NEW: f32 = 1.15;

/// A passage with this base score is a match by itself, whatever else lifts it.
const MATCH: f32 = 0.2;
/// A floor under the best score of any person, so that poor matches are not scaled up.
const MIN_BEST_OF_PEOPLE: f32 = 0.3;
const OPENING_TURNS: usize = 3;
/// Events are often told some days after they happen. The lift halves over this many.
const DAYS_TO_TELL: f32 = 7.0;
/// Value is divided by cost to this power, which ranks by chance per token.
const COST_POWER: f32 = 0.25;
/// The cost of quoting anything at all, and the length that leaves a score as it is, in bytes.
const QUOTE_OVERHEAD: f32 = 40.0;
const USUAL_QUOTE: f32 = 200.0;
/// Being shorter than this gains nothing: such a passage is cheap, but says little.
const MIN_QUOTE_BYTES: usize = 60;

/// The hits in turns before `before`, in no order. `relevance` is normalised, and `found_by`
/// says what gave the passage with a number most of it. `doubt` is the share of the query's words
/// that even the best passage lacks.
pub(crate) fn apply(
    relevance: &Relevance,
    layout: &Layout,
    intent: &Intent,
    doubt: f32,
    before: usize,
    found_by: impl Fn(usize) -> Reason,
) -> Vec<Hit> {
    let mut turns = vec![0.0_f32; layout.turns.len()];
    for (passage, &score) in layout.passages.iter().zip(&relevance.passages) {
        turns[passage.turn] = score.max(turns[passage.turn]);
    }
    let of_people = layout
        .turns
        .iter()
        .zip(&turns)
        .take(before)
        .filter_map(|(turn, score)| turn.is_from_person().then_some(*score));
    let for_everything = REPORT_FOR_EVERYTHING * f32::from(intent.wants_everything);
    let priors = Priors {
        report_weight: REPORT + REPORT_IN_DOUBT * doubt + for_everything,
        best_of_people: of_people.fold(MIN_BEST_OF_PEOPLE, f32::max),
        has_match: best(&turns) > 0.0,
        layout,
        intent,
        relevance,
        turns,
    };
    let passages = &layout.passages[..layout.passages_before(before)];
    let scored = passages.iter().zip(&relevance.passages).enumerate();
    scored
        .filter_map(|(at, (passage, &own))| priors.hit(passage, own, found_by(at)))
        .collect()
}

struct Priors<'a> {
    layout: &'a Layout,
    intent: &'a Intent,
    relevance: &'a Relevance,
    /// The score of each turn's best passage.
    turns: Vec<f32>,
    best_of_people: f32,
    has_match: bool,
    report_weight: f32,
}

impl Priors<'_> {
    fn hit(&self, passage: &PassageInfo, own: f32, found_by: Reason) -> Option<Hit> {
        let turn = &self.layout.turns[passage.turn];
        let date = self.nearness_in_time(turn);
        let share = turn.boost_share();
        let session = self.relevance.sessions[turn.session];
        let parts = [
            (self.matched(own, turn), found_by),
            (share * self.neighbours(passage.turn), Reason::Neighbour),
            (share * SESSION * session.powi(2), Reason::Session),
            (share * DATE * date, Reason::Date),
            (self.preference(passage, turn), Reason::Preference),
        ];
        let reason = match parts.into_iter().max_by(|a, b| a.0.total_cmp(&b.0))? {
            (_, Reason::Neighbour | Reason::Session) if own >= MATCH => found_by,
            (largest, reason) if largest > 0.0 => reason,
            _ if self.is_named(turn) => Reason::Speaker,
            _ if self.has_match && turn.is_from_person() => Reason::Background,
            _ => return None,
        };
        let background = if turn.is_from_person() {
            FROM_A_PERSON + self.report_weight * self.report(passage)
        } else {
            FROM_ANOTHER
        };
        let sum = share * background + parts.iter().map(|part| part.0).sum::<f32>();
        let in_period = 1.0 + (IN_PERIOD - 1.0) * date;
        let value = sum * in_period * self.speaker(turn) * self.style(passage, turn);
        // What is left over at the end of a long turn is short by chance.
        let min_bytes = if turn.passages > 1 {
            TARGET_BYTES
        } else {
            MIN_QUOTE_BYTES
        };
        let cost = (passage.span.len().max(min_bytes) as f32 + QUOTE_OVERHEAD) / USUAL_QUOTE;
        Some(Hit {
            turn: passage.turn,
            span: passage.span.clone(),
            score: value / cost.powf(COST_POWER),
            reason,
            later: Vec::new(),
        })
    }

    fn matched(&self, own: f32, turn: &TurnInfo) -> f32 {
        own * match turn.source {
            Source::Tool => OWN_IN_TOOL_OUTPUT,
            _ if turn.is_from_person() && !self.intent.wants_assistant => {
                OWN + AMONG_PEOPLE / self.best_of_people
            }
            _ if turn.is_long_answer() && !self.intent.wants_assistant => {
                OWN + LEAD * (own.powi(3) - self.best_of_people).max(0.0)
            }
            _ => OWN,
        }
    }

    /// From 0 to about 1.5: a report has new words, and often a time or a name.
    fn report(&self, passage: &PassageInfo) -> f32 {
        if self.intent.wants_assistant {
            return 0.0;
        }
        let PassageInfo { novelty, style, .. } = passage;
        let cues = 0.5 * f32::from(style.tells_time) + 0.3 * f32::from(style.has_name);
        // A first mention may outrank a newer one only where it brings that along.
        let overall = novelty.overall * f32::from(self.intent.is_for_quoting);
        (novelty.in_session + overall + cues) / 1.5
    }

    /// Score added from neighbouring turns of the same session.
    fn neighbours(&self, turn: usize) -> f32 {
        let turns = &self.layout.turns;
        let is_wanted_answer = self.intent.wants_assistant && turns[turn].is_long_answer();
        // A request need not be a question: "Write me a song."
        let is_reply = is_wanted_answer || turns[turn].is_short_reply();
        let mut score = 0.0;
        for (offset, weight) in [(-2, AFTER_MATCH), (-1, ANSWER), (2, BEFORE_MATCH)] {
            if let Some(other) = turn.checked_add_signed(offset)
                && turns
                    .get(other)
                    .is_some_and(|other| other.session == turns[turn].session)
                && (offset != -1 || turns[other].asks || is_reply)
            {
                score += weight * self.turns[other];
            }
        }
        if is_wanted_answer {
            score += WHOLE_ANSWER * self.turns[turn].powi(3);
        }
        score + NEARBY * self.relevance.nearby[turn].powi(2)
    }

    /// 1 within a period that the query names, fading to 0 around it.
    fn nearness_in_time(&self, turn: &TurnInfo) -> f32 {
        let Some(at) = turn.at else { return 0.0 };
        let periods = self.intent.periods.iter();
        let nearness = periods.map(|period| match period.days_to(at.date()) {
            // Plans are told just ahead, and time zones move a day.
            -2..0 => 0.5,
            0 => 1.0,
            late @ 1..=30 => 0.8 / (1.0 + (late as f32 / DAYS_TO_TELL).powi(2)),
            _ => 0.0,
        });
        nearness.fold(0.0, f32::max)
    }

    /// Advice should respect what the user likes, though the two seldom share a word.
    fn preference(&self, passage: &PassageInfo, turn: &TurnInfo) -> f32 {
        let applies = self.intent.wants_advice && turn.source == Source::User;
        if !applies || !passage.style.states_preference {
            0.0
        } else if passage.style.asks {
            PREFERENCE_IN_QUESTION
        } else {
            PREFERENCE
        }
    }

    fn is_named(&self, turn: &TurnInfo) -> bool {
        turn.speaker
            .is_some_and(|speaker| self.intent.speakers.binary_search(&speaker).is_ok())
    }

    fn speaker(&self, turn: &TurnInfo) -> f32 {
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
            Source::Assistant if intent.wants_assistant => WANTED_ASSISTANT,
            _ if turn.is_short_reply() => SHORT_REPLY,
            Source::Assistant if intent.is_personal => ASSISTANT_ON_USER,
            _ => NOT_A_PERSON,
        }
    }

    /// An answer has the form that the question asks for. People bring their news first, and
    /// their questions hold fewer facts.
    fn style(&self, passage: &PassageInfo, turn: &TurnInfo) -> f32 {
        let (intent, style) = (self.intent, passage.style);
        let is_news = turn.is_from_person() && !intent.wants_assistant;
        let place = passage.turn - self.layout.sessions[turn.session].first_turn;
        let novelty = NOTHING_NEW + (ALL_NEW - NOTHING_NEW) * passage.novelty.in_session;
        let factors = [
            (is_news, novelty),
            (is_news && turn.passages > 1, IN_PASTE),
            (intent.wants_time && style.tells_time, WANTED_TIME),
            (intent.wants_number && style.has_number, WANTED_NUMBER),
            (intent.wants_name && style.has_name, WANTED_NAME),
            (is_news && place < OPENING_TURNS, OPENS_SESSION),
            (is_news && style.ends_asking, ENDS_ASKING),
        ];
        let holding = factors.iter().filter(|(holds, _)| *holds);
        holding.map(|(_, factor)| factor).product()
    }
}
