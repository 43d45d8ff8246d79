//! `chart`: says how to draw its input, and passes it on.

mod chosen;
mod columns;
mod ranking;

pub use chosen::{as_chosen, suggested};
pub use ranking::Order;

use super::{Body, Builder, Category, Kind, Operator, Relation, Setting, Settings};
use crate::data::Result;

const KINDS: Kind = Kind::Choice(&["auto", "line", "area", "bar", "histogram", "scatter", "heatmap"]);

pub static CHART: Operator = Operator {
    icon: Some("CHART_BAR"),
    help: "Draws its input. With nothing set, an analysis gets its own chart, and any other table is drawn as its first \
           field against its numbers.",
    settings: &[
        Setting::new("kind", "Kind", KINDS, "How to draw the rows.").or("auto"),
        Setting::new("x", "Along", Kind::Field, "The field along the axis, or of a heat map's columns."),
        Setting::new(
            "y",
            "Values",
            Kind::List(&Kind::Field),
            "Fields of numbers. With `x` and none of these, rows are counted.",
        ),
        Setting::new("by", "Series", Kind::Field, "Gives a series, or a row of a heat map, for each of its values."),
        Setting::new("stacked", "Stack the bars", Kind::Flag, "Puts the bars of several series on top of each other."),
        Setting::new("title", "Title", Kind::Text, "Replaces the title that is made from the fields."),
    ],
    ..Operator::new("chart", "Chart", Category::Output, Body::Map(expand))
};

/// The fields that it names are listed, so that a role or a virtual field reaches whoever draws.
fn expand(_: &mut Builder, settings: &Settings, mut rows: Relation) -> Result<Relation> {
    for key in ["x", "y", "by"] {
        for mut field in settings.each(key, |name| rows.schema.resolve(name))? {
            field.listed = true;
            rows.schema.set(field);
        }
    }
    Ok(rows)
}
