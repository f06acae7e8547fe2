//! Colours, lines and fonts, with sizes in pixels.

use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};
use unicode_width::UnicodeWidthChar;

pub(crate) const INK: RGBColor = RGBColor(0x1f, 0x23, 0x28);
pub(crate) const MUTED: RGBColor = RGBColor(0x59, 0x61, 0x6b);
pub(crate) const WARNING: RGBColor = RGBColor(0xb4, 0x23, 0x18);
pub(super) const FAMILY: &str = "Helvetica, Arial, sans-serif";
/// plotters divides each font size by this.
const FONT_SCALE: f64 = 1.24;

/// Pixels as drawing units. plotters rounds to whole units, and whole pixels make slopes wobble.
pub(super) const fn px(pixels: f64) -> i32 {
    (pixels * 10.0) as i32
}

#[derive(Clone, Copy)]
pub(crate) struct Pen {
    pub colour: RGBColor,
    pub width: f64,
    pub is_dashed: bool,
}

impl Pen {
    pub(crate) const fn new(colour: RGBColor, width: f64) -> Self {
        Self {
            colour,
            width,
            is_dashed: false,
        }
    }

    pub(crate) const fn dashed(mut self) -> Self {
        self.is_dashed = true;
        self
    }

    pub(crate) fn style(self) -> ShapeStyle {
        self.colour.stroke_width(px(self.width).unsigned_abs())
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Font {
    size: f64,
    colour: RGBColor,
    weight: FontStyle,
}

impl Font {
    pub(crate) const fn new(size: f64, colour: RGBColor) -> Self {
        Self {
            size,
            colour,
            weight: FontStyle::Normal,
        }
    }

    pub(crate) const fn bold(mut self) -> Self {
        self.weight = FontStyle::Bold;
        self
    }

    pub(super) fn style(self, side: HPos) -> TextStyle<'static> {
        let face = FontDesc::new(
            FAMILY.into(),
            f64::from(px(self.size)) * FONT_SCALE,
            self.weight,
        );
        face.color(&self.colour).pos(Pos::new(side, VPos::Center))
    }

    pub(super) fn line_height(self) -> i32 {
        px(self.size * 1.35)
    }

    /// An estimate, a little over what sans-serif fonts need: only the reader's machine has the font.
    pub(super) fn width(self, text: &str) -> i32 {
        let ems = |c: char| match c {
            'f' | 'i' | 'j' | 'l' | 'r' | 't' | ' ' | '.' | ',' | ':' | '/' | '-' | '\'' => 0.33,
            'm' | 'w' | 'M' | 'W' | '%' | '@' | '…' => 0.95,
            'A'..='Z' | '&' => 0.74,
            _ if c.width() == Some(2) => 1.05,
            _ => 0.59,
        };
        px(text.chars().map(ems).sum::<f64>() * self.size * 1.04)
    }

    /// Cuts the middle out, since names tend to differ at their ends.
    pub(super) fn shortened(self, text: &str, room: i32) -> String {
        let text = printable(text);
        if self.width(&text) <= room {
            return text;
        }
        let half = (room - self.width("…")) / 2;
        let head = self.fitting(text.chars(), half);
        let tail = self.fitting(text.chars().rev(), half);
        head.chars()
            .chain(['…'])
            .chain(tail.chars().rev())
            .collect()
    }

    /// At most `max_lines` lines. The last is shortened if there is more.
    pub(super) fn wrapped(self, text: &str, room: i32, max_lines: usize) -> Vec<String> {
        let text = printable(text);
        let (mut lines, mut rest) = (Vec::new(), text.as_str());
        while lines.len() + 1 < max_lines && self.width(rest) > room {
            let head = self.fitting(rest.chars(), room);
            let (line, after) = rest.split_at(head.rfind(' ').unwrap_or(head.len()));
            lines.push(line.to_owned());
            rest = after.trim_start();
        }
        lines.push(self.shortened(rest, room));
        lines
    }

    fn fitting(self, chars: impl Iterator<Item = char>, mut room: i32) -> String {
        let fits = |c: &char| {
            room -= self.width(c.encode_utf8(&mut [0; 4]));
            room >= 0
        };
        chars.take_while(fits).collect()
    }
}

/// On one line, without what XML forbids or what would reverse the direction of the text after it.
pub(super) fn printable(text: &str) -> String {
    let is_gap = |c: char| {
        c.is_whitespace()
            || c.is_control()
            || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}')
    };
    Vec::from_iter(text.split(is_gap).filter(|word| !word.is_empty())).join(" ")
}
