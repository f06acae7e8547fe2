//! Fitting text, in a font that only the reader's machine knows.

use plotters::style::RGBColor;
use unicode_width::UnicodeWidthChar;

#[derive(Clone, Copy)]
pub(crate) struct Font {
    pub size: f64,
    pub colour: RGBColor,
    pub is_bold: bool,
}

impl Font {
    pub(crate) const fn new(size: f64, colour: RGBColor) -> Self {
        Self {
            size,
            colour,
            is_bold: false,
        }
    }

    pub(crate) const fn bold(self) -> Self {
        Self {
            is_bold: true,
            ..self
        }
    }

    pub(crate) fn line_height(self) -> f64 {
        (self.size * 1.3).round()
    }

    /// A little over what common sans-serif fonts need.
    pub(crate) fn width(self, text: &str) -> f64 {
        let ems = |c: char| match c {
            'f' | 'i' | 'j' | 'l' | 'r' | 't' | ' ' | '.' | ',' | ':' | '/' | '-' | '\'' => 0.33,
            'm' | 'w' | 'M' | 'W' | '%' | '@' | '…' => 0.95,
            'A'..='Z' | '&' => 0.74,
            _ if c.width() == Some(2) => 1.05,
            _ => 0.59,
        };
        text.chars().map(ems).sum::<f64>() * self.size * if self.is_bold { 1.08 } else { 1.0 }
    }

    /// Cuts the middle out, since names tend to differ at their ends.
    pub(crate) fn shortened(self, text: &str, room: f64) -> String {
        let text = printable(text);
        if self.width(&text) <= room {
            return text;
        }
        let half = (room - self.width("…")) / 2.0;
        let head = self.fitting(text.chars(), half);
        let tail = self.fitting(text.chars().rev(), half);
        head.chars()
            .chain(['…'])
            .chain(tail.chars().rev())
            .collect()
    }

    /// At most `most` lines. The last is shortened if there is more.
    pub(crate) fn wrapped(self, text: &str, room: f64, most: usize) -> Vec<String> {
        let text = printable(text);
        let (mut lines, mut rest) = (Vec::new(), text.as_str());
        while lines.len() + 1 < most && self.width(rest) > room {
            let head = self.fitting(rest.chars(), room);
            let (line, after) = rest.split_at(head.rfind(' ').unwrap_or(head.len()));
            lines.push(line.to_owned());
            rest = after.trim_start();
        }
        lines.push(self.shortened(rest, room));
        lines
    }

    fn fitting(self, chars: impl Iterator<Item = char>, mut room: f64) -> String {
        let fits = |c: &char| {
            room -= self.width(c.encode_utf8(&mut [0; 4]));
            room >= 0.0
        };
        chars.take_while(fits).collect()
    }
}

/// On one line, without what XML forbids or what would turn the text after it around.
pub(super) fn printable(text: &str) -> String {
    let is_gap = |c: char| {
        c.is_whitespace()
            || c.is_control()
            || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}')
    };
    Vec::from_iter(text.split(is_gap).filter(|word| !word.is_empty())).join(" ")
}
