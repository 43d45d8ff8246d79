//! What a `User-Agent` header says about its sender.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::rc::Rc;
use std::sync::{Arc, LazyLock, Weak};

use woothee::dataset::DATASET;
use woothee::parser::Parser;
use woothee::woothee::VALUE_UNKNOWN;

use super::bots::is_bot;
use super::{Call, Function};
use crate::data::{Column, Number, Result, Type};
use crate::expr::Expr;
use crate::expr::once_per_value::OncePerValue;

pub const FUNCTIONS: &[Function] = &[
    Function {
        signature: "browser(agent)",
        help: "The name of the browser or crawler, or `Other`.",
        examples: &[
            ("browser('Mozilla/5.0 (X11; Linux x86_64; rv:128.0) Gecko/20100101 Firefox/128.0')", "Firefox"),
            ("browser('Heron/2')", "Other"),
        ],
        build: |call| describe(call, Trait::Browser),
    },
    Function {
        signature: "os(agent)",
        help: "The operating system without its version, such as `Windows`, `macOS`, `iOS` or `Android`, or `Other`.",
        examples: &[(
            "os('Mozilla/5.0 (Windows NT 10.0; Win64; x64; rv:128.0) Gecko/20100101 Firefox/128.0')",
            "Windows",
        )],
        build: |call| describe(call, Trait::System),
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
        build: |call| describe(call, Trait::Device),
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
            call.kernel(call.all(Type::Text)?, Type::Bool, |args, _| {
                let is_marked =
                    |traits: &Option<Number>| Some(matches!(traits, Some(Number::Int(all)) if all & BOT != 0));
                Ok(Column::Bool(traits(&args[0]).numbers().iter().map(is_marked).collect()))
            })
        },
    },
];

fn device(agent: &str, category: Option<&str>) -> &'static str {
    // An Android phone says `Mobile`, and an Android tablet does not.
    let is_tablet = agent.contains("iPad") || agent.contains("Android") && !agent.contains("Mobi");
    match category {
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

#[derive(Clone, Copy)]
enum Trait {
    Browser,
    System,
    Device,
}

const TRAIT_BITS: usize = 16;
const BOT: i64 = 1 << (3 * TRAIT_BITS);

/// Every trait's every name, in order.
static NAMES: LazyLock<Vec<&str>> =
    LazyLock::new(|| Vec::from_iter(&names() | &BTreeSet::from(["Desktop", "Mobile", "Tablet"])));

/// The places in `NAMES` of an agent's traits, and whether it is a bot, as one number.
fn traits_of(agent: &str) -> Number {
    let parsed = Parser::new().parse(agent);
    let parsed = parsed.as_ref();
    let device = device(agent, parsed.map(|parsed| parsed.category));
    let names = [parsed.map(|parsed| parsed.name), parsed.map(|parsed| without_version(parsed.os)), Some(device)];
    let place = |name: Option<&str>| NAMES.binary_search(&name.filter(|name| *name != VALUE_UNKNOWN)?).ok();
    let places = names.map(|name| place(name).or_else(|| place(Some("Other"))).unwrap_or_default() as i64);
    Number::Int(places.into_iter().rev().fold(is_bot(agent).into(), |all, place| all << TRAIT_BITS | place))
}

/// Agents are long, so even looking them up is slow. A batch's are looked up once for all four functions.
fn traits(agents: &Arc<Column>) -> Rc<Column> {
    type Lookup = OncePerValue<fn(&Column) -> Column>;
    static KNOWN: LazyLock<Lookup> = LazyLock::new(|| {
        Lookup::new(|agents| {
            Column::Number((0..agents.len()).map(|row| agents.texts().str(row).map(traits_of)).collect())
        })
    });
    thread_local! {
        static LAST_BATCH: RefCell<Option<(Weak<Column>, Rc<Column>)>> = const { RefCell::new(None) };
    }
    LAST_BATCH.with_borrow_mut(|last| {
        last.take_if(|(seen, _)| seen.as_ptr() != Arc::as_ptr(agents));
        last.get_or_insert_with(|| (Arc::downgrade(agents), Rc::new(KNOWN.call(agents)))).1.clone()
    })
}

fn describe(call: &Call, wanted: Trait) -> Result<Expr> {
    let names = Column::Text(NAMES.iter().map(|name| Some(*name)).collect()).into_dictionary();
    call.kernel(call.all(Type::Text)?, Type::Text, move |args, _| {
        let place = |traits: &Option<Number>| match traits {
            Some(Number::Int(all)) => Some((all >> (wanted as usize * TRAIT_BITS)) as usize % (1 << TRAIT_BITS)),
            _ => None,
        };
        Ok(names.gather(traits(&args[0]).numbers().iter().map(place)))
    })
}
