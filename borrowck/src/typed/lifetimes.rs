//! The lifetimes of a function's signature: naming, eliding and dropping them.

use itertools::{Itertools, chain};

use super::syntax::{Function, VariableId};
use crate::prelude::Lifetime;

impl Function {
    /// Names an elided lifetime of the result that elision no longer gives it, and drops unused ones.
    pub(super) fn normalize_lifetimes(&mut self) {
        let list_positions = |ids: &[VariableId]| {
            ids.iter().flat_map(|id| self.variables[id.0].ty.iter_positions()).collect_vec()
        };
        let (inputs, declared) =
            (list_positions(&self.parameters), list_positions(&self.list_declared_variables()));
        let outputs = self.output.iter().flat_map(|ty| ty.iter_positions()).collect_vec();
        for &lifetime in outputs.iter().filter(|&&lifetime| inputs != [lifetime]) {
            if let Lifetime::Index(index) = lifetime
                && self.lifetimes[index].is_none()
            {
                self.lifetimes[index] = Some(self.find_unused_lifetime_name());
            }
        }
        let is_used =
            |lifetime: &Lifetime| declared.contains(lifetime) || outputs.contains(lifetime);
        let kept = (0..self.lifetimes.len())
            .filter(|&index| is_used(&Lifetime::Index(index)))
            .collect_vec();
        let mut renumber = |lifetime| match lifetime {
            Lifetime::Index(old) => kept
                .iter()
                .position(|&index| index == old)
                .map_or(Lifetime::Erased, Lifetime::Index),
            other => other,
        };
        let types =
            chain(self.variables.iter_mut().map(|variable| &mut variable.ty), &mut self.output);
        types.for_each(|ty| *ty = ty.map_lifetimes(&mut renumber));
        let bounds =
            self.bounds.iter().map(|&(longer, shorter)| (renumber(longer), renumber(shorter)));
        self.bounds = bounds
            .filter(|bound| bound.0 != Lifetime::Erased && bound.1 != Lifetime::Erased)
            .collect();
        self.lifetimes = kept.iter().map(|&index| self.lifetimes[index].take()).collect();
    }

    /// The first of `'x`, `'y`, `'z`, `'x1`, … that the function does not have.
    pub(super) fn find_unused_lifetime_name(&self) -> String {
        let suffixes = chain([String::new()], (1..).map(|number| number.to_string()));
        let mut names =
            suffixes.flat_map(|suffix| ['x', 'y', 'z'].map(|stem| format!("'{stem}{suffix}")));
        names.find(|name| !self.lifetimes.iter().flatten().contains(name)).unwrap_or_default()
    }

    /// The first lifetime of the signature that has a name.
    pub(super) fn find_or_add_lifetime(&mut self) -> Lifetime {
        Lifetime::Index(self.lifetimes.iter().position(Option::is_some).unwrap_or_else(|| {
            self.lifetimes.push(Some(self.find_unused_lifetime_name()));
            self.lifetimes.len() - 1
        }))
    }

    /// The functions in which one more lifetime of a variable's type is elided or inferred.
    pub fn iter_elisions(&self) -> impl Iterator<Item = Function> {
        let is_written = |lifetime| match lifetime {
            Lifetime::Index(index) => self.lifetimes[index].is_some(),
            other => other == Lifetime::Static,
        };
        let can_elide = |id: &VariableId| {
            !self.get_definitions().has_function_pointer(&self.variables[id.0].ty)
        };
        let positions =
            self.list_declared_variables().into_iter().filter(can_elide).flat_map(move |id| {
                self.variables[id.0]
                    .ty
                    .iter_positions()
                    .positions(is_written)
                    .map(move |position| (id, position))
            });
        positions.filter_map(|(id, position)| {
            let (mut function, mut positions) = (self.clone(), 0..);
            let fresh = Lifetime::Index(function.lifetimes.len());
            let replacement = if self.parameters.contains(&id) { fresh } else { Lifetime::Erased };
            function.lifetimes.push(None);
            let mut replace =
                |old| if positions.next() == Some(position) { replacement } else { old };
            function.variables[id.0].ty = self.variables[id.0].ty.map_lifetimes(&mut replace);
            function.normalize()
        })
    }

    /// The function with its named lifetimes called `'x`, `'y` and so on.
    pub fn rename_lifetimes(mut self) -> Function {
        let named = self.lifetimes.iter_mut().positions(|name| name.take().is_some()).collect_vec();
        for index in named {
            self.lifetimes[index] = Some(self.find_unused_lifetime_name());
        }
        self
    }
}
