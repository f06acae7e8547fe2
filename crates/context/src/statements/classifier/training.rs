//! Learns `weights.tsv` from `data/rules/*.tsv`. Nothing in it is random.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use super::super::reading::Reading;
use super::super::score::{LIKELY, SURE};
use super::super::tokens::Shape;
use super::features::{Term, describe, key};
use super::{Chances, LogOdds, MODEL, WEIGHTS, parse_row};

const HEADER: &str = "# Written by `cargo xtask train`. Columns: weight for a rule, weight for a permission, feature.\n";
const MOST_ROWS: usize = 4_000;
/// A feature of fewer sentences tells of those sentences alone.
const FEWEST_SENTENCES: usize = 2;
/// The strength of the L2 penalty, against the summed loss.
const PENALTY: f32 = 3.0;
/// A false alarm costs its length, so other sentences count once for each this many bytes.
const USUAL_BYTES: f32 = 55.0;
/// Permissions are few, and a lost one leaves a lifted rule in force.
const PERMISSION_IMPORTANCE: f32 = 2.5;
/// The penalty ranks well but leaves all log-odds timid, so they are stretched by this.
const STRETCH: f32 = 1.5;
/// Added to the log-odds, since a lost rule costs more than a false alarm.
const LEAN: f32 = 1.3;
/// The first feature of every sentence.
const BIAS: usize = 0;
const STEPS: usize = 300;
const FOLDS: usize = 5;

struct Example {
    text: String,
    /// One for its label, or both zero for any other sentence.
    target: [f32; 2],
    features: Vec<(usize, f32)>,
}

struct Corpus {
    examples: Vec<Example>,
    names: Vec<String>,
}

fn workspace() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

/// Each distinct sentence, with its label as a target.
fn sentences() -> BTreeMap<String, [f32; 2]> {
    let folder = fs::read_dir(workspace().join("data/rules")).unwrap();
    let mut paths: Vec<_> = folder.map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| path.extension().is_some_and(|end| end == "tsv"));
    paths.sort();
    let mut sentences = BTreeMap::new();
    for path in paths {
        for (index, line) in fs::read_to_string(&path).unwrap().lines().enumerate() {
            let (target, text) = match line.split_once('\t') {
                _ if line.is_empty() || line.starts_with('#') => continue,
                Some(("rule", text)) => ([1.0, 0.0], text),
                Some(("permission", text)) => ([0.0, 1.0], text),
                Some(("other", text)) => ([0.0, 0.0], text),
                _ => panic!(
                    "{}:{}: expected rule, permission or other, a tab and a sentence",
                    path.display(),
                    index + 1
                ),
            };
            sentences.insert(text.to_owned(), target);
        }
    }
    // The test set stays unseen, even where a sentence was written twice by chance.
    for line in include_str!("../labelled.txt").lines() {
        sentences.remove(line);
    }
    sentences
}

fn spell(term: &Term) -> String {
    match term.spelling {
        (name, None) => format!("<{name}>"),
        (_, Some(Shape::Number)) => "#".to_owned(),
        (text, Some(Shape::Literal)) if text.starts_with(['"', '“', '「', '《']) => {
            "\"\"".to_owned()
        }
        (_, Some(Shape::Literal)) => "@".to_owned(),
        (_, Some(shape)) if shape.is_break() => ".".to_owned(),
        (text, _) => text.to_lowercase().replace('’', "'"),
    }
}

impl Corpus {
    fn load() -> Self {
        let (mut examples, mut names) = (Vec::new(), Vec::new());
        let mut columns = BTreeMap::new();
        for (text, target) in sentences() {
            let reading = Reading::of(&text);
            let mut features = BTreeMap::new();
            describe(&text, &reading, &reading.clauses, |feature, value| {
                let key = key(feature.iter().copied());
                let column = *columns.entry(key).or_insert_with(|| {
                    let name = feature.iter().map(spell).collect::<Vec<_>>().join(" ");
                    let read_back = parse_row(&format!("0\t0\t{name}")).map(|row| row.0);
                    assert_eq!(
                        read_back,
                        Some(key),
                        "{name:?} in {text:?} cannot be read back"
                    );
                    names.push(name);
                    names.len() - 1
                });
                *features.entry(column).or_insert(0.0) += value;
            });
            let features = features.into_iter().collect();
            examples.push(Example {
                text,
                target,
                features,
            });
        }
        Self { examples, names }
    }
}

impl Example {
    fn importance(&self) -> f32 {
        match self.target {
            [0.0, 0.0] => (self.text.len() as f32 / USUAL_BYTES).max(0.5),
            [0.0, _] => PERMISSION_IMPORTANCE,
            _ => 1.0,
        }
    }

    fn chances(&self, weights: &[LogOdds]) -> Chances {
        let term = |class: usize| {
            self.features
                .iter()
                .map(move |&(column, value)| weights[column][class] * value)
        };
        Chances::from_log_odds([term(0).sum(), term(1).sum()])
    }
}

/// Fits all common features, and then again the [`MOST_ROWS`] that matter most.
fn train(examples: &[&Example], columns: usize) -> Vec<LogOdds> {
    let mut counts = vec![0_usize; columns];
    for &(column, _) in examples.iter().flat_map(|example| &example.features) {
        counts[column] += 1;
    }
    let mut kept: Vec<_> = (0..columns)
        .filter(|&column| counts[column] >= FEWEST_SENTENCES)
        .collect();
    let weights = fit(examples, columns, &kept);
    let sway = |column: usize| weights[column][0].hypot(weights[column][1]);
    kept.sort_by(|&a, &b| sway(b).total_cmp(&sway(a)));
    kept.truncate(MOST_ROWS);
    let mut weights = fit(examples, columns, &kept);
    weights
        .as_flattened_mut()
        .iter_mut()
        .for_each(|weight| *weight *= STRETCH);
    weights[BIAS] = weights[BIAS].map(|weight| weight + LEAN);
    weights
}

/// Minimises the penalised cross-entropy, by full-batch AdaGrad with momentum.
fn fit(examples: &[&Example], columns: usize, kept: &[usize]) -> Vec<LogOdds> {
    let zeros = || vec![[0.0_f32; 2]; columns];
    let (mut weights, mut velocity, mut squares) = (zeros(), zeros(), zeros());
    for _ in 0..STEPS {
        let mut gradient = zeros();
        for example in examples {
            let Chances { rule, permission } = example.chances(&weights);
            let errors = [rule - example.target[0], permission - example.target[1]]
                .map(|error| error * example.importance());
            for &(column, value) in &example.features {
                gradient[column][0] += errors[0] * value;
                gradient[column][1] += errors[1] * value;
            }
        }
        for (column, class) in kept.iter().flat_map(|&column| [(column, 0), (column, 1)]) {
            let slope = gradient[column][class] + PENALTY * weights[column][class];
            squares[column][class] += slope * slope;
            let pace = 0.05 * slope / (squares[column][class].sqrt() + 1.0);
            velocity[column][class] = 0.9 * velocity[column][class] - pace;
            weights[column][class] += velocity[column][class];
        }
    }
    weights
}

#[test]
#[ignore = "rewrites weights.tsv"]
fn retrain_rule_weights() {
    let Corpus { examples, names } = Corpus::load();
    let weights = train(&examples.iter().collect::<Vec<_>>(), names.len());
    let rows: BTreeMap<_, _> = names
        .iter()
        .zip(weights)
        .filter(|row| row.1 != [0.0; 2])
        .collect();
    let mut file = HEADER.to_owned();
    for (name, [rule, permission]) in rows {
        file += &format!("{rule:.2}\t{permission:.2}\t{name}\n");
    }
    let path = workspace().join("crates/context/src/statements/classifier/weights.tsv");
    fs::write(path, file).unwrap();
}

#[test]
#[ignore = "trains five times; pass --nocapture for the figures"]
fn cross_validate_rule_weights() {
    let Corpus { examples, names } = Corpus::load();
    let mut scored = Vec::new();
    for fold in 0..FOLDS {
        let (held_out, rest): (Vec<_>, Vec<_>) = examples
            .iter()
            .enumerate()
            .partition(|(index, _)| index % FOLDS == fold);
        let weights = train(
            &rest.iter().map(|row| row.1).collect::<Vec<_>>(),
            names.len(),
        );
        scored.extend(
            held_out
                .iter()
                .map(|(_, example)| (*example, example.chances(&weights).either())),
        );
    }
    let reaching = |target: [f32; 2], least: f32| {
        let group = scored
            .iter()
            .filter(|(example, _)| example.target == target);
        group.clone().filter(|row| row.1 >= least).count() as f32 / group.count() as f32
    };
    for (label, target) in [
        ("rule", [1.0, 0.0]),
        ("permission", [0.0, 1.0]),
        ("other", [0.0; 2]),
    ] {
        let [likely, sure] = [LIKELY, SURE].map(|least| reaching(target, least));
        println!("{label}: {likely:.3} likely, {sure:.3} sure");
    }
    for (example, chance) in &scored {
        if (example.target == [0.0; 2]) == (*chance >= LIKELY) {
            println!("wrong at {chance:.2}: {}", example.text);
        }
    }
    assert!(reaching([1.0, 0.0], LIKELY) > 0.94 && reaching([0.0; 2], LIKELY) < 0.3);
}

#[test]
fn every_row_of_weights_is_read() {
    let rows = WEIGHTS.lines().filter(|row| !row.starts_with('#')).count();
    assert_eq!(MODEL.len(), rows);
    assert!((1..=MOST_ROWS).contains(&rows));
}
