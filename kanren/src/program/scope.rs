//! Name resolution, with forward references and suggestions for unknown names.

use super::Program;
use crate::error::{Diagnostic, Error, Result, format_count};
use crate::ir::{Call, Definition, Goal, Query, Relation, RelationId, list_primitive_names};
use crate::source::Span;
use crate::term::Name;

impl Program {
    /// The error for a name that no relation has, with the nearest one that does.
    pub fn describe_unknown_relation(&self, name: &str) -> Diagnostic {
        let names = self
            .defined_in_scope()
            .map(|relation| relation.name.as_str())
            .chain(list_primitive_names());
        add_suggestion(Diagnostic::new(format!("unknown relation `{name}`")), name, names)
    }

    pub(crate) fn find_similar_name(&self, name: &str) -> Option<Name> {
        find_closest(name, self.defined_in_scope().map(|relation| relation.name.as_str()))
            .map(Name::from)
    }

    pub(crate) fn defined_in_scope(&self) -> impl Iterator<Item = &Relation> {
        self.in_scope().filter(|&id| self.is_defined(id)).map(|id| &self[id])
    }

    /// The relation of this name, unless it is a forward reference.
    pub(crate) fn lookup_defined(&self, name: &str) -> Option<RelationId> {
        self.lookup(name).filter(|&id| self.is_defined(id))
    }

    fn is_defined(&self, id: RelationId) -> bool {
        !matches!(self[id].definition, Definition::Undefined)
    }

    /// Whether a relation is called, but has no definition, not even one that could not be read.
    pub(crate) fn is_forward_reference(&self, id: RelationId) -> bool {
        matches!(self.undefined.get(&id), Some(None))
    }

    /// Adds a relation. Forward references with its name and arity now resolve to it.
    pub(crate) fn install(&mut self, mut relation: Relation) -> RelationId {
        let is_searched = matches!(relation.definition, Definition::Searched);
        relation.is_tabled |= self.early_tables.remove(&relation.name).is_some() && is_searched;
        match self.lookup(&relation.name) {
            Some(id) if !self.is_defined(id) && self[id].arity == relation.arity => {
                self[id] = relation;
                self.undefined.remove(&id);
                id
            }
            _ => self.add(relation),
        }
    }

    /// Leaves a relation undefined. An error in its definition is kept for whatever uses it.
    pub(crate) fn undefine(&mut self, id: RelationId, error: Option<Error>) {
        self[id].definition = Definition::Undefined;
        self[id].is_tabled = false;
        self[id].clauses.clear();
        self.undefined.insert(id, error);
    }

    /// Fails if this name has a definition that could not be read.
    pub(crate) fn check_readable(&self, name: &str) -> Result<()> {
        let error = self.lookup(name).and_then(|id| self.undefined.get(&id)?.clone());
        error.map_or(Ok(()), Err)
    }

    /// The relation that a call resolves to. An unknown name gets a placeholder for its later definition.
    pub(crate) fn resolve_callee(
        &mut self,
        name: &Name,
        arity: usize,
        span: &Span,
    ) -> Result<RelationId> {
        match self.lookup(name) {
            Some(id) if self[id].arity == arity => Ok(id),
            Some(id) if self.is_defined(id) => {
                Err(self.describe_wrong_arity(id, arity).at(span).into())
            }
            _ => {
                self.check_readable(name)?;
                let id = self.add(Relation::new(name, arity, Definition::Undefined, span));
                self.undefine(id, None);
                Ok(id)
            }
        }
    }

    pub(crate) fn describe_wrong_arity(&self, id: RelationId, given: usize) -> Diagnostic {
        let Relation { name, arity, span, .. } = &self[id];
        let expected = format_count(*arity, "argument");
        let same_arity = self.defined_in_scope().filter(|other| other.arity == given);
        let help = match find_closest(name, same_arity.map(|other| other.name.as_str())) {
            Some(other) => format!("did you mean `{other}`, which takes {given}?"),
            None => format!("`{name}` is defined at {span}"),
        };
        Diagnostic::new(format!("`{name}` takes {expected}, not {given}")).help(help)
    }

    /// Rejects a query that can reach a relation with no definition.
    pub(crate) fn check_query(&self, query: &Query) -> Result<()> {
        if self.undefined.is_empty() {
            return Ok(());
        }
        self.check_calls(Goal::calls(&query.body))?;
        self.check_relations(
            self.find_reachable(Goal::calls(&query.body).map(|call| call.relation)),
        )
    }

    /// Rejects relations that call one with no definition.
    pub(crate) fn check_relations(&self, ids: impl IntoIterator<Item = RelationId>) -> Result<()> {
        if self.undefined.is_empty() {
            return Ok(());
        }
        self.check_calls(ids.into_iter().flat_map(|id| self[id].calls()))
    }

    fn check_calls<'a>(&self, mut calls: impl Iterator<Item = &'a Call>) -> Result<()> {
        let Some(call) = calls.find(|call| !self.is_defined(call.relation)) else { return Ok(()) };
        let name = &self[call.relation].name;
        self.check_readable(name)?;
        let error = match self.lookup_defined(name) {
            Some(id) if self[id].arity != call.arguments.len() => {
                self.describe_wrong_arity(id, call.arguments.len())
            }
            _ => self.describe_unknown_relation(name),
        };
        Err(error.at(&call.span).into())
    }
}

/// Adds the candidate of which `name` may be a misspelling, if there is one.
pub(crate) fn add_suggestion<'a>(
    error: Diagnostic,
    name: &str,
    candidates: impl IntoIterator<Item = &'a str>,
) -> Diagnostic {
    match find_closest(name, candidates) {
        Some(other) => error.help(format!("did you mean `{other}`?")),
        None => error,
    }
}

fn find_closest<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    // The distance takes quadratic time.
    const MAX_NAME_LENGTH: usize = 100;
    if name.len() > MAX_NAME_LENGTH {
        return None;
    }
    let max_distance = (name.len() / 3).clamp(1, 3);
    candidates
        .into_iter()
        .filter(|other| *other != name && other.len().abs_diff(name.len()) <= max_distance)
        .map(|other| (strsim::osa_distance(name, other), other))
        .filter(|&(distance, _)| distance <= max_distance && distance < name.len())
        .min()
        .map(|(_, other)| other)
}
