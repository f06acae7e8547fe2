//! Figures for sentences that were scored without being trained on.

use std::collections::BTreeSet;

use ctxmem_extract::scorer::{LIKELY, SURE, Score};

use crate::data::{Class, Example};

type Scored<'a> = (&'a Example, Score);

pub(crate) fn print(scored: &[Scored]) {
    println!("Cross-validated on model-labelled sentences. No language model is involved.");
    println!("AP is average precision. The rest are shares of a class that reach a threshold.\n");
    println!("                 AP              at LIKELY             at SURE");
    println!("           n   rule lasting   rule lasting  other    rule  other");
    let languages: BTreeSet<_> = scored.iter().map(|(e, _)| &e.language).collect();
    for language in languages {
        let of_language = scored.iter().filter(|(e, _)| e.language == *language);
        print_row(language, &of_language.copied().collect::<Vec<_>>());
    }
    print_row("all", scored);
}

fn print_row(name: &str, scored: &[Scored]) {
    println!(
        "{name:<6}{:>6}{:>7.3}{:>8.3}{:>7.3}{:>8.3}{:>7.3}{:>8.3}{:>7.3}",
        scored.len(),
        average_precision(scored, Class::Instruction, |score| score.instruction),
        average_precision(scored, Class::Lasting, |score| score.lasting),
        reaching(scored, Class::Instruction, LIKELY),
        reaching(scored, Class::Lasting, LIKELY),
        reaching(scored, Class::Other, LIKELY),
        reaching(scored, Class::Instruction, SURE),
        reaching(scored, Class::Other, SURE),
    );
}

fn reaching(scored: &[Scored], class: Class, threshold: f32) -> f32 {
    let of_class = scored.iter().filter(|(e, _)| e.class == class);
    let above = of_class.clone().filter(|(_, s)| s.worth() >= threshold);
    above.count() as f32 / of_class.count() as f32
}

fn average_precision(scored: &[Scored], class: Class, chance: fn(Score) -> f32) -> f32 {
    let mut ranked = scored.to_vec();
    ranked.sort_by(|a, b| chance(b.1).total_cmp(&chance(a.1)));
    let (mut found, mut total) = (0.0, 0.0);
    for (rank, (example, _)) in ranked.iter().enumerate() {
        if example.class == class {
            found += 1.0;
            total += found / (rank + 1) as f32;
        }
    }
    total / found
}
