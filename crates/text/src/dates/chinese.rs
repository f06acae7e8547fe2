//! Dates in Chinese.

use jiff::ToSpan;
use jiff::civil::Date;

use super::period::{Period, Unit, is_year};

/// A period, and the text after the words that name it.
type Found<'a> = Option<(Period, &'a str)>;

/// Enough for a year.
const MAX_NUMBER_CHARS: usize = 4;

pub(super) fn periods(text: &str, today: Date) -> impl Iterator<Item = Period> {
    let mut rest = if text.is_ascii() { "" } else { text };
    std::iter::from_fn(move || {
        loop {
            let found = counted(rest, today)
                .or_else(|| calendar(rest, today))
                .or_else(|| in_week(rest, today))
                .or_else(|| by_name(rest, today));
            if let Some((period, after)) = found {
                rest = after;
                return Some(period);
            }
            rest = &rest[rest.chars().next()?.len_utf8()..];
        }
    })
}

/// 三天前, 过去两个月.
fn counted(text: &str, today: Date) -> Found<'_> {
    let past = after_any(text, &["过去", "最近"]);
    let (count, rest) = number(past.unwrap_or(text).trim_start())?;
    let rest = rest.strip_prefix('个').unwrap_or(rest);
    let (unit, rest) = first_of(
        rest,
        &[("天", Unit::Day), ("月", Unit::Month), ("年", Unit::Year)],
    )
    .or_else(|| Some((Unit::Week, after_week(rest)?)))?;
    if past.is_some() {
        return Some((Period::past(count, unit, today)?, rest));
    }
    let rest = after_any(rest, &["前", "之前", "以前"])?;
    Some((Period::ago(count, unit, today)?, rest))
}

/// 2024年5月3日, 去年五月, 5月3号.
fn calendar(text: &str, today: Date) -> Found<'_> {
    let year = first_of(text, &[("今年", 0), ("去年", 1), ("前年", 2)])
        .map(|(back, rest)| (i32::from(today.year()) - back, rest))
        .or_else(|| numbered(text, &["年"]).filter(|(year, _)| is_year(year)));
    let rest = year.map_or(text, |(_, rest)| rest);
    let year = year.map(|(year, _)| year);
    let Some((month, rest)) = numbered(rest, &["月"]) else {
        return Some((Period::year(year?)?, rest));
    };
    let day = numbered(rest, &["日", "号"]);
    let period = Period::in_month(year, month, day.map(|(day, _)| day), today)?;
    Some((period, day.map_or(rest, |(_, rest)| rest)))
}

/// 上周, 上周三, 这个星期, 上周末.
fn in_week(text: &str, today: Date) -> Found<'_> {
    let (back, rest) = first_of(text, &[("上上", 2), ("上", 1), ("这", 0), ("本", 0)])?;
    let rest = after_week(rest.strip_prefix('个').unwrap_or(rest))?;
    let week = Period::ago(back, Unit::Week, today)?;
    let mut days = "一二三四五六日"
        .chars()
        .zip(0_i32..)
        .chain([('天', 6), ('末', 5)]);
    let Some((name, offset)) = days.find(|(name, _)| rest.starts_with(*name)) else {
        return Some((week, rest));
    };
    let first = week.first.saturating_add(offset.days());
    let last = if name == '末' { week.last } else { first };
    Some((Period { first, last }, &rest[name.len_utf8()..]))
}

fn by_name(text: &str, today: Date) -> Found<'_> {
    let names = [
        ("今天早", (0, Unit::Day)),
        ("今早", (0, Unit::Day)),
        ("昨天", (1, Unit::Day)),
        ("昨晚", (1, Unit::Day)),
        ("前天", (2, Unit::Day)),
        ("大前天", (3, Unit::Day)),
        ("这个月", (0, Unit::Month)),
        ("本月", (0, Unit::Month)),
        ("上个月", (1, Unit::Month)),
        ("上月", (1, Unit::Month)),
        ("上上个月", (2, Unit::Month)),
    ];
    let ((count, unit), rest) = first_of(text, &names)?;
    Some((Period::ago(count, unit, today)?, rest))
}

fn first_of<'a, T: Copy>(text: &'a str, names: &[(&str, T)]) -> Option<(T, &'a str)> {
    names
        .iter()
        .find_map(|(name, value)| Some((*value, text.strip_prefix(name)?)))
}

fn after_any<'a>(text: &'a str, names: &[&str]) -> Option<&'a str> {
    names.iter().find_map(|name| text.strip_prefix(name))
}

fn after_week(text: &str) -> Option<&str> {
    after_any(text, &["周", "星期", "礼拜"])
}

fn numbered<'a>(text: &'a str, units: &[&str]) -> Option<(i32, &'a str)> {
    let (value, rest) = number(text)?;
    Some((value, after_any(rest, units)?.trim_start()))
}

/// 12, 十二, 二十三 or 二〇二四 at the start of `text`.
fn number(text: &str) -> Option<(i32, &str)> {
    let (mut tens, mut value, mut length) = (0, 0, 0);
    for c in text.chars().take(MAX_NUMBER_CHARS) {
        let digit = match c {
            '两' => Some(2),
            '零' => Some(0),
            '0'..='9' => Some(c as usize - '0' as usize),
            _ => "〇一二三四五六七八九".chars().position(|digit| digit == c),
        };
        match digit {
            Some(digit) => value = value * 10 + digit as i32,
            None if c == '十' => (tens, value) = (value.max(1) * 10, 0),
            None => break,
        }
        length += c.len_utf8();
    }
    (length > 0).then(|| (tens + value, text[length..].trim_start()))
}
