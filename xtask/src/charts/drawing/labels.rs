//! Placing names beside what they name, so that none covers another.

use plotters::style::RGBColor;
use plotters::style::text_anchor::HPos;

use super::{Font, Pen, Plot, Sheet, Spot};

const MOST_WIDTH: f64 = 230.0;
/// Between a plot and the labels to its right.
const GUTTER: f64 = 20.0;
const SPACING: f64 = 3.0;
pub(super) const LEADER_WIDTH: f64 = 0.7;

pub(crate) struct Label {
    lines: Vec<(String, Font)>,
    pub(super) colour: RGBColor,
}

impl Label {
    /// `colour` is that of the thin line that may lead to it.
    pub(crate) fn new(lines: impl IntoIterator<Item = (String, Font)>, colour: RGBColor) -> Self {
        let fitted = |(text, font): (String, Font)| (font.shortened(&text, MOST_WIDTH), font);
        Self {
            lines: lines.into_iter().map(fitted).collect(),
            colour,
        }
    }

    pub(crate) fn width(&self) -> f64 {
        let widths = self.lines.iter().map(|(text, font)| font.width(text));
        widths.fold(0.0, f64::max)
    }

    pub(crate) fn height(&self) -> f64 {
        self.lines
            .iter()
            .map(|(_, font)| font.line_height())
            .sum::<f64>()
            + SPACING
    }

    /// The width and the height of a column of labels.
    pub(crate) fn column_size(labels: &[Self]) -> (f64, f64) {
        let width = labels.iter().map(Self::width).fold(0.0, f64::max);
        (width + GUTTER, labels.iter().map(Self::height).sum())
    }

    pub(crate) fn draw(&self, sheet: &mut Sheet, (x, top): Spot, side: HPos) {
        let mut top = top + SPACING / 2.0;
        for (text, font) in &self.lines {
            sheet.text(text, (x, top + font.line_height() / 2.0), side, *font);
            top += font.line_height();
        }
    }

    /// Draws labels right of the plot, each as near to the end of its line as the others allow.
    pub(crate) fn column(sheet: &mut Sheet, plot: &Plot, mut labels: Vec<(Spot, Self)>) {
        labels.sort_by(|(one, _), (other, _)| one.1.total_cmp(&other.1));
        let wishes = labels
            .iter()
            .map(|((_, y), label)| (y - label.rise(), label.height()));
        let tops = stacked(&Vec::from_iter(wishes), plot.top - 12.0, plot.bottom + 12.0);
        for (((x, y), label), top) in labels.iter().zip(tops) {
            let end = (plot.right + GUTTER - 3.0, top + label.rise());
            let leader = [(x + 6.0, *y), (plot.right, *y), end];
            sheet.line(leader, Pen::new(label.colour, LEADER_WIDTH));
            label.draw(sheet, (plot.right + GUTTER, top), HPos::Left);
        }
    }

    /// From the top to the middle of the first line.
    fn rise(&self) -> f64 {
        (self
            .lines
            .first()
            .map_or(0.0, |(_, font)| font.line_height())
            + SPACING)
            / 2.0
    }
}

/// The tops of boxes, given in order as a wished top and a height. Boxes that would overlap form a
/// block, which sits where its members wish on average.
fn stacked(boxes: &[(f64, f64)], least: f64, most: f64) -> Vec<f64> {
    struct Block {
        wishes: f64,
        count: usize,
        height: f64,
    }
    let top = |block: &Block| {
        (block.wishes / block.count as f64)
            .min(most - block.height)
            .max(least)
    };
    let mut blocks: Vec<Block> = Vec::new();
    for &(wishes, height) in boxes {
        let mut block = Block {
            wishes,
            count: 1,
            height,
        };
        while let Some(above) = blocks.pop_if(|above| top(above) + above.height > top(&block)) {
            block = Block {
                wishes: above.wishes + block.wishes - above.height * block.count as f64,
                count: above.count + block.count,
                height: above.height + block.height,
            };
        }
        blocks.push(block);
    }
    let (mut tops, mut boxes) = (Vec::new(), boxes.iter());
    for block in &blocks {
        let mut next = top(block);
        for (_, height) in boxes.by_ref().take(block.count) {
            tops.push(next);
            next += height;
        }
    }
    tops
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn crowded_labels_spread_out_and_stay_inside() {
        let boxes = [
            (-5.0, 10.0),
            (40.0, 10.0),
            (40.0, 10.0),
            (95.0, 10.0),
            (95.0, 20.0),
        ];
        assert_eq!(stacked(&boxes, 0.0, 100.0), [0.0, 35.0, 45.0, 70.0, 80.0]);
    }
}
