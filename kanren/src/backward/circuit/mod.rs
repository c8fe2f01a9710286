//! Grounding to a Boolean circuit, and its bit-parallel simulation on many similar inputs.
//!
//! A [`Grounder`] instantiates the rules over certain and possible input rows, as an answer-set
//! grounder does. In the [`Circuit`], each ground atom is a wire and each ground rule is an AND
//! gate. Recursion makes it cyclic, so [`BitParallelSimulator`] iterates to the least fixpoint,
//! with one input in each bit *lane*. Three-valued logic says whether a partial input can still
//! derive the goal, which lets a search prune that input whatever the rules are. Where the inputs
//! are too many to try, [`CircuitSolver`] finds one by conflict-driven search.
//!
//! ```
//! use kanren::backward::circuit::{BitParallelSimulator, Grounder, GroundingMode, Logic};
//! use kanren::{Limits, Program, Term};
//!
//! let mut program = Program::standard();
//! program.load_text(
//!     ".decl lit(Lamp: lamp)
//!      .input lit
//!      .decl alone(Lamp: lamp)
//!      alone('red) :- lit('red), !lit('green).",
//! )?;
//! let [lit, alone] = ["lit", "alone"].map(|name| program.lookup(name).unwrap());
//! let [red, green] = ["red", "green"].map(|lamp| (lit, vec![Term::symbol(lamp)]));
//! let grounder = Grounder::new(&program, &[lit], &[alone], GroundingMode::All)?;
//! let circuit = grounder.build_circuit(&[], &[red, green], &Limits::default())?;
//!
//! let mut simulator = BitParallelSimulator::default();
//! simulator.reset(&circuit, Logic::TwoValued);
//! simulator.set_input_true(0, 0..2);
//! simulator.set_input_true(1, 1..3);
//! simulator.run(&circuit, &Limits::default())?;
//! let (_, wire) = circuit.iter_output_rows(alone).next().unwrap();
//! assert_eq!([0, 1, 2].map(|lane| simulator.is_true_in_lane(wire, lane)), [true, false, false]);
//! # Ok::<(), kanren::Error>(())
//! ```

mod bounds;
mod builder;
mod clauses;
mod formula;
mod grounder;
mod netlist;
mod refutation;
mod simulator;
mod solver;
mod unfounded;

pub use bounds::GroundingMode;
pub use formula::{Formula, Literal};
pub use grounder::{Grounder, InputRow};
pub use netlist::{Circuit, Wire};
pub use refutation::refute_outputs;
pub use simulator::{BitParallelSimulator, Logic};
pub use solver::{CircuitSolver, Outcome};
