//! Where the references in a value lie, as facts for `rules/execution/layout.kr`.

use std::iter::zip;

use itertools::Itertools;

use super::facts::{FactSink, NodeId, OperandId, emit};
use super::place::{Projection, walk_path};
use super::transfer::Transfer;
use crate::prelude::{Definitions, Lifetime, Notation, Type};

/// A type whose arguments grow with each level of recursion is unfolded this far.
const MAX_DEPTH: usize = 16;

/// Types that refer to each other unfold exponentially, so no further referent is added after this many.
const MAX_SLOT_COUNT: usize = 256;

/// From a value to a part that it owns: an index into [`list_parts`] for each level.
type PartPath = Vec<usize>;

/// The types of the parts that a value of `ty` owns: the fields of all its variants, or else its
/// type arguments, as for a `Vec` or a `PhantomData`.
fn list_parts(ty: &Type, definitions: &Definitions) -> Vec<Type> {
    let Some(definition) = definitions.get_definition(ty) else { return Vec::new() };
    let fields = definition.variants.iter().flat_map(|variant| &variant.fields).collect_vec();
    match definition.notation {
        Notation::Reference(_) | Notation::FunctionPointer => Vec::new(),
        _ if fields.is_empty() || !definition.has_visible_fields => ty.arguments.clone(),
        _ => fields.iter().map(|own| own.ty.substitute(&ty.lifetimes, &ty.arguments)).collect(),
    }
}

/// The index in [`list_parts`] of `owner` of what `projection` selects. It crosses no reference.
fn find_part(projection: Projection, owner: &Type, definitions: &Definitions) -> usize {
    let (Projection::Field(variant, index), Some(definition)) =
        (projection, definitions.get_definition(owner))
    else {
        return 0;
    };
    definition.variants[..variant].iter().map(|own| own.fields.len()).sum::<usize>() + index
}

/// The references that a value owns. A recursive type is unfolded once.
struct InlineSlots<'a> {
    owner: &'a Type,
    definitions: &'a Definitions,
    slots: Vec<(PartPath, Type)>,
}

impl<'a> InlineSlots<'a> {
    fn new(owner: &'a Type, definitions: &'a Definitions) -> InlineSlots<'a> {
        let mut slots = InlineSlots { owner, definitions, slots: Vec::new() };
        slots.add_slots(owner, &mut Vec::new(), &mut Vec::new());
        slots
    }

    /// `path` leads to `ty` through the erased types `outer`.
    fn add_slots(&mut self, ty: &Type, path: &mut PartPath, outer: &mut Vec<Type>) {
        let erased = ty.erase_lifetimes();
        if ty.as_reference().is_some() {
            self.slots.push((path.clone(), ty.clone()));
        } else if !outer.contains(&erased) && outer.len() < MAX_DEPTH {
            outer.push(erased);
            for (index, part) in list_parts(ty, self.definitions).iter().enumerate() {
                path.push(index);
                self.add_slots(part, path, outer);
                path.pop();
            }
            outer.pop();
        }
    }

    /// The slot at `path`, and whether the path had a recursion to remove.
    fn find_slot(&self, path: &[usize]) -> Option<(usize, bool)> {
        let (mut types, mut folded) = (vec![self.owner.erase_lifetimes()], PartPath::new());
        for &index in path {
            let part = list_parts(types.last()?, self.definitions).get(index)?.erase_lifetimes();
            let length = types.iter().position(|outer| *outer == part).unwrap_or(types.len());
            folded.push(index);
            folded.truncate(length);
            types.truncate(length);
            types.push(part);
        }
        let slot = self.slots.iter().position(|(own, _)| *own == folded)?;
        Some((slot, folded.len() < path.len()))
    }

    /// For each inline slot of the `part` at `path`: its number there, and [`Self::find_slot`].
    fn list_part_slots(&self, path: &[usize], part: &Type) -> Vec<(usize, (usize, bool))> {
        let own = InlineSlots::new(part, self.definitions).slots.into_iter().enumerate();
        own.filter_map(|(number, (rest, _))| {
            Some((number, self.find_slot(&[path, &rest].concat())?))
        })
        .collect()
    }
}

/// Describes the slots of a value of `ty`.
pub(crate) fn emit_slots(operand: OperandId, ty: &Type, definitions: &Definitions, sink: FactSink) {
    let ty = ty.number_positions(&mut 0);
    let positions = definitions.list_positions(&ty);
    // Each slot's type, and each object on the way to it with the number of its first slot.
    let mut slots: Vec<(Type, Vec<(Type, usize)>)> = Vec::new();
    let append_object = |object: &Type, outer: &[(Type, usize)], slots: &mut Vec<_>| {
        let way = [outer, &[(object.clone(), slots.len())]].concat();
        let inline = InlineSlots::new(object, definitions).slots;
        slots.extend(inline.into_iter().map(|(_, reference)| (reference, way.clone())));
    };
    append_object(&ty, &[], &mut slots);
    emit!(sink, "inline_count", operand, slots.len());
    for number in 0.. {
        let Some((reference, way)) = slots.get(number).cloned() else { break };
        let (lifetime, referent) = (reference.lifetimes[0], &reference.arguments[0]);
        emit!(sink, "slot", operand, number, lifetime);
        if matches!(lifetime, Lifetime::Index(position) if positions[position].2) {
            emit!(sink, "observed_slot", operand, number);
        }
        let first = match way[1..].iter().find(|(object, _)| object == referent) {
            Some(&(_, first)) => first,
            None if slots.len() >= MAX_SLOT_COUNT => continue,
            None => {
                let first = slots.len();
                append_object(referent, &way, &mut slots);
                first
            }
        };
        for index in 0..InlineSlots::new(referent, definitions).slots.len() {
            emit!(sink, "referent_slot", operand, number, index, first + index);
        }
    }
}

/// The number of slots in a value of `ty`.
pub(crate) fn count_slots(ty: &Type, definitions: &Definitions) -> usize {
    let mut count = 0;
    emit_slots(OperandId(0, 0), ty, definitions, &mut |name, _| {
        count += usize::from(name == "slot")
    });
    count
}

/// Describes the slots on the way to the place that `path` leads to from a variable of type `root`.
pub(crate) fn emit_place_slots(
    operand: OperandId,
    root: &Type,
    path: &[Projection],
    definitions: &Definitions,
    sink: FactSink,
) {
    let (steps, ty) = walk_path(root, path, definitions);
    let (mut object, mut parts, mut depth) = (root, PartPath::new(), 0);
    for (projection, owner) in &steps {
        let Some((mutability, referent)) = owner.as_reference() else {
            parts.push(find_part(*projection, owner, definitions));
            continue;
        };
        if let Some((slot, _)) = InlineSlots::new(object, definitions).find_slot(&parts) {
            emit!(sink, "crossed_slot", operand, depth, slot, mutability);
        }
        (object, parts, depth) = (referent, PartPath::new(), depth + 1);
    }
    for (number, (slot, is_shared)) in
        InlineSlots::new(object, definitions).list_part_slots(&parts, &ty)
    {
        emit!(sink, "place_slot", operand, number, depth, slot);
        if is_shared {
            emit!(sink, "shares_slots", operand);
        }
    }
}

/// Describes the slots of the arguments of `node`, and where its result has them. The slots of the
/// result are those of its target.
pub(crate) fn emit_argument_slots(
    node: NodeId,
    transfer: &Transfer,
    definitions: &Definitions,
    sink: FactSink,
) {
    let result = InlineSlots::new(&transfer.output, definitions);
    for (number, input) in zip(1.., &transfer.inputs) {
        emit_slots(OperandId(node, number), input, definitions, sink);
        let field = transfer.variant.map(|variant| Projection::Field(variant, number - 1));
        let path = Vec::from_iter(field.map(|own| find_part(own, &transfer.output, definitions)));
        if !transfer.is_function {
            for (own, (slot, _)) in result.list_part_slots(&path, input) {
                emit!(sink, "passed_slot", OperandId(node, number), own, slot);
            }
        }
    }
}
