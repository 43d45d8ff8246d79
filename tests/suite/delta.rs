//! Delta tables, with logs written by hand from the protocol.

use crate::workspace::Workspace;

/// A file for each user, and a commit for each text.
fn table(commits: &[&str]) -> Workspace {
    let workspace = Workspace::with(&[]);
    for (user, file) in [("ana", "a"), ("bo", "b b"), ("cy", "c")] {
        workspace.write("in.csv", format!("user,n\n{user},1\n"));
        let cells = format!(
            "felucca = 1\n[[cell]]\nid = 'a'\nop = 'read'\npath = 'in.csv'\n\
             [[cell]]\nid = 'b'\nop = 'write'\nfrom = 'a'\npath = 't/{file}.parquet'\n"
        );
        workspace.write("n.felucca", cells);
        workspace.output(&["run", "n.felucca"]);
    }
    for (version, actions) in commits.iter().enumerate().filter(|(_, actions)| !actions.is_empty()) {
        workspace.write(&format!("t/_delta_log/{version:020}.json"), actions);
    }
    workspace
}

const FIRST: &str = r#"{"protocol":{"minReaderVersion":1}}
{"add":{"path":"a.parquet","partitionValues":{}}}"#;

#[test]
fn only_the_files_of_the_latest_version_are_read() {
    let second = r#"{"add":{"path":"b%20b.parquet"}}
{"remove":{"path":"a.parquet"}}
{"commitInfo":{}}"#;
    let workspace = table(&[FIRST, second]);
    for path in ["t", "t/*.parquet"] {
        assert_eq!(workspace.output(&["read", path, "--fields", "user"]), "user\nbo\n");
    }
    assert_eq!(workspace.output(&["read", "t/a.parquet", "--fields", "user"]), "user\nana\n");
}

#[test]
fn a_table_that_would_be_misread_is_refused() {
    let cases: [(&[&str], &str); 5] = [
        (&[FIRST, "", r#"{"add":{"path":"c.parquet"}}"#], "lacks a version"),
        (&[FIRST, r#"{"add":{"path":"c.parquet","deletionVector":{"cardinality":1}}}"#], "deletion vectors"),
        (&[FIRST, r#"{"metaData":{"configuration":{"delta.columnMapping.mode":"name"}}}"#], "column mapping"),
        (&[FIRST, r#"{"add":{"path":"../in.csv"}}"#], "not in its folder"),
        (&[FIRST, r#"{"protocol":{"readerFeatures":["v2Checkpoint"]}}"#], "v2Checkpoint"),
    ];
    for (commits, cause) in cases {
        let error = table(commits).failure(1, &["read", "t"]);
        assert!(error.contains(cause), "{error}");
    }
}
