//! Lowers a rule to register form: every argument is a register, each compound term is a builtin
//! literal, and the literals that need the search are one subquery.

use std::sync::Arc;

use indexmap::IndexSet;
use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::catalog::Catalog;
use super::join::{Slot, Subquery};
use crate::error::Result;
use crate::fixpoint::builtin::Builtin;
use crate::fixpoint::store::TableId;
use crate::fixpoint::{BoundVariables, Literal, Rule};
use crate::ir::{Call, Clause, Goal, Query};
use crate::program::Program;
use crate::term::{Term, Token};

/// The ground terms of a plan. An evaluator interns each once.
pub type ConstantSet = IndexSet<Term, FxBuildHasher>;

#[derive(Debug)]
pub enum Predicate {
    Positive(TableId),
    Negative(TableId),
    Builtin(Builtin),
    /// Its slots are the parameters, then the output variables.
    Search(Arc<Subquery>),
}

#[derive(Debug)]
pub struct LoweredLiteral {
    pub predicate: Predicate,
    pub slots: Vec<Slot>,
    /// Its index in the body of the clause, if it stands for one goal.
    pub goal_index: Option<usize>,
}

impl LoweredLiteral {
    pub fn is_positive(&self) -> bool {
        matches!(self.predicate, Predicate::Positive(_))
    }
}

#[derive(Debug, Default)]
pub struct LoweredRule {
    pub table: TableId,
    pub head: Vec<Slot>,
    pub body: Vec<LoweredLiteral>,
    pub slot_count: usize,
    /// Registers, each with the index of its constant.
    pub constants: Vec<(Slot, usize)>,
    /// The registers that the caller fills.
    pub parameters: Vec<Slot>,
}

pub struct RuleLowering<'a> {
    program: &'a Program,
    catalog: &'a Catalog,
    constants: &'a mut ConstantSet,
    output: LoweredRule,
}

impl<'a> RuleLowering<'a> {
    pub fn new(program: &'a Program, catalog: &'a Catalog, constants: &'a mut ConstantSet) -> Self {
        RuleLowering { program, catalog, constants, output: LoweredRule::default() }
    }

    /// Lowers `clause`, if it is safe, with the head table `id` and a parameter for each input.
    pub fn lower(mut self, clause: &Clause, id: TableId, inputs: &[Term]) -> Result<LoweredRule> {
        let mut rule = Rule::from_clause(self.program, clause);
        rule.check_safety(inputs)?;
        (self.output.table, self.output.slot_count) = (id, clause.variables.len());
        for term in inputs {
            let slots = vec![self.allocate_slot(), self.lower_term(term)];
            self.output.parameters.push(slots[0]);
            self.push_literal(Predicate::Builtin(Builtin::Equal), slots);
        }
        let mut goal_indexes = (0..rule.body.len()).collect_vec();
        let subquery =
            rule.has_search().then(|| self.extract_subquery(&mut rule, &mut goal_indexes, inputs));
        let literals = rule.body.into_iter().zip(goal_indexes);
        for (literal, index) in literals.sorted_by_key(|(literal, _)| !literal.reads_table()) {
            let predicate = match literal {
                Literal::Positive(call) => Predicate::Positive(self.get_table(call)),
                Literal::Negative(call) => Predicate::Negative(self.get_table(call)),
                _ => Predicate::Builtin(Builtin::from_literal(literal).expect("it is no search")),
            };
            let slots = literal.terms().map(|term| self.lower_term(term)).collect();
            self.output.body.push(LoweredLiteral { predicate, slots, goal_index: Some(index) });
        }
        if let Some(subquery) = subquery {
            let vars = subquery.parameters.iter().chain(&subquery.query.output_vars);
            let slots = vars.map(|var| var.index()).collect();
            self.push_literal(Predicate::Search(Arc::new(subquery)), slots);
        }
        self.output.head = rule.head.iter().map(|term| self.lower_term(term)).collect();
        Ok(self.output)
    }

    fn get_table(&self, call: &Call) -> TableId {
        self.catalog.find_table(call.relation).expect("a declared relation has a table")
    }

    /// Leaves in `rule` and `goal_indexes` only the literals that are joined as tables. The others
    /// form one query, since they may share variables that never become ground.
    fn extract_subquery(
        &self,
        rule: &mut Rule,
        goal_indexes: &mut Vec<usize>,
        inputs: &[Term],
    ) -> Subquery {
        let (mut has_search, mut has_commit, mut bound) = (false, false, BoundVariables::default());
        let conjuncts = rule.body.iter().copied().zip(0..);
        let (mut joined, mut searched): (Vec<_>, Vec<_>) = conjuncts.partition(|&(literal, _)| {
            has_search |= matches!(literal, Literal::Search(_));
            has_commit |= matches!(literal, Literal::Commit(_));
            let Literal::Positive(call) = literal else { return literal.reads_table() };
            // A positive literal after a searched one is searched too if joining it first would
            // make a product, or move it across a committed choice. A recursive one cannot be.
            let is_product = !bound.0.is_empty() && !literal.vars().any(|var| bound.contains(var));
            let is_joined = self.catalog.is_recursive(self.output.table, self.get_table(call))
                || !(has_commit || has_search && is_product);
            bound.bind(call.arguments.iter().filter(|_| is_joined));
            is_joined
        });
        bound.bind(inputs);
        // A negation that tests what the search binds is searched too: the search must see every
        // goal that can reject an answer before it reports an overflow.
        let search_vars = FxHashSet::from_iter(searched.iter().flat_map(|pair| pair.0.vars()));
        searched.extend(joined.extract_if(.., |(literal, _)| {
            let mut unbound = literal.vars().filter(|&var| !bound.contains(var)).peekable();
            unbound.peek().is_some() && unbound.all(|var| search_vars.contains(&var))
        }));
        (rule.body, *goal_indexes) = joined.into_iter().unzip();
        let goals = searched.into_iter().map(|(_, index)| rule.clause.body[index].clone());
        let body = goals.collect_vec();
        let (vars, used) = (Goal::vars(&body).unique(), BoundVariables::from_terms(rule.terms()));
        let (parameters, mut output_vars) = vars.partition::<Vec<_>, _>(|&var| bound.contains(var));
        output_vars.retain(|&var| used.contains(var));
        let reachable = self.program.find_reachable(Goal::calls(&body).map(|call| call.relation));
        let tables = reachable.iter().filter_map(|&id| Some((id, self.catalog.find_table(id)?)));
        let (variables, span) = (rule.clause.variables.clone(), rule.clause.span.clone());
        let count = output_vars.is_empty().then_some(1);
        let query = Query { output_vars, body, variables, count, span };
        Subquery { program: self.program.clone(), parameters, query, tables: tables.collect() }
    }

    fn push_literal(&mut self, predicate: Predicate, slots: Vec<Slot>) {
        self.output.body.push(LoweredLiteral { predicate, slots, goal_index: None });
    }

    fn allocate_slot(&mut self) -> Slot {
        self.output.slot_count += 1;
        self.output.slot_count - 1
    }

    fn lower_constant(&mut self, term: Term) -> Slot {
        let slot = self.allocate_slot();
        self.output.constants.push((slot, self.constants.insert_full(term).0));
        slot
    }

    fn lower_term(&mut self, term: &Term) -> Slot {
        if term.is_ground() {
            return self.lower_constant(term.clone());
        }
        let mut stack = Vec::new();
        for token in term.as_ref().tokens().rev() {
            let slot = match token {
                Token::Var(var) => var.index(),
                Token::Atom(atom) => self.lower_constant(atom.clone().into()),
                Token::Pair | Token::Compound(..) => {
                    let compound = self.allocate_slot();
                    let arguments = stack.drain(stack.len() - token.arity()..).rev();
                    let slots = arguments.chain([compound]).collect();
                    self.push_literal(Predicate::Builtin(Builtin::Compound(token.clone())), slots);
                    compound
                }
            };
            stack.push(slot);
        }
        stack[0]
    }
}
