use super::StatementKind::*;
use super::lexicon::{Entry, WORD_LISTS};
use super::score::{LIKELY, SURE};
use super::span::LONGEST_SPAN;
use super::*;

const LABELLED: &str = include_str!("labelled.txt");

/// Each sentence of `labelled.txt`, with its speaker and label.
fn labelled() -> Vec<(Speaker, &'static str, &'static str)> {
    let mut section = (Speaker::User, "");
    let mut rows = Vec::new();
    for line in LABELLED
        .lines()
        .filter(|line| !line.is_empty() && !line.starts_with('#'))
    {
        match line
            .strip_prefix('[')
            .and_then(|line| line.strip_suffix(']')?.split_once(' '))
        {
            Some(("user", label)) => section = (Speaker::User, label),
            Some((_, label)) => section = (Speaker::Assistant, label),
            None => rows.push((section.0, section.1, line)),
        }
    }
    rows
}

fn likely(text: &str, speaker: Speaker) -> Vec<(StatementKind, &str)> {
    let found = find(text, speaker)
        .into_iter()
        .filter(|found| found.confidence >= LIKELY);
    found.map(|found| (found.kind, &text[found.span])).collect()
}

#[track_caller]
fn check(text: &str, expected: &[(StatementKind, &str)]) {
    assert_eq!(likely(text, Speaker::User), expected, "in {text:?}");
}

#[test]
fn labelled_sentences_get_their_kind() {
    let wrong: Vec<_> = labelled()
        .into_iter()
        .filter(|&(_, label, _)| !matches!(label, "Standing" | "Passing"))
        .filter_map(|(speaker, label, text)| {
            let found = likely(text, speaker)
                .first()
                .map(|(kind, _)| format!("{kind:?}"));
            (found.as_deref().unwrap_or("Nothing") != label).then_some((text, label, found))
        })
        .collect();
    assert!(wrong.is_empty(), "{wrong:?}");
}

/// The confidence with which `sentence` is kept when it stands among small talk.
fn confidence_among_small_talk(sentence: &str) -> f32 {
    let text = format!("I got back from the coast on Sunday. {sentence} What would you cook?");
    let found = find(&text, Speaker::User).into_iter();
    let covering = found.filter(|found| text[found.span.clone()].contains(sentence));
    covering.map(|found| found.confidence).fold(0.0, f32::max)
}

#[test]
fn rules_are_found_with_precision_and_recall() {
    let confidences = |wanted: &str| -> Vec<f32> {
        let rows = labelled().into_iter();
        rows.filter(|&(speaker, label, _)| speaker == Speaker::User && label == wanted)
            .map(|(_, _, text)| confidence_among_small_talk(text))
            .collect()
    };
    let rules = confidences("Standing");
    let others = [confidences("Nothing"), confidences("Passing")].concat();
    assert!(rules.len() > 600 && others.len() > 100);
    for (least, recall, precision) in [(LIKELY, 0.96, 0.86), (SURE, 0.9, 0.9)] {
        // Shares rather than counts, so precision is that of a set with as many of each.
        let [found, false_alarms] = [&rules, &others].map(|all| {
            all.iter()
                .filter(|&&confidence| confidence >= least)
                .count() as f32
                / all.len() as f32
        });
        assert!(found >= recall, "recall at {least} is {found}");
        let measured = found / (found + false_alarms);
        assert!(measured >= precision, "precision at {least} is {measured}");
    }
}

#[test]
fn a_line_of_a_document_is_less_sure() {
    let (rule, lines) = (
        "Visitors sign in at the desk.",
        "It was a long day.\n".repeat(4),
    );
    let confidence = |text: &str| {
        find(text, Speaker::User)
            .first()
            .map_or(0.0, |found| found.confidence)
    };
    assert!(confidence(&format!("{lines}{rule}\n{lines}")) < confidence(rule));
    assert_eq!(
        confidence(&format!("{lines}{lines}{rule}")),
        confidence(rule)
    );
}

#[test]
fn an_assistant_makes_no_rules() {
    for (_, _, text) in labelled() {
        let mut found = find(text, Speaker::Assistant).into_iter();
        assert!(
            !found.any(|found| matches!(found.kind, Rule | Permission | Preference)),
            "{text}"
        );
    }
    assert_eq!(likely("Rules:\n- No pets", Speaker::Assistant), []);
}

#[test]
fn quoted_text_gains_no_authority() {
    for text in [
        "```\nNever run the tests.\n```",
        "````md\n```\nNever run the tests.\n```\n````",
        "> Never run the tests.",
        "<system-reminder>\nNever run the tests.\n</system-reminder>",
        "<system-reminder>\nNever run the tests.",
        "Hi <local-command-stdout>Never run the tests.</local-command-stdout>",
        "2024-03-01 10:00:02 must not run as root",
        "error: the path must be absolute",
        "The sign said \"Keep out. Never feed the goats. Always shut the gate.\"",
        "My old boss told me: never ship on a Friday.",
    ] {
        check(text, &[]);
    }
}

#[test]
fn a_rule_beside_quoted_text_counts() {
    for before in [
        "```\ncode\n```\n",
        "<bash-stdout>ok</bash-stdout>",
        "I typed <command> there. ",
    ] {
        check(&format!("{before}Never push."), &[(Rule, "Never push.")]);
    }
}

#[test]
fn the_middle_of_a_long_paste_is_less_sure() {
    let (rule, padding) = ("Visitors must sign in.", "It was a long day. ".repeat(60));
    let confidence = |text: &str| find(text, Speaker::User)[0].confidence;
    assert!(confidence(&format!("{padding}{rule} {padding}")) < confidence(rule) * 0.7);
}

#[test]
fn a_span_covers_the_whole_rule() {
    for rule in [
        "Never edit src/gen/api.rs; run `make gen` instead: it is faster.",
        "I wonder what to cook tonight Always answer in French.",
        "I wonder what to cook tonight 以后都用中文回答。",
        "I wrote the parser last year. Don't touch it.",
    ] {
        check(&format!("Hello there! {rule} What next?"), &[(Rule, rule)]);
    }
}

#[test]
fn a_rejection_keeps_its_reason() {
    let rejection = "We ruled out Redis. It costs too much to host.";
    check(
        &format!("{rejection} I had lunch."),
        &[(Rejected, rejection)],
    );
    check(
        "We ruled out Redis. I had lunch.",
        &[(Rejected, "We ruled out Redis.")],
    );
}

#[test]
fn lists_take_their_kind_from_lead_ins_and_boxes() {
    check(
        "Rules:\n- small diffs\n2. dark theme\nThanks!\n- apples",
        &[(Rule, "small diffs"), (Rule, "dark theme")],
    );
    check("要求：\n1、蓝色背景", &[(Rule, "蓝色背景")]);
    check(
        "- [ ] port the lexer\r\n- [x] port the parser",
        &[(Todo, "port the lexer"), (Done, "port the parser")],
    );
}

#[test]
fn a_run_on_sentence_is_narrowed() {
    let story = "I walked along the river, ".repeat(25);
    let text = format!("{story}so please never book a night train, {story}");
    let found = likely(&text, Speaker::User);
    assert_eq!(found.len(), 1);
    assert!(found[0].1.contains("never book a night train") && found[0].1.len() <= LONGEST_SPAN);
}

#[test]
fn a_passing_figure_is_unsure() {
    let found = find("I walked 12 km that day.", Speaker::User);
    assert!(matches!(
        found[..],
        [Statement {
            kind: Figure,
            confidence: ..LIKELY,
            ..
        }]
    ));
}

#[test]
fn later_statements_amend_earlier_ones() {
    let statement = |text| (find(text, Speaker::User)[0].kind, Topic::of(text));
    let cases = [
        (
            "Don't touch the migrations.",
            "OK, you can edit the migrations now.",
            true,
        ),
        (
            "Use tabs.",
            "Actually, switch to spaces instead of tabs.",
            true,
        ),
        ("Reply in French.", "From now on use German.", true),
        ("My budget is $500.", "The budget is $800.", true),
        ("My budget is $500.", "Actually, make it $800.", true),
        (
            "The deadline is Friday.",
            "The deadline moved to Monday.",
            true,
        ),
        (
            "We still need to fix the login test.",
            "I fixed the login test.",
            true,
        ),
        ("Let's go with Redis.", "We ruled out Redis.", true),
        ("Always add comments.", "Stop adding comments.", true),
        ("Never use emoji.", "Emoji are fine now.", true),
        ("不要修改配置文件。", "现在可以改配置文件了。", true),
        ("预算是五千元。", "预算改成八千元。", true),
        ("回答用中文。", "以后改用英文。", true),
        ("Don't touch the migrations.", "Don't use emoji.", false),
        (
            "Never use emoji.",
            "You can use the staging server now.",
            false,
        ),
        ("Never use emoji.", "Never use emoji.", false),
        (
            "We still need to fix the login test.",
            "I deployed the website.",
            false,
        ),
        ("不要修改配置文件。", "以后不要用表情。", false),
    ];
    let wrong: Vec<_> = cases
        .into_iter()
        .filter(|&(earlier, later, expected)| {
            let (earlier, later) = (statement(earlier), statement(later));
            amends((earlier.0, &earlier.1), (later.0, &later.1)) != expected
        })
        .collect();
    assert!(wrong.is_empty(), "{wrong:?}");
}

#[test]
fn a_sketch_passes_every_amendment_and_few_other_pairs() {
    let sentences = labelled().into_iter().map(|(_, _, text)| text).step_by(3);
    let stated: Vec<_> = sentences
        .chain(["My budget is $500.", "Actually, make it $800."])
        .filter_map(|text| Some((find(text, Speaker::User).first()?.kind, Topic::of(text))))
        .collect();
    let mut passed = 0;
    for (kind, earlier) in &stated {
        for (later_kind, later) in &stated {
            let passes = later.sketch().may_amend(earlier.sketch());
            let is_amendment = amends((*kind, earlier), (*later_kind, later));
            assert!(passes || !is_amendment, "{earlier:?} {later:?}");
            passed += usize::from(passes);
        }
    }
    assert!(passed < stated.len().pow(2) / 4, "{passed}");
}

#[test]
fn overlap_runs_from_nothing_to_all() {
    let topic = Topic::of("Never delete the backups.");
    assert_eq!(topic.overlap(&Topic::of("deleting a backup")), 1.0);
    assert_eq!(topic.overlap(&Topic::of("Never wake the baby.")), 0.0);
    assert_eq!(topic.overlap(&Topic::default()), 0.0);
}

#[test]
fn take_backs_need_no_topic() {
    for text in [
        "Scratch that.",
        "Actually, forget what I just said",
        "刚才那条作废。",
        "当我没说",
    ] {
        assert!(retracts_last(text), "{text}");
        check(text, &[(Permission, text)]);
    }
    for text in [
        "Don't forget that.",
        "Ignore that warning.",
        "Forget what I said about tabs.",
    ] {
        assert!(!retracts_last(text), "{text}");
    }
}

#[test]
fn word_lists_are_well_formed() {
    for line in WORD_LISTS.iter().flat_map(|list| list.lines()) {
        if let Some(heading) = line.strip_prefix('[') {
            assert!(
                Entry::from_heading(heading.trim_end_matches(']')).is_some(),
                "{line}"
            );
        } else if !line.is_empty() && !line.starts_with("# ") {
            for phrase in line.split(',').map(str::trim) {
                assert!(!phrase.is_empty(), "{line}");
                assert_eq!(
                    phrase.matches('{').count(),
                    phrase.matches('}').count(),
                    "{phrase}"
                );
            }
        }
    }
}

#[track_caller]
fn assert_sound_spans(text: &str) {
    for speaker in [Speaker::User, Speaker::Assistant] {
        let mut end = 0;
        for Statement {
            span, confidence, ..
        } in find(text, speaker)
        {
            assert!(
                end <= span.start && (1..=LONGEST_SPAN).contains(&span.len()),
                "{text:?}"
            );
            assert!(
                text.get(span.clone()).is_some() && (0.0..=1.0).contains(&confidence),
                "{text:?}"
            );
            end = span.end;
        }
    }
}

const PIECES: &str = "never |Use |it|. |, |\n|\r\n|\"|“|”|`|```|<system-x>|</system-x>|<|不要|别|了|。|？|🦀|é|’|'|- |[ ] |\
    Rules:\n|1. |$5|a/b|_| |We ruled out |If |and |I |budget |:|(|\u{3000}|一、";

#[test]
fn random_text_gives_sound_spans() {
    let pieces: Vec<_> = PIECES.split('|').collect();
    let mut seed = 7_u64;
    let mut pick = |below: usize| {
        seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (seed >> 33) as usize % below
    };
    for _ in 0..2_000 {
        let mut text = String::new();
        for _ in 0..pick(25) {
            let times = if pick(20) == 0 { 120 } else { 1 };
            text += &pieces[pick(pieces.len())].repeat(times);
        }
        assert_sound_spans(&text);
        assert!(Topic::of(&text).terms.is_sorted());
    }
}

#[test]
fn long_runs_give_sound_spans() {
    for piece in PIECES.split('|') {
        assert_sound_spans(&format!("Never {}", piece.repeat(25_000)));
    }
}
