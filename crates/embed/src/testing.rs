//! Tiny BERT models with seeded random weights, for tests that must not download one.
//!
//! They know nothing of meaning. Their tokens are single ASCII characters, of which they read 62;
//! any other word is unknown. Equal texts get equal vectors, of 32 numbers.

use std::path::Path;
use std::{fs, io};

use safetensors::Dtype;
use safetensors::tensor::TensorView;
use serde_json::{Value, json};
use xxhash_rust::xxh3::xxh3_64_with_seed;

const WIDTH: usize = 32;
const INNER: usize = 48;
const LAYERS: usize = 2;
const POSITIONS: usize = 64;
const SPECIAL_TOKENS: [&str; 4] = ["[PAD]", "[UNK]", "[CLS]", "[SEP]"];

type Shapes = Vec<(String, Vec<usize>)>;

/// Writes an embedder into `dir`, which is made if need be. One seed always gives one model.
pub fn write_tiny_embedder(dir: impl AsRef<Path>, seed: u64) -> io::Result<()> {
    write(dir.as_ref(), seed, "BertModel", encoder(""))
}

/// Writes a cross-encoder into `dir`, which is made if need be. One seed always gives one model.
pub fn write_tiny_reranker(dir: impl AsRef<Path>, seed: u64) -> io::Result<()> {
    let mut shapes = encoder("bert.");
    shapes.extend(layer("classifier", &[1, WIDTH]));
    write(dir.as_ref(), seed, "BertForSequenceClassification", shapes)
}

fn write(dir: &Path, seed: u64, architecture: &str, shapes: Shapes) -> io::Result<()> {
    let config = json!({
        "architectures": [architecture],
        "model_type": "bert",
        "hidden_size": WIDTH,
        "intermediate_size": INNER,
        "num_attention_heads": 4,
        "num_hidden_layers": LAYERS,
        "max_position_embeddings": POSITIONS,
        "vocab_size": vocabulary().len(),
        "id2label": {"0": "score"},
    });
    let data: Vec<_> = shapes
        .iter()
        .map(|(name, shape)| random_tensor(name, shape.iter().product(), seed))
        .collect();
    let weights = shapes
        .into_iter()
        .zip(&data)
        .map(|((name, shape), data)| Ok((name, TensorView::new(Dtype::F32, shape, data)?)))
        .collect::<Result<Vec<_>, _>>()
        .and_then(|tensors| safetensors::serialize(tensors, None))
        .map_err(io::Error::other)?;
    fs::create_dir_all(dir)?;
    fs::write(dir.join("config.json"), config.to_string())?;
    fs::write(dir.join("tokenizer.json"), tokenizer().to_string())?;
    fs::write(dir.join("model.safetensors"), weights)
}

fn encoder(prefix: &str) -> Shapes {
    let tables = [
        ("word", vocabulary().len()),
        ("position", POSITIONS),
        ("token_type", 2),
    ];
    let table = |(name, rows)| {
        let name = format!("{prefix}embeddings.{name}_embeddings.weight");
        (name, vec![rows, WIDTH])
    };
    let mut shapes = Vec::from(tables.map(table));
    shapes.extend(layer(&format!("{prefix}embeddings.LayerNorm"), &[WIDTH]));
    shapes.extend(layer(&format!("{prefix}pooler.dense"), &[WIDTH, WIDTH]));
    for number in 0..LAYERS {
        for (name, shape) in [
            ("attention.self.query", &[WIDTH, WIDTH][..]),
            ("attention.self.key", &[WIDTH, WIDTH]),
            ("attention.self.value", &[WIDTH, WIDTH]),
            ("attention.output.dense", &[WIDTH, WIDTH]),
            ("attention.output.LayerNorm", &[WIDTH]),
            ("intermediate.dense", &[INNER, WIDTH]),
            ("output.dense", &[WIDTH, INNER]),
            ("output.LayerNorm", &[WIDTH]),
        ] {
            let name = format!("{prefix}encoder.layer.{number}.{name}");
            shapes.extend(layer(&name, shape));
        }
    }
    shapes
}

fn layer(name: &str, shape: &[usize]) -> [(String, Vec<usize>); 2] {
    [
        (format!("{name}.weight"), shape.to_vec()),
        (format!("{name}.bias"), shape[..1].to_vec()),
    ]
}

/// A hash stands in for a generator, since its numbers never change between versions.
fn random_tensor(name: &str, count: usize, seed: u64) -> Vec<u8> {
    let centre = f32::from(name.ends_with("LayerNorm.weight"));
    let number = |index| {
        let hash = xxh3_64_with_seed(format!("{name} {index}").as_bytes(), seed);
        centre + f32::from(hash as i8) / 512.0
    };
    (0..count).map(number).flat_map(f32::to_le_bytes).collect()
}

fn vocabulary() -> Vec<String> {
    let characters = ('!'..='~').filter(|c| !c.is_ascii_uppercase());
    let pieces = characters.flat_map(|c| [c.to_string(), format!("##{c}")]);
    SPECIAL_TOKENS
        .map(String::from)
        .into_iter()
        .chain(pieces)
        .collect()
}

fn tokenizer() -> Value {
    let ids: serde_json::Map<_, _> = vocabulary()
        .into_iter()
        .zip(0..)
        .map(|(token, id)| (token, Value::from(id)))
        .collect();
    let special = SPECIAL_TOKENS.map(|token| {
        json!({
            "id": ids[token], "content": token, "special": true, "normalized": false,
            "single_word": false, "lstrip": false, "rstrip": false,
        })
    });
    json!({
        "version": "1.0",
        "added_tokens": special,
        "normalizer": {
            "type": "BertNormalizer",
            "clean_text": true,
            "handle_chinese_chars": true,
            "lowercase": true,
        },
        "pre_tokenizer": {"type": "BertPreTokenizer"},
        "post_processor": {
            "type": "BertProcessing",
            "cls": ["[CLS]", ids["[CLS]"]],
            "sep": ["[SEP]", ids["[SEP]"]],
        },
        "model": {
            "type": "WordPiece",
            "unk_token": "[UNK]",
            "continuing_subword_prefix": "##",
            "max_input_chars_per_word": 100,
            "vocab": ids,
        },
    })
}
