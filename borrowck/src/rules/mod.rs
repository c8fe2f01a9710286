//! The rule sets, as programs of the engine.
//!
//! One program serves every direction. Each of its clauses belongs to a [`Layer`], and a direction
//! selects the layers that it needs, so an edit to the program reaches every direction.
//!
//! ```
//! use borrowck::rules::{self, Layer, RuleSet};
//!
//! let program = RuleSet::Polonius.program()?;
//! let killed = program.lookup("killed").unwrap();
//! assert_eq!(program[killed].clauses.len(), 1);
//! assert!(rules::remove_layers(&program, &[Layer::RustcInputs])[killed].clauses.is_empty());
//! # Ok::<(), kanren::Error>(())
//! ```

mod containment;
mod execution;
mod files;
mod interface;
mod invariant;
mod layers;
mod rule_set;
mod statements;

pub(crate) use self::containment::{is_contained, is_relation_contained};
pub(crate) use self::execution::EXECUTION_INPUTS;
pub use self::execution::ExecutionBounds;
pub(crate) use self::files::load_built_in;
pub(crate) use self::interface::{INPUTS, VARIANCE_INPUTS, find_relation};
pub(crate) use self::invariant::list_invariants;
pub use self::layers::{Layer, remove_layers, select_layers};
pub(crate) use self::layers::{copy_input_rules, has_own_input_rules};
pub use self::rule_set::RuleSet;
pub use self::statements::add_syntax_relations;
pub(crate) use self::statements::{add_statement_layer, set_input};
