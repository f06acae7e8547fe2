//! Writing the archive and the task from the text banks in `data/research`.

use ctxmem_message::Message;
use serde::Deserialize;
use serde_json::json;

use super::{CALLS_IN_A_ROUND, Page, Research, SEARCH_TOOL, Wanted};
use crate::Error;
use crate::data::generate::chance::{Chance, ran_out};
use crate::data::generate::template::Slots;
use crate::data::series::{Pen, series, within};
use crate::data::{Case, Dataset, Step};
use crate::experiment::DataPlan;

const BANKS: [&str; 2] = [
    include_str!("../../../data/research/en.toml"),
    include_str!("../../../data/research/zh.toml"),
];
/// One round can take each trail a page further.
const TRAILS: usize = CALLS_IN_A_ROUND;
const MOST_ROUNDS: usize = 200;
const FILLER_SENTENCES: [usize; 2] = [22, 42];
const SENTENCES_IN_A_PARAGRAPH: usize = 5;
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

/// The one on the trail, and its namesake.
type Twins = [Entity; 2];

/// `facts` is the number of figures wanted, and `turns` the limit on rounds.
pub(crate) fn generate(plan: &DataPlan) -> Result<Dataset, Error> {
    series("research", plan, BANKS, |bank, chance| {
        case(plan, bank, chance)
    })
}

fn case(plan: &DataPlan, bank: &Bank, chance: Chance) -> Result<Case, Error> {
    let depth = bank.levels.len();
    within("facts (the figures wanted)", plan.facts, 1..=TRAILS * depth)?;
    within(
        "turns (the rounds allowed)",
        plan.turns,
        depth + 1..=MOST_ROUNDS,
    )?;
    let pen = &mut Pen::new(&bank.slots, chance);
    let (mut trails, mut pages) = (Vec::new(), Vec::new());
    for _ in 0..TRAILS {
        let trail = bank.levels.iter().map(|level| twins(level, pen));
        let trail = trail.collect::<Result<Vec<_>, _>>()?;
        for place in 0..depth {
            for side in 0..2 {
                pages.push(page(bank, &trail, place, side, pen)?);
            }
        }
        trails.push(trail);
    }

    // The trails' ends come first, so that each is followed all the way.
    let on_the_way = (0..TRAILS).flat_map(|trail| (0..depth - 1).map(move |place| (trail, place)));
    let ends = (0..TRAILS).map(|trail| (trail, depth - 1));
    let mut asked = Vec::from_iter(ends.chain(pen.chance.shuffled(on_the_way)).take(plan.facts));
    asked.sort_unstable();
    let starts = trails.iter().take(plan.facts);
    let starts = Vec::from_iter(starts.map(|trail| trail[0][0].name.as_str()));
    let mut task = vec![pen.write(&bank.task, &[("starts", &starts.join(&bank.comma))])?];
    let mut wanted = Vec::new();
    for (trail, place) in asked {
        let given = [
            ("start", starts[trail]),
            ("asked", &bank.levels[place].asked),
        ];
        task.push(pen.write(&bank.wanted, &given)?);
        let (way, [own, twin]) = (&trails[trail][..=place], &trails[trail][place]);
        wanted.push(Wanted {
            trail: way.iter().map(|[own, _]| own.name.clone()).collect(),
            value: own.figure.clone(),
            lookalikes: [&own.false_figure, &twin.figure, &twin.false_figure]
                .map(String::clone)
                .into(),
        });
    }

    let (calls, rounds) = (CALLS_IN_A_ROUND.to_string(), plan.turns.to_string());
    let system = pen.write(&bank.system, &[("calls", &calls), ("rounds", &rounds)])?;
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

fn twins(level: &Level, pen: &mut Pen) -> Result<Twins, Error> {
    let stem = pen.unique("<stem>")?;
    let mut forms = pen.chance.shuffled(&level.names);
    let mut entity = || {
        Ok::<_, Error>(Entity {
            name: pen.write(forms.pop().ok_or_else(ran_out)?, &[("stem", &stem)])?,
            figure: pen.unique(FIGURE)?,
            false_figure: pen.unique(FIGURE)?,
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
    pen: &mut Pen,
) -> Result<Page, Error> {
    let (level, own) = (&bank.levels[place], &trail[place][side]);
    let name = ("name", own.name.as_str());
    let mut sentences = vec![pen.write(&level.false_figure, &[name, ("v", &own.false_figure)])?];
    for twin in &trail[place] {
        sentences.push(pen.one_of(&level.figure, &[("name", &twin.name), ("v", &twin.figure)])?);
    }
    if let Some(next) = trail.get(place + 1) {
        sentences.push(pen.one_of(&level.link, &[name, ("next", &next[side].name)])?);
        let wrong = ("twin_next", next[1 - side].name.as_str());
        sentences.push(pen.write(&level.false_link, &[name, wrong])?);
    }
    let mut deck = Vec::new();
    for _ in 0..pen.chance.between(FILLER_SENTENCES[0], FILLER_SENTENCES[1]) {
        let template = (pen.chance).deal(&mut deck, bank.filler.iter().chain(&level.filler))?;
        sentences.push(pen.write(template, &[name])?);
    }
    let sentences = pen.chance.shuffled(sentences);
    let paragraphs = sentences.chunks(SENTENCES_IN_A_PARAGRAPH);
    let body = Vec::from_iter(paragraphs.map(|paragraph| paragraph.join(&bank.space))).join("\n");
    let source = pen.unique(SOURCE_ID)?;
    Ok(Page {
        text: format!("[{source}] {}\n{body}", own.name),
        title: own.name.clone(),
        source,
    })
}
