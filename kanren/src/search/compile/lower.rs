//! Lowers the clauses of a relation to one formula, the right-hand side of its Clark completion.
//! Calls of small non-recursive relations with one clause are unfolded.

use std::cell::OnceCell;
use std::collections::HashMap;
use std::sync::Arc;

use itertools::{Itertools, chain};

use super::fact_table::build_fact_table;
use super::formula::Primitive::{self, Delayed, Disunify, Fail, Unify};
use super::formula::{Callee, Formula, Formulas, Operand, VariableId};
use super::linker::{CompileMode, Linker, ProcedureHeader, SourceRelation};
use crate::ir::{
    Call, Clause, Definition, Goal, IntegerGoal, NestedGoal, Query, RelationId, nest_arithmetic,
};
use crate::search::code::{DelayedGoal, DelayedGoalId, ProcedureId};
use crate::source::Span;
use crate::store::{CellBuilder, CellKind, ClauseSegment, FactTable};
use crate::term::{Term, Token, Var};

/// A subterm of this depth is replaced by a new variable and an equation.
const MAX_TERM_DEPTH: u32 = 32;
const MAX_INLINED_GOALS: usize = 10;
const MAX_INLINED_TOKENS: usize = 200;
const MAX_INLINING_DEPTH: u32 = 3;

/// Lowers one relation or query, as the procedure `id`. Its parameters are the first variables.
pub(super) struct FormulaBuilder<'a, 'p> {
    linker: &'a mut Linker<'p>,
    id: ProcedureId,
    mode: CompileMode,
    variable_count: u32,
    remaining_inlining_depth: u32,
    /// The conjunction that is being built.
    output: Formulas,
}

struct ClauseScope<'a> {
    /// The formula's variable for each of the clause's.
    renaming: Vec<VariableId>,
    head: &'a [Term],
    body: &'a [Goal],
    span: &'a Span,
    occurrence_counts: OnceCell<HashMap<Var, usize>>,
}

impl ClauseScope<'_> {
    fn count_occurrences(&self, var: Var) -> usize {
        let vars = || self.head.iter().flat_map(Term::vars).chain(Goal::vars(self.body));
        self.occurrence_counts.get_or_init(|| vars().counts())[&var]
    }
}

impl<'a, 'p> FormulaBuilder<'a, 'p> {
    pub fn new(
        linker: &'a mut Linker<'p>,
        id: ProcedureId,
        mode: CompileMode,
        inline: bool,
    ) -> Self {
        let variable_count = linker.code.procedures[id as usize].arity as u32;
        let inline = inline && mode == CompileMode::Hoisting;
        let remaining_inlining_depth = if inline { MAX_INLINING_DEPTH } else { 0 };
        Self { linker, id, mode, variable_count, remaining_inlining_depth, output: Vec::new() }
    }

    pub fn lower_query(mut self, query: &Query) -> (ProcedureHeader, Formulas) {
        let head = query.output_vars.iter().map(|&var| Term::from(var)).collect_vec();
        let parameters = (0..head.len() as u32).map(Operand::Variable);
        self.lower_rule(parameters, &head, &query.body, query.variables.len(), &query.span);
        (self.build_header(&self.output, &query.span), self.output)
    }

    pub fn lower_relation(mut self, id: RelationId) -> (ProcedureHeader, Formulas) {
        let (relation, searched) = (&self.linker.program[id], &self.linker.searched[&id]);
        let parameters = (0..relation.arity as u32).map(Operand::Variable);
        let mut branches = Vec::with_capacity(searched.segments.len());
        for segment in searched.segments.iter() {
            match segment {
                ClauseSegment::Clause(index) => {
                    self.lower_clause(parameters.clone(), &relation.clauses[*index])
                }
                ClauseSegment::Facts(table) => {
                    let arguments = parameters.clone().collect();
                    self.output = build_table_call(Arc::clone(table), arguments, &relation.span);
                }
            }
            branches.push(std::mem::take(&mut self.output));
        }
        let goals = match (branches.len(), relation.clauses.front()) {
            // As in `defrel`, which suspends before several goals but not before one.
            (1, Some(only)) if only.body.len() <= 1 && Term::are_distinct_vars(&only.head) => {
                branches.swap_remove(0)
            }
            _ => vec![Formula::Or { branches, suspend_count: 1 }],
        };
        (self.build_header(&goals, &relation.span), goals)
    }

    fn build_header(&self, goals: &[Formula], span: &Span) -> ProcedureHeader {
        let procedure = &self.linker.code.procedures[self.id as usize];
        let mut occurrence_counts = vec![0; self.variable_count as usize];
        occurrence_counts[..procedure.arity].fill(1);
        for goal in goals {
            goal.visit_variables(&mut |variable| occurrence_counts[variable as usize] += 1);
        }
        let (name, parameters) = (procedure.name.clone(), (0..procedure.arity as u32).collect());
        let source = Arc::new(SourceRelation { name, span: span.clone(), occurrence_counts });
        ProcedureHeader { id: self.id, source, mode: self.mode, parameters }
    }

    fn lower_clause(&mut self, terms: impl Iterator<Item = Operand>, clause: &Clause) {
        self.lower_rule(terms, &clause.head, &clause.body, clause.variables.len(), &clause.span)
    }

    /// Outputs the equations between `arguments` and `head`, followed by `body`.
    fn lower_rule(
        &mut self,
        arguments: impl Iterator<Item = Operand>,
        head: &[Term],
        body: &[Goal],
        local_count: usize,
        span: &Span,
    ) {
        let first_local = self.variable_count;
        self.variable_count += local_count as u32;
        let renaming = (first_local..self.variable_count).collect();
        let mut scope =
            ClauseScope { renaming, head, body, span, occurrence_counts: OnceCell::new() };
        let mut equations = Vec::new();
        for (argument, term) in arguments.zip(head) {
            match (term.as_var().map(|var| &mut scope.renaming[var.index()]), argument) {
                (Some(local), Operand::Variable(id)) if *local >= first_local => *local = id,
                (_, argument) => equations.push((argument, term)),
            }
        }
        self.output.reserve(equations.len() + body.len());
        for (argument, term) in equations {
            let term = self.lower_term(term, &scope);
            self.output.push(Formula::Primitive(Unify([argument, term])));
        }
        self.lower_conjunction(body, &scope);
    }

    fn lower_goals(&mut self, goals: &[Goal], scope: &ClauseScope) -> Formulas {
        let enclosing = std::mem::replace(&mut self.output, Vec::with_capacity(goals.len()));
        self.lower_conjunction(goals, scope);
        std::mem::replace(&mut self.output, enclosing)
    }

    fn lower_conjunction(&mut self, goals: &[Goal], scope: &ClauseScope) {
        for goal in nest_arithmetic(goals, |var| scope.count_occurrences(var) == 2) {
            match goal {
                NestedGoal::Integer(IntegerGoal { formula, operands, spans }) => {
                    let goal = DelayedGoal::Integer(formula, spans.into_iter().cloned().collect());
                    let formula = self.delay_goal(goal, operands, scope);
                    self.output.push(formula);
                }
                NestedGoal::Other(goal) => self.lower_goal(goal, scope),
            }
        }
    }

    fn lower_goal(&mut self, goal: &Goal, scope: &ClauseScope) {
        let lower = |term| self.lower_term(term, scope);
        let formula = match goal {
            Goal::Unify(left, right) => Formula::Primitive(Unify([left, right].map(lower))),
            Goal::Disunify(left, right) => Formula::Primitive(Disunify([left, right].map(lower))),
            Goal::Constraint(constraint, terms, _) => Formula::Primitive(Primitive::Constraint(
                *constraint,
                terms.iter().map(lower).collect(),
            )),
            Goal::Arithmetic(..) => unreachable!("arithmetic is part of a formula"),
            Goal::Not(call) => {
                let name = self.linker.program[call.relation].name.clone();
                let goal = DelayedGoal::Not(name, Arc::clone(&self.linker.tables[&call.relation]));
                let inputs = list_nonlocal_variables(call, scope);
                self.delay_goal(goal, chain([&inputs], &call.arguments), scope)
            }
            Goal::Call(call) => return self.lower_call(call, scope),
            Goal::Fresh(goals) => Formula::Fresh(self.lower_goals(goals, scope)),
            Goal::Or(branches) if branches.is_empty() => Formula::Primitive(Fail),
            Goal::Or(branches) => {
                let branches = match build_fact_table(branches, &mut self.linker.constants) {
                    Some((columns, table)) => {
                        let rename = |var: Var| Operand::Variable(scope.renaming[var.index()]);
                        let arguments = columns.into_iter().map(rename).collect();
                        vec![build_table_call(Arc::new(table), arguments, scope.span)]
                    }
                    None => branches.iter().map(|goals| self.lower_goals(goals, scope)).collect(),
                };
                Formula::Or { branches, suspend_count: 1 }
            }
            Goal::Commit(mode, arms) => {
                let arms = arms.iter().map(|(test, then)| {
                    // A test is searched in classic order, which counts every call as written.
                    let depth = std::mem::take(&mut self.remaining_inlining_depth);
                    let test = self.lower_goals(test, scope);
                    self.remaining_inlining_depth = depth;
                    [test, self.lower_goals(then, scope)]
                });
                Formula::Commit(*mode, arms.collect())
            }
        };
        self.output.push(formula);
    }

    fn lower_call(&mut self, call: &Call, scope: &ClauseScope) {
        let callee = &self.linker.program[call.relation];
        if let Definition::Function(function) = &callee.definition {
            let inputs = call.arguments.split_last().map_or(&[][..], |(_, inputs)| inputs);
            let inputs = Term::list(inputs.iter().flat_map(Term::vars).unique().map(Term::from));
            let goal = DelayedGoal::Function(callee.name.clone(), function.clone());
            let formula = self.delay_goal(goal, chain([&inputs], &call.arguments), scope);
            return self.output.push(formula);
        }
        let searched = self.linker.searched.get(&call.relation);
        let arguments =
            call.arguments.iter().map(|term| self.lower_term(term, scope)).collect_vec();
        if self.remaining_inlining_depth > 0
            && searched.is_some_and(|relation| relation.may_unfold())
            && callee.clauses.len() == 1
            && is_inlinable(&callee.clauses[0])
        {
            self.remaining_inlining_depth -= 1;
            self.lower_clause(arguments.into_iter(), &callee.clauses[0]);
            self.remaining_inlining_depth += 1;
        } else {
            let is_impure = searched.is_some_and(|relation| relation.is_impure);
            let (callee, span) = (Callee::Relation(call.relation), call.span.clone());
            self.output.push(Formula::Call { callee, arguments, span, is_impure });
        }
    }

    fn delay_goal<'t>(
        &mut self,
        goal: DelayedGoal,
        terms: impl IntoIterator<Item = &'t Term>,
        scope: &ClauseScope,
    ) -> Formula {
        let id = self.linker.code.delayed_goals.len() as DelayedGoalId;
        self.linker.code.delayed_goals.push(goal);
        let operands = terms.into_iter().map(|term| self.lower_term(term, scope));
        Formula::Primitive(Delayed(id, operands.collect()))
    }

    fn lower_term(&mut self, term: &Term, scope: &ClauseScope) -> Operand {
        OperandBuilder { formula: self, scope }.build_term(term.as_ref()).0
    }
}

/// The variables of `call` that also occur outside it. A negation is delayed until they are ground.
fn list_nonlocal_variables(call: &Call, scope: &ClauseScope) -> Term {
    let in_call = || call.arguments.iter().flat_map(Term::vars);
    let call_counts = in_call().counts();
    let variables = in_call().filter(|var| call_counts[var] < scope.count_occurrences(*var));
    Term::list(variables.unique().map(Term::from))
}

fn build_table_call(table: Arc<FactTable>, arguments: Vec<Operand>, span: &Span) -> Formulas {
    let (callee, span) = (Callee::Facts(table), span.clone());
    vec![Formula::Call { callee, arguments, span, is_impure: false }]
}

fn is_inlinable(clause: &Clause) -> bool {
    let goals = Goal::walk(&clause.body).take(MAX_INLINED_GOALS + 1).collect_vec();
    let terms = clause.head.iter().chain(goals.iter().flat_map(|goal| goal.terms()));
    goals.len() <= MAX_INLINED_GOALS
        && !goals.iter().any(|goal| matches!(goal, Goal::Or(_) | Goal::Commit(..)))
        && terms.map(|term| term.as_ref().tokens().len()).sum::<usize>() <= MAX_INLINED_TOKENS
}

/// Builds an [`Operand`] with its depth. Ground subterms become constants.
struct OperandBuilder<'b, 'a, 'p> {
    formula: &'b mut FormulaBuilder<'a, 'p>,
    scope: &'b ClauseScope<'b>,
}

impl CellBuilder for OperandBuilder<'_, '_, '_> {
    type Value = (Operand, u32);

    fn build_leaf(&mut self, token: &Token) -> Self::Value {
        match token {
            Token::Var(var) => (Operand::Variable(self.scope.renaming[var.index()]), 0),
            _ => (Operand::Constant(self.formula.linker.constants.build_leaf(token)), 0),
        }
    }

    fn build_cell(&mut self, kind: CellKind, head: Self::Value, tail: Self::Value) -> Self::Value {
        let FormulaBuilder { linker, variable_count, output, .. } = self.formula;
        if let (Operand::Constant(head), Operand::Constant(tail)) = (&head.0, &tail.0) {
            return (Operand::Constant(linker.constants.build_cell(kind, *head, *tail)), 0);
        }
        let depth = 1 + head.1.max(tail.1);
        let cell = Operand::Cell(kind, Box::new([head.0, tail.0]));
        if depth < MAX_TERM_DEPTH {
            return (cell, depth);
        }
        let variable = Operand::Variable(*variable_count);
        *variable_count += 1;
        output.push(Formula::Primitive(Unify([variable.clone(), cell])));
        (variable, 0)
    }
}
