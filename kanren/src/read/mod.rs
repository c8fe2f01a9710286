//! The readers, which translate `.kr` and Scheme text to the IR.
//!
//! ```
//! use kanren::Program;
//!
//! let mut program = Program::standard();
//! program.load_text("ends(xs, x) :- appendo(_, [x], xs).")?;
//! let query = program.query("ends([1, 2, 3], x)")?;
//! assert_eq!(query.output_vars.len(), 1);
//! # Ok::<(), kanren::Error>(())
//! ```

mod editing;
mod files;
mod item;
pub(crate) mod kr;
mod load;
mod scheme;
mod standard;

#[doc(hidden)]
pub use editing::{TokenClass, classify_tokens, is_incomplete};
pub use files::{Disk, Embedded, Files};
pub use item::{Item, PreparedQuery, ProgramChange, SchemeTest, Syntax};
pub use kr::{is_souffle_file, parse_term};
pub use standard::{get_example, list_example_names};
