//! `run --xlsx`, read back by another library than the one that wrote it.

use std::io::Read;

use calamine::{Data, Reader, Xlsx, open_workbook};

use crate::workspace::Workspace;

const ORDERS: &str = "time,user,shop,TotalCharges\n\
    2026-01-05T03:00:00Z,ana,=cmd|x,$10.25\n2026-01-05T10:00:00Z,bo,east,$1200.50\n\
    2026-01-06T10:00:00Z,bo,east,$2\n2026-01-07T10:00:00Z,cy,test,$9\n2026-01-08T10:00:00Z,bo,east,$1\n";

const NOTEBOOK: &str = r#"
felucca = 1
timezone = "America/New_York"
cell = [
  { id = "orders", op = "read", path = "orders.csv", formats = { TotalCharges = "money $" } },
  { id = "real", op = "filter", from = "orders", where = "shop <> 'test'" },
  { id = "shops", op = "aggregate", from = "real", by = "shop", compute = "sum(TotalCharges) AS total_TotalCharges", title = "=Shops: all/any", sort = "total_TotalCharges DESC", totals = ["total_TotalCharges"] },
  { id = "back", op = "retention", from = "orders" },
]
"#;

fn rows(book: &mut Xlsx<impl Read + std::io::Seek>, sheet: &str) -> Vec<String> {
    let line =
        |row: &[Data]| Vec::from_iter(row.iter().map(Data::to_string)).join("|").trim_end_matches('|').to_owned();
    book.worksheet_range(sheet).unwrap().rows().map(line).collect()
}

#[test]
fn each_result_is_a_sheet_in_plain_words_with_its_formats_order_and_totals() {
    let workspace = Workspace::with(&[("orders.csv", ORDERS), ("n.felucca", NOTEBOOK)]);
    workspace.output(&["run", "n.felucca", "--xlsx", "all.xlsx"]);
    let mut book: Xlsx<_> = open_workbook(workspace.path("all.xlsx")).unwrap();
    assert_eq!(book.sheet_names()[..2], ["=Shops all any", "back"]);
    let context = "4 to 8 Jan 2026 · Time zone: America/New York";
    let shops = [
        "=Shops: all/any",
        context,
        "Only where shop is not test.",
        "",
        "Shop|Total charges",
        "east|1203.5",
        "=cmd|x|10.25",
        "Total|1213.75",
    ];
    assert_eq!(rows(&mut book, "=Shops all any"), shops);
    let formulas = book.worksheet_formula("=Shops all any").unwrap();
    assert_eq!(Vec::from_iter(formulas.used_cells().map(|(.., formula)| formula)), ["SUM(B6:B7)"]);

    let triangle = rows(&mut book, "back");
    assert!(triangle.contains(&"Cohort|Users|Day 0|Day 1|Day 2|Day 3|Day 4".into()), "{triangle:?}");
    assert!(triangle.contains(&"2026-01-05|1|1|1|0|1".into()), "{triangle:?}");

    let mut archive = zip::ZipArchive::new(std::fs::File::open(workspace.path("all.xlsx")).unwrap()).unwrap();
    let mut styles = String::new();
    archive.by_name("xl/styles.xml").unwrap().read_to_string(&mut styles).unwrap();
    assert!(styles.contains("&quot;$&quot;#,##0.00") && styles.contains("#,##0.0%"), "{styles}");
}

#[test]
fn a_format_changes_no_printed_value_and_a_workbook_never_replaces_an_input() {
    let workspace = Workspace::with(&[("orders.csv", ORDERS), ("n.felucca", NOTEBOOK)]);
    let printed = workspace.output(&["run", "n.felucca", "--show", "shops"]);
    assert_eq!(printed, "shop,total_TotalCharges\neast,1203.5\n'=cmd|x,10.25\n");
    workspace.failure(2, &["run", "n.felucca", "--xlsx", "orders.csv"]);
    assert_eq!(workspace.read("orders.csv"), ORDERS);
}

#[test]
fn dates_that_were_text_become_the_spreadsheet_s_own() {
    let notebook = "felucca = 1\ncell = [{ id = 'a', op = 'read', path = 'a.csv' }, { id = 'b', op = 'write', from = 'a', path = 'b.xlsx' }]";
    let workspace =
        Workspace::with(&[("a.csv", "Datum;Menge\n17.09.2026 12:00;1\n01.10.2026 06:00;2\n"), ("n.felucca", notebook)]);
    workspace.output(&["run", "n.felucca"]);
    let mut book: Xlsx<_> = open_workbook(workspace.path("b.xlsx")).unwrap();
    assert_eq!(rows(&mut book, "Sheet1")[1..], ["46282.5|1", "46296.25|2"]);
}
