//! Numbers as a chart writes them.

use ctxmem_eval::record::Unit;

pub(super) fn count(number: usize) -> String {
    Unit::Tokens.format(number as f64)
}

pub(super) fn figure(unit: Unit, value: f64) -> String {
    // In two steps, so that 0.575 is exactly 57.5 and halves go up.
    let percent = (value * 1e8).round() / 1e6;
    // "All" and "none" are claims, which rounding must not make.
    match unit {
        Unit::Share if (99.5..100.0).contains(&percent) => format!("{:.1}%", percent.min(99.9)),
        Unit::Share if percent > 0.0 && percent < 0.5 => format!("{:.1}%", percent.max(0.1)),
        Unit::Share => format!("{}%", percent.round()),
        unit => unit.format(value),
    }
}

/// A round number, with no more decimals than it has.
pub(super) fn tick(unit: Unit, value: f64) -> String {
    let exact = format!("{value:.9}");
    let decimals = exact
        .trim_end_matches('0')
        .split_once('.')
        .map_or(0, |(_, digits)| digits.len());
    let plain = match decimals {
        0 => Unit::Tokens.format(value),
        _ => format!("{value:.decimals$}"),
    };
    match unit {
        Unit::Share => figure(unit, value),
        Unit::Dollars if decimals == 1 => format!("${plain}0"),
        Unit::Dollars => format!("${plain}"),
        Unit::Milliseconds => format!("{plain} ms"),
        _ => plain,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rounding_never_says_all_or_none() {
        let written = [0.0, 0.0001, 0.425, 0.9999, 1.0].map(|share| figure(Unit::Share, share));
        assert_eq!(written, ["0%", "0.1%", "43%", "99.9%", "100%"]);
    }

    #[test]
    fn dollars_look_like_money() {
        let written = [0.005, 0.1 + 0.2, 2000.0].map(|cost| tick(Unit::Dollars, cost));
        assert_eq!(written, ["$0.005", "$0.30", "$2,000"]);
    }
}
