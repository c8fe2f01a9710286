//! The symbol table for the variables of one clause or query.

use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::term::{Name, Var};

#[derive(Default)]
pub(super) struct VariableTable<'a> {
    /// Indexed by [`Var`].
    entries: Vec<VariableEntry<'a>>,
    scope: FxHashMap<&'a str, Var>,
}

struct VariableEntry<'a> {
    name: &'a str,
    /// The first occurrence of an implicitly declared variable. `None` for any other.
    first_use: Option<Range<usize>>,
    is_repeated: bool,
}

/// A variable that `fresh` or `run` declares, and the outer one that it shadows.
pub(super) struct DeclaredVar {
    pub var: Var,
    shadowed: Option<Var>,
}

impl<'a> VariableTable<'a> {
    /// The variable that `name` denotes at `range`. A new name is declared implicitly.
    pub fn resolve_name(&mut self, name: &'a str, range: Range<usize>) -> Var {
        if name == "_" {
            return self.add_anonymous();
        }
        if let Some(&var) = self.scope.get(name) {
            self.entries[var.index()].is_repeated = true;
            return var;
        }
        let var = self.add_entry(name, Some(range));
        self.scope.insert(name, var);
        var
    }

    pub fn add_anonymous(&mut self) -> Var {
        self.add_entry("_", None)
    }

    /// Frees the number of the unused anonymous variable `var`, if it is the newest.
    pub fn discard_anonymous(&mut self, var: Var) {
        if var.index() + 1 == self.entries.len() {
            self.entries.pop();
        }
    }

    pub fn declare_name(&mut self, name: &'a str) -> DeclaredVar {
        let var = self.add_entry(name, None);
        DeclaredVar { var, shadowed: self.scope.insert(name, var) }
    }

    pub fn lookup(&self, name: &str) -> Option<Var> {
        self.scope.get(name).copied()
    }

    pub fn end_scope(&mut self, declared: DeclaredVar) {
        let name = self.entries[declared.var.index()].name;
        match declared.shadowed {
            Some(var) => self.scope.insert(name, var),
            None => self.scope.remove(name),
        };
    }

    fn add_entry(&mut self, name: &'a str, first_use: Option<Range<usize>>) -> Var {
        self.entries.push(VariableEntry { name, first_use, is_repeated: false });
        Var(self.entries.len() as u32 - 1)
    }

    /// The implicitly declared variables whose names do not start with `_`.
    pub fn list_implicit(&self) -> impl Iterator<Item = Var> {
        let is_listed =
            |entry: &VariableEntry| entry.first_use.is_some() && !entry.name.starts_with('_');
        (0..)
            .zip(&self.entries)
            .filter_map(move |(index, entry)| is_listed(entry).then_some(Var(index)))
    }

    /// An implicit variable that occurs once, and so was probably meant as a constant. Datalog's
    /// capitalized variables are exempt, except in a macro, where they are probably enum variants.
    pub fn find_singleton(&self, is_in_macro: bool) -> Option<(&'a str, Range<usize>)> {
        let is_exempt = |c: char| (c.is_uppercase() && !is_in_macro) || c == '?';
        let mut entries = self.list_implicit().map(|var| &self.entries[var.index()]);
        let entry =
            entries.find(|entry| !entry.is_repeated && !entry.name.starts_with(is_exempt))?;
        Some((entry.name, entry.first_use.clone()?))
    }

    /// Returns the names, indexed by [`Var`], and resets the table for the next clause.
    pub fn take_names(&mut self) -> Vec<Name> {
        self.scope = FxHashMap::default();
        self.entries.drain(..).map(|entry| entry.name.into()).collect()
    }
}
