//! Runs of days, and the calendar arithmetic that gives them.

use jiff::civil::Date;
use jiff::{Span, ToSpan};

/// A run of days, both ends included.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Period {
    /// Its first day.
    pub first: Date,
    /// Its last day.
    pub last: Date,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Unit {
    Day,
    Week,
    Month,
    Year,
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
    pub(super) fn around(day: Date, unit: Unit) -> Self {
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
    pub(super) fn ago(count: i32, unit: Unit, today: Date) -> Option<Self> {
        Some(Self::around(
            today.checked_sub(unit.times(count)?).ok()?,
            unit,
        ))
    }

    /// "The past three weeks".
    pub(super) fn past(count: i32, unit: Unit, today: Date) -> Option<Self> {
        let first = today.checked_sub(unit.times(count)?).ok()?;
        Some(Self { first, last: today })
    }

    /// The latest such weekday before today, where Monday is 0.
    pub(super) fn weekday(weekday: usize, today: Date) -> Option<Self> {
        let back = (i32::from(today.weekday().to_monday_zero_offset()) + 6 - weekday as i32) % 7;
        Self::ago(back + 1, Unit::Day, today)
    }

    pub(super) fn last_weekend(today: Date) -> Option<Self> {
        let last = Self::weekday(6, today)?.last;
        Some(Self {
            first: last.yesterday().ok()?,
            last,
        })
    }

    /// A month, or a day of it. Without a year, it is the latest that has begun.
    pub(super) fn in_month(
        year: Option<i32>,
        month: i32,
        day: Option<i32>,
        today: Date,
    ) -> Option<Self> {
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

    pub(super) fn year(year: i32) -> Option<Self> {
        let first = Date::new(i16::try_from(year).ok()?, 1, 1).ok()?;
        Some(Self::around(first, Unit::Year))
    }
}

pub(super) fn is_year(number: &i32) -> bool {
    (1900..2200).contains(number)
}
