//! Writing the archive and the task from the text banks in `templates/research`.

use ctxmem_message::Message;
use serde::Deserialize;
use serde_json::json;

use crate::generate::rng::{Rng, bank_exhausted};
use crate::generate::series::{Templater, series, within};
use crate::generate::template::Slots;
use crate::research::{CALLS_PER_ROUND, Page, Research, SEARCH_TOOL, Wanted};
use crate::{Case, DataPlan, Dataset, Error, Step};

const BANKS: [&str; 2] = [
    include_str!("../../templates/research/en.toml"),
    include_str!("../../templates/research/zh.toml"),
];
/// One round can take each trail a page further.
const TRAILS: usize = CALLS_PER_ROUND;
const MAX_ROUNDS: usize = 200;
const FILLER_SENTENCES: [usize; 2] = [22, 42];
const SENTENCES_PER_PARAGRAPH: usize = 5;
/// Above every year and every other number of the banks.
const FIGURE: &str = "<2100-9899>";
/// With no digits, which could pass for a figure.
const SOURCE_ID: &str = "src-<b|d|f|g|k|m|p|r|t|v><a|e|i|o|u><c|h|j|l|n|q|s|w|x|z><b|d|f|g|k|p|t>";

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Bank {
    system: String,
    tool: String,
    task: String,
    wanted: String,
    comma: String,
    space: String,
    filler: Vec<String>,
    slots: Slots,
    #[serde(rename = "level")]
    levels: Vec<Level>,
}

/// What the pages at one depth of every trail are about.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Level {
    names: Vec<String>,
    #[serde(default)]
    link: Vec<String>,
    #[serde(default)]
    false_link: String,
    figure: Vec<String>,
    false_figure: String,
    asked: String,
    filler: Vec<String>,
}

struct Entity {
    name: String,
    figure: String,
    false_figure: String,
}

/// The entity on the trail, and a distractor with nearly the same name.
type Twins = [Entity; 2];

/// `facts` is the number of figures wanted, and `turns` the limit on rounds.
pub(crate) fn generate(plan: &DataPlan) -> Result<Dataset, Error> {
    series("research", plan, BANKS, |bank, rng| case(plan, bank, rng))
}

fn case(plan: &DataPlan, bank: &Bank, rng: Rng) -> Result<Case, Error> {
    let depth = bank.levels.len();
    within("facts (the figures wanted)", plan.facts, 1..=TRAILS * depth)?;
    within(
        "turns (the rounds allowed)",
        plan.turns,
        depth + 1..=MAX_ROUNDS,
    )?;
    let templater = &mut Templater::new(&bank.slots, rng);
    let (mut trails, mut pages) = (Vec::new(), Vec::new());
    for _ in 0..TRAILS {
        let trail = bank.levels.iter().map(|level| twins(level, templater));
        let trail = trail.collect::<Result<Vec<_>, _>>()?;
        for place in 0..depth {
            for side in 0..2 {
                pages.push(page(bank, &trail, place, side, templater)?);
            }
        }
        trails.push(trail);
    }

    // The trails' ends come first, so that each is followed all the way.
    let on_the_way = (0..TRAILS).flat_map(|trail| (0..depth - 1).map(move |place| (trail, place)));
    let ends = (0..TRAILS).map(|trail| (trail, depth - 1));
    let mut asked = Vec::from_iter(
        ends.chain(templater.rng.shuffled(on_the_way))
            .take(plan.facts),
    );
    asked.sort_unstable();
    let starts = trails.iter().take(plan.facts);
    let starts = Vec::from_iter(starts.map(|trail| trail[0][0].name.as_str()));
    let mut task = vec![templater.write(&bank.task, &[("starts", &starts.join(&bank.comma))])?];
    let mut wanted = Vec::new();
    for (trail, place) in asked {
        let given = [
            ("start", starts[trail]),
            ("asked", &bank.levels[place].asked),
        ];
        task.push(templater.write(&bank.wanted, &given)?);
        let (way, [own, twin]) = (&trails[trail][..=place], &trails[trail][place]);
        wanted.push(Wanted {
            trail: way.iter().map(|[own, _]| own.name.clone()).collect(),
            value: own.figure.clone(),
            lookalikes: [&own.false_figure, &twin.figure, &twin.false_figure]
                .map(String::clone)
                .into(),
        });
    }

    let (calls, rounds) = (CALLS_PER_ROUND.to_string(), plan.turns.to_string());
    let system = templater.write(&bank.system, &[("calls", &calls), ("rounds", &rounds)])?;
    let parameters = json!({"type": "object", "properties": {"query": {"type": "string"}}, "required": ["query"]});
    let function = json!({"name": SEARCH_TOOL, "description": bank.tool, "parameters": parameters});
    let research = Research {
        tool: json!({"type": "function", "function": function}),
        pages,
        wanted,
        rounds: plan.turns,
    };
    Ok(Case {
        steps: vec![
            Step::Say(Message::system(system)),
            Step::Say(Message::user(task.join("\n"))),
            Step::Research(research),
        ],
        ..Case::default()
    })
}

fn twins(level: &Level, templater: &mut Templater) -> Result<Twins, Error> {
    let stem = templater.unique("<stem>")?;
    let mut forms = templater.rng.shuffled(&level.names);
    let mut entity = || {
        Ok::<_, Error>(Entity {
            name: templater.write(forms.pop().ok_or_else(bank_exhausted)?, &[("stem", &stem)])?,
            figure: templater.unique(FIGURE)?,
            false_figure: templater.unique(FIGURE)?,
        })
    };
    Ok([entity()?, entity()?])
}

/// The page of one of the twins at `place`. It also tells of the other, in the same words.
fn page(
    bank: &Bank,
    trail: &[Twins],
    place: usize,
    side: usize,
    templater: &mut Templater,
) -> Result<Page, Error> {
    let (level, own) = (&bank.levels[place], &trail[place][side]);
    let name = ("name", own.name.as_str());
    let mut sentences =
        vec![templater.write(&level.false_figure, &[name, ("v", &own.false_figure)])?];
    for twin in &trail[place] {
        sentences
            .push(templater.one_of(&level.figure, &[("name", &twin.name), ("v", &twin.figure)])?);
    }
    if let Some(next) = trail.get(place + 1) {
        sentences.push(templater.one_of(&level.link, &[name, ("next", &next[side].name)])?);
        let wrong = ("twin_next", next[1 - side].name.as_str());
        sentences.push(templater.write(&level.false_link, &[name, wrong])?);
    }
    let mut deck = Vec::new();
    for _ in 0..templater
        .rng
        .between(FILLER_SENTENCES[0], FILLER_SENTENCES[1])
    {
        let template = templater
            .rng
            .deal(&mut deck, bank.filler.iter().chain(&level.filler))?;
        sentences.push(templater.write(template, &[name])?);
    }
    let sentences = templater.rng.shuffled(sentences);
    let paragraphs = sentences.chunks(SENTENCES_PER_PARAGRAPH);
    let body = Vec::from_iter(paragraphs.map(|paragraph| paragraph.join(&bank.space))).join("\n");
    let source = templater.unique(SOURCE_ID)?;
    Ok(Page {
        text: format!("[{source}] {}\n{body}", own.name),
        title: own.name.clone(),
        source,
    })
}
