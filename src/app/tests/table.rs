//! Working a table as one would a spreadsheet. Each move is a setting or a cell, and one step to undo.

use egui::{Event, Key, Modifiers};

use super::driver::{Driver, Folder, leading};
use super::results::{find, with_cell};

const ORDERS: &str = "item,price,units\npen,1.5,10\nink,12,2\npad,4,3\npen,2.5,4\n";

fn orders(folder: &Folder) -> Driver {
    folder.write("events.csv", ORDERS);
    with_cell(folder, "op = 'take'")
}

fn text(window: &Driver) -> String {
    window.session().document.text().to_owned()
}

#[test]
fn columns_are_added_renamed_hidden_and_filtered_and_each_move_is_undone_alone() {
    let folder = Folder::new();
    let mut window = orders(&folder);
    let mut versions = vec![text(&window)];

    window.click(&["Column"]);
    window.send(Event::Text("paid".into()));
    window.click(&["Formula"]);
    window.enter("price * units ");
    versions.push(text(&window));
    window.click(&["Menu of item", "Rename…"]);
    window.send(Event::Text("price".into()));
    window.press(Modifiers::NONE, Key::Enter);
    assert!(window.shows("There is already a column named “price”"));
    window.click(&["Column name"]);
    window.enter("Product name");
    versions.push(text(&window));
    window.click(&["Menu of units", "Hide"]);
    assert_eq!(window.export(&folder)[..3], ["Product name,price,paid", "pen,1.5,15", "ink,12,24"]);
    versions.push(text(&window));
    window.click(&["Menu of Product name", "Filter…", "Condition 1: value", "pad", "Filter"]);
    assert_eq!(window.export(&folder)[1..], ["pad,4,12"]);

    for version in versions.into_iter().rev() {
        window.click(&["Undo"]);
        assert_eq!(text(&window), version);
    }
}

#[test]
fn a_sort_a_format_a_total_and_the_choice_of_view_are_saved() {
    let folder = Folder::new();
    let mut window = orders(&folder);
    window.click(&["Menu of item", "Sum price by this", "Menu of price", "Format", "Euros (€)"]);
    window.click(&["Menu of item", "Sort descending"]);
    find(&mut window, "Total of price: €20.00");
    window.press(Modifiers::COMMAND, Key::S);
    drop(window);

    let mut window = Driver::open(&folder, &[folder.path("book.felucca")]);
    find(&mut window, "Total of price: €20.00");
    assert!(window.find("pen").y < window.find("ink").y && window.shows("€12.00"));
    assert_eq!(window.export(&folder)[1..4], ["pen,4", "pad,4", "ink,12"]);

    let folder = Folder::new();
    let mut window = with_cell(&folder, "op = 'segment'\nunique = true");
    window.click(&["Table", "Menu of value", "Total"]);
    assert!(!text(&window).contains("totals"), "distinct users do not add up");
    window.press(Modifiers::COMMAND, Key::S);
    find(&mut Driver::open(&folder, &[folder.path("book.felucca")]), "Sort by period");
}

#[test]
fn a_result_that_was_cut_is_sorted_and_added_up_whole() {
    let folder = Folder::new();
    folder.write("events.csv", &format!("n,m\n{}777,a\n", "1,a\n".repeat(50_010)));
    let mut window = with_cell(&folder, "op = 'filter'\nwhere = 'true'");
    window.click(&["Menu of n", "Total"]);
    find(&mut window, "Total of n: 50,787");
    window.click(&["Sort by n", "Sort by n"]);
    find(&mut window, "777");
    assert_eq!(window.wiring(), ["events<", "asked<events", "sorted<asked"]);
}

#[test]
fn a_look_up_proposes_its_key_and_multiplies_no_row() {
    let folder = Folder::new();
    folder.write("people.csv", "login,event,city\nana,x,Rome\nbo,y,Oslo\nbo,z,Oslo\n");
    let mut window = Driver::open(&folder, &[folder.notebook("")]);
    window.click(&["Look up", "people.csv", "Add city", "Add event", "Add the columns"]);
    assert_eq!(window.export(&folder)[0], "user,time,event,amount,city,people_event");
    window.click(&["Menu of city", "Sum amount by this"]);
    assert_eq!(leading(&window.export(&folder), 2)[..2], ["Rome,30", "Oslo,12"]);
}

#[test]
fn a_breakdown_offers_each_user_s_first_value() {
    let folder = Folder::new();
    let log = "time,user,event,medium\n2026-01-05,ana,visit,email\n2026-01-06,ana,pay,\n2026-01-05,bo,visit,ads\n\
               2026-01-06,bo,pay,\n2026-01-06,bo,pay,\n";
    folder.write("events.csv", log);
    let mut window = with_cell(&folder, "op = 'segment'\nevent = 'pay'\nsince = '2026-01-06'");
    let before = text(&window);
    window.click(&["Break down by: choose", "First medium"]);
    assert_eq!(leading(&window.export(&folder), 3), ["2026-01-06,ads,2", "2026-01-06,email,1"]);
    window.click(&["Undo"]);
    assert_eq!(text(&window), before);
}

#[test]
fn a_column_can_look_at_the_other_rows_in_the_order_on_screen() {
    let folder = Folder::new();
    let mut window = orders(&folder);
    window.click(&["Menu of item", "Sum price by this", "Menu of price", "Add its share of the total"]);
    find(&mut window, "60.0%");
    window.click(&["Column"]);
    window.send(Event::Text("so_far".into()));
    window.press(Modifiers::NONE, Key::Tab);
    assert!(window.has_focus("Formula"));
    window.enter("running_sum(price) / sum(price) ");
    assert_eq!(window.export(&folder)[1..], ["ink,12,0.6,0.6", "pad,4,0.2,0.8", "pen,4,0.2,1"]);
}
