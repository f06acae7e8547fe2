//! Stored entries, excerpts, similar passages and the choice of turns.

use ctxmem_recall::Source::{Assistant, Tool, User};
use ctxmem_recall::pages::{Choice, Key, PAGE, Posting, READ_WHOLE, postings};
use ctxmem_recall::{Document, Entry, Excerpt, Hit, Index, Query, Reason, passages};
use ctxmem_text::Analyzer;
use jiff::Timestamp;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use xxhash_rust::xxh3::xxh3_64;

const WORDS: [&str; 20] = [
    "photo",
    "photography",
    "Painted",
    "bought",
    "I",
    "love",
    "yesterday",
    "suggest",
    "Ada",
    "the",
    "C++",
    "net/retry_policy.rs",
    "parseHeader",
    "3.14",
    "ＧＰＵ",
    "预算",
    "我喜欢",
    "?",
    ".",
    "。\n",
];

fn entry(turn: Document<'_>) -> Entry {
    Entry::new(turn, &mut Analyzer::default())
}

fn note(text: &str) -> Entry {
    entry(Document::new(text, User))
}

fn minute(number: i64) -> Timestamp {
    Timestamp::new(1_704_067_200 + number * 60, 5).unwrap_or_default()
}

fn samples() -> Vec<Entry> {
    let long = WORDS.join(" ").repeat(12);
    let lexicon = include_str!("../../text/words/lexicon.txt");
    let turns = [
        Document::new("", Tool).speaker("search").at(Timestamp::MIN),
        Document::new("I love painted ponies. Do you?", User)
            .speaker("Ada")
            .at(minute(0)),
        Document::new("我不吃花生，昨天定的预算是 12000。", User).at(Timestamp::MAX),
        Document::new(&long, Assistant),
    ];
    // The word lists are samples too, since any change to them changes the analysis.
    turns
        .into_iter()
        .map(entry)
        .chain([note(lexicon)])
        .collect()
}

#[test]
fn what_is_stored_changes_only_with_the_version() {
    let samples = samples();
    let mut bytes: Vec<u8> = samples.iter().flat_map(Entry::to_bytes).collect();
    for (key, posting) in postings(samples.iter().enumerate()) {
        let numbers = [key.get().cast_unsigned(), posting.mask, posting.long];
        bytes.extend(numbers.iter().flat_map(|number| number.to_le_bytes()));
    }
    assert_eq!(
        (Entry::VERSION, xxh3_64(&bytes)),
        (5, 4_035_606_408_337_161_444),
        "stored indexes are now stale: raise Entry::VERSION, then record the new hash here"
    );
}

#[test]
fn damaged_bytes_are_an_error_or_an_entry_that_can_be_searched() {
    for sample in &samples()[..3] {
        let bytes = sample.to_bytes();
        assert_eq!(Entry::from_bytes(&bytes).as_ref(), Ok(sample));
        assert!(Entry::from_bytes(&[&bytes[..], &[0]].concat()).is_err());
        for at in 0..bytes.len() {
            assert!(Entry::from_bytes(&bytes[..at]).is_err());
            for damage in [&[0][..], &[0x7F], &[0xFF; 9], &[0xFF; 12]] {
                let damaged = [&bytes[..at], damage, &bytes[at + 1..]].concat();
                let mut excerpt = Excerpt::new(Query::new("ponies 预算 yesterday"));
                Entry::from_bytes(&damaged)
                    .iter()
                    .for_each(|entry| excerpt.push(0, entry));
                assert!(excerpt.search().iter().all(|hit| hit.score.is_finite()));
            }
        }
    }
}

#[test]
fn a_gap_ends_a_session() {
    let reply_reason = |reply: usize| {
        let mut excerpt = Excerpt::new(Query::new("cello"));
        excerpt.push(10, &note("Where is the cello?"));
        excerpt.push(reply, &entry(Document::new("In the attic.", Assistant)));
        let hits = excerpt.search();
        hits.iter()
            .find(|hit| hit.turn == reply)
            .map(|hit| hit.reason)
    };
    assert_eq!(
        (reply_reason(11), reply_reason(12)),
        (Some(Reason::Neighbour), None)
    );
}

#[test]
fn similar_passages_are_blended_in_before_the_priors() {
    let turns = [
        Document::new("A pet shop.", User).at(minute(0)),
        Document::new("Is that a spaniel?", User).at(minute(100)),
        Document::new("Yes.", Assistant).at(minute(101)),
    ];
    let mut index = Index::default();
    turns.into_iter().for_each(|turn| index.push(turn));
    let spaniel = Hit::new(1, passages(turns[1]).remove(0), 0.6);
    let similar = [
        spaniel,
        Hit::new(0, 0..11, f32::NAN),
        Hit::new(9, 0..1, 0.5),
    ];
    let search = |share| index.search(&Query::new("pet").similar(&similar, share));
    let reasons = |share| {
        let hits = search(share);
        [0, 1, 2].map(|turn| {
            hits.iter()
                .find(|hit| hit.turn == turn)
                .map(|hit| hit.reason)
        })
    };
    assert_eq!(search(0.0), index.search(&Query::new("pet")));
    assert_eq!(search(f32::NAN), search(0.0));
    assert_eq!(
        reasons(0.5),
        [Reason::Words, Reason::Similar, Reason::Neighbour].map(Some)
    );
    assert_eq!(reasons(1.0)[0], Some(Reason::Background));
    assert_eq!((search(0.2)[0].turn, search(0.8)[0].turn), (0, 1));
}

#[test]
fn the_probes_of_a_choice_are_its_reads_when_nothing_is_found() {
    let query = Query::new("Where is the cello that Ana bought?");
    let mut choice = Choice::new(&query, 100 * PAGE, None);
    let probes = Vec::from_iter(choice.probes());
    assert!(probes.len() >= 3, "{probes:?}");
    let mut reads = Vec::new();
    while let Some(read) = choice.next_read() {
        reads.push(read);
        choice.record(Vec::new());
    }
    assert_eq!(reads, probes);
    assert_eq!(choice.probes().count(), 0);
}

/// The turns chosen, and the number of postings read.
fn choose(stored: &[(Key, Posting)], query: &str, pages: usize) -> (Vec<usize>, usize) {
    let (mut choice, mut count) = (Choice::new(&Query::new(query), pages * PAGE, None), 0);
    while let Some(read) = choice.next_read() {
        let found = stored
            .iter()
            .rev()
            .filter(|(key, p)| *key == read.key && p.page < read.before);
        let found: Vec<_> = found
            .map(|(_, posting)| *posting)
            .take(read.limit)
            .collect();
        count += found.len();
        choice.record(found);
    }
    (choice.ranges().into_iter().flatten().collect(), count)
}

#[test]
fn a_rare_word_brings_its_surroundings_within_a_bounded_number_of_reads() {
    let (common, rare, pages) = (note("tea and rain"), note("a cello"), 20_000);
    let stored = postings(
        (0..pages)
            .map(|page| (page * PAGE, &common))
            .chain([(3 * PAGE + 1, &rare)]),
    );
    let (chosen, read) = choose(&stored, "tea, rain and the cello", pages);
    assert!(chosen.is_sorted() && chosen.len() == 1280);
    assert!((3 * PAGE - 15..=3 * PAGE + 17).all(|turn| chosen.contains(&turn)));
    assert_eq!(chosen.last(), Some(&(pages * PAGE - 1)));
    assert!(read < 8300, "{read}");
    let whole = choose(&stored, "cello", READ_WHOLE / PAGE);
    assert_eq!(whole, ((0..READ_WHOLE).collect(), 0));
}

#[test]
fn long_turns_that_hold_every_word_do_not_crowd_out_a_short_one() {
    let (log, short) = (note(&"cello rain log ".repeat(50)), note("cello rain"));
    let stored = postings(
        (1..100)
            .map(|page| (page * PAGE, &log))
            .chain([(0, &short)]),
    );
    assert_eq!(choose(&stored, "cello rain", 100).0[0], 0);
}

fn text(most_words: usize) -> impl Strategy<Value = String> {
    let words = prop::collection::vec(prop::sample::select(&WORDS[..]), 0..most_words);
    words.prop_map(|words| words.join(" "))
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 96,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn an_excerpt_of_every_turn_equals_the_index(
        turns in prop::collection::vec(
            (prop_oneof![4 => text(8), 1 => text(250)], 0..3_usize, any::<bool>(), prop::option::of(0..3000_i64)),
            0..25,
        ),
        (query, context) in (text(6), text(6)),
        before in 0..30_usize,
        share in prop::sample::select(&[0.0, 0.4, 1.0][..]),
    ) {
        let similar = [Hit::new(1, 0..9, 0.7), Hit::new(4, 700..720, 0.5), Hit::new(7, 0..9, 0.4)];
        let query = Query::new(&query).context(&context).before(before).similar(&similar, share);
        let (mut index, mut excerpt) = (Index::default(), Excerpt::new(query));
        for (number, (text, source, is_named, time)) in turns.iter().enumerate() {
            let turn = Document::new(text, [User, Assistant, Tool][*source]);
            let turn = turn.speaker(if *is_named { "Ada" } else { "" });
            let turn = time.map_or(turn, |time| turn.at(minute(time)));
            index.push(turn);
            excerpt.push(number, &Entry::from_bytes(&entry(turn).to_bytes())?);
        }
        prop_assert_eq!(excerpt.search(), index.search(&query));
    }
}
