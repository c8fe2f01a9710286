//! Renaming, so that a printed clause parses back to the same clause, whatever its original syntax.

use rustc_hash::{FxHashMap, FxHashSet};

use super::kr::is_name_char;
use crate::ir::{Clause, Goal};
use crate::term::{Name, Term, Var};

/// Whether `.kr` accepts `name` unchanged.
pub(super) fn is_valid_name(name: &str) -> bool {
    NameSupply::default().allocate_name(name) == name
}

/// A supply of distinct names that are valid in `.kr`.
#[derive(Default)]
pub(super) struct NameSupply {
    used: FxHashSet<String>,
    suffix_count: usize,
}

impl NameSupply {
    /// The `requested` name if it is valid and unused, and otherwise a similar one.
    pub fn allocate_name(&mut self, requested: &str) -> Name {
        let mut valid = requested.replace(|character| !is_name_char(character), "_");
        if valid.is_empty() || valid == "_" || valid.starts_with(|c: char| c.is_ascii_digit()) {
            valid = format!("_v{}", valid.trim_start_matches('_'));
        }
        let mut name = valid.clone();
        while !self.used.insert(name.clone()) {
            self.suffix_count += 1;
            name = format!("{valid}_{}", self.suffix_count);
        }
        name.into()
    }
}

/// A `fresh` block, identified by its address.
type BlockId = *const Goal;

/// A name for each variable of a clause, and the block that declares it.
#[derive(Default)]
pub(super) struct VariableNames {
    pub names: Vec<Name>,
    pub declared: FxHashMap<BlockId, Vec<Var>>,
    /// The anonymous variables that occur twice, which only hoisted arithmetic creates.
    pub temporaries: FxHashSet<Var>,
}

/// The number of a variable's occurrences, and the blocks that enclose them all, outermost first.
#[derive(Clone, Default)]
struct Occurrences {
    count: usize,
    blocks: Vec<BlockId>,
}

impl VariableNames {
    pub fn from_clause(clause: &Clause) -> VariableNames {
        let mut by_var = vec![Occurrences::default(); clause.variables.len()];
        for var in clause.head.iter().flat_map(Term::vars) {
            by_var[var.index()].record(&[]);
        }
        record_occurrences(&clause.body, &mut Vec::new(), &mut by_var);

        let (mut variables, mut supply) = (VariableNames::default(), NameSupply::default());
        for ((var, name), occurrences) in (0..).map(Var).zip(&clause.variables).zip(by_var) {
            let may_be_singleton =
                name.starts_with(|first: char| first == '_' || first.is_uppercase());
            let block = occurrences.blocks.last().filter(|_| name != "_");
            variables.names.push(match occurrences.count {
                0 | 1 if name == "_" => name.clone(),
                1 if block.is_none() && !may_be_singleton => {
                    supply.allocate_name(&format!("_{name}"))
                }
                _ => supply.allocate_name(name),
            });
            variables.temporaries.extend((name == "_" && occurrences.count == 2).then_some(var));
            if let Some(block) = block {
                variables.declared.entry(*block).or_default().push(var);
            }
        }
        variables
    }

    pub fn is_temporary(&self, var: Var) -> bool {
        self.temporaries.contains(&var)
    }

    pub fn list_declared(&self, block: &Goal) -> impl Iterator<Item = &Name> {
        let vars = self.declared.get(&std::ptr::from_ref(block));
        vars.into_iter().flatten().map(|var| &self.names[var.index()])
    }
}

impl Occurrences {
    fn record(&mut self, enclosing: &[BlockId]) {
        if self.count == 0 {
            self.blocks = enclosing.to_vec();
        }
        let shared_count =
            self.blocks.iter().zip(enclosing).take_while(|(old, new)| old == new).count();
        self.blocks.truncate(shared_count);
        self.count += 1;
    }
}

fn record_occurrences(goals: &[Goal], enclosing: &mut Vec<BlockId>, by_var: &mut [Occurrences]) {
    for goal in goals {
        goal.terms().flat_map(Term::vars).for_each(|var| by_var[var.index()].record(enclosing));
        let depth = enclosing.len();
        enclosing.extend(matches!(goal, Goal::Fresh(_)).then_some(std::ptr::from_ref(goal)));
        for inner in goal.get_conjunctions() {
            record_occurrences(inner, enclosing, by_var);
        }
        enclosing.truncate(depth);
    }
}
