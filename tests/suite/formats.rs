//! The samples in `assets/formats`, each of which must be detected as its format and read as it says.

use std::fs::{self, File};
use std::time::{Duration, SystemTime};

use toml::{Table, Value};

use crate::workspace::Workspace;

/// 2026-02-01, from which a time with no year gets one.
const WRITTEN: Duration = Duration::from_secs(1_769_904_000);

#[test]
fn every_detected_format_reads_its_samples() {
    let mut faults = Vec::new();
    for path in glob::glob(concat!(env!("CARGO_MANIFEST_DIR"), "/assets/formats/*/*.toml")).unwrap().map(Result::unwrap)
    {
        let name = path.file_stem().unwrap().to_str().unwrap();
        let format: Table = fs::read_to_string(&path).unwrap().parse().unwrap();
        let samples = format.get("samples").and_then(Value::as_array).map_or(&[][..], Vec::as_slice);
        assert!(!samples.is_empty() || format.contains_key("detect"), "{name} has no samples");
        faults
            .extend(samples.iter().flat_map(|sample| faults_of(name, sample)).map(|fault| format!("{name}: {fault}")));
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

fn faults_of(name: &str, sample: &Value) -> Vec<String> {
    let text = |key: &str| sample.get(key).and_then(Value::as_str);
    let workspace = Workspace::with(&[("sample", text("text").unwrap())]);
    File::options()
        .write(true)
        .open(workspace.path("sample"))
        .unwrap()
        .set_modified(SystemTime::UNIX_EPOCH + WRITTEN)
        .unwrap();
    let records: Vec<&Table> =
        sample["records"].as_array().unwrap().iter().map(|record| record.as_table().unwrap()).collect();
    let described = workspace.run(&["describe", "sample", "--json"]);
    let Ok(found) = serde_json::from_str::<serde_json::Value>(&described.out) else { return vec![described.err] };
    let rejected = sample.get("rejected").and_then(Value::as_integer).unwrap_or(0);
    let expected = serde_json::json!([text("format").unwrap_or(name), records.len(), rejected]);
    let found = serde_json::json!([found["format"], found["records"], found["rejected"]]);
    if found != expected {
        return vec![format!("the format, records and rejected lines are {found}, not {expected}")];
    }

    let mut fields: Vec<&String> = records.iter().flat_map(|record| record.keys()).collect();
    fields.sort();
    fields.dedup();
    let columns: Vec<String> =
        fields.iter().enumerate().map(|(index, field)| format!("CAST(({field}) AS text) AS c{index}")).collect();
    let notebook = toml::toml! {
        felucca = 1
        timezone = (text("zone").unwrap_or("UTC"))
        cell = [
            { id = "logs", op = "read", path = "sample" },
            { id = "fields", op = "project", from = "logs", columns = columns },
            { id = "out", op = "write", from = "fields", path = "out.jsonl" },
        ]
    };
    workspace.write("n.felucca", notebook.to_string());
    let ran = workspace.run(&["run", "n.felucca"]);
    let Ok(rows) = fs::read_to_string(workspace.path("out.jsonl")) else { return vec![ran.err] };
    let mut faults = Vec::new();
    for (record, row) in records.iter().zip(rows.lines()) {
        let row: serde_json::Value = serde_json::from_str(row).unwrap();
        for (field, expected) in *record {
            let found = match &row[format!("c{}", fields.binary_search(&field).unwrap())] {
                serde_json::Value::Null => String::new(),
                serde_json::Value::String(text) => text.clone(),
                other => other.to_string(),
            };
            let expected = expected.as_str().map_or(expected.to_string(), String::from);
            faults.extend((found != expected).then(|| format!("{field} is {found:?}, not {expected:?}")));
        }
    }
    faults
}
