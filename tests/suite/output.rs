//! `-o`, completions and man pages.

use std::io::Read;

use crate::workspace::Workspace;

const EVENTS: &str = "user,time,event\nana,2026-01-05T10:00:00Z,view\nbo,2026-01-06T11:00:00Z,view\n";
const USERS: &str = "user\nana\nbo\n";
const NOTEBOOK: &str = "felucca = 1
[[cell]]
id = 'logs'
op = 'read'
path = 'a.csv'
[[cell]]
id = 'other'
op = 'read'
path = 'b.csv'
[[cell]]
id = 'users'
op = 'project'
from = 'logs'
columns = 'user'
sort = 'user DESC'
";

fn bytes(workspace: &Workspace, name: &str) -> Vec<u8> {
    std::fs::read(workspace.path(name)).unwrap()
}

#[test]
fn a_table_is_written_in_the_format_that_its_name_says() {
    let workspace = Workspace::with(&[("a.csv", EVENTS)]);
    for name in ["o.tsv", "o.json", "o.jsonl", "o.parquet", "o.XLSX", "o.csv.gz", "o.jsonl.zst", "new/o", "${o}.csv"] {
        assert_eq!(workspace.output(&["read", "a.csv", "--fields", "user", "-o", name]), "");
        assert_eq!(workspace.output(&["read", &name.replace("${", "$${")]), USERS, "{name}");
    }
    let mut text = String::new();
    flate2::read::GzDecoder::new(&*bytes(&workspace, "o.csv.gz")).read_to_string(&mut text).unwrap();
    assert_eq!(text, USERS);
    assert_eq!(zstd::decode_all(&*bytes(&workspace, "o.jsonl.zst")).unwrap(), bytes(&workspace, "o.jsonl"));
    assert!(workspace.run(&["read", "a.csv", "-o", "o.json"]).err.contains("an object on each line"));
    assert_eq!(workspace.output(&["read", "a.csv", "--fields", "user", "-o", "-"]), USERS);
}

#[test]
fn a_shown_cell_is_written_in_its_saved_order_and_from_the_working_folder() {
    let workspace = Workspace::with(&[("in/a.csv", EVENTS), ("in/b.csv", EVENTS), ("in/n.felucca", NOTEBOOK)]);
    workspace.output(&["run", "in/n.felucca", "--show", "users", "-o", "o.csv"]);
    assert_eq!(workspace.read("o.csv"), "user\nbo\nana\n");
    assert!(workspace.failure(2, &["run", "in/n.felucca", "-o", "o.csv"]).contains("--show"));
}

#[test]
fn a_chart_is_drawn_with_its_warnings() {
    let workspace = Workspace::with(&[("a.csv", &EVENTS.replace("ana", "<b>"))]);
    workspace.output(&["query", "SEGMENT * UNIQUE", "a.csv", "-o", "o.svg"]);
    assert!(workspace.read("o.svg").contains("Warning: "));
    workspace.output(&["query", "SELECT user, count(*) AS n FROM logs GROUP BY user", "a.csv", "-o", "o.svg"]);
    assert!(workspace.read("o.svg").contains("&lt;b&gt;"));
    #[cfg(feature = "gui")]
    {
        workspace.output(&["query", "RETENTION *", "a.csv", "-o", "o.png"]);
        assert!(bytes(&workspace, "o.png").starts_with(b"\x89PNG"));
    }
    assert!(workspace.failure(1, &["read", "a.csv", "--where", "user = 'x'", "-o", "none.svg"]).contains("no rows"));
    let one_value = workspace.failure(2, &["query", "SELECT count(*) FROM logs", "a.csv", "-o", "none.svg"]);
    assert!(one_value.contains("one value"));
    assert!(!workspace.path("none.svg").exists());
}

#[test]
fn an_input_is_never_replaced() {
    let workspace = Workspace::with(&[("in/a.csv", EVENTS), ("in/b.csv", EVENTS), ("in/n.felucca", NOTEBOOK)]);
    std::fs::hard_link(workspace.path("in/a.csv"), workspace.path("hard.svg")).unwrap();
    let refused = |args: &[&str]| assert!(workspace.failure(2, args).contains("would be written over"), "{args:?}");
    for source in ["in/a.csv", "in/*.csv", "in"] {
        refused(&["read", source, "-o", "in/../in/a.csv"]);
        refused(&["query", "SEGMENT *", source, "-o", "hard.svg"]);
    }
    refused(&["run", "in/n.felucca", "--show", "users", "-o", "in/b.csv"]);
    #[cfg(unix)]
    {
        std::os::unix::fs::symlink("in/a.csv", workspace.path("link.csv")).unwrap();
        refused(&["read", "in/a.csv", "-o", "link.csv"]);
        refused(&["read", "link.csv", "-o", "in/a.csv"]);
    }
    assert_eq!(workspace.read("in/a.csv"), EVENTS);
    assert!(workspace.run(&["read", "in/*.csv", "-o", "in/c.csv"]).err.contains("the next run would read it too"));
}

#[test]
fn an_unknown_extension_or_scheme_is_refused() {
    let workspace = Workspace::with(&[("a.csv", EVENTS)]);
    let refusal = |name| workspace.failure(2, &["read", "a.csv", "-o", name]);
    for name in ["o.pdf", "o.felucca", "o.csv.bz2", "o.svg.gz", "new/"] {
        assert!(refusal(name).contains(".parquet or .xlsx") && !workspace.path(name).exists(), "{name}");
    }
    assert!(refusal("").contains("the name of a file") && refusal("/dev/stdout").contains("leave -o out"));
    for name in ["ftp://host/o.csv", "ftp://host/o.svg"] {
        assert!(refusal(name).contains("ftp:// URLs are not supported"), "{name}");
    }
}

#[test]
fn completions_and_man_pages_have_the_commands_that_help_shows() {
    let workspace = Workspace::with(&[]);
    for shell in ["bash", "zsh", "fish", "powershell", "elvish"] {
        let script = workspace.output(&["completions", shell]);
        assert!(script.contains("overview") && script.contains("no-cache") && !script.contains("man-pages"), "{shell}");
    }
    workspace.output(&["man-pages", "."]);
    assert!(workspace.read("felucca-query.1").contains(r"\-\-output"));
    assert!(!workspace.path("felucca-task.1").exists());
}
