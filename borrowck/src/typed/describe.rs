//! The facts that each entry of a [`Vocabulary`] gives the node that chooses it.

use itertools::Itertools;
use kanren::{Diagnostic, Result};

use super::facts::{FactSink, FactValue, NodeId, emit_callee, emit_names, emit_transfer};
use super::place::{Projection, walk_path};
use super::vocabulary::{Form, Instance, TypeIndex, TypedPlace, Vocabulary};
use crate::prelude::{Definitions, Type};

impl Vocabulary {
    /// Describes the callee of `node`, and the names that it puts in the source.
    pub fn emit_instance(&self, node: NodeId, instance: &Instance, sink: FactSink) {
        let definitions = self.get_definitions();
        instance
            .transfer
            .iter()
            .for_each(|transfer| emit_transfer(node, transfer, definitions, sink));
        match (instance.form, instance.output) {
            (Form::Condition, _) => {
                emit_callee(node, &definitions[self.prelude.get_condition()].path, sink)
            }
            (Form::Declaration, Some(ty)) => self.emit_type_names(node, ty, sink),
            (Form::Call(callee), _) => emit_callee(node, &definitions[callee].path, sink),
            (Form::CallPattern(callee, step), _) => {
                emit_callee(node, &definitions[callee].path, sink);
                let ty = self.get_call_type(callee, instance);
                emit_variant_names(
                    node,
                    ty.as_reference().map_or(&ty, |own| own.1),
                    step,
                    definitions,
                    sink,
                );
            }
            _ => {}
        }
    }

    pub fn emit_type_names(&self, node: NodeId, ty: TypeIndex, sink: FactSink) {
        emit_names(node, &self.get_definitions().format_type(&self.types[ty], &|_| None), sink);
    }

    /// Describes the names in the pattern of `node` that binds `place`, if it is the field of an enum.
    pub fn emit_pattern_names(&self, node: NodeId, place: &TypedPlace, sink: FactSink) {
        let definitions = self.get_definitions();
        let (steps, _) = walk_path(&self.types[place.root], &place.path, definitions);
        if let Some((step, owner)) = steps.last().filter(|_| place.scrutinee.is_some()) {
            emit_variant_names(node, owner, *step, definitions, sink);
        }
    }

    /// Fails if no function over this vocabulary has one of `items` in its text.
    pub fn require_items(&self, items: &[String]) -> Result<()> {
        let mut missing = items.iter().cloned().map(FactValue::Text).collect_vec();
        let sink: FactSink = &mut |_, row| missing.retain(|item| !row.contains(item));
        self.instances.iter().for_each(|instance| self.emit_instance(0, instance, sink));
        self.places.iter().for_each(|place| self.emit_pattern_names(0, place, sink));
        (0..self.types.len())
            .filter_map(|ty| self.find_constant_path(ty))
            .for_each(|path| emit_callee(0, path, sink));
        let Some(FactValue::Text(item)) = missing.first() else { return Ok(()) };
        let error = Diagnostic::new(format!("no generated function can use `{item}`"));
        Err(error
            .help("its bounds admit none of the generated types, or it needs a function pointer")
            .into())
    }
}

fn emit_variant_names(
    node: NodeId,
    ty: &Type,
    step: Projection,
    definitions: &Definitions,
    sink: FactSink,
) {
    if let (Some(definition), Projection::Field(variant, _)) =
        (definitions.get_definition(ty), step)
    {
        emit_names(node, &definition.variants[variant].path, sink);
    }
}
