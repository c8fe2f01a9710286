//! The reductions of the value of a statement.

use itertools::{Itertools, chain, iproduct};

use crate::prelude::{Callable, Mutability};
use crate::typed::constant::find_constant;
use crate::typed::place::Projection;
use crate::typed::syntax::{Expression, Function, Part, Place, Statement, iter_statements};

/// `value` outside the call of which it was an argument.
fn detach_argument(value: &Expression) -> Expression {
    match value {
        Expression::TwoPhaseBorrow(place) => Expression::Borrow(Mutability::Mutable, place.clone()),
        other => other.clone(),
    }
}

/// `value` with a shorter place, with `&` for `&mut`, or with a use for a borrow.
fn list_weaker_accesses(value: &Expression) -> Vec<Expression> {
    let shorten = |place: &Place| {
        Some(Place { base: place.base.clone(), path: place.path.split_last()?.1.to_vec() })
    };
    match value {
        Expression::Use(place) => Vec::from_iter(shorten(place).map(Expression::Use)),
        Expression::Borrow(mode, place) => {
            let shared = (*mode == Mutability::Mutable)
                .then(|| Expression::Borrow(Mutability::Shared, place.clone()));
            chain!(
                [Expression::Use(place.clone())],
                shared,
                shorten(place).map(|own| Expression::Borrow(*mode, own))
            )
            .collect()
        }
        _ => Vec::new(),
    }
}

impl Function {
    /// Replaces a statement that makes a call with a `let` of the argument at `position`.
    pub fn keep_argument(&self, index: usize, position: usize) -> Option<Function> {
        let (Statement::Let(_, Some(value))
        | Statement::Assign(_, value)
        | Statement::Evaluate(value)
        | Statement::Return(Some(value))) = self.find_statement(index)?
        else {
            return None;
        };
        self.bind_value(index, detach_argument(value.get_children().get(position)?), &[])
    }

    /// Replaces the value of a statement with a constant, or else with a call such as `make()`.
    pub fn clear_value(&self, index: usize) -> Option<Function> {
        let mut statement = self.find_statement(index)?.clone();
        let (Statement::Let(_, Some(value))
        | Statement::Assign(_, value)
        | Statement::Return(Some(value))) = &mut statement
        else {
            return None;
        };
        let (ty, definitions) = (self.get_type(value), self.get_definitions());
        let factory = definitions
            .find_factory()
            .map(|callee| Expression::Call(callee, vec![ty.clone()], Vec::new()));
        let simplest = find_constant(&ty, definitions).or(factory)?;
        (!matches!(value, Expression::Literal(..)) && *value != simplest).then_some(())?;
        *value = simplest;
        self.clone().replace_statement(index, vec![statement])
    }

    /// Makes the only `return` return the argument at `position` of its call.
    pub fn return_argument(&self, index: usize, position: usize) -> Option<Function> {
        let Statement::Return(Some(Expression::Call(_, _, arguments))) =
            self.find_statement(index)?
        else {
            return None;
        };
        iter_statements(&self.body)
            .filter(|own| matches!(own, Statement::Return(_)))
            .exactly_one()
            .ok()?;
        let (mut function, value) =
            (self.clone(), self.reborrow_argument(arguments.get(position)?));
        let lifetime = self
            .output
            .as_ref()?
            .iter_positions()
            .next()
            .unwrap_or_else(|| function.find_or_add_lifetime());
        function.output = Some(self.get_type(&value).map_lifetimes(&mut |_| lifetime));
        function.replace_statement(index, vec![Statement::Return(Some(value))])
    }

    /// An argument as a value of a known type, where rustc reborrows a reference.
    fn reborrow_argument(&self, value: &Expression) -> Expression {
        match (value, self.get_type(value).as_reference()) {
            (Expression::Use(place), Some((mode, _))) => {
                Expression::Borrow(mode, place.clone().project(Projection::Deref))
            }
            _ => detach_argument(value),
        }
    }

    /// Replaces a simple statement with one that makes only some of its accesses, or a weaker one.
    pub(super) fn simplify_statement(&self, index: usize) -> Vec<Function> {
        let (value, is_let) = match self.find_statement(index) {
            Some(Statement::Let(_, Some(value))) => (value, true),
            Some(
                Statement::Assign(_, value)
                | Statement::Return(Some(value))
                | Statement::Evaluate(value),
            ) => (value, false),
            _ => return Vec::new(),
        };
        let mut functions = (0..value.get_children().len())
            .filter_map(|position| self.keep_argument(index, position))
            .collect_vec();
        functions.extend(
            (0..value.get_children().len())
                .filter_map(|position| self.return_argument(index, position)),
        );
        match value {
            Expression::Call(callee, ..) if self.get_definitions()[*callee].is_function() => {
                if !matches!(self.find_statement(index), Some(Statement::Evaluate(_))) {
                    functions.extend(
                        self.clone()
                            .replace_statement(index, vec![Statement::Evaluate(value.clone())]),
                    );
                }
            }
            _ if !is_let => functions.extend(self.bind_value(index, value.clone(), &[])),
            _ => functions.extend(
                list_weaker_accesses(value)
                    .into_iter()
                    .filter_map(|weaker| self.bind_value(index, weaker, &[])),
            ),
        }
        functions
    }

    /// Replaces one expression of a statement with a constant, or with an argument of the same type.
    pub(super) fn simplify_values(&self, index: usize) -> Vec<Function> {
        let Some(statement) = self.find_statement(index) else { return Vec::new() };
        let mut replacements = Vec::new();
        let mut is_temporary = false;
        statement.clone().visit_parts(&mut |part| match part {
            Part::Place(place, _) => is_temporary = place.as_temporary().is_some(),
            Part::Expression(value) => {
                // A place cannot be written as a temporary.
                let mut values = self.list_simpler_values(value);
                values.retain(|own| !is_temporary || !matches!(own, Expression::Use(_)));
                replacements.push(values);
                is_temporary = false;
            }
        });
        let edits = replacements
            .into_iter()
            .enumerate()
            .flat_map(|(position, values)| iproduct!([position], values));
        let edit = |(position, replacement): (usize, Expression)| {
            let (mut edited, mut positions) = (statement.clone(), 0..);
            edited.visit_parts(&mut |part| {
                if let Part::Expression(value) = part
                    && positions.next() == Some(position)
                {
                    *value = replacement.clone();
                }
            });
            self.clone().replace_statement(index, vec![edited])
        };
        edits.filter_map(edit).collect()
    }

    fn list_simpler_values(&self, value: &Expression) -> Vec<Expression> {
        let (ty, definitions) = (self.get_type(value), self.get_definitions());
        let arguments = match value {
            Expression::Literal(..) => return Vec::new(),
            Expression::Call(callee, _, arguments) => {
                let is_constructor =
                    matches!(definitions[*callee].callable, Callable::Constructor(..));
                if arguments.is_empty()
                    && (is_constructor || *callee == self.prelude.get_condition())
                {
                    return Vec::new();
                }
                &arguments[..]
            }
            _ => &[],
        };
        let arguments = arguments
            .iter()
            .filter(|own| self.get_type(own) == ty)
            .map(|own| self.reborrow_argument(own));
        chain(find_constant(&ty, definitions), arguments).collect()
    }
}
