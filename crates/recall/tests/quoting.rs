//! A search for quoting: where it stops, and what its hits bring along.

use ctxmem_recall::Source::{Assistant, User};
use ctxmem_recall::pages::postings;
use ctxmem_recall::{Document, Entry, Excerpt, Hit, Index, Query, Reason};
use ctxmem_text::Analyzer;
use jiff::Timestamp;
use jiff::tz::offset;

/// Each of `said` on a day of its own from 1 March 2026, among small talk. The nth is turn `8 * n`.
fn talk<'a>(said: &[&'a str]) -> Vec<Document<'a>> {
    let small_talk = [
        "Understood.",
        "Tell me about owls.",
        "Owls hunt at dusk.",
        "Thanks, and moss?",
        "Moss grows slowly.",
        "Thanks, and comets?",
        "Comets are mostly ice.",
    ];
    let mut turns = Vec::new();
    for (day, text) in (0..).zip(said.iter().chain(&["Hello again."; 12])) {
        let time = Timestamp::from_second(1_772_366_400 + day * 86_400).unwrap_or_default();
        let texts = std::iter::once(*text).chain(small_talk);
        let sources = [User, Assistant].into_iter().cycle();
        turns.extend(
            texts
                .zip(sources)
                .map(|(text, source)| Document::new(text, source).at(time)),
        );
    }
    turns
}

/// The hits of an index, which an excerpt of stored entries must give too.
fn search(turns: &[Document<'_>], query: Query<'_>) -> Vec<Hit> {
    let (mut index, mut excerpt) = (Index::default(), Excerpt::new(query));
    for (number, turn) in turns.iter().enumerate() {
        index.push(*turn);
        let entry = Entry::new(*turn, &mut Analyzer::default());
        assert_eq!(Entry::from_bytes(&entry.to_bytes()).as_ref(), Ok(&entry));
        excerpt.push(number, &entry);
    }
    assert_eq!(index.search(&query), excerpt.search());
    index.search(&query)
}

fn quoted(turns: &[Document<'_>], query: Query<'_>) -> Vec<usize> {
    search(turns, query.for_quoting())
        .iter()
        .map(|hit| hit.turn)
        .collect()
}

#[test]
fn one_chance_word_is_found_on_request_but_not_quoted() {
    let turns = talk(&["The bakery is on the square.", "我想买一辆自行车。"]);
    for (text, turn) in [
        ("What is the square root of 1764 in binary?", 0),
        ("解释一下火车为什么会晚点。", 8),
    ] {
        assert_eq!(search(&turns, Query::new(text))[0].turn, turn);
        assert_eq!(quoted(&turns, Query::new(text)), [0; 0], "{text}");
    }
    assert_eq!(quoted(&turns, Query::new("Where is the bakery?"))[0], 0);
    assert_eq!(quoted(&turns, Query::new("自行车买了吗？"))[0], 8);
    assert_eq!(quoted(&turns, Query::new("Thanks!")), [0; 0]);
}

#[test]
fn the_hits_end_with_the_surroundings_of_the_match() {
    let turns = talk(&["The bakery is on the square."]);
    let query = Query::new("Where is the bakery?");
    assert!(search(&turns, query).len() > 40);
    assert!(quoted(&turns, query).iter().all(|turn| *turn <= 4));
}

#[test]
fn a_name_that_the_user_gave_is_enough() {
    let turns = talk(&["Marguerite keeps bees."]);
    let query = Query::new("Write a funny rhyming toast for Marguerite's retirement party.");
    assert_eq!(quoted(&turns, query), [0]);
}

#[test]
fn a_match_by_meaning_gets_through_if_it_stands_out() {
    let turns = talk(&["Our spaniel turned three."]);
    let with_cosines = |best, rest| {
        let similar = [
            Hit::new(0, 0..9, best),
            Hit::new(10, 0..9, rest),
            Hit::new(20, 0..9, rest),
        ];
        quoted(&turns, Query::new("Which pet?").similar(&similar, 0.5))
    };
    assert_eq!(with_cosines(0.45, 0.1)[0], 0);
    assert_eq!(with_cosines(0.15, 0.1), [0; 0]);
    // Some models put all cosines close together.
    assert_eq!(with_cosines(0.86, 0.76)[0], 0);
    assert_eq!(with_cosines(0.77, 0.76), [0; 0]);
}

#[test]
fn only_a_thin_query_leans_on_its_context() {
    let turns = talk(&["The Stena ferry costs forty euros."]);
    let after_ferry = |text| quoted(&turns, Query::new(text).context("Take the Stena ferry."));
    for follow_up in ["And the price?", "Is that cheaper than flying?"] {
        assert_eq!(after_ferry(follow_up)[0], 0, "{follow_up}");
    }
    assert_eq!(
        after_ferry("Who composed the Brandenburg Concertos?"),
        [0; 0]
    );
}

#[test]
fn advice_brings_preferences_and_nothing_else() {
    let turns = talk(&["The bakery is on the square.", "I can't stand coriander."]);
    assert_eq!(quoted(&turns, Query::new("Suggest a soup.")), [8]);
}

#[test]
fn a_hit_names_later_statements_on_its_subject() {
    let turns = talk(&[
        "Okafor has a waiting list.",
        "My dentist is Okafor, on Tuesday.",
        "The bakery is on the square.",
        "Okafor's office moved me to Friday.",
    ]);
    let hits = search(&turns, Query::new("When is the dentist?").for_quoting());
    assert_eq!((hits[0].turn, &hits[0].later[..]), (8, &[(24, 0..35)][..]));
}

#[test]
fn days_are_those_of_each_speakers_clock() {
    let said = |text, time: &str| {
        Document::new(text, User)
            .at(time.parse().unwrap())
            .offset(offset(-8))
    };
    let turns = [
        said("Tiled the hall.", "2026-03-09T19:00:00-08:00"),
        said("Painted the shed.", "2026-03-10T19:00:00-08:00"),
    ];
    let best = |text, now: &str| {
        let query = Query::new(text)
            .now(now.parse().unwrap())
            .offset(offset(-8));
        let hit = &search(&turns, query.for_quoting())[0];
        (hit.turn, hit.reason)
    };
    assert_eq!(
        best("And yesterday?", "2026-03-11T09:00:00-08:00"),
        (1, Reason::Date)
    );
    assert_eq!(
        best("And yesterday?", "2026-03-10T20:00:00-08:00"),
        (0, Reason::Date)
    );
}

#[test]
fn an_excerpt_looks_up_later_statements_that_it_does_not_hold() {
    let mut turns = talk(&["My dentist is Okafor."]);
    turns[90] = Document::new("Okafor has retired.", User);
    let entry = |turn: &Document<'_>| Entry::new(*turn, &mut Analyzer::default());
    let entries: Vec<Entry> = turns.iter().map(entry).collect();
    let mut excerpt = Excerpt::new(Query::new("Who is my dentist?").for_quoting());
    for (turn, entry) in entries.iter().enumerate().take(20) {
        excerpt.push(turn, entry);
    }
    let hits = excerpt.search();
    assert_eq!((hits[0].turn, hits[0].later.len()), (0, 0));
    assert!(excerpt.subjects(&hits, 20).is_none());

    let stored = postings(entries.iter().enumerate());
    let mut lookup = excerpt.subjects(&hits, entries.len()).unwrap();
    while let Some(read) = lookup.next_read() {
        let found = stored
            .iter()
            .rev()
            .filter(|(key, posting)| *key == read.key && posting.page < read.before);
        lookup.record(
            found
                .map(|(_, posting)| *posting)
                .take(read.limit)
                .collect(),
        );
    }
    assert_eq!(lookup.best_of(1, |turn| turn >= 20), [90]);
    excerpt.push(90, &entries[90]);
    assert_eq!(excerpt.search()[0].later, [(90, 0..19)]);
}
