//! The periods that a query names, such as "3 May", "last week" or "上个月".

mod chinese;
mod english;
mod period;

use jiff::civil::Date;

pub use period::Period;

/// A query that names more is a log or a table, and the rest are ignored.
const MAX_PERIODS: usize = 8;

/// The periods named in `text`, which is in lower case.
pub fn periods(text: &str, today: Date) -> Vec<Period> {
    let found = english::periods(text, today).chain(chinese::periods(text, today));
    found.take(MAX_PERIODS).collect()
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
