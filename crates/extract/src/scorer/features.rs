//! The hashed features of a sentence.

/// How many weights each class has.
pub const BUCKETS: usize = 3 << 16;

/// Calls `emit` with the bucket of each feature.
pub fn extract(sentence: &str, mut emit: impl FnMut(usize)) {
    let mut put = |hash: u64| emit((((hash >> 32) * BUCKETS as u64) >> 32) as usize);
    let (mut before, mut word) = (0, 0);
    for c in sentence
        .chars()
        .take(400)
        .flat_map(char::to_lowercase)
        .chain([' '])
    {
        let letter = c.is_alphanumeric() && !ctxmem_text::is_cjk(c);
        if letter {
            word = mix(word, c.into());
            continue;
        }
        let sign = if c.is_whitespace() {
            0
        } else {
            mix(0, c.into())
        };
        for token in [std::mem::take(&mut word), sign] {
            if token != 0 {
                put(mix(1, token));
                put(mix(mix(2, before), token));
                before = token;
            }
        }
    }
}

fn mix(state: u64, value: u64) -> u64 {
    (state.rotate_left(26) ^ value).wrapping_mul(0x9E37_79B9_7F4A_7C15)
}
