//! From one model that has a reduction to all the shapes that have the same reduction.
//!
//! A reduction discards part of a function, so what that part was does not matter. Blocking every
//! such shape at once makes the number of models about that of the minimal functions.

use itertools::{Itertools, chain};
use kanren::Result;
use kanren::backward::circuit::Literal;

use super::checker::{Codes, TypedChecker};
use super::node::{NodeShape, SymbolicNode};
use crate::typed::{Draft, Form, Function, NodeKind};

/// A model of the formula.
pub(super) struct Model {
    pub draft: Draft,
    pub shapes: Vec<NodeShape>,
    /// The literals that, with those of the shapes, fix the function.
    pub types: Vec<Literal>,
    pub codes: Codes,
}

/// The literals that hold in a set of shapes, and the codes for which each of those has a reduction.
type ReducibleShapes = (Vec<Literal>, Codes);

pub(super) struct Generalizer<'a> {
    pub nodes: &'a [SymbolicNode],
    pub checker: &'a mut TypedChecker,
    pub model: &'a Model,
}

/// What a reduction keeps of one node.
#[derive(Clone, Copy)]
enum Remainder {
    /// Nothing. The node has no body.
    Nothing,
    /// Its body.
    Body,
    /// Its kind and its target, with a value that holds no loan.
    Target,
    /// Its variable, as a parameter.
    Variable,
    /// The argument at this position, as the value of a `let`.
    Argument(usize),
    /// The argument at this position, as the value of its `return`.
    Result(usize),
}

impl Remainder {
    fn apply(self, function: &Function, statement: usize) -> Option<Function> {
        match self {
            Remainder::Nothing => function.remove_statement(statement),
            Remainder::Body => function.unwrap_statement(statement),
            Remainder::Target => function.clear_value(statement),
            Remainder::Variable => function.convert_to_parameter(statement),
            Remainder::Argument(position) => function.keep_argument(statement, position),
            Remainder::Result(position) => function.return_argument(statement, position),
        }
    }
}

impl Generalizer<'_> {
    /// Reduces each node in turn, from the last. `function` is that of the model, and has `codes`.
    pub fn find_reducible_shapes(
        &mut self,
        function: &Function,
        codes: &Codes,
    ) -> Result<Vec<ReducibleShapes>> {
        let (nodes, mut remainders) = (&self.model.draft.nodes, vec![None; self.nodes.len()]);
        let (mut reduced, mut kept_codes) = (function.clone(), codes.clone());
        let statements =
            nodes.iter().positions(|node| node.kind != NodeKind::Temporary).collect_vec();
        for (statement, index) in statements.into_iter().enumerate().rev() {
            // A new parameter comes before every statement.
            let is_parameter = statement < function.count_parameters();
            let statement = if is_parameter {
                statement
            } else {
                statement + reduced.count_parameters() - function.count_parameters()
            };
            for remainder in self.list_remainders(index) {
                let Some(smaller) = remainder.apply(&reduced, statement) else { continue };
                let shared = self.checker.find_shared_codes(&smaller, &kept_codes)?;
                if !shared.is_empty() {
                    (reduced, kept_codes, remainders[index]) = (smaller, shared, Some(remainder));
                    break;
                }
            }
        }
        let (mut literals, mut reductions) = (Vec::new(), Vec::new());
        for (index, (shape, remainder)) in
            std::iter::zip(&self.model.shapes, remainders).enumerate()
        {
            let Some(remainder) = remainder else {
                literals.extend(shape.iter_literals());
                continue;
            };
            let (kept, is_reduced) = self.describe_node(index, remainder);
            literals.extend(chain(shape.position, kept));
            reductions.push(is_reduced);
        }
        let build_shapes = |is_reduced: Option<Literal>| {
            (chain(literals.iter().copied(), is_reduced).collect(), kept_codes.clone())
        };
        Ok(reductions.into_iter().map(build_shapes).collect())
    }

    fn list_remainders(&self, index: usize) -> Vec<Remainder> {
        let nodes = &self.model.draft.nodes;
        let positions = 0..nodes[index].arguments.len();
        match nodes.get(index + 1) {
            // A temporary is part of this statement, and has a node that would stay fixed.
            _ if index > 0 && nodes[index - 1].kind == NodeKind::Temporary => Vec::new(),
            Some(next) if next.parent == index + 1 => vec![Remainder::Body, Remainder::Variable],
            _ => chain!(
                [Remainder::Nothing, Remainder::Variable, Remainder::Target],
                positions.clone().map(Remainder::Argument),
                positions.map(Remainder::Result)
            )
            .collect(),
        }
    }

    /// The literals under which the node at `index` has the `remainder` that it has in the model, and
    /// one under which it is more than that remainder.
    fn describe_node(&self, index: usize, remainder: Remainder) -> (Vec<Literal>, Option<Literal>) {
        let (node, NodeShape { kind, operands, .. }) =
            (&self.nodes[index], &self.model.shapes[index]);
        let is_identity = node.form.is(Form::Identity);
        match remainder {
            Remainder::Nothing | Remainder::Body => (Vec::new(), None),
            Remainder::Target => (
                chain([*kind, !node.form.is(Form::Empty)], operands[0]).collect(),
                Some(!node.is_cleared),
            ),
            Remainder::Variable => {
                (vec![*kind, !is_identity, !node.form.is(Form::Condition)], None)
            }
            Remainder::Argument(position) => {
                let is_simple = [!node.kind.is(NodeKind::If), !node.kind.is(NodeKind::While)];
                (chain(is_simple, operands[position + 1]).collect(), Some(!node.is_access))
            }
            Remainder::Result(position) => {
                (chain([*kind], operands[position + 1]).collect(), Some(!is_identity))
            }
        }
    }
}
