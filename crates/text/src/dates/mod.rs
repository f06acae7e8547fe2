//! The periods that a query names, such as "3 May", "last week" or "上个月".

mod chinese;
mod english;

use jiff::civil::Date;
use jiff::{Span, ToSpan};

/// A query that names more is a log or a table, and the rest are ignored.
const MOST_PERIODS: usize = 8;

/// A run of days, both ends included.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Period {
    /// Its first day.
    pub first: Date,
    /// Its last day.
    pub last: Date,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Unit {
    Day,
    Week,
    Month,
    Year,
}

/// The periods named in `text`, which is in lower case.
pub fn periods(text: &str, today: Date) -> Vec<Period> {
    let found = english::periods(text, today).chain(chinese::periods(text, today));
    found.take(MOST_PERIODS).collect()
}

impl Unit {
    fn times(self, count: i32) -> Option<Span> {
        match self {
            Self::Day => Span::new().try_days(count),
            Self::Week => Span::new().try_weeks(count),
            Self::Month => Span::new().try_months(count),
            Self::Year => Span::new().try_years(count),
        }
        .ok()
    }
}

impl Period {
    /// How many days after the period `day` is: 0 within it, and negative before it.
    pub fn days_to(self, day: Date) -> i64 {
        day.duration_since(day.clamp(self.first, self.last))
            .as_hours()
            / 24
    }

    /// The calendar day, week, month or year that holds `day`.
    fn around(day: Date, unit: Unit) -> Self {
        let (first, last) = match unit {
            Unit::Day => (day, day),
            Unit::Week => {
                let monday = day.saturating_sub(day.weekday().to_monday_zero_offset().days());
                (monday, monday.saturating_add(6.days()))
            }
            Unit::Month => (day.first_of_month(), day.last_of_month()),
            Unit::Year => (day.first_of_year(), day.last_of_year()),
        };
        Self { first, last }
    }

    /// "Three weeks ago".
    fn ago(count: i32, unit: Unit, today: Date) -> Option<Self> {
        Some(Self::around(
            today.checked_sub(unit.times(count)?).ok()?,
            unit,
        ))
    }

    /// "The past three weeks".
    fn past(count: i32, unit: Unit, today: Date) -> Option<Self> {
        let first = today.checked_sub(unit.times(count)?).ok()?;
        Some(Self { first, last: today })
    }

    /// The latest such weekday before today, where Monday is 0.
    fn weekday(weekday: usize, today: Date) -> Option<Self> {
        let back = (i32::from(today.weekday().to_monday_zero_offset()) + 6 - weekday as i32) % 7;
        Self::ago(back + 1, Unit::Day, today)
    }

    fn last_weekend(today: Date) -> Option<Self> {
        let last = Self::weekday(6, today)?.last;
        Some(Self {
            first: last.yesterday().ok()?,
            last,
        })
    }

    /// A month, or a day of it. Without a year, it is the latest that has begun.
    fn in_month(year: Option<i32>, month: i32, day: Option<i32>, today: Date) -> Option<Self> {
        let month = i8::try_from(month).ok()?;
        let number = i8::try_from(day.unwrap_or(1)).ok()?;
        let year = match year {
            Some(year) => i16::try_from(year).ok()?,
            None => today.year() - i16::from((month, number) > (today.month(), today.day())),
        };
        let unit = if day.is_some() {
            Unit::Day
        } else {
            Unit::Month
        };
        Some(Self::around(Date::new(year, month, number).ok()?, unit))
    }

    fn year(year: i32) -> Option<Self> {
        let first = Date::new(i16::try_from(year).ok()?, 1, 1).ok()?;
        Some(Self::around(first, Unit::Year))
    }
}

fn is_year(number: &i32) -> bool {
    (1900..2200).contains(number)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each text, said on Wednesday 13 March 2024, names exactly the given periods.
    #[track_caller]
    fn check(texts: &[&str], expected: &[&str]) {
        for text in texts {
            let found = periods(text, jiff::civil::date(2024, 3, 13));
            let found: Vec<_> = found
                .iter()
                .map(|p| format!("{} {}", p.first, p.last))
                .collect();
            assert_eq!(found, expected, "{text}");
        }
    }

    #[test]
    fn calendar_dates() {
        check(
            &[
                "on may 3, 2023",
                "the 3rd of may",
                "in may 3rd",
                "2023-05-03",
                "2023年5月3日",
                "去年五月三号",
            ],
            &["2023-05-03 2023-05-03"],
        );
        check(
            &["in december", "the last week of dec 2023", "十二月"],
            &["2023-12-01 2023-12-31"],
        );
        check(&["during 2021", "二〇二一年"], &["2021-01-01 2021-12-31"]);
    }

    #[test]
    fn relative_dates() {
        check(
            &["yesterday", "last tuesday", "昨天", "这周二"],
            &["2024-03-12 2024-03-12"],
        );
        check(
            &["last week", "a week ago", "上个星期"],
            &["2024-03-04 2024-03-10"],
        );
        check(&["last weekend", "上周末"], &["2024-03-09 2024-03-10"]);
        check(
            &["a couple of months ago", "两个月前"],
            &["2024-01-01 2024-01-31"],
        );
        check(
            &["the past 10 days", "最近十天"],
            &["2024-03-03 2024-03-13"],
        );
    }

    #[test]
    fn other_numbers_and_impossible_dates_name_nothing() {
        check(
            &[
                "you may march on",
                "port 2024",
                "2023-02-30",
                "60000 years ago",
                "13月40日",
            ],
            &[],
        );
    }
}
