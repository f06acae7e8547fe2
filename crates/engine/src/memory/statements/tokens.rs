//! Cuts text into the tokens that phrases are matched against.

use std::ops::Range;

use ctxmem_text::is_cjk;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Shape {
    Word,
    Capitalised,
    /// One Chinese, Japanese or Korean character.
    Han,
    Number,
    /// Code, a path or a quotation, whose words are mentioned rather than meant.
    Literal,
    Symbol,
    /// A comma or a bracket.
    Pause,
    /// A full stop, colon, semicolon or dash.
    Stop,
    Question,
}

impl Shape {
    pub(super) fn is_word(self) -> bool {
        matches!(self, Self::Word | Self::Capitalised)
    }

    pub(super) fn is_break(self) -> bool {
        matches!(self, Self::Pause | Self::Stop | Self::Question)
    }
}

#[derive(Clone, Debug)]
pub(super) struct Token {
    pub(super) span: Range<usize>,
    pub(super) shape: Shape,
    /// Ignores case. All numbers share one key, as do all code, all quotations and all breaks.
    pub(super) key: u64,
}

const NUMBER_KEY: u64 = '#' as u64;
const CODE_KEY: u64 = '@' as u64;
const QUOTATION_KEY: u64 = '"' as u64;
pub(super) const BREAK_KEY: u64 = '.' as u64;
const QUOTES: [(char, char); 5] = [
    ('`', '`'),
    ('"', '"'),
    ('“', '”'),
    ('「', '」'),
    ('《', '》'),
];

/// The tokens of `text[range]`, with spans into `text`.
pub(super) fn tokens(text: &str, range: Range<usize>) -> Tokens<'_> {
    Tokens {
        text: &text[..range.end],
        at: range.start,
        never_closed: [false; QUOTES.len()],
    }
}

pub(super) struct Tokens<'a> {
    text: &'a str,
    at: usize,
    /// Remembering a failed search keeps a run of opening quotes linear.
    never_closed: [bool; QUOTES.len()],
}

impl Iterator for Tokens<'_> {
    type Item = Token;

    #[inline]
    fn next(&mut self) -> Option<Token> {
        loop {
            let start = self.at;
            let found = match *self.text.as_bytes().get(start)? {
                b' ' => {
                    self.at += 1;
                    None
                }
                byte if byte.is_ascii_alphabetic() => Some(self.word()),
                byte if byte.is_ascii_digit() => Some(self.number()),
                _ => self.mark(),
            };
            if let Some((shape, key)) = found {
                let span = start..self.at;
                return Some(Token { span, shape, key });
            }
        }
    }
}

impl Tokens<'_> {
    #[inline]
    fn word(&mut self) -> (Shape, u64) {
        let bytes = self.text.as_bytes();
        let mut shape = match bytes[self.at] {
            b'A'..=b'Z' => Shape::Capitalised,
            _ => Shape::Word,
        };
        let mut key = 0xcbf2_9ce4_8422_2325_u64;
        let mut mix = |byte: u8| key = (key ^ u64::from(byte | 0x20)).wrapping_mul(0x100_0000_01b3);
        loop {
            while let Some(&byte) = bytes.get(self.at).filter(|b| b.is_ascii_alphanumeric()) {
                mix(byte);
                self.at += 1;
            }
            match bytes[self.at..] {
                [b'\'', next, ..] | [0xE2, 0x80, 0x99, next, ..] if next.is_ascii_alphabetic() => {
                    // "dont" is "don't", but "were" is not "we're".
                    if !next.eq_ignore_ascii_case(&b't') {
                        mix(b'\'');
                    }
                    self.at += if bytes[self.at] == b'\'' { 1 } else { 3 };
                }
                [b'_' | b'/', ..] | [b'.', b'a'..=b'z', ..] | [b':', b'/' | b':', ..] => {
                    shape = Shape::Literal;
                    self.at += 1;
                }
                _ if shape == Shape::Literal => return (shape, CODE_KEY),
                _ => return (shape, key),
            }
        }
    }

    fn number(&mut self) -> (Shape, u64) {
        loop {
            self.at += match self.text.as_bytes()[self.at..] {
                [b'0'..=b'9', ..] | [b'.' | b',' | b':' | b'-' | b'/', b'0'..=b'9', ..] => 1,
                [b's', b't', ..] | [b'n' | b'r', b'd', ..] | [b't', b'h', ..] => 2,
                _ => return (Shape::Number, NUMBER_KEY),
            };
        }
    }

    fn mark(&mut self) -> Option<(Shape, u64)> {
        let (before, rest) = self.text.split_at(self.at);
        let mark = rest.chars().next()?;
        self.at += mark.len_utf8();
        let touches_word = self.text[self.at..].starts_with(|c: char| c.is_ascii_alphanumeric());
        let shape = match mark {
            _ if is_cjk(mark) => return Some((Shape::Han, mark.into())),
            '$' | '€' | '£' | '¥' | '￥' | '₹' | '%' | '#' | '@' => {
                return Some((Shape::Symbol, mark.into()));
            }
            '-' | '.' if touches_word && (mark == '-' || before.ends_with(' ')) => return None,
            ',' | '，' | '(' | ')' | '（' | '）' => Shape::Pause,
            '.' | '!' | ';' | ':' | '-' | '—' | '–' | '…' | '。' | '！' | '；' | '：' | '\n' => {
                Shape::Stop
            }
            '?' | '？' => Shape::Question,
            '"' if before.ends_with(|c: char| c.is_ascii_alphanumeric()) => return None,
            _ => return self.quotation(mark),
        };
        Some((shape, BREAK_KEY))
    }

    fn quotation(&mut self, mark: char) -> Option<(Shape, u64)> {
        let kind = QUOTES.iter().position(|&(open, _)| open == mark)?;
        if self.never_closed[kind] {
            return None;
        }
        let close = QUOTES[kind].1;
        let Some(length) = self.text[self.at..].find(close) else {
            self.never_closed[kind] = true;
            // A quotation may run on into the next sentence.
            let runs_on = mark != '`' && self.text[self.at..].starts_with(char::is_alphabetic);
            if runs_on {
                self.at = self.text.len();
            }
            return runs_on.then_some((Shape::Literal, QUOTATION_KEY));
        };
        self.at += length + close.len_utf8();
        Some((
            Shape::Literal,
            if mark == '`' { CODE_KEY } else { QUOTATION_KEY },
        ))
    }
}
