//! Draws series of estimates with intervals as SVG.

use askama::Template;
use itertools::Itertools;

use super::room::{self, Area, Position};
use super::scale::Scale;
use crate::report::table::{one_line, shortened};
use crate::scoring::stats::Interval;

const WIDTH: f64 = 460.0;
const LEFT: f64 = 56.0;
const RIGHT: f64 = 436.0;
const TOP: f64 = 44.0;
const BOTTOM: f64 = 264.0;
const LEGEND_TOP: f64 = 324.0;
const LEGEND_LINE: f64 = 20.0;
/// About right for the labels' font.
const CHARACTER_WIDTH: f64 = 7.2;
/// The styles that the template defines.
const STYLES: usize = 6;
const MOST_NAME_CHARACTERS: usize = 24;

pub struct Chart {
    pub title: &'static str,
    pub x: Scale,
    pub x_label: String,
    pub y: Scale,
    pub y_label: &'static str,
    pub series: Vec<Series>,
    pub shape: Shape,
    pub crossovers: Vec<Marker>,
    pub margin: Option<f64>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Shape {
    /// Lines, with intervals as bands.
    Banded,
    /// Lines, with intervals as whiskers.
    Joined,
    /// Whiskers, side by side where series share a value.
    Apart,
    /// One point for each series, with its name beside it.
    Named,
}

pub struct Series {
    pub name: String,
    /// The index of its arm, so that an arm looks the same in every plot.
    pub style: usize,
    pub estimates: Vec<Estimate>,
}

pub struct Estimate {
    pub x: f64,
    pub y: f64,
    pub interval: Interval,
    pub tooltip: String,
}

pub struct Marker {
    pub style: usize,
    pub x: f64,
    /// `None` reaches the end of the axis.
    pub low: Option<f64>,
    pub high: Option<f64>,
    pub label: String,
}

#[derive(Template)]
#[template(path = "plot.svg")]
struct Drawing<'a> {
    chart: &'a Chart,
    height: f64,
    x_ticks: Vec<Label>,
    y_ticks: Vec<Label>,
    legend: Vec<Label>,
    names: Vec<DrawnName>,
    series: Vec<DrawnSeries>,
    crossovers: Vec<DrawnMarker>,
    margin: Option<f64>,
}

struct Label {
    x: f64,
    y: f64,
    text: String,
    style: usize,
}

struct DrawnSeries {
    style: usize,
    /// Each is SVG path data, perhaps empty.
    band: String,
    line: String,
    whiskers: String,
    line_width: f64,
    dots: Vec<Label>,
}

struct DrawnName {
    label: Label,
    anchor: &'static str,
    /// SVG path data, from the point to its name.
    leader: String,
}

struct DrawnMarker {
    label: Label,
    low: f64,
    high: f64,
    anchor: &'static str,
}

impl Chart {
    pub fn to_svg(&self) -> askama::Result<String> {
        let room = ((RIGHT - LEFT) / self.x.ticks.len().max(1) as f64 / CHARACTER_WIDTH) as usize;
        let x_ticks = (self.x.ticks.iter()).map(|(value, text)| {
            label(
                self.across(*value),
                BOTTOM,
                &shortened(text, room.max(8)),
                0,
            )
        });
        let y_ticks =
            (self.y.ticks.iter()).map(|(value, text)| label(LEFT, self.up(*value), text, 0));
        let (legend, exact) = (self.legend(), self.positions());
        let positions = room::side_by_side(&exact);
        let series = (positions.iter().enumerate())
            .map(|(index, marks)| self.draw(index, marks, room::line_width(&exact, index)));
        let drawing = Drawing {
            chart: self,
            height: legend.last().map_or(LEGEND_TOP, |last| last.y) + 16.0,
            x_ticks: x_ticks.collect(),
            y_ticks: y_ticks.collect(),
            legend,
            names: self.names(&positions),
            series: series.collect(),
            crossovers: (0..self.crossovers.len())
                .map(|index| self.mark(index))
                .collect(),
            margin: self.margin.map(|margin| self.up(margin)),
        };
        Ok(drawing.render()? + "\n")
    }

    fn across(&self, value: f64) -> f64 {
        tenths(LEFT + self.x.share(value) * (RIGHT - LEFT))
    }

    fn up(&self, value: f64) -> f64 {
        tenths(BOTTOM - self.y.share(value) * (BOTTOM - TOP))
    }

    fn positions(&self) -> Vec<Vec<Position>> {
        let of_series = |(index, series): (usize, &Series)| {
            let offset = match self.shape {
                Shape::Apart => (index as f64 - (self.series.len() - 1) as f64 / 2.0) * 10.0,
                Shape::Banded | Shape::Joined | Shape::Named => 0.0,
            };
            (series.estimates.iter())
                .map(|it| (self.across(it.x) + offset, self.up(it.y)))
                .collect()
        };
        self.series.iter().enumerate().map(of_series).collect()
    }

    fn draw(&self, index: usize, marks: &[Position], line_width: f64) -> DrawnSeries {
        let Series {
            style, estimates, ..
        } = &self.series[index];
        let placed = || (marks.iter().map(|mark| tenths(mark.0))).zip(estimates);
        let at = |x: f64, y| format!("{x} {}", self.up(y));
        let mut drawn = DrawnSeries {
            style: style % STYLES,
            band: String::new(),
            line: String::new(),
            whiskers: String::new(),
            line_width,
            dots: placed()
                .map(|(x, it)| label(x, self.up(it.y), &it.tooltip, *style))
                .collect(),
        };
        if self.shape != Shape::Apart && estimates.len() > 1 {
            drawn.line = format!("M{}", placed().map(|(x, it)| at(x, it.y)).join("L"));
        }
        if self.shape == Shape::Banded && estimates.len() > 1 {
            let upper = placed().map(|(x, it)| at(x, it.interval.high));
            let lower = placed().rev().map(|(x, it)| at(x, it.interval.low));
            drawn.band = format!("M{}Z", upper.chain(lower).join("L"));
        } else {
            drawn.whiskers = placed()
                .map(|(x, it)| format!("M{}L{}", at(x, it.interval.low), at(x, it.interval.high)))
                .collect();
        }
        drawn
    }

    fn names(&self, positions: &[Vec<Position>]) -> Vec<DrawnName> {
        if self.shape != Shape::Named {
            return Vec::new();
        }
        let name = |series: &Series| shortened(&series.name, MOST_NAME_CHARACTERS);
        let marks = (self.series.iter().zip(positions))
            .map(|(it, marks)| (marks[0], name(it).chars().count() as f64 * CHARACTER_WIDTH))
            .collect_vec();
        let frame = Area {
            left: LEFT,
            top: TOP - 10.0,
            right: WIDTH,
            bottom: BOTTOM,
        };
        let placed = itertools::izip!(&self.series, &marks, room::label_places(&marks, frame));
        let drawn = placed.map(|(series, &((x, y), width), (middle, level))| {
            let (edge, anchor) = match middle > x {
                true => (middle - width / 2.0, "start"),
                false => (middle + width / 2.0, "end"),
            };
            let [x, edge, level] = [x, edge, level].map(tenths);
            DrawnName {
                label: label(edge, level, &name(series), series.style),
                anchor,
                leader: format!("M{x} {y}L{edge} {level}"),
            }
        });
        drawn.collect()
    }

    fn mark(&self, index: usize) -> DrawnMarker {
        let marker = &self.crossovers[index];
        let (x, y) = (self.across(marker.x), BOTTOM - 10.0 - 22.0 * index as f64);
        DrawnMarker {
            label: label(x, y, &shortened(&marker.label, 34), marker.style),
            low: marker.low.map_or(LEFT, |low| self.across(low)),
            high: marker.high.map_or(RIGHT, |high| self.across(high)),
            anchor: match 3.0 * (x - LEFT) / (RIGHT - LEFT) {
                ..1.0 => "start",
                2.0.. => "end",
                _ => "middle",
            },
        }
    }

    fn legend(&self) -> Vec<Label> {
        if self.shape == Shape::Named {
            return Vec::new();
        }
        let (mut x, mut y) = (LEFT, LEGEND_TOP);
        let entries = self.series.iter().map(|series| {
            let name = shortened(&series.name, 40);
            let width = name.chars().count() as f64 * CHARACTER_WIDTH + 30.0;
            if x + width > WIDTH && x > LEFT {
                (x, y) = (LEFT, y + LEGEND_LINE);
            }
            let entry = label(tenths(x), y, &name, series.style);
            x += width;
            entry
        });
        entries.collect()
    }
}

fn label(x: f64, y: f64, text: &str, style: usize) -> Label {
    Label {
        x,
        y,
        text: one_line(text),
        style: style % STYLES,
    }
}

fn tenths(value: f64) -> f64 {
    (value * 10.0).round() / 10.0
}
