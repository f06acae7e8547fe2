//! The numbers that a text states, in whatever spelling, for checking a claim against its source.

use std::ops::Range;

use ctxmem_text::WordLists;
use rustc_hash::FxHashSet;

const WORDS: WordLists = WordLists::new(include_str!("../../words/numbers.txt"));
const HAN_DIGITS: &str = "零一二两三四五六七八九十百千万";
const CURRENCIES: [char; 5] = ['$', '€', '£', '¥', '￥'];

/// The numbers of a source.
pub(super) struct Numbers {
    stated: FxHashSet<String>,
    /// Months that it names beside a day or a year. They bear out only the month of a date.
    months: FxHashSet<String>,
}

impl Numbers {
    /// `text` is in lower case.
    pub(super) fn of(text: &str) -> Self {
        let mut stated = FxHashSet::default();
        for span in spans(text) {
            let number = &text[span.clone()];
            // `1,2,3` is a list and `12.05.2024` a date, but `3.10` holds no 10.
            if number.matches('.').count() > 1 || number.contains(',') && !is_grouped(number) {
                stated.extend(number.split([',', '.']).map(canonical));
            }
            stated.extend(spellings(text, span));
        }
        let words = text.split(|c: char| !c.is_ascii_alphanumeric() && c != '-');
        let words: Vec<&str> = words.filter(|word| !word.is_empty()).collect();
        let numerals = text.split(|c: char| !HAN_DIGITS.contains(c));
        let said: FxHashSet<&str> = words.iter().copied().chain(numerals).collect();
        for (number, words) in WORDS.lines("numbers").enumerate() {
            if words.split(' ').any(|word| said.contains(word)) {
                stated.insert(number.to_string());
            }
        }

        let is_number = |word: &str| word.starts_with(|c: char| c.is_ascii_digit());
        let beside_number = words.windows(2).filter_map(|pair| match *pair {
            [number, word] | [word, number] if is_number(number) && !is_number(word) => Some(word),
            _ => None,
        });
        let names: Vec<&str> = WORDS.words("months").collect();
        let month = |word: &str| Some(names.iter().position(|name| name.starts_with(word))? + 1);
        let months = beside_number
            .filter(|word| word.len() >= 3)
            .filter_map(month);
        let months = months.map(|month| month.to_string()).collect();
        Self { stated, months }
    }

    /// The first number of `claim` that the source does not state.
    pub(super) fn lacks<'a>(&self, claim: &'a str) -> Option<&'a str> {
        let is_stated = |span: &Range<usize>| {
            let is_month =
                is_in_date(claim, span) && self.months.contains(&canonical(&claim[span.clone()]));
            is_month || spellings(claim, span.clone()).any(|number| self.stated.contains(&number))
        };
        spans(claim)
            .find(|span| !is_stated(span))
            .map(|span| &claim[span])
    }
}

fn spans(text: &str) -> impl Iterator<Item = Range<usize>> {
    let mut done = 0;
    std::iter::from_fn(move || {
        let start = done + text[done..].find(|c: char| c.is_ascii_digit())?;
        let mut run = text[start..].split(|c: char| !c.is_ascii_digit() && c != ',' && c != '.');
        done = start + run.next()?.trim_end_matches([',', '.']).len();
        Some(start..done)
    })
}

/// `$1,200.50` is also `1200.5`. Without a sign of an amount, `3.10` may be a version, and is not `3.1`.
fn spellings(text: &str, span: Range<usize>) -> impl Iterator<Item = String> {
    let number = &text[span.clone()];
    let is_amount = text[..span.start].ends_with(CURRENCIES)
        || text[span.end..].trim_start().starts_with(CURRENCIES)
        || is_grouped(number);
    let exact = canonical(number);
    let short = exact.trim_end_matches('0');
    let is_same = exact.matches('.').count() == 1 && (is_amount || short.ends_with('.'));
    let short = is_same.then(|| short.trim_end_matches('.').to_owned());
    short.into_iter().chain([exact])
}

/// Whether commas part the thousands.
fn is_grouped(number: &str) -> bool {
    let whole = number.split('.').next().unwrap_or_default();
    whole.contains(',') && whole.split(',').skip(1).all(|group| group.len() == 3)
}

/// `1,200` and `01200` are one number.
fn canonical(number: &str) -> String {
    let plain = if is_grouped(number) {
        number.replace(',', "")
    } else {
        number.to_owned()
    };
    match plain.trim_start_matches('0') {
        "" => "0".into(),
        trimmed => trimmed.into(),
    }
}

/// `2024-05-03`, `5/3` or `5月`.
fn is_in_date(text: &str, span: &Range<usize>) -> bool {
    let (before, after) = (&text[..span.start], &text[span.end..]);
    let is_digit = |c: char| c.is_ascii_digit();
    after.trim_start().starts_with('月')
        || before
            .strip_suffix(['-', '/'])
            .is_some_and(|rest| rest.ends_with(is_digit))
        || after
            .strip_prefix('/')
            .is_some_and(|rest| rest.starts_with(is_digit))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_number_is_borne_out_only_by_the_same_number() {
        for (source, claim, lacking) in [
            ("python 3.10", "Python 3.1", Some("3.1")),
            ("python 3.1", "Python 3.10", Some("3.10")),
            ("python 3.10", "It ran 10 times", Some("10")),
            ("it may fail", "It failed 5 times", Some("5")),
            ("due on 3 may", "It failed 5 times", Some("5")),
            ("wait a second", "2 tries", Some("2")),
            ("twenty-five rows", "5 rows", Some("5")),
            ("十五个人", "5 people", Some("5")),
            ("it cost 1,200", "200 of them", Some("200")),
            ("due on 3 may 2024", "Due 2024-05-03", None),
            ("it cost $12.50", "It cost 12.5", None),
            ("5.0 seconds, ports 1,2,3", "5 seconds on port 2", None),
            ("五个人 came twice", "5 people came 2 times", None),
        ] {
            assert_eq!(
                Numbers::of(source).lacks(claim),
                lacking,
                "{claim} from {source}"
            );
        }
    }
}
