//! A well-typed function, and the cost that orders functions.

use super::facts::{FactSink, row};
use super::types::TypeError;
use super::{BaseType, Control, Lifetime, Line, Skeleton, Type, TypeChecker, TypedLine, Variable};

/// A well-typed function. It displays as `fn f`, formatted as rustfmt would.
///
/// Functions are ordered by complexity cost, so that those nearest to textbook examples come first.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Function {
    complexity_cost: u32,
    /// The parameters and then the body, each line with the type of its value.
    lines: Box<[(Line, Option<Type>)]>,
    /// The one variable that is declared without the `mut` that its uses require.
    missing_mut: Option<Variable>,
    /// The variables that are declared `mut` although they need not be. No reduction keeps them.
    needless_muts: Box<[Variable]>,
}

impl Function {
    pub const MAX_SIZE: usize = 100;

    pub fn new(lines: impl IntoIterator<Item = Line>) -> Result<Function, TypeError> {
        let mut checker = TypeChecker::default();
        let lines = lines.into_iter().map(|line| Ok((line, checker.push_line(line)?)));
        let lines: Box<[_]> = lines.collect::<Result<_, TypeError>>()?;
        checker.finish()?;
        let complexity_cost = lines.iter().map(|&(line, ty)| compute_cost(line, ty)).sum();
        Ok(Function { complexity_cost, lines, missing_mut: None, needless_muts: Box::default() })
    }

    /// Omits the `mut` of `variable` and of no other. A variable that needs no `mut` is ignored.
    pub fn with_missing_mut(mut self, variable: Option<Variable>) -> Function {
        let mutated = || self.lines().flat_map(Line::iter_mutated_variables);
        self.missing_mut = variable.filter(|&variable| mutated().any(|other| other == variable));
        self
    }

    /// The variables that are declared `mut`. One may repeat.
    pub fn iter_mutable_variables(&self) -> impl Iterator<Item = Variable> {
        let mutated = self.lines().flat_map(Line::iter_mutated_variables);
        mutated
            .chain(self.needless_muts.iter().copied())
            .filter(|&own| self.missing_mut != Some(own))
    }

    /// Declares each variable `mut` that is so in `other`, unless its `mut` is missing.
    pub fn copy_muts(&mut self, other: &Function) {
        self.needless_muts = other.iter_mutable_variables().collect();
    }

    pub fn missing_mut(&self) -> Option<Variable> {
        self.missing_mut
    }

    /// The number of parameters and statements. A compound statement counts one plus its contents.
    pub fn size(&self) -> usize {
        self.lines().filter(|line| !line.control().closes_scope()).count()
    }

    pub fn lines(&self) -> impl ExactSizeIterator<Item = Line> + Clone {
        self.lines.iter().map(|&(line, _)| line)
    }

    pub fn iter_typed_lines(&self) -> impl Iterator<Item = TypedLine> {
        self.lines.iter().enumerate().filter_map(|(index, &(line, ty))| {
            Some(TypedLine { local: Variable::from_index(index), line, ty: ty? })
        })
    }

    pub fn iter_variables(&self) -> impl Iterator<Item = Variable> {
        let declarations = self.iter_typed_lines().filter(|typed| typed.line.declares_variable());
        declarations.map(|typed| typed.local)
    }

    /// The variables that are in scope before the line at `index`, with their types.
    pub(super) fn list_variables_before(&self, index: usize) -> Vec<(Variable, Type)> {
        let mut checker = TypeChecker::default();
        self.lines().take(index).for_each(|line| _ = checker.push_line(line));
        checker.variables.to_vec()
    }

    pub fn find_return_type(&self) -> Option<(Type, Lifetime)> {
        let (line, ty) = self.lines.iter().find(|(line, _)| line.control() == Control::Return)?;
        ty.zip(line.lifetime())
    }

    pub fn find_max_base_type(&self) -> BaseType {
        self.lines().filter_map(Line::base_type).max().unwrap_or(BaseType::Integer)
    }

    pub fn to_skeleton(&self) -> Skeleton {
        Skeleton { slots: self.lines().map(Line::to_slot).collect() }
    }

    pub fn emit_facts(&self, emit: &mut impl FactSink) {
        self.to_skeleton().emit_facts(emit);
        self.iter_typed_lines().for_each(|line| line.emit_facts(emit));
        self.missing_mut.inspect(|&variable| emit("lacks_mut", row![variable]));
    }
}

/// The cost of a line's form, scope, type and dereferences.
fn compute_cost(line: Line, ty: Option<Type>) -> u32 {
    let scope_cost = if line.control().opens_scope() { 20 } else { 0 };
    let nesting_cost = if ty.is_some_and(|ty| ty.inner.is_some()) { 12 } else { 0 };
    let base_type_cost = ty.map_or(0, |ty| [0, 1, 4][ty.base as usize]);
    let deref_cost: u32 = line.iter_places().map(|place| u32::from(place.deref_count)).sum();
    line.compute_cost() + scope_cost + nesting_cost + base_type_cost + deref_cost
}
