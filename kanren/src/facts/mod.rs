//! The extensional database (EDB): rows of input relations, in memory or in fact files.
//!
//! ```
//! use kanren::Term;
//! use kanren::facts::Facts;
//!
//! let mut facts = Facts::new();
//! facts.insert("edge", vec![Term::string("a"), Term::string("b")]);
//! assert_eq!(facts.rows("edge").len(), 1);
//! ```

mod directory;
mod file;
mod inputs;
mod interner;
mod line;
mod memory;
mod scan;
mod sharded_table;

pub use directory::FactDirectory;
pub use inputs::{EmptyInputs, Inputs, RowWriter};
pub(crate) use inputs::{RowSink, expand_run};
pub use interner::TermId;
pub(crate) use interner::TermInterner;
pub use memory::Facts;
pub(crate) use scan::ReadBuffer;
pub(crate) use sharded_table::{Hashed, ShardedTable};
