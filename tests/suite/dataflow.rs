//! Commands and exports, as a user runs them.

use std::fs;

use crate::workspace::Workspace;

const ORDERS: &str = "id,who,amount,day\n1,=ana(),10.5,2026-01-05\n2,\"b\to\",007,2026-01-06\n3,,3,2026-01-05\n";
const RUN: [&str; 3] = ["run", "n.felucca", "--trust"];

/// A notebook that reads the orders, and then has each cell read the one before.
fn notebook(cells: &[&str]) -> Workspace {
    let mut text =
        "felucca = 1\nparams = { x = '' }\n[[cell]]\nid = 'c0'\nop = 'read'\npath = 'orders.csv'\n".to_string();
    for (index, cell) in cells.iter().enumerate() {
        text += &format!("[[cell]]\nid = 'c{}'\nfrom = 'c{index}'\n{}\n", index + 1, cell.replace(" · ", "\n"));
    }
    Workspace::with(&[("orders.csv", ORDERS), ("n.felucca", &text)])
}

fn hidden_drafts(workspace: &Workspace) -> usize {
    let entries = fs::read_dir(workspace.path("")).unwrap();
    entries.filter(|entry| entry.as_ref().unwrap().file_name().to_string_lossy().starts_with(".felucca")).count()
}

#[cfg(target_os = "linux")]
fn wait_until(condition: impl Fn() -> bool) {
    let mut pauses = std::iter::repeat_n(std::time::Duration::from_millis(20), 3000);
    while !condition() {
        std::thread::sleep(pauses.next().expect("it never happened"));
    }
}

#[test]
fn every_format_holds_the_same_values() {
    let typed =
        "op = 'project' · columns = ['id + 0 AS id', 'who', 'amount', 'amount / 2 AS half', 'date(day) AS day']";
    let writes = ["tsv", "jsonl", "parquet", "xlsx"].map(|format| format!("op = 'write' · path = 'out.{format}'"));
    let workspace = notebook(&[typed, &writes[0], &writes[1], &writes[2], &writes[3]]);
    assert!(workspace.run(&RUN).err.contains("1 value of `who` held a delimiter"));
    assert_eq!(
        workspace.read("out.tsv"),
        "id\twho\tamount\thalf\tday\n1\t'=ana()\t10.5\t5.25\t2026-01-05\n2\tb\\to\t007\t3.5\t2026-01-06\n3\t\t3\t1.5\t2026-01-05\n"
    );
    let wanted =
        "id,who,amount,half,day\n1,=ana(),10.5,5.25,2026-01-05\n2,b\to,007,3.5,2026-01-06\n3,,3,1.5,2026-01-05\n";
    for file in ["out.jsonl", "out.parquet", "out.xlsx"] {
        assert_eq!(workspace.output(&["read", file, "--verbatim"]), wanted, "{file}");
    }
}

#[test]
fn a_result_with_no_rows_keeps_its_columns() {
    let workspace =
        notebook(&["op = 'take' · rows = 0", "op = 'write' · path = 'a.parquet'", "op = 'write' · path = 'a.csv'"]);
    workspace.output(&RUN);
    assert_eq!([workspace.output(&["read", "a.parquet"]), workspace.read("a.csv")], ["id,who,amount,day\n"; 2]);
}

#[test]
fn a_partitioned_folder_replaces_only_an_earlier_export() {
    let workspace = notebook(&["op = 'write' · path = 'out' · partition_by = ['day', \"'../' || who AS w\"]"]);
    workspace.output(&RUN);
    assert_eq!(
        workspace.read("out/day=2026-01-05/w=..%2F%3Dana%28%29/part-00000.csv"),
        "id,who,amount\n1,'=ana(),10.5\n"
    );
    workspace.write("orders.csv", "id,who,day\n4,,mon\n");
    workspace.output(&RUN);
    assert_eq!(workspace.read("out/day=mon/w=__HIVE_DEFAULT_PARTITION__/part-00000.csv"), "id,who\n4,\n");
    assert!(!workspace.path("out/day=2026-01-05").exists());

    workspace.write("out/notes.txt", "mine");
    assert!(workspace.failure(1, &RUN).contains("no earlier export"));
    assert_eq!((workspace.read("out/notes.txt"), hidden_drafts(&workspace)), ("mine".into(), 0));
}

#[test]
fn part_files_go_only_into_a_new_folder() {
    let workspace =
        notebook(&["op = 'write' · path = 'out' · format = 'tsv' · parts = true · header = false · delimiter = '|'"]);
    workspace.output(&RUN);
    assert!(workspace.read("out/part-00000").ends_with("\n3||3|2026-01-05\n"));
    assert!(workspace.failure(1, &RUN).contains("exists already"));
}

#[test]
fn an_input_is_never_written_over() {
    for write in ["op = 'write' · path = './orders.csv'", "op = 'write' · path = '.' · partition_by = 'day'"] {
        let workspace = notebook(&[write]);
        assert!(workspace.failure(2, &RUN).contains("`c0` reads it"));
        assert_eq!(workspace.read("orders.csv"), ORDERS);
    }
}

#[cfg(unix)]
#[test]
fn a_parameter_reaches_a_command_as_one_inert_word() {
    let workspace =
        notebook(&[r#"op = 'map' · columns = 'x' · command = '''printf '%s\n' ${x} "<${x}>" '<${x}>' '''"#]);
    let value = "a  *'\"; touch ran; $(touch ran) `touch ran`";
    let printed = workspace.output(&[&RUN[..], &["--param", &format!("x={value}")]].concat());
    assert_eq!(printed.replace("\"\"", "\""), format!("x\n\"{value}\"\n\"<{value}>\"\n\"<{value}>\"\n"));
    assert!(!workspace.path("ran").exists());
}

#[cfg(unix)]
#[test]
fn only_the_attempt_that_succeeds_is_counted() {
    let script = "cut -f1; echo reporter:counter:shop,orders,3 >&2; ! mkdir once 2> /dev/null";
    let workspace = notebook(&[&format!("op = 'map' · columns = 'id' · command = '{script}'")]);
    assert_eq!(workspace.output(&[&RUN[..], &["--report", "r.json"]].concat()), "id\n1\n2\n3\n");
    let report: serde_json::Value = serde_json::from_str(&workspace.read("r.json")).unwrap();
    assert_eq!((&report["counters"]["shop.orders"], &report["retries"]), (&3.into(), &1.into()));
}

#[cfg(unix)]
#[test]
fn a_failed_command_shows_its_words_and_harms_no_output() {
    let map = "op = 'map' · columns = 'id' · command = 'cut -f1; echo no database >&2; exit 3'";
    let workspace = notebook(&[map, "op = 'write' · path = 'out.csv'"]);
    workspace.write("out.csv", "earlier");
    let message = workspace.failure(1, &RUN);
    assert!(message.contains("3 attempts") && message.ends_with(" no database\n"), "{message}");
    assert_eq!((workspace.read("out.csv"), hidden_drafts(&workspace)), ("earlier".into(), 0));
}

#[cfg(target_os = "linux")]
#[test]
fn a_killed_run_leaves_no_child_and_the_next_removes_its_drafts() {
    let map =
        "op = 'map' · columns = 'id' · command = 'test -e pid || { sleep 600 & echo $! > new; mv new pid; wait; }'";
    let workspace =
        notebook(&[map, "op = 'write' · path = 'a.csv'", "op = 'write' · path = 'b' · partition_by = 'id'"]);
    let mut run = workspace.command(&RUN).stderr(std::process::Stdio::null()).spawn().unwrap();
    wait_until(|| workspace.path("pid").exists());
    run.kill().and_then(|()| run.wait()).unwrap();
    let status = format!("/proc/{}/status", workspace.read("pid").trim());
    wait_until(|| fs::read_to_string(&status).ok().is_none_or(|status| status.contains("zombie")));
    assert_eq!(hidden_drafts(&workspace), 2);
    workspace.output(&RUN);
    assert_eq!(hidden_drafts(&workspace), 0);
}

#[test]
fn an_op_means_the_same_in_any_letter_case() {
    let notebook = "felucca = 1\ncell = [{ id = 'logs', op = 'Read', path = 'a.csv' },
        { id = 'first', op = 'TAKE', from = 'logs', rows = 1 }, { id = 'end', op = 'Note', text = 'Done' }]";
    let workspace = Workspace::with(&[("n.felucca", notebook), ("a.csv", "kind,n\na,1\nb,2\n")]);
    assert_eq!(workspace.output(&["run", "n.felucca"]), "kind,n\na,1\n");
}
