//! End-to-end tests of the built program. They are one binary, since each one links everything.

mod analytics;
mod answers;
mod archives;
mod cache;
mod capture;
mod circles;
mod dataflow;
mod describe;
mod detecting;
mod follow;
mod formats;
mod layers;
mod logging;
mod pig;
mod reading;
mod s3;
mod snapshots;
mod spark;
mod sql;
mod stores;
mod stress;
mod typing;
mod workbooks;
mod workspace;
mod writing;
