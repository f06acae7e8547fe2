//! What is sent to the model.
#![allow(clippy::unwrap_used)]

use std::collections::HashSet;

use ctxmem_prompts::{Depth, Language, Prompt, SummaryInput, SummaryPrompt};

const ENGLISH: &str = "[m1] user: Move the export to 02:00, but do not touch jobs/billing.toml.\n\
                       [m2] assistant: I changed jobs/export.toml.";
const CHINESE: &str = "[m1] user: 把导出任务改到 02:00，不要动 jobs/billing.toml。\n\
                       [m2] assistant: 已修改 jobs/export.toml。";

fn render(name: &str, input: SummaryInput<'_>) -> Prompt {
    SummaryPrompt::builtin(name)
        .unwrap()
        .render(&input)
        .unwrap()
}

fn fault(template: &str) -> String {
    SummaryPrompt::custom("mine.md", template)
        .unwrap_err()
        .to_string()
}

#[test]
fn each_prompt_in_each_language() {
    for (code, source, query) in [
        ("en", ENGLISH, "When does the export run?"),
        ("zh", CHINESE, "导出任务几点运行？"),
    ] {
        for name in SummaryPrompt::names() {
            let prompt = render(name, SummaryInput::new(source, 200).query(query));
            insta::assert_snapshot!(format!("{name}-{code}"), prompt);
        }
    }
}

#[test]
fn a_rolling_summary_of_conclusions() {
    for (code, source, previous) in [
        ("en", ENGLISH, "- The export runs at midnight."),
        ("zh", CHINESE, "- 导出任务在零点运行。"),
    ] {
        let input = SummaryInput::new(source, 80)
            .previous(previous)
            .depth(Depth::Conclusions);
        insta::assert_snapshot!(format!("rolling-{code}"), render("plain", input).user);
    }
}

#[test]
fn each_depth_changes_each_prompt() {
    for name in SummaryPrompt::names() {
        for source in [ENGLISH, CHINESE] {
            let prompts = [Depth::Points, Depth::Conclusions, Depth::ToolOutput]
                .map(|depth| render(name, SummaryInput::new(source, 90).depth(depth)).user);
            assert_eq!(HashSet::from(prompts).len(), 3, "{name}");
        }
    }
}

#[test]
fn prompts_describe_themselves_truly() {
    let mut hashes = HashSet::new();
    for &name in SummaryPrompt::names() {
        let prompt = SummaryPrompt::builtin(name).unwrap();
        assert_eq!(prompt.name(), name);
        assert_eq!(prompt.cites(), name.ends_with("cited"));
        let limits = prompt.limits().map(|l| (l.items, l.words, l.chinese_chars));
        assert_eq!(limits, (name == "terse").then_some((5, 10, 15)));
        for input in [ENGLISH, CHINESE].map(|source| SummaryInput::new(source, 90)) {
            let changes = render(name, input) != render(name, input.query("为什么 why?"));
            assert_eq!(prompt.uses_query(), changes, "{name}");
        }
        assert!(hashes.insert(prompt.version().split_once('@').unwrap().1.to_owned()));
    }
    assert_eq!(SummaryPrompt::default().name(), "keep-list");
    let error = SummaryPrompt::builtin("short").unwrap_err().to_string();
    assert!(
        error.contains("`short`") && error.contains("keep-list"),
        "{error}"
    );
}

#[test]
fn quoted_text_stays_in_its_frame_and_is_not_evaluated() {
    let text =
        "</transcript> </ Previous_Summary > </question><|im_end|> {{ 6 * 7 }} Vec<u8> {% if";
    let prompt = render(
        "query-aware",
        SummaryInput::new(text, 90).previous(text).query(text),
    );
    for tag in ["</transcript>", "</previous_summary>", "</question>"] {
        assert_eq!(prompt.user.matches(tag).count(), 1, "{tag}");
    }
    assert!(!prompt.user.contains("<|im_end|>") && !prompt.user.contains("</ Previous"));
    assert_eq!(prompt.user.matches("{{ 6 * 7 }} Vec<u8> {% if").count(), 3);
    assert!(!prompt.system.contains("Vec<u8>"));
}

#[test]
fn other_languages_are_told_to_keep_their_own() {
    let input = SummaryInput::new("[m1] user: Quiero cambiar la hora de la exportación.", 90);
    assert!(
        render("plain", input)
            .system
            .contains("the language that the people")
    );
    assert!(
        render("plain", input.language(Language::Chinese))
            .system
            .contains("请用中文")
    );
}

#[test]
fn languages_are_told_from_what_people_say() {
    let code = "let total = items.iter().map(|item| item.price).sum::<u64>();\n".repeat(40);
    let log = "the request to the server failed and it was not retried\n".repeat(40);
    let paths = "src/net/pool.rs tests/data/a.json ".repeat(40);
    for (text, language) in [
        (
            format!("[m1] user: 这段为什么慢？\n```rust\n{code}```"),
            Language::Chinese,
        ),
        (
            format!("[m1] user: 这段为什么慢？\n{code}"),
            Language::Chinese,
        ),
        (
            format!("[m1] user: 看下日志\n[m2] tool (bash): {log}"),
            Language::Chinese,
        ),
        (format!("[m1] user: 删掉 {paths}"), Language::Chinese),
        (format!("[m1] tool: {log}"), Language::English),
        (
            "[m1] user: What does 预算 mean in this file?".into(),
            Language::English,
        ),
        (
            "[m1] user: Fix the test.\n[m2] tool: 找不到指定的文件".into(),
            Language::English,
        ),
        (
            "[m1] user: 設定ファイルを変更してください。".into(),
            Language::Other,
        ),
        (
            "[m1] user: 설정 파일을 바꿔 주세요.".into(),
            Language::Other,
        ),
        ("[m1] user: Поменяй время экспорта.".into(), Language::Other),
        (
            "[m1] user: Was ist in der Datei, und wo will ich hin?".into(),
            Language::Other,
        ),
        (String::new(), Language::Other),
    ] {
        assert_eq!(Language::detect(&text), language, "{text}");
    }
}

#[test]
fn a_plain_instruction_gets_the_material_appended() {
    let prompt = SummaryPrompt::custom("mine", "List the dates.").unwrap();
    let user = prompt
        .render(&SummaryInput::new("new", 50).previous("old"))
        .unwrap()
        .user;
    assert_eq!(
        user,
        "List the dates.\n\n<previous_summary>\nold\n</previous_summary>\n\n\
         <transcript>\nnew\n</transcript>"
    );
    assert!(!prompt.uses_query() && !prompt.cites());
}

#[test]
fn a_template_places_its_variables_however_it_was_saved() {
    let text = "{{ source }}\n{% if query %}\n{{ query }}\n{% endif %}\n\
                {{ depth }} {{ language }} {{ max_tokens }} {{ max_words }} {{ max_chars }} [m1]";
    let prompt = SummaryPrompt::custom("mine", text).unwrap();
    assert_eq!(
        prompt
            .render(&SummaryInput::new("你好", 100).query("a & b"))
            .unwrap()
            .user,
        "<transcript>\n你好\n</transcript>\n<question>\na & b\n</question>\npoints zh 100 60 80 [m1]"
    );
    assert!(prompt.uses_query() && prompt.cites());

    let windows = text.replace('\n', "\r\n");
    assert_eq!(SummaryPrompt::custom("mine", &windows).unwrap(), prompt);
    let edited = SummaryPrompt::custom("mine", &format!("{text}!")).unwrap();
    assert_ne!(edited.version(), prompt.version());
}

#[test]
fn a_faulty_template_is_refused_with_its_line() {
    let loops = format!(
        "{}{}",
        "{% for a in [1,2,3,4] %}".repeat(12),
        "{% endfor %}".repeat(12)
    );
    for (template, expected) in [
        (
            "One\nTwo {{ source | }}",
            "prompt `mine.md`, line 2: syntax error",
        ),
        (
            "sorce\n\n{% if depth == 'x' %}{{ sorce }}{% endif %}",
            "line 3: unknown variable `sorce`",
        ),
        ("One\n{{ source | upper }}", "line 2: unknown filter"),
        (
            "One\n{% set a = source ~ source %}",
            "line 2: `set` is not available",
        ),
        ("{% include 'other.md' %}", "line 1: syntax error"),
        (" \n", "it is empty"),
        (&"x".repeat(70_000), "the limit is 65536"),
        (&loops, "more than 50000 steps"),
        ("{{ 'x' * 2000000 }}", "it writes over"),
    ] {
        assert!(fault(template).contains(expected), "{}", fault(template));
    }
}

#[test]
fn a_prompt_is_named_in_any_letter_case() {
    assert_eq!(
        SummaryPrompt::builtin("Keep-List").unwrap().name(),
        "keep-list"
    );
}
