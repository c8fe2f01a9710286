//! The abductive problem: a goal, its rules, and the facts that are already loaded.

use super::auxiliary::{
    build_exists_relation, build_forwarding_clause, build_open_call, build_query_relation,
    build_relation,
};
use super::containment::prove_containment;
use super::import::{import_rules, reads_input};
use super::inline::inline_arithmetic;
use super::shapes::eliminate_compounds;
use super::theory::AbductiveTheory;
use crate::error::{Diagnostic, Result};
use crate::facts::{Facts, Inputs};
use crate::fixpoint::column_types::{RowSource, check_relations};
use crate::ir::{Definition, Goal, Query, Relation, RelationId};
use crate::limits::Limits;
use crate::program::Program;

/// The default for [`Question::with_max_instances`].
const DEFAULT_INSTANCE_COUNT: usize = 10;

/// A goal over declared rules, whose input facts are to be abduced.
#[derive(Clone, Debug)]
pub struct Question {
    /// Only the rules that the goal reaches.
    pub(super) program: Program,
    pub(super) goal: RelationId,
    /// The two relations of the latest [`Question::accepted_by`]: the goal then, and the other.
    pub(super) difference: Option<[RelationId; 2]>,
    pub(super) loaded: Facts,
    pub(super) rejects_splittable: bool,
    pub(super) max_instance_count: usize,
    /// Each source program with its goal, for type checks.
    pub(super) sources: Vec<(Program, RelationId)>,
}

impl Question {
    /// Asks for the facts that derive a row of `relation`.
    ///
    /// # Errors
    /// Fails if `relation` is undeclared and reads no input, or if it or a callee is undefined.
    pub fn goal(program: &Program, relation: &str) -> Result<Question> {
        Question::new(program.clone(), lookup_goal(program, relation)?)
    }

    /// Asks for the facts that give `query` an answer. A witness's rows are the query's answers.
    ///
    /// # Errors
    /// Fails if `query` reaches an undefined relation.
    pub fn query(program: &Program, query: &Query) -> Result<Question> {
        let mut program = program.clone();
        let goal = program.add(build_query_relation(query));
        Question::new(program, goal)
    }

    fn new(source: Program, root: RelationId) -> Result<Question> {
        let mut program = Program::empty();
        let (goal, sources) = (import_rules(&mut program, &source, root)?, vec![(source, root)]);
        Ok(Question {
            program,
            goal,
            difference: None,
            loaded: Facts::new(),
            rejects_splittable: false,
            max_instance_count: DEFAULT_INSTANCE_COUNT,
            sources,
        })
    }

    /// Adds the integrity constraint that `relation` has no row under the other `rules`. The two
    /// programs share the inputs that have the same name.
    ///
    /// # Errors
    /// As [`Question::goal`], and if a shared input has two arities.
    pub fn accepted_by(mut self, rules: &Program, relation: &str) -> Result<Question> {
        let other = lookup_goal(rules, relation)?;
        self.sources.push((rules.clone(), other));
        let other = import_rules(&mut self.program, rules, other)?;
        self.difference = Some([self.goal, other]);
        let mut clause = build_forwarding_clause(&self.program, self.goal);
        let violation = build_open_call(&self.program, other, &mut clause);
        clause.body.push(Goal::Not(violation));
        let Relation { name, arity, span, .. } = &self.program[self.goal];
        self.goal = self.program.add(build_relation(name, *arity, vec![clause], span));
        Ok(self)
    }

    /// Starts from `facts`, and asks what must be added. An input that they lack starts empty.
    ///
    /// # Errors
    /// Fails if `facts` cannot be read, or do not match the column types of the rules.
    pub fn given(self, facts: &dyn Inputs) -> Result<Question> {
        self.check_column_types(|input| facts.has_relation(input) && facts.is_textual(input))?;
        Ok(Question { loaded: Facts::read(facts, self.inputs())?, ..self })
    }

    /// Checks that the rules could read their facts back from fact files.
    ///
    /// # Errors
    /// Returns the type mismatch, such as a rule that expects a symbol in an input.
    pub fn check_fact_file_types(&self) -> Result<()> {
        self.check_column_types(|_| true)
    }

    fn check_column_types(&self, is_textual: impl Fn(&Relation) -> bool) -> Result<()> {
        let get_source =
            |input: &Relation| if is_textual(input) { RowSource::Text } else { RowSource::Any };
        let mut sources = self.sources.iter();
        sources.try_for_each(|(rules, goal)| check_relations(rules, &[*goal], get_source))
    }

    /// Omits a minimal set if the goal still holds when one of its atoms is split in two. Such a
    /// set is an instance of a more general explanation.
    pub fn unsplittable(self) -> Question {
        Question { rejects_splittable: true, ..self }
    }

    /// Lists up to `count` minimal sets that differ only in their integers, instead of 10. If there
    /// are more, as for `X > 0`, their size is not complete.
    pub fn with_max_instances(self, count: usize) -> Question {
        Question { max_instance_count: count, ..self }
    }

    /// The inputs that the goal reaches, which are the abducibles.
    pub fn inputs(&self) -> impl Iterator<Item = &Relation> {
        self.program.ids().map(|id| &self.program[id]).filter(|relation| relation.is_input())
    }

    /// Whether it is proved that all facts that derive the goal violate the integrity constraint.
    pub(super) fn prove_unsatisfiable(&self, limits: &Limits) -> Result<bool> {
        let Some(relations) = self.difference else { return Ok(false) };
        let mut program = self.program.clone();
        let [premise, conclusion] = relations
            .map(|id| program.add(build_exists_relation(&program, &[id], &program[id].span)));
        prove_containment(&program, premise, conclusion, &[], limits)
    }

    pub(super) fn build_theory(&self) -> Result<AbductiveTheory> {
        self.check_column_types(|_| false)?;
        let build = |program: &Program| {
            let mut terms = self.loaded.iter().flat_map(|(_, rows)| rows).flatten();
            let function_free = eliminate_compounds(program, self.goal);
            match function_free.filter(|_| terms.all(|term| term.as_atom().is_some())) {
                Some((program, goal)) => AbductiveTheory::new(&program, goal, &self.loaded),
                None => AbductiveTheory::new(program, self.goal, &self.loaded),
            }
        };
        let inlined = inline_arithmetic(&self.program, self.goal);
        inlined.and_then(|program| build(&program).ok()).map_or_else(|| build(&self.program), Ok)
    }
}

pub(super) fn lookup_goal(program: &Program, name: &str) -> Result<RelationId> {
    let id = program.lookup(name).ok_or_else(|| describe_unknown_goal(program, name))?;
    match program[id].definition {
        Definition::Searched | Definition::Function(_) if !reads_input(program, id) => {
            let message =
                format!("`{name}` is not declared and reads no input, so it has no facts to find");
            Err(Diagnostic::new(message).at(&program[id].span).into())
        }
        _ => Ok(id),
    }
}

fn describe_unknown_goal(program: &Program, name: &str) -> Diagnostic {
    let diagnostic = program.describe_unknown_relation(name);
    let declared =
        || program.ids().filter_map(|id| Some((&program[id], program[id].declaration()?)));
    let output = declared().find(|(_, declaration)| declaration.is_output);
    let last_derived = declared().filter(|(relation, _)| !relation.clauses.is_empty()).last();
    match output.or(last_derived).filter(|_| diagnostic.help.is_none()) {
        Some((Relation { name, .. }, _)) => {
            diagnostic.help(format!("the goal must be a relation of the rules, such as `{name}`"))
        }
        None => diagnostic,
    }
}
