//! Having a model decide what to learn, and checking what it says.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::PoisonError;
use std::time::Instant;

use ctxmem_llm::{Client, Finish, Request};
use ctxmem_message::Message;
use ctxmem_prompts::{Proposal, learning_prompt, parse_learning};
use ctxmem_recall::text::is_cjk;
use ctxmem_store::{Kind, MemoryId, Order};
use regex::RegexBuilder;

use super::candidate::{self, Reach, SECRET, WITHHELD, holds_secret, own_sentences};
use super::keeping::Run;
use super::learning::Heard;
use super::reading::phrases::phrase;
use super::reading::{Part, Terms, parts_of_note};
use super::statement::{Ruling, Statement};
use super::{Decision, LongTermMemory, Place};
use crate::Error;

/// How a reason in a model's words opens. No other reason repeats anything that the user said.
pub(super) const MODEL_SAYS: &str = "the model: ";
const MESSAGES_IN_A_CALL: usize = 8;
/// Of one message's own words. Longer ones are seldom typed.
const MESSAGE_BYTES: usize = 2_000;
const MOST_OFFERED: usize = 40;
const OFFERED_BYTES: usize = 500;
const MOST_DECISIONS: usize = 64;
const LONGEST_TEXT: usize = 1_000;
const LONGEST_REASON: usize = 300;
const REPLY_TOKENS: usize = 3_000;

/// What a model is shown of one message.
struct Shown<'a> {
    message: &'a Heard,
    sentences: Vec<Range<usize>>,
    words: String,
}

impl<'a> Shown<'a> {
    /// `None` for small talk.
    fn of(message: &'a Heard, secrets: &mut Vec<Decision>) -> Option<Self> {
        let (mut sentences, mut words) = (Vec::new(), String::new());
        for span in own_sentences(&message.text) {
            let sentence = &message.text[span.clone()];
            if holds_secret(sentence) {
                secrets.push(Decision::ignore(WITHHELD, SECRET));
            } else if words.len() + sentence.len() <= MESSAGE_BYTES {
                words.extend([sentence, " "]);
                sentences.push(span);
            }
        }
        (!phrase!("small_talk").is_match(&words)).then_some(Self {
            message,
            sentences,
            words,
        })
    }

    /// Where `quote` stands among the sentences that were shown.
    fn find(&self, quote: &str) -> Option<Range<usize>> {
        let quote = quote.trim().trim_end_matches(['.', '!', '。', '！']);
        let words: Vec<String> = quote.split_whitespace().map(regex::escape).collect();
        let pattern = words.join(r"\s+").replace(['\'', '’'], "['’]");
        let pattern = RegexBuilder::new(&pattern)
            .case_insensitive(true)
            .build()
            .ok()?;
        let is_shown = |at: usize| self.sentences.iter().any(|span| span.contains(&at));
        let mut found = pattern
            .find_iter(&self.message.text)
            .map(|found| found.range());
        found.find(|span| !span.is_empty() && is_shown(span.start) && is_shown(span.end - 1))
    }
}

impl LongTermMemory {
    pub(super) async fn learn_with_model(
        &self,
        client: &Client,
        place: &Place,
        heard: &[Heard],
        run: &mut Run,
    ) -> Result<Vec<Decision>, Error> {
        let mut decisions = Vec::new();
        for batch in heard.chunks(MESSAGES_IN_A_CALL) {
            let mut secrets = Vec::new();
            let shown: Vec<_> = batch
                .iter()
                .filter_map(|m| Shown::of(m, &mut secrets))
                .collect();
            match self.consult(client, place, &shown).await? {
                Ok(rulings) => {
                    decisions.extend(secrets);
                    for ruled in rulings {
                        decisions.push(match ruled {
                            Ruled::Keep(statement) => self.keep(place, *statement, run).await?,
                            Ruled::Ignore(decision) => *decision,
                        });
                    }
                }
                Err(failure) => {
                    tracing::warn!(failure, "learning by rules, since the model failed");
                    let mut by_rules = self.learn_by_rules(place, batch, run).await?;
                    if by_rules.is_empty() {
                        by_rules.push(Decision::ignore("", "nothing worth keeping"));
                    }
                    for decision in &mut by_rules {
                        decision.why += &format!("; by rules, since the model failed: {failure}");
                    }
                    decisions.extend(by_rules);
                }
            }
        }
        Ok(decisions)
    }

    /// The model's checked decisions, or why there are none to go by.
    async fn consult(
        &self,
        client: &Client,
        place: &Place,
        shown: &[Shown<'_>],
    ) -> Result<Result<Vec<Ruled>, String>, Error> {
        if shown.is_empty() {
            return Ok(Ok(Vec::new()));
        }
        let breaker = || self.breaker.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(refusal) = breaker().refusal(Instant::now()) {
            return Ok(Err(refusal));
        }
        let offered = self.offered(place, shown).await?;
        let ruled = ask(client, shown, &offered).await.and_then(|proposals| {
            let check = |proposal| self.check(place, proposal, shown, &offered);
            let mut ruled = proposals
                .into_iter()
                .map(check)
                .collect::<Result<Vec<_>, _>>()?;
            ruled.sort_by_key(|(position, _)| *position);
            Ok(ruled.into_iter().map(|(_, ruled)| ruled).collect())
        });
        breaker().record(ruled.as_ref().err().map(String::as_str), Instant::now());
        Ok(ruled)
    }

    /// The memories that the messages may bear on, and then the most important.
    async fn offered(
        &self,
        place: &Place,
        shown: &[Shown<'_>],
    ) -> Result<BTreeMap<MemoryId, String>, Error> {
        let filter = self.visible_from(place);
        let share = MOST_OFFERED * 3 / 4 / shown.len().max(1);
        let mut found = Vec::new();
        for message in shown {
            let parts = parts_of_note(&message.words);
            for claim in parts.iter().filter_map(Part::claim) {
                let of_subject = filter.clone().subject(&claim.subject());
                found.extend(self.list(&of_subject, Order::Newest, 0, 2).await?);
            }
            let hits = self.memories.search(&message.words, &filter, share).await?;
            found.extend(hits.into_iter().map(|hit| hit.memory));
        }
        found.extend(
            self.list(&filter, Order::MostImportant, 0, MOST_OFFERED)
                .await?,
        );
        let mut offered = BTreeMap::new();
        for mut memory in found
            .into_iter()
            .filter(|memory| !holds_secret(&memory.text))
        {
            if offered.len() < MOST_OFFERED {
                memory
                    .text
                    .truncate(memory.text.floor_char_boundary(OFFERED_BYTES));
                offered.insert(memory.id, memory.text);
            }
        }
        Ok(offered)
    }

    /// What a proposal comes to, with the position of its quote.
    fn check(
        &self,
        place: &Place,
        proposal: Proposal,
        shown: &[Shown<'_>],
        offered: &BTreeMap<MemoryId, String>,
    ) -> Result<((usize, usize), Ruled), String> {
        if proposal.quote.len().max(proposal.text.len()) > LONGEST_TEXT {
            return Err("a decision is too long".into());
        }
        let mut messages = shown.iter().enumerate();
        let found =
            messages.find_map(|(at, shown)| Some((at, shown, shown.find(&proposal.quote)?)));
        let (at, shown, span) = found.ok_or("a quote is not in the user's own words")?;
        let (message, position) = (shown.message, (at, span.start));
        let quote = &message.text[span.clone()];
        if holds_secret(quote) || Terms::of(quote).is_empty() {
            return Err("a quote states nothing that may be kept".into());
        }
        let reason = &proposal.why[..proposal.why.floor_char_boundary(LONGEST_REASON)];
        let why = format!(
            "{MODEL_SAYS}{}",
            Some(reason)
                .filter(|r| !r.is_empty())
                .unwrap_or("no reason given")
        );
        let ids: Vec<MemoryId> = proposal.ids.iter().copied().map(MemoryId::new).collect();
        if !ids.iter().all(|id| offered.contains_key(id)) {
            return Err("a decision names a memory that was not offered".into());
        }
        let mut ruling = Ruling {
            offered: offered.keys().copied().collect(),
            why,
            ..Ruling::default()
        };
        match proposal.verdict.as_str() {
            "ignore" => {
                return Ok((
                    position,
                    Ruled::Ignore(Decision::ignore(quote, ruling.why).into()),
                ));
            }
            "merge" | "supersede" if ids.is_empty() => {
                return Err("a decision names no memory".into());
            }
            "merge" => ruling.repeats = ids,
            "supersede" => ruling.replaces = ids,
            _ => {}
        }
        let text = supported(proposal.text.trim(), &shown.words)?.unwrap_or(quote);
        let parts = parts_of_note(text);
        let reach = match proposal.scope.as_str() {
            "project" => Reach::Task,
            "conversation" => Reach::Conversation,
            _ => Reach::Everywhere,
        };
        let guessed = parts.first().map_or(Kind::Fact, Part::kind);
        let lifetime = parts_of_note(quote).iter().find_map(candidate::lifetime);
        let statement = Statement {
            kind: proposal.kind.parse().unwrap_or(guessed),
            scope: place.scope(reach),
            importance: parts.iter().map(candidate::importance).fold(0.0, f32::max),
            expires: message.expiry(lifetime, self.now()),
            source: message.source(span),
            quote: (text != quote).then(|| quote.to_owned()),
            ruling: Some(ruling),
            ..Statement::new(text.to_owned(), parts, message.said)
        };
        Ok((position, Ruled::Keep(statement.into())))
    }
}

enum Ruled {
    Keep(Box<Statement>),
    Ignore(Box<Decision>),
}

async fn ask(
    client: &Client,
    shown: &[Shown<'_>],
    offered: &BTreeMap<MemoryId, String>,
) -> Result<Vec<Proposal>, String> {
    let messages: Vec<&str> = shown.iter().map(|shown| shown.words.as_str()).collect();
    let memories: Vec<_> = offered
        .iter()
        .map(|(id, text)| (id.get(), text.as_str()))
        .collect();
    let prompt = learning_prompt(&messages, &memories);
    let request = Request::new(vec![
        Message::system(prompt.system),
        Message::user(prompt.user),
    ]);
    let reply = client.complete(&request.max_tokens(REPLY_TOKENS)).await;
    let reply = reply.map_err(|error| error.to_string())?;
    let proposals = match reply.finish {
        Finish::Length => return Err("the reply was cut off".into()),
        Finish::ContentFilter => return Err("the reply was filtered".into()),
        _ => parse_learning(&reply.text).map_err(|unreadable| unreadable.to_string())?,
    };
    if proposals.len() > MOST_DECISIONS {
        return Err(format!(
            "the reply has more than {MOST_DECISIONS} decisions"
        ));
    }
    Ok(proposals)
}

/// The model's wording, if `source` bears it out. `None` where that cannot be told, as with a
/// first word or a Chinese one, which may or may not be a name.
fn supported<'a>(text: &'a str, source: &str) -> Result<Option<&'a str>, String> {
    let known = Terms::of(source);
    let is_new = |word: &str| !Terms::of(word).words.is_subset(&known.words);
    let mut words = text.split_whitespace();
    let first = words.next().filter(|word| !word.contains(is_cjk));
    let mut names =
        words.filter(|word| word.contains(char::is_uppercase) && !word.contains(is_cjk));
    if !Terms::of(text).figures.is_subset(&known.figures) || names.any(is_new) {
        return Err("a decision has a name or number that the user did not say".into());
    }
    let is_unheard = |c: char| is_cjk(c) && !source.contains(c) && is_new(&c.to_string());
    let is_doubtful = text.is_empty() || first.is_some_and(is_new) || text.contains(is_unheard);
    Ok((!is_doubtful).then_some(text))
}
