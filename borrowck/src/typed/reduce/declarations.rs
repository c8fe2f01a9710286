//! The reductions of the declarations: parameters, variables and the return type.

use itertools::{Itertools, chain};

use super::control::list_arms;
use crate::typed::constant::find_constant;
use crate::typed::syntax::{
    Base, Expression, Function, MAX_PARAMETERS, Part, Statement, VariableId, iter_statements,
    visit_statements,
};

impl Function {
    /// Replaces a `let` of a call, or a pattern with one variable, with a parameter.
    pub fn convert_to_parameter(&self, index: usize) -> Option<Function> {
        let (id, body) =
            match self.find_statement(index).filter(|_| self.parameters.len() < MAX_PARAMETERS)? {
                Statement::Let(id, Some(value @ Expression::Call(..)))
                    if find_constant(&self.get_type(value), self.get_definitions()).as_ref()
                        != Some(value) =>
                {
                    (*id, Vec::new())
                }
                other => (
                    other.as_pattern()?.bindings.iter().exactly_one().ok()?.1,
                    list_arms(other).swap_remove(0),
                ),
            };
        let mut function = self.clone();
        let lifetime = function.find_or_add_lifetime();
        function.variables[id.0].ty = self.variables[id.0].ty.map_lifetimes(&mut |_| lifetime);
        function.parameters.push(id);
        function.replace_statement(index + 1, body)
    }

    /// Replaces a variable with an earlier one of the same type, and removes its declaration.
    pub(super) fn merge_variables(&self) -> impl Iterator<Item = Function> {
        let lets = iter_statements(&self.body)
            .map(|own| if let Statement::Let(id, _) = own { Some(*id) } else { None });
        let declarations = chain(self.parameters.iter().copied().map(Some), lets).enumerate();
        let declarations = declarations.filter_map(|(index, id)| Some((index, id?))).collect_vec();
        let get_type = |id: VariableId| self.variables[id.0].ty.erase_lifetimes();
        declarations.into_iter().array_combinations().filter_map(
            move |[(_, kept), (index, removed)]| {
                let mut function = (get_type(kept) == get_type(removed)).then(|| self.clone())?;
                function.variables[kept.0].is_mutable |= self.variables[removed.0].is_mutable;
                visit_statements(&mut function.body, &mut |statement| {
                    statement.visit_parts(&mut |part| {
                        if let Part::Place(place, _) = part
                            && place.base == Base::Variable(removed)
                        {
                            place.base = Base::Variable(kept);
                        }
                    });
                });
                function.remove_statement(index)
            },
        )
    }

    pub(super) fn remove_output(&self) -> Option<Function> {
        let mut function = self.output.is_some().then(|| self.clone())?;
        visit_statements(&mut function.body, &mut |statement| {
            if let Statement::Return(value) = statement {
                *value = None;
            }
        });
        function.normalize()
    }

    pub(super) fn restore_mut(&self) -> impl Iterator<Item = Function> {
        let mutated = self.list_mutated_variables();
        let is_missing =
            move |id: &VariableId| !self.variables[id.0].is_mutable && mutated.contains(id);
        self.list_declared_variables().into_iter().filter(is_missing).map(|id| {
            let mut function = self.clone();
            function.variables[id.0].is_mutable = true;
            function
        })
    }
}
