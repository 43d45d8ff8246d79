//! The window. It edits a document and shows what the engine makes of it; it does no analytics itself.

mod forms;
mod job;
mod results;
mod theme;
mod widgets;
