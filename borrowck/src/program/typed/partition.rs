//! The enumeration of the minimal functions of one size, by one incremental solver.
//!
//! Each model is checked forward and then blocked. A *shape* is a function without its types, and
//! only the simplest typing of each shape is reported. If a model has a reduction with its code,
//! the clause blocks every shape that has the same reduction.

use std::hash::BuildHasher;
use std::sync::Arc;

use itertools::{Itertools, chain};
use kanren::Result;
use kanren::backward::Shard;
use kanren::backward::circuit::{CircuitSolver, Formula, Grounder, Literal, Outcome};
use kanren::backward::pipeline::SharedBudget;
use kanren::ir::RelationId;
use rustc_hash::FxBuildHasher;

use super::checker::{Codes, TypedChecker};
use super::choice::FactConditions;
use super::confirm::{build_witness, confirm_model, is_irreducible};
use super::encoding::{FunctionClass, SymbolicFunction};
use super::execution::{ExecutionSide, encode_main_path, encode_path, encode_slots};
use super::generalize::{Generalizer, Model};
use super::node::NodeShape;
use crate::program::theory::ProgramTheory;
use crate::program::{Code, Witness};
use crate::rules::ExecutionBounds;
use crate::typed::{Instance, Shape, Vocabulary};

/// The weight of `&i32`. Functions with no greater type come first, except among differences.
const SIMPLE_WEIGHT: usize = 3;

/// A temporary, an elided lifetime and a missing `mut` are generated only for the errors that need them.
pub(super) const TEMPORARY_CODE: &str = "E0716";
const ELISION_CODE: &str = "E0621";
const MISSING_MUT_CODES: [&str; 3] = ["E0384", "E0594", "E0596"];

fn is_any_of(code: Option<Code>, names: &[&str]) -> bool {
    code.is_some_and(|code| names.contains(&code.name()))
}

/// What every partition of one search shares.
pub(super) struct SearchContext {
    pub theory: Arc<ProgramTheory>,
    pub vocabularies: Vec<Vocabulary>,
    pub grounder: Grounder,
    /// It has a row for each code of a witness, or no column if the code does not matter.
    pub goal: RelationId,
    /// The relation of `rules/typed/grammar.kr`.
    pub well_formed: RelationId,
    pub budget: Arc<SharedBudget>,
    pub shard: Shard,
    pub is_difference: bool,
    pub execution: Option<(ExecutionSide, ExecutionBounds)>,
}

pub(super) struct Partition {
    solver: CircuitSolver,
    function: SymbolicFunction,
    checker: TypedChecker,
    /// For each code, a literal that implies that the function is a witness of it.
    goals: Vec<(Option<Code>, Literal)>,
    /// For each node and each weight in ascending order, a literal that forbids greater weights.
    weight_limits: Vec<Vec<(usize, Literal)>>,
    /// The assumptions of each remaining phase of the search, last first.
    phases: Vec<Vec<Literal>>,
}

/// A minimal function, and what identifies it among those of other partitions.
pub(super) type Finding = ((Shape, Codes), Witness);

impl Partition {
    pub fn new(context: &SearchContext, class: FunctionClass) -> Result<Partition> {
        let SearchContext {
            theory,
            vocabularies,
            grounder,
            goal,
            well_formed,
            budget,
            shard,
            is_difference,
            execution,
        } = context;
        let vocabulary = &vocabularies[class.vocabulary];
        let mut formula = Formula::new(Arc::clone(budget));
        let mut facts = FactConditions::new(&formula);
        let function = SymbolicFunction::new(&mut formula, &mut facts, vocabulary, class);
        if let Some((side, bounds)) = execution {
            let max_back_edges = class.limit_back_edges(bounds.back_edge_limit);
            encode_slots(&function, &mut facts, vocabulary);
            match side {
                ExecutionSide::Rejecting => {
                    encode_path(&function, max_back_edges, &mut formula, &mut facts)
                }
                ExecutionSide::Accepting => encode_main_path(&function, max_back_edges, &mut facts),
            }
        }
        let (circuit, inputs) =
            facts.build_circuit(grounder, &theory.inputs, &mut formula, budget.limits())?;
        let witnesses = circuit
            .iter_output_rows(*goal)
            .map(|(row, wire)| (row.first().and_then(Code::from_term), wire));
        let (codes, wires): (Codes, Vec<_>) = witnesses
            .filter(|&(code, _)| !class.has_temporary || is_any_of(code, &[TEMPORARY_CODE]))
            .unzip();
        let well_formed = circuit.iter_output_rows(*well_formed).map(|(_, wire)| wire);
        let (mut solver, mut literals) = CircuitSolver::new(
            formula,
            &circuit,
            &inputs,
            &chain(wires, well_formed).collect_vec(),
        );
        let formula = &mut solver.formula;
        formula.add_clause(literals.split_off(codes.len()));
        formula.add_clause(literals.iter().copied());
        let goals = codes.into_iter().zip(literals).collect_vec();
        let select_goals = |names: &[&str]| {
            goals.iter().filter(|goal| is_any_of(goal.0, names)).map(|goal| goal.1).collect_vec()
        };
        function.nodes.iter().for_each(|node| {
            formula.add_implication([node.omits_mut], select_goals(&MISSING_MUT_CODES))
        });
        formula.add_implication([function.has_elision], select_goals(&[ELISION_CODE]));
        match function.nodes.last() {
            Some(last) => formula.add_clause(
                last.form
                    .iter()
                    .filter(|(form, _)| shard.owns_partition(FxBuildHasher.hash_one(form) >> 32))
                    .map(|own| own.1),
            ),
            None => formula.add_clause(shard.owns_partition(0).then(|| formula.get_true())),
        }
        let weights = vocabulary
            .instances
            .iter()
            .map(|instance| instance.weight)
            .sorted()
            .dedup()
            .collect_vec();
        let weight_limits = function.nodes.iter().map(|node| {
            let weight =
                node.instance.project(formula, |&index| vocabulary.instances[index].weight);
            weights
                .iter()
                .map(|&limit| (limit, !weight.test(formula, |&own| own > limit)))
                .collect()
        });
        let (weight_limits, checker) =
            (weight_limits.collect(), TypedChecker::new(Arc::clone(theory), budget.limits()));
        // A function of the previous vocabulary is left to its partition, but can be a simpler typing.
        let previous = class.vocabulary.checked_sub(1).map(|index| &vocabularies[index]);
        let is_new = previous.map(|previous| {
            let is_new_type = |ty: &usize| !previous.types.contains(&vocabulary.types[*ty]);
            let has_new_type =
                |own: &Instance| chain([&own.output], &own.inputs).flatten().any(is_new_type);
            let literals = function.nodes.iter().map(|node| {
                node.instance
                    .test(&mut solver.formula, |&index| has_new_type(&vocabulary.instances[index]))
            });
            let literals = literals.collect_vec();
            solver.formula.define_or(&literals)
        });
        let mut partition = Partition {
            solver,
            function,
            checker,
            goals,
            weight_limits,
            phases: vec![Vec::from_iter(is_new)],
        };
        if previous.is_none() && !is_difference {
            let limits = (0..partition.weight_limits.len())
                .filter_map(|index| partition.find_weight_limit(index, SIMPLE_WEIGHT));
            partition.phases.push(limits.collect());
        }
        Ok(partition)
    }

    pub fn is_finished(&self) -> bool {
        self.phases.is_empty()
    }

    pub fn count_work(&self) -> u64 {
        self.solver.formula.count_work()
    }

    /// Continues the search for about `work`, or until it has `max_count` results.
    pub fn advance(
        &mut self,
        vocabulary: &Vocabulary,
        work: u64,
        max_count: usize,
        findings: &mut Vec<Finding>,
    ) -> Result<()> {
        let max_work = self.count_work() + work;
        while findings.len() < max_count
            && let Some(assumptions) = self.phases.last()
        {
            match self.solver.solve(assumptions, max_work)? {
                Outcome::Model => findings.extend(self.check_model(self.read_model(), vocabulary)?),
                Outcome::NoModel => _ = self.phases.pop(),
                Outcome::Suspended => break,
            }
        }
        Ok(())
    }

    /// The literal under which the node at `index` has no type of more than `max_weight`.
    fn find_weight_limit(&self, index: usize, max_weight: usize) -> Option<Literal> {
        self.weight_limits[index]
            .iter()
            .rfind(|&&(weight, _)| weight <= max_weight)
            .map(|&(_, literal)| literal)
    }

    fn read_model(&self) -> Model {
        let formula = &self.solver.formula;
        Model {
            draft: self.function.read(formula),
            shapes: self.function.nodes.iter().map(|node| node.read_shape(formula)).collect(),
            types: self.function.read_types(formula),
            codes: self
                .goals
                .iter()
                .filter(|goal| formula.is_true(goal.1))
                .map(|goal| goal.0)
                .collect(),
        }
    }

    /// Excludes the witnesses of `codes` in which all of `literals` hold.
    fn block_models(&mut self, literals: &[Literal], codes: &Codes) {
        for &(_, goal) in
            self.goals.iter().filter(|goal| self.goals.len() == 1 || codes.contains(&goal.0))
        {
            self.solver.formula.add_implication(literals.iter().copied(), [!goal]);
        }
    }

    /// Blocks `model`, and returns its function if that is minimal.
    fn check_model(
        &mut self,
        mut model: Model,
        vocabulary: &Vocabulary,
    ) -> Result<Option<Finding>> {
        let shape = model.shapes.iter().flat_map(NodeShape::iter_literals).collect_vec();
        let Some((mut function, mut codes)) = confirm_model(&model, vocabulary, &mut self.checker)?
        else {
            self.block_models(&[shape, model.types].concat(), &model.codes);
            return Ok(None);
        };
        let mut generalizer =
            Generalizer { nodes: &self.function.nodes, checker: &mut self.checker, model: &model };
        let reducible = generalizer.find_reducible_shapes(&function, &codes)?;
        reducible.iter().for_each(|(literals, codes)| self.block_models(literals, codes));
        let mut is_minimal =
            reducible.is_empty() && is_irreducible(&function, &codes, &mut self.checker)?;
        if is_minimal
            && self.simplify_types(&mut model, &shape, vocabulary)?
            && let Some(simpler) = confirm_model(&model, vocabulary, &mut self.checker)?
        {
            (function, codes) = simpler;
            is_minimal = is_irreducible(&function, &codes, &mut self.checker)?;
        }
        self.block_models(&shape, &[&codes[..], &model.codes].concat());
        let witness = is_minimal.then(|| build_witness(function, &mut self.checker)).transpose()?;
        Ok(witness.map(|witness| ((model.draft.to_shape(vocabulary), codes), witness)))
    }

    /// Lowers the weight of each node of `model` in turn, as far as its shape and its codes allow.
    /// Returns whether any changed.
    fn simplify_types(
        &mut self,
        model: &mut Model,
        shape: &[Literal],
        vocabulary: &Vocabulary,
    ) -> Result<bool> {
        let goals =
            self.goals.iter().filter(|goal| model.codes.contains(&goal.0)).map(|goal| goal.1);
        let (mut assumptions, mut has_changed) =
            (chain(shape.iter().copied(), goals).collect_vec(), false);
        for index in 0..model.draft.nodes.len() {
            let weight = vocabulary.instances[model.draft.nodes[index].instance].weight;
            for (lower, limit) in
                self.weight_limits[index].clone().into_iter().filter(|&(lower, _)| lower <= weight)
            {
                assumptions.push(limit);
                if lower == weight {
                    break;
                }
                if self.solver.solve(&assumptions, u64::MAX)? == Outcome::Model {
                    (*model, has_changed) = (self.read_model(), true);
                    break;
                }
                assumptions.pop();
            }
        }
        Ok(has_changed)
    }
}
