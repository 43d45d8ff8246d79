//! What a chart of named values draws, in what order, and what it says of the rest.

use super::tests::Bench;
use crate::chart::figure::Style;
use crate::chart::{Palette, Scale, Viewport};
use crate::graph::Cell;

/// Sixty names, whose sizes rise as the alphabet goes on.
fn sizes() -> String {
    (0..60).fold("name,size\n".into(), |csv, number| format!("{csv}n{number:02},{}\n", number + 1))
}

fn names(bench: &Bench) -> Vec<String> {
    let Scale::Categories(names) = bench.plot(0).x else { panic!("the bars have no names") };
    names
}

#[test]
fn named_values_are_ranked_and_the_smallest_are_left_out() {
    let bench =
        Bench::new(&sizes(), Cell::new("", "aggregate").with("by", "name").with("compute", "sum(size) AS total_size"));
    assert_eq!(names(&bench), Vec::from_iter((10..60).rev().map(|number| format!("n{number}"))));
    let chart = bench.charts().unwrap().remove(0);
    assert_eq!(chart.title, "Total size by name");
    assert_eq!(chart.notes.join("|"), "The 50 largest of 60 values are drawn. None of the others has more than 10.");
}

#[test]
fn the_users_order_is_kept_but_still_the_smallest_are_left_out() {
    let sorted = [
        Cell::new("", "sort").with("by", "name"),
        Cell::new("", "chart").with("sort", "name"),
        Cell::new("", "query").with("text", "SELECT * FROM logs ORDER BY name"),
    ];
    for cell in sorted {
        assert_eq!(names(&Bench::new(&sizes(), cell)), Vec::from_iter((10..60).map(|number| format!("n{number}"))));
    }
}

#[test]
fn a_chart_says_what_the_cells_before_it_left_out_and_keeps_their_formats() {
    let csv = "time,user,agent,status,shop,amount\n2026-01-05T10:00:00Z,a,Firefox,200,x,1200.5\n\
               2026-01-05T10:00:00Z,b,Firefox,200,y,3\n";
    let users = Cell::new("", "segment").with("unique", true);
    let first_note = |cell| Bench::new(csv, cell).charts().unwrap().remove(0).notes[0].to_string();
    assert_eq!(first_note(users.clone()), "Bots are included.");
    assert_eq!(
        first_note(users.with("where", "status < 400 AND NOT is_bot(agent)")),
        "Without bots. Only where status is under 400."
    );

    let mut bench = Bench::new(csv, Cell::new("", "aggregate").with("by", "shop").with("compute", "sum(amount)"));
    bench.graph.cells[0].settings.insert("formats".into(), toml::toml! { amount = "money €" }.into());
    let svg = bench.charts().unwrap()[0].to_svg(&Viewport::whole([900.0, 400.0], Palette::LIGHT));
    assert!(svg.contains(">€1,200.50<") && svg.contains(">€1,000<") && svg.contains(">Total amount by shop<"), "{svg}");
}

#[test]
fn one_day_is_a_bar_and_short_charts_show_their_values() {
    let day = |day: usize, rows: usize| format!("2026-01-{day:02}T10:00:00Z,a\n").repeat(rows);
    let drawn = |csv: String| {
        let bench = Bench::new(&format!("time,user\n{csv}"), Cell::new("", "segment"));
        (bench.plot(0).style, bench.charts().unwrap()[0].figure_svg(&Viewport::whole([900.0, 400.0], Palette::LIGHT)))
    };
    let (style, svg) = drawn(day(5, 137));
    assert!(style == Style::Bars && svg.contains(">137</text>"), "{svg}");
    let (style, svg) = drawn(day(5, 137) + &day(6, 43));
    assert!(style == Style::Lines && svg.contains(">137</text>") && svg.contains(">43</text>"), "{svg}");
}

#[test]
fn titles_are_in_plain_words_and_money_keeps_its_sign() {
    let log = "time,user,event,TotalCharges,sales_channel\n2026-01-05,ana,buy,5,web\n2026-01-06,bo,buy,7,shop\n\
               2026-01-06,ana,buy,1,web\n";
    let measured = |op| Cell::new("", op).with("measure", "sum(TotalCharges) AS total_TotalCharges");
    let money = toml::Table::from_iter([("value".into(), "money $".into())]);
    let segment = Bench::new(log, measured("segment").with("by", "sales_channel").with("formats", money));
    assert_eq!(segment.charts().unwrap()[0].title, "Total charges per day, by sales channel");
    assert_eq!(segment.plot(0).y.spell(7.0), "$7.00");

    let retention = measured("retention").with("by", "sales_channel").with("title", "Retention of buyers");
    let charts = Bench::new(log, retention).charts().unwrap();
    assert_eq!(charts[0].title, "Retention of buyers per day, by sales channel");
    assert_eq!(charts[2].title, "Retention of buyers: Total charges per day, by sales channel");
    let crate::chart::Figure::Grid(grid) = &charts[0].figure else { panic!("it is no heat map") };
    let rows = Vec::from_iter(grid.rows.iter().map(|row| format!("{}: {}", row.label, row.remark)));
    assert_eq!(rows, ["shop: 1", "web: 1", "shop · 2026-01-06: 1", "web · 2026-01-05 *: 1"]);
}
