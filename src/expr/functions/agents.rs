//! What a `User-Agent` header says about its sender.

use std::collections::BTreeSet;

use woothee::dataset::DATASET;
use woothee::parser::{Parser, WootheeResult};
use woothee::woothee::VALUE_UNKNOWN;

use super::bots::is_bot;
use super::{Call, Function};
use crate::data::{Column, Result, Type};
use crate::expr::Expr;

pub const FUNCTIONS: &[Function] = &[
    Function {
        signature: "browser(agent)",
        help: "The name of the browser or crawler, or `Other`.",
        examples: &[
            ("browser('Mozilla/5.0 (X11; Linux x86_64; rv:128.0) Gecko/20100101 Firefox/128.0')", "Firefox"),
            ("browser('Heron/2')", "Other"),
        ],
        build: |call| describe(call, |agent| agent.name),
    },
    Function {
        signature: "os(agent)",
        help: "The operating system without its version, such as `Windows`, `macOS`, `iOS` or `Android`, or `Other`.",
        examples: &[(
            "os('Mozilla/5.0 (Windows NT 10.0; Win64; x64; rv:128.0) Gecko/20100101 Firefox/128.0')",
            "Windows",
        )],
        build: |call| describe(call, |agent| without_version(agent.os)),
    },
    Function {
        signature: "device(agent)",
        help: "`Desktop`, `Mobile`, `Tablet` or `Other`.",
        examples: &[
            ("device('Mozilla/5.0 (X11; Linux x86_64; rv:128.0) Gecko/20100101 Firefox/128.0')", "Desktop"),
            ("device('Mozilla/5.0 (Android 15; Mobile; rv:128.0) Gecko/128.0 Firefox/128.0')", "Mobile"),
            (
                "device('Mozilla/5.0 (iPad; CPU OS 17_0 like Mac OS X) Version/17.0 Mobile/15E148 Safari/604.1')",
                "Tablet",
            ),
        ],
        build: |call| {
            call.slow_kernel(Type::Text, |agents| {
                Column::Text((0..agents.len()).map(|row| agents.texts().str(row).map(device)).collect())
            })
        },
    },
    Function {
        signature: "is_bot(agent)",
        help: "Whether it is a crawler, feed reader, health check, monitor or HTTP library, by the list \
               [crawler-user-agents](https://github.com/monperrus/crawler-user-agents) and Felucca's own. A missing \
               agent is not, so `NOT is_bot(agent)` keeps the lines of a log that records none.",
        examples: &[
            ("is_bot('Mozilla/5.0 (compatible; Googlebot/2.1; +http://www.google.com/bot.html)')", "true"),
            ("is_bot('Mozilla/5.0 (X11; Linux x86_64; rv:128.0) Gecko/20100101 Firefox/128.0')", "false"),
            ("is_bot('kube-probe/1.31')", "true"),
            ("is_bot(NULL)", "false"),
        ],
        build: |call| {
            call.slow_kernel(Type::Bool, |agents| {
                Column::Bool((0..agents.len()).map(|row| Some(agents.texts().str(row).is_some_and(is_bot))).collect())
            })
        },
    },
];

fn device(agent: &str) -> &'static str {
    // An Android phone says `Mobile`, and an Android tablet does not.
    let is_tablet = agent.contains("iPad") || agent.contains("Android") && !agent.contains("Mobi");
    match Parser::new().parse(agent).map(|parsed| parsed.category) {
        Some("smartphone") if is_tablet && !agent.contains("Opera Mini") => "Tablet",
        Some("smartphone" | "mobilephone") => "Mobile",
        Some("pc") => "Desktop",
        _ => "Other",
    }
}

fn without_version(system: &str) -> &str {
    match system {
        "Mac OSX" | "Mac OS Classic" => "macOS",
        "iPhone" | "iPad" | "iPod" => "iOS",
        "Windows Phone OS" => "Windows Phone",
        windows if windows.starts_with("Windows") => "Windows",
        other => other,
    }
}

/// Every name that `browser` or `os` gives is among these.
pub fn names() -> BTreeSet<&'static str> {
    let names = DATASET.values().flat_map(|entry| [entry.name, entry.os]).filter(|name| !name.is_empty());
    names.map(without_version).chain(["Other"]).collect()
}

fn describe(call: &Call, pick: for<'a> fn(WootheeResult<'a>) -> &'a str) -> Result<Expr> {
    call.slow_kernel(Type::Text, move |agents| {
        let name =
            |agent| Parser::new().parse(agent).map(pick).filter(|name| *name != VALUE_UNKNOWN).unwrap_or("Other");
        Column::Text((0..agents.len()).map(|row| agents.texts().str(row).map(name)).collect())
    })
}
