//! The planner's view of a procedure: the goals that it may move, and the shapes of their terms.

use std::iter::successors;

use itertools::Itertools;

use super::equations::{HeadPattern, Substitution};
use super::mode::{AbstractStore, TermShape, VariableSet};
use super::selectivity::get_selectivity;
use crate::constraint::{Constraint, IntegerRelation, Operator};
use crate::search::code::{
    ClauseIndex, CompiledQuery, DelayedGoal, Procedure, ProcedureId, SiteId,
};
use crate::search::compile::formula::{Operand, Primitive, VariableId};
use crate::search::compile::linker::{CompileMode, ProcedureHeader};
use crate::search::compile::normalize::{NormalClause, NormalProcedures};
use crate::store::Word;

const MAX_SPINE_LENGTH: usize = 256;

/// A set of the goals of a clause. A clause with more goals than it holds keeps its order.
pub(super) type GoalSet = u128;

pub(super) fn get_goal_bit(index: usize) -> GoalSet {
    GoalSet::unbounded_shl(1, index as u32)
}

#[derive(Clone)]
pub(super) enum BodyGoal {
    Call(SiteId, Vec<Operand>),
    /// A constraint, an integer goal, a negation or a function call. It gives the same answers at any position.
    Delayed(Primitive),
}

pub(super) struct AbstractGoal {
    pub source: BodyGoal,
    pub arguments: Vec<TermShape>,
    /// The arguments that are constants, with their indexes.
    pub constants: Vec<(usize, Word)>,
    /// The length of the longest spine among `constants`.
    pub constant_length: usize,
    pub variables: VariableSet,
    /// A goal moves only within its segment. A call that can reach a committed choice has its own.
    pub segment: u32,
    /// A delayed goal runs once one of these sets is ground, and then grounds its other variables.
    pub inputs: Vec<VariableSet>,
    /// Whether it calls a procedure that calls no other.
    pub is_lookup: bool,
    /// The goals that must precede it. A Rust function may rely on the earlier tests of its inputs.
    pub guards: GoalSet,
    /// The share of ground instances for which a delayed goal holds.
    pub selectivity: f64,
}

impl AbstractGoal {
    pub fn get_site(&self) -> Option<SiteId> {
        if let BodyGoal::Call(site, _) = self.source { Some(site) } else { None }
    }

    /// Whether posting it costs several times as much as evaluating it.
    pub fn needs_propagator(&self) -> bool {
        matches!(self.source, BodyGoal::Delayed(Primitive::Delayed(..)))
    }

    pub fn is_ready(&self, store: &AbstractStore) -> bool {
        self.inputs.iter().any(|&inputs| store.is_ground(inputs))
    }
}

pub(super) struct AbstractClause {
    pub head: Vec<TermShape>,
    pub patterns: Vec<HeadPattern>,
    /// In written order, except that comparisons have been hoisted.
    pub goals: Vec<AbstractGoal>,
    /// The variables that count as ground from the start: wildcards, and those to be labeled.
    pub initially_ground: VariableSet,
    /// Whether its goals must keep their order.
    pub is_fixed: bool,
}

/// Whether the order within the procedure is part of its meaning, as in a committed choice.
pub(super) fn is_order_fixed(code: &CompiledQuery, header: &ProcedureHeader) -> bool {
    header.mode != CompileMode::Hoisting || code.procedures[header.id as usize].is_committed_choice
}

/// Whether it is cheaper once its arguments are ground. Equations and `indomaino` stay in the head.
pub(super) fn is_delayed(primitive: &Primitive) -> bool {
    !matches!(primitive, Primitive::Unify(_) | Primitive::Constraint(Constraint::InDomain, _))
}

/// A guard has the clauses `test, then` and `otherwise`, and a table has one for its generator.
pub(super) fn abstract_procedure(
    code: &CompiledQuery,
    procedures: &NormalProcedures,
    id: ProcedureId,
) -> Vec<AbstractClause> {
    let procedure = &code.procedures[id as usize];
    let forward = |sites: &[SiteId]| {
        let parameters = (0..procedure.arity as VariableId).map(Operand::Variable).collect_vec();
        let goals = sites.iter().map(|&site| BodyGoal::Call(site, parameters.clone())).collect();
        abstract_clause(code, &parameters, &[], goals, true)
    };
    match (&procedure.index, &procedures[id as usize]) {
        (ClauseIndex::Guarded(guard), _) => {
            vec![forward(&[guard.test, guard.then]), forward(&[guard.otherwise])]
        }
        (ClauseIndex::Tabled(generator), _) => vec![forward(&[*generator])],
        (_, None) => Vec::new(),
        (_, Some((header, clauses))) => {
            let parameters = header.parameters.iter().copied().map(Operand::Variable).collect_vec();
            let is_fixed = is_order_fixed(code, header);
            let convert = |clause: &NormalClause| {
                let goals = list_goals(code, procedures, clause, is_fixed);
                abstract_clause(code, &parameters, &clause.primitives, goals, is_fixed)
            };
            clauses.iter().map(convert).collect()
        }
    }
}

/// Unless the order `is_fixed`, delayed goals come back out of the procedures that hold them.
fn list_goals(
    code: &CompiledQuery,
    procedures: &NormalProcedures,
    clause: &NormalClause,
    is_fixed: bool,
) -> Vec<BodyGoal> {
    let delayed = clause.primitives.iter().filter(|primitive| is_delayed(primitive));
    let mut goals = delayed.cloned().map(BodyGoal::Delayed).collect_vec();
    for (site, arguments) in &clause.calls {
        let callee = &procedures[code.sites[*site as usize].procedure as usize];
        if !is_fixed
            && code.get_callee(*site).is_auxiliary
            && let Some((header, clauses)) = callee
            && !is_order_fixed(code, header)
            && let [lifted] = &clauses[..]
            && lifted.calls.is_empty()
            && lifted.primitives.iter().all(is_delayed)
        {
            goals.extend(lifted.primitives.iter().cloned().map(BodyGoal::Delayed));
        } else {
            goals.push(BodyGoal::Call(*site, arguments.clone()));
        }
    }
    goals
}

fn abstract_clause(
    code: &CompiledQuery,
    parameters: &[Operand],
    primitives: &[Primitive],
    sources: Vec<BodyGoal>,
    is_fixed: bool,
) -> AbstractClause {
    let mut substitution = Substitution::new(&code.constants);
    for primitive in primitives {
        if let Primitive::Unify(terms) = primitive {
            substitution.add_equation(terms);
        }
    }
    let head = parameters.iter().map(|term| substitution.get_shape(term)).collect_vec();
    let patterns = parameters.iter().map(|term| substitution.get_pattern(term)).collect();
    let (mut goals, mut segment) = (Vec::with_capacity(sources.len()), 0);
    for source in &sources {
        let (terms, is_impure) = match source {
            BodyGoal::Call(site, arguments) => (&arguments[..], code.get_callee(*site).is_impure),
            BodyGoal::Delayed(primitive) => (primitive.get_operands(), false),
        };
        let arguments = terms.iter().map(|term| substitution.get_shape(term)).collect_vec();
        let constants = terms.iter().map(|term| substitution.get_constant(term)).enumerate();
        let constants = constants.filter_map(|(index, word)| Some((index, word?))).collect_vec();
        let get_tail = |cell: &Word| cell.is_cell().then(|| code.constants[cell.address() + 1]);
        let measure_spine = |&(_, word): &(usize, Word)| {
            successors(get_tail(&word), get_tail).take(MAX_SPINE_LENGTH).count()
        };
        let (inputs, selectivity) = match source {
            BodyGoal::Delayed(goal) => {
                (list_inputs(code, goal, &arguments), get_selectivity(code, goal))
            }
            BodyGoal::Call(..) => (Vec::new(), 1.0),
        };
        let guards = find_guards(code, source, &arguments, &goals);
        goals.push(AbstractGoal {
            guards,
            is_lookup: matches!(source, BodyGoal::Call(site, _) if is_leaf(code.get_callee(*site))),
            source: source.clone(),
            constant_length: constants.iter().map(measure_spine).max().unwrap_or(0),
            constants,
            variables: collect_variables(&arguments),
            arguments,
            segment: segment + u32::from(is_impure),
            inputs,
            selectivity,
        });
        segment += 2 * u32::from(is_impure);
    }
    let mut initially_ground = substitution.get_wildcards();
    for primitive in primitives {
        if let Primitive::Constraint(Constraint::InDomain, terms) = primitive {
            initially_ground |= substitution.get_shape(&terms[0]).variables;
        }
    }
    let is_fixed = is_fixed || goals.len() > GoalSet::BITS as usize;
    AbstractClause { head, patterns, goals, initially_ground, is_fixed }
}

/// For a function call, the `earlier` goals that have one of its inputs and not its result.
fn find_guards(
    code: &CompiledQuery,
    goal: &BodyGoal,
    arguments: &[TermShape],
    earlier: &[AbstractGoal],
) -> GoalSet {
    let BodyGoal::Delayed(Primitive::Delayed(id, _)) = goal else { return 0 };
    let DelayedGoal::Function(..) = code.delayed_goals[*id as usize] else { return 0 };
    let inputs = arguments[0].variables;
    let outputs = collect_variables(arguments) & !inputs;
    let is_guard = |goal: &AbstractGoal| {
        (inputs == 0 || goal.variables & inputs != 0) && goal.variables & outputs == 0
    };
    earlier.iter().positions(is_guard).map(get_goal_bit).sum()
}

fn is_leaf(procedure: &Procedure) -> bool {
    match procedure.index {
        ClauseIndex::Bitmask(_) => {
            procedure.clauses.iter().all(|clause| clause.iter_calls().next().is_none())
        }
        ClauseIndex::FactTable(_) => true,
        _ => false,
    }
}

fn collect_variables(terms: &[TermShape]) -> VariableSet {
    terms.iter().fold(0, |set, term| set | term.variables)
}

/// An equation without a division can be solved for any one variable.
fn list_inputs(
    code: &CompiledQuery,
    goal: &Primitive,
    arguments: &[TermShape],
) -> Vec<VariableSet> {
    let all = collect_variables(arguments);
    let Primitive::Delayed(id, _) = goal else { return vec![all] };
    let DelayedGoal::Integer(formula, _) = &code.delayed_goals[*id as usize] else {
        return vec![arguments[0].variables];
    };
    let is_division = |operator| matches!(operator, Operator::Divide | Operator::Remainder);
    if formula.relation != IntegerRelation::Equal {
        vec![all]
    } else if formula.postfix.iter().flatten().copied().any(is_division) {
        let result = formula.get_sole_operand(IntegerRelation::Equal);
        vec![result.map_or(all, |index| collect_variables(&arguments[..index]))]
    } else {
        arguments.iter().map(|argument| all & !argument.variables).unique().collect()
    }
}
