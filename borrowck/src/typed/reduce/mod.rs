//! One-step reductions of a function, which define minimality and drive shrinking.
//!
//! Each removes a parameter, a statement, a call or a projection, or weakens an access, so no
//! sequence of them is infinite.

mod control;
mod declarations;
mod edit;
mod values;

use itertools::chain;

use super::syntax::Function;

impl Function {
    /// What shrinking tries, in order: ranges of statements, single reductions, and then elisions.
    pub fn iter_shrink_steps(&self) -> impl Iterator<Item = Function> {
        chain!(self.iter_range_removals(), self.iter_reductions(), self.iter_elisions())
    }

    /// Those that remove most come first. A parameter or a statement is identified by its index in
    /// preorder, counting the parameters first.
    pub fn iter_reductions(&self) -> impl Iterator<Item = Function> {
        let indexes = || (0..self.count_size()).rev();
        chain!(
            indexes().filter_map(|index| self.remove_statement(index)),
            indexes().flat_map(|index| self.simplify_control(index)),
            indexes().flat_map(|index| self.simplify_statement(index)),
            indexes().flat_map(|index| self.simplify_values(index)),
            indexes().filter_map(|index| self.clear_value(index)),
            indexes().filter_map(|index| self.convert_to_parameter(index)),
            self.merge_variables(),
            self.remove_output(),
            self.restore_mut(),
        )
    }
}
