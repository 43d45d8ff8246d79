//! How many users' longest run of consecutive active days has each length, with a closure as the reducer.
//!
//!     cargo run --example streaks [EVENT_LOG]

use felucca::api::{Result, Session, Type, Value, read};

fn main() -> Result<()> {
    let path = std::env::args().nth(1).unwrap_or_else(|| "sample_data/events.jsonl".into());
    let active_days = read(&path)
        .filter("user IS NOT NULL AND time IS NOT NULL")
        .aggregate(&["user", "date_diff('day', '1970-01-01', date(time)) AS day"], &[]);

    // An aggregate's rows are in the order of its keys, so each user's days arrive in order.
    let streaks = active_days.reduce(&["user"], &[("days", Type::Number)], |rows, out| {
        let mut longest = 0;
        let mut current = 0;
        let mut next_day = None;
        for row in rows {
            let day = row.get("day")?.as_number();
            current = if day == next_day { current + 1 } else { 1 };
            longest = longest.max(current);
            next_day = day.map(|day| day + 1.0);
        }
        out.emit([Value::Int(longest)])
    });

    for row in Session::new().collect(&streaks.aggregate(&["days"], &["count(*) AS users"]))?.rows() {
        println!("{:>3} days in a row: {} users", row.get("days")?, row.get("users")?);
    }
    Ok(())
}
