//! Lines, areas and dots inside a plot.

use anyhow::Result;
use plotters::coord::{CoordTranslate, Shift};
use plotters::element::DashedPathElement;
use plotters::prelude::*;
use plotters::style::text_anchor::HPos;

use super::axis::Axis;
use super::style::{Font, Pen, px};

/// Points are in the units of its axes.
#[derive(Clone)]
pub(crate) struct Plot<'a> {
    area: DrawingArea<SVGBackend<'a>, Shift>,
    pub(super) axes: Cartesian2d<Axis, Axis>,
    shift: i32,
}

impl<'a> Plot<'a> {
    pub(super) fn new(
        area: DrawingArea<SVGBackend<'a>, Shift>,
        axes: Cartesian2d<Axis, Axis>,
    ) -> Self {
        Self {
            area,
            axes,
            shift: 0,
        }
    }

    /// The same plot, with all that is drawn on it moved to the right.
    pub(crate) fn shifted(&self, pixels: f64) -> Self {
        Self {
            shift: px(pixels),
            ..self.clone()
        }
    }

    pub(super) fn place(&self, point: (f64, f64)) -> (i32, i32) {
        let (x, y) = self.axes.translate(&point);
        (x + self.shift, y)
    }

    pub(crate) fn line(
        &self,
        points: impl IntoIterator<Item = (f64, f64)>,
        pen: Pen,
    ) -> Result<()> {
        let path: Vec<_> = points.into_iter().map(|at| self.place(at)).collect();
        if pen.is_dashed {
            let dashed = DashedPathElement::new(path, px(6.0), px(4.0), pen.style());
            return Ok(self.area.draw(&dashed)?);
        }
        Ok(self.area.draw(&PathElement::new(path, pen.style()))?)
    }

    pub(crate) fn fill(
        &self,
        outline: impl IntoIterator<Item = (f64, f64)>,
        colour: RGBAColor,
    ) -> Result<()> {
        let outline: Vec<_> = outline.into_iter().map(|at| self.place(at)).collect();
        Ok(self.area.draw(&Polygon::new(outline, colour))?)
    }

    /// A thin upright bar over an interval.
    pub(crate) fn bar(&self, x: f64, [low, high]: [f64; 2], colour: RGBAColor) -> Result<()> {
        let ((x, bottom), (_, top)) = (self.place((x, low)), self.place((x, high)));
        let corners = [(x - px(0.8), top), (x + px(0.8), bottom)];
        Ok(self.area.draw(&Rectangle::new(corners, colour.filled()))?)
    }

    pub(crate) fn dot(&self, point: (f64, f64), radius: f64, colour: RGBColor) -> Result<()> {
        let dot = Circle::new(self.place(point), px(radius), colour.filled());
        Ok(self.area.draw(&dot)?)
    }

    /// Writes `text` just left of `point`.
    pub(crate) fn caption(&self, point: (f64, f64), text: &str, font: Font) -> Result<()> {
        let ((x, y), style) = (self.place(point), font.style(HPos::Right));
        Ok(self.area.draw_text(text, &style, (x - px(9.0), y))?)
    }
}
