//! What a search finds, and in which order.

use ctxmem_recall::Source::{Assistant, Tool, User};
use ctxmem_recall::{Document, Hit, Index, Query, Reason, Source, fuse};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn index<'a>(turns: impl IntoIterator<Item = Document<'a>>) -> Index {
    let mut index = Index::default();
    turns.into_iter().for_each(|turn| index.push(turn));
    index
}

fn notes(texts: &[&str]) -> Index {
    index(texts.iter().map(|text| Document::new(text, User)))
}

fn chat(texts: &[&str]) -> Index {
    let sources = [User, Assistant].into_iter().cycle();
    index(
        texts
            .iter()
            .zip(sources)
            .map(|(text, source)| Document::new(text, source)),
    )
}

fn on_day(text: &str, source: Source, day: i64) -> Document<'_> {
    let new_year_2024 = 1_704_067_200;
    let time = jiff::Timestamp::from_second(new_year_2024 + (day - 1) * 86_400);
    Document::new(text, source).at(time.unwrap_or_default())
}

fn best(index: &Index, query: &str) -> Option<usize> {
    index.search(&Query::new(query)).first().map(|hit| hit.turn)
}

fn reason(index: &Index, query: &str, turn: usize) -> Option<Reason> {
    let hits = index.search(&Query::new(query));
    hits.iter()
        .find(|hit| hit.turn == turn)
        .map(|hit| hit.reason)
}

#[test]
fn a_query_is_plain_text() {
    let index = notes(&[
        "Port it to C++ soon.",
        "Plain C is NOT \"it\" *",
        "Run the a-b test.",
        "预算是一万",
        "Plan b.",
    ]);
    assert_eq!(best(&index, "C++"), Some(0));
    assert_eq!(best(&index, "a-b"), Some(2));
    assert_eq!(best(&index, "预算"), Some(3));
    assert_eq!(best(&index, "NOT \"plain*"), Some(1));
    for no_content in ["\"", "*", "NOT", "", "zeppelin"] {
        assert_eq!(best(&index, no_content), None, "{no_content}");
    }
}

#[test]
fn empty_turns_keep_their_numbers() {
    let index = notes(&["", " \n", "kiln"]);
    assert_eq!((index.len(), best(&index, "kiln")), (3, Some(2)));
    assert_eq!(best(&Index::default(), "kiln"), None);
}

#[test]
fn a_word_finds_its_family_but_prefers_itself() {
    let index = notes(&["photography course", "a photo album", "bus timetable"]);
    assert_eq!(best(&index, "photos"), Some(1));
    assert_eq!(reason(&index, "photos", 0), Some(Reason::Words));
}

#[test]
fn a_match_lifts_the_reply_and_its_own_session() {
    let texts = [
        "Which kiln did you pick?",
        "The small electric.",
        "Fair.",
        "Cheap too.",
        "Lovely.",
    ];
    let turns = texts.iter().zip([User, Assistant].into_iter().cycle());
    let turns = turns.map(|(text, source)| on_day(text, source, 1));
    let index = index(turns.chain([on_day("Rain again.", User, 2)]));
    assert_eq!(reason(&index, "kiln", 1), Some(Reason::Neighbour));
    assert_eq!(reason(&index, "kiln", 4), Some(Reason::Session));
    assert_eq!(reason(&index, "kiln", 5), Some(Reason::Background));
}

#[test]
fn words_spread_over_an_exchange_count_together() {
    let days = [
        ["My aunt called.", "Oh?", "The kiln cracked."],
        ["My cousin called.", "Oh?", "The kiln cracked."],
    ];
    let turns = days.iter().zip(1..).flat_map(|(texts, day)| {
        let said = texts.iter().zip([User, Assistant, User]);
        said.map(move |(text, source)| on_day(text, source, day))
    });
    let index = index(turns);
    for (query, first, second) in [("aunt kiln", 2, 5), ("cousin kiln", 5, 2)] {
        let hits = index.search(&Query::new(query));
        let place = |turn| hits.iter().position(|hit| hit.turn == turn).unwrap();
        assert!(place(first) < place(second), "{query}");
    }
}

#[test]
fn an_answer_has_the_form_that_is_asked_for() {
    let index = notes(&[
        "The choir has forty voices.",
        "The choir sang in Ghent.",
        "The choir sang yesterday.",
        "The choir sings.",
    ]);
    assert_eq!(best(&index, "How many are in the choir?"), Some(0));
    assert_eq!(best(&index, "Where was the choir?"), Some(1));
    assert_eq!(best(&index, "When was the choir?"), Some(2));
}

#[test]
fn a_name_counts_though_it_is_common() {
    let mut texts = ["Milo swam.", "Ines swam."].repeat(10);
    texts.extend([
        "Milo has a kiln.",
        "Ines has a kiln, a kiln with a blue door.",
    ]);
    let index = notes(&texts);
    assert_eq!(best(&index, "kiln door of milo"), Some(21));
    assert_eq!(reason(&index, "kiln door of Milo", 0), Some(Reason::Words));
    let score = |query| {
        let hits = index.search(&Query::new(query));
        hits.iter().find(|hit| hit.turn == 20).unwrap().score
    };
    assert!(score("kiln door of Milo") > 1.2 * score("kiln door of milo"));
}

#[test]
fn a_named_speaker_comes_first() {
    let said = |source, name| Document::new("I sold the boat.", source).speaker(name);
    let index = index([said(User, "Ines Prado"), said(Assistant, "王小明")]);
    assert_eq!(best(&index, "When was Ines's boat sold?"), Some(0));
    assert_eq!(best(&index, "小明的boat呢"), Some(1));
    assert_eq!(reason(&index, "What about Ines?", 0), Some(Reason::Speaker));
}

#[test]
fn the_user_comes_first_unless_the_assistant_is_asked_about() {
    let index = chat(&[
        "The tent leaks badly at one corner.",
        "Seal the tent seams.",
    ]);
    assert_eq!(best(&index, "What about my tent seams?"), Some(0));
    assert_eq!(
        best(&index, "What did you say about my tent seams?"),
        Some(1)
    );
}

#[test]
fn a_date_lifts_its_period() {
    let index = index([10, 45, 80].map(|day| on_day("Dentist. 看牙医。", User, day)));
    assert_eq!(best(&index, "dentist"), Some(2));
    assert_eq!(best(&index, "dentist in January"), Some(0));
    assert_eq!(best(&index, "上个月看牙医"), Some(1));
    let now = "2024-01-11T09:00:00Z".parse().unwrap();
    let hit = &index.search(&Query::new("And yesterday?").now(now))[0];
    assert_eq!((hit.turn, hit.reason), (0, Reason::Date));
}

#[test]
fn advice_brings_back_preferences() {
    let index = notes(&[
        "I can't stand coriander.",
        "我对花生过敏。",
        "The soup pot is new.",
    ]);
    for turn in [0, 1] {
        assert_eq!(
            reason(&index, "Suggest a soup.", turn),
            Some(Reason::Preference)
        );
        assert_eq!(
            reason(&index, "Where is the soup pot?", turn),
            Some(Reason::Background)
        );
    }
}

#[test]
fn context_decides_only_a_thin_query() {
    let index = notes(&[
        "The ferry leaves at six.",
        "The hostel has lockers.",
        "Bring a towel.",
    ]);
    let best = |text| index.search(&Query::new(text).context("Which ferry?"))[0].turn;
    assert_eq!(best("and the second one?"), 0);
    assert_eq!(best("hostel lockers"), 1);
}

#[test]
fn later_turns_lift_earlier_ones_but_are_not_hits() {
    let index = chat(&["Guess what.", "A new kiln?"]);
    let hits = index.search(&Query::new("kiln").before(1));
    assert_eq!(hits.iter().map(|hit| hit.turn).collect::<Vec<_>>(), [0]);
    assert_eq!(index.search(&Query::new("kiln").limit(1)).len(), 1);
    assert_eq!(index.search(&Query::new("kiln").limit(0)), []);
}

#[test]
fn long_turns_and_long_lines_are_quoted_in_part() {
    for filler in ["All is well here. ", "{\"state\":\"idle\"},", "一切正常"] {
        let text = format!("{0} gasket {0}", filler.repeat(300));
        let hit = &index([Document::new(&text, Tool)]).search(&Query::new("gasket"))[0];
        assert!(text[hit.span.clone()].contains("gasket") && hit.span.len() <= 600);
    }
}

#[test]
fn long_runs_of_one_character_are_harmless() {
    for unit in ["a", ".", "\"", " ", "a.", "1. ", "。", "预"] {
        let run = unit.repeat(200_000 / unit.len());
        let index = notes(&[&run, "kiln"]);
        assert_eq!(
            reason(&index, &format!("{run} kiln"), 1),
            Some(Reason::Words),
            "{unit}"
        );
    }
}

#[test]
fn fusion_adds_scaled_scores() {
    let hit = |turn, score| Hit::new(turn, 0..1, score);
    let words = [hit(0, 10.0), hit(1, 5.0), hit(3, f32::NAN)];
    let logits = [hit(1, 2.0), hit(2, -2.0)];
    let fused = fuse(&[(&words, 1.0), (&logits, 2.0), (&[hit(4, 1.0)], 0.0)]);
    assert_eq!(fused, [hit(1, 2.5), hit(0, 1.0), hit(2, 0.0)]);
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 64,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn hits_are_ordered_trimmed_and_apart(
        texts in prop::collection::vec("[abC1é预算。！，’＋😀 \u{3000}\n.?'+#/_-]{0,900}", 1..5),
    ) {
        let texts: Vec<&str> = texts.iter().map(String::as_str).collect();
        let hits = chat(&texts).search(&Query::new(texts[0]));
        prop_assert!(hits.is_sorted_by(|a, b| a.score >= b.score));
        for (at, hit) in hits.iter().enumerate() {
            let quote = &texts[hit.turn][hit.span.clone()];
            prop_assert!(hit.score.is_finite() && !quote.is_empty() && quote == quote.trim());
            for other in hits[..at].iter().filter(|other| other.turn == hit.turn) {
                prop_assert!(other.span.end <= hit.span.start || hit.span.end <= other.span.start);
            }
        }
    }
}
