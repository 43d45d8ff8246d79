//! What differs by system. Each test that is not marked gives the same result on all of them.

use crate::workspace::Workspace;

const RUN: &[&str] = &["run", "n.felucca", "--trust"];

/// A notebook that reads `from`, and then has a cell `last` with these settings.
fn notebook(from: &str, last: &str) -> String {
    let read = format!("felucca = 1\n[[cell]]\nid = 'in'\nop = 'read'\npath = '{from}'\n");
    format!("{read}[[cell]]\nid = 'last'\nfrom = 'in'\n{}\n", last.replace(" · ", "\n"))
}

#[test]
fn a_notebook_with_backslashes_and_crlf_runs() {
    let text = notebook(r".\logs\*.csv", r"op = 'write' · path = 'out\all.csv'").replace('\n', "\r\n");
    let workspace =
        Workspace::with(&[("n.felucca", &text), ("logs/a.csv", "k,n\nx,1\n"), ("logs/b.csv", "k,n\ny,2\n")]);
    workspace.output(RUN);
    assert_eq!(workspace.read("out/all.csv"), "k,n\nx,1\ny,2\n");
}

#[test]
fn a_saved_notebook_names_its_files_with_slashes() {
    let workspace = Workspace::with(&[("logs/a.csv", "k,n\nx,1\n"), ("books/other", "")]);
    // On Windows this starts with \\?\ and a drive.
    let file = workspace.path("logs/a.csv").canonicalize().unwrap();
    workspace.output(&["query", "SELECT k FROM logs", file.to_str().unwrap(), "--save", "books/n.felucca"]);
    let saved = workspace.read("books/n.felucca");
    assert!(saved.contains("\"../logs/a.csv\""), "{saved}");
    assert_eq!(workspace.output(&["run", "books/n.felucca", "--show", "result"]), "k\nx\n");
}

#[test]
fn partitions_keep_values_that_windows_would_merge_or_refuse() {
    let long = "x".repeat(200);
    let values = ["Pay", "pay", "PAY", "nul", "Inc.", "Inc", "a:b?", "end ", &long];
    let rows = |from: usize| {
        let rows = values.iter().enumerate().skip(from).map(|(n, value)| format!("\"{value}\",{long},{n}\n"));
        format!("k,long,n\n{}", String::from_iter(rows))
    };
    for append in [false, true] {
        let keys = "['k AS \"aux.k\"', 'long']";
        let write =
            format!("op = 'write' · path = 'out' · format = 'parquet' · append = {append} · partition_by = {keys}");
        let workspace = Workspace::with(&[("n.felucca", &notebook("in", &write)), ("in/a.csv", &rows(1))]);
        workspace.output(RUN);
        // An index has `pay` and `PAY` by now, and gains `Pay`.
        workspace.write("in/b.csv", format!("k,long,n\nPay,{long},0\n"));
        workspace.output(RUN);
        let read = workspace.output(&["query", "SELECT \"aux.k\" AS v FROM logs ORDER BY n + 0", "out"]);
        assert_eq!(Vec::from_iter(read.lines().skip(1).map(|line| line.trim_matches('"'))), values);
    }
}

#[test]
fn a_value_too_long_for_a_folder_is_refused_and_the_earlier_export_stays() {
    let write = "op = 'write' · path = 'out' · partition_by = 'k'";
    let workspace = Workspace::with(&[("n.felucca", &notebook("a.csv", write)), ("a.csv", "k,n\nx,1\n")]);
    workspace.output(RUN);
    workspace.write("out/.DS_Store", "");
    workspace.write("a.csv", format!("k,n\n{},2\n", "x".repeat(300)));
    assert!(workspace.failure(1, RUN).contains("too long to name a folder"));
    assert_eq!(workspace.read("out/k=x/part-00000.csv"), "n\n1\n");
}

#[test]
fn the_binary_has_time_zones_for_a_system_without_them() {
    assert!(jiff::tz::TimeZoneDatabase::bundled().get("Pacific/Auckland").is_ok());
}

#[test]
fn commands_work_where_no_folder_can_be_made_at_home() {
    let workspace = Workspace::with(&[("a.csv", "k,n\nx,1\n"), ("home", "a file")]);
    let mut command = workspace.command(&["query", "SELECT count(*) AS n FROM logs", "a.csv"]);
    command.envs(["XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME"].map(|name| (name, workspace.path("home/sub"))));
    let output = command.output().unwrap();
    assert_eq!((&output.stdout[..], &output.stderr[..]), (&b"n\n1\n"[..], &b""[..]));
}

#[cfg(unix)]
#[test]
fn a_drive_of_windows_is_not_made_as_a_folder() {
    let text = notebook("a.csv", r"op = 'write' · path = 'C:\out\a.csv'");
    let workspace = Workspace::with(&[("n.felucca", &text), ("a.csv", "k,n\nx,1\n")]);
    assert!(workspace.failure(1, RUN).contains("C: is a drive of Windows"));
    assert!(!workspace.path("C:").exists());
}

#[cfg(windows)]
mod windows {
    use std::fs::File;
    use std::os::windows::fs::OpenOptionsExt;
    use std::time::Duration;

    use super::*;

    /// As Excel does: others may read it, but not write, rename or delete it.
    fn held_open(workspace: &Workspace, name: &str) -> File {
        const FILE_SHARE_READ: u32 = 1;
        File::options().read(true).write(true).share_mode(FILE_SHARE_READ).open(workspace.path(name)).unwrap()
    }

    #[test]
    fn a_file_that_excel_holds_is_read_and_never_half_replaced() {
        for (settings, file) in
            [("path = 'out/a.xlsx'", "out/a.xlsx"), ("path = 'out/a' · partition_by = 'k'", "out/a/k=x/part-00000.csv")]
        {
            let text = notebook("a.csv", &format!("op = 'write' · {settings}"));
            let workspace = Workspace::with(&[("n.felucca", &text), ("a.csv", "k,n\nx,1\n")]);
            let total = || workspace.output(&["query", "SELECT sum(n) AS n FROM logs", file]);
            workspace.output(RUN);
            workspace.write("a.csv", "k,n\nx,2\n");
            let held = held_open(&workspace, file);
            assert!(workspace.failure(1, RUN).contains("such as Excel, has it open"));
            assert_eq!(total(), "n\n1\n");
            assert_eq!(workspace.path("out").read_dir().unwrap().count(), 1);
            drop(held);
            workspace.output(RUN);
            assert_eq!(total(), "n\n2\n");
        }
    }

    #[test]
    fn a_file_that_nobody_else_may_read_gets_a_clear_error() {
        let workspace = Workspace::with(&[("a.csv", "k,n\nx,1\n")]);
        let _held = File::options().read(true).share_mode(0).open(workspace.path("a.csv")).unwrap();
        assert!(workspace.failure(1, &["read", "a.csv"]).contains("close it there"));
    }

    #[test]
    fn a_reserved_name_is_refused() {
        for name in ["nul.csv", "aux/a.csv", "a:b.csv"] {
            let text = notebook("a.csv", &format!("op = 'write' · path = 'out/{name}'"));
            let workspace = Workspace::with(&[("n.felucca", &text), ("a.csv", "k,n\nx,1\n")]);
            assert!(workspace.failure(1, RUN).contains("Windows does not allow the name"), "{name}");
        }
    }

    #[test]
    fn cmd_runs_a_command_and_takes_a_parameter_as_text() {
        let text = notebook("a.csv", "op = 'map' · columns = 'x' · command = 'echo ${x}'");
        let workspace = Workspace::with(&[("n.felucca", &text), ("a.csv", "k,n\nx,1\n")]);
        let printed = workspace.output(&[RUN, &["--show", "last", "--param", "x=a & mkdir ran"]].concat());
        assert!(printed.contains("a & mkdir ran"), "{printed}");
        assert!(!workspace.path("ran").exists());
    }

    #[test]
    fn a_killed_run_leaves_no_child_and_the_next_removes_its_drafts() {
        let map = "op = 'map' · columns = 'x' · command = 'slow.cmd'";
        let write = "[[cell]]\nid = 'out'\nop = 'write'\nfrom = 'last'\npath = 'out/a'\nparts = true\n";
        let slow =
            "@if exist started exit\r\n@mkdir started\r\n@cmd /c \"ping -n 4 127.0.0.1 > nul & mkdir outlived\"\r\n";
        let files = [("n.felucca", &*(notebook("a.csv", map) + write)), ("a.csv", "k,n\nx,1\n"), ("slow.cmd", slow)];
        let workspace = Workspace::with(&files);
        let mut run = workspace.command(RUN).spawn().unwrap();
        while !workspace.path("started").exists() && run.try_wait().unwrap().is_none() {
            std::thread::sleep(Duration::from_millis(20));
        }
        std::thread::sleep(Duration::from_millis(700));
        run.kill().and_then(|()| run.wait()).unwrap();
        std::thread::sleep(Duration::from_secs(5));
        assert!(workspace.path("started").exists() && !workspace.path("outlived").exists());
        assert_eq!(workspace.path("out").read_dir().unwrap().count(), 1);
        workspace.output(RUN);
        assert_eq!(Vec::from_iter(workspace.path("out").read_dir().unwrap().map(|it| it.unwrap().file_name())), ["a"]);
    }
}
