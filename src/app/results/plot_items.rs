//! A plot's lines, areas, bars and dots, as egui_plot's items.

use egui::Stroke;
use egui_plot::{Bar, BarChart, FilledArea, Line, LineStyle, PlotUi, Points};

use super::paint::color;
use crate::chart::{Item, Plotted};

/// The chart finds what is under the pointer itself, so no item takes the hover.
pub fn add(plot: &mut PlotUi, Plotted { axes, items }: &Plotted) {
    let placed = |points: &[[f64; 2]]| -> Vec<[f64; 2]> {
        points.iter().map(|&[x, y]| if axes.is_turned { [y, x] } else { [x, y] }).collect()
    };
    for item in items {
        match item {
            Item::Line { points, color: rgba, width, is_dashed } => {
                let style = if *is_dashed { LineStyle::Dashed { length: 4.0 } } else { LineStyle::Solid };
                plot.line(
                    Line::new("", placed(points)).color(color(*rgba)).width(*width).style(style).allow_hover(false),
                );
            }
            Item::Band { spans, fill } => {
                let xs = Vec::from_iter(spans.iter().map(|(x, _)| *x));
                let [lower, upper] = [0, 1].map(|end| Vec::from_iter(spans.iter().map(|(_, y)| y[end])));
                plot.add(FilledArea::new("", &xs, &lower, &upper).fill_color(color(*fill)).allow_hover(false));
            }
            Item::Bars { bars, fill } => {
                let bar = |&[[start, end], [base, tip]]: &[[f64; 2]; 2]| {
                    let bar = Bar::new(start.midpoint(end), tip - base).base_offset(base).width(end - start);
                    bar.fill(color(*fill)).stroke(Stroke::NONE)
                };
                let chart = BarChart::new("", bars.iter().map(bar).collect()).allow_hover(false);
                plot.bar_chart(if axes.is_turned { chart.horizontal() } else { chart });
            }
            Item::Dots { points, radius, fill } => {
                plot.points(Points::new("", placed(points)).radius(*radius).color(color(*fill)).allow_hover(false));
            }
        }
    }
}
