//! Eliminates function symbols by polyvariant specialization, if terms have finitely many shapes.
//!
//! The *shape* of a term is the term with `[]` for each leaf. A derived relation is split into one
//! variant for each row of shapes that it can hold, with a column for each leaf. So
//! `at(both(A, B)) :- edge(A, B)` becomes `at0(A, B) :- edge(A, B)`, which is plain Datalog.
//! The arguments of the inputs are assumed to be leaves.

use std::iter::zip;

use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::auxiliary::{add_variable, build_relation, build_unit_clause};
use crate::constraint::Constraint;
use crate::fixpoint::{Literal, Rule, normalize};
use crate::ir::{Call, Clause, Goal, Relation, RelationId};
use crate::program::Program;
use crate::term::{Atom, Term, TermRef, Token, Var};

/// With more variants than this, or more shapings of one rule, terms are assumed to be unbounded.
const MAX_VARIANTS: usize = 500;
/// They are also assumed to be unbounded if one shape has more tokens than this.
const MAX_SHAPE_TOKENS: usize = 64;

/// A substitution of shapes for the variables of one rule.
type Shaping = FxHashMap<Var, Term>;

/// The specialized program and a new goal with the rows of `goal`. Only its heads have compounds.
///
/// `None` if there is no non-ground compound, or if terms can grow without bound, are matched
/// against an input, or are passed to a searched relation.
pub fn eliminate_compounds(program: &Program, goal: RelationId) -> Option<(Program, RelationId)> {
    let source = &normalize(program, &[goal]).ok()?.program;
    let reachable = source.find_reachable([goal]);
    reachable.iter().all(|&id| source[id].declaration().is_some()).then_some(())?;
    let clauses = reachable.iter().flat_map(|&id| zip(std::iter::repeat(id), &source[id].clauses));
    let rules = clauses.map(|(id, clause)| (id, Rule::from_clause(source, clause))).collect_vec();
    let is_open_compound = |term: &Term| !is_leaf(term.as_ref()) && !term.is_ground();
    rules.iter().any(|(_, rule)| rule.terms().any(is_open_compound)).then_some(())?;

    let inputs = reachable.iter().filter(|&&id| source[id].is_input());
    let variants = inputs.map(|&id| ((id, vec![Term::nil(); source[id].arity]), id)).collect();
    let mut specializer = ShapeSpecializer { program: source.clone(), variants };
    for ((id, rule), shapings) in zip(&rules, specializer.infer_variants(&rules)?) {
        // A rule that destructures a term which no rule builds must expect it from an input.
        (!shapings.is_empty() || !rule.terms().any(is_open_compound)).then_some(())?;
        shapings.iter().try_for_each(|shaping| specializer.specialize_rule(*id, rule, shaping))?;
    }
    let goal = specializer.add_union_of_variants(goal);
    Some((specializer.program, goal))
}

struct ShapeSpecializer {
    program: Program,
    /// For a relation and a row of shapes, the variant that holds their leaves.
    variants: IndexMap<(RelationId, Vec<Term>), RelationId>,
}

impl ShapeSpecializer {
    /// Adds every variant, without clauses, as a least fixpoint. Returns each rule's shapings.
    fn infer_variants(&mut self, rules: &[(RelationId, Rule)]) -> Option<Vec<Vec<Shaping>>> {
        loop {
            let previous_count = self.variants.len();
            let shapings = rules.iter().map(|(_, rule)| self.find_shapings(rule));
            let shapings: Vec<_> = shapings.collect::<Option<_>>()?;
            for ((id, rule), shapings) in zip(rules, &shapings) {
                let mut rows = shapings.iter().map(|shaping| get_shapes(rule.head, shaping));
                rows.try_for_each(|row| self.add_variant(*id, row))?;
            }
            if self.variants.len() == previous_count {
                return Some(shapings);
            }
        }
    }

    fn add_variant(&mut self, id: RelationId, row: Vec<Term>) -> Option<()> {
        let is_small = row.iter().all(|shape| shape.as_ref().tokens().len() <= MAX_SHAPE_TOKENS);
        let Relation { name, span, .. } = &self.program[id];
        let name = format!("{name} (shape {})", self.variants.len());
        let variant = build_relation(&name, iter_leaves(&row).count(), Vec::new(), span);
        self.variants.entry((id, row)).or_insert_with(|| self.program.add(variant));
        (is_small && self.variants.len() <= MAX_VARIANTS).then_some(())
    }

    /// The shapings under which the current variants match the body of `rule`.
    fn find_shapings(&self, rule: &Rule) -> Option<Vec<Shaping>> {
        let mut shapings = vec![Shaping::default()];
        let is_input = |call: &Call| self.program[call.relation].is_input();
        for call in rule.positive_calls().sorted_by_key(|call| is_input(call)) {
            // If an input eliminates a shaping, then the rule expects a compound in that input.
            let min_count = if is_input(call) { shapings.len() } else { 0 };
            let rows = self.variants.keys().filter(|(id, _)| *id == call.relation);
            let pairs = shapings.into_iter().cartesian_product(rows);
            let matches = pairs.filter_map(|(mut shaping, (_, row))| {
                zip(&call.arguments, row)
                    .all(|(term, shape)| match_shape(term.as_ref(), shape.as_ref(), &mut shaping))
                    .then_some(shaping)
            });
            shapings = matches.collect();
            (min_count..=MAX_VARIANTS).contains(&shapings.len()).then_some(())?;
        }
        shapings.retain_mut(|shaping| match_builtins(rule, shaping));
        Some(shapings)
    }

    fn specialize_rule(&mut self, id: RelationId, rule: &Rule, shaping: &Shaping) -> Option<()> {
        let mut clause = Clause { body: Vec::new(), ..rule.clause.clone() };
        let shapes = shaping.iter().sorted();
        let expansions = shapes.map(|(&var, shape)| (var, instantiate_shape(shape, &mut clause)));
        let expansions: FxHashMap<Var, Term> = expansions.collect();
        let expand = |term: &Term| substitute_term(term, &expansions);
        let flatten =
            |row: &[Term]| iter_leaves(&row.iter().map(expand).collect_vec()).collect_vec();
        let find_variant = |id, row: &[Term]| self.variants.get(&(id, get_shapes(row, shaping)));
        let specialize_call = |call: &Call| {
            let relation = *find_variant(call.relation, &call.arguments)?;
            Some(Call { relation, arguments: flatten(&call.arguments), span: call.span.clone() })
        };
        let zip_leaves = |left, right| {
            zip(flatten(std::slice::from_ref(left)), flatten(std::slice::from_ref(right)))
        };
        for (&literal, goal) in zip(&rule.body, &rule.clause.body) {
            match literal {
                Literal::Positive(call) => clause.body.push(Goal::Call(specialize_call(call)?)),
                Literal::Negative(call) => clause.body.extend(specialize_call(call).map(Goal::Not)),
                Literal::Equal(left, right) => {
                    clause.body.extend(zip_leaves(left, right).map(|(x, y)| Goal::Unify(x, y)));
                }
                Literal::NotEqual(left, right) => {
                    let branches = zip_leaves(left, right).map(|(x, y)| vec![Goal::Disunify(x, y)]);
                    let may_unify = get_shape(left, shaping) == get_shape(right, shaping);
                    clause.body.extend(may_unify.then(|| Goal::Or(branches.collect())));
                }
                Literal::Constraint(Constraint::Compare(_), _) | Literal::Arithmetic(..) => {
                    let goal = clause.body.push_mut(goal.clone());
                    goal.terms_mut().into_iter().for_each(|term| *term = expand(term));
                }
                Literal::Constraint(..) | Literal::Commit(_) => return None,
                Literal::Function(..) | Literal::Search(_) => return None,
            }
        }
        clause.head = flatten(rule.head);
        let variant = *find_variant(id, rule.head)?;
        self.program[variant].clauses.push_back(clause);
        Some(())
    }

    /// Adds a relation that rebuilds the rows of `id` from its variants.
    fn add_union_of_variants(&mut self, id: RelationId) -> RelationId {
        let Relation { name, arity, span, .. } = &self.program[id];
        let variants = self.variants.iter().filter(|((original, _), _)| *original == id);
        let clauses = variants.map(|((_, row), &relation)| {
            let mut clause = build_unit_clause(Vec::new(), span);
            clause.head = row.iter().map(|shape| instantiate_shape(shape, &mut clause)).collect();
            let arguments = iter_leaves(&clause.head).collect();
            clause.body.push(Goal::Call(Call { relation, arguments, span: span.clone() }));
            clause
        });
        self.program.add(build_relation(name, *arity, clauses.collect(), span))
    }
}

/// Extends `shaping` through the arithmetic and equations of `rule`. Returns whether they agree.
fn match_builtins(rule: &Rule, shaping: &mut Shaping) -> bool {
    let arithmetic = rule.body.iter().filter(|literal| matches!(literal, Literal::Arithmetic(..)));
    let mut integers = arithmetic.flat_map(|literal| literal.terms());
    // One pass for each literal, because an equation may depend on each of the others.
    let passes = rule.body.iter().flat_map(|_| &rule.body);
    let mut equations = passes.flat_map(|&literal| match literal {
        Literal::Equal(left, right) => vec![(left, right), (right, left)],
        _ => Vec::new(),
    });
    integers.all(|term| match_shape(term.as_ref(), Term::nil().as_ref(), shaping))
        && equations.all(|(source, target)| {
            !source.vars().all(|var| shaping.contains_key(&var))
                || match_shape(target.as_ref(), get_shape(source, shaping).as_ref(), shaping)
        })
}

/// Extends `shaping` so that `term` has `shape`. Returns whether that is possible.
fn match_shape(term: TermRef, shape: TermRef, shaping: &mut Shaping) -> bool {
    match term.as_var() {
        Some(var) => *shaping.entry(var).or_insert_with(|| shape.to_term()) == shape.to_term(),
        None if is_leaf(term) => is_leaf(shape),
        None => {
            term.first_token() == shape.first_token()
                && zip(term.parts(), shape.parts()).all(|(x, y)| match_shape(x, y, shaping))
        }
    }
}

fn get_shapes(row: &[Term], shaping: &Shaping) -> Vec<Term> {
    row.iter().map(|term| get_shape(term, shaping)).collect()
}

fn get_shape(term: &Term, shaping: &Shaping) -> Term {
    replace_leaves(&substitute_term(term, shaping), || Token::Atom(Atom::Nil))
}

fn substitute_term(term: &Term, substitution: &FxHashMap<Var, Term>) -> Term {
    term.substitute(|var| substitution.get(&var).cloned().unwrap_or(var.into()))
}

/// `shape` with a fresh variable of `clause` for each leaf.
fn instantiate_shape(shape: &Term, clause: &mut Clause) -> Term {
    replace_leaves(shape, || Token::Var(add_variable(clause)))
}

fn replace_leaves(term: &Term, mut new_leaf: impl FnMut() -> Token) -> Term {
    let replace = |token: &Token| if token.arity() == 0 { new_leaf() } else { token.clone() };
    Term::from_valid_tokens(term.as_ref().tokens().map(replace))
}

fn iter_leaves(row: &[Term]) -> impl Iterator<Item = Term> {
    let subterms = row.iter().flat_map(|term| term.as_ref().subterms());
    subterms.filter(|&term| is_leaf(term)).map(TermRef::to_term)
}

fn is_leaf(term: TermRef) -> bool {
    term.first_token().arity() == 0
}
