//! A coarser type system, which has every well-typed function and is quicker to reason about.

use itertools::{Itertools, chain};

use super::facts::{FactSink, OperandId, emit_variable};
use super::slots::emit_slots;
use super::vocabulary::{TypeIndex, Vocabulary};

impl Vocabulary {
    /// This vocabulary, where types are equal if a variable has the same facts under each. For every
    /// function of `self` it has one with the same facts, apart from names. Its others are ill-typed.
    pub fn merge_types(&self) -> Vocabulary {
        let keys = (0..self.types.len()).map(|index| {
            let (ty, mut facts) = (&self.types[index], Vec::new());
            let sink: FactSink = &mut |name, row| facts.push((name, row.to_vec()));
            emit_variable(0, ty, self.get_definitions(), sink);
            emit_slots(OperandId(0, 0), ty, self.get_definitions(), sink);
            (facts, ty.as_reference().is_some(), self.has_constant(index))
        });
        let keys = keys.collect_vec();
        let find_first =
            |index: TypeIndex| keys.iter().position(|key| *key == keys[index]).unwrap_or(index);
        let classes = (0..keys.len()).map(find_first).collect_vec();
        let mut merged = self.clone();
        let of_instances = merged
            .instances
            .iter_mut()
            .flat_map(|own| chain(&mut own.inputs, [&mut own.output]).flatten());
        let of_places = merged.places.iter_mut().flat_map(|own| {
            chain(
                chain([&mut own.ty], &mut own.reference_types).flatten(),
                [&mut own.variable_type],
            )
        });
        chain(of_instances, of_places).for_each(|ty| *ty = classes[*ty]);
        merged
    }
}
