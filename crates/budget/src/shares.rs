//! Dividing tokens among things that compete for them.

/// Divides `total` so that small wants are met whole and the rest share what is left equally.
///
/// No share exceeds its want, and the shares add up to `total` unless every want is met.
///
/// ```
/// assert_eq!(ctxmem_budget::fair_shares(100, &[500, 10, 80]), [45, 10, 45]);
/// ```
pub fn fair_shares(total: usize, wants: &[usize]) -> Vec<usize> {
    let mut smallest_first: Vec<usize> = (0..wants.len()).collect();
    smallest_first.sort_by_key(|&index| wants[index]);
    let mut shares = vec![0; wants.len()];
    let mut left = total;
    for (served, index) in smallest_first.into_iter().enumerate() {
        shares[index] = wants[index].min(left / (wants.len() - served));
        left -= shares[index];
    }
    shares
}
