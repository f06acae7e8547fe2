//! A page of text and plots that grows downwards as it is drawn on, and becomes SVG.

use anyhow::{Context, Result};
use minijinja::HtmlEscape;
use plotters::coord::Shift;
use plotters::prelude::*;
use plotters::style::text_anchor::HPos;

use super::axis::Axis;
use super::labels::{Label, spread};
use super::plot::Plot;
use super::style::{FAMILY, Font, INK, MUTED, Pen, printable, px};

const WIDTH: i32 = px(800.0);
const MARGIN: i32 = px(24.0);
/// The height is known only at the end, so plotters gets one that no chart reaches.
const MAX_HEIGHT: u32 = 1 << 24;
const MAX_PARAGRAPH_LINES: usize = 3;
const MAX_TICK_WIDTH: i32 = px(260.0);
const TICK_LENGTH: i32 = px(4.0);
/// Between a plot and the labels to its right.
const GUTTER: i32 = px(20.0);
const TICK: Font = Font::new(13.0, MUTED);
const AXIS_NAME: Font = Font::new(14.0, INK);
const GRID: Pen = Pen::new(RGBColor(0xe4, 0xe7, 0xeb), 1.0);
const PANEL_HEIGHT: i32 = px(84.0);

pub(crate) struct Sheet<'a> {
    area: DrawingArea<SVGBackend<'a>, Shift>,
    /// Where the next paragraph or plot begins.
    bottom: i32,
}

impl<'a> Sheet<'a> {
    /// The SVG of what `draw` draws. It returns the title and the description, for a reader who
    /// cannot see the picture. `stamp` is written across everything else.
    pub(crate) fn render(
        stamp: Option<&str>,
        draw: impl FnOnce(&mut Sheet) -> Result<[String; 2]>,
    ) -> Result<String> {
        let mut drawn = String::new();
        let backend = SVGBackend::with_string(&mut drawn, (WIDTH.unsigned_abs(), MAX_HEIGHT));
        let mut sheet = Sheet {
            area: backend.into_drawing_area(),
            bottom: px(18.0),
        };
        let [title, description] = draw(&mut sheet)?;
        let height = sheet.bottom + px(16.0);
        drop(sheet);

        // plotters has no way to scale a picture, to describe it, or to slant a text.
        let body = drawn
            .split_once('\n')
            .and_then(|(_, body)| body.strip_suffix("</svg>\n"));
        let body = body.context("plotters wrote SVG of an unknown shape")?;
        let escaped = |text| HtmlEscape(&printable(text)).to_string();
        let stamp = stamp.map_or_else(String::new, |stamp| {
            format!(
                "<text transform=\"translate({} {}) rotate(-18)\" dy=\"0.35em\" \
                 text-anchor=\"middle\" font-family=\"{FAMILY}\" font-size=\"{}\" \
                 font-weight=\"bold\" fill=\"#B42318\" opacity=\"0.45\">{}</text>\n",
                WIDTH / 2,
                height / 2,
                WIDTH / 4,
                escaped(stamp),
            )
        });
        Ok(format!(
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{}\" height=\"{}\" \
             viewBox=\"0 0 {WIDTH} {height}\" role=\"img\" stroke-linejoin=\"round\">\n\
             <title>{}</title>\n<desc>{}</desc>\n\
             <rect width=\"100%\" height=\"100%\" fill=\"#FFFFFF\"/>\n{body}{stamp}</svg>\n",
            WIDTH / px(1.0),
            height / px(1.0),
            escaped(&title),
            escaped(&description),
        ))
    }

    pub(crate) fn skip(&mut self, pixels: f64) {
        self.bottom += px(pixels);
    }

    pub(crate) fn paragraph(&mut self, text: &str, font: Font) -> Result<()> {
        for line in font.wrapped(text, WIDTH - 2 * MARGIN, MAX_PARAGRAPH_LINES) {
            let middle = self.bottom + font.line_height() / 2;
            self.area
                .draw_text(&line, &font.style(HPos::Left), (MARGIN, middle))?;
            self.bottom += font.line_height();
        }
        Ok(())
    }

    /// Adds a plot that is at least `height` pixels high, with its labels in a column to its right.
    pub(crate) fn plot(
        &mut self,
        x: Axis,
        y: Axis,
        height: f64,
        mut labels: Vec<Label>,
    ) -> Result<Plot<'a>> {
        if !y.name.is_empty() {
            self.paragraph(&y.name, AXIS_NAME)?;
            self.skip(12.0);
        }
        let height = px(height).max(labels.iter().map(Label::height).sum());
        let right = WIDTH - MARGIN - GUTTER - labels.iter().map(Label::width).max().unwrap_or(0);
        let name = AXIS_NAME.shortened(&x.name, right - MARGIN);
        let plot = self.axes(x, y, (MARGIN, self.bottom), (right - MARGIN, height))?;
        self.bottom += height;

        let end = |label: &Label| plot.place(label.point);
        labels.sort_by_key(|label| end(label).1);
        let mut places: Vec<_> = labels
            .iter()
            .map(|label| (end(label).1, label.height()))
            .collect();
        spread(&mut places, self.bottom);
        for (label, (mut middle, _)) in labels.iter().zip(places) {
            let (x, y) = end(label);
            let leader = [(x, y), (right, y), (right + GUTTER - px(3.0), middle)];
            let faint = label.colour.mix(0.5).stroke_width(px(0.7).unsigned_abs());
            self.area.draw(&PathElement::new(leader, faint))?;
            for (text, font) in &label.lines {
                self.area
                    .draw_text(text, &font.style(HPos::Left), (right + GUTTER, middle))?;
                middle += font.line_height();
            }
        }

        let across = plot.axes.get_x_axis_pixel_range();
        let middle = (across.start.midpoint(across.end), self.bottom + px(40.0));
        self.area
            .draw_text(&name, &AXIS_NAME.style(HPos::Center), middle)?;
        self.skip(58.0);
        Ok(plot)
    }

    /// Adds small plots with the same axes, three in a row, each under its title.
    pub(crate) fn panels(&mut self, x: &Axis, y: &Axis, titles: &[Label]) -> Result<Vec<Plot<'a>>> {
        let (mut plots, width) = (Vec::new(), (WIDTH - 2 * MARGIN) / 3);
        for row in titles.chunks(3) {
            let top = self.bottom + px(6.0) + row.iter().map(Label::height).max().unwrap_or(0);
            for (place, title) in (0..).zip(row) {
                let corner = (MARGIN + place * width, top);
                let plot = self.axes(
                    x.clone(),
                    y.clone(),
                    corner,
                    (width - px(8.0), PANEL_HEIGHT),
                )?;
                let (left, mut middle) = (plot.axes.get_x_axis_pixel_range().start, top - px(12.0));
                for (text, font) in title.lines.iter().rev() {
                    self.area
                        .draw_text(text, &font.style(HPos::Left), (left, middle))?;
                    middle -= font.line_height();
                }
                plots.push(plot);
            }
            self.bottom = top + PANEL_HEIGHT + px(30.0);
        }
        Ok(plots)
    }

    /// Draws the grid and the ticks. `width` includes the texts of the y axis.
    fn axes(
        &self,
        mut x: Axis,
        mut y: Axis,
        corner: (i32, i32),
        (width, height): (i32, i32),
    ) -> Result<Plot<'a>> {
        for (_, text) in x.ticks.iter_mut().chain(&mut y.ticks) {
            *text = TICK.shortened(text, MAX_TICK_WIDTH);
        }
        let widest = y.ticks.iter().map(|(_, text)| TICK.width(text)).max();
        let (left, below) = (widest.unwrap_or(0) + 2 * TICK_LENGTH, px(28.0));
        // plotters would write the texts of close ticks over each other.
        let (scale, mut free_from) = (x.clone(), i32::MIN);
        x.ticks.retain(|(at, text)| {
            let (middle, half) = (scale.map(at, (0, width - left)), TICK.width(text) / 2);
            let fits = middle - half >= free_from;
            if fits {
                free_from = middle + half + TICK_LENGTH;
            }
            fits
        });
        let area = self.area.clone().shrink(corner, (width, height + below));
        let mut chart = ChartBuilder::on(&area)
            .x_label_area_size(below)
            .y_label_area_size(left)
            .build_cartesian_2d(x, y)?;
        chart
            .configure_mesh()
            .disable_x_mesh()
            .bold_line_style(GRID.style())
            .axis_style(Pen::new(MUTED, 0.6).style())
            .set_all_tick_mark_size(TICK_LENGTH)
            .label_style(TICK.style(HPos::Left))
            .draw()?;
        Ok(Plot::new(self.area.clone(), chart.as_coord_spec().clone()))
    }
}
