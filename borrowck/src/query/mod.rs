//! Answers a query in one call: forward from data, or by abduction of facts or of Rust programs.
//!
//! ```
//! let solutions: Vec<_> = borrowck::query::ask("run 5 (q) error(q)")?.collect::<Result<_, _>>()?;
//! assert_eq!(solutions.len(), 5);
//! assert_eq!(
//!     solutions[0].to_string(),
//!     r#"q = "p10"  // assuming a program of size 4: E0502
//! fn f() {
//!     let mut a = 0;
//!     let b = &a; // borrow
//!     let c = &mut a; // q, conflicting access, error[E0502]
//!     let d = *b; // later use
//! }"#
//! );
//! # Ok::<(), kanren::Error>(())
//! ```

mod direction;
mod program_order;
mod solution;
mod solutions;

use std::sync::LazyLock;

use kanren::facts::Inputs;
use kanren::session::Session;
use kanren::{Limits, Result, Source};

pub use self::direction::{Assume, Database, Direction};
pub use self::solution::{Assumption, Solution, annotate_source, format_codes};
pub use self::solutions::Solutions;
use crate::prelude::Prelude;
use crate::rules::RuleSet;

/// The options of [`ask_with`].
#[derive(Clone, Debug, Default)]
pub struct QueryOptions {
    /// What to assume. With `None`, the query and the data determine the [`Direction`].
    pub assume: Option<Assume>,
    /// The items that an assumed program may use. For the syntax relations, the base of the session
    /// must come from [`add_syntax_relations`](crate::rules::add_syntax_relations).
    pub prelude: Option<Prelude>,
    /// Bounds on the whole query.
    pub limits: Limits,
}

/// Answers `query` under the Polonius rules, with no data and the default options.
///
/// # Errors
/// As [`ask_with`].
pub fn ask(query: &str) -> Result<Solutions<'static>> {
    static SESSION: LazyLock<Result<Session>> =
        LazyLock::new(|| Session::new(|| RuleSet::default().program()));
    ask_with(SESSION.as_ref().map_err(Clone::clone)?, query, None, QueryOptions::default())
}

/// Answers `query` under the program of `session`, whose base is a [`RuleSet::program`]. `data` has
/// rows for its inputs: [facts](kanren::facts::Facts), or [compiled Rust](crate::check::Input).
///
/// ```
/// use borrowck::query::{Assume, QueryOptions, ask_with};
/// use borrowck::rules::RuleSet;
/// use kanren::session::Session;
///
/// let session = Session::new(|| RuleSet::Nll.program())?;
/// let options = QueryOptions { assume: Some(Assume::Facts), ..QueryOptions::default() };
/// let smallest = ask_with(&session, "run 1 (p) error(p)", None, options)?.next().unwrap()?;
/// assert!(smallest.to_string().starts_with(r#"p = "p0"  // assuming 3 facts"#));
/// # Ok::<(), kanren::Error>(())
/// ```
///
/// # Errors
/// Fails if `query` is not one valid query, or if its inputs can be neither read nor assumed.
pub fn ask_with<'a>(
    session: &'a Session,
    query: &str,
    data: Option<&'a dyn Inputs>,
    options: QueryOptions,
) -> Result<Solutions<'a>> {
    let prepared = session.parse_query(&Source::new("<query>", query))?;
    Direction::select(session, &prepared, data, options.assume, options.prelude.as_ref())
        .solve(&prepared.query, options.limits)
}
