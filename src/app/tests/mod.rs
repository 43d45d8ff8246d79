//! The whole window, worked by pointer and keyboard as a user would, with no display or GPU.

mod benchmark;
mod board;
mod building;
pub mod driver;
mod guidance;
mod keeping;
mod marking;
mod places;
mod remedies;
mod results;
mod running;
mod sending;
mod table;
