//! Why a row of a declared relation holds, and why another does not.
//!
//! Both are computed on demand from complete tables, under the rules as they are written.
//!
//! ```
//! use kanren::fixpoint::{Evaluator, Plan};
//! use kanren::{Program, Term, proof};
//!
//! let mut program = Program::empty();
//! program.load_text(
//!     ".decl edge(P: number, Q: number)
//!      edge(1, 2). edge(2, 3).
//!      .decl reach(P: number, Q: number)
//!      /// first: an edge is a path.
//!      reach(P, Q) :- edge(P, Q).
//!      /// step: a path grows by one edge.
//!      reach(P, R) :- reach(P, Q), edge(Q, R).",
//! )?;
//! let reach = program.lookup("reach").unwrap();
//! let mut evaluator = Evaluator::new(&Plan::complete(&program, &[reach])?);
//! let proof = proof::why(&mut evaluator.start_empty(), reach, &[1.into(), 3.into()])?.unwrap();
//! assert_eq!(proof.base_facts().count(), 2);
//! assert!(proof.render(&program).starts_with("reach(1, 3)  by step"));
//! # Ok::<(), kanren::Error>(())
//! ```

mod derivation;
mod provenance;
mod render;
mod why_not;

pub use derivation::{Fact, Proof, ProofStep, RuleLabel, StepId};
pub use provenance::why;
pub use why_not::{RuleAttempt, WhyNot, why_not};
