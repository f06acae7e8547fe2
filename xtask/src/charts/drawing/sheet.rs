//! A sheet that grows downwards as it is drawn on, and becomes SVG.

use anyhow::{Context, Result};
use minijinja::HtmlEscape;
use plotters::coord::Shift;
use plotters::element::DashedPathElement;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::text::{Font, printable};

pub(crate) const WIDTH: f64 = 800.0;
pub(crate) const MARGIN: f64 = 24.0;
pub(crate) const INK: RGBColor = RGBColor(0x1f, 0x23, 0x28);
pub(crate) const MUTED: RGBColor = RGBColor(0x59, 0x61, 0x6b);
pub(crate) const FAINT: RGBColor = RGBColor(0xe4, 0xe7, 0xeb);
pub(crate) const WARNING: RGBColor = RGBColor(0xb4, 0x23, 0x18);

/// Units to the pixel. plotters rounds to whole units, and whole pixels make slopes wobble.
const GRAIN: f64 = 10.0;
/// plotters divides each font size by this.
const FONT_SCALE: f64 = 1.24;
const FAMILY: &str = "Helvetica, Arial, sans-serif";
const MOST_PARAGRAPH_LINES: usize = 3;

/// Pixels from the left and from the top.
pub(crate) type Spot = (f64, f64);

#[derive(Clone, Copy)]
pub(crate) struct Pen {
    pub colour: RGBColor,
    pub width: f64,
    pub is_dashed: bool,
}

impl Pen {
    pub(crate) const fn new(colour: RGBColor, width: f64) -> Self {
        Self {
            colour,
            width,
            is_dashed: false,
        }
    }

    pub(crate) const fn dashed(self) -> Self {
        Self {
            is_dashed: true,
            ..self
        }
    }
}

enum Shape {
    Line(Vec<Spot>, Pen),
    Area(Vec<Spot>, RGBAColor),
    Dot(Spot, f64, RGBColor),
    Text(String, Spot, HPos, Font),
}

#[derive(Default)]
pub(crate) struct Sheet {
    shapes: Vec<Shape>,
    /// Where the next paragraph or plot begins.
    pub bottom: f64,
}

impl Sheet {
    pub(crate) fn line(&mut self, spots: impl Into<Vec<Spot>>, pen: Pen) {
        self.shapes.push(Shape::Line(spots.into(), pen));
    }

    pub(crate) fn area(&mut self, outline: impl Into<Vec<Spot>>, colour: RGBColor, opacity: f64) {
        self.shapes
            .push(Shape::Area(outline.into(), colour.mix(opacity)));
    }

    pub(crate) fn dot(&mut self, spot: Spot, radius: f64, colour: RGBColor) {
        self.shapes.push(Shape::Dot(spot, radius, colour));
    }

    /// `spot` is halfway up the letters.
    pub(crate) fn text(&mut self, text: &str, spot: Spot, side: HPos, font: Font) {
        self.shapes
            .push(Shape::Text(printable(text), spot, side, font));
    }

    pub(crate) fn paragraph(&mut self, text: &str, font: Font) {
        for line in font.wrapped(text, WIDTH - 2.0 * MARGIN, MOST_PARAGRAPH_LINES) {
            let middle = self.bottom + font.line_height() / 2.0;
            self.text(&line, (MARGIN, middle), HPos::Left, font);
            self.bottom += font.line_height();
        }
    }

    /// `stamp` is written across everything else.
    pub(crate) fn into_svg(
        self,
        title: &str,
        description: &str,
        stamp: Option<&str>,
    ) -> Result<String> {
        let height = self.bottom.ceil();
        let (across, down) = units((WIDTH, height));
        let mut drawn = String::new();
        {
            let size = (across.unsigned_abs(), down.unsigned_abs());
            let area = SVGBackend::with_string(&mut drawn, size).into_drawing_area();
            area.fill(&WHITE)?;
            self.shapes
                .into_iter()
                .try_for_each(|shape| draw(&area, shape))?;
            area.present()?;
        }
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
                across / 2,
                down / 2,
                across / 4,
                escaped(stamp),
            )
        });
        Ok(format!(
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{WIDTH}\" height=\"{height}\" \
             viewBox=\"0 0 {across} {down}\" role=\"img\" stroke-linejoin=\"round\">\n\
             <title>{}</title>\n<desc>{}</desc>\n{body}{stamp}</svg>\n",
            escaped(title),
            escaped(description),
        ))
    }
}

fn draw(area: &DrawingArea<SVGBackend, Shift>, shape: Shape) -> Result<()> {
    let path = |spots: Vec<Spot>| Vec::from_iter(spots.into_iter().map(units));
    let length = |pixels: f64| (pixels * GRAIN).round() as u32;
    match shape {
        Shape::Line(spots, pen) => {
            let style = pen.colour.stroke_width(length(pen.width));
            match pen.is_dashed {
                true => area.draw(&DashedPathElement::new(
                    path(spots),
                    length(6.0),
                    length(4.0),
                    style,
                )),
                false => area.draw(&PathElement::new(path(spots), style)),
            }
        }
        Shape::Area(outline, colour) => area.draw(&Polygon::new(path(outline), colour)),
        Shape::Dot(spot, radius, colour) => {
            area.draw(&Circle::new(units(spot), length(radius), colour.filled()))
        }
        Shape::Text(text, spot, side, font) => {
            let weight = if font.is_bold {
                FontStyle::Bold
            } else {
                FontStyle::Normal
            };
            let face = FontDesc::new(FAMILY.into(), font.size * GRAIN * FONT_SCALE, weight);
            let style = face.color(&font.colour).pos(Pos::new(side, VPos::Center));
            area.draw_text(&text, &style, units(spot))
        }
    }?;
    Ok(())
}

fn units((x, y): Spot) -> (i32, i32) {
    ((x * GRAIN).round() as i32, (y * GRAIN).round() as i32)
}
