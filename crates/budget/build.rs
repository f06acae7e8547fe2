//! Turns the vocabularies of `tiktoken-rs` into tables that are used where they lie in the binary.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::{env, fs};

use regex_syntax::hir::{Class, HirKind};
use tiktoken_rs::CoreBPE;

#[path = "src/bpe/layout.rs"]
mod layout;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

fn main() -> Result<()> {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rerun-if-changed=src/bpe/layout.rs");
    let out = PathBuf::from(env::var("OUT_DIR")?);
    write_vocabulary(&tiktoken_rs::o200k_base()?, &out.join("o200k"))?;
    write_vocabulary(&tiktoken_rs::cl100k_base()?, &out.join("cl100k"))?;
    write_classes(&out.join("unicode"))
}

fn write_vocabulary(source: &CoreBPE, stem: &Path) -> Result<()> {
    // Ordinary tokens are numbered from zero, and a gap parts them from the special ones.
    let tokens: Vec<Vec<u8>> = (0..layout::NO_RANK)
        .map_while(|rank| source.decode_bytes(&[rank]).ok())
        .collect();
    let mut slots = vec![layout::EMPTY_SLOT; (tokens.len() * 2).next_power_of_two()];
    let mut pairs = vec![layout::NO_RANK; 1 << 16];
    let (mut keys, mut long_tokens) = (Vec::new(), Vec::new());

    for (rank, token) in (0..).zip(&tokens) {
        if token.len() > layout::MAX_TOKEN_BYTES {
            return Err(format!("token {rank} is longer than the tables allow").into());
        }
        if let [first, second] = token[..] {
            pairs[layout::pair_index(first, second)] = rank;
        }
        let (key, hash) = if token.len() <= layout::MAX_INLINE_BYTES {
            let key = layout::inline_key(token, 0, token.len());
            (key, layout::hash_inline(key))
        } else {
            let key = (token.len() as u128) << layout::LENGTH_SHIFT | long_tokens.len() as u128;
            long_tokens.extend_from_slice(token);
            (key, layout::hash_long(token))
        };
        keys.extend_from_slice(&key.to_le_bytes());

        let mut slot = hash as usize % slots.len();
        while slots[slot] != layout::EMPTY_SLOT {
            slot = (slot + 1) % slots.len();
        }
        slots[slot] = layout::tag(hash) | rank;
    }

    fs::write(stem.with_extension("slots"), little_endian(&slots))?;
    fs::write(stem.with_extension("pairs"), little_endian(&pairs))?;
    fs::write(stem.with_extension("keys"), keys)?;
    fs::write(stem.with_extension("long"), long_tokens)?;
    fs::write(stem.with_extension("joints"), joints(&tokens))?;
    Ok(())
}

fn joints(tokens: &[Vec<u8>]) -> Vec<u8> {
    let mut bits = vec![0; layout::JOINT_BITS / 8];
    for token in tokens {
        for at in (1..token.len()).filter(|&at| token[at] >= layout::WIDE) {
            let has_room = at.min(token.len() - at) >= layout::JOINT_REACH;
            let reach = if has_room { layout::JOINT_REACH } else { 1 };
            let bit = layout::joint_bit(token, at, reach);
            bits[bit / 8] |= 1 << (bit % 8);
        }
    }
    bits
}

fn little_endian(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

/// The classes come from the regex engine of `tiktoken-rs`, so both follow one Unicode version.
fn write_classes(stem: &Path) -> Result<()> {
    let mut classes = vec![0; char::MAX as usize + 1];
    for (flag, pattern) in [
        (layout::UPPER, r"[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]"),
        (layout::LOWER, r"[\p{Ll}\p{Lm}\p{Lo}\p{M}]"),
        (layout::LETTER, r"\p{L}"),
        (layout::NUMBER, r"\p{N}"),
        (layout::SPACE, r"\s"),
        (layout::NEWLINE, r"[\r\n]"),
        (layout::SYMBOL, r"[^\s\p{L}\p{N}]"),
    ] {
        let HirKind::Class(Class::Unicode(set)) = regex_syntax::parse(pattern)?.into_kind() else {
            return Err(format!("{pattern} is not a character class").into());
        };
        for range in set.ranges() {
            for class in &mut classes[range.start() as usize..=range.end() as usize] {
                *class |= flag;
            }
        }
    }

    let (mut index, mut blocks) = (Vec::new(), Vec::<&[u8]>::new());
    for block in classes.chunks(layout::BLOCK) {
        let known = blocks.iter().position(|known| *known == block);
        index.push(u8::try_from(known.unwrap_or(blocks.len()))?);
        if known.is_none() {
            blocks.push(block);
        }
    }
    fs::write(stem.with_extension("index"), index)?;
    fs::write(stem.with_extension("blocks"), blocks.concat())?;
    Ok(())
}
