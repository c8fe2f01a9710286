//! Why-not provenance, one level deep: for each rule, the longest prefix of its body that is
//! satisfiable with the row as its head, and the literal that then fails.

use itertools::Itertools;

use super::derivation::{Fact, RuleLabel, evaluate_row};
use crate::error::{Diagnostic, Result};
use crate::facts::TermId;
use crate::fixpoint::{Literal, TableQuery, Tables};
use crate::ir::{Call, Clause, Goal, RelationId};
use crate::term::{Name, Term, Var};

const MAX_EXAMPLES: usize = 3;

/// Why a row is not in its relation.
#[derive(Clone, Debug)]
pub struct WhyNot {
    /// The row.
    pub fact: Fact,
    /// Whether it holds after all, in which case there are no attempts.
    pub holds: bool,
    /// One for each rule of the relation, and for each side of a `;` in it.
    pub attempts: Vec<RuleAttempt>,
}

/// How much of one rule holds, taking its goals in written order.
///
/// A variable that has the same value in every match is replaced by that value.
#[derive(Clone, Debug)]
pub struct RuleAttempt {
    /// The rule.
    pub rule: RuleLabel,
    /// The names of its variables.
    pub variables: Vec<Name>,
    /// The goals that hold together.
    pub matched: Vec<Goal>,
    /// The first goal that fails for every match, or `None` if the head does not match the row.
    pub failed: Option<Goal>,
    /// The number of substitutions under which the `matched` goals hold.
    pub match_count: usize,
    /// The values of the remaining variables in the first few matches.
    pub examples: Vec<Vec<(Var, Term)>>,
}

/// Tries each rule of `relation` on `row`, in which a variable stands for any value.
///
/// # Errors
/// If `tables` are not those of a [complete plan](crate::fixpoint::Plan::complete), if `row` has
/// the wrong arity or a variable that is nested or repeated, or as [`Tables::contains`].
pub fn why_not(tables: &mut Tables, relation: RelationId, row: &[Term]) -> Result<WhyNot> {
    evaluate_row(tables, relation, row)?;
    let wildcards = || row.iter().filter(|term| !term.is_ground());
    if !wildcards().all(|term| term.as_var().is_some()) || !wildcards().all_unique() {
        let message = "each column of the row needs a whole value or a variable of its own";
        return Err(Diagnostic::new(message).into());
    }
    let ids: Vec<_> = row.iter().map(|term| tables.interner().intern(term.as_ref())).collect();
    let holds = has_match(tables, relation, &ids)?;
    let clauses = tables.plan().program()[relation].clauses.rules().filter(|_| !holds);
    let attempts = clauses.map(|clause| try_rule(tables, clause, &ids)).try_collect()?;
    Ok(WhyNot { fact: Fact { relation, row: row.to_vec() }, holds, attempts })
}

fn has_match(tables: &mut Tables, relation: RelationId, row: &[Option<TermId>]) -> Result<bool> {
    let span = tables.plan().program()[relation].span.clone();
    let arguments: Vec<Term> = (0..row.len() as u32).map(|index| Var(index).into()).collect();
    let (inputs, values) = select_bound(&arguments, row);
    let body = vec![Goal::Call(Call { relation, arguments, span: span.clone() })];
    let variables = vec![Name::from("_"); row.len()];
    let clause = Clause { name: None, doc: None, head: Vec::new(), body, variables, span };
    let mut query = TableQuery::new(tables, &clause, &inputs)?;
    query.run(tables, &values)?;
    Ok(query.iter_rows().next().is_some())
}

/// The terms of `head` for which `row` has a value, and those values.
fn select_bound(head: &[Term], row: &[Option<TermId>]) -> (Vec<Term>, Vec<TermId>) {
    head.iter().zip(row).filter_map(|(term, &id)| Some((term.clone(), id?))).unzip()
}

/// Variables, and a row of their values for each match.
type Substitutions = (Vec<Var>, Vec<Vec<TermId>>);

/// The matches of `goals`, a part of the body of `clause`, or `None` if they alone are unsafe.
fn find_matches(
    tables: &mut Tables,
    clause: &Clause,
    goals: &[Goal],
    row: &[Option<TermId>],
) -> Result<Option<Substitutions>> {
    let (inputs, values) = select_bound(&clause.head, row);
    // A search may leave its variables unbound, so they are not reported.
    let literals = goals.iter().map(|goal| Literal::from_goal(tables.plan().program(), goal));
    let binds = |literal: &_| matches!(literal, Literal::Positive(_) | Literal::Arithmetic(..));
    let vars =
        inputs.iter().flat_map(Term::vars).chain(literals.filter(binds).flat_map(Literal::vars));
    let vars = vars.unique().collect_vec();
    let head = vars.iter().map(|&var| var.into()).collect();
    let prefix = Clause { head, body: goals.to_vec(), ..clause.clone() };
    let Ok(mut query) = TableQuery::new(tables, &prefix, &inputs) else { return Ok(None) };
    query.run(tables, &values)?;
    Ok(Some((vars, query.iter_rows().map(<[TermId]>::to_vec).collect())))
}

fn try_rule(tables: &mut Tables, clause: &Clause, row: &[Option<TermId>]) -> Result<RuleAttempt> {
    let (mut matched, mut pending, mut failed) = (Vec::new(), clause.body.clone(), None);
    let (mut vars, mut rows) = find_matches(tables, clause, &[], row)?.unwrap_or_default();
    let mut next = 0;
    while !rows.is_empty() && failed.is_none() && next < pending.len() {
        matched.push(pending.remove(next));
        match find_matches(tables, clause, &matched, row)? {
            Some((_, rows)) if rows.is_empty() => failed = matched.pop(),
            Some(matches) => ((vars, rows), next) = (matches, 0),
            None => {
                pending.splice(next..next, matched.pop());
                next += 1;
            }
        }
    }

    let (constant, varying): (Vec<usize>, Vec<usize>) =
        (0..vars.len()).partition(|&i| rows.iter().map(|row| row[i]).all_equal_value().is_ok());
    let get_value = |var: Var| match constant.iter().find(|&&index| vars[index] == var) {
        Some(&index) => tables.to_term(rows[0][index]),
        None => var.into(),
    };
    for goal in matched.iter_mut().chain(&mut failed) {
        if let Goal::Not(call) = goal {
            *call = tables.plan().restore_negation(call.clone());
        }
        goal.terms_mut().into_iter().for_each(|term| *term = term.substitute(get_value));
    }
    let samples = rows.iter().filter(|_| !varying.is_empty()).take(MAX_EXAMPLES);
    let bind = |row: &Vec<_>| varying.iter().map(|&i| (vars[i], tables.to_term(row[i]))).collect();
    let examples = samples.map(bind).collect();
    let (rule, variables) = (RuleLabel::from_clause(clause), clause.variables.clone());
    Ok(RuleAttempt { rule, variables, matched, failed, match_count: rows.len(), examples })
}
