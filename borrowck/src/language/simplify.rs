//! One-step reductions of a function, which define minimality, and its canonical form.
//!
//! As in test-case reduction, a function is minimal if no single reduction keeps its error. The
//! canonical form is the least under renaming lifetimes and swapping parameters or fields.

use itertools::Itertools;
use kanren::backward::pipeline::Candidate;

use super::{BaseType, Control, Field, Function, Lifetime, Line, ScopeKind, Variable};

impl Candidate for Function {
    fn iter_simplifications(&self) -> impl Iterator<Item = Function> {
        Function::REDUCTIONS.into_iter().flat_map(|reduce| reduce(self))
    }

    fn into_canonical(self) -> Function {
        let swapped = self.swap_parameters().map(Function::normalize_names);
        swapped.into_iter().fold(self.normalize_names(), Ord::min)
    }
}

impl Function {
    /// Those that most often keep an error come first.
    pub const REDUCTIONS: [fn(&Function) -> Vec<Function>; 5] = [
        |function| Vec::from_iter(function.simplify_types()),
        |function| function.reduce_each_line(Function::remove_braces),
        |function| function.reduce_each_line(Function::remove_statement),
        |function| function.reduce_each_line(Function::simplify_rvalue),
        |function| Vec::from_iter(function.restore_mut()),
    ];

    fn reduce_each_line(&self, reduce: fn(&Function, usize) -> Option<Function>) -> Vec<Function> {
        (0..self.lines().len()).rev().filter_map(|index| reduce(self, index)).collect()
    }

    fn restore_mut(&self) -> Option<Function> {
        self.missing_mut().map(|_| self.clone().with_missing_mut(None))
    }

    /// Removes the parameter or statement at `start`, with its contents.
    fn remove_statement(&self, start: usize) -> Option<Function> {
        let is_brace = self.lines().nth(start)?.control().is_brace();
        let end = if is_brace { self.find_braces(start)?.pop()? } else { start };
        self.remove_lines(|index| (start..=end).contains(&index))
    }

    fn remove_braces(&self, start: usize) -> Option<Function> {
        let braces = self.find_braces(start)?;
        self.remove_lines(|index| braces.contains(&index))
    }

    /// The indexes of the braces of the compound statement that opens at `start`.
    fn find_braces(&self, start: usize) -> Option<Vec<usize>> {
        let mut controls = self.lines().map(Line::control).enumerate().skip(start);
        let (_, Control::Open(_)) = controls.next()? else { return None };
        let (mut braces, mut depth) = (vec![start], 0);
        for (index, control) in controls {
            braces.extend((depth == 0 && control.closes_scope()).then_some(index));
            depth += i32::from(control.opens_scope()) - i32::from(control.closes_scope());
            if depth < 0 {
                return Some(braces);
            }
        }
        None
    }

    /// Also removes the blocks that become empty.
    fn remove_lines(&self, is_removed: impl Fn(usize) -> bool) -> Option<Function> {
        let mut kept: Vec<(usize, Line)> = Vec::with_capacity(self.lines().len());
        for (index, line) in self.lines().enumerate().filter(|(index, _)| !is_removed(*index)) {
            match (kept.last().map(|(_, previous)| previous.control()), line.control()) {
                (Some(Control::Open(ScopeKind::Conditional)), Control::Else) => {}
                (Some(Control::Open(_)), Control::Close) => drop(kept.pop()),
                (Some(Control::Else), Control::Close) => *kept.last_mut()? = (index, line),
                _ => kept.push((index, line)),
            }
        }
        self.reindex_lines(kept)
    }

    /// Builds a function from `lines`, each paired with its index in `self`.
    fn reindex_lines(&self, lines: Vec<(usize, Line)>) -> Option<Function> {
        let reindex = |variable: Variable| {
            lines.iter().position(|(index, _)| *index == variable.index()).map(Variable::from_index)
        };
        let reindexed = lines.iter().map(|&(_, mut line)| {
            for place in line.iter_places_mut() {
                place.variable = reindex(place.variable)?;
            }
            Some(line)
        });
        let function = Function::new(reindexed.collect::<Option<Vec<_>>>()?).ok()?;
        Some(function.with_missing_mut(self.missing_mut().and_then(reindex)))
    }

    fn edit_lines(&self, mut edit: impl FnMut(usize, &mut Line)) -> Option<Function> {
        let lines = self.lines().enumerate().update(|(index, line)| edit(*index, line));
        Some(Function::new(lines.map(|(_, line)| line)).ok()?.with_missing_mut(self.missing_mut()))
    }

    pub(super) fn replace_line(&self, target: usize, replacement: Line) -> Option<Function> {
        self.edit_lines(|index, line| *line = if index == target { replacement } else { *line })
    }

    /// Replaces each pair with `S` and drops field projections, or else each `S` with `i32`.
    fn simplify_types(&self) -> Option<Function> {
        let simpler = BaseType::ALL[(self.find_max_base_type() as usize).checked_sub(1)?];
        self.edit_lines(|_, line| {
            line.iter_places_mut().for_each(|place| place.field = Field::Whole);
            line.base_type_mut().into_iter().for_each(|base| *base = simpler.min(*base));
        })
    }

    fn simplify_rvalue(&self, index: usize) -> Option<Function> {
        let mut line = self.lines().nth(index)?;
        let rvalue = line.operands_mut().rvalue?;
        *rvalue = rvalue.simplify()?;
        self.replace_line(index, line)
    }

    fn swap_parameters(&self) -> Option<Function> {
        self.lines().nth(1).filter(|second| second.control() == Control::Entry)?;
        let mut lines = self.lines().enumerate().collect_vec();
        lines.swap(0, 1);
        self.reindex_lines(lines)
    }

    /// Renumbers the lifetimes and the two fields in order of first occurrence.
    fn normalize_names(self) -> Function {
        let swaps_fields = self.lines().find_map(Line::find_first_field) == Some(Field::Second);
        let mut seen = Vec::new();
        let renamed = self.edit_lines(|_, line| {
            if let Some(lifetime) = line.operands_mut().lifetime {
                let index = seen.iter().take_while(|&other| other != lifetime).count();
                seen.extend((index == seen.len()).then_some(*lifetime));
                *lifetime = Lifetime(index as u8);
            }
            for place in line.iter_places_mut().filter(|_| swaps_fields) {
                place.field = [Field::Whole, Field::Second, Field::First][place.field as usize];
            }
        });
        renamed.unwrap_or(self)
    }
}
