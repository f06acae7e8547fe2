use ctxmem_extract::shorten::{agreed_part, around_typed, ends, gist, with_code_on_one_line};

fn options(labels: [&str; 3]) -> String {
    let filler = "That has costs and gains which would take a while to go through. ".repeat(3);
    let [a, b, c] = labels;
    format!(
        "There are three ways to keep the connection open.\n\n{a} Spool the body. {filler}\n{b} Send pings. {filler}\n{c} Raise the limit. {filler}\n\nWhich one?"
    )
}

#[test]
fn a_short_reply_keeps_the_item_that_it_names() {
    for (labels, reply) in [
        (["1.", "2.", "3."], "let's do 2"),
        (
            ["**Option A:**", "**Option B:**", "**Option C:**"],
            "b please",
        ),
        (["A、", "B、", "C、"], "B吧"),
        (["1.", "2.", "3."], "第二个"),
        (["方案一：", "方案二：", "方案三："], "就方案二"),
    ] {
        for text in [
            gist(&options(labels), Some(reply), 60),
            agreed_part(&options(labels), reply, 200).unwrap(),
        ] {
            assert!(
                text.contains("Send pings.")
                    && text.contains("Which one?")
                    && !text.contains("Raise"),
                "{reply}: {text}"
            );
        }
    }
}

#[test]
fn a_yes_keeps_the_offer_before_the_question() {
    let text = format!(
        "{}\nI would drop the cache. Shall I?",
        "Some analysis comes first. ".repeat(30)
    );
    assert!(gist(&text, Some("yes"), 160).ends_with("… I would drop the cache. Shall I?"));
}

#[test]
fn a_gist_has_every_topic_before_any_detail_and_no_code() {
    let text = "Done. The lock was held across the write, which stalled readers.\n\n```go\nmu.Lock()\n```\n\
                - Moved the write. It took three tries and some reading.\n- Added [a test](/repo/a_test.go).";
    assert_eq!(
        gist(text, None, 110),
        "Done. The lock was held across the write, which stalled readers. … - Moved the write. … - Added a test."
    );
}

#[test]
fn a_paste_is_cut_around_what_was_typed() {
    let log = "2026-01-02 10:00:01 INFO worker=3 took=12ms\n".repeat(100);
    let text = format!(
        "this is staging:\n{log}panic: nil map\n{log}\nand only on Mondays, so leave prod out of it\n\n{log}\nany idea?"
    );
    let short = around_typed(&text, 500);
    assert!(short.len() <= 570, "{short}");
    for kept in [
        "this is staging:",
        "panic: nil map",
        "and only on Mondays, so leave prod out of it",
        "any idea?",
    ] {
        assert!(short.contains(kept), "{kept}: {short}");
    }
}

#[test]
fn code_loses_its_line_breaks_and_prose_keeps_them() {
    let text = "Instead of:\ntotal = min(first, second)\n```\nlet a\n```\n1. first\n2. second";
    assert_eq!(
        with_code_on_one_line(text),
        "Instead of: total = min(first, second) ``` let a ```\n1. first\n2. second"
    );
}

#[test]
fn any_text_can_be_cut_to_any_size() {
    let pieces = [
        "预算。",
        "🦀",
        "```\n",
        "1. ",
        "\r\n",
        "é ",
        "|--|\n",
        "# ",
        ":",
        "[a](/b)",
        "？",
        "x=1;\n",
        "\n\n",
    ];
    for seed in 0..400_usize {
        let text: String = (0..seed % 90)
            .map(|n| pieces[(seed * 7 + n * n) % pieces.len()])
            .collect();
        for size in [0, 1, 7, 64, 300] {
            assert!(ends(&text, size).len() <= size + 12);
            assert!(around_typed(&text, size).len() <= size + size / 8 + 12);
            assert!(!gist(&text, Some("1"), size).contains('\n'));
        }
    }
}

#[test]
fn a_gist_shows_no_table_header_without_a_row() {
    let text = "All three services were checked against the staging database this morning.\n\n\
                Results:\n| Service | Status |\n|---|---|\n| billing | slow |\n| search | fine |\n\nDone.";
    for size in (80..200).step_by(10) {
        let gist = gist(text, None, size);
        assert_eq!(gist.contains("Status"), gist.contains("billing"), "{gist}");
    }
    assert!(gist(text, None, 130).contains("Results: | Service | Status | | billing | slow | …"));
}
