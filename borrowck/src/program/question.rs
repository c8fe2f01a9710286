//! Goals for which functions are generated.

use itertools::chain;
use kanren::backward::auxiliary;
use kanren::ir::{Clause, Goal, Query, Relation, RelationId};
use kanren::{Diagnostic, Program, Result};

use super::Code;
use crate::language::{Line, SKELETON_INPUTS};
use crate::prelude::Prelude;
use crate::rules::{
    self, EXECUTION_INPUTS, ExecutionBounds, add_statement_layer, add_syntax_relations,
};
use crate::typed;

/// A goal over the borrow-check rules, for which functions are to be found.
#[derive(Clone, Debug)]
pub struct Question {
    /// The rule set and the goal as they were given.
    origin: (Program, GoalSource),
    /// The rule set with the statement rules.
    pub(super) rules: Program,
    /// A relation with one clause, whose rows are the answers.
    pub(super) goal: Relation,
    /// Other rules, and a relation that must be empty under them.
    pub(super) accepting: Option<(Program, RelationId)>,
    /// The codes that a function may have. `None` stands for being accepted.
    pub(super) codes: Vec<Option<Code>>,
    /// Whether `codes` were requested, and are not just all that the goal allows.
    pub(super) has_own_codes: bool,
    /// It selects the language of the functions.
    pub(super) prelude: Option<Prelude>,
    /// The names that a function must mention.
    pub(super) items: Vec<String>,
}

#[derive(Clone, Debug)]
enum GoalSource {
    Any,
    Relation(String),
    Query(Query),
}

/// The relation that holds each error of a function, with its code.
pub(super) const REJECTED: &str = "rejected";

impl Question {
    /// Asks for the functions that `rules`, a possibly edited [`rules::RuleSet::program`], reject.
    ///
    /// # Errors
    /// If `rules` lacks a relation that the statement rules need.
    pub fn errors(rules: &Program) -> Result<Question> {
        Question::goal(rules, REJECTED)
    }

    /// Asks for all functions, accepted or not. [`Question::with_codes`] narrows that.
    ///
    /// # Errors
    /// As for [`Question::errors`].
    pub fn any(rules: &Program) -> Result<Question> {
        Question::new(rules, GoalSource::Any, None)
    }

    /// Asks for the functions for which `relation` has a row, and whose errors, if any, can depend
    /// on `relation`. `error` gives those with a loan error.
    ///
    /// # Errors
    /// If `relation` is unknown, or as for [`Question::errors`].
    pub fn goal(rules: &Program, relation: &str) -> Result<Question> {
        Question::new(rules, GoalSource::Relation(relation.into()), None)
    }

    /// As [`Question::goal`] for `query`, but each function comes with the query's answers.
    ///
    /// # Errors
    /// As for [`Question::errors`].
    pub fn query(rules: &Program, query: &Query) -> Result<Question> {
        Question::new(rules, GoalSource::Query(query.clone()), None)
    }

    fn new(base: &Program, source: GoalSource, prelude: Option<Prelude>) -> Result<Question> {
        let needs_prelude = prelude.is_none() && ExecutionBounds::from_rules(base).is_some();
        let prelude = if needs_prelude { Some(Prelude::open_small()?) } else { prelude };
        let rules = add_statement_rules(base, prelude.is_some())?;
        let build_goal = |name: &str| -> Result<Relation> {
            let clause =
                auxiliary::build_exists_clause(&rules, rules::find_relation(&rules, name)?);
            Ok(auxiliary::build_relation("the goal", 0, vec![clause.clone()], &clause.span))
        };
        let goal = match &source {
            GoalSource::Any => build_goal(REJECTED)?,
            GoalSource::Relation(name) => build_goal(name)?,
            GoalSource::Query(query) => auxiliary::build_query_relation(query),
        };
        let (origin, items) = ((base.clone(), source), Vec::new());
        let mut question = Question {
            origin,
            rules,
            goal,
            accepting: None,
            codes: vec![None],
            has_own_codes: false,
            prelude,
            items,
        };
        let mut codes = question.find_dependent_codes(&question.find_goal_dependencies());
        if ExecutionBounds::from_rules(base).is_some() {
            codes.retain(|code| *code == Code::OTHER);
        }
        question.codes.extend(codes.into_iter().map(Some));
        if let GoalSource::Any = question.origin.1 {
            question.goal.clauses[0].body.clear();
        }
        Ok(question)
    }

    /// Asks for functions over the types and calls of `prelude`, in the larger language that goes
    /// with one. Call it before the methods that narrow the question.
    ///
    /// # Errors
    /// If the question is already narrowed, or as for [`Question::errors`].
    pub fn with_prelude(self, prelude: &Prelude) -> Result<Question> {
        if self.has_own_codes || self.accepting.is_some() || !self.items.is_empty() {
            return Err(
                Diagnostic::new("the prelude must be set before the question is narrowed").into()
            );
        }
        Question::new(&self.origin.0, self.origin.1, Some(prelude.clone()))
    }

    /// Asks only for functions that mention `item`: a type, a variant or a function. A function is
    /// then minimal among those.
    ///
    /// # Errors
    /// If the question has no prelude, or that has no such item.
    pub fn using(mut self, item: &str) -> Result<Question> {
        let prelude = self
            .prelude
            .as_ref()
            .ok_or_else(|| Diagnostic::new(format!("`{item}` needs a prelude")))?;
        self.items.push(prelude.resolve_item(item)?);
        Ok(self)
    }

    pub(super) fn require_no_prelude(&self, feature: &str) -> Result<()> {
        let error = || Diagnostic::new(format!("{feature} cannot use a prelude")).into();
        self.prelude.is_none().ok_or_else(error)
    }

    /// The prelude of the functions, unless they are in the small language.
    pub fn get_prelude(&self) -> Option<&Prelude> {
        self.prelude.as_ref()
    }

    /// The codes that an answer may have.
    pub fn iter_codes(&self) -> impl Iterator<Item = Code> {
        self.codes.iter().flatten().copied()
    }

    /// Asks only for functions with one of `codes`. `None` among them stands for no error.
    ///
    /// # Errors
    /// If one of `codes` cannot depend on the goal.
    pub fn with_codes(
        self,
        codes: impl IntoIterator<Item = impl Into<Option<Code>>>,
    ) -> Result<Question> {
        let codes: Vec<_> = codes.into_iter().map(Into::into).collect();
        let known = self.find_dependent_codes(self.rules.lookup(REJECTED).as_slice());
        if let Some(code) = codes.iter().flatten().find(|code| !known.contains(code)) {
            let message = format!("no function has the error {code} without a prelude");
            return Err(Diagnostic::new(message)
                .help("`--prelude` selects the larger language")
                .into());
        }
        let has_destructor =
            self.prelude.as_ref().is_some_and(|own| own.get_definitions().has_user_destructor());
        if !has_destructor
            && let [Some(code)] = codes[..]
            && ["E0509", "E0713"].contains(&code.name())
        {
            return Err(Diagnostic::new(format!(
                "{code} needs a type with `impl Drop` in the prelude"
            ))
            .into());
        }
        if let Some(code) = codes.iter().find(|code| !self.codes.contains(code)) {
            if ExecutionBounds::from_rules(&self.rules).is_some() {
                let message =
                    "the operational semantics gives each misuse of a reference the code `error`";
                return Err(Diagnostic::new(message).help("leave out the code").into());
            }
            let message =
                format!("the goal has no part in the error {}", code.map_or("", Code::name));
            return Err(Diagnostic::new(message).help("leave out the goal or the code").into());
        }
        Ok(Question { codes, has_own_codes: true, ..self })
    }

    /// Asks only for functions that `rules` accept, or for which `relation` is empty under `rules`.
    ///
    /// # Errors
    /// As for [`Question::goal`].
    pub fn accepted_by(mut self, rules: &Program, relation: Option<&str>) -> Result<Question> {
        if self.prelude.is_none() && ExecutionBounds::from_rules(rules).is_some() {
            let codes = self.has_own_codes.then_some(self.codes);
            self = Question::new(&self.origin.0, self.origin.1, Some(Prelude::open_small()?))?;
            self = codes.into_iter().try_fold(self, Question::with_codes)?;
        }
        let rules = add_statement_rules(rules, self.prelude.is_some())?;
        let goal = rules::find_relation(&rules, relation.unwrap_or(REJECTED))?;
        Ok(Question { accepting: Some((rules, goal)), ..self })
    }

    /// The bounds of the operational semantics, if either rule set is that.
    pub fn find_execution_bounds(&self) -> Option<ExecutionBounds> {
        let accepting = self.accepting.as_ref().map(|(rules, _)| rules);
        chain([&self.rules], accepting).find_map(ExecutionBounds::from_rules)
    }

    /// The other rules, if each answer must be rejected by `self.rules` and accepted by those.
    pub(super) fn get_accepting_rules(&self) -> Option<&Program> {
        let (accepting, other_goal) = self.accepting.as_ref()?;
        let [Goal::Call(call)] = &self.goal.clauses[0].body[..] else { return None };
        let is_rejected = |rules: &Program, id| rules.lookup(REJECTED) == Some(id);
        (is_rejected(&self.rules, call.relation) && is_rejected(accepting, *other_goal))
            .then_some(accepting)
    }

    /// The borrow-check relations that the goal calls, directly or through other relations only.
    fn find_goal_dependencies(&self) -> Vec<RelationId> {
        let borrow_check = self.rules.find_reachable(self.rules.lookup(REJECTED));
        let mut others = self.rules.find_reachable(self.goal.calls().map(|call| call.relation));
        others.retain(|id| !borrow_check.contains(id));
        let calls = others.iter().flat_map(|&id| self.rules[id].calls()).chain(self.goal.calls());
        calls.map(|call| call.relation).filter(|id| borrow_check.contains(id)).collect()
    }

    /// The codes with a positive premise that depends on one of `relations`.
    pub(super) fn find_dependent_codes(&self, relations: &[RelationId]) -> Vec<Code> {
        let Some(rejected) = self.rules.lookup(REJECTED) else { return Vec::new() };
        let is_dependent = |clause: &&Clause| {
            let premises = Goal::walk(&clause.body).filter_map(|goal| match goal {
                Goal::Call(call) => Some(call.relation),
                _ => None,
            });
            let reachable = self.rules.find_reachable(premises);
            relations.iter().any(|id| *id == rejected || reachable.contains(id))
        };
        let clauses = self.rules[rejected].clauses.iter().filter(is_dependent);
        clauses.filter_map(|clause| Code::from_term(&clause.head[0])).collect()
    }
}

/// The input relations that describe a function in the language with or without a prelude.
pub(super) fn list_syntax_inputs(has_prelude: bool) -> Vec<&'static str> {
    if has_prelude {
        typed::INPUTS.into()
    } else {
        chain(SKELETON_INPUTS, Line::list_inputs()).collect()
    }
}

pub(super) fn add_statement_rules(rules: &Program, has_prelude: bool) -> Result<Program> {
    if ExecutionBounds::from_rules(rules).is_some() {
        let inputs = [&typed::INPUTS[..], &EXECUTION_INPUTS].concat();
        return add_statement_layer(
            &add_syntax_relations(rules.clone())?,
            "execution/layer.kr",
            &inputs,
        );
    }
    let (rules, path) = if has_prelude {
        (&add_syntax_relations(rules.clone())?, "typed.kr")
    } else {
        (rules, "programs.kr")
    };
    add_statement_layer(rules, path, &list_syntax_inputs(has_prelude))
}
