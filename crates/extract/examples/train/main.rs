//! Trains the sentence scorer on `data/sentences` and rewrites its weights.

use std::{fs, io, path::Path};

use ctxmem_extract::scorer::features;

fn main() -> io::Result<()> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let mut examples = Vec::new();
    for file in fs::read_dir(root.join("../../data/sentences"))? {
        for line in fs::read_to_string(file?.path())?.lines() {
            if let Some((label, text)) = line.split_once('\t') {
                let mut buckets = Vec::new();
                features::extract(text, |bucket| buckets.push(bucket));
                let target = [label == "rule", label == "fact" || label == "preference"];
                examples.push((xxhash_rust::xxh3::xxh3_64(text.as_bytes()), target, buckets));
            }
        }
    }
    examples.sort();
    let mut weights = vec![[0f32; 2]; features::BUCKETS];
    for _ in 0..20 {
        for (_, target, buckets) in &examples {
            let norm = (1.0 + buckets.len() as f32).sqrt();
            let odds = [0, 1]
                .map(|k| (buckets.iter().map(|&b| weights[b][k]).sum::<f32>() / norm - 1.0).exp());
            for k in 0..2 {
                let error = f32::from(target[k]) - odds[k] / (1.0 + odds[0] + odds[1]);
                for &bucket in buckets {
                    weights[bucket][k] += 0.5 * error / norm;
                }
            }
        }
    }
    let bytes: Vec<u8> = weights
        .as_flattened()
        .iter()
        .map(|w| ((w * 8.0).round() as i8).cast_unsigned())
        .collect();
    fs::write(root.join("src/scorer/weights.bin"), bytes)
}
