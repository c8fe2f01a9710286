//! From the rows of the error relations to errors and their proofs.

use std::collections::{BTreeMap, HashMap};

use itertools::Itertools;
use kanren::fixpoint::Tables;
use kanren::proof::{self, Proof};
use kanren::{Diagnostic, Name, Program, Result, Term};
use rustc_hash::FxHashSet;

use super::cfg::PointGraph;
use super::proof_reader::{ProofReader, to_name, to_names};
use crate::diagnostics::{
    BorrowError, DraftMessage, InvalidatedLoan, MoveError, RegionError, Subset, UnprovedError,
    build_diagnostic, format_proof,
};
use crate::rules::find_relation;
use crate::rustc::BodyFacts;

/// The relations whose proofs explain why a loan is live, in order of preference. The shortest proof
/// of `errors` often ends in a destructor on an unwind path instead.
pub const LIVENESS_RELATIONS: [&str; 2] = ["kept_for_caller", "kept_for_use"];

/// The tables of one body, in which every relation can be read and proved.
pub struct BodyTables<'a> {
    pub program: &'a Program,
    pub tables: Tables<'a>,
    pub cfg: PointGraph,
}

/// The rows of `errors`, `move_errors`, `subset_errors` and `error`.
#[derive(PartialEq)]
pub struct ErrorRelations {
    pub loans: Vec<Vec<Term>>,
    pub moves: Vec<Vec<Term>>,
    pub subsets: Vec<Vec<Term>>,
    pub points: Vec<Vec<Term>>,
}

/// Why the move paths in `move_errors` are uninitialized.
#[derive(Default)]
pub struct MoveCauses {
    /// The variable of each path.
    variables: BTreeMap<Name, Name>,
    /// For a path and the point of an access, the points of the moves that reach it.
    moves: HashMap<[Name; 2], Vec<Name>>,
    /// The paths that may never have been initialized, each with the point of an access.
    unassigned: FxHashSet<[Name; 2]>,
}

impl BodyTables<'_> {
    /// The errors of each kind come in the order in which rustc would find them.
    pub fn list_errors<'e>(
        &mut self,
        rows: &'e ErrorRelations,
        mut causes: MoveCauses,
    ) -> Result<Vec<UnprovedError<'e>>> {
        let borrows = self.read_rows("borrow_region")?.into_iter();
        let borrows: BTreeMap<_, _> = borrows.map(|[_, loan, point]| (loan, point)).collect();
        let get_index = |point: &Term| self.cfg.get_index(&to_name(point));
        // rustc numbers a move path before its children.
        let by_point = |row: &&Vec<Term>| (get_index(&row[1]), get_numeric_key(&row[0]));
        let mut errors = Vec::new();
        let mut push = |error, row: &'e [Term]| errors.push(UnprovedError { error, row });
        for row in rows.loans.iter().sorted_by_cached_key(by_point) {
            let [loan, access] = to_names(row);
            let borrow = borrows.get(&loan).cloned();
            let loan = InvalidatedLoan { loan, borrow, access, ..InvalidatedLoan::default() };
            push(BorrowError::Loan(loan), row);
        }
        let mut seen = FxHashSet::default();
        for row in rows.moves.iter().sorted_by_cached_key(by_point) {
            if seen.insert((causes.variables.get(&to_name(&row[0])).cloned(), &row[1])) {
                push(BorrowError::Move(causes.build_error(to_names(row), &self.cfg)), row);
            }
        }
        // Like rustc, take only the first region that each region fails to outlive.
        let subsets = rows.subsets.iter().sorted_by_cached_key(|row| {
            (get_numeric_key(&row[0]), get_numeric_key(&row[1]), get_index(&row[2]))
        });
        for row in subsets.unique_by(|row| to_name(&row[0])) {
            let [longer, shorter, point] = to_names(row);
            let required = Subset { longer, shorter, point };
            push(BorrowError::Region(RegionError { required, constraint_path: Vec::new() }), row);
        }
        let loan_points: FxHashSet<Name> = rows.loans.iter().map(|row| to_name(&row[1])).collect();
        let others = rows.points.iter().filter(|row| !loan_points.contains(&to_name(&row[0])));
        for row in others.sorted_by_key(|row| get_index(&row[0])) {
            push(BorrowError::Other(to_name(&row[0])), row);
        }
        Ok(errors)
    }

    /// Completes an error with the constraint path and the cause of liveness from its proof.
    pub fn explain(&mut self, unproved: &UnprovedError) -> Result<BorrowError> {
        let (program, mut error) = (self.program, unproved.error.clone());
        match &mut error {
            BorrowError::Loan(error) => {
                let reader = ProofReader { program, proof: self.prove_liveness(unproved)? };
                let issued =
                    reader.find_rows("borrow_region").find(|[_, loan, _]| *loan == error.loan);
                if let Some([region, _, borrow]) = issued {
                    error.constraint_path = reader.find_constraint_path(region);
                    error.is_from_earlier_iteration = borrow != error.access
                        && !self.cfg.has_forward_path(&borrow, &error.access);
                    error.borrow = Some(borrow);
                }
                error.liveness_cause = reader.find_liveness_cause();
            }
            BorrowError::Region(error) => {
                let reader = ProofReader { program, proof: self.prove(unproved)? };
                error.constraint_path = reader.find_constraint_path(error.required.longer.clone());
            }
            BorrowError::Move(_) | BorrowError::Other(_) => {}
        }
        Ok(error)
    }

    pub fn build_draft(
        &mut self,
        facts: &BodyFacts,
        error: &UnprovedError,
        needs_proof: bool,
    ) -> Result<DraftMessage> {
        let mut draft = build_diagnostic(facts, &self.explain(error)?);
        if needs_proof {
            let (proof, types) = (self.prove(error)?, self.read_rows("use_of_var_derefs_origin")?);
            draft.message.proof = Some(format_proof(&proof, self.program, facts, &types));
        }
        Ok(draft)
    }

    /// A shortest proof of the error's row.
    pub fn prove(&mut self, UnprovedError { error, row }: &UnprovedError) -> Result<Proof> {
        let name = match error {
            BorrowError::Loan(_) => "errors",
            BorrowError::Move(_) => "move_errors",
            BorrowError::Region(_) => "subset_errors",
            BorrowError::Other(_) => "error",
        };
        let describe = || format!("`{name}({})` holds, but has no proof", row.iter().join(", "));
        self.find_proof(name, row)?.ok_or_else(|| Diagnostic::new(describe()).into())
    }

    fn prove_liveness(&mut self, unproved: &UnprovedError) -> Result<Proof> {
        let mut proofs = LIVENESS_RELATIONS.iter().map(|name| self.find_proof(name, unproved.row));
        proofs.find_map(Result::transpose).unwrap_or_else(|| self.prove(unproved))
    }

    fn find_proof(&mut self, name: &str, row: &[Term]) -> Result<Option<Proof>> {
        proof::why(&mut self.tables, find_relation(self.program, name)?, row)
    }

    pub fn read_rows<const N: usize>(&mut self, name: &str) -> Result<Vec<[Name; N]>> {
        read_rows(self.program, &mut self.tables, name)
    }
}

impl ErrorRelations {
    pub fn is_empty(&self) -> bool {
        [&self.loans, &self.moves, &self.subsets, &self.points].iter().all(|rows| rows.is_empty())
    }
}

impl MoveCauses {
    pub const RELATIONS: [&str; 3] = ["path_begins_with_var", "moved_before", "unassigned_before"];

    pub fn read(program: &Program, tables: &mut Tables) -> Result<MoveCauses> {
        let [variables, moves, unassigned] = MoveCauses::RELATIONS;
        let variables = read_rows::<2>(program, tables, variables)?.into_iter();
        let moves = read_rows(program, tables, moves)?.into_iter();
        Ok(MoveCauses {
            variables: variables.map(Into::into).collect(),
            moves: moves.map(|[path, access, point]| ([path, access], point)).into_group_map(),
            unassigned: FxHashSet::from_iter(read_rows(program, tables, unassigned)?),
        })
    }

    /// Like rustc, it blames moves across a back edge only if there is no other cause.
    fn build_error(&mut self, row: [Name; 2], cfg: &PointGraph) -> MoveError {
        let [path, access] = row.clone();
        let mut points = self.moves.remove(&row).unwrap_or_default();
        points.sort_by_key(|point| cfg.get_index(point));
        let (forward, backward): (Vec<_>, _) =
            points.into_iter().partition(|point| cfg.has_forward_path(point, &access));
        let is_from_earlier_iteration = forward.is_empty() && !self.unassigned.contains(&row);
        let moves = if is_from_earlier_iteration { backward } else { forward };
        let variable = self.variables.get(&path).cloned();
        MoveError { path, variable, access, moves, is_from_earlier_iteration }
    }
}

fn read_rows<const N: usize>(
    program: &Program,
    tables: &mut Tables,
    name: &str,
) -> Result<Vec<[Name; N]>> {
    Ok(tables
        .collect_rows(find_relation(program, name)?)?
        .into_iter()
        .map(|row| to_names(&row))
        .collect())
}

/// Orders `bw9` before `bw10`.
fn get_numeric_key(value: &Term) -> (usize, Name) {
    let name = to_name(value);
    (name.len(), name)
}
