//! The one-click questions, on logs whose answers were worked out by hand.

use super::profile::{Profile, WireSampler};
use super::templates::{UserValue, break_down_by_user, offered};
use super::{Document, Edit};
use crate::engine::{Control, Engine, Options};
use crate::graph::{Cell, Graph};
use crate::ops::Purpose;

struct Asker {
    document: Document,
    engine: Engine,
    profile: Profile,
    _folder: tempfile::TempDir,
}

impl Asker {
    fn new(log: &str, read: Cell) -> Self {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("log.csv"), log).unwrap();
        let graph = Graph { folder: folder.path().into(), ..Graph::of(vec![read.with("path", "log.csv")]) };
        let engine = Engine::new(Options::default());
        let sampler = WireSampler {
            engine: &engine,
            graph: &graph,
            wire: "log",
            cancel: &Default::default(),
            purpose: Purpose::Preview,
        };
        let profile = sampler.sample_with_suggestions().unwrap();
        Self { document: Document::untitled(&graph).unwrap(), engine, profile, _folder: folder }
    }

    fn titles(&self) -> Vec<&'static str> {
        offered(self.document.graph(), "log", &self.profile.template_input())
            .iter()
            .map(|offer| offer.0.title)
            .collect()
    }

    fn ask(&mut self, title: &str) -> Vec<String> {
        let mut offers = offered(self.document.graph(), "log", &self.profile.template_input()).into_iter();
        let (_, cells) = offers.find(|(template, _)| template.title == title).expect(title);
        let last = cells[cells.len() - 1].id.clone();
        self.document.edit(&[Edit::Add { cells, after: None }]).unwrap();
        self.rows(&last)
    }

    fn rows(&self, wire: &str) -> Vec<String> {
        let table = self.engine.show(self.document.graph(), wire, &Control::default()).expect(wire).0;
        let line = |row| Vec::from_iter(table.row(row).iter().map(|value| value.to_text(&table.zone))).join(",");
        (0..table.rows()).map(line).collect()
    }
}

const REQUESTS: &str = "time,ip,method,path,status,referer,agent,duration_ms\n\
    2026-01-05T10:00:00Z,192.0.2.1,GET,/blog,200,https://www.google.de/,Firefox,10\n\
    2026-01-05T10:01:00Z,192.0.2.1,GET,/a.png,200,https://www.shop.test/blog,Firefox,1\n\
    2026-01-05T10:02:00Z,192.0.2.1,GET,/items/17,304,https://shop.test/blog,Firefox,20\n\
    2026-01-05T10:03:00Z,192.0.2.2,GET,/blog,200,,Firefox,30\n\
    2026-01-05T10:04:00Z,192.0.2.3,GET,/blog,200,,Googlebot/2.1,50\n\
    2026-01-05T10:05:00Z,192.0.2.3,GET,/old,404,,Googlebot/2.1,1\n\
    2026-01-05T10:06:00Z,192.0.2.4,POST,/old,404,,Firefox,1\n\
    2026-01-05T11:59:59Z,192.0.2.1,GET,/items/17,200,https://shop.test/blog,Firefox,20\n";

#[test]
fn each_question_decides_about_bots_for_itself() {
    for read in [Cell::new("log", "read"), Cell::new("log", "read").with("exclude", vec!["bots", "assets"])] {
        let mut asker = Asker::new(REQUESTS, read);
        assert_eq!(asker.ask("Active users")[0], "2026-01-05T10:00:00Z,2,false");
        assert_eq!(asker.ask("Errors")[0], "2026-01-05T10:00:00Z,404,2,false");
        assert!(!asker.titles().contains(&"Retention"), "the log has one day");
        assert_eq!(asker.ask("Broken URLs"), ["/old,2,1"]);
        assert_eq!(asker.ask("Sources"), ["Direct,1,1", "Google,1,1", "Internal,1,1"]);
        assert_eq!(asker.ask("Landing pages"), ["/blog,2,2", "/items/17,1,1"]);
        assert_eq!(asker.ask("Top pages"), ["/blog,2,2", "/items/17,2,1"]);
        assert_eq!(asker.ask("Busiest hour")[0], "10,3");
        assert!(asker.document.graph().cells.iter().filter(|cell| cell.op == "read").count() <= 2);
        asker.titles().into_iter().for_each(|title| _ = asker.ask(title));
    }
}

const EVENTS: &str = "time,event,anonymous_id,user_id,utm_medium,amount,country\n\
    2026-01-05T10:00:00Z,visit,d1,,email,,DE\n\
    2026-01-05T10:01:00Z,sign_up,d1,ana,,,DE\n\
    2026-01-05T11:00:00Z,visit,d2,,social,,US\n\
    2026-01-05T12:00:00Z,visit,d3,,,,US\n\
    2026-01-13T10:00:00Z,pay,d1,ana,,$12.50,DE\n";

#[test]
fn all_questions_share_one_meaning_of_user() {
    let mut asker = Asker::new(EVENTS, Cell::new("log", "read"));
    assert_eq!(asker.ask("Active users")[0], "2026-01-05,3,true");
    assert!(asker.ask("Retention")[0].starts_with("2026-01-05,0,3,3,"));
    assert!(asker.ask("Retention of sign-ups")[8].starts_with("2026-01-05,8,1,1,"));
    assert!(asker.ask("Funnel")[0].starts_with("1,visit,3,"));
    assert_eq!(asker.ask("Sources"), ["(none),1", "email,1", "social,1"]);
    assert_eq!(asker.ask("Revenue by country"), ["DE,12.5"]);
    assert_eq!(asker.profile.template_input().currency, Some('$'));
    asker.titles().into_iter().for_each(|title| _ = asker.ask(title));
    assert_eq!(asker.document.graph().cells.iter().filter(|cell| cell.op == "attribute").count(), 1);

    let mut chosen = Asker::new(EVENTS, Cell::new("log", "read").with("user", "user_id"));
    assert_eq!(chosen.ask("Active users")[0], "2026-01-05,1,true");
}

#[test]
fn a_breakdown_can_use_the_value_that_only_an_anonymous_visit_has() {
    let mut asker = Asker::new(EVENTS, Cell::new("log", "read"));
    let payers = Cell::new("payers", "segment").reading("log").with("event", "pay").with("step", "1 month");
    asker.document.edit(&[Edit::Add { cells: vec![payers], after: None }]).unwrap();
    assert!(asker.profile.is_sparse("utm_medium") && !asker.profile.is_sparse("country"));
    let edits =
        break_down_by_user(asker.document.graph(), "payers", &asker.profile.schema, "utm_medium", UserValue::First);
    asker.document.edit(&edits).unwrap();
    assert_eq!(asker.rows("payers"), ["2026-01-01,email,1"]);
}

#[test]
fn a_question_is_not_offered_on_fields_that_only_have_the_right_name() {
    let orders = "date,customer,status,page,total\n2026-01-05,ana,paid,1,5\n2026-01-06,bo,refunded,2,7\n";
    let mut asker = Asker::new(orders, Cell::new("log", "read"));
    assert!(["Errors", "Top pages", "Busiest hour"].iter().all(|title| !asker.titles().contains(title)));
    assert_eq!(asker.ask("Revenue")[2..], ["2026-01-06,paid,0,false", "2026-01-06,refunded,7,false"]);
}

#[test]
fn a_log_that_records_no_referrer_has_no_sources() {
    let log = "time,ip,path,status,referer,agent\n2026-01-05T10:00:00Z,192.0.2.1,/old,404,,\n";
    let mut asker = Asker::new(log, Cell::new("log", "read"));
    assert!(!asker.titles().contains(&"Sources"));
    assert_eq!(asker.ask("Broken URLs"), ["/old,1"]);
}

#[test]
fn the_members_of_objects_serve_as_fields_do() {
    let row = |user: &str, event: &str, properties: &str| {
        format!("2026-01-05T10:00:00Z,{user},{event},\"{}\"\n", properties.replace('"', "\"\""))
    };
    let rows = [
        row("ana", "exposure", r#"{"variant":"control"}"#),
        row("ana", "order", r#"{"revenue":5,"currency":"EUR"}"#),
        row("bo", "order", r#"{"revenue":7,"currency":"USD"}"#),
        row("bo", "refund", r#"{"revenue":2,"currency":"USD"}"#),
    ];
    let mut asker = Asker::new(&format!("time,user,event,properties\n{}", rows.concat()), Cell::new("log", "read"));
    assert!(asker.titles().contains(&"A/B test"));
    let mut totals = asker.ask("Revenue");
    totals.sort();
    let wanted = ["order EUR,5", "order USD,7", "refund USD,2"].map(|total| format!("2026-01-05,{total},true"));
    assert_eq!(totals, wanted);
}
