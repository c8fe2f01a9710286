//! Relations and queries.

use std::fmt;
use std::sync::Arc;

use super::{Call, Clauses, Goal};
use crate::error::Result;
use crate::source::Span;
use crate::term::{Name, Term, Var};

/// A named relation. Cloning one shares its clauses.
#[derive(Clone, Debug)]
pub struct Relation {
    /// Its name.
    pub name: Name,
    /// How many arguments it takes.
    pub arity: usize,
    /// How it is evaluated.
    pub definition: Definition,
    /// Whether its search is memoized, so that the answers of a call are a set.
    pub is_tabled: bool,
    /// Its facts and rules, in written order.
    pub clauses: Clauses,
    /// The comment above its definition.
    pub doc: Option<Name>,
    /// Where it is first defined or, while it is undefined, first called.
    pub span: Span,
}

impl Relation {
    /// A relation with no clauses yet.
    pub(crate) fn new(name: &Name, arity: usize, definition: Definition, span: &Span) -> Relation {
        let (name, span) = (name.clone(), span.clone());
        Relation {
            name,
            arity,
            definition,
            is_tabled: false,
            clauses: Clauses::default(),
            doc: None,
            span,
        }
    }

    /// Whether it is declared with `.input`.
    pub fn is_input(&self) -> bool {
        self.declaration().is_some_and(|declaration| declaration.is_input)
    }

    /// Its declaration, if it is a set of rows.
    pub fn declaration(&self) -> Option<&Declaration> {
        match &self.definition {
            Definition::Declared(declaration) => Some(declaration),
            _ => None,
        }
    }

    /// Its columns, or none unless it is declared.
    pub fn columns(&self) -> &[Column] {
        self.declaration().map_or(&[], |declaration| &declaration.columns)
    }

    /// Every call in its clauses, negated or not.
    pub fn calls(&self) -> impl Iterator<Item = &Call> {
        self.clauses.rules().flat_map(|clause| Goal::calls(&clause.body))
    }
}

/// How a relation is evaluated.
#[derive(Clone, Debug)]
pub enum Definition {
    /// It is called but not yet defined. A query that can reach it is an error.
    Undefined,
    /// Its clauses are searched.
    Searched,
    /// It is the least set of rows that its clauses allow.
    Declared(Declaration),
    /// A Rust function gives its last argument from the others.
    Function(Function),
}

/// What `.decl`, `.input` and `.output` say of a relation.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Declaration {
    /// One for each argument.
    pub columns: Vec<Column>,
    /// Whether its rows may come from outside the rules.
    pub is_input: bool,
    /// Whether it is a result of the rules.
    pub is_output: bool,
}

/// A column of a declared relation.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Column {
    /// Its name.
    pub name: Name,
    /// The sort of its values. Only `number` means anything to the engine.
    pub sort: Name,
}

impl Column {
    /// Whether its values are integers.
    #[inline]
    pub fn is_number(&self) -> bool {
        self.sort == "number"
    }
}

/// A pure partial function over ground terms. A call waits until its inputs are ground.
///
/// `Ok(None)` fails the call; an error ends the run.
#[derive(Clone)]
pub struct Function(pub Arc<FunctionBody>);

type FunctionBody = dyn Fn(&[Term]) -> Result<Option<Term>> + Send + Sync;

impl fmt::Debug for Function {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("Function")
    }
}

/// `run N (output_vars…) body`.
#[derive(Clone, Debug, PartialEq)]
pub struct Query {
    /// The variables whose values make an answer.
    pub output_vars: Vec<Var>,
    /// The conjunction to solve.
    pub body: Vec<Goal>,
    /// The name of each [`Var`], by number.
    pub variables: Vec<Name>,
    /// How many answers are requested, or `None` for all.
    pub count: Option<usize>,
    /// Where it is written.
    pub span: Span,
}
