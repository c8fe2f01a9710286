//! The typed syntax tree of a function. Every coercion and every dereference is explicit.

use std::borrow::Cow;
use std::collections::BTreeSet;

use itertools::chain;

use super::place::{Projection, walk_path};
use crate::prelude::{Definitions, Lifetime, Mutability, Prelude, SignatureId, Type};

/// The most parameters that a generated function has.
pub(crate) const MAX_PARAMETERS: usize = 3;

/// An index into [`Function::variables`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct VariableId(pub usize);

#[derive(Clone, Debug)]
pub(super) struct Variable {
    pub name: String,
    /// A lifetime that the source does not give is erased.
    pub ty: Type,
    pub is_mutable: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Base {
    Variable(VariableId),
    Temporary(Box<Expression>),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Place {
    pub base: Base,
    pub path: Vec<Projection>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Expression {
    /// Its source text, and its type.
    Literal(String, Type),
    /// A copy or a move.
    Use(Place),
    Borrow(Mutability, Place),
    /// The implicit reborrow of a `&mut` argument. Its place ends in that dereference.
    TwoPhaseBorrow(Place),
    /// A function or a constructor, its type arguments, and its arguments.
    Call(SignatureId, Vec<Type>, Vec<Expression>),
}

/// Tests the variant of a place, and binds some of its fields.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Pattern {
    pub scrutinee: Place,
    pub variant: usize,
    /// The index of a field, its variable, and how it is borrowed if it is.
    pub bindings: Vec<(usize, VariableId, Option<Mutability>)>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Condition {
    Value(Expression),
    Pattern(Pattern),
}

pub(super) type Block = Vec<Statement>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Statement {
    Let(VariableId, Option<Expression>),
    Assign(Place, Expression),
    Evaluate(Expression),
    Return(Option<Expression>),
    Break,
    Block(Block),
    /// An empty second block is no `else`.
    If(Condition, Block, Block),
    While(Condition, Block),
    Loop(Block),
}

/// A well-typed function `f`.
#[derive(Clone, Debug)]
pub(crate) struct Function {
    pub(crate) prelude: Prelude,
    /// The name of each lifetime of the signature that has one.
    pub(super) lifetimes: Vec<Option<String>>,
    /// In each pair the first must outlive the second.
    pub(super) bounds: BTreeSet<(Lifetime, Lifetime)>,
    /// Some may be declared nowhere.
    pub(super) variables: Vec<Variable>,
    pub(super) parameters: Vec<VariableId>,
    pub(super) output: Option<Type>,
    pub(super) body: Block,
}

impl Place {
    pub fn from_variable(id: VariableId) -> Place {
        Place { base: Base::Variable(id), path: Vec::new() }
    }

    pub fn project(mut self, projection: Projection) -> Place {
        self.path.push(projection);
        self
    }

    pub fn as_temporary(&self) -> Option<&Expression> {
        if let Base::Temporary(value) = &self.base { Some(value) } else { None }
    }
}

impl Expression {
    pub fn as_place(&self) -> Option<&Place> {
        match self {
            Expression::Use(place)
            | Expression::Borrow(_, place)
            | Expression::TwoPhaseBorrow(place) => Some(place),
            Expression::Literal(..) | Expression::Call(..) => None,
        }
    }

    /// The arguments, or the value of the temporary.
    pub fn get_children(&self) -> &[Expression] {
        match self {
            Expression::Call(_, _, arguments) => arguments,
            other => {
                other.as_place().and_then(Place::as_temporary).map_or(&[], std::slice::from_ref)
            }
        }
    }
}

/// What a mutable traversal visits.
pub(super) enum Part<'a> {
    Expression(&'a mut Expression),
    /// A place, and whether it is assigned or mutably borrowed.
    Place(&'a mut Place, bool),
}

impl Place {
    fn visit_parts(&mut self, is_mutated: bool, visit: &mut dyn FnMut(Part)) {
        visit(Part::Place(self, is_mutated));
        if let Base::Temporary(value) = &mut self.base {
            value.visit_parts(visit);
        }
    }
}

impl Expression {
    fn visit_parts(&mut self, visit: &mut dyn FnMut(Part)) {
        visit(Part::Expression(self));
        match self {
            Expression::Literal(..) => {}
            Expression::Use(place) | Expression::Borrow(Mutability::Shared, place) => {
                place.visit_parts(false, visit)
            }
            Expression::Borrow(_, place) | Expression::TwoPhaseBorrow(place) => {
                place.visit_parts(true, visit)
            }
            Expression::Call(_, _, arguments) => {
                arguments.iter_mut().for_each(|own| own.visit_parts(visit))
            }
        }
    }
}

impl Statement {
    pub fn iter_blocks(&self) -> impl Iterator<Item = &Block> {
        let (first, second) = match self {
            Statement::Block(body) | Statement::While(_, body) | Statement::Loop(body) => {
                (Some(body), None)
            }
            Statement::If(_, first, second) => (Some(first), Some(second)),
            _ => (None, None),
        };
        chain(first, second)
    }

    pub fn iter_blocks_mut(&mut self) -> impl Iterator<Item = &mut Block> {
        let (first, second) = match self {
            Statement::Block(body) | Statement::While(_, body) | Statement::Loop(body) => {
                (Some(body), None)
            }
            Statement::If(_, first, second) => (Some(first), Some(second)),
            _ => (None, None),
        };
        chain(first, second)
    }

    pub fn as_pattern(&self) -> Option<&Pattern> {
        match self {
            Statement::If(Condition::Pattern(pattern), ..)
            | Statement::While(Condition::Pattern(pattern), _) => Some(pattern),
            _ => None,
        }
    }

    /// The outermost expressions outside its blocks.
    pub fn list_values(&self) -> Vec<&Expression> {
        match self {
            Statement::Assign(place, value) => chain([value], place.as_temporary()).collect(),
            Statement::Let(_, value) | Statement::Return(value) => value.iter().collect(),
            Statement::Evaluate(value)
            | Statement::If(Condition::Value(value), ..)
            | Statement::While(Condition::Value(value), _) => vec![value],
            other => {
                Vec::from_iter(other.as_pattern().and_then(|own| own.scrutinee.as_temporary()))
            }
        }
    }

    /// Visits the expressions and places outside its blocks, in preorder.
    pub fn visit_parts(&mut self, visit: &mut dyn FnMut(Part)) {
        match self {
            Statement::Assign(place, value) => {
                value.visit_parts(visit);
                place.visit_parts(true, visit);
            }
            Statement::Let(_, Some(value))
            | Statement::Evaluate(value)
            | Statement::Return(Some(value)) => value.visit_parts(visit),
            Statement::If(condition, ..) | Statement::While(condition, _) => match condition {
                Condition::Value(value) => value.visit_parts(visit),
                Condition::Pattern(Pattern { scrutinee, bindings, .. }) => {
                    let is_mutated =
                        bindings.iter().any(|binding| binding.2 == Some(Mutability::Mutable));
                    scrutinee.visit_parts(is_mutated, visit);
                }
            },
            _ => {}
        }
    }

    /// Its kind in the relation `statement`.
    pub fn get_kind_name(&self) -> &'static str {
        match self {
            Statement::Let(..) => "let",
            Statement::Assign(..) => "assign",
            Statement::Evaluate(_) => "call",
            Statement::Return(_) => "return",
            Statement::Break => "break",
            Statement::Block(_) => "block",
            Statement::If(Condition::Value(_), ..) => "if",
            Statement::If(..) => "if let",
            Statement::While(Condition::Value(_), _) => "while",
            Statement::While(..) => "while let",
            Statement::Loop(_) => "loop",
        }
    }
}

/// The statements of `block` at any depth, in preorder.
pub(super) fn iter_statements(block: &[Statement]) -> impl Iterator<Item = &Statement> {
    let mut stack: Vec<&Statement> = block.iter().rev().collect();
    std::iter::from_fn(move || {
        let statement = stack.pop()?;
        let first = stack.len();
        stack.extend(statement.iter_blocks().flatten());
        stack[first..].reverse();
        Some(statement)
    })
}

/// Visits the statements of `block` at any depth, in preorder.
pub(super) fn visit_statements(block: &mut [Statement], visit: &mut dyn FnMut(&mut Statement)) {
    for statement in block {
        visit(statement);
        statement.iter_blocks_mut().for_each(|inner| visit_statements(inner, visit));
    }
}

impl Function {
    pub(super) fn get_definitions(&self) -> &Definitions {
        self.prelude.get_definitions()
    }

    /// The number of parameters and statements. A compound statement counts one plus its contents.
    pub fn count_size(&self) -> usize {
        self.parameters.len() + iter_statements(&self.body).count()
    }

    pub fn count_parameters(&self) -> usize {
        self.parameters.len()
    }

    pub(super) fn get_base_type(&self, base: &Base) -> Type {
        match base {
            Base::Variable(id) => self.variables[id.0].ty.erase_lifetimes(),
            Base::Temporary(value) => self.get_type(value),
        }
    }

    pub(super) fn get_place_type(&self, place: &Place) -> Type {
        walk_path(&self.get_base_type(&place.base), &place.path, self.get_definitions())
            .1
            .erase_lifetimes()
    }

    /// The type of `expression`, with its lifetimes erased.
    pub(super) fn get_type(&self, expression: &Expression) -> Type {
        match expression {
            Expression::Literal(_, ty) => ty.erase_lifetimes(),
            Expression::Use(place) => self.get_place_type(place),
            Expression::Borrow(mutability, place) => {
                self.get_place_type(place).to_reference(*mutability)
            }
            Expression::TwoPhaseBorrow(place) => {
                self.get_place_type(place).to_reference(Mutability::Mutable)
            }
            Expression::Call(callee, arguments, _) => {
                self.get_definitions()[*callee].output.substitute(&[], arguments).erase_lifetimes()
            }
        }
    }

    /// Adds a variable under the first of `preferred`, `preferred1`, … that is unused. Without
    /// `preferred` it takes the first of `a` to `z`, `a1` to `z1`, ….
    pub(super) fn add_variable(
        &mut self,
        preferred: Option<&str>,
        ty: Type,
        is_mutable: bool,
    ) -> VariableId {
        let letters = "abcdefghijklmnopqrstuvwxyz";
        let stem_count = preferred.map_or(letters.len(), |_| 1);
        let mut names = (0..).map(|index| {
            let stem = preferred.unwrap_or(&letters[index % stem_count..][..1]);
            match index / stem_count {
                0 => Cow::Borrowed(stem),
                number => format!("{stem}{number}").into(),
            }
        });
        let is_unused = |name: &Cow<str>| {
            self.variables.iter().all(|own| own.name != *name)
                && !self.get_definitions().value_names.contains_key(&**name)
        };
        let name = names.find(is_unused).unwrap_or_default().into_owned();
        self.variables.push(Variable { name, ty, is_mutable });
        VariableId(self.variables.len() - 1)
    }

    /// A function with no parameter and no statement.
    pub(super) fn new(prelude: &Prelude) -> Function {
        let (lifetimes, bounds, variables, parameters, output, body) = Default::default();
        Function {
            prelude: prelude.clone(),
            lifetimes,
            bounds,
            variables,
            parameters,
            output,
            body,
        }
    }
}
