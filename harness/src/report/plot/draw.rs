//! Draws a plot as SVG.

use std::f64::consts::TAU;
use std::sync::LazyLock;

use anyhow::{Result, ensure};
use plotters::coord::Shift;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::layout::{At, FONT, GRAIN, KEY, Key, LINE, Layout, MARGIN, SMALL, TEXT, TIGHT_LINE, font, width};
use super::{Place, Plot, Point, Style, points};

/// Okabe and Ito's palette without its yellow, ordered so that neighbours differ in lightness.
const COLOURS: [RGBColor; 7] = [
    RGBColor(0, 114, 178),
    RGBColor(230, 159, 0),
    RGBColor(0, 0, 0),
    RGBColor(86, 180, 233),
    RGBColor(213, 94, 0),
    RGBColor(204, 121, 167),
    RGBColor(0, 158, 115),
];
const INK: RGBColor = RGBColor(40, 40, 40);
const GREY: RGBColor = RGBColor(110, 110, 110);
const GRID: RGBColor = RGBColor(228, 228, 228);
const LANE: RGBColor = RGBColor(242, 242, 242);

/// Markers as regular polygons: corners, rotation in turns, and the radius that gives them all a like weight.
const SHAPES: [(u32, f64, f64); 6] =
    [(16, 0.0, 2.6), (4, 0.125, 3.2), (3, 0.0, 3.5), (4, 0.0, 3.3), (3, 0.5, 3.5), (3, 0.25, 3.5)];
/// Reference lines as the lengths of dash and gap.
const DASHES: [(f64, f64); 4] = [(4.0, 2.5), (1.0, 2.0), (9.0, 3.0), (2.0, 5.0)];

/// The layout is made in units of this many points, which gives its text the size of a footnote's.
const SCALE: f64 = 0.8;

/// `looks` numbers each series' colour and marker.
pub fn svg(plot: &Plot, title: Option<&str>, looks: &[usize], page_width: f64) -> Result<String> {
    static HAS_FONT: LazyLock<bool> =
        LazyLock::new(|| plotters::style::register_font(FONT, FontStyle::Normal, dejavu::sans::regular()).is_ok());
    ensure!(*HAS_FONT, "cannot load the bundled font");

    let layout = Layout::new(plot, title, page_width / SCALE);
    let (width, height) = layout.size;
    let grains = ((width * GRAIN) as u32, (height * GRAIN) as u32);
    let mut text = String::new();
    let area = SVGBackend::with_string(&mut text, grains).into_drawing_area();
    area.fill(&WHITE)?;
    let canvas = Canvas { area, plot, looks, layout };
    canvas.frame()?;
    canvas.data()?;
    canvas.captions()?;
    canvas.area.present()?;
    drop(canvas);
    let size_in_grains = format!(r#"width="{}" height="{}""#, grains.0, grains.1);
    let size_in_points = format!(r#"width="{:.1}pt" height="{:.1}pt""#, width * SCALE, height * SCALE);
    Ok(text.replacen(&size_in_grains, &size_in_points, 1))
}

struct Canvas<'a> {
    area: DrawingArea<SVGBackend<'a>, Shift>,
    plot: &'a Plot,
    looks: &'a [usize],
    layout: Layout,
}

fn grains((x, y): At) -> (i32, i32) {
    ((x * GRAIN).round() as i32, (y * GRAIN).round() as i32)
}

fn stroke(colour: impl Color, width: f64) -> ShapeStyle {
    colour.stroke_width((width * GRAIN) as u32)
}

fn colour(look: usize) -> RGBColor {
    COLOURS[look % COLOURS.len()]
}

/// A paler colour. Nothing is transparent, since some publishers refuse that and it makes a PDF's bytes vary.
fn tint(RGBColor(red, green, blue): RGBColor) -> RGBColor {
    let [red, green, blue] = [red, green, blue].map(|part| u8::MAX - (u8::MAX - part) / 2);
    RGBColor(red, green, blue)
}

impl Canvas<'_> {
    /// The place on the page of a position on each axis.
    fn at(&self, x: f64, y: f64) -> At {
        (self.layout.corner.0 + x * self.layout.frame.0, self.layout.corner.1 + (1.0 - y) * self.layout.frame.1)
    }

    fn place(&self, point: &Point) -> At {
        self.at(self.plot.x.locate(point.x), self.plot.y.locate(point.y))
    }

    fn line(&self, path: &[At], style: ShapeStyle) -> Result<()> {
        Ok(self.area.draw(&PathElement::new(path.iter().copied().map(grains).collect::<Vec<_>>(), style))?)
    }

    fn rectangle(&self, corners: [At; 2], style: ShapeStyle) -> Result<()> {
        Ok(self.area.draw(&Rectangle::new(corners.map(grains), style))?)
    }

    fn text(&self, text: &str, at: At, style: TextStyle, anchor: HPos) -> Result<()> {
        Ok(self.area.draw_text(text, &style.pos(Pos::new(anchor, VPos::Center)), grains(at))?)
    }

    fn marker(&self, look: usize, (x, y): At, scale: f64) -> Result<()> {
        let (corners, rotation, radius) = SHAPES[look % SHAPES.len()];
        let corner = |index: u32| {
            let angle = TAU * (f64::from(index) / f64::from(corners) + rotation);
            (x + scale * radius * angle.sin(), y - scale * radius * angle.cos())
        };
        // Once the shapes are used up they come again hollow, so that no series is told apart by colour alone.
        if look / SHAPES.len() % 2 == 1 {
            return self.line(&(0..corners + 2).map(corner).collect::<Vec<_>>(), stroke(colour(look), 0.9));
        }
        let outline: Vec<_> = (0..corners).map(corner).map(grains).collect();
        Ok(self.area.draw(&Polygon::new(outline, colour(look)))?)
    }

    fn ring(&self, at: At, scale: f64) -> Result<()> {
        Ok(self.area.draw(&Circle::new(grains(at), (4.6 * scale * GRAIN) as i32, stroke(INK, 0.5)))?)
    }

    fn dashed(&self, guide: usize, path: &[At]) -> Result<()> {
        let (dash, gap) = DASHES[guide % DASHES.len()];
        let (mut travelled, mut piece) = (0.0, Vec::new());
        for step in path.array_windows::<2>() {
            let (dx, dy) = (step[1].0 - step[0].0, step[1].1 - step[0].1);
            let parts = (dx.hypot(dy) * 4.0).ceil().max(1.0);
            for part in 0..parts as u32 {
                let share = f64::from(part) / parts;
                if travelled % (dash + gap) <= dash {
                    piece.truncate(1);
                    piece.push((step[0].0 + share * dx, step[0].1 + share * dy));
                } else if !piece.is_empty() {
                    self.line(&std::mem::take(&mut piece), stroke(GREY, 0.9))?;
                }
                travelled += dx.hypot(dy) / parts;
            }
        }
        if piece.is_empty() { Ok(()) } else { self.line(&piece, stroke(GREY, 0.9)) }
    }

    fn frame(&self) -> Result<()> {
        let Plot { x, y, style, .. } = self.plot;
        for (from, to) in [(0.0, x.extent.0), (x.extent.1, 1.0)] {
            self.rectangle([self.at(from, 1.0), self.at(to, 0.0)], LANE.filled())?;
        }
        for (from, to) in [(0.0, y.extent.0), (y.extent.1, 1.0)] {
            self.rectangle([self.at(0.0, to), self.at(1.0, from)], LANE.filled())?;
        }
        // From the far end, so that it is a number and never a lane that gives way when two labels would touch.
        let mut free = f64::INFINITY;
        for (position, label) in x.ticks.iter().rev() {
            let (top, bottom) = (self.at(*position, 1.0), self.at(*position, 0.0));
            self.line(&[top, bottom], stroke(GRID, 0.5))?;
            self.line(&[bottom, (bottom.0, bottom.1 + 3.0)], stroke(INK, 0.5))?;
            let half = width(label, TEXT) / 2.0;
            if bottom.0 + half < free {
                free = bottom.0 - half - 3.0;
                for height in [bottom.1 + 10.0].into_iter().chain(self.layout.tall.then_some(top.1 - 7.0)) {
                    self.text(label, (bottom.0, height), font(TEXT).color(&INK), HPos::Center)?;
                }
            }
        }
        let mut last = f64::INFINITY;
        for ((position, _), label) in y.ticks.iter().zip(&self.layout.y_labels).rev() {
            let left = self.at(0.0, *position);
            if !matches!(style, Style::Bars(_)) {
                self.line(&[left, self.at(1.0, *position)], stroke(GRID, 0.5))?;
            }
            self.line(&[left, (left.0 - 3.0, left.1)], stroke(INK, 0.5))?;
            if (left.1 - last).abs() > TEXT {
                last = left.1;
                for (index, line) in label.iter().enumerate() {
                    let offset = TIGHT_LINE * (index as f64 - (label.len() - 1) as f64 / 2.0);
                    self.text(line, (left.0 - 5.0, left.1 + offset), font(TEXT).color(&INK), HPos::Right)?;
                }
            }
        }
        let border = [(0.0, 0.0), (0.0, 1.0), (1.0, 1.0), (1.0, 0.0), (0.0, 0.0)].map(|(x, y)| self.at(x, y));
        self.line(&border, stroke(INK, 0.625))
    }

    fn data(&self) -> Result<()> {
        const MOST_MARKERS_ON_A_LINE: usize = 25;
        let plot = self.plot;
        for (index, guide) in plot.guides.iter().enumerate() {
            for stretch in guide.path.split(|position| position.1.is_nan()) {
                self.dashed(index, &stretch.iter().map(|&(x, y)| self.at(x, y)).collect::<Vec<_>>())?;
            }
        }
        let scale = if plot.style == Style::Dots && points(&plot.series).count() > 150 { 0.75 } else { 1.0 };
        for (&look, (_, points)) in self.looks.iter().zip(&plot.series) {
            let mut stride = 1;
            match plot.style {
                Style::Dots => {}
                Style::Lines => {
                    let path: Vec<At> = points.iter().map(|point| self.place(point)).collect();
                    self.line(&path, stroke(colour(look), 1.125))?;
                    stride = points.len().div_ceil(MOST_MARKERS_ON_A_LINE).max(1);
                }
                Style::Bars(thickness) => {
                    for point in points.iter().filter(|point| matches!(point.x, Place::At(_))) {
                        let (start, (end, y)) = (self.at(plot.x.position(0.0), 0.0).0, self.place(point));
                        let half = thickness / 2.0 - 0.4;
                        let corners = [(start.min(end), y - half), (start.max(end), y + half)];
                        self.rectangle(corners, tint(colour(look)).filled())?;
                    }
                }
            }
            for point in points.iter().rev().step_by(stride) {
                self.error_bars(look, point)?;
                self.marker(look, self.place(point), scale)?;
                if point.ringed {
                    self.ring(self.place(point), scale)?;
                }
            }
        }
        Ok(())
    }

    fn error_bars(&self, look: usize, point: &Point) -> Result<()> {
        const CAP: f64 = 1.5;
        let Plot { x, y, .. } = self.plot;
        let ends = |place: Place, at: &dyn Fn(f64) -> At| match place {
            Place::At(interval) => Some([at(interval.low), at(interval.high)]),
            Place::Lane(_) => None,
        };
        let across = ends(point.x, &|value| self.at(x.position(value), y.locate(point.y)));
        let upright = ends(point.y, &|value| self.at(x.locate(point.x), y.position(value)));
        for (ends, (dx, dy)) in [(across, (0.0, CAP)), (upright, (CAP, 0.0))] {
            // A bar that the marker would hide is not worth its bytes.
            if let Some([a, b]) = ends.filter(|[a, b]| (a.0 - b.0).hypot(a.1 - b.1) > 3.0) {
                let cap = |(x, y): At| [(x, y), (x - dx, y - dy), (x + dx, y + dy), (x, y)];
                self.line(&[cap(a), cap(b)].concat(), stroke(colour(look), 0.5))?;
            }
        }
        Ok(())
    }

    fn captions(&self) -> Result<()> {
        let layout = &self.layout;
        let (middle, bottom) = (self.at(0.5, 0.5), self.at(0.0, 0.0));
        let row = |index: usize| LINE * (index as f64 + 0.5);
        for (index, line) in layout.title.iter().enumerate() {
            self.text(
                line,
                (layout.size.0 / 2.0, MARGIN - 2.0 + row(index)),
                font(TEXT + 1.0).color(&BLACK),
                HPos::Center,
            )?;
        }
        for (index, line) in layout.x_title.iter().enumerate() {
            let centre = middle.0.min(layout.size.0 - width(line, TEXT) / 2.0 - 2.0);
            self.text(line, (centre, bottom.1 + 17.0 + row(index)), font(TEXT).color(&BLACK), HPos::Center)?;
        }
        for (index, line) in layout.y_title.iter().enumerate() {
            let style = font(TEXT).transform(FontTransform::Rotate270).color(&BLACK);
            self.text(line, (MARGIN + row(index), middle.1), style, HPos::Center)?;
        }
        for (index, line) in layout.notes.iter().enumerate() {
            let height = bottom.1 + 18.0 + row(layout.x_title.len()) + (SMALL + 3.0) * index as f64;
            self.text(line, (MARGIN, height), font(SMALL).color(&GREY), HPos::Left)?;
        }
        for &(key, ref name, (x, y)) in &layout.legend {
            let (sample, centre) = ([(x, y), (x + KEY - 4.0, y)], (x + KEY / 2.0 - 2.0, y));
            match key {
                Key::Series(index) => {
                    let look = self.looks[index];
                    if self.plot.style == Style::Lines {
                        self.line(&sample, stroke(colour(look), 1.125))?;
                    }
                    self.marker(look, centre, 1.0)?;
                }
                Key::Guide(index) => self.dashed(index, &sample)?,
                Key::Ring => self.ring(centre, 1.0)?,
            }
            self.text(name, (x + KEY, y), font(TEXT).color(&INK), HPos::Left)?;
        }
        Ok(())
    }
}
