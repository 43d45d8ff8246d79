//! Telling programs from people by their `User-Agent`, with the lists in `assets/bots`.

use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use regex::bytes::{Regex, RegexBuilder};

const CRAWLERS: &str = include_str!("../../../assets/bots/crawler-user-agents.txt");
const MORE: &str = include_str!("../../../assets/bots/more.txt");
const PEOPLE: &str = include_str!("../../../assets/bots/people.txt");

pub fn is_bot(agent: &str) -> bool {
    static BOTS: LazyLock<[List; 2]> = LazyLock::new(|| [List::new(CRAWLERS, false), List::new(MORE, true)]);
    static HARMLESS: LazyLock<Regex> = LazyLock::new(|| any_of(patterns(PEOPLE), true));
    let is_listed = |agent: &[u8]| BOTS.iter().any(|list| list.has(agent));
    is_listed(agent.as_bytes()) && is_listed(&HARMLESS.replace_all(agent.as_bytes(), b" "))
}

/// Nearly all patterns are plain text. One regular expression of them all would be slow to compile and to run.
struct List {
    plain: AhoCorasick,
    others: Regex,
}

impl List {
    fn new(list: &str, ignore_case: bool) -> Self {
        let plain = AhoCorasick::builder()
            .ascii_case_insensitive(ignore_case)
            .kind(Some(AhoCorasickKind::NoncontiguousNFA))
            .build(patterns(list).filter_map(plain_text))
            .expect("the lists are tested");
        Self { plain, others: any_of(patterns(list).filter(|pattern| plain_text(pattern).is_none()), ignore_case) }
    }

    fn has(&self, agent: &[u8]) -> bool {
        self.plain.is_match(agent) || self.others.is_match(agent)
    }
}

fn patterns(list: &str) -> impl Iterator<Item = &str> {
    list.lines().filter(|line| !line.is_empty() && !line.starts_with('#'))
}

fn any_of<'a>(patterns: impl Iterator<Item = &'a str>, ignore_case: bool) -> Regex {
    let pattern = Vec::from_iter(patterns).join("|");
    RegexBuilder::new(&pattern).unicode(false).case_insensitive(ignore_case).build().expect("the lists are tested")
}

/// The one text that a pattern matches, if it has no operators.
fn plain_text(pattern: &str) -> Option<String> {
    let mut letters = pattern.chars();
    let mut text = String::new();
    while let Some(letter) = letters.next() {
        text.push(match letter {
            '\\' => letters.next().filter(char::is_ascii_punctuation)?,
            _ if r".^$|?*+()[]{}".contains(letter) => return None,
            _ => letter,
        });
    }
    Some(text)
}

#[cfg(test)]
mod tests {
    use super::*;

    const WEBKIT: &str = "AppleWebKit/537.36 (KHTML, like Gecko) Chrome/140.0.0.0 Mobile Safari/537.36";

    #[test]
    fn crawlers_health_checks_monitors_and_libraries_are_bots() {
        let short = "kube-probe/1.31, ELB-HealthChecker/2.0, Consul Health Check, Envoy/HC, Prometheus/2.53.0, \
                     Apache/2.4.62 (Debian) (internal dummy connection), GoogleOther, meta-externalagent/1.1, \
                     curl/8.5.0, Wget/1.21, Python/3.12 aiohttp/3.9, Java/21.0.2, node, Heron/2 (+https://example.org)";
        let disguised = format!("Mozilla/5.0 (Linux; Android 6.0.1; Nexus 5X) {WEBKIT} (compatible; Googlebot/2.1)");
        for agent in short.split(", ").chain([disguised.as_str()]) {
            assert!(is_bot(agent), "{agent}");
        }
    }

    #[test]
    fn a_phone_or_an_app_with_the_name_of_a_bot_is_not_one() {
        let phones = ["CUBOT X30", "HTC Butterfly Build/JDQ39", "CPH2655 Build/AP3A.240617.008; wv", "en-us; Spider 8"];
        let phones = phones.map(|model| format!("Mozilla/5.0 (Linux; Android 15; {model}) {WEBKIT}"));
        let apps = ["Viber/27.4.0.0", "SogouMobileBrowser/5.28", "DuckDuckGo/5", "[FB_IAB/FB4A;FBAV/480.0;]"];
        let apps = apps.map(|app| format!("Mozilla/5.0 (Linux; Android 15; K) {WEBKIT} {app}"));
        for agent in phones.iter().chain(&apps).map(String::as_str).chain(["", "-", "Lynx/2.9.0 libwww-FM/2.14"]) {
            assert!(!is_bot(agent), "{agent}");
        }
    }
}
