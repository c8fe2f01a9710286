//! The many-sorted Herbrand universe: the values that an abduced fact may hold, and their names.

use indexmap::{IndexMap, IndexSet};
use itertools::{Itertools, izip};
use petgraph::unionfind::UnionFind;
use rustc_hash::FxHashMap;

use super::opaque::OpaqueClauses;
use super::rule::{Subgoal, TheoryRule};
use super::table::LoadedFacts;
use super::value::{Arg, SortId, ValueId};
use crate::error::{Diagnostic, Result};
use crate::ir::RelationId;
use crate::program::Program;
use crate::term::{Atom, Name, Term};

#[derive(Debug)]
pub struct Universe {
    /// Indexed by [`ValueId`].
    pub constants: IndexSet<Term>,
    /// Indexed by [`SortId`].
    pub domains: Vec<SortDomain>,
    /// The sort of each column of each input.
    pub column_sorts: FxHashMap<RelationId, Vec<SortId>>,
    /// The sort of all integers, if an input has it and the rules compare or compute with them. Its
    /// Skolem constants are *unknowns*, whose values are solved for.
    pub integer_sort: Option<SortId>,
}

/// The values of one sort.
#[derive(Debug)]
pub struct SortDomain {
    /// The values other than its Skolem constants.
    pub constants: IndexSet<ValueId>,
    /// The prefix of a Skolem constant's name, or `None` if it is an integer.
    prefix: Option<String>,
    /// The number in the first Skolem constant's name. No constant has this or a later name.
    first_number: usize,
}

impl Universe {
    pub fn new(
        program: &Program,
        rules: &[TheoryRule],
        loaded: &LoadedFacts,
        mut constants: IndexSet<Term>,
        opaque: &OpaqueClauses,
    ) -> Result<Universe> {
        let (classes, integer_class) = unify_sorts(program, rules, opaque.has_arithmetic);
        // The declared names of each sort, keyed by their class.
        let mut sort_names: IndexMap<usize, Vec<&Name>> = IndexMap::new();
        let mut column_sorts = FxHashMap::default();
        for &input in loaded.keys() {
            let sorts = iter_sort_names(program, input).map(|name| {
                let entry = sort_names.entry(classes[name]);
                let sort = SortId(entry.index());
                entry.or_default().push(name);
                sort
            });
            column_sorts.insert(input, sorts.collect());
        }
        if sort_names.len() > ValueId::MAX_SORTS {
            let message = format!("the inputs have more than {} sorts", ValueId::MAX_SORTS);
            return Err(Diagnostic::new(message).into());
        }

        let mut members = vec![IndexSet::new(); sort_names.len()];
        for rule in rules {
            for (name, arg) in iter_typed_args(program, rule) {
                let Some(sort) = sort_names.get_index_of(&classes[name]) else { continue };
                let compared = rule.body.iter().filter_map(|subgoal| match *subgoal {
                    Subgoal::Disequality([left, right]) if left == arg => Some(right),
                    Subgoal::Disequality([left, right]) if right == arg => Some(left),
                    _ => None,
                });
                members[sort].extend(compared.chain([arg]).filter_map(Arg::as_constant));
            }
        }
        for (input, table) in loaded {
            let sorts: &Vec<SortId> = &column_sorts[input];
            for (sort, &value) in table.rows.iter().flat_map(|row| sorts.iter().zip(row)) {
                members[sort.0].insert(value);
            }
        }
        let intern = |term| ValueId::intern(term, &mut constants);
        let extra_values = opaque.iter_terms().map(intern).collect_vec();
        let integer_sort = sort_names.get_index_of(&integer_class);
        let initial_counts = sort_names.values().map(|names| get_initial(names[0])).counts();
        let mut domains = Vec::new();
        for (sort, names, mut members) in izip!(0.., sort_names.values(), members) {
            let is_declared_numeric = names.iter().any(|name| *name == "number");
            let is_numeric = is_declared_numeric || integer_sort == Some(sort);
            let is_integer = |value: &ValueId| constants[value.index()].as_integer().is_some();
            members.extend(extra_values.iter().filter(|value| is_integer(value) == is_numeric));
            members.retain(|value| is_integer(value) || !is_declared_numeric);
            let prefix = match get_initial(names[0]) {
                _ if is_numeric => None,
                Some(initial) if initial_counts[&Some(initial)] == 1 => Some(initial.to_string()),
                _ => Some(format!("{}_", names[0])),
            };
            let first_number = find_first_unused_number(prefix.as_deref(), &constants);
            domains.push(SortDomain { constants: members, prefix, first_number });
        }
        Ok(Universe { constants, domains, column_sorts, integer_sort: integer_sort.map(SortId) })
    }

    /// The number of the unknown that `value` is.
    pub fn as_unknown(&self, value: ValueId) -> Option<usize> {
        let (sort, number) = value.as_skolem()?;
        (Some(sort) == self.integer_sort).then_some(number)
    }

    /// The length of a list that can be indexed by each unknown among `values`.
    pub fn count_unknowns(&self, values: impl Iterator<Item = ValueId>) -> usize {
        values.filter_map(|value| self.as_unknown(value)).max().map_or(0, |last| last + 1)
    }

    /// The integer that `value` is, if it is a constant.
    pub fn as_integer(&self, value: ValueId) -> Option<i64> {
        self.constants.get_index(value.index())?.as_integer()
    }

    pub fn find_integer(&self, integer: i64) -> Option<ValueId> {
        self.constants.get_index_of(&Term::from(integer)).map(|index| ValueId(index as u32))
    }

    /// The integers that no unknown equals, because the search tries them as constants.
    pub fn iter_reserved_integers(&self) -> impl Iterator<Item = i64> {
        let values = self.integer_sort.iter().flat_map(|sort| &self.domains[sort.0].constants);
        values.filter_map(|value| self.as_integer(*value))
    }

    /// Whether `value` is an integer constant that is not reserved.
    pub fn may_equal_unknown(&self, value: ValueId) -> bool {
        let is_unreserved = |sort: SortId| !self.domains[sort.0].constants.contains(&value);
        self.as_integer(value).is_some() && self.integer_sort.is_some_and(is_unreserved)
    }

    pub fn decode_value(&self, value: ValueId) -> Term {
        let Some((sort, number)) = value.as_skolem() else {
            return self.constants[value.index()].clone();
        };
        let SortDomain { prefix, first_number, .. } = &self.domains[sort.0];
        match prefix {
            Some(prefix) => Term::string(format!("{prefix}{}", first_number + number)),
            None => Term::from((first_number + number) as i64),
        }
    }
}

/// The declared sort of each column of `relation`.
pub fn iter_sort_names(program: &Program, relation: RelationId) -> impl Iterator<Item = &Name> {
    let declaration = program[relation].declaration().into_iter();
    declaration.flat_map(|declaration| &declaration.columns).map(|column| &column.sort)
}

/// Each argument of the tuples of `rule`, with the declared sort of its column.
fn iter_typed_args<'a>(
    program: &'a Program,
    rule: &'a TheoryRule,
) -> impl Iterator<Item = (&'a Name, Arg)> {
    let tuples = rule.body.iter().filter_map(Subgoal::as_tuple).chain([&rule.head]);
    tuples.flat_map(|tuple| iter_sort_names(program, tuple.relation).zip(tuple.args.clone()))
}

/// Maps each sort name to its class. Two sorts merge if one variable occurs in columns of both:
/// the engine does not enforce sorts, so only a value that belongs to both satisfies such a rule.
///
/// With arithmetic any integer can flow into any numeric column, so their sorts merge too. The
/// second result is their class.
fn unify_sorts<'a>(
    program: &'a Program,
    rules: &'a [TheoryRule],
    has_opaque_arithmetic: bool,
) -> (FxHashMap<&'a Name, usize>, usize) {
    let names: IndexSet<_> = program.ids().flat_map(|id| iter_sort_names(program, id)).collect();
    let (mut classes, integer_class) = (UnionFind::new(names.len() + 1), names.len());
    for rule in rules {
        let mut variable_sorts = vec![None; rule.variable_count];
        let integer_args = rule.integer_literals.iter().flat_map(|literal| literal.get_args());
        for variable in integer_args.filter_map(Arg::as_variable) {
            variable_sorts[variable] = Some(integer_class);
        }
        for (name, arg) in iter_typed_args(program, rule) {
            let Some(variable) = arg.as_variable() else { continue };
            let sort = names.get_index_of(name).expect("every declared sort is listed");
            classes.union(*variable_sorts[variable].get_or_insert(sort), sort);
        }
    }
    if (has_opaque_arithmetic || rules.iter().any(|rule| !rule.integer_literals.is_empty()))
        && let Some(sort) = names.iter().position(|name| *name == "number")
    {
        classes.union(integer_class, sort);
    }
    let labels = classes.into_labeling();
    let integer_class = labels[integer_class];
    (names.into_iter().zip(labels).collect(), integer_class)
}

fn get_initial(name: &Name) -> Option<char> {
    name.chars().next().filter(char::is_ascii_alphabetic).map(|first| first.to_ascii_lowercase())
}

fn find_first_unused_number(prefix: Option<&str>, constants: &IndexSet<Term>) -> usize {
    let parse_number = |term: &Term| match (term.as_atom()?, prefix) {
        (Atom::Int(number), None) => u32::try_from(*number).ok(),
        (Atom::Str(text) | Atom::Symbol(text), Some(prefix)) => {
            text.strip_prefix(prefix)?.parse().ok()
        }
        _ => None,
    };
    constants.iter().filter_map(parse_number).max().map_or(0, |last| last as usize + 1)
}
