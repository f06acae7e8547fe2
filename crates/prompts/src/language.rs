//! Telling which language a conversation is held in.

use std::collections::HashSet;
use std::sync::LazyLock;

use ctxmem_text::WordLists;

use crate::pattern::pattern;

/// The language that a summary is asked for in.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Language {
    /// English.
    English,
    /// Chinese.
    Chinese,
    /// Any other, or none that can be told. The prompt is in English, and asks for a summary in
    /// the conversation's language.
    Other,
}

pattern!(SPEAKER, r"^\[m\d+\] ([^:]*):");
pattern!(TOOL, r"^(tool|function)\b");

const WORDS: WordLists = WordLists::new(include_str!("../words/language.txt"));
static ENGLISH_WORDS: LazyLock<HashSet<&str>> = LazyLock::new(|| WORDS.words("english").collect());

impl Language {
    /// The language that people speak in `text`. Code, paths and the messages of tools are English
    /// in any conversation, so they count only when there is nothing else.
    ///
    /// ```
    /// use ctxmem_prompts::Language;
    ///
    /// let text = "[m1] user: 修一下 src/net/retry_policy.rs\n[m2] tool: the file is not found";
    /// assert_eq!(Language::detect(text), Language::Chinese);
    /// ```
    pub fn detect(text: &str) -> Self {
        let (mut speech, mut machine) = (Tally::default(), Tally::default());
        let (mut in_tool, mut in_fence) = (false, false);
        for mut line in text.lines() {
            if let Some(found) = SPEAKER.captures(line) {
                (in_tool, in_fence) = (TOOL.is_match(&found[1]), false);
                line = line[found[0].len()..].trim_start();
            }
            let toggles_fence = line.matches("```").count() % 2 == 1;
            if in_tool || in_fence {
                machine.add(line);
            } else {
                // Every second piece is inline code.
                line.split('`')
                    .step_by(2)
                    .for_each(|prose| speech.add(prose));
            }
            in_fence ^= toggles_fence;
        }
        speech
            .language()
            .or(machine.language())
            .unwrap_or(Self::Other)
    }

    pub(crate) fn code(self) -> &'static str {
        match self {
            Self::English => "en",
            Self::Chinese => "zh",
            Self::Other => "other",
        }
    }
}

#[derive(Default)]
struct Tally {
    han: usize,
    kana_and_hangul: usize,
    words: usize,
    english_words: usize,
}

impl Tally {
    fn add(&mut self, line: &str) {
        self.han += line.chars().filter(|&c| is_han(c)).count();
        self.kana_and_hangul += line.chars().filter(|&c| is_kana_or_hangul(c)).count();
        if looks_like_code(line) {
            return;
        }
        for token in line.split_whitespace() {
            let word = token.trim_matches(['.', ',', '!', '?', ':', '"', '*']);
            let is_letter = |c: char| (c.is_alphabetic() && !is_han(c)) || c == '\'';
            if !word.is_empty() && word.chars().all(is_letter) {
                self.words += 1;
                self.english_words += usize::from(ENGLISH_WORDS.contains(&*word.to_lowercase()));
            }
        }
    }

    fn language(&self) -> Option<Language> {
        if self.han + self.kana_and_hangul + self.words == 0 {
            return None;
        }
        // The bar for Chinese is low: its speakers paste English far more often than the reverse.
        let mostly_han = self.han > self.english_words && self.han * 10 > self.words;
        if self.kana_and_hangul * 3 > self.han + self.english_words {
            Some(Language::Other)
        } else if mostly_han {
            Some(Language::Chinese)
        } else if self.english_words * 5 >= self.words {
            Some(Language::English)
        } else {
            Some(Language::Other)
        }
    }
}

fn looks_like_code(line: &str) -> bool {
    line.starts_with("  ")
        || line.starts_with('\t')
        || line.trim_end().ends_with([';', '{', '}', '('])
        || [" = ", "::", "\":", "// "]
            .iter()
            .any(|sign| line.contains(sign))
}

fn is_han(c: char) -> bool {
    matches!(c, '\u{3400}'..='\u{4DBF}' | '\u{4E00}'..='\u{9FFF}' | '\u{20000}'..='\u{323AF}')
}

fn is_kana_or_hangul(c: char) -> bool {
    matches!(c, '\u{3041}'..='\u{30FA}' | '\u{AC00}'..='\u{D7A3}')
}
