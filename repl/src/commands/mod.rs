//! One module for each subcommand.

pub mod bench;
pub mod check;
pub mod compare;
pub mod experiment;
pub mod generate;
pub mod question;
pub mod run;
pub mod shrink;
