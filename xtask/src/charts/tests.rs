use std::sync::LazyLock;

use ctxmem_eval::record::Run;
use ctxmem_eval::{Experiment, Harness};
use ctxmem_llm::Client;
use roxmltree::{Document, Node};
use serde_json::json;

use super::*;

pub(crate) const HOSTILE: &str = "</script><!--<b>&\"名字";
const BUDGETS: [usize; 3] = [200, 400, 800];

static SWEEP: LazyLock<Run> = LazyLock::new(|| play(2, true));

pub(crate) fn play(sessions: usize, keeps_texts: bool) -> Run {
    let experiment = Experiment::built_in("sweep")
        .unwrap()
        .only_arms(&["none", "truncate", "managed", "whole history"])
        .unwrap()
        .with_sessions(sessions)
        .with_facts(4)
        .with_turns(20)
        .with_tool_share(0.0)
        .with_budgets(BUDGETS);
    let harness = Harness::new(Client::offline()).with_texts(keeps_texts);
    let runtime = tokio::runtime::Runtime::new().unwrap();
    runtime.block_on(harness.run(&experiment)).unwrap()
}

pub(crate) fn sweep() -> Run {
    SWEEP.clone()
}

/// Adds an arm with the figures of `truncate`.
pub(crate) fn add_arm(run: &mut Run, name: &str) {
    for budget in BUDGETS {
        let mut row = run.row("truncate", budget).unwrap().clone();
        row.arm = name.into();
        run.rows.push(row);
    }
    run.arms
        .push(json!({ "name": name, "strategy": "truncate" }));
}

fn set_means(run: &mut Run, arm: &str, means: [f64; 3]) {
    let rows = run.rows.iter_mut().filter(|row| row.arm == arm);
    for (row, mean) in rows.zip(means) {
        let figure = row.figures.get_mut("fact").unwrap();
        (figure.mean, figure.interval) = (mean, Some([mean - 0.05, mean + 0.05]));
    }
}

fn chart(run: &Run, kind: &str) -> Result<String, String> {
    let mut charts = kinds::draw(run, None).unwrap().into_iter();
    charts.find(|chart| chart.kind == kind).unwrap().svg
}

/// What a reader sees, with how far down it stands.
fn placed_texts(svg: &str) -> Vec<(String, f64)> {
    let document = Document::parse(svg).unwrap();
    let placed = |node: Node| {
        let y = node.attribute("y").map_or(0.0, |y| y.parse().unwrap());
        (node.text().unwrap().trim().to_owned(), y)
    };
    let texts = document
        .descendants()
        .filter(|node| node.has_tag_name("text"));
    texts.map(placed).collect()
}

fn words(svg: &str) -> String {
    Vec::from_iter(placed_texts(svg).into_iter().map(|(text, _)| text)).join("\n")
}

#[test]
fn a_line_passes_through_its_figures_and_ends_in_its_name() {
    let mut run = sweep();
    set_means(&mut run, "managed", [0.2, 0.4, 0.8]);
    let svg = chart(&run, "budget").unwrap();
    let texts = placed_texts(&svg);
    let height = |wanted: &str| texts.iter().find(|(text, _)| text == wanted).unwrap().1;

    let document = Document::parse(&svg).unwrap();
    let line = document.descendants().find(|node| {
        node.attribute("stroke") == Some("#0055B8") && node.attribute("opacity") == Some("1")
    });
    let points = line
        .unwrap()
        .attribute("points")
        .unwrap()
        .split_whitespace();
    let heights = points.map(|point| point.split_once(',').unwrap().1.parse::<f64>().unwrap());
    assert_eq!(Vec::from_iter(heights), ["20%", "40%", "80%"].map(height));
    assert!(words(&svg).contains("80% managed\n"));
    assert!(svg.contains("managed: 20% (15% to 25%) at 200 tokens; 40% (35% to 45%) at 400"));
}

#[test]
fn the_other_charts_hold_the_figures_of_the_record() {
    let run = sweep();
    let row = run.row("managed", 400).unwrap();
    let cost = ctxmem_eval::record::Unit::Dollars.format(row.figures["cost"].mean);
    let percent = |share: f64| (share * 100.0).round();
    let fact = percent(row.figures["fact"].mean);
    assert!(
        chart(&run, "cost")
            .unwrap()
            .contains(&format!("{fact:.0}% at {cost}"))
    );

    let oldest = row
        .by_depth
        .iter()
        .rev()
        .find_map(|group| group.figures.get("fact"));
    let depth = words(&chart(&run, "depth").unwrap());
    assert!(depth.contains("at a budget of 400 tokens"), "{depth}");
    assert!(
        depth.contains(&format!("{:.0}% managed", percent(oldest.unwrap().mean))),
        "{depth}"
    );

    let size = words(&chart(&run, "size").unwrap());
    let whole = numbers::count(*run.data.sizes.last().unwrap());
    let last = row.sizes.last().unwrap();
    for label in [
        "400 budget".into(),
        format!("{whole} whole conversation"),
        format!("{last} managed"),
    ] {
        assert!(size.contains(&label), "{label} is not in {size}");
    }
}

#[test]
fn offline_charts_say_so_and_never_speak_of_accuracy() {
    for kind in kinds::names() {
        let svg = chart(&sweep(), kind).unwrap();
        assert!(words(&svg).contains("No model was involved"), "{kind}");
        assert!(
            !svg.to_lowercase().contains("accuracy") && !svg.contains("VOID"),
            "{kind}"
        );
    }
}

#[test]
fn a_void_run_is_stamped() {
    let mut run = sweep();
    run.void = Some("the model changed".into());
    for kind in kinds::names() {
        let words = words(&chart(&run, kind).unwrap());
        assert!(
            words.contains("VOID: the model changed") && words.ends_with("\nVOID"),
            "{kind}"
        );
    }
}

#[test]
fn twins_share_a_label_and_names_stay_text() {
    let mut run = sweep();
    set_means(&mut run, "truncate", [0.11, 0.22, 0.33]);
    add_arm(&mut run, &format!("{HOSTILE}\0\u{ffff}"));
    for kind in kinds::names() {
        let words = words(&chart(&run, kind).unwrap());
        assert!(words.contains(&format!("\n= {HOSTILE}\n")), "{words}");
    }
}

#[test]
fn twenty_labels_do_not_overlap() {
    let mut run = sweep();
    for number in 0..20 {
        let name = format!("rival {number}");
        add_arm(&mut run, &name);
        set_means(&mut run, &name, [0.1 + f64::from(number) / 100.0, 0.5, 0.9]);
    }
    let mut labels = placed_texts(&chart(&run, "budget").unwrap());
    labels.retain(|(text, _)| text.starts_with("90% rival"));
    assert_eq!(labels.len(), 20);
    // Letters are 135 units high.
    assert!(
        labels.windows(2).all(|pair| pair[1].1 - pair[0].1 > 135.0),
        "{labels:?}"
    );
}

#[test]
fn one_budget_of_one_conversation_gives_bars_without_intervals() {
    let mut run = play(1, true);
    run.rows.retain(|row| row.budget == 400);
    run.rows[0].skipped = Some("it needs a model".into());
    let cost = words(&chart(&run, "cost").unwrap());
    let mut lines = cost.lines();
    assert!(
        lines.any(|line| line.starts_with('$') && line.ends_with("managed")),
        "{cost}"
    );
    let words = words(&chart(&run, "budget").unwrap());
    for part in [
        "at a budget of 400 tokens",
        "gives no intervals",
        "Skipped: none.",
    ] {
        assert!(words.contains(part), "{part} is not in {words}");
    }
    assert!(!words.contains("no memory"), "{words}");
}

#[test]
fn a_chart_without_figures_is_left_out_with_the_reason() {
    let mut run = sweep();
    for row in &mut run.rows {
        row.figures.remove("cost");
    }
    assert_eq!(
        chart(&run, "cost").unwrap_err(),
        "the run did not measure cost"
    );
    run.rows.clear();
    assert!(
        kinds::draw(&run, None)
            .unwrap()
            .iter()
            .all(|chart| chart.svg.is_err())
    );
}

#[test]
fn an_unknown_budget_is_refused_with_the_known_ones() {
    let error = kinds::draw(&sweep(), Some(7)).err().unwrap();
    assert!(
        error.to_string().ends_with("one of 200, 400, 800"),
        "{error}"
    );
}

#[test]
fn the_check_passes_only_while_the_charts_match_their_record() {
    let folder = tempfile::tempdir().unwrap();
    let root = folder.path();
    let save = |name: &str, json: &str| write(&root.join(RECORDS).join(name), json).unwrap();
    let complaint = || Charts::lint(root).unwrap_err().to_string();
    Charts::lint(root).unwrap();

    let mut run = sweep();
    save("sweep.json", &run.to_json());
    save("second.json", &run.to_json());
    save("other.json", "{}");
    assert!(complaint().contains("sweep-budget.svg"));
    Charts::default().run(root).unwrap();
    Charts::lint(root).unwrap();
    let page = fs::read_to_string(root.join("target/report.html")).unwrap();
    assert_eq!(page.matches("<article").count(), 2);
    assert_eq!(fs::read_dir(root.join("docs/charts")).unwrap().count(), 4);

    run.rows.iter_mut().for_each(|row| row.sizes.clear());
    save("sweep.json", &run.to_json());
    assert!(complaint().contains("sweep-size.svg") && !complaint().contains("sweep-cost.svg"));
    Charts::default().run(root).unwrap();
    Charts::lint(root).unwrap();
}
