//! The ten pages with the most visitors, and each one's share of the hits.
//!
//!     cargo run --example top_pages [ACCESS_LOG]

use felucca::api::{Result, Session, read};

fn main() -> Result<()> {
    let path = std::env::args().nth(1).unwrap_or_else(|| "sample_data/access.log".into());
    let pages = read(&path)
        .filter("status = 200 AND NOT is_asset(path)")
        .aggregate(&["path"], &["count(DISTINCT ip) AS visitors", "count(*) AS hits"])
        .then("window")
        .set("compute", "round(100 * share(hits), 1) AS percent")
        .sort(&["visitors DESC"])
        .take(10);

    let table = Session::new().collect(&pages)?;
    for row in table.rows() {
        println!("{:>8} visitors {:>6}% of hits  {}", row.get("visitors")?, row.get("percent")?, row.get("path")?);
    }
    table.report().warnings().iter().for_each(|warning| eprintln!("{warning}"));
    Ok(())
}
