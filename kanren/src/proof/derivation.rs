//! Proofs as data.

use std::ops::Index;

use crate::error::{Diagnostic, Result};
use crate::fixpoint::Tables;
use crate::ir::{Clause, Relation, RelationId};
use crate::source::Span;
use crate::term::{Name, Term};

/// A row of a relation.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Fact {
    /// The relation.
    pub relation: RelationId,
    /// Its values. Only a [negated](ProofStep::negated) fact, or one passed to
    /// [`why_not`](super::why_not), may contain variables, which are wildcards.
    pub row: Vec<Term>,
}

/// Identifies a written rule.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RuleLabel {
    /// Its name, if it has one.
    pub name: Option<Name>,
    /// Its span.
    pub span: Span,
}

/// A step's index in its proof.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct StepId(pub(super) usize);

/// One fact and its justification.
#[derive(Clone, Debug)]
pub struct ProofStep {
    /// What is proved.
    pub fact: Fact,
    /// The rule that derives it, or `None` if it is an input row or a fact of the program.
    pub rule: Option<RuleLabel>,
    /// The rule's calls of declared relations, in written order.
    pub premises: Vec<StepId>,
    /// The rule's negated calls, in written order.
    pub negated: Vec<Fact>,
}

/// A derivation with no cycle. A step that is used twice is stored once.
#[derive(Clone, Debug)]
pub struct Proof {
    pub(super) steps: Vec<ProofStep>,
}

impl Proof {
    /// The step that proves the requested row.
    pub fn root(&self) -> StepId {
        StepId(0)
    }

    /// Every step, nearest to the root first.
    pub fn steps(&self) -> impl ExactSizeIterator<Item = &ProofStep> {
        self.steps.iter()
    }

    /// The input rows and facts of the program on which it rests.
    pub fn base_facts(&self) -> impl Iterator<Item = &Fact> {
        self.steps.iter().filter(|step| step.rule.is_none()).map(|step| &step.fact)
    }
}

impl Index<StepId> for Proof {
    type Output = ProofStep;

    fn index(&self, id: StepId) -> &ProofStep {
        &self.steps[id.0]
    }
}

impl RuleLabel {
    pub(super) fn from_clause(clause: &Clause) -> RuleLabel {
        RuleLabel { name: clause.name.clone(), span: clause.span.clone() }
    }
}

/// Whether `row` holds. This completes the tables that a proof reads.
pub(super) fn evaluate_row(tables: &mut Tables, id: RelationId, row: &[Term]) -> Result<bool> {
    if !tables.is_complete() {
        return Err(Diagnostic::new("a proof needs the tables of a complete plan").into());
    }
    let holds = tables.contains(id, row)?;
    let Relation { name, arity, .. } = &tables.plan().program()[id];
    if row.len() != *arity {
        return Err(Diagnostic::new(format!("a row of `{name}` has {arity} values")).into());
    }
    Ok(holds)
}
