//! Writes the synthetic files of `sample_data/`: twelve weeks of a made-up note-taking app at example.com.
//!
//! Run it with `cargo run --example generate_sample_data`. The seed is fixed, so the files come out the same each time.

use std::io;
use std::path::Path;

use fastrand::Rng;
use jiff::civil::{Date, date};
use jiff::{SignedDuration, Timestamp};

const SEED: u64 = 2026;
/// A Monday. Days below count from it.
const FIRST_DAY: Date = date(2026, 1, 5);
const DAYS: i64 = 84;
const DAY: i64 = 86_400;
/// Social adverts bring three times the usual visitors, few of whom stay.
const CAMPAIGN: std::ops::Range<i64> = 21..28;
/// Version 2.0 offers templates to new users, and more of them come back.
const RELEASE: i64 = 42;
/// A fault in the tracking loses all of this country's events on this day.
const LOST_EVENTS: (&str, i64) = ("US", 65);
/// The web server keeps its log for the last two weeks.
const ACCESS_LOG_STARTS: i64 = DAYS - 14;
/// The search backend is down for most of this day.
const OUTAGE: i64 = 78;

/// A way to find the site, and the chances that whoever takes it signs up, and then pays.
struct Medium {
    name: &'static str,
    referer: &'static str,
    signs_up: f64,
    pays: f64,
}

const SOCIAL: Medium = Medium { name: "social", referer: "https://social.example.net/", signs_up: 0.25, pays: 0.08 };
const MEDIUMS: [(f64, Medium); 5] = [
    (0.36, Medium { name: "organic", referer: "https://search.example.org/", signs_up: 0.55, pays: 0.28 }),
    (0.22, Medium { name: "cpc", referer: "https://ads.example.org/", signs_up: 0.45, pays: 0.2 }),
    (0.16, Medium { name: "email", referer: "-", signs_up: 0.7, pays: 0.45 }),
    (0.14, Medium { name: "referral", referer: "https://blog.example.net/tools", signs_up: 0.65, pays: 0.38 }),
    (0.12, SOCIAL),
];
const COUNTRIES: [(f64, &str); 7] =
    [(0.3, "US"), (0.18, "DE"), (0.14, "GB"), (0.12, "TR"), (0.1, "BR"), (0.09, "IN"), (0.07, "JP")];
const LANDING_PAGES: [(f64, &str); 5] =
    [(0.45, "/"), (0.2, "/features"), (0.15, "/blog/meeting-notes"), (0.12, "/templates"), (0.08, "/docs/start")];
const PLANS: [(f64, (&str, u32)); 3] = [(0.55, ("personal", 9)), (0.33, ("pro", 19)), (0.12, ("team", 49))];
/// An event, and the path that the server sees for it.
const ACTIONS: [(f64, (&str, &str)); 4] = [
    (0.45, ("edit-note", "/app/notes/")),
    (0.27, ("create-note", "/app/new")),
    (0.18, ("search", "/app/search")),
    (0.1, ("share-note", "/app/share/")),
];
const AGENTS: [(f64, &str); 4] = [
    (
        0.45,
        "Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/143.0.0.0 Safari/537.36",
    ),
    (
        0.2,
        "Mozilla/5.0 (Macintosh; Intel Mac OS X 10_15_7) AppleWebKit/605.1.15 (KHTML, like Gecko) Version/18.2 Safari/605.1.15",
    ),
    (
        0.2,
        "Mozilla/5.0 (iPhone; CPU iPhone OS 18_2 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) Version/18.2 Mobile/15E148 Safari/604.1",
    ),
    (0.15, "Mozilla/5.0 (X11; Linux x86_64; rv:146.0) Gecko/20100101 Firefox/146.0"),
];
const BOT_AGENTS: [&str; 3] = [
    "Mozilla/5.0 (compatible; ExampleBot/2.1; +https://search.example.org/bot)",
    "Mozilla/5.0 (compatible; example-crawler/1.0; +https://example.net/crawler)",
    "curl/8.11.1",
];

struct Visitor {
    number: usize,
    ip: String,
    agent: &'static str,
    country: &'static str,
    medium: &'static Medium,
    /// Known once they have signed up.
    login: Option<String>,
}

/// A file's lines, each with its second since the first day began.
type Lines = Vec<(i64, String)>;

struct Site {
    random: Rng,
    visitors: usize,
    events: Lines,
    requests: Lines,
    payments: Lines,
}

impl Site {
    fn chance(&mut self, probability: f64) -> bool {
        self.random.f64() < probability
    }

    fn pick<T>(&mut self, weighted: &'static [(f64, T)]) -> &'static T {
        let mut left = self.random.f64();
        let found = weighted.iter().find(|(weight, _)| {
            left -= weight;
            left < 0.0
        });
        &found.unwrap_or(&weighted[0]).1
    }

    /// Busiest in the early afternoon.
    fn moment(&mut self, day: i64) -> i64 {
        day * DAY + 3 * 3600 + self.random.i64(0..10 * 3600) + self.random.i64(0..10 * 3600)
    }

    fn live_day(&mut self, day: i64) {
        let usual = (24.0 + day as f64 * 0.1) * rhythm(day) * (0.85 + 0.3 * self.random.f64());
        for _ in 0..usual as usize {
            let medium = self.pick(&MEDIUMS);
            self.arrive(day, medium);
        }
        if CAMPAIGN.contains(&day) {
            (0..(3.0 * usual) as usize).for_each(|_| self.arrive(day, &SOCIAL));
        }
        for _ in 0..self.random.usize(60..90) {
            let second = day * DAY + self.random.i64(0..DAY);
            let bot = self.random.usize(..60);
            let path = if self.chance(0.2) { "/robots.txt" } else { self.pick(&LANDING_PAGES) };
            let ip = format!("203.0.113.{}", 190 + bot);
            self.request(second, &ip, path, "-", BOT_AGENTS[bot % BOT_AGENTS.len()]);
        }
    }

    /// The whole life of one visitor.
    fn arrive(&mut self, day: i64, medium: &'static Medium) {
        self.visitors += 1;
        let (network, hosts) = [("192.0.2", 254), ("198.51.100", 254), ("203.0.113", 189)][self.random.usize(..3)];
        let ip = format!("{network}.{}", self.random.u8(1..=hosts));
        let agent = *self.pick(&AGENTS);
        let country = *self.pick(&COUNTRIES);
        let mut visitor = Visitor { number: self.visitors, ip, agent, country, medium, login: None };

        let mut second = self.moment(day);
        self.land(second, &visitor);
        if self.chance(0.4) {
            second += self.random.i64(20..200);
            self.act(second, &visitor, "page-visit", "/pricing", r#","page":"/pricing""#);
        }
        if !self.chance(medium.signs_up) {
            return;
        }
        // Some sleep on it.
        let day = day + if self.chance(0.2) { self.random.i64(1..4) } else { 0 };
        second = second.max(self.moment(day)) + self.random.i64(30..300);
        visitor.login = Some(format!("u{:04}", visitor.number));
        self.act(second, &visitor, "signup", "/signup", "");
        if self.chance(if day >= RELEASE { 0.88 } else { 0.66 }) {
            second += self.random.i64(40..400);
            self.act(second, &visitor, "create-note", "/app/new", "");
            self.keep_using(second / DAY, &visitor);
        }
    }

    fn land(&mut self, second: i64, visitor: &Visitor) {
        let page = self.pick(&LANDING_PAGES);
        let Medium { name, referer, .. } = visitor.medium;
        self.event(second, visitor, "page-visit", &format!(r#","page":"{page}","utm_medium":"{name}""#));
        self.request(second, &visitor.ip, &format!("{page}?utm_medium={name}"), referer, visitor.agent);
        for asset in ["/static/site.css", "/static/app.js", "/static/logo.svg"] {
            self.request(second + 1, &visitor.ip, asset, &format!("https://example.com{page}"), visitor.agent);
        }
    }

    fn keep_using(&mut self, first_day: i64, visitor: &Visitor) {
        let stays = self.chance(if first_day >= RELEASE { 0.62 } else { 0.3 });
        let mean_days = if stays { 110.0 } else { 5.0 };
        let last_day = first_day + (-mean_days * (1.0 - self.random.f64()).ln()) as i64;
        let pay_day = self.chance(visitor.medium.pays * if stays { 1.6 } else { 0.7 }).then(|| {
            let one = self.random.i64(1..20);
            let other = self.random.i64(1..20);
            first_day + one.min(other)
        });
        for day in first_day + 1..DAYS {
            let mut second = self.moment(day);
            if day <= last_day && self.chance(0.55 * rhythm(day)) {
                for _ in 0..self.random.usize(1..=2) {
                    let (event, path) = self.pick(&ACTIONS);
                    let note =
                        if path.ends_with('/') { self.random.u32(1000..9999).to_string() } else { String::new() };
                    self.act(second, visitor, event, &format!("{path}{note}"), "");
                    second += self.random.i64(30..900);
                }
            }
            if pay_day == Some(day) {
                self.pay(second, visitor);
            }
        }
    }

    fn pay(&mut self, second: i64, visitor: &Visitor) {
        let (plan, amount) = self.pick(&PLANS);
        self.act(second, visitor, "pay", "/checkout", &format!(r#","plan":"{plan}","amount":{amount}"#));
        let login = visitor.login.as_deref().unwrap_or_default();
        let country = visitor.country;
        // The first payment, then a renewal every 30 days.
        for (month, second) in (second..DAYS * DAY).step_by(30 * DAY as usize).enumerate() {
            let when = time(second).strftime("%F %T");
            let kind = if month == 0 { "purchase" } else { "renewal" };
            self.payments.push((second, format!("{when},{login},{kind},{plan},{amount}.00,{country}")));
        }
    }

    /// Something that both the app's analytics and the web server see.
    fn act(&mut self, second: i64, visitor: &Visitor, event: &str, path: &str, properties: &str) {
        self.event(second, visitor, event, properties);
        self.request(second, &visitor.ip, path, "https://example.com/", visitor.agent);
    }

    fn event(&mut self, second: i64, visitor: &Visitor, event: &str, properties: &str) {
        if (visitor.country, second / DAY) == LOST_EVENTS {
            return;
        }
        let login = visitor.login.as_ref().map_or("null".into(), |login| format!("\"{login}\""));
        let who =
            format!(r#""anonymous_id":"d{:04}","user_id":{login},"country":"{}""#, visitor.number, visitor.country);
        let version = if second >= RELEASE * DAY { "2.0" } else { "1.9" };
        let line =
            format!(r#"{{"time":"{}","event":"{event}",{who},"version":"{version}"{properties}}}"#, time(second));
        self.events.push((second, line));
    }

    fn request(&mut self, second: i64, ip: &str, url: &str, referer: &str, agent: &str) {
        if second < ACCESS_LOG_STARTS * DAY {
            return;
        }
        let (status, bytes) = match url {
            "/app/search" if second / DAY == OUTAGE && self.chance(0.8) => (503, 212),
            _ if url.starts_with("/static/") && self.chance(0.3) => (304, 0),
            _ if url.starts_with("/app/share/") && self.chance(0.1) => (404, 153),
            _ => (200, self.random.u32(900..24_000)),
        };
        let method = if ["/signup", "/checkout", "/app/new"].contains(&url) { "POST" } else { "GET" };
        let when = time(second).strftime("%d/%b/%Y:%T +0000");
        let line = format!(r#"{ip} - - [{when}] "{method} {url} HTTP/1.1" {status} {bytes} "{referer}" "{agent}""#);
        self.requests.push((second, line));
    }
}

/// People take notes at work.
fn rhythm(day: i64) -> f64 {
    [1.0, 1.08, 1.05, 1.0, 0.86, 0.45, 0.5][day as usize % 7]
}

fn time(second: i64) -> Timestamp {
    let start = FIRST_DAY.in_tz("UTC").expect("UTC is always known").timestamp();
    start + SignedDuration::from_secs(second)
}

fn write(name: &str, header: Option<&str>, mut lines: Lines) -> io::Result<()> {
    lines.retain(|(second, _)| *second < DAYS * DAY);
    lines.sort_by_key(|(second, _)| *second);
    let lines = header.into_iter().chain(lines.iter().map(|(_, line)| line.as_str()));
    let text: String = lines.flat_map(|line| [line, "\n"]).collect();
    std::fs::write(Path::new(env!("CARGO_MANIFEST_DIR")).join("sample_data").join(name), text)
}

fn main() -> io::Result<()> {
    let random = Rng::with_seed(SEED);
    let mut site = Site { random, visitors: 0, events: Vec::new(), requests: Vec::new(), payments: Vec::new() };
    (0..DAYS).for_each(|day| site.live_day(day));
    write("events.jsonl", None, site.events)?;
    write("access.log", None, site.requests)?;
    write("payments.csv", Some("time,user_id,event,plan,amount,country"), site.payments)
}
