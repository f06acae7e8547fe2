//! Experiments as definitions.

use super::*;

#[test]
fn every_built_in_definition_parses() {
    assert!(Experiment::names().count() >= 5);
    for name in Experiment::names() {
        assert!(
            Experiment::built_in(name)
                .unwrap()
                .question()
                .ends_with('?'),
            "{name}"
        );
    }
}

#[tokio::test]
async fn the_main_experiment_has_an_arm_for_each_prompt() {
    let main = Experiment::built_in("main").unwrap().with_data(data(1));
    let run = offline(&main.only_arms(&["summary", "managed"]).unwrap()).await;
    assert_eq!(run.rows.len(), SummaryPrompt::names().len() + 1);
    assert!(run.row("summary/terse", 3_000).is_some());
}

#[tokio::test]
async fn each_cut_keeps_what_its_name_says() {
    let cuts = Experiment::built_in("cuts")
        .unwrap()
        .with_data(data(1))
        .with_budgets([BUDGET]);
    let run = offline(&cuts).await;
    assert_eq!((run.rows.len(), run.faults.len()), (7, 0));
    assert_eq!(
        [
            mean(&run, "by tokens", "fact"),
            mean(&run, "head and tail", "fact")
        ],
        [0.5, 1.0]
    );
    assert!(mean(&run, "by message count", "ratio") > 2.0 * mean(&run, "by tokens", "ratio"));
}

#[tokio::test]
async fn names_are_read_in_any_letter_case() {
    let definition = |change: fn(&str) -> String| {
        let names = "recall chinese window keyword off write share higher";
        let names: Vec<String> = names.split(' ').map(change).collect();
        let [
            script,
            language,
            strategy,
            search,
            learn,
            practice,
            unit,
            better,
        ] = &names[..]
        else {
            unreachable!()
        };
        format!(
            "question = 'Q?'\nbudgets = [400]\nmetrics = ['fact']
            data = {{ script = '{script}', language = '{language}', facts = 1, turns = 3 }}
            metric = [{{ key = 'fact', label = 'F', about = '', unit = '{unit}', better = '{better}' }}]
            arm = [
                {{ strategy = '{strategy}', turns = 2, search = '{search}' }},
                {{ name = 'Stored', store = {{ learn = '{learn}' }} }},
                {{ name = 'Practised', practices = ['{practice}'] }},
            ]"
        )
    };
    let lower = offline(&Experiment::parse("own", &definition(str::to_owned)).unwrap()).await;
    let upper = offline(&Experiment::parse("own", &definition(str::to_uppercase)).unwrap()).await;
    assert_eq!(upper.rows[1].arm, "Stored");
    assert_eq!(
        (upper.arms, upper.metrics, upper.rows),
        (lower.arms, lower.metrics, lower.rows)
    );
}

#[test]
fn a_bad_definition_names_the_cause() {
    let sound =
        "question = 'Q?'\nbudgets = [400]\nmetrics = ['fact']\narm = [{ strategy = 'mask' }]\n";
    Experiment::parse("own", sound).map(drop).unwrap();
    for (definition, cause) in [
        (sound.replace("mask", "musk"), "unknown strategy `musk`"),
        (sound.replace("strategy", "stratgy"), "stratgy"),
        (sound.replace("'fact'", "'facts'"), "unknown metric `facts`"),
        (sound.replace("400", "400, 400"), "given twice"),
        (sound.replace("400", "0"), "above 0"),
        (sound.replace("}]", "}, { strategy = 'mask' }]"), "two arms"),
        (sound.replace("' }", "', prompt = 'long' }"), "long"),
        (sound.replace("' }", "', compact_at = 80 }"), "at most 1"),
        (sound.replace("' }", "', turns = 3 }"), "`window`"),
        (format!("{sound}baseline = 'none'"), "no arm `none`"),
        (
            sound.replace("' }", "', prompt = '*' }") + "baseline = 'mask'",
            "several arms",
        ),
        (
            format!("{sound}expect = [{{ metric = 'fact' }}]"),
            "needs a number",
        ),
        (
            format!("{sound}expect = [{{ metric = 'cost', at_most = 1 }}]"),
            "`cost`",
        ),
    ] {
        let error = Experiment::parse("own", &definition)
            .map(drop)
            .unwrap_err()
            .to_string();
        assert!(error.contains(cause), "{error}");
    }
}
