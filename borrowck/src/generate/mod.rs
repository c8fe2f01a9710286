//! Fact sets for testing a borrow checker: minimal, random, or shrunk from a real function's.
//!
//! The generators are those of [`kanren::backward`], with the goal `error`.
//!
//! ```
//! use borrowck::generate::{self, Options};
//! use borrowck::rules::RuleSet;
//!
//! let options = Options { max_size: Some(5), ..Options::default() };
//! let sets = generate::errors(&RuleSet::Polonius)?.minimal(options)?.witnesses();
//! let sizes: Vec<usize> = sets.map(|set| set.map(|set| set.size())).collect::<Result<_, _>>()?;
//! assert_eq!(sizes, [3, 4, 4, 5, 5]);
//! # Ok::<(), kanren::Error>(())
//! ```

mod request;
mod rustc;
mod shrink;
#[cfg(feature = "proptest")]
mod strategy;

pub use kanren::backward::{Event, Kind, Miss, Options, Question, Sample, Shard, Witness};
pub use kanren::facts::Facts;
pub use kanren::{Limits, Term};

pub use self::request::{Request, build_extension_question, errors};
pub use self::rustc::RustcInputs;
pub use self::shrink::{Shrinker, Shrunk};
#[cfg(feature = "proptest")]
pub use self::strategy::{FailingFacts, failing_facts};
