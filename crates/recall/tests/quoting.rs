//! A search for quoting: where it stops, and what its hits bring along.

use ctxmem_recall::Source::{Assistant, User};
use ctxmem_recall::pages::postings;
use ctxmem_recall::{Document, Entry, Excerpt, Hit, Index, Mentions, Query, Reason};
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

#[test]
fn a_line_of_a_long_answer_is_found_though_the_question_does_not_say_who_wrote_it() {
    let padding = "Keep each change small, and review it before it ships. ".repeat(12);
    let answer = format!("{padding}\nThe Redis eviction policy is allkeys-lru.\n{padding}");
    let mut said = ["That is against my policy."; 6];
    said[0] = "Plan the rollout.";
    let mut turns = talk(&said);
    for reply in turns.iter_mut().skip(1).step_by(2) {
        *reply = Document::new(&padding, Assistant);
    }
    turns[1] = Document::new(&answer, Assistant);
    for text in [
        "Which exact Redis eviction policy is in the setup?",
        "Which exact Redis eviction policy am I using?",
    ] {
        let hit = &search(&turns, Query::new(text).for_quoting())[0];
        assert_eq!(hit.turn, 1, "{text}");
        assert!(answer[hit.span.clone()].contains("allkeys-lru"));
    }
}

#[test]
fn a_report_ranks_above_its_repeat_in_the_same_session() {
    let said = "A heron nested beside the millpond.";
    let mut turns = talk(&["Hello again."]);
    // Both are past the opening of the session, and among equals the newer would win.
    (turns[4], turns[6]) = (Document::new(said, User), Document::new(said, User));
    turns[3] = Document::new("Go on.", Assistant);
    assert_eq!(quoted(&turns, Query::new("heron"))[..2], [4, 6]);
}

#[test]
fn the_words_that_say_what_to_count_are_not_the_subject() {
    let turns = talk(&["I baked bread.", "The past week was wet."]);
    let query = Query::new("How many times did I bake in the past week or so?").before(16);
    assert_eq!(quoted(&turns, query.now(Timestamp::UNIX_EPOCH))[0], 0);
}

#[test]
fn only_a_count_an_order_or_a_list_wants_every_mention() {
    for text in [
        "How many doctors have I seen?",
        "In what order did I visit the museums?",
        "Which board games has Ana bought?",
        "我一共去过几次医院？",
    ] {
        assert!(Mentions::asked_by(text).is_some(), "{text}");
    }
    for text in [
        "What is my order number?",
        "How many days ago did I see the doctor?",
        "What do I need in order to enrol?",
        "Which bus did I take?",
        &format!("Fix this. {}", "How many rows? ".repeat(50)),
    ] {
        assert!(Mentions::asked_by(text).is_none(), "{text}");
    }
}

#[test]
fn a_mention_keeps_what_follows_it_up_to_the_next_question() {
    let mentions = Mentions::asked_by("How many concerts did I go to?").unwrap();
    let snippet = |text: &'static str| {
        let spans = mentions.snippet(text, 0..text.len());
        Vec::from_iter(spans.into_iter().map(|span| &text[span]))
    };
    assert_eq!(
        snippet("Hi. I booked a concert. It fell through. Any tips? Thanks. One concert was free."),
        [
            "I booked a concert. It fell through.",
            "One concert was free."
        ]
    );
    assert_eq!(snippet("I saw Blur. Any tips?"), ["I saw Blur. Any tips?"]);
    let wrapped = "In the end I did not go\nto the concert.";
    assert_eq!(snippet(wrapped), [wrapped]);
}

#[test]
fn a_few_hits_that_are_all_close_in_meaning_get_through() {
    let turns = talk(&["Our spaniel turned three."]);
    let similar = [Hit::new(0, 0..9, 0.55), Hit::new(1, 0..9, 0.5)];
    assert_eq!(
        quoted(&turns, Query::new("Which pet?").similar(&similar, 0.5))[0],
        0
    );
}

#[test]
fn a_new_matter_of_the_users_brings_only_strong_matches_and_what_followed_them() {
    let mut said = vec!["The office printer jams on card."];
    said.extend(["The office is cold.", "The office has moved."].repeat(6));
    let turns = talk(&said);
    let has_weak_matches = |text| {
        let found = quoted(&turns, Query::new(text));
        assert_eq!(found[0], 0, "{text}");
        found.iter().any(|turn| *turn > 2)
    };
    assert!(!has_weak_matches("My office printer is offline."));
    assert!(has_weak_matches("What was wrong with my office printer?"));
}

#[test]
fn a_users_passage_does_not_end_where_a_sentence_is_only_wrapped() {
    let text = "Never run the migration scripts against the staging database\nunless I say so.\n";
    for lead in 0..80 {
        let text = format!("{}. {}", "x".repeat(lead), text.repeat(20));
        let spans = ctxmem_recall::passages(Document::new(&text, ctxmem_recall::Source::User));
        assert!(spans.len() > 1);
        assert!(spans.iter().all(|span| text[..span.end].ends_with('.')));
    }
}
