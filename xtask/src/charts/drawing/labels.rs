//! Names in a column beside a plot, each near the line that it names.

use plotters::style::RGBColor;

use super::style::{Font, px};

const MAX_WIDTH: i32 = px(230.0);
const SPACING: i32 = px(3.0);

pub(crate) struct Label {
    pub(super) lines: Vec<(String, Font)>,
    /// The point that it names, and the colour of the thin line to it.
    pub(super) point: (f64, f64),
    pub(super) colour: RGBColor,
}

impl Label {
    pub(crate) fn new(
        point: (f64, f64),
        colour: RGBColor,
        lines: impl IntoIterator<Item = (String, Font)>,
    ) -> Self {
        let fitted = |(text, font): (String, Font)| (font.shortened(&text, MAX_WIDTH), font);
        let lines = lines.into_iter().map(fitted).collect();
        Self {
            lines,
            point,
            colour,
        }
    }

    pub(super) fn width(&self) -> i32 {
        let widths = self.lines.iter().map(|(text, font)| font.width(text));
        widths.max().unwrap_or(0)
    }

    pub(super) fn height(&self) -> i32 {
        let heights = self.lines.iter().map(|(_, font)| font.line_height());
        heights.sum::<i32>() + SPACING
    }
}

/// Moves boxes apart until none overlaps, and none starts below `max`. Each is a position and a
/// height, sorted from the top.
pub(super) fn spread(boxes: &mut [(i32, i32)], max: i32) {
    let mut free_from = i32::MIN;
    for (top, height) in boxes.iter_mut() {
        *top = free_from.max(*top);
        free_from = *top + *height;
    }
    let mut free_to = i32::MAX;
    for (top, height) in boxes.iter_mut().rev() {
        *top = max.min(free_to - *height).min(*top);
        free_to = *top;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn crowded_labels_spread_out_and_stay_inside() {
        let mut boxes = [(0, 10), (40, 10), (40, 10), (95, 20), (95, 10)];
        spread(&mut boxes, 100);
        assert_eq!(boxes.map(|(top, _)| top), [0, 40, 50, 80, 100]);
    }
}
