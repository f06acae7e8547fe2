//! Reading a budget and dividing it.

use ctxmem_budget::{Budget, Reserve, fair_shares};

#[test]
fn budgets_parse_as_people_write_them() {
    for text in ["3000", "3,000", "3_000", " 3k ", "3K", "0.003m"] {
        assert_eq!(text.parse(), Ok(Budget::new(3_000)), "{text}");
    }
    let huge = "9".repeat(30);
    for text in [
        "", "0", "-5", "k", "3.000", "1,5k", "1.2345k", "many", &huge,
    ] {
        let error = text.parse::<Budget>().unwrap_err().to_string();
        assert!(error.starts_with(&format!("{text:?} is not a budget")));
    }
}

#[test]
fn a_reserve_is_tokens_or_a_share() {
    let left = |reserve: &str| Budget::from_window(10_000, reserve.parse()?).map(Budget::tokens);
    assert_eq!(left("4096"), Ok(5_904));
    assert_eq!(left("0"), Ok(10_000));
    assert_eq!(left("0.12"), Ok(8_800));
    assert_eq!(left("12%"), Ok(8_800));
    assert_eq!(left(&Reserve::default().to_string()), Ok(8_800));
    for text in ["100%", "1.5", "-0.1", "NaN", "0,120", ""] {
        assert!(text.parse::<Reserve>().is_err(), "{text}");
    }
    assert!(Budget::from_window(10_000, Reserve::Share(f64::NAN)).is_err());
    assert_eq!(
        left("16k").unwrap_err().to_string(),
        "a reserve of 16000 tokens leaves no room for a prompt in a window of 10000"
    );
}

#[test]
fn shares_are_max_min_fair() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..2_000 {
        let total = random.usize(..300);
        let wants: Vec<usize> = (0..random.usize(..8))
            .map(|_| random.usize(..100))
            .collect();
        let shares = fair_shares(total, &wants);

        assert_eq!(shares.iter().sum::<usize>(), total.min(wants.iter().sum()));
        for (share, want) in shares.iter().zip(&wants) {
            let is_among_the_largest = shares.iter().all(|&other| other <= share + 1);
            assert!(share == want || (share < want && is_among_the_largest));
        }
    }
    assert_eq!(fair_shares(10, &[usize::MAX, usize::MAX]), [5, 5]);
}
