//! A question's rules, linked into one program and compiled.

use kanren::backward::{auxiliary, import_rules};
use kanren::fixpoint::Plan;
use kanren::ir::{Goal, RelationId};
use kanren::{Name, Program, Result, Term};
use rustc_hash::FxHashMap;

use super::question::{REJECTED, add_statement_rules, list_syntax_inputs};
use super::{Code, Question};
use crate::rules::{EXECUTION_INPUTS, RuleSet, find_relation};

const VERDICT_RELATIONS: [&str; 4] = ["sure_witness", "passes", "reported", "counterexample"];

/// A program that derives from a function's syntax whether it answers a question. Each
/// `RelationId` field is named after its relation in `rules/programs/`.
pub(super) struct ProgramTheory {
    pub program: Program,
    pub plan: Plan,
    pub inputs: FxHashMap<&'static str, RelationId>,
    /// The goal's rows.
    pub answers: RelationId,
    /// The sort of each column of `answers`, if it is known.
    pub answer_sorts: Vec<Option<Name>>,
    pub rejected: RelationId,
    pub rustc_rejected: RelationId,
    pub reported: RelationId,
    pub code_in_doubt: RelationId,
    pub shows: RelationId,
    pub witness: RelationId,
    pub clean_witness: RelationId,
    pub sure_witness: RelationId,
    pub passes: RelationId,
    pub counterexample: RelationId,
    /// That of the accepting rules, if they read theirs.
    pub undecided: RelationId,
    /// Whether either rule set is the operational semantics.
    pub runs_function: bool,
    /// Whether a requested code can depend on a missing `mut`.
    pub depends_on_mut: bool,
}

impl ProgramTheory {
    pub fn new(question: &Question) -> Result<ProgramTheory> {
        ProgramTheory::with_planner(question, Plan::complete)
    }

    /// A theory whose plan gives only `outputs`.
    pub fn with_outputs(question: &Question, outputs: &[RelationId]) -> Result<ProgramTheory> {
        ProgramTheory::with_planner(question, |rules, _| Plan::new(rules, outputs))
    }

    /// `build_plan` gets the linked rules, and the relations that decide a verdict.
    fn with_planner(
        question: &Question,
        build_plan: impl FnOnce(&Program, &[RelationId]) -> Result<Plan>,
    ) -> Result<ProgramTheory> {
        // Imported rules take over the names, but every relation keeps its id.
        let get_id = |name| question.rules.lookup(name).expect("programs.kr declares it");
        let mut rules = question.rules.clone();
        let answers = rules.add(question.goal.clone());
        let mut clauses = vec![("goal_holds", auxiliary::build_exists_clause(&rules, answers))];
        let codes = question.codes.iter().map(|code| Term::symbol(code.map_or("none", Code::name)));
        let codes =
            codes.map(|symbol| auxiliary::build_unit_clause(vec![symbol], &question.goal.span));
        clauses.extend(codes.clone().map(|code| ("sought", code)));
        let items = question.items.iter().map(|item| vec![Term::string(item.as_str())]);
        clauses.extend(
            items.map(|row| {
                ("required_item", auxiliary::build_unit_clause(row, &question.goal.span))
            }),
        );
        if let Some((accepting, goal)) = &question.accepting {
            let monotone = question.get_accepting_rules().filter(|_| question.prelude.is_some());
            let goal = monotone.map_or(Ok(*goal), |rules| find_relation(rules, "fails"))?;
            let goal = import_rules(&mut rules, accepting, goal)?;
            clauses.push(("other_goal_holds", auxiliary::build_exists_clause(&rules, goal)));
            // A difference between rules counts, however many codes it has.
            clauses.extend(codes.map(|code| ("tolerated", code)));
        } else {
            let rustc = add_statement_rules(&RuleSet::Nll.program()?, question.prelude.is_some())?;
            for (link, name) in [("rustc_rejected", REJECTED), ("rustc_reported", "reported")] {
                let copy = import_rules(&mut rules, &rustc, find_relation(&rustc, name)?)?;
                clauses.push((link, auxiliary::build_forwarding_clause(&rules, copy)));
            }
        }
        clauses
            .into_iter()
            .for_each(|(name, clause)| rules[get_id(name)].clauses.push_back(clause));
        let mut_codes = question.find_dependent_codes(&[get_id("lacks_mut")]);
        let runs_function = question.find_execution_bounds().is_some();
        let inputs = list_syntax_inputs(question.prelude.is_some()).into_iter();
        // Only the accepting rules may have these.
        let slot_inputs = EXECUTION_INPUTS.into_iter().filter(|_| runs_function);
        let slot_inputs = slot_inputs.map(|name| Ok((name, find_relation(&rules, name)?)));
        let inputs = inputs.map(|name| Ok((name, get_id(name)))).chain(slot_inputs);
        Ok(ProgramTheory {
            plan: build_plan(&rules, &VERDICT_RELATIONS.map(get_id))?,
            inputs: inputs.collect::<Result<_>>()?,
            runs_function,
            undecided: find_relation(&rules, "undecided")?,
            answers,
            answer_sorts: infer_sorts(&rules, answers),
            program: rules,
            rejected: get_id(REJECTED),
            rustc_rejected: get_id("rustc_rejected"),
            code_in_doubt: get_id("code_in_doubt"),
            reported: get_id("reported"),
            shows: get_id("shows"),
            witness: get_id("witness"),
            clean_witness: get_id("clean_witness"),
            sure_witness: get_id("sure_witness"),
            passes: get_id("passes"),
            counterexample: get_id("counterexample"),
            depends_on_mut: question.codes.iter().flatten().any(|code| mut_codes.contains(code)),
        })
    }
}

/// For each head term of `relation`'s one clause, the sort of its first occurrence in the body.
fn infer_sorts(rules: &Program, relation: RelationId) -> Vec<Option<Name>> {
    let clause = &rules[relation].clauses[0];
    let find_sort = |term: &Term| {
        Goal::calls(&clause.body).find_map(|call| {
            let column = call.arguments.iter().position(|argument| argument == term)?;
            Some(rules[call.relation].declaration()?.columns[column].sort.clone())
        })
    };
    clause.head.iter().map(find_sort).collect()
}
