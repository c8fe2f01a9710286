//! The methods of `Program` that define relations and ask queries from Rust.

use std::marker::PhantomData;
use std::panic::Location;
use std::sync::Arc;

use serde::de::DeserializeOwned;

use super::error::build_error;
use super::{RustFunction, Snippet, ToTerm};
use crate::error::{Diagnostic, Result};
use crate::ir::{Clause, Definition, Function, Query, Relation};
use crate::program::Program;
use crate::read::kr::{self, ReadMode};
use crate::read::{Embedded, Item, Syntax};
use crate::run::{Options, Run};
use crate::source::{Source, Span};
use crate::term::{Atom, Term, TermRef};

impl Program {
    /// The answers to `query`, found lazily and [decoded](crate::Answer::decode) as Rust values.
    ///
    /// ```
    /// let program = kanren::Program::standard();
    /// let lists = program.ask("run* (xs) listo(xs), appendo(xs, [0], [0 | xs])")?;
    /// let first: Vec<Vec<u8>> = lists.take(3).collect::<Result<_, _>>()?;
    /// assert_eq!(first, [vec![], vec![0], vec![0, 0]]);
    /// # Ok::<(), kanren::Error>(())
    /// ```
    ///
    /// # Errors
    /// As [`Program::query`] and [`Program::run`].
    pub fn ask<T>(&self, query: impl Into<Snippet>) -> Result<Answers<'static, T>> {
        self.ask_with(query, Options::default())
    }

    /// As [`Program::ask`], with the search order, limits and input rows of `options`.
    ///
    /// ```
    /// use kanren::search::SearchOrder;
    /// use kanren::{Options, Program};
    ///
    /// let options = Options { search: SearchOrder::named("random", 7)?, ..Options::default() };
    /// let mut shuffles = Program::standard().ask_with("permuteo([1, 2, 3], xs)", options)?;
    /// let shuffled: Vec<u8> = shuffles.next().unwrap()?;
    /// assert_eq!(shuffled.iter().sum::<u8>(), 6);
    /// # Ok::<(), kanren::Error>(())
    /// ```
    ///
    /// # Errors
    /// As [`Program::query`] and [`Program::run`].
    pub fn ask_with<'a, T>(
        &self,
        query: impl Into<Snippet>,
        options: Options<'a>,
    ) -> Result<Answers<'a, T>> {
        Ok(Answers { run: self.run(&self.query(query)?, options)?, decoded: PhantomData })
    }

    /// Reads one query for [`Program::run`]: `run 2 (q) …`, a Scheme `run` form, or a bare goal,
    /// whose variables are all outputs.
    ///
    /// # Errors
    /// If `query` is not exactly one valid query, can reach an undefined relation, passes a Scheme
    /// procedure, or binds a Rust value that has no ground term.
    pub fn query(&self, query: impl Into<Snippet>) -> Result<Query> {
        let Snippet { source, bindings } = query.into();
        let (program, files, bindings) = (&mut self.clone(), &Embedded(&[]), bindings?);
        let items = match Syntax::from_entry(&source.text) {
            Syntax::Scheme => program.enter(&source, files)?,
            Syntax::Kanren => {
                kr::read(program, &source, files, ReadMode::Entry, bindings)?.into_items(program)?
            }
        };
        match <[Item; 1]>::try_from(items) {
            Ok([Item::Query(prepared)]) if program.ids().len() > self.ids().len() => {
                let error = Diagnostic::new("this query has procedures, which add to the program");
                Err(error.at(&prepared.query.span).help("read it with `Program::enter`").into())
            }
            Ok([Item::Query(prepared)]) => Ok(prepared.query),
            _ => Err(build_error("expected one query and no definition")),
        }
    }

    /// Defines the relations of `snippet`, as [`Program::load`] does those of a file: each shadows
    /// any earlier one of its name, but clauses without a `.decl` extend a declared one.
    ///
    /// # Errors
    /// As [`Program::load`], and if `snippet` has a query or binds a value that has no ground term.
    pub fn define(&mut self, snippet: impl Into<Snippet>) -> Result<()> {
        let (Snippet { source, bindings }, mut program) = (snippet.into(), self.clone());
        let unit = kr::read(&mut program, &source, &Embedded(&[]), ReadMode::File, bindings?)?;
        if let Some(Item::Query(prepared)) = unit.into_checked_items(&program)?.first() {
            let error = Diagnostic::new("a query among definitions would never run");
            return Err(error.at(&prepared.query.span).help("pass it to `Program::ask`").into());
        }
        *self = program;
        Ok(())
    }

    /// Adds each of `rows` as a fact of the relation `name`, which is created if necessary.
    ///
    /// ```
    /// let mut program = kanren::Program::standard();
    /// program.add_facts("capital", [("Peru", "Lima"), ("Togo", "Lomé")])?;
    /// let city: String = program.ask(r#"capital("Togo", city)"#)?.next().unwrap()?;
    /// assert_eq!(city, "Lomé");
    /// # Ok::<(), kanren::Error>(())
    /// ```
    ///
    /// # Errors
    /// If a row is not a ground tuple of the relation's arity, or a new relation gets no rows.
    #[track_caller]
    pub fn add_facts<R: ToTerm>(
        &mut self,
        name: &str,
        rows: impl IntoIterator<Item = R>,
    ) -> Result<()> {
        let span = build_caller_span(name);
        let facts = rows.into_iter().map(|row| build_fact(&row.to_term()?, &span));
        let facts: Vec<Clause> = facts.collect::<Result<_>>()?;
        let existing = self.lookup_defined(name);
        let arity = existing.map(|id| self[id].arity).or(facts.first().map(|fact| fact.head.len()));
        let arity = arity.ok_or_else(|| {
            let error = Diagnostic::new(format!("`{name}` has no rows to tell its arity"));
            error.help("declare it first, with `.decl`")
        })?;
        if let Some(fact) = facts.iter().find(|fact| fact.head.len() != arity) {
            let message =
                format!("the rows of `{name}` have {arity} cells, not {}", fact.head.len());
            return Err(build_error(message));
        }
        let id = match existing {
            Some(id) if !matches!(self[id].definition, Definition::Function(_)) => id,
            _ => self.install(Relation::new(&name.into(), arity, Definition::Searched, &span)),
        };
        self[id].clauses.extend(facts);
        Ok(())
    }

    /// Defines the relation `name` by a pure `function`, whose result is the last argument.
    ///
    /// A call is delayed until the other arguments are ground. It fails if they do not have the
    /// function's parameter types, or if the function returns `None`.
    ///
    /// ```
    /// let mut program = kanren::Program::standard();
    /// program.add_function("shout", |word: String| Some(word.to_uppercase()));
    /// let mut answers = program.ask(r#"run* (loud) shout(w, loud), membero(w, [7, "tea"])"#)?;
    /// assert_eq!(answers.next().transpose()?, Some("TEA".to_string()));
    /// # Ok::<(), kanren::Error>(())
    /// ```
    #[track_caller]
    pub fn add_function<Inputs, F: RustFunction<Inputs>>(&mut self, name: &str, function: F) {
        let function = Function(Arc::new(move |inputs| function.apply(inputs)));
        let (definition, span) = (Definition::Function(function), build_caller_span(name));
        self.install(Relation::new(&name.into(), F::INPUT_COUNT + 1, definition, &span));
    }
}

/// A synthetic span that names the Rust call site which defines `name`.
#[track_caller]
fn build_caller_span(name: &str) -> Span {
    Span::new(&Source::new(format!("Rust at {}", Location::caller()), name), 0..name.len())
}

fn build_fact(row: &Term, span: &Span) -> Result<Clause> {
    let (values, tail) = row.as_ref().split_list();
    if tail.as_atom() != Some(&Atom::Nil) || !row.is_ground() {
        return Err(build_error("a row must be a tuple or a sequence of ground values"));
    }
    let head = values.into_iter().map(TermRef::to_term).collect();
    let (body, variables) = Default::default();
    Ok(Clause { name: None, doc: None, head, body, variables, span: span.clone() })
}

/// The iterator of [`Program::ask`]. After a limit or an interrupt, its last item is an error.
pub struct Answers<'a, T> {
    run: Run<'a>,
    decoded: PhantomData<fn() -> T>,
}

impl<T: DeserializeOwned> Iterator for Answers<'_, T> {
    type Item = Result<T>;

    fn next(&mut self) -> Option<Result<T>> {
        Some(self.run.next()?.and_then(|answer| answer.decode()))
    }
}
