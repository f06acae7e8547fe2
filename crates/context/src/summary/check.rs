//! Checking a model's claims against their source: every path, id and number must be there.

use ctxmem_extract::{IdentifierKind, identifiers};

use super::numbers::Numbers;

/// The first path, id, number or citation in `claim` that none of the `sources` has. This is the
/// check that a model's summary gets.
pub fn unsupported<'a>(claim: &str, sources: impl IntoIterator<Item = &'a str>) -> Option<String> {
    Evidence::new(sources.into_iter()).lacks(claim)
}

pub(super) struct Evidence {
    text: String,
    numbers: Numbers,
}

impl Evidence {
    pub(super) fn new<'a>(texts: impl Iterator<Item = &'a str>) -> Self {
        let text = texts.collect::<Vec<_>>().join("\n").to_lowercase();
        // The marks that number the entries are no evidence for a number in a claim.
        let numbers = Numbers::of(&without_citations(&text));
        Self { text, numbers }
    }

    /// The first citation, name or number in `claim` that the source does not have.
    pub(super) fn lacks(&self, claim: &str) -> Option<String> {
        let citation = citations(claim)
            .find(|cited| !self.text.contains(&format!("[{}]", cited.to_lowercase())));
        if let Some(cited) = citation {
            return Some(cited.to_owned());
        }
        let mut rest = without_citations(claim);
        let names: Vec<_> = identifiers(&rest).collect();
        for name in names.into_iter().rev() {
            let word = &rest[name.span.clone()];
            if !self.has_name(&word.to_lowercase(), name.kind) {
                return Some(word.to_owned());
            }
            rest.replace_range(name.span, " ");
        }
        self.numbers.lacks(&rest).map(String::from)
    }

    /// Whether the source has `name` whole. `ord-771` does not support `ord-77`, but `/srv/app/pay.py`
    /// supports `app/pay.py`.
    fn has_name(&self, name: &str, kind: IdentifierKind) -> bool {
        let continues = |c: Option<char>| c.is_some_and(|c| c.is_ascii_alphanumeric());
        self.text.match_indices(name).any(|(at, _)| {
            let starts_inside =
                continues(self.text[..at].chars().next_back()) && continues(name.chars().next());
            !continues(self.text[at + name.len()..].chars().next())
                && (!starts_inside || kind == IdentifierKind::Symbol)
        })
    }
}

fn is_citation(inside: &str) -> bool {
    let is_mark = |mark: &str| {
        mark.strip_prefix(['m', 'M'])
            .is_some_and(|n| n.parse::<usize>().is_ok())
    };
    inside.len() < 100 && inside.split([',', '-', '–']).map(str::trim).all(is_mark)
}

fn citations(claim: &str) -> impl Iterator<Item = &str> {
    let bracketed = claim
        .split('[')
        .skip(1)
        .filter_map(|rest| Some(rest.split_once(']')?.0));
    bracketed
        .filter(|inside| is_citation(inside))
        .flat_map(|inside| inside.split([',', '-', '–']).map(str::trim))
}

fn without_citations(text: &str) -> String {
    let mut kept = String::with_capacity(text.len());
    for (place, piece) in text.split('[').enumerate() {
        kept += match piece.split_once(']') {
            Some((inside, after)) if place > 0 && is_citation(inside) => after,
            _ => piece,
        };
        kept.push(' ');
    }
    kept
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_claim_may_respell_but_not_invent() {
        let source = [
            "[m7] user: Refund ORD-7712 for $1,200.50, see /srv/app/pay.py. It failed three times.",
        ];
        let evidence = Evidence::new(source.into_iter());
        for claim in [
            "Refund 1200.5 for ord-7712 [m7]",
            "app/pay.py failed 3 times",
        ] {
            assert_eq!(evidence.lacks(claim), None, "{claim}");
        }
        for (claim, invented) in [
            ("Refund ORD-771", "ORD-771"),
            ("Refund $1,300", "1,300"),
            ("See /srv/app/bill.py", "/srv/app/bill.py"),
            ("It failed [m9]", "m9"),
            ("It failed 7 times", "7"),
        ] {
            assert_eq!(evidence.lacks(claim).as_deref(), Some(invented));
        }
    }
}
