//! Def-use chains: statements that pass a value on, through variables, calls and patterns.
//!
//! Splicing one into an argument is the inverse of copy propagation. The argument is evaluated at
//! almost the same point and arrives at the same statement, so an error mostly stays as it is.

use fastrand::Rng;
use itertools::{Itertools, chain};

use super::builder::Builder;
use super::function::{FlatFunction, FlatStatement, Label, Position, Site, SiteId};
use super::grammar::{Access, Grammar};
use crate::typed::{DraftOperand, Form, NodeKind, TypeIndex};

/// The most values in a chain, after the one that it takes.
const MAX_LINK_COUNT: usize = 3;

/// Marks the arguments through which the value of a chain passes.
const LINK: Site = Site { is_open: true, carries_error: true, is_local: true };

/// Statements that take a value, and give one of the same type.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Chain {
    /// Its one parameter stands for the value that it takes. Only its last statement can be a pattern.
    function: FlatFunction,
    ty: TypeIndex,
    result: DraftOperand,
}

/// A function by which the rules can classify a chain.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum ChainTest {
    /// It only uses the result.
    Use,
    /// It returns the result, with the lifetime of its parameter.
    Return,
    /// It returns the result with an unrelated lifetime, which is an error if loans pass through.
    Leak,
}

impl Chain {
    /// Whether the value passes through an assignment or a call, which could be deleted.
    pub fn has_effect(&self) -> bool {
        self.function.statements.iter().any(|own| own.kind == NodeKind::Effect)
    }

    /// `None` for [`ChainTest::Leak`] if the type has no lifetime.
    pub fn build_test(&self, test: ChainTest, grammar: &Grammar) -> Option<FlatFunction> {
        let (mut function, ty, count) =
            (self.function.clone(), self.ty, grammar.count_positions(self.ty));
        (test != ChainTest::Leak || count > 0).then_some(())?;
        let depth = usize::from(function.statements.last()?.is_compound());
        let position = Position { depth, ..function.get_end_position() };
        let label =
            function.insert(position, grammar.build_identity(NodeKind::Let, ty, Some(self.result)));
        if test != ChainTest::Use {
            let value = grammar.build_identity(
                NodeKind::Return,
                ty,
                Some(grammar.read_variable(label, ty)?),
            );
            function.insert(Position { depth, ..function.get_end_position() }, value);
            function.output = Some((ty, vec![usize::from(test == ChainTest::Leak); count].into()));
            grammar.complete_returns(&mut function)?;
        }
        Some(function)
    }
}

impl Builder<'_> {
    fn push_assignment(&mut self, variable: Label, ty: TypeIndex, value: FlatStatement) {
        let target = Some(self.grammar.write_variable(variable, ty));
        self.push(FlatStatement { kind: NodeKind::Effect, target, ..value });
    }

    /// Passes the value of `access` to the variable `base` on. Returns the variable that then has it.
    fn push_link(&mut self, base: Label, access: Access) -> Option<Label> {
        let (ty, form) = (access.ty, self.rng.u8(..16));
        let mut link = self.draw_consumer(base, access, form >= 8)?;
        let argument =
            link.arguments.iter().position(|own| *own == Some(access.to_operand(base)))?;
        link.sites[argument + 1] = if access.is_binding { Site::default() } else { LINK };
        if form >= 4 || access.is_binding {
            // A call without a result can store the value in another of its arguments.
            let other =
                link.arguments.iter().flatten().find(|own| own.base != base).map(|own| own.base);
            let has_result = self.grammar.get_output(&link).is_some();
            let label = self.push(link);
            return if has_result { Some(label) } else { other };
        }
        let variable =
            if form == 0 { self.push_variable(ty)? } else { self.push_uninitialized(ty) };
        if form != 1 {
            self.push_assignment(variable, ty, link);
            return Some(variable);
        }
        let mut values = [link, self.draw_value(NodeKind::Effect, ty)?];
        self.rng.shuffle(&mut values);
        self.push(FlatStatement::new(
            NodeKind::If,
            self.grammar.find_instance(Form::Condition),
            [],
        ));
        for (value, is_else) in values.into_iter().zip([false, true]) {
            self.position = Position { depth: 1, is_else, ..self.position };
            self.push_assignment(variable, ty, value);
        }
        self.position = self.function.get_end_position();
        Some(variable)
    }
}

impl Grammar {
    /// A random walk over the types, if it returns to `ty`.
    pub fn draw_chain(&self, ty: TypeIndex, rng: &mut Rng) -> Option<Chain> {
        let mut function = FlatFunction::default();
        let position = function.get_end_position();
        let mut builder = Builder::new(self, &mut function, position, rng);
        let mut base = builder.push_parameter(ty)?;
        builder.function.statements[0].lifetimes.fill(0);
        builder.is_isolated = true;
        let DraftOperand { mode, place, .. } = self.read_variable(base, ty)?;
        let mut access = Access { mode, place, ty, is_binding: false };
        for _ in 0..MAX_LINK_COUNT {
            base = builder.push_link(base, access)?;
            let link = builder.function.find_statement(base)?;
            let (is_pattern, accesses) =
                (link.is_compound(), &self.types[self.get_output(link)?].accesses);
            let results =
                accesses.iter().filter(|own| own.ty == ty && !own.is_binding).collect_vec();
            if let Some(result) =
                builder.rng.choice(results).filter(|_| is_pattern || builder.rng.u8(..3) != 0)
            {
                let is_explicit = function.statements.iter().all(|own| self.is_explicit(own));
                return is_explicit.then(|| Chain {
                    function,
                    ty,
                    result: result.to_operand(base),
                });
            }
            access = *builder.rng.choice(accesses).filter(|_| !is_pattern)?;
        }
        None
    }

    /// The type of the argument at the site `id`, if a chain can be spliced into it.
    pub fn find_site_type(
        &self,
        function: &FlatFunction,
        (index, number): SiteId,
    ) -> Option<TypeIndex> {
        let statement = &function.statements[index];
        let base = statement.arguments[number.checked_sub(1)?]
            .and_then(|own| function.find_statement(own.base));
        let is_fixed = self.get_form(statement) == Form::PlacePattern
            || base.is_some_and(|own| own.kind == NodeKind::Temporary);
        self.vocabulary.instances[statement.instance].inputs[number - 1].filter(|_| !is_fixed)
    }

    /// Gives the value at the site `id` a new variable, from which the statement then reads it. A
    /// parameter becomes a `let`. Returns the site that reads the variable.
    pub fn split_value(&self, function: &mut FlatFunction, id: SiteId) -> Option<SiteId> {
        let (index, number) = id;
        let (mut old, mut position) =
            (function.statements[index].clone(), function.get_position_before(index));
        let (site, label) = (old.sites[number], function.label_count);
        let (ty, mut source);
        if number == 0 {
            let is_parameter = old.kind == NodeKind::Parameter;
            let is_call = matches!(self.get_form(&old), Form::Call(_));
            ty = self.get_output(&old).filter(|_| {
                is_parameter
                    || is_call && position.index == index && old.kind != NodeKind::Temporary
            })?;
            let kinds =
                if is_parameter { [old.kind, NodeKind::Let] } else { [NodeKind::Let, old.kind] };
            let detach = |own: &FlatStatement| FlatStatement {
                kind: kinds[0],
                target: None,
                lacks_mut: false,
                alternative: None,
                ..own.clone()
            };
            let reader = self.build_identity(kinds[1], ty, Some(self.read_variable(label, ty)?));
            let attach = |own: &FlatStatement| FlatStatement {
                target: own.target,
                lacks_mut: own.lacks_mut,
                ..reader.clone()
            };
            source = detach(&old);
            source.sites[0] = Site::default();
            let mut new = attach(&old);
            if let Some(other) = old.alternative.take() {
                (other.kind == old.kind && self.get_output(&other) == Some(ty)).then_some(())?;
                match attach(&other) == new {
                    true => source.alternative = Some(detach(&other).into()),
                    false => new.alternative = Some(attach(&other).into()),
                }
            }
            old = FlatStatement { label: old.label, depth: old.depth, is_else: old.is_else, ..new };
        } else {
            ty = self.find_site_type(function, id)?;
            source = self.build_identity(NodeKind::Let, ty, None);
            source.sites[1] = site;
            transfer_argument(&mut old, number - 1, &mut source, 0, self.read_variable(label, ty)?);
        }
        let (reader_label, number) = (old.label, number.max(1));
        old.sites[number] = site;
        function.statements[index] = old;
        if source.kind == NodeKind::Parameter {
            let end = index
                + 1
                + function.statements[index + 1..]
                    .iter()
                    .take_while(|own| own.kind == NodeKind::Parameter)
                    .count();
            function.statements[index..end].rotate_left(1);
            position = function.get_end_position();
        }
        function.insert(position, source);
        Some((function.index_labels()[reader_label], number))
    }

    /// Passes the argument at the site `id` through `chain`.
    pub fn splice_chain(
        &self,
        function: &mut FlatFunction,
        (index, number): SiteId,
        chain: &Chain,
        rng: &mut Rng,
    ) -> Option<()> {
        let (site, offset) = (function.statements[index].sites[number], function.label_count);
        function.label_count += chain.function.label_count;
        let mut links = chain.function.statements[1..].to_vec();
        for link in &mut links {
            link.label += offset;
            chain!([&mut link.target], &mut link.arguments)
                .flatten()
                .for_each(|own| own.base += offset);
            let is_let = link.kind == NodeKind::Let;
            link.sites[0].is_open = is_let && link.arguments.is_empty();
            for (own, argument) in link.sites[1..].iter_mut().zip(&link.arguments) {
                let is_open = is_let && argument.is_none();
                *own = if *own == LINK { site } else { Site { is_open, ..Site::default() } };
            }
        }
        let (first, argument) = links.iter().enumerate().find_map(|(index, own)| {
            Some((
                index,
                own.arguments.iter().position(|own| own.is_some_and(|own| own.base == offset))?,
            ))
        })?;
        let result = DraftOperand { base: chain.result.base + offset, ..chain.result };
        let (reader, source) = (&mut function.statements[index], &mut links[first]);
        transfer_argument(reader, number - 1, source, argument, result);
        let mut edited = [&*reader, &*source]
            .into_iter()
            .flat_map(|own| chain!([own], own.alternative.as_deref()));
        edited.all(|own| self.is_explicit(own)).then_some(())?;
        drop(edited);
        let (first_label, mut position) = (source.label, function.get_position_before(index));
        if let Some(pattern) = links.pop_if(|own| own.is_compound()) {
            self.enclose_range(function, index, pattern, rng)?;
        }
        for link in links {
            let is_free = link.is_declaration()
                && link.label != first_label
                && link.iter_operands().next().is_none();
            let Position { index, depth, is_else } =
                if is_free { draw_earlier_position(function, position, rng) } else { position };
            let is_else = if link.depth == 0 { is_else } else { link.is_else };
            function
                .statements
                .insert(index, FlatStatement { depth: depth + link.depth, is_else, ..link });
            position.index += 1;
        }
        self.complete_returns(function)
    }

    /// Replaces the argument at the site `id` with a variable that has no value. That is what remains
    /// if the assignment in a chain is deleted.
    pub fn disconnect_site(&self, function: &mut FlatFunction, id: SiteId) -> Option<()> {
        let (ty, position) =
            (self.find_site_type(function, id)?, function.get_position_before(id.0));
        let label = function.insert(
            position,
            FlatStatement::new(NodeKind::Declare, self.types[ty].declaration, []),
        );
        function.statements[id.0 + 1].arguments[id.1 - 1] = Some(self.read_variable(label, ty)?);
        Some(())
    }
}

/// `position`, or one that dominates it.
fn draw_earlier_position(function: &FlatFunction, position: Position, rng: &mut Rng) -> Position {
    let parameter_count = function.count_parameters();
    let earlier =
        function.iter_dominators(position).filter(|&index| index >= parameter_count).collect_vec();
    earlier
        .get(rng.usize(..=earlier.len()))
        .map_or(position, |&index| function.get_position_before(index))
}

/// Moves an argument of `reader` to `source`, and puts `result` in its place. An alternative that
/// differs in that argument moves with it.
fn transfer_argument(
    reader: &mut FlatStatement,
    reader_index: usize,
    source: &mut FlatStatement,
    source_index: usize,
    result: DraftOperand,
) {
    let value = reader.arguments[reader_index].replace(result);
    source.arguments[source_index] = value;
    let Some(other) = reader.alternative.as_mut().filter(|own| own.instance == reader.instance)
    else {
        return;
    };
    let other_value = other.arguments[reader_index].replace(result);
    if other_value == value {
        return;
    }
    if (&other.arguments, other.target, other.kind)
        == (&reader.arguments, reader.target, reader.kind)
    {
        let mut alternative = source.clone();
        alternative.arguments[source_index] = other_value;
        (source.alternative, reader.alternative) = (Some(alternative.into()), None);
    } else {
        other.arguments[reader_index] = other_value;
    }
}
