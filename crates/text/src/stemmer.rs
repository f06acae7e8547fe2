//! The Porter2 stemmer for English. It gives the stems of `rust-stemmers` without a general suffix
//! search, since a first fit stems thousands of words.

/// No English word is longer.
pub(crate) const MAX_BYTES: usize = 32;
/// Stands for a `y` that is a consonant.
const CONSONANT_Y: u8 = b'Y';
/// Stands for a character outside ASCII, which is a consonant that no rule changes.
const OTHER: u8 = 0x80;

/// Suffixes with their replacements. Of two that end alike, the longer comes first.
type Rules = &'static [(&'static str, &'static str)];

/// Puts the stem of `lower`, a word of up to [`MAX_BYTES`] in lower case, in `stem`.
pub(crate) fn stem(lower: &str, stem: &mut String) {
    stem.clear();
    if let Some(fixed) = exception(lower) {
        return stem.push_str(fixed);
    }
    if lower.len() > MAX_BYTES || lower.chars().nth(2).is_none() {
        return stem.push_str(lower);
    }
    let lower = lower.strip_prefix('\'').unwrap_or(lower);
    let mut word = Word::new(lower);
    word.remove_plural();
    if !word.is_kept_after_plural() {
        word.remove_tense();
        word.replace_final_y();
        word.shorten_derivation();
        word.shorten_adjective();
        word.remove_derivation();
        word.remove_last_letter();
    }
    let mut others = lower.chars().filter(|c| !c.is_ascii());
    stem.extend(word.letters().iter().filter_map(|&letter| match letter {
        OTHER => others.next(),
        CONSONANT_Y => Some('y'),
        _ => Some(letter.into()),
    }));
}

fn exception(word: &str) -> Option<&str> {
    Some(match word {
        "skis" => "ski",
        "skies" => "sky",
        "dying" => "die",
        "lying" => "lie",
        "tying" => "tie",
        "idly" => "idl",
        "gently" => "gentl",
        "ugly" => "ugli",
        "early" => "earli",
        "only" => "onli",
        "singly" => "singl",
        "sky" | "news" | "howe" | "atlas" | "cosmos" | "bias" | "andes" => word,
        _ => return None,
    })
}

fn is_vowel(letter: u8) -> bool {
    matches!(letter, b'a' | b'e' | b'i' | b'o' | b'u' | b'y')
}

fn has_vowel(letters: &[u8]) -> bool {
    letters.iter().any(|letter| is_vowel(*letter))
}

fn ends_in_short_syllable(letters: &[u8]) -> bool {
    match *letters {
        [vowel, last] => is_vowel(vowel) && !is_vowel(last),
        [.., first, vowel, last] => {
            let is_glide = matches!(last, b'w' | b'x' | CONSONANT_Y);
            !is_vowel(first) && is_vowel(vowel) && !is_vowel(last) && !is_glide
        }
        _ => false,
    }
}

/// A word with a byte for each character.
struct Word {
    buffer: [u8; MAX_BYTES],
    len: usize,
    /// Where the algorithm's regions R1 and R2 start. Most suffixes count only inside one.
    r1: usize,
    r2: usize,
}

impl Word {
    fn new(lower: &str) -> Self {
        let (mut buffer, mut len, mut y_is_consonant) = ([0; MAX_BYTES], 0, true);
        for (slot, c) in buffer.iter_mut().zip(lower.chars()) {
            *slot = match c {
                'y' if y_is_consonant => CONSONANT_Y,
                _ if c.is_ascii() => c as u8,
                _ => OTHER,
            };
            (y_is_consonant, len) = (is_vowel(*slot), len + 1);
        }
        let after_syllable = |from: usize| {
            let mut pairs = buffer[from..len].array_windows();
            let found = pairs.position(|&[a, b]| is_vowel(a) && !is_vowel(b));
            found.map_or(len, |at| from + at + 2)
        };
        let mut prefixes = ["gener", "commun", "arsen"].into_iter();
        let prefix = prefixes.find(|prefix| lower.starts_with(prefix));
        let r1 = prefix.map_or_else(|| after_syllable(0), str::len);
        let r2 = after_syllable(r1);
        Self {
            buffer,
            len,
            r1,
            r2,
        }
    }

    fn letters(&self) -> &[u8] {
        &self.buffer[..self.len]
    }

    /// Puts `ending` in place of all from `start` on. No rule makes a word longer than it began.
    fn replace(&mut self, start: usize, ending: &str) {
        self.len = start + ending.len();
        self.buffer[start..self.len].copy_from_slice(ending.as_bytes());
    }

    /// The first rule that matches, as the start of its suffix, that suffix and its replacement.
    #[inline(always)]
    fn find(&self, rules: Rules) -> Option<(usize, &'static str, &'static str)> {
        let letters = self.letters();
        let (suffix, new) = rules.iter().find(|(suffix, _)| {
            let pairs = letters.iter().rev().zip(suffix.as_bytes().iter().rev());
            pairs.take_while(|(a, b)| a == b).count() == suffix.len()
        })?;
        Some((self.len - suffix.len(), suffix, new))
    }

    fn follows(&self, start: usize, any: &[u8]) -> bool {
        let before = self.buffer[..start].last();
        before.is_some_and(|before| any.contains(before))
    }

    /// Step 1a.
    fn remove_plural(&mut self) {
        if let Some((start, ..)) = self.find(&[("'s'", ""), ("'s", ""), ("'", "")]) {
            self.len = start;
        }
        self.len -= match self.letters() {
            [.., b's', b's', b'e', b's'] | [_, _, .., b'i', b'e', b'd' | b's'] => 2,
            [.., b'i', b'e', b'd' | b's'] => 1,
            [.., b'u' | b's', b's'] => 0,
            [start @ .., _, b's'] => usize::from(has_vowel(start)),
            _ => 0,
        };
    }

    fn is_kept_after_plural(&self) -> bool {
        matches!(
            self.letters(),
            b"inning"
                | b"outing"
                | b"canning"
                | b"herring"
                | b"earring"
                | b"proceed"
                | b"exceed"
                | b"succeed"
        )
    }

    /// Step 1b.
    fn remove_tense(&mut self) {
        #[rustfmt::skip]
        const RULES: Rules = &[
            ("eedly", "ee"), ("eed", "ee"), ("edly", ""), ("ed", ""), ("ingly", ""), ("ing", ""),
        ];
        match self.find(RULES) {
            Some((start, _, "ee")) if start >= self.r1 => self.replace(start, "ee"),
            Some((start, _, "")) if has_vowel(&self.buffer[..start]) => {
                self.len = start;
                match *self.letters() {
                    [.., b'a', b't'] | [.., b'b', b'l'] | [.., b'i', b'z'] => {
                        self.replace(start, "e")
                    }
                    [.., a, b] if a == b && b"bdfgmnprt".contains(&a) => self.len -= 1,
                    _ if start == self.r1 && ends_in_short_syllable(self.letters()) => {
                        self.replace(start, "e");
                    }
                    _ => {}
                }
            }
            _ => {}
        }
    }

    /// Step 1c.
    fn replace_final_y(&mut self) {
        if let [_, .., before, b'y' | CONSONANT_Y] = *self.letters()
            && !is_vowel(before)
        {
            self.buffer[self.len - 1] = b'i';
        }
    }

    /// Step 2.
    fn shorten_derivation(&mut self) {
        #[rustfmt::skip]
        let rules: Rules = match self.letters().last() {
            Some(b'i') => &[
                ("enci", "ence"), ("anci", "ance"), ("abli", "able"), ("entli", "ent"),
                ("aliti", "al"), ("alli", "al"), ("ousli", "ous"), ("iviti", "ive"),
                ("biliti", "ble"), ("bli", "ble"), ("ogi", "og"), ("fulli", "ful"),
                ("lessli", "less"), ("li", ""),
            ],
            Some(b'l') => &[("ational", "ate"), ("tional", "tion")],
            Some(b'm') => &[("alism", "al")],
            Some(b'n') => &[("ization", "ize"), ("ation", "ate")],
            Some(b'r') => &[("izer", "ize"), ("ator", "ate")],
            Some(b's') => &[("fulness", "ful"), ("ousness", "ous"), ("iveness", "ive")],
            _ => return,
        };
        match self.find(rules) {
            Some((start, "ogi", _)) if !self.follows(start, b"l") => {}
            Some((start, "li", _)) if !self.follows(start, b"cdeghkmnrt") => {}
            Some((start, _, new)) if start >= self.r1 => self.replace(start, new),
            _ => {}
        }
    }

    /// Step 3.
    fn shorten_adjective(&mut self) {
        #[rustfmt::skip]
        const RULES: Rules = &[
            ("ational", "ate"), ("tional", "tion"), ("alize", "al"), ("icate", "ic"),
            ("iciti", "ic"), ("ical", "ic"), ("ful", ""), ("ness", ""), ("ative", ""),
        ];
        match self.find(RULES) {
            Some((start, "ative", _)) if start < self.r2 => {}
            Some((start, _, new)) if start >= self.r1 => self.replace(start, new),
            _ => {}
        }
    }

    /// Step 4.
    fn remove_derivation(&mut self) {
        #[rustfmt::skip]
        const RULES: Rules = &[
            ("al", ""), ("ance", ""), ("ence", ""), ("er", ""), ("ic", ""), ("able", ""),
            ("ible", ""), ("ant", ""), ("ement", ""), ("ment", ""), ("ent", ""), ("ism", ""),
            ("ate", ""), ("iti", ""), ("ous", ""), ("ive", ""), ("ize", ""), ("ion", ""),
        ];
        if self.len <= self.r2 {
            return;
        }
        match self.find(RULES) {
            Some((start, "ion", _)) if !self.follows(start, b"st") => {}
            Some((start, ..)) if start >= self.r2 => self.len = start,
            _ => {}
        }
    }

    /// Step 5.
    fn remove_last_letter(&mut self) {
        let goes = match self.letters() {
            [start @ .., b'e'] => {
                start.len() >= self.r2 || start.len() >= self.r1 && !ends_in_short_syllable(start)
            }
            [.., b'l', b'l'] => self.len > self.r2,
            _ => false,
        };
        self.len -= usize::from(goes);
    }
}

#[cfg(test)]
mod tests {
    use rust_stemmers::{Algorithm, Stemmer};

    /// Stores keep the hashes of stems, so these must not change.
    #[test]
    fn stems_are_those_of_the_snowball_stemmer() {
        let starts = ", a, y, b, ' , t, cr, hop, hopp, say, fil, tax, éco, caf\u{e9}, n\u{e9}, gener, commun, \
            arsen, rel, conf, analog, contro, ay, sk, inn, proce, new, earl, d, electr, 'tw, adop";
        let endings = ", s, 's, 's', ', sses, ies, ied, us, ss, eed, eedly, ed, edly, ing, ingly, y, \
            at, bl, iz, tional, ational, ency, ancy, ably, ently, izer, ization, ation, ator, alism, \
            ality, ally, fulness, ously, ousness, iveness, ivity, bility, bly, ogy, fully, lessly, ly, \
            alize, icate, icity, ical, ful, ness, ative, al, ance, ence, er, ic, able, ible, ant, \
            ement, ment, ent, ism, ate, ity, ous, ive, ize, ion, sion, e, l, ll, é";
        let list = |all: &'static str| all.split(',').map(str::trim);
        let (reference, mut stem) = (Stemmer::create(Algorithm::English), String::new());
        for start in list(starts) {
            for middle in list(endings) {
                for end in list(endings) {
                    let word = [start, middle, end].concat();
                    super::stem(&word, &mut stem);
                    assert_eq!(stem, reference.stem(&word), "{word}");
                }
            }
        }
    }
}
