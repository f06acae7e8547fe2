//! How each arm looks, which is the same in every chart of a record.

use ctxmem_eval::record::Run;
use plotters::style::RGBColor;

use super::drawing::{Font, Pen};

const LEAD_NAME: &str = "managed";
const LEAD: Pen = Pen::new(RGBColor(0x00, 0x55, 0xb8), 3.5);
const UNLIMITED: Pen = Pen::new(RGBColor(0x77, 0x7d, 0x85), 1.2).dashed();
const NO_MEMORY: Pen = Pen::new(RGBColor(0x8c, 0x92, 0x99), 1.2);
const LINE_WIDTH: f64 = 1.8;
const MAX_TEXT_LUMA: f64 = 112.0;

/// From Okabe and Ito's and Paul Tol's palettes for colour-blind readers. The usual arms have a
/// colour of their own, so that they also look the same from record to record.
const PALETTE: [(Option<&str>, RGBColor); 9] = [
    (Some("truncate"), RGBColor(0xd5, 0x5e, 0x00)),
    (Some("mask"), RGBColor(0x00, 0x9e, 0x73)),
    (Some("summary/keep-list"), RGBColor(0x88, 0x22, 0x55)),
    (Some("summary/terse"), RGBColor(0xcc, 0x79, 0xa7)),
    (Some("tiered"), RGBColor(0xe6, 0x9f, 0x00)),
    (None, RGBColor(0x56, 0xb4, 0xe9)),
    (None, RGBColor(0x22, 0x22, 0x22)),
    (None, RGBColor(0x99, 0x99, 0x33)),
    (None, RGBColor(0x33, 0x22, 0x88)),
];

/// In the order of importance.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Part {
    Lead,
    Rival,
    /// Ignores the budget.
    Ceiling,
    /// Remembers nothing.
    Floor,
}

pub(super) struct Arm<'a> {
    pub name: &'a str,
    pub part: Part,
    pub pen: Pen,
}

impl Arm<'_> {
    pub(super) fn is_reference(&self) -> bool {
        matches!(self.part, Part::Ceiling | Part::Floor)
    }

    pub(super) fn title(&self) -> String {
        match self.part {
            Part::Ceiling => format!("{} (no budget)", self.name),
            Part::Floor => format!("{} (no memory)", self.name),
            Part::Lead | Part::Rival => self.name.to_owned(),
        }
    }

    pub(super) fn font(&self) -> Font {
        // A colour that suits a line can be too pale for text.
        let RGBColor(red, green, blue) = self.pen.colour;
        let luma = 0.3 * f64::from(red) + 0.59 * f64::from(green) + 0.11 * f64::from(blue);
        let darker = |channel: u8| (f64::from(channel) * (MAX_TEXT_LUMA / luma).min(1.0)) as u8;
        match self.part {
            Part::Lead => Font::new(15.0, self.pen.colour).bold(),
            _ => Font::new(13.5, RGBColor(darker(red), darker(green), darker(blue))),
        }
    }
}

/// The record's arms, the most important first.
pub(super) fn of(run: &Run) -> Vec<Arm<'_>> {
    let mut seen = std::collections::HashSet::new();
    let names = run.rows.iter().map(|row| row.arm.as_str());
    let names = Vec::from_iter(names.filter(|name| seen.insert(*name)));
    let is_kin = |name: &&str| name.split('/').next() == Some(LEAD_NAME);
    let lead = names
        .iter()
        .copied()
        .filter(is_kin)
        .min_by_key(|name| *name != LEAD_NAME);

    let unclaimed = PALETTE
        .iter()
        .filter(|(owner, _)| !owner.is_some_and(|name| seen.contains(name)));
    let pen = |&(_, colour): &(_, RGBColor)| Pen::new(colour, LINE_WIDTH);
    let dashed = PALETTE.iter().map(|entry| pen(entry).dashed());
    let mut spare = unclaimed
        .map(pen)
        .chain(dashed)
        .chain(PALETTE.iter().map(pen))
        .cycle();

    let arm = |name| {
        let definition = run.arms.iter().find(|arm| arm["name"] == name);
        let (part, pen) = match definition {
            Some(arm) if arm["unlimited"] == true => (Part::Ceiling, UNLIMITED),
            Some(arm) if arm["strategy"] == "none" => (Part::Floor, NO_MEMORY),
            _ if Some(name) == lead => (Part::Lead, LEAD),
            _ => {
                let own = PALETTE.iter().find(|(owner, _)| *owner == Some(name));
                (
                    Part::Rival,
                    own.map(pen).or_else(|| spare.next()).unwrap_or(NO_MEMORY),
                )
            }
        };
        Arm { name, part, pen }
    };
    let mut arms = Vec::from_iter(names.into_iter().map(arm));
    arms.sort_by_key(|arm| arm.part);
    arms
}
