//! Unfolding: replaces calls of small relations by their bodies, so that the other rewrites match
//! a rule that its author has split. It is limited to calls where no join is then repeated.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::auxiliary::{is_intensional, is_pure, iter_calls};
use super::normalize::{NormalizedProgram, solve_equations};
use super::split::find_components;
use crate::constraint::Constraint;
use crate::fixpoint::analysis::{BoundVariables, Strata};
use crate::fixpoint::rule::{Literal, Rule, iter_callees};
use crate::ir::{Call, Clause, Clauses, Goal, RelationId};
use crate::program::Program;
use crate::term::{Term, Var};

/// A relation with more clauses is not inlined.
const MAX_CLAUSES: usize = 4;
/// The number of calls that are unfolded for one written rule. Inlined relations may be recursive.
const MAX_UNFOLDINGS: usize = 8;

/// A call, with its index in the body.
type IndexedCall<'a> = (usize, &'a Call);

struct RuleInliner<'a> {
    program: &'a Program,
    strata: &'a Strata,
    recursive: FxHashSet<RelationId>,
    /// The normalized clauses of each small relation that does not call itself, and that has no
    /// caller outside its recursion.
    definitions: FxHashMap<RelationId, Clauses>,
}

/// Every relation keeps its rows.
pub fn inline_calls(program: &Program, roots: &[RelationId]) -> Program {
    let (strata, mut output) = (Strata::new(program, roots), program.clone());
    let inliner = RuleInliner::new(program, &strata, roots);
    for &id in &strata.declared {
        let clauses = &program[id].clauses;
        if clauses.rules().any(|clause| inliner.find_site(id, clause).is_some()) {
            output[id].clauses = clauses.iter().flat_map(|rule| inliner.unfold(id, rule)).collect();
        }
    }
    output
}

impl<'a> RuleInliner<'a> {
    fn new(program: &'a Program, strata: &'a Strata, roots: &[RelationId]) -> RuleInliner<'a> {
        let relations = || strata.components.iter().flatten().copied();
        let edges = relations().flat_map(|id| iter_callees(program, id).map(move |to| (id, to)));
        let (inner, outer): (Vec<_>, Vec<_>) =
            edges.partition(|&(caller, callee)| strata.is_same_stratum(caller, callee));
        let recursive: FxHashSet<_> = inner.iter().map(|&(caller, _)| caller).collect();
        let mut excluded = FxHashSet::from_iter(roots);
        excluded.extend(inner.iter().filter(|edge| edge.0 == edge.1).map(|(_, callee)| callee));
        excluded.extend(outer.iter().map(|(_, callee)| callee).filter(|id| recursive.contains(id)));
        let mut inliner = RuleInliner { program, strata, recursive, definitions: <_>::default() };
        let is_small = |clauses: &Clauses| (1..=MAX_CLAUSES).contains(&clauses.len());
        let candidates = relations().filter(|id| !excluded.contains(id));
        for id in candidates.filter(|&id| is_small(&program[id].clauses)) {
            let clauses = inliner.find_definition(id).filter(is_small);
            inliner.definitions.extend(clauses.map(|clauses| (id, clauses)));
        }
        inliner
    }

    /// The normalized clauses of `id`, if they only join and test. Callees must be visited first.
    fn find_definition(&self, id: RelationId) -> Option<Clauses> {
        let (program, clauses) = (self.program, &self.program[id].clauses);
        if program[id].declaration().is_some() {
            return (is_intensional(program, id) && is_pure(program, id)).then(|| clauses.clone());
        }
        let mut normalized = NormalizedProgram::new(program);
        let clauses = normalized.normalize_clauses(clauses).ok()?;
        let is_inlinable = |literal| match literal {
            Literal::Positive(_) | Literal::NotEqual(..) => true,
            Literal::Negative(call) => program[call.relation].declaration().is_some(),
            Literal::Search(call) => self.definitions.contains_key(&call.relation),
            other => matches!(other, Literal::Constraint(Constraint::Compare(_), _)),
        };
        let mut literals = clauses.iter().flat_map(|rule| Rule::from_clause(program, rule).body);
        (normalized.projections.is_empty() && literals.all(is_inlinable)).then(|| clauses.clone())
    }

    /// The clauses that are together equivalent to `clause` of the relation `id`.
    fn unfold(&self, id: RelationId, clause: &Clause) -> Vec<Clause> {
        let mut clauses = vec![clause.clone()];
        for _ in 0..MAX_UNFOLDINGS {
            let locate = |(index, clause)| Some((index, self.find_site(id, clause)?));
            let Some((index, site)) = clauses.iter().enumerate().find_map(locate) else { break };
            let callees = self.definitions[&site.1.relation].iter();
            let copies = callees.filter_map(|callee| resolve_call(&clauses[index], site, callee));
            clauses.splice(index..=index, copies.collect_vec());
        }
        clauses
    }

    /// The first call in `clause` of the relation `id` that is worth unfolding.
    fn find_site<'c>(&'c self, id: RelationId, clause: &'c Clause) -> Option<IndexedCall<'c>> {
        let rule = Rule::from_clause(self.program, clause);
        let site = rule.body.iter().enumerate().find_map(|(index, literal)| {
            Some((index, literal.as_call().filter(|call| self.should_unfold(id, &rule, call))?))
        });
        site.filter(|_| !rule.has_commit())
    }

    /// A declared callee may exist to compute a join once. It is unfolded only where no join is
    /// then repeated, and where it lies between two recursions or within one, or is a Cartesian product.
    fn should_unfold(&self, id: RelationId, rule: &Rule, call: &Call) -> bool {
        let Some(clauses) = self.definitions.get(&call.relation) else { return false };
        let has_no_locals = || clauses.iter().all(|rule| are_bound_by(&rule.body, &rule.head));
        if self.program[call.relation].declaration().is_none() {
            let mut callees = clauses.iter().map(|clause| Rule::from_clause(self.program, clause));
            callees.all(|callee| is_safe_to_unfold(rule, call, &callee))
        } else if self.strata.is_same_stratum(id, call.relation) {
            has_no_locals() || are_bound_by(&rule.clause.body, &call.arguments)
        } else {
            let is_product =
                |clause| find_components(&Rule::from_clause(self.program, clause)).len() > 1;
            let mut callees = iter_callees(self.program, call.relation);
            (self.recursive.contains(&id) && callees.any(|id| self.recursive.contains(&id))
                || clauses.iter().exactly_one().is_ok_and(is_product))
                && has_no_locals()
        }
    }
}

/// Whether calls bind each variable of `callee`, a rule of the searched relation that `caller`
/// calls. Only the search can run a rule that is not range-restricted.
fn is_safe_to_unfold(caller: &Rule, call: &Call, callee: &Rule) -> bool {
    let joined = FxHashSet::from_iter(caller.positive_calls().flat_map(|call| &call.arguments));
    let called = iter_calls(callee.clause).flat_map(|call| &call.arguments);
    let pairs = std::iter::zip(callee.head, &call.arguments);
    let inputs = pairs.filter(|(_, argument)| argument.is_ground() || joined.contains(argument));
    let bound = BoundVariables::from_terms(inputs.map(|(parameter, _)| parameter).chain(called));
    callee.terms().all(|term| bound.is_ground(term))
}

fn are_bound_by(goals: &[Goal], terms: &[Term]) -> bool {
    let bound = BoundVariables::from_terms(terms);
    Goal::vars(goals).all(|var| bound.contains(var))
}

/// The resolvent of `caller` and `callee` on the `call` at `index`, unless they do not unify.
fn resolve_call(caller: &Clause, (index, call): IndexedCall, callee: &Clause) -> Option<Clause> {
    let offset = caller.variables.len() as u32;
    let rename_apart = |term: &Term| term.substitute(|var| Var(offset + var.0).into());
    let mut inlined = callee.body.clone();
    inlined.iter_mut().flat_map(Goal::terms_mut).for_each(|term| *term = rename_apart(term));
    let equations = std::iter::zip(&call.arguments, &callee.head)
        .map(|(argument, parameter)| Goal::Unify(argument.clone(), rename_apart(parameter)));
    let mut body = caller.body.clone();
    body.splice(index..=index, equations.chain(inlined));
    let variables = [&caller.variables[..], &callee.variables].concat();
    solve_equations(&Clause { variables, ..caller.clone() }, body)
}
