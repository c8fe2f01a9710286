//! `kanren gen`: the borrow check, backward.

mod against;
mod enumeration;
mod facts;
mod premises;
mod rust;

use crate::output::Output;
use crate::status::Status;

#[derive(clap::Subcommand)]
pub enum GenerateCommand {
    /// The smallest sets of facts that the rules reject, or random large ones
    Facts(facts::FactsArgs),
    /// The smallest Rust programs that the rules reject
    Rust(rust::RustArgs),
    /// For each premise of each rule, the smallest set of facts that shows why it is there
    Premises(premises::PremisesArgs),
}

impl GenerateCommand {
    pub fn run(&self, out: &mut Output) -> anyhow::Result<Status> {
        match self {
            GenerateCommand::Facts(args) => args.run(out).map(|()| Status::Done),
            GenerateCommand::Rust(args) => args.run(out),
            GenerateCommand::Premises(args) => args.run(out),
        }
    }
}
