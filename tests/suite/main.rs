//! End-to-end tests of the built program. They are one binary, since each one links everything.

mod analytics;
mod dataflow;
mod cache;
mod layers;
mod reading;
mod workspace;
