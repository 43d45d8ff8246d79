//! What a write leaves when it fails, and where it goes.

use crate::cache::events;
use crate::workspace::Workspace;

/// A notebook that writes a log to `path`, through a command, and an earlier `out.csv`.
fn writing(path: &str, command: &str) -> Workspace {
    let notebook = format!(
        "felucca = 1\ncell = [{{ id = 'logs', op = 'read', path = 'a.log' }},
           {{ id = 'piped', op = 'map', from = 'logs', command = '{command}', columns = ['line'] }},
           {{ id = 'out', op = 'write', from = 'piped', path = '{path}' }}]"
    );
    Workspace::with(&[("n.felucca", &notebook), ("a.log", &events(0..5000)), ("results/out.csv", "earlier\n")])
}

#[cfg(unix)]
#[track_caller]
fn assert_untouched(workspace: &Workspace) {
    assert_eq!(workspace.read("results/out.csv"), "earlier\n");
    assert_eq!(workspace.path("results").read_dir().unwrap().count(), 1);
}

#[cfg(unix)]
#[test]
fn running_out_of_space_leaves_the_earlier_file() {
    let workspace = writing("results/out.csv", "cat");
    let copy = workspace.read("n.felucca").replace("from = 'piped'", "from = 'logs'");
    workspace.write("n.felucca", copy);
    // A limit on the size of files fails a write as a full disk does.
    let limited = r#"trap '' XFSZ; ulimit -f 8; exec "$0" run n.felucca --no-cache"#;
    let felucca = workspace.command(&[]).get_program().to_owned();
    let output = std::process::Command::new("sh")
        .args(["-c", limited])
        .arg(felucca)
        .current_dir(workspace.path(""))
        .output()
        .unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&output.stderr).contains("out.csv"));
    assert_untouched(&workspace);
}

#[cfg(unix)]
#[test]
fn an_interrupt_leaves_the_earlier_file() {
    let workspace = writing("results/out.csv", "touch started; sleep 600");
    let mut child = workspace.command(&["run", "n.felucca", "--trust"]).spawn().unwrap();
    while !workspace.path("started").exists() {
        assert!(child.try_wait().unwrap().is_none());
        std::thread::sleep(std::time::Duration::from_millis(10));
    }
    std::process::Command::new("sh").args(["-c", &format!("kill -INT {}", child.id())]).status().unwrap();
    assert_eq!(child.wait().unwrap().code(), Some(130));
    assert_untouched(&workspace);
}

#[test]
fn a_tilde_is_the_home_folder() {
    let workspace = writing("~/out.csv", "echo a");
    let mut command = workspace.command(&["run", "n.felucca", "--trust"]);
    assert!(
        command.envs(["HOME", "USERPROFILE"].map(|name| (name, workspace.path("results")))).status().unwrap().success()
    );
    assert_eq!(workspace.read("results/out.csv").lines().count(), 2);
}

#[test]
fn a_quoted_formula_stays_text_in_tsv() {
    let notebook = "felucca = 1\ncell = [{ id = 'logs', op = 'read', path = 'a.json' },
        { id = 'out', op = 'write', from = 'logs', path = 'out.tsv' }]";
    let workspace = Workspace::with(&[("n.felucca", notebook), ("a.json", r#"{"note":"\"=1+1\""}"#)]);
    workspace.output(&["run", "n.felucca"]);
    assert_eq!(workspace.read("out.tsv"), "note\n'\"=1+1\"\n");
}

#[test]
fn a_saved_query_does_not_replace_a_newer_notebook() {
    let workspace = Workspace::with(&[("a.log", &events(0..3)), ("n.felucca", "felucca = 99\n")]);
    assert!(workspace.failure(2, &["query", "SEGMENT *", "a.log", "--save", "n.felucca"]).contains("would replace"));
    assert_eq!(workspace.read("n.felucca"), "felucca = 99\n");
}

#[test]
fn no_flag_writes_over_an_input_or_a_notebook() {
    let notebook = "felucca = 1\ncell = [{ id = 'mine', op = 'read', path = 'a.log' }]";
    let workspace = Workspace::with(&[("a.log", &events(0..3)), ("n.felucca", notebook)]);
    for target in ["a.log", "n.felucca"] {
        workspace.failure(2, &["query", "SEGMENT *", "*.log", "--save", target]);
        workspace.failure(2, &["read", "a.log", "--report", target]);
        workspace.failure(2, &["run", "n.felucca", "--html", target]);
    }
    assert_eq!((workspace.read("a.log"), workspace.read("n.felucca")), (events(0..3), notebook.into()));
    for query in ["SEGMENT *", "RETENTION *"] {
        workspace.output(&["query", query, "a.log", "--save", "q.felucca"]);
        assert!(workspace.read("q.felucca").contains(query));
    }
}

#[test]
fn amounts_are_numbers_in_a_workbook_and_ids_stay_text() {
    use calamine::{Data, Reader, Xlsx};
    let notebook = "felucca = 1\ncell = [{ id = 'a', op = 'read', path = 'a.tsv' }, { id = 'b', op = 'write', from = 'a', path = 'b.xlsx' }]";
    let workspace =
        Workspace::with(&[("a.tsv", "k\tn\na\t1,200.50\nb\t$5\nc\t9.10\nd\t007\n"), ("n.felucca", notebook)]);
    workspace.output(&["run", "n.felucca"]);
    let mut book: Xlsx<_> = calamine::open_workbook(workspace.path("b.xlsx")).unwrap();
    let values: Vec<Data> =
        book.worksheet_range_at(0).unwrap().unwrap().rows().skip(1).map(|row| row[1].clone()).collect();
    assert_eq!(values, [Data::Float(1200.5), Data::Float(5.0), Data::Float(9.1), Data::String("007".into())]);
}

#[test]
fn a_folder_that_a_killed_run_had_moved_aside_is_restored() {
    let notebook = "felucca = 1\ncell = [{ id = 'logs', op = 'read', path = 'a.csv' },
        { id = 'out', op = 'write', from = 'logs', path = 'results/out', format = 'csv', partition_by = ['kind'] }]";
    let workspace = Workspace::with(&[("n.felucca", notebook), ("a.csv", "kind,n\na,1\nb,2\n")]);
    workspace.output(&["run", "n.felucca"]);
    let rows = workspace.output(&["read", "results/out"]);
    let move_aside = || {
        std::fs::create_dir(workspace.path("results/.felucca-earlier-x")).unwrap();
        std::fs::rename(workspace.path("results/out"), workspace.path("results/.felucca-earlier-x/out")).unwrap();
    };
    let entries = || workspace.path("results").read_dir().unwrap().count();

    for path in ["results/out", "results/out/*/*.csv"] {
        move_aside();
        assert_eq!(workspace.output(&["read", path]), rows);
        assert_eq!(entries(), 1);
    }
    move_aside();
    workspace.output(&["run", "n.felucca"]);
    assert_eq!(entries(), 1);

    // Killed after both renames, the new folder stays. What belongs to another folder is left alone.
    workspace.write("results/.felucca-earlier-x/out/_SUCCESS", "");
    workspace.write("results/.felucca-earlier-y/other/_SUCCESS", "");
    workspace.output(&["run", "n.felucca"]);
    assert_eq!(workspace.output(&["read", "results/out"]), rows);
    assert!(workspace.path("results/.felucca-earlier-y/other").exists() && entries() == 2);
}
