//! All that a plan was made from, so that another process can make the same one.

use serde::{Deserialize, Serialize};

use crate::graph::{Goal, Graph};
use crate::ops::{Answers, CommandOutputs, Purpose};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PlanRequest {
    /// As JSON, since a cell's settings can only be read from a format that describes itself.
    #[serde(with = "as_json")]
    pub graph: Graph,
    pub goal: Goal,
    pub purpose: Purpose,
    pub now: i64,
    /// The rows that operators had asked for while the graph was expanded. If they would ask for more, the
    /// plan is the one that answers their next question.
    pub answers: Answers,
    pub commands: CommandOutputs,
}

mod as_json {
    use serde::{Deserialize, Deserializer, Serializer, de, ser};

    use super::Graph;

    pub fn serialize<S: Serializer>(graph: &Graph, out: S) -> Result<S::Ok, S::Error> {
        out.serialize_str(&serde_json::to_string(graph).map_err(ser::Error::custom)?)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(input: D) -> Result<Graph, D::Error> {
        serde_json::from_str(&String::deserialize(input)?).map_err(de::Error::custom)
    }
}
