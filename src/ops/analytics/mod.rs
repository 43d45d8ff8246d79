//! Product analytics. `docs/analytics.md` defines each number.
//!
//! Most cells have one shape: choose events, reduce each user to a few facts, count the facts, and lay the counts out
//! as a table. With `per_user` a cell stops at the facts, so the people behind a number are those that it counted.

pub(super) mod attribute;
pub(super) mod change;
pub(super) mod cohort;
mod dimensions;
pub(super) mod drivers;
pub(super) mod experiment;
pub(super) mod funnel;
mod funnel_step;
mod inference;
pub(super) mod lifecycle;
mod parts;
pub(super) mod paths;
pub(super) mod property;
pub(super) mod retention;
pub(super) mod segment;
pub(super) mod sessions;
pub(super) mod stickiness;
mod wording;

#[cfg(feature = "gui")]
pub use change::{
    AS_SHARE,
    periods::{period_before, period_ends, period_label},
};
pub use funnel_step::FunnelStep;
pub use parts::TimeRange;
pub use segment::{SegmentSeries, WHOLE_RANGE};
#[cfg(feature = "gui")]
pub use wording::rounded;

use super::{Kind, Setting};

/// The event that stands for all of them.
pub const ANY_EVENT: &str = "*";

const EVENT: Setting = Setting::new("event", "Event", Kind::Event, "The event to count, or `*` for any.").or(ANY_EVENT);
const WHERE: Setting = Setting::new("where", "Where", Kind::Condition, "Only events that meet this condition count.");
const BY: Setting = Setting::new("by", "Break down by", Kind::Expression, "Adds `group`, with rows for each value.");
const SINCE: Setting =
    Setting::new("since", "From", Kind::Day, "The first day: a date, `today`, `yesterday` or `30 days ago`.");
const UNTIL: Setting = Setting::new("until", "To", Kind::Day, "The last day, which is included.");
const STEP: Setting = Setting::new("step", "Period", Kind::Interval, "The length of a calendar period.").or("1 day");
const PARTIAL: Setting = Setting::new(
    "partial",
    "Incomplete periods",
    Kind::Choice(&["keep", "mark", "drop"]),
    "What becomes of periods that the data covers only in part. `mark` adds the column `partial`.",
)
.or("keep")
.advanced();
/// For `Charts::details`, so that incomplete periods can be drawn dashed.
const MARK_PARTIAL: (&str, &str) = ("partial", "mark");
const PER_USER: Setting =
    Setting::new("per_user", "List users", Kind::Flag, "Gives a row for each user that is counted, instead of totals.")
        .advanced();
const USERS_OF: Setting = Setting::new(
    "users_of",
    "List the users of",
    Kind::Text,
    "With `per_user`, the column of the totals whose users are listed.",
)
.advanced();
const ANNOTATIONS: Setting =
    Setting::new("annotations", "Annotations", Kind::Annotations, "Notes for the chart, each on a date.");
const USER: Setting =
    Setting::new("user", "User", Kind::Expression, "Who did the event, if not the `user` role.").advanced();
const TIME: Setting =
    Setting::new("time", "Time", Kind::Expression, "When it happened, if not the `time` role.").advanced();
