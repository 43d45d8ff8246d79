//! `-v` and `--log-file`.

use crate::workspace::Workspace;

const NOTEBOOK: &str = "felucca = 1
cell = [{ id = 'logs', op = 'read', path = 'secret.csv' },
        { id = 'some', op = 'filter', from = 'logs', where = \"secret_field <> '${token}' AND n > 0\" },
        { id = 'piped', op = 'map', from = 'some', command = 'echo secret >&2 && exit 1', columns = ['line'] }]";

fn workspace() -> Workspace {
    Workspace::with(&[("n.felucca", NOTEBOOK), ("secret.csv", "secret_field,n\nsecret1,1\nb,2\nc,3\nd,secret2\n")])
}

#[test]
fn verbose_logs_to_standard_error_before_or_after_the_command() {
    let workspace = workspace();
    let quiet = workspace.run(&["read", "secret.csv"]);
    assert_eq!(quiet.err, "");
    for args in [["-v", "read", "secret.csv"], ["read", "secret.csv", "-v"]] {
        let ran = workspace.run(&args);
        assert_eq!(ran.out, quiet.out);
        assert!(ran.err.contains("stage finished") && !ran.err.contains("planned a stage"), "{}", ran.err);
    }
    assert!(workspace.run(&["read", "secret.csv", "-vv"]).err.contains("planned a stage"));
}

#[test]
fn the_log_file_tells_what_happened_and_holds_nothing_private() {
    let workspace = workspace();
    let run = ["run", "n.felucca", "--param", "token=secret3", "--trust", "--log-file", "bug.log"];
    workspace.output(&[&run[..], &["--show", "some"]].concat());
    assert!(workspace.failure(1, &run).contains("secret"));
    workspace.failure(2, &["read", "ftp://ana:secret@host/a", "--log-file", "bug.log"]);

    let log = workspace.read("bug.log");
    assert_eq!(log.matches("started").count(), 3, "{log}");
    assert!(log.contains("run finished") && log.contains(r#"fault=Run cell="piped""#), "{log}");
    assert!(!log.contains("secret"), "{log}");
}

#[test]
fn a_log_file_that_cannot_be_written_is_an_error() {
    assert!(workspace().failure(1, &["read", "secret.csv", "--log-file", "no/such.log"]).contains("no/such.log"));
}
