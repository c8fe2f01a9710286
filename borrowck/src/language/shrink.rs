//! The steps by which a function is shrunk. They include edits that do not count for minimality.

use itertools::{chain, iproduct};
use kanren::backward::pipeline::Candidate;

use super::statements::let_init::LetInit;
use super::{BaseType, Control, Function, Line, Rvalue};

const SIMPLEST_STATEMENT: Line = Line::LetInit(LetInit(Rvalue::Constant(BaseType::Integer)));

impl Function {
    /// The reductions, and then the edits that remove a use of a variable, so that it can go too.
    pub fn iter_shrink_steps(&self) -> impl Iterator<Item = Function> {
        chain!(self.iter_simplifications(), self.clear_statements(), self.redirect_places())
    }

    /// Replaces a simple statement or the last parameter with `let a = 0;`.
    fn clear_statements(&self) -> impl Iterator<Item = Function> {
        let parameter_count = self.lines().filter(|line| line.control() == Control::Entry).count();
        let lines = self.lines().enumerate().skip(parameter_count.saturating_sub(1));
        lines
            .filter(|&(_, line)| !line.control().is_brace() && line != SIMPLEST_STATEMENT)
            .filter_map(|(index, _)| self.replace_line(index, SIMPLEST_STATEMENT))
    }

    /// Replaces the variable of one place with one that is declared earlier.
    fn redirect_places(&self) -> impl Iterator<Item = Function> {
        self.lines().enumerate().flat_map(move |(index, line)| {
            let edits = iproduct!(0..line.iter_places().count(), self.list_variables_before(index));
            edits.filter_map(move |(position, (variable, _))| {
                let mut edited = line;
                let place = edited.iter_places_mut().nth(position)?;
                (variable < std::mem::replace(&mut place.variable, variable)).then_some(())?;
                self.replace_line(index, edited)
            })
        })
    }
}
