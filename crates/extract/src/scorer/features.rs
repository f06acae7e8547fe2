//! The hashed features of a sentence.

use ctxmem_text::SegmentKind;

use super::cues;
use super::tokens::{Token, mix, tokenize};
use crate::words::SCORER;

/// How many buckets the features are hashed into.
pub const BUCKETS: usize = 3 << 16;

/// A sentence has one feature for each of these lengths, in words, that it exceeds.
const LENGTHS: [u8; 9] = [3, 5, 8, 12, 16, 20, 25, 32, 45];

/// How much of a word one Han, kana or Hangul character counts for.
const CJK_WORDS: f32 = 0.5;

/// How many tokens at each end also count as standing there.
const EDGE: usize = 3;

#[derive(Clone, Copy)]
enum Group {
    Word,
    Pair,
    /// Two tokens with one between them.
    SkipPair,
    Stem,
    Ending,
    Shape,
    Opening,
    Closing,
    /// The first token with each later one.
    WithFirst,
    InQuestion,
    Length,
    Cue,
    CuePair,
}

impl Group {
    /// A group with a smaller value is regularised more.
    fn value(self) -> f32 {
        match self {
            Self::SkipPair | Self::Ending => 0.3,
            Self::WithFirst | Self::Stem | Self::InQuestion | Self::CuePair => 0.5,
            Self::Pair => 1.3,
            Self::Cue => 1.5,
            _ => 1.0,
        }
    }
}

/// A sparse vector of unit length.
pub struct Features {
    /// Each bucket that the sentence fills, once, with its value.
    pub values: Vec<(usize, f32)>,
    /// The length of the sentence in words.
    pub words: f32,
}

impl Features {
    /// The features of `sentence`.
    pub fn of(sentence: &str) -> Self {
        let mut tokens = tokenize(sentence);
        // A full stop says more about the typist than about the sentence.
        while tokens
            .pop_if(|last| last.kind == SegmentKind::Sign('.'))
            .is_some()
        {}
        let words = tokens.iter().map(word_share).sum();

        let mut values = Vec::with_capacity(8 * tokens.len());
        let mut filled = [0u64; BUCKETS / 64];
        let mut add = |group: Group, a: u64, b: u64| {
            let hash = mix(mix(group as u64, a), b) >> 32;
            let bucket = ((hash * BUCKETS as u64) >> 32) as usize;
            let (block, bit) = (&mut filled[bucket / 64], 1 << (bucket % 64));
            if *block & bit == 0 {
                *block |= bit;
                values.push((bucket, group.value()));
            }
        };
        word_features(&tokens, &mut add);
        cue_features(&tokens, &mut add);
        for length in LENGTHS {
            if words > f32::from(length) {
                add(Group::Length, length.into(), 0);
            }
        }

        let norm = values.iter().map(|(_, v)| v * v).sum::<f32>().sqrt();
        for (_, value) in &mut values {
            *value /= norm;
        }
        Self { values, words }
    }
}

fn word_share(token: &Token) -> f32 {
    match token.kind {
        SegmentKind::Word => 1.0,
        SegmentKind::Cjk => CJK_WORDS,
        SegmentKind::Sign(_) => 0.0,
    }
}

fn word_features(tokens: &[Token], add: &mut impl FnMut(Group, u64, u64)) {
    let (Some(first), Some(last)) = (tokens.first(), tokens.last()) else {
        return;
    };
    // 0 stands for the edge of the sentence.
    let (mut previous, mut before_previous) = (0, 0);
    for (at, token) in tokens.iter().enumerate() {
        add(Group::Word, token.hash, 0);
        add(Group::Pair, previous, token.hash);
        add(Group::SkipPair, before_previous, token.hash);
        add(Group::WithFirst, first.hash, token.hash);
        add(Group::Shape, token.shape, (at == 0).into());
        if let Some([stem, ending]) = token.affixes {
            add(Group::Stem, stem, 0);
            add(Group::Ending, ending, (at == 0).into());
        }
        if at < EDGE {
            add(Group::Opening, token.hash, 0);
        }
        if at + EDGE >= tokens.len() {
            add(Group::Closing, token.hash, 0);
        }
        if last.kind == SegmentKind::Sign('?') {
            add(Group::InQuestion, token.hash, 0);
        }
        (before_previous, previous) = (previous, token.hash);
    }
    add(Group::Pair, last.hash, 0);
}

fn cue_features(tokens: &[Token], add: &mut impl FnMut(Group, u64, u64)) {
    let (mut at, mut earlier) = (0, [0; 2]);
    while at < tokens.len() {
        let Some((kind, length)) = cues::at_start(&tokens[at..]) else {
            at += 1;
            continue;
        };
        add(Group::Cue, kind, 0);
        if at == 0 || matches!(tokens[at - 1].kind, SegmentKind::Sign(',' | ':' | ';')) {
            add(Group::Cue, kind, 1);
        }
        for other in earlier {
            add(Group::CuePair, other, kind);
        }
        earlier = [earlier[1], kind];
        at += length;
    }
}

/// A hash that changes with the feature code and the cues. The weights carry the one that they
/// were trained with.
pub(super) fn fingerprint() -> u64 {
    let samples = [
        "Don't touch src/main.rs (v1.20), it's ＯＫ?",
        "请用中文回答。",
    ];
    let cues = SCORER
        .entries()
        .map(|(kind, cues)| format!("{kind} {cues}"));
    let lines = samples.into_iter().map(String::from).chain(cues);
    let values = lines.flat_map(|line| Features::of(&line).values);
    values.fold(0, |state, (bucket, value)| {
        mix(mix(state, bucket as u64), value.to_bits().into())
    })
}
