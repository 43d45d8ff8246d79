use tempfile::TempDir;

use super::*;

fn orders(folder: &TempDir) -> Cell {
    let path = folder.path().join("orders.csv");
    let lines: String = (0..5000).map(|id| format!("{id},{}\n", ["ana", "bo", "ana"][id % 3])).collect();
    std::fs::write(&path, format!("id,who\n{lines}")).unwrap();
    read(path.to_str().unwrap()).project(&["id + 0 AS id", "who"])
}

#[test]
fn closures_map_and_reduce_in_order_whatever_the_memory() {
    let folder = TempDir::new().unwrap();
    let twice = orders(&folder).map(&[("who", Type::Text), ("n", Type::Number)], |row, out| {
        let id = row.get("id")?.as_number().unwrap();
        [id, id + 0.5].into_iter().try_for_each(|n| out.emit([row.get("who")?.clone(), Value::Float(n)]))
    });
    let columns = [("who", Type::Text), ("rows", Type::Number), ("rising", Type::Bool)];
    let summary = twice.reduce(&["who"], &columns, |rows, out| {
        let rows: Vec<Row> = rows.collect();
        let rising = rows.is_sorted_by(|left, right| left.values()[1].as_number() < right.values()[1].as_number());
        out.emit([rows[0].get("who")?.clone(), Value::Int(rows.len() as i64), Value::Bool(rising)])
    });
    for session in [Session::new(), Session::new().threads(3).memory(50_000)] {
        let table = session.collect(&summary).unwrap();
        let lines: Vec<String> = table.rows().iter().map(|row| format!("{:?}", row.values())).collect();
        assert_eq!(lines, [r#"[Text("ana"), Int(6666), Bool(true)]"#, r#"[Text("bo"), Int(3334), Bool(true)]"#]);
    }
}

#[test]
fn sinks_share_one_pass() {
    let folder = TempDir::new().unwrap();
    let orders = orders(&folder);
    let path = |name| folder.path().join(name).display().to_string();
    let count = orders.filter("who = '${who}'").query("SELECT count(*) AS n FROM logs");
    let sinks = [count.write(&path("count.csv")), orders.take(1).write(&path("first.jsonl"))];
    assert_eq!(Session::new().param("who", "bo").run(&sinks).unwrap().records(), 5000);
    let written = ["count.csv", "first.jsonl"].map(|name| std::fs::read_to_string(path(name)).unwrap());
    assert_eq!(written, ["n\n1667\n", "{\"id\":0,\"who\":\"ana\"}\n"]);
}

#[test]
fn a_closures_mistakes_are_errors_on_its_cell() {
    let folder = TempDir::new().unwrap();
    let error = |mapper: fn(Row, &mut Output) -> Result<()>| {
        Session::new().collect(&orders(&folder).map(&[("n", Type::Number)], mapper)).unwrap_err().to_string()
    };
    assert_eq!(error(|_, _| Err(Error::new("no luck"))), "cell `map3`: no luck");
    assert!(error(|row, _| row.get("whom").map(drop)).contains("did you mean `who`?"));
    assert!(error(|_, out| out.emit([])).contains("0 values for 1 columns"));
    assert!(error(|_, out| out.emit([Value::Bool(true)])).contains("a boolean for the number column `n`"));
}
