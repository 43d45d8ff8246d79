//! The loops behind the operators, each beside the `Expr` method that builds it.

pub mod arithmetic;
pub mod choice;
pub mod compare;
pub mod convert;
pub mod json;
pub mod like;
pub mod logic;
pub mod order;
mod spelling;
pub mod warnings;
