//! Evaluating a program of rules over bodies.
//!
//! The rules are Polonius's Datalog formulation of the borrow check. Unlike polonius-engine, a body
//! in error is evaluated again without goal-directed rewrites, and its proofs are read from that.

use std::fmt;
use std::sync::{LazyLock, OnceLock};

use itertools::Itertools;
use kanren::facts::{Facts, Inputs};
use kanren::fixpoint::{Evaluator, Plan, RuleStats};
use kanren::ir::RelationId;
use kanren::proof::Proof;
use kanren::{Diagnostic, Limits, Name, Program, Result};
use rustc_hash::FxHashSet;

use super::cfg::PointGraph;
use super::proof_reader::{to_name, to_names};
use super::report::create_evaluator;
use super::tables::{BodyTables, ErrorRelations, LIVENESS_RELATIONS, MoveCauses};
use super::validated_facts::ValidatedFacts;
use super::{Input, Report, Settings};
use crate::diagnostics::reconcile::{self, sort_messages};
use crate::diagnostics::{BorrowError, DiagnosticContext, DraftMessage, UnprovedError};
use crate::diagnostics::{deduplicate, retain_labelled};
use crate::rules::{RuleSet, find_relation};
use crate::rustc::{Body, Message};

/// The relations that decide the verdict, with their arities: polonius-engine's three, and then the
/// rule set's own goal, `error(Point)`.
const ERROR_RELATIONS: [(&str, usize); 4] =
    [("errors", 2), ("move_errors", 2), ("subset_errors", 3), ("error", 1)];

/// A program of rules, compiled once for any number of bodies. It can be shared between threads.
#[derive(Debug)]
pub struct Checker {
    program: Program,
    error_relations: Vec<RelationId>,
    /// Computes only the `error_relations`. The other two plans are compiled when first needed.
    verdict_plan: Plan,
    move_cause_plan: OnceLock<Result<Plan>>,
    /// Computes in full every relation that the errors and liveness depend on, for proofs.
    complete_plan: OnceLock<Result<Plan>>,
}

/// A row of `errors`, `move_errors` or `subset_errors`. It displays with tabs between its fields.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ErrorRow {
    /// The name of the body.
    pub body: Name,
    /// The name of the relation.
    pub relation: &'static str,
    /// The value in each column.
    pub values: Vec<Name>,
}

/// An error, with a shortest derivation of it.
#[derive(Debug)]
pub struct Finding {
    /// The error.
    pub error: BorrowError,
    /// Its derivation, which [`Proof::render`] prints.
    pub proof: Proof,
}

impl Checker {
    /// Compiles a [`RuleSet::program`], which may be edited, and may omit the corrections layer.
    ///
    /// # Errors
    /// `program` does not declare `errors/2`, `move_errors/2`, `subset_errors/3` and `error/1`, or
    /// [`Plan::new`] rejects their rules.
    pub fn new(program: &Program) -> Result<Checker> {
        let ids = ERROR_RELATIONS.iter().map(|&(name, arity)| {
            let id = find_relation(program, name)?;
            if program[id].arity == arity && program[id].declaration().is_some() {
                return Ok(id);
            }
            let message =
                format!("the borrow check requires `{name}` to be declared with {arity} columns");
            Err(Diagnostic::new(message).at(&program[id].span).into())
        });
        let error_relations: Vec<_> = ids.collect::<Result<_>>()?;
        let (verdict_plan, program) = (Plan::new(program, &error_relations)?, program.clone());
        let (move_cause_plan, complete_plan) = Default::default();
        Ok(Checker { program, error_relations, verdict_plan, move_cause_plan, complete_plan })
    }

    /// The sorted rows of `errors`, `move_errors` and `subset_errors`, from the fact files alone.
    pub fn find_error_rows(&self, input: &Input, settings: &Settings) -> Report<ErrorRow> {
        let mut report = Report::collect(input, settings, &self.verdict_plan, |evaluator, body| {
            let (errors, stats) =
                self.evaluate(evaluator, &body.get_raw_facts(), settings.stats)?;
            let name = LazyLock::new(|| Name::from(body.get_name()));
            let mut found = Vec::new();
            let relations = [errors.loans, errors.moves, errors.subsets];
            // `zip` leaves out `error/1`, which has no `ErrorRow`.
            for (rows, (relation, _)) in relations.into_iter().zip(ERROR_RELATIONS) {
                let rows = rows.iter().map(|row| row.iter().map(to_name).collect());
                found.extend(rows.map(|values| ErrorRow { body: name.clone(), relation, values }));
            }
            Ok((found, stats))
        });
        report.found.sort_unstable();
        report
    }

    /// The errors in the `facts` of one body, each with its proof. The facts may be those of a
    /// [`Body`], rustc's relations from any other source, or the six inputs of `rules/inputs.kr`:
    ///
    /// ```
    /// use borrowck::check::{BorrowError, Checker};
    /// use borrowck::rules::RuleSet;
    /// use kanren::facts::Facts;
    /// use kanren::{Limits, Term};
    ///
    /// let row = |values: &[&str]| values.iter().copied().map(Term::string).collect();
    /// let mut facts = Facts::new();
    /// facts.insert("borrow_region", row(&["r", "loan", "p"]));
    /// facts.insert("cfg_edge", row(&["p", "q"]));
    /// facts.insert("region_live_at", row(&["r", "q"]));
    /// facts.insert("invalidates", row(&["q", "loan"]));
    /// facts.declare("base_subset");
    /// facts.declare("killed");
    ///
    /// let program = RuleSet::Polonius.program()?;
    /// let findings = Checker::new(&program)?.findings(&facts, &Limits::default())?;
    /// assert!(matches!(&findings[0].error, BorrowError::Loan(loan) if loan.access == "q"));
    /// assert!(findings[0].proof.render(&program).contains("by requires3"));
    /// # Ok::<(), kanren::Error>(())
    /// ```
    ///
    /// # Errors
    /// An input relation is missing from `facts` or cannot be read, or one of the `limits` is reached.
    pub fn findings(&self, facts: &dyn Inputs, limits: &Limits) -> Result<Vec<Finding>> {
        let mut evaluator = create_evaluator(&self.verdict_plan, limits);
        let (rows, _) = self.evaluate(&mut evaluator, facts, false)?;
        self.visit_errors(&rows, facts, limits, |tables, errors| {
            let build =
                |error| Ok(Finding { error: tables.explain(error)?, proof: tables.prove(error)? });
            errors.iter().map(build).collect()
        })
    }

    /// One message for each error in the source, sorted by position.
    ///
    /// Where the rules and rustc disagree, the NLL rules show whether the cause is in the rules or
    /// in the facts. An error of rustc's that only the NLL rules find becomes a note, and so does
    /// an error that both rule sets find in a body that rustc accepts. An error of rustc's stays
    /// an error if the NLL rules miss it too, or if the version of rustc is not the supported one.
    pub fn messages(&self, input: &Input, settings: &Settings) -> Report<Message> {
        let rustc_errors = &input.compilation.rustc_errors;
        let (mut report, unmatched) = self.match_with_rustc(input, rustc_errors, settings);
        let nll = LazyLock::new(|| {
            let nll = RuleSet::Nll.program().and_then(|program| Checker::new(&program));
            nll.expect("the built-in rules are valid")
        });
        let nll_settings = Settings { limits: settings.limits.clone(), ..Settings::default() };
        let mut missed_by_nll = Vec::new();
        if !unmatched.is_empty() {
            let bodies = input.filter_by_errors(&unmatched);
            let (nll_report, rest) = nll.match_with_rustc(&bodies, rustc_errors, &nll_settings);
            (missed_by_nll, report.cutoff) = (rest, report.cutoff.or(nll_report.cutoff));
        }
        let disputed = report.found.iter().filter(|draft| draft.is_accepted_by_rustc);
        let subjects: FxHashSet<_> = disputed.map(|draft| &draft.message.subject).collect();
        if !subjects.is_empty() {
            let bodies = input.filter_bodies(|body| {
                body.is_accepted_by_rustc && subjects.contains(&body.get_subject())
            });
            let nll_report = nll.build_drafts(&bodies, &nll_settings, deduplicate);
            reconcile::mark_false_positives(&mut report.found, &nll_report.found);
            report.cutoff = report.cutoff.or(nll_report.cutoff);
        }

        let downgrade = |error| reconcile::downgrade_error(error, &missed_by_nll, input.bodies());
        let from_rules = report.found.into_iter().map(|draft| draft.message);
        let found = sort_messages(from_rules.chain(unmatched.into_iter().map(downgrade)));
        if !found.iter().any(Message::is_error) {
            report.unchecked_bodies.extend_from_slice(&input.compilation.unchecked_if_passing);
        }
        Report {
            found,
            unchecked_bodies: report.unchecked_bodies,
            cutoff: report.cutoff,
            stats: report.stats,
        }
    }

    /// The errors that the rules find, and those of the `rustc_errors` that match none of them.
    fn match_with_rustc<'e>(
        &self,
        input: &Input,
        rustc_errors: &'e [Message],
        settings: &Settings,
    ) -> (Report<DraftMessage>, Vec<&'e Message>) {
        let mut report = self.build_drafts(input, settings, deduplicate);
        let mut unmatched = reconcile::match_errors(&mut report.found, rustc_errors);
        // rustc may report an error that was removed as a duplicate.
        let rerun_settings = Settings { progress: None, stats: false, ..settings.clone() };
        let bodies = input.filter_by_errors(&unmatched);
        let duplicates = self.build_drafts(&bodies, &rerun_settings, |context, errors| {
            retain_labelled(context, errors, &unmatched);
        });
        report.cutoff = report.cutoff.or(duplicates.cutoff);
        reconcile::restore_duplicates(&mut report.found, duplicates.found, &mut unmatched);
        (report, unmatched)
    }

    /// `filter` removes the errors of a body that should get no message. It runs only if there is MIR.
    fn build_drafts(
        &self,
        input: &Input,
        settings @ Settings { limits, proofs, .. }: &Settings,
        filter: impl Fn(&DiagnosticContext, &mut Vec<UnprovedError>) + Sync,
    ) -> Report<DraftMessage> {
        Report::collect(input, settings, &self.verdict_plan, |evaluator, body| {
            let mut facts = body.read_facts()?;
            let (rows, stats) = self.evaluate(evaluator, &facts, settings.stats)?;
            // rustc does not dump its `T: 'r` type tests, so the rules assume them. A proof keeps
            // that assumption only if removing it changes `rows`.
            if facts.assumes_type_tests && !rows.is_empty() {
                facts.assumes_type_tests = false;
                facts.assumes_type_tests = self.evaluate(evaluator, &facts, false)?.0 != rows;
            }

            let drafts = self.visit_errors(&rows, &facts, limits, |tables, mut errors| {
                if let Some(context) = DiagnosticContext::from_facts(&facts) {
                    filter(&context, &mut errors);
                }
                errors.iter().map(|error| tables.build_draft(&facts, error, *proofs)).collect()
            });
            Ok((drafts?, stats))
        })
    }

    fn validate_facts<'a>(&self, facts: &'a dyn Inputs) -> Result<ValidatedFacts<'a>> {
        ValidatedFacts::new(facts, self.verdict_plan.inputs().iter().map(|&id| &self.program[id]))
    }

    /// Whether the rules find no error in `body`.
    pub(super) fn is_accepted(&self, body: &Body, limits: &Limits) -> Result<bool> {
        let mut evaluator = create_evaluator(&self.verdict_plan, limits);
        Ok(self.evaluate(&mut evaluator, &body.read_facts()?, false)?.0.is_empty())
    }

    fn evaluate(
        &self,
        evaluator: &mut Evaluator,
        facts: &dyn Inputs,
        needs_stats: bool,
    ) -> Result<(ErrorRelations, Vec<RuleStats>)> {
        let facts = self.validate_facts(facts)?;
        let mut tables = evaluator.start(&facts)?;
        let mut read = |index: usize| tables.collect_rows(self.error_relations[index]);
        let (loans, moves, subsets, points) = (read(0)?, read(1)?, read(2)?, read(3)?);
        let errors = ErrorRelations { loans, moves, subsets, points };
        Ok((errors, if needs_stats { tables.collect_stats() } else { Vec::new() }))
    }

    /// Calls `visit` with the errors of the `rows` and the tables that prove them, if there are any.
    fn visit_errors<T>(
        &self,
        rows: &ErrorRelations,
        facts: &dyn Inputs,
        limits: &Limits,
        visit: impl FnOnce(&mut BodyTables, Vec<UnprovedError>) -> Result<Vec<T>>,
    ) -> Result<Vec<T>> {
        if rows.is_empty() {
            return Ok(Vec::new());
        }
        let mut causes = MoveCauses::default();
        if !rows.moves.is_empty() {
            // Move causes need no proof, so they use a goal-directed plan, not `complete_plan`.
            let compile = || Plan::new(&self.program, &self.list_roots(&MoveCauses::RELATIONS)?);
            let mut evaluator = create_evaluator(get_plan(&self.move_cause_plan, compile)?, limits);
            let facts = self.validate_facts(facts)?;
            causes = MoveCauses::read(&self.program, &mut evaluator.start(&facts)?)?;
        }
        self.visit_tables(facts, limits, |tables| {
            let errors = tables.list_errors(rows, causes)?;
            visit(tables, errors)
        })
    }

    /// Calls `visit` with tables from `complete_plan`, whose rows can be proved.
    pub(super) fn visit_tables<T>(
        &self,
        facts: &dyn Inputs,
        limits: &Limits,
        visit: impl FnOnce(&mut BodyTables) -> Result<T>,
    ) -> Result<T> {
        let (program, facts) = (&self.program, &self.validate_facts(facts)?);
        let compile = || Plan::complete(program, &self.list_roots(&LIVENESS_RELATIONS)?);
        let mut evaluator = create_evaluator(get_plan(&self.complete_plan, compile)?, limits);
        let edges =
            Facts::read_within(facts, [&program[find_relation(program, "cfg_edge")?]], limits)?;
        let edges = edges.rows("cfg_edge").iter().map(|row| to_names(row)).collect_vec();
        let cfg = PointGraph::new(&edges);
        visit(&mut BodyTables { program, tables: evaluator.start(facts)?, cfg })
    }

    /// The error relations, followed by those with these `names`.
    fn list_roots(&self, names: &[&str]) -> Result<Vec<RelationId>> {
        let named = names.iter().map(|name| find_relation(&self.program, name));
        self.error_relations.iter().copied().map(Ok).chain(named).collect()
    }
}

fn get_plan(cache: &OnceLock<Result<Plan>>, compile: impl Fn() -> Result<Plan>) -> Result<&Plan> {
    cache.get_or_init(compile).as_ref().map_err(Clone::clone)
}

impl fmt::Display for ErrorRow {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}\t{}", self.body, self.relation)?;
        self.values.iter().try_for_each(|value| write!(f, "\t{value}"))
    }
}
