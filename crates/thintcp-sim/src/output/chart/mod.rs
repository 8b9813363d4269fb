//! Plots as SVG.

mod axis;

use plotters::coord::Shift;
use plotters::prelude::*;

pub use self::axis::Axis;
use self::axis::Ruler;
use super::table::printable;

const WIDTH: u32 = 720;
const PLOT_HEIGHT: u32 = 380;
const LEGEND_LINE: i32 = 20;
const FONT: &str = "sans-serif";

/// Okabe and Ito's colours, which stay distinct to colour-blind readers; grey stands in for their yellow.
const PALETTE: [RGBColor; Chart::COLOURS] = [
    RGBColor(0x00, 0x72, 0xb2),
    RGBColor(0xe6, 0x9f, 0x00),
    RGBColor(0x00, 0x9e, 0x73),
    RGBColor(0x00, 0x00, 0x00),
    RGBColor(0xd5, 0x5e, 0x00),
    RGBColor(0x56, 0xb4, 0xe9),
    RGBColor(0xcc, 0x79, 0xa7),
    RGBColor(0x99, 0x99, 0x99),
];

type Drawn = Result<(), DrawingAreaErrorKind<std::io::Error>>;
type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;
type Plot<'a> = DrawingArea<SVGBackend<'a>, Cartesian2d<Ruler, Ruler>>;

/// How a series is drawn.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Style {
    /// A line through the points.
    Line,
    /// A line that holds each value until the next.
    Steps,
    /// Broad, pale steps, which stay visible under another line.
    Band,
    /// A line with a dot and a whisker at each point.
    Curve,
    /// A bar with a whisker at each category, beside those of other series.
    Bars,
    /// Only each point's interval, as a thick stroke.
    Spans,
    /// A cross at each point.
    Crosses,
}

#[derive(Debug, Clone)]
struct Series {
    label: String,
    style: Style,
    colour: RGBColor,
    /// x, y, and how far y's interval reaches either way.
    points: Vec<(f64, f64, f64)>,
}

/// A plot with a title, two axes and a legend.
#[derive(Debug, Clone)]
pub struct Chart {
    title: String,
    x: Axis,
    y: Axis,
    series: Vec<Series>,
}

fn shorten(text: &str, room: usize) -> String {
    let text = printable(text);
    if text.chars().count() <= room {
        text
    } else {
        text.chars().take(room - 1).chain(['…']).collect()
    }
}

impl Chart {
    /// With more series than this, colours repeat.
    pub const COLOURS: usize = 8;

    /// An empty chart.
    pub fn new(title: impl Into<String>, x: Axis, y: Axis) -> Self {
        Self {
            title: title.into(),
            x,
            y,
            series: Vec::new(),
        }
    }

    /// The title.
    pub fn title(&self) -> &str {
        &self.title
    }

    /// Adds a series in the next colour. One without points stays out of the legend.
    pub fn add(&mut self, label: impl Into<String>, style: Style, points: &[(f64, f64)]) {
        let points: Vec<_> = points.iter().map(|&(x, y)| (x, y, 0.0)).collect();
        self.add_with_intervals(label, style, &points);
    }

    /// Like [`add`](Self::add); the third number is how far the interval around y reaches.
    pub fn add_with_intervals(
        &mut self,
        label: impl Into<String>,
        style: Style,
        points: &[(f64, f64, f64)],
    ) {
        let colour = PALETTE[self.series.len() % Self::COLOURS];
        self.series.push(Series {
            label: label.into(),
            style,
            colour,
            points: points.to_vec(),
        });
    }

    /// The chart as an `<svg>` element, which is also a file of its own.
    pub fn to_svg(&self) -> String {
        let shown: Vec<&Series> = self
            .series
            .iter()
            .filter(|series| !series.points.is_empty())
            .collect();
        let longest = shown
            .iter()
            .map(|series| series.label.chars().count())
            .max()
            .unwrap_or(0);
        let columns = (100 / (longest + 6)).clamp(1, 5);
        let height = PLOT_HEIGHT + shown.len().div_ceil(columns) as u32 * LEGEND_LINE as u32 + 6;

        let mut svg = String::new();
        let draw = |root: Area<'_>| {
            root.fill(&WHITE)?;
            let (plot, legend) = root.split_vertically(PLOT_HEIGHT);
            self.draw_plot(&plot)?;
            draw_legend(&legend, &shown, columns)?;
            root.present()
        };
        draw(SVGBackend::with_string(&mut svg, (WIDTH, height)).into_drawing_area())
            .expect("memory takes any write");
        svg
    }

    fn draw_plot(&self, area: &Area<'_>) -> Drawn {
        let points = || self.series.iter().flat_map(|series| &series.points);
        let x = self.x.ruler(points().map(|&(x, ..)| x));
        let y = self
            .y
            .ruler(points().flat_map(|&(_, y, reach)| [y - reach, y + reach]));
        let mut chart = ChartBuilder::on(area)
            .caption(shorten(&self.title, 76), (FONT, 19))
            .margin(10)
            .margin_right(24)
            .x_label_area_size(44)
            .y_label_area_size(76)
            .build_cartesian_2d(x, y)?;
        chart
            .configure_mesh()
            .x_desc(printable(&self.x.title))
            .y_desc(printable(&self.y.title))
            .label_style((FONT, 15))
            .axis_desc_style((FONT, 16))
            .bold_line_style(RGBColor(0xe4, 0xe4, 0xe4))
            .draw()?;
        let mut order: Vec<usize> = (0..self.series.len()).collect();
        order.sort_by_key(|&index| self.series[index].style != Style::Band);
        order
            .into_iter()
            .try_for_each(|index| self.draw_series(chart.plotting_area(), index))
    }

    fn draw_series(&self, plot: &Plot<'_>, index: usize) -> Drawn {
        let Series {
            style,
            colour,
            ref points,
            ..
        } = self.series[index];
        let bar_width = 0.8 / self.series.len() as f64;
        let shift = if style == Style::Bars {
            bar_width * (index as f64 + 0.5) - 0.4
        } else {
            0.0
        };
        let at = |x: f64, y: f64| (self.x.place(x) + shift, self.y.place(y));
        let centres = || points.iter().map(|&(x, y, _)| at(x, y));

        match style {
            Style::Line | Style::Curve => {
                let width = if points.len() > 400 { 1 } else { 2 };
                plot.draw(&PathElement::new(
                    centres().collect::<Vec<_>>(),
                    colour.stroke_width(width),
                ))?;
            }
            Style::Steps | Style::Band => {
                let pen = if style == Style::Band {
                    colour.mix(0.6).stroke_width(5)
                } else {
                    colour.into()
                };
                let corners = centres()
                    .zip(centres().skip(1))
                    .flat_map(|(from, to)| [from, (to.0, from.1), to]);
                plot.draw(&PathElement::new(corners.collect::<Vec<_>>(), pen))?;
            }
            Style::Bars | Style::Spans | Style::Crosses => {}
        }
        for &(x, y, reach) in points {
            let (centre, interval) = (at(x, y), [at(x, y - reach), at(x, y + reach)]);
            match style {
                Style::Line | Style::Steps | Style::Band => {}
                Style::Curve => {
                    plot.draw(&PathElement::new(interval, colour))?;
                    plot.draw(&Circle::new(centre, 3, colour.filled()))?;
                }
                Style::Bars => {
                    let corners = [
                        (centre.0 - 0.45 * bar_width, 0.0),
                        (centre.0 + 0.45 * bar_width, centre.1),
                    ];
                    plot.draw(&Rectangle::new(corners, colour.filled()))?;
                    plot.draw(&PathElement::new(interval, RGBColor(0x55, 0x55, 0x55)))?;
                }
                Style::Spans => {
                    // The dot keeps a span visible when it is less than a pixel long.
                    plot.draw(&PathElement::new(interval, colour.stroke_width(3)))?;
                    plot.draw(&Circle::new(centre, 1.5, colour.filled()))?;
                }
                Style::Crosses => plot.draw(&Cross::new(centre, 5, colour.stroke_width(2)))?,
            }
        }
        Ok(())
    }
}

fn draw_legend(area: &Area<'_>, shown: &[&Series], columns: usize) -> Drawn {
    for (index, series) in shown.iter().enumerate() {
        let x = 60 + (index % columns * (WIDTH as usize - 60) / columns) as i32;
        let y = LEGEND_LINE / 2 + (index / columns) as i32 * LEGEND_LINE;
        match series.style {
            Style::Crosses => {
                area.draw(&Cross::new((x + 9, y), 5, series.colour.stroke_width(2)))?
            }
            _ => area.draw(&PathElement::new(
                [(x, y), (x + 18, y)],
                series.colour.stroke_width(4),
            ))?,
        }
        area.draw(&Text::new(
            shorten(&series.label, 94),
            (x + 24, y - 5),
            (FONT, 15),
        ))?;
    }
    Ok(())
}
