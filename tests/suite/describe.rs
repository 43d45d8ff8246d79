//! `felucca describe`.

use serde_json::{Value, json};

use crate::workspace::Workspace;

const EVENTS: &str = r#"{"created_at":"2026-01-05T23:30:00Z","customer":"ana","email":"a@example.org","action":"pay","n":1}
not a record
{"created_at":"2026-01-06T10:00:00Z","customer":"bo","email":"b@example.org","action":"pay"}
"#;

fn described(workspace: &Workspace, flags: &[&str]) -> Value {
    serde_json::from_str(&workspace.output(&[&["describe", "a.log", "--json"], flags].concat())).unwrap()
}

#[test]
fn it_gives_the_roles_the_counts_the_range_and_the_fields() {
    let workspace = Workspace::with(&[("a.log", EVENTS)]);
    let found = described(&workspace, &["--tz", "Europe/Berlin"]);
    assert_eq!(json!([found["format"], found["records"], found["rejected"]]), json!(["json", 2, 1]));
    assert_eq!(found["roles"], json!({ "time": "created_at", "user": "customer", "event": "action" }));
    assert_eq!(found["role_details"]["user"]["others"], json!(["lower(email)"]));
    assert_eq!(found["time_range"], json!(["2026-01-06T00:30:00+01:00", "2026-01-06T11:00:00+01:00"]));
    assert_eq!(found["fields"][3]["commonest"], json!([{ "value": "pay", "count": 2 }]));
    assert_eq!(found["fields"][4]["filled"], 1);

    let found = described(&workspace, &["--user", "email", "--where", "n = 1"]);
    assert_eq!(json!([found["roles"]["user"], found["records"]]), json!(["email", 1]));
    let text = workspace.output(&["describe", "a.log"]);
    assert!(["a.log:2", "--user: lower(email)", "pay (100%)"].iter().all(|words| text.contains(words)), "{text}");
}

#[test]
fn a_key_that_first_appears_late_is_listed() {
    let workspace = Workspace::with(&[("a.log", &("{\"n\":1}\n".repeat(30_000) + "{\"late\":1}\n"))]);
    let found = described(&workspace, &[]);
    assert_eq!(
        json!([found["records"], found["roles"]["time"], found["fields"][1]["name"]]),
        json!([30_001, null, "late"])
    );
}

#[test]
fn text_from_a_log_cannot_steer_the_terminal() {
    let workspace = Workspace::with(&[("a.log", r#"{"a\u001b[2J":"\u009b1m\u202ex\n\u007f"}"#)]);
    for flags in [&["describe", "a.log"][..], &["describe", "a.log", "--json"]] {
        assert!(!workspace.output(flags).contains(['\u{1b}', '\u{9b}', '\u{202e}', '\u{7f}']));
    }
    assert_eq!(described(&workspace, &[])["fields"][0]["commonest"][0]["value"], "\u{9b}1m\u{202e}x\n\u{7f}");
}
