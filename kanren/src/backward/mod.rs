//! Running declared rules backward: abduction from a goal to the smallest inputs that derive it.
//!
//! A [`Question`] names the goal, and the `.input` relations are the abducibles. It enumerates the
//! subset-minimal sets of input facts, samples large random sets, or shrinks a given set.
//!
//! ```
//! use kanren::Program;
//! use kanren::backward::{Options, Question};
//!
//! let mut program = Program::standard();
//! program.load_text(
//!     ".decl edge(A: node, B: node)
//!      .input edge
//!      .decl reach(A: node, B: node)
//!      reach(A, B) :- edge(A, B).
//!      reach(A, C) :- reach(A, B), reach(B, C).
//!      .decl cycle(A: node)
//!      cycle(A) :- reach(A, A).",
//! )?;
//! let sets = Question::goal(&program, "cycle")?.minimal(Options::default())?;
//! let sets: Vec<_> = sets.witnesses().take(2).collect::<Result<_, _>>()?;
//! assert_eq!(sets[0].to_string(), r#"edge("n0", "n0")."#);
//! assert_eq!(sets[1].to_string(), r#"edge("n0", "n1"). edge("n1", "n0")."#);
//! # Ok::<(), kanren::Error>(())
//! ```
//!
//! Every enumeration, of fact sets or of programs, runs on the generate-and-test [`pipeline`].

#[doc(hidden)]
pub mod auxiliary;
mod canonical;
#[doc(hidden)]
pub mod circuit;
mod containment;
mod earley;
mod fact_set;
mod import;
mod inline;
mod minimal;
mod model;
pub mod pipeline;
mod premises;
mod question;
mod sample;
mod shapes;
mod shrink;
mod symbolic;
mod theory;
mod witness;

pub use containment::{InclusionDependency, prove_containment};
pub use import::import_rules;
pub use minimal::MinimalSets;
pub use pipeline::{Event, Options, Shard};
pub use premises::{Premise, Role, list_premises};
pub use question::Question;
pub use sample::{Kind, Miss, Sample, Sampler};
pub use witness::{NamedFact, Witness};
