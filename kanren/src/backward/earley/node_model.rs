//! What is known of the least model of one search node's facts.

use crate::backward::model::LeastModel;
use crate::backward::symbolic::{Expressions, SymbolicModel, SymbolicPlan, Truth};
use crate::backward::theory::{AbductiveTheory, FactPattern, GroundFact, ValueId, ValueRow};
use crate::error::Result;
use crate::limits::Limits;

/// The model itself, or bounds on it if it depends on unknown integers. Both are computed lazily.
pub enum NodeModel<'a> {
    Concrete(LeastModel<'a>),
    Symbolic(ModelBounds<'a>),
}

/// The rows that hold for all values of the unknowns, and those that hold for some.
pub struct ModelBounds<'a> {
    rules: (&'a AbductiveTheory, &'a SymbolicPlan),
    facts: &'a [GroundFact],
    limits: &'a Limits,
    evaluated: Option<(SymbolicModel, Expressions<'a>)>,
}

impl<'a> ModelBounds<'a> {
    pub fn new(
        rules: (&'a AbductiveTheory, &'a SymbolicPlan),
        facts: &'a [GroundFact],
        limits: &'a Limits,
    ) -> Self {
        ModelBounds { rules, facts, limits, evaluated: None }
    }

    fn evaluate_rules(&mut self) -> Result<&(SymbolicModel, Expressions<'a>)> {
        let Self { rules, facts, limits, .. } = *self;
        if self.evaluated.is_none() {
            let values = facts.iter().flat_map(|fact| &fact.args).copied();
            let (mut expressions, path) =
                (Expressions::new(&rules.0.universe, values), <_>::default());
            let model = SymbolicModel::new(rules, facts, &mut expressions, &path, limits)?;
            self.evaluated = Some((model, expressions));
        }
        Ok(self.evaluated.as_ref().expect("the rules have been evaluated"))
    }

    /// The rows that may match `pattern`, with a wildcard for each computed value, and whether
    /// `pattern` is certainly a row.
    fn find_rows(&mut self, pattern: &FactPattern) -> Result<(Vec<ValueRow>, bool)> {
        let (model, expressions) = self.evaluate_rules()?;
        if model.truncation.is_some() {
            return Ok((vec![pattern.args.clone()], false));
        }
        let (mut rows, mut is_certain) = (Vec::new(), false);
        for (row, truth) in model.iter_rows(pattern.relation) {
            let erase = |value| if expressions.is_rigid(value) { value } else { ValueId::ANY };
            let row = FactPattern { relation: pattern.relation, args: row.clone() }.map(erase);
            is_certain |= *truth == Truth::True && row == *pattern && row.find_wildcard().is_none();
            rows.extend((!row.is_disjoint(pattern)).then_some(row.args));
        }
        Ok((rows, is_certain))
    }
}

impl NodeModel<'_> {
    /// Whether the goal certainly has a row.
    pub fn has_goal(&mut self) -> Result<bool> {
        match self {
            NodeModel::Concrete(model) => model.has_goal(),
            NodeModel::Symbolic(bounds) => Ok(bounds.evaluate_rules()?.0.goal == Truth::True),
        }
    }

    /// The rows that may match `pattern`.
    pub fn collect_matches(&mut self, pattern: &FactPattern) -> Result<Vec<ValueRow>> {
        Ok(match self {
            NodeModel::Concrete(model) => {
                model.get_table(pattern.relation)?.iter_matches(pattern).cloned().collect()
            }
            NodeModel::Symbolic(bounds) => bounds.find_rows(pattern)?.0,
        })
    }

    /// Whether `row` is in the model. Its wildcards are values that an omitted literal computes.
    pub fn test_row(&mut self, row: &FactPattern) -> Result<Truth> {
        Ok(match self {
            // The forward check decides.
            NodeModel::Concrete(_) if row.find_wildcard().is_some() => Truth::False,
            NodeModel::Concrete(model) => model.get_table(row.relation)?.has_match(row).into(),
            NodeModel::Symbolic(bounds) => match bounds.find_rows(row)? {
                (rows, false) if !rows.is_empty() => Truth::Opaque,
                (_, is_certain) => is_certain.into(),
            },
        })
    }
}
