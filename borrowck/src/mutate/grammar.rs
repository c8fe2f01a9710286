//! A [`Vocabulary`], indexed by type for random choices.

use fastrand::Rng;
use indexmap::IndexMap;
use itertools::{Itertools, chain};
use kanren::Result;

use super::function::{FlatFunction, FlatStatement, Label};
use super::subset;
use crate::prelude::{Mutability, Prelude, Trait};
use crate::typed::{
    DraftOperand, FactSink, FactValue, Form, MAX_PARAMETERS, Mode, NodeKind, Projection, TypeIndex,
    Vocabulary, walk_path,
};

/// The lightest types, of which most variables have one.
const SIMPLE_TYPE_COUNT: usize = 10;

/// A way to use a variable, and the type that it gives.
#[derive(Clone, Copy, Debug)]
pub(super) struct Access {
    pub mode: Mode,
    pub place: usize,
    pub ty: TypeIndex,
    /// Whether the place is the field of an enum, which only a pattern can name.
    pub is_binding: bool,
}

/// What can be done with one type. An instance is an index into [`Vocabulary::instances`].
#[derive(Clone, Debug, Default)]
pub(super) struct TypeEntry {
    pub is_copy: bool,
    pub accesses: Vec<Access>,
    /// The types of variable from which an access gives this type.
    pub sources: Vec<(TypeIndex, Access)>,
    pub declaration: usize,
    pub identity: usize,
    pub pattern: Option<usize>,
    /// The calls that return it.
    pub producers: Vec<usize>,
    /// The calls that take it, each with the index of that argument.
    pub consumers: Vec<(usize, usize)>,
}

pub(crate) struct Grammar {
    pub vocabulary: Vocabulary,
    /// Whether it stands for the language without a prelude.
    pub is_subset: bool,
    pub(super) types: Vec<TypeEntry>,
    /// For each place, whether it is behind a reference.
    is_indirect: Vec<bool>,
    /// The types that may be generated, simplest first.
    allowed_types: Vec<TypeIndex>,
    /// The instances of each callee, simplest first.
    callees: Vec<Vec<usize>>,
    /// For each item that a function must mention, the instances that do, simplest first.
    pub(super) required: Vec<Vec<usize>>,
}

impl Access {
    pub fn to_operand(self, base: Label) -> DraftOperand {
        DraftOperand { mode: self.mode, base, place: self.place }
    }
}

/// A random element of `items`. An early one is more probable.
pub(super) fn choose_early<T: Copy>(items: &[T], rng: &mut Rng) -> Option<T> {
    let mut draw_index = || rng.usize(..items.len().max(1));
    items.get(draw_index().min(draw_index())).copied()
}

impl Grammar {
    /// Without `prelude`, it generates the small language. Each function should mention `items`.
    pub fn new(prelude: Option<&Prelude>, items: &[String]) -> Result<Grammar> {
        let is_subset = prelude.is_none();
        let prelude = prelude.cloned().map_or_else(subset::parse_prelude, Ok)?;
        let vocabulary = Vocabulary::new(&prelude, items, usize::MAX)?;
        vocabulary.require_items(items)?;
        let is_allowed = |ty| !is_subset || subset::convert_type(&vocabulary, ty).is_some();
        let mut types = vec![TypeEntry::default(); vocabulary.types.len()];
        for (place, own) in vocabulary.places.iter().enumerate() {
            let modes =
                [Mode::Value, Mode::Borrow(Mutability::Shared), Mode::Borrow(Mutability::Mutable)];
            for (mode, ty) in modes.into_iter().zip(chain([own.ty], own.reference_types)) {
                if let Some(ty) = ty.filter(|&ty| is_allowed(ty) && is_allowed(own.root)) {
                    let access = Access { mode, place, ty, is_binding: own.scrutinee.is_some() };
                    types[own.root].accesses.push(access);
                    types[ty].sources.extend((!access.is_binding).then_some((own.root, access)));
                }
            }
        }
        let (mut callees, mut required) = (IndexMap::new(), vec![Vec::new(); items.len()]);
        let instances = vocabulary.instances.iter().enumerate().filter(|(_, own)| {
            chain([&own.output], &own.inputs).flatten().all(|&ty| is_allowed(ty))
                && (!is_subset || subset::has_form(&vocabulary, own.form))
        });
        for (index, instance) in instances.sorted_by_key(|(_, own)| own.weight) {
            match (instance.form, instance.output) {
                (Form::Declaration, Some(ty)) => types[ty].declaration = index,
                (Form::Identity, Some(ty)) => types[ty].identity = index,
                (Form::PlacePattern, Some(ty)) => types[ty].pattern = Some(index),
                (form @ (Form::Call(_) | Form::CallPattern(..)), output) => {
                    callees.entry(form).or_insert_with(Vec::new).push(index);
                    if let (Form::Call(_), Some(ty)) = (form, output) {
                        types[ty].producers.push(index);
                    }
                    for (argument, &ty) in instance.inputs.iter().flatten().enumerate() {
                        types[ty].consumers.push((index, argument));
                    }
                }
                _ => {}
            }
            for (item, instances) in items.iter().zip(&mut required) {
                let (name, mut is_named) = (FactValue::Text(item.clone()), false);
                let sink: FactSink = &mut |_, row| is_named |= row.contains(&name);
                vocabulary.emit_instance(0, instance, sink);
                instances.extend(is_named.then_some(index));
            }
        }
        for (entry, ty) in types.iter_mut().zip(&vocabulary.types) {
            entry.is_copy = vocabulary.get_definitions().implements(ty, Trait::Copy);
        }
        let allowed_types = (0..types.len()).filter(|&ty| is_allowed(ty)).collect();
        let is_indirect = vocabulary.places.iter().map(|own| {
            let (steps, _) =
                walk_path(&vocabulary.types[own.root], &own.path, vocabulary.get_definitions());
            steps.iter().any(|(_, owner)| owner.as_reference().is_some())
        });
        let is_indirect = is_indirect.collect();
        let callees = callees.into_values().collect();
        Ok(Grammar { vocabulary, is_subset, types, is_indirect, allowed_types, callees, required })
    }

    /// Whether the language has `function`, which is well-typed. A place cannot be written as a temporary.
    pub fn has_function(&self, function: &FlatFunction) -> bool {
        let mut statements =
            function.statements.iter().flat_map(|own| chain([own], own.alternative.as_deref()));
        let is_place = |own: &FlatStatement| {
            self.get_form(own) == Form::Identity
                && own.arguments[0].is_some_and(|own| own.mode == Mode::Value)
        };
        function.count_parameters() <= MAX_PARAMETERS
            && !statements.any(|own| own.kind == NodeKind::Temporary && is_place(own))
            && (!self.is_subset || function.to_subset(&self.vocabulary).is_some())
    }

    /// A random instance of a random callee.
    pub(super) fn draw_call(&self, rng: &mut Rng) -> Option<usize> {
        choose_early(rng.choice(&self.callees)?, rng)
    }

    /// A simple type, or one that a random callee takes or returns.
    pub(super) fn draw_type(&self, rng: &mut Rng) -> Option<TypeIndex> {
        if let Some(call) = self.draw_call(rng).filter(|_| !self.is_subset && rng.u8(..5) < 3) {
            let instance = &self.vocabulary.instances[call];
            let types = chain([&instance.output], &instance.inputs).flatten().collect_vec();
            return rng.choice(types).copied();
        }
        let count = if rng.u8(..4) == 0 { usize::MAX } else { SIMPLE_TYPE_COUNT };
        choose_early(&self.allowed_types[..count.min(self.allowed_types.len())], rng)
    }

    pub(super) fn find_instance(&self, form: Form) -> usize {
        let mut instances = self.vocabulary.instances.iter();
        instances.position(|own| own.form == form).expect("each vocabulary has `form`")
    }

    pub(super) fn get_form(&self, statement: &FlatStatement) -> Form {
        self.vocabulary.instances[statement.instance].form
    }

    /// The type of the value of `statement`, or of its variable.
    pub(super) fn get_output(&self, statement: &FlatStatement) -> Option<TypeIndex> {
        self.vocabulary.instances[statement.instance].output
    }

    pub(super) fn count_positions(&self, ty: TypeIndex) -> usize {
        self.vocabulary.types[ty].iter_positions().count()
    }

    /// The value of the variable `base`, which has type `ty`. A reference is reborrowed.
    pub(super) fn read_variable(&self, base: Label, ty: TypeIndex) -> Option<DraftOperand> {
        let (mode, path) = match self.vocabulary.types[ty].as_reference() {
            Some((mutability, _)) => (Mode::Borrow(mutability), &[Projection::Deref][..]),
            None => (Mode::Value, &[][..]),
        };
        let is_match =
            |own: &&Access| own.mode == mode && self.vocabulary.places[own.place].path == path;
        Some(self.types[ty].accesses.iter().find(is_match)?.to_operand(base))
    }

    /// The variable `base`, which has type `ty`, as the target of an assignment.
    pub(super) fn write_variable(&self, base: Label, ty: TypeIndex) -> DraftOperand {
        DraftOperand { mode: Mode::Write, base, place: self.types[ty].accesses[0].place }
    }

    /// A statement whose value is `argument`, which has type `ty`.
    pub(super) fn build_identity(
        &self,
        kind: NodeKind,
        ty: TypeIndex,
        argument: Option<DraftOperand>,
    ) -> FlatStatement {
        FlatStatement::new(kind, self.types[ty].identity, [argument])
    }

    /// Whether `statement` uses no reference by value where rustc would reborrow it.
    pub(super) fn is_explicit(&self, statement: &FlatStatement) -> bool {
        let instance = &self.vocabulary.instances[statement.instance];
        (statement.kind, instance.form) == (NodeKind::Let, Form::Identity)
            || statement.arguments.iter().enumerate().all(|(index, argument)| {
                argument.is_none_or(|own| own.mode != Mode::Value)
                    || !self.vocabulary.may_reborrow(instance, index)
            })
    }

    /// Whether `operand` borrows memory that its variable owns.
    pub(super) fn borrows_variable(&self, operand: DraftOperand) -> bool {
        matches!(operand.mode, Mode::Borrow(_)) && !self.is_indirect[operand.place]
    }
}
