//! `chart`: says how to draw its input.

use super::{Body, Category, Operator};

pub static CHART: Operator = Operator {
    help: "Draws its input.",
    ..Operator::new("chart", "Chart", Category::Output, Body::Map(|_, _, rows| Ok(rows)))
};
