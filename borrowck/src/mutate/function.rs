//! A function as a flat list of statements with stable labels, so that an edit renumbers nothing.

use std::ops::Range;

use itertools::{Itertools, chain};
use smallvec::SmallVec;

use crate::typed::{Draft, DraftNode, DraftOperand, Function, NodeKind, TypeIndex, Vocabulary};

/// Identifies a statement and its variable. It is the `base` of an operand.
pub(super) type Label = usize;

/// The index that stands for an elided lifetime. The named ones are below it.
pub(super) const ELIDED: usize = 3;

/// What may be spliced into one value of a statement, without a change of the verdict.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Site {
    /// The value may pass through further variables, and each of them is then needed.
    pub is_open: bool,
    /// The error is lost if the value does not arrive, so an assignment of it is needed too.
    pub carries_error: bool,
    /// The value may also hold a loan of a new local variable.
    pub is_local: bool,
}

/// The index of a statement, and 0 for its result or else the number of an argument.
pub(crate) type SiteId = (usize, usize);

/// A [`DraftNode`] whose operands start at labels.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct FlatStatement {
    pub label: Label,
    pub depth: usize,
    /// Whether it is directly in the `else` arm of its parent.
    pub is_else: bool,
    pub kind: NodeKind,
    pub instance: usize,
    pub target: Option<DraftOperand>,
    pub arguments: SmallVec<Option<DraftOperand>, 2>,
    pub lifetimes: SmallVec<usize, 2>,
    pub lacks_mut: bool,
    /// Whether it was added only to complete a branch.
    pub is_padding: bool,
    /// One for the result, and then one for each argument.
    pub sites: SmallVec<Site, 3>,
    /// What the near miss has instead. Its label and its position are not read.
    pub alternative: Option<Box<FlatStatement>>,
}

/// Where a statement can be inserted.
#[derive(Clone, Copy, Debug)]
pub(super) struct Position {
    pub index: usize,
    pub depth: usize,
    pub is_else: bool,
}

/// The statements in preorder, after the parameters. A temporary directly precedes its user.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct FlatFunction {
    pub(super) statements: Vec<FlatStatement>,
    pub(super) output: Option<(TypeIndex, SmallVec<usize, 2>)>,
    pub(super) label_count: usize,
}

impl FlatStatement {
    pub fn new(
        kind: NodeKind,
        instance: usize,
        arguments: impl IntoIterator<Item = Option<DraftOperand>>,
    ) -> FlatStatement {
        let arguments: SmallVec<_, 2> = arguments.into_iter().collect();
        FlatStatement {
            label: 0,
            depth: 0,
            is_else: false,
            kind,
            instance,
            target: None,
            sites: std::iter::repeat_n(Site::default(), arguments.len() + 1).collect(),
            arguments,
            lifetimes: SmallVec::new(),
            lacks_mut: false,
            is_padding: false,
            alternative: None,
        }
    }

    pub fn is_declaration(&self) -> bool {
        matches!(self.kind, NodeKind::Parameter | NodeKind::Let | NodeKind::Declare)
    }

    pub fn is_compound(&self) -> bool {
        matches!(self.kind, NodeKind::Block | NodeKind::If | NodeKind::While | NodeKind::Loop)
    }

    /// Its target and its arguments, and then those of its alternative.
    pub fn iter_operands(&self) -> impl Iterator<Item = DraftOperand> {
        chain([self], self.alternative.as_deref())
            .flat_map(|own| chain([&own.target], &own.arguments).flatten().copied())
    }
}

impl FlatFunction {
    pub fn count_size(&self) -> usize {
        self.statements.iter().filter(|own| own.kind != NodeKind::Temporary).count()
    }

    /// The number of indexes. Unlike the size, it includes the temporaries.
    pub fn count_statements(&self) -> usize {
        self.statements.len()
    }

    pub fn count_returns(&self) -> usize {
        self.statements.iter().filter(|own| own.kind == NodeKind::Return).count()
    }

    pub(super) fn count_parameters(&self) -> usize {
        self.statements.iter().take_while(|own| own.kind == NodeKind::Parameter).count()
    }

    pub(super) fn find_statement(&self, label: Label) -> Option<&FlatStatement> {
        self.statements.iter().find(|own| own.label == label)
    }

    pub(super) fn is_used(&self, label: Label) -> bool {
        self.statements.iter().flat_map(FlatStatement::iter_operands).any(|own| own.base == label)
    }

    pub fn iter_sites(&self) -> impl Iterator<Item = (SiteId, Site)> {
        self.statements.iter().enumerate().flat_map(|(index, own)| {
            own.sites.iter().enumerate().map(move |(number, &site)| ((index, number), site))
        })
    }

    pub fn set_site(&mut self, (index, number): SiteId, site: Site) {
        self.statements[index].sites[number] = site;
    }

    /// The indexes of the statement at `index`, with its temporary or its user, and its body.
    pub(super) fn find_extent(&self, index: usize) -> Range<usize> {
        let is_temporary = |index: usize| self.statements[index].kind == NodeKind::Temporary;
        let (depth, head) =
            (self.statements[index].depth, index + usize::from(is_temporary(index)));
        let body = self.statements[head + 1..].iter().take_while(|own| own.depth > depth);
        index - usize::from(index > 0 && is_temporary(index - 1))..head + 1 + body.count()
    }

    pub(super) fn get_position_before(&self, index: usize) -> Position {
        let FlatStatement { depth, is_else, .. } = self.statements[index];
        Position { index: self.find_extent(index).start, depth, is_else }
    }

    pub(super) fn get_position_after(&self, index: usize) -> Position {
        Position { index: self.find_extent(index).end, ..self.get_position_before(index) }
    }

    pub(super) fn get_end_position(&self) -> Position {
        Position { index: self.statements.len(), depth: 0, is_else: false }
    }

    /// The statements before `position` in its arm and in those around it, and the compounds that
    /// have it in their first arm. The nearest is first.
    pub(super) fn iter_dominators(&self, mut position: Position) -> impl Iterator<Item = usize> {
        (0..position.index).rev().filter(move |&index| {
            let FlatStatement { depth, is_else, .. } = self.statements[index];
            if depth < position.depth {
                return !std::mem::replace(&mut position, Position { index, depth, is_else })
                    .is_else;
            }
            depth == position.depth && is_else == position.is_else
        })
    }

    /// Inserts `statement` under a new label, and returns that. A parameter follows the others.
    pub(super) fn insert(&mut self, position: Position, statement: FlatStatement) -> Label {
        let Position { index, depth, is_else } = match statement.kind {
            NodeKind::Parameter => {
                Position { index: self.count_parameters(), depth: 0, is_else: false }
            }
            _ => position,
        };
        let label = self.label_count;
        self.label_count += 1;
        self.statements.insert(index, FlatStatement { label, depth, is_else, ..statement });
        label
    }

    /// The function without the statement at `index` and its body. `None` if a variable of those is
    /// still named, or if an arm before an `else` becomes empty.
    pub fn remove_statement(&self, index: usize) -> Option<FlatFunction> {
        let (mut function, extent) = (self.clone(), self.find_extent(index));
        let FlatStatement { depth, is_else, .. } = self.statements[index];
        let empties_arm = !is_else
            && self.statements.get(extent.end).is_some_and(|own| own.is_else && own.depth == depth)
            && self.statements[extent.start - 1].depth < depth;
        let removed = function.statements.drain(extent).collect_vec();
        if function.count_returns() == 0 {
            function.output = None;
        }
        (!empties_arm && removed.iter().all(|own| !function.is_used(own.label))).then_some(function)
    }

    /// The function with each statement that has an alternative replaced by it.
    pub fn to_near_miss(&self) -> FlatFunction {
        let mut function = self.clone();
        for statement in &mut function.statements {
            if let Some(alternative) = statement.alternative.take() {
                let FlatStatement { label, depth, is_else, .. } = *statement;
                *statement = FlatStatement { label, depth, is_else, ..*alternative };
            }
        }
        function
    }

    /// The function without its alternative.
    pub fn to_failing(&self) -> FlatFunction {
        let mut function = self.clone();
        function.statements.iter_mut().for_each(|own| own.alternative = None);
        function
    }

    /// The index of the statement with each label.
    pub(super) fn index_labels(&self) -> Vec<usize> {
        let mut indexes = vec![0; self.label_count];
        self.statements.iter().enumerate().for_each(|(index, own)| indexes[own.label] = index);
        indexes
    }

    /// `None` if `vocabulary` does not generate `function`. A lifetime of the result gets a name.
    pub fn from_typed(function: &Function, vocabulary: &Vocabulary) -> Option<FlatFunction> {
        let Draft { nodes, output, elisions } = function.to_draft(vocabulary)?;
        let is_returned = |index| output.as_ref().is_some_and(|own| own.1.contains(&index));
        let named = (0..elisions.len())
            .filter(|&index| !elisions[index] || is_returned(index))
            .collect_vec();
        (named.len() <= ELIDED).then_some(())?;
        let renumber = |indexes: &[usize]| {
            indexes
                .iter()
                .map(|index| named.iter().position(|own| own == index).unwrap_or(ELIDED))
                .collect()
        };
        let mut statements: Vec<FlatStatement> = Vec::new();
        for (node, label) in nodes.iter().zip(1..) {
            statements.push(FlatStatement {
                label,
                depth: node.parent.checked_sub(1).map_or(0, |parent| statements[parent].depth + 1),
                is_else: node.starts_else,
                target: node.target,
                lifetimes: renumber(&node.lifetimes),
                lacks_mut: node.lacks_mut,
                ..FlatStatement::new(node.kind, node.instance, node.arguments.iter().copied())
            });
        }
        let output = output.as_ref().map(|(ty, lifetimes)| (*ty, renumber(lifetimes)));
        Some(FlatFunction { statements, output, label_count: nodes.len() + 1 })
    }

    pub fn to_draft(&self) -> Draft {
        let (indexes, mut parents, mut elisions) =
            (self.index_labels(), vec![0], vec![false; ELIDED]);
        let renumber = |operand: &Option<DraftOperand>| {
            operand.map(|own| DraftOperand { base: indexes[own.base] + 1, ..own })
        };
        let nodes = self.statements.iter().zip(1..).map(|(own, id)| {
            parents.truncate(own.depth + 1);
            parents.push(id);
            let lifetimes = own.lifetimes.iter().map(|&lifetime| {
                elisions.extend((lifetime == ELIDED).then_some(true));
                if lifetime == ELIDED { elisions.len() - 1 } else { lifetime }
            });
            DraftNode {
                kind: own.kind,
                parent: parents[own.depth],
                starts_else: own.is_else,
                instance: own.instance,
                target: renumber(&own.target),
                arguments: own.arguments.iter().map(renumber).collect(),
                lifetimes: lifetimes.collect(),
                lacks_mut: own.lacks_mut,
            }
        });
        let output = self.output.as_ref().map(|(ty, lifetimes)| (*ty, lifetimes.to_vec()));
        Draft { nodes: nodes.collect(), output, elisions }
    }
}
