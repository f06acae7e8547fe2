//! What is made of the model's reply.
#![allow(clippy::unwrap_used)]

use ctxmem_prompts::{Rejection, SummaryInput, SummaryPrompt, parse_summary};

#[track_caller]
fn check(reply: &str, claims: &[&str]) {
    assert_eq!(parse_summary(reply).unwrap(), claims);
}

#[track_caller]
fn check_rejected(rejection: Rejection, replies: &[&str]) {
    for reply in replies {
        assert_eq!(parse_summary(reply), Err(rejection), "{reply}");
    }
}

#[test]
fn list_markers_go_and_look_alikes_stay() {
    check(
        "- one\r\n* two\r\n3. three\r\n4) four\r\n• five\r\n6、六\r\n7.七\r\n（8）八",
        &["one", "two", "three", "four", "five", "六", "七", "八"],
    );
    check(
        "-5 °C at night\n3.5 GB free\n--force is banned",
        &["-5 °C at night", "3.5 GB free", "--force is banned"],
    );
    check(
        "- **Budget:** 40 euros\n- f(**a, **b) reads src/**/*.rs and `**x**`",
        &[
            "Budget: 40 euros",
            "f(**a, **b) reads src/**/*.rs and `**x**`",
        ],
    );
}

#[test]
fn an_item_is_one_claim_however_it_wraps() {
    check(
        "- Redis was rejected. It costs\n  too much.\n[m4]\n- Use SQLite",
        &["Redis was rejected. It costs too much. [m4]", "Use SQLite"],
    );
}

#[test]
fn prose_is_split_into_sentences() {
    check(
        "Dr. Lee pinned v1.2.3 in a/b.rs, e.g. For CI. [m1][m2] It printed `Done. Bye` and\nstopped! Why?",
        &[
            "Dr. Lee pinned v1.2.3 in a/b.rs, e.g. For CI. [m1][m2]",
            "It printed `Done. Bye` and stopped!",
            "Why?",
        ],
    );
    check(
        "预算是 1.5 万。[m3]用户说“别改。先测”。",
        &["预算是 1.5 万。[m3]", "用户说“别改。先测”。"],
    );
}

#[test]
fn wrapping_is_stripped() {
    for reply in [
        "<think>\nI can't help with that. Or can I?\n</think>\n- Tea at five",
        "Let me see.\n</think>\n\n- Tea at five",
        "Sure! Here's a short summary of the chat:\n\n```markdown\n- Tea at five\n```\nHope this helps! Let me know if you need more.",
        "Here is the summary: Tea at five",
        "<summary>\n# Summary\n---\n- Tea at five\n- tea at  five.\n</summary>",
        "好的，以下是对话摘要：\n- Tea at five\n\n如需补充，请告诉我。",
    ] {
        check(reply, &["Tea at five"]);
    }
    check(
        "- The model emits <think> tags\n- Let me know is her catchphrase",
        &[
            "The model emits <think> tags",
            "Let me know is her catchphrase",
        ],
    );
}

#[test]
fn headings_fold_into_their_items() {
    check(
        "## Decisions\n- Use SQLite\n- Files:\n  - a.rs\n- Ship on Friday\n## Errors\n- None.\n## Done\n## Next\n\
         **Docs**\nWrite the guide.\n## Facts\n- Allergies: none\n- Rejected: N/A",
        &[
            "Decisions: Use SQLite",
            "Decisions: Files: a.rs",
            "Decisions: Ship on Friday",
            "Next: Docs: Write the guide.",
            "Facts: Allergies: none",
        ],
    );
    check(
        "决定：\n- 用 SQLite\n错误：\n- 无\n\n用户住在杭州。",
        &["决定：用 SQLite", "用户住在杭州。"],
    );
    check(
        "Test with:\n```sh\n# all\ncargo test\n```",
        &["Test with: # all", "Test with: cargo test"],
    );
}

#[test]
fn empty_replies() {
    check_rejected(
        Rejection::Empty,
        &[
            "",
            " \n",
            "```\n```",
            "<think>cut off here",
            "Here is the summary:",
            "## Goal\n- None",
            "...",
        ],
    );
}

#[test]
fn refusals() {
    check_rejected(
        Rejection::Refusal,
        &[
            "I'm sorry, but I can't assist with that request.",
            "I’m unable to provide a summary of this.\n\nI could instead:\n- explain the topic",
            "As an AI language model, I cannot summarize private chats.",
            "I apologize.\nI won't be able to help here.",
            "- I cannot help with that.",
            "I don't see any conversation to summarize.",
            "Please provide the transcript.",
            "很抱歉，我无法协助处理这个请求。",
            "作为一个人工智能，我不能提供相关内容。",
            "请提供需要总结的对话。",
        ],
    );
}

#[test]
fn error_texts() {
    check_rejected(
        Rejection::ErrorText,
        &[
            "Error: 429 Too Many Requests",
            "API Error: connection reset",
            "[ERROR] upstream timed out",
            "502 Bad Gateway",
            "An error occurred while processing your request.",
            "The server is busy. Please try again later.",
            "```json\n{\n  \"error\": {\n    \"message\": \"boom\"\n  }\n}\n```",
            "<!DOCTYPE html>\n<html><body>Down</body></html>",
            "服务器繁忙，请稍后再试。",
            "请求失败：模型服务超时",
        ],
    );
}

#[test]
fn a_summary_may_tell_of_errors_and_refusals() {
    for reply in [
        "The assistant said \"I'm sorry, I can't help with that\".",
        "I can't help with that, the assistant replied.",
        "I cannot eat peanuts.",
        "I couldn't find the config file, so I made one.",
        "Error: expected `;` at src/main.rs:4",
        "Error: the deploy returned 502, and the user rolled it back.",
        "Error 502 on checkout came from a short timeout.",
        "Rate limit exceeded errors stopped after batching.",
        "- Error: connection refused on port 5432\n- Fixed by starting Postgres",
        "There is no text field in the form.",
        "助手表示无法提供法律意见。",
        "我不能吃花生。",
        "错误：部署时服务超时，用户随后回滚。",
        "请求超时的原因是连接池太小。",
        "- [m1] user: wants tea\n- [m2] assistant: agreed",
    ] {
        assert!(parse_summary(reply).is_ok(), "{reply}");
    }
}

#[test]
fn echoes_of_any_prompt() {
    for source in [
        "[m1] user: Move it to the top.\n[m2] assistant: Done.",
        "[m1] user: 挪到最上面。",
    ] {
        for name in SummaryPrompt::names() {
            let prompt = SummaryPrompt::builtin(name).unwrap();
            let prompt = prompt.render(&SummaryInput::new(source, 99)).unwrap();
            let task = prompt.user.split_once("</transcript>").unwrap().1;
            check_rejected(
                Rejection::Echo,
                &[&prompt.system, &prompt.user, task, source],
            );
        }
    }
}

#[test]
fn a_model_stuck_in_a_loop_gives_one_claim() {
    check(&"- Tea at five\n".repeat(5_000), &["Tea at five"]);
    check(&"Tea at five. ".repeat(5_000), &["Tea at five."]);
}
