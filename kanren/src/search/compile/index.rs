//! Builds a procedure's [`ClauseIndex`] from what each clause head requires of the arguments.
//! Unlike the WAM's indexing, it also uses type constraints, disequalities, comparisons and repeated
//! variables.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::constraint::{AtomType, Comparison, IntegerRelation};
use crate::search::code::Pattern::{self, *};
use crate::search::code::{
    ArgumentPath, AtomMasks, BitmaskIndex, ClauseIndex, ClauseMask, DelayedGoal, EqualitySwitch,
    HeadInstruction, OrderSwitch, Procedure, Register, SwitchOperand, TermSwitch,
};
use crate::store::{CellKind, FactTable, Tag, Word};

const MAX_HASHED_PATHS: usize = 12;
const MAX_ORDER_SWITCHES: usize = 8;
const MAX_SWITCH_DEPTH: u8 = 2;

/// What a clause requires of the subterm at one path.
#[derive(Clone, Copy, PartialEq)]
enum Requirement {
    Constant(Word),
    Cell(CellKind),
    Type(AtomType),
    NotAtom(Word),
    EqualTo(ArgumentPath),
    DifferentFrom(ArgumentPath),
}
use Requirement::*;

/// Collects the requirements of a clause by symbolic execution of its head.
#[derive(Default)]
struct HeadAnalyzer<'a> {
    constants: &'a [Word],
    arity: Register,
    /// The subterm that each temporary register holds.
    paths: FxHashMap<Register, ArgumentPath>,
    requirements: Vec<(ArgumentPath, Requirement)>,
}

impl HeadAnalyzer<'_> {
    fn analyze_head(&mut self, head: &[HeadInstruction]) -> Vec<(ArgumentPath, Requirement)> {
        self.paths.clear();
        head.iter().for_each(|instruction| self.visit_instruction(instruction));
        std::mem::take(&mut self.requirements)
    }

    fn get_path(&self, register: Register) -> Option<ArgumentPath> {
        let argument = (register < self.arity).then(|| ArgumentPath::new(register));
        argument.or_else(|| self.paths.get(&register).copied())
    }

    fn add_requirement(&mut self, path: Option<ArgumentPath>, requirement: Option<Requirement>) {
        self.requirements.extend(path.zip(requirement));
    }

    fn visit_instruction(&mut self, instruction: &HeadInstruction) {
        use HeadInstruction::*;
        match *instruction {
            GetConstant(register, constant) | GetGroundTerm(register, constant) => {
                self.visit_pattern(self.get_path(register), &UnifyConstant(constant))
            }
            GetValue(left, right) => self.visit_pattern(self.get_path(left), &UnifyValue(right)),
            GetPair(register, kind, targets) => {
                self.visit_cell(self.get_path(register), kind, &targets.map(UnifyVariable));
            }
            GetPairUnifyHead(register, kind, [head, tail]) => {
                let children = [UnifyValue(head), UnifyVariable(tail)];
                self.visit_cell(self.get_path(register), kind, &children);
            }
            GetStructure(register, kind, ref cell) => {
                self.visit_cell(self.get_path(register), kind, cell)
            }
            PostType(atom_type, UnifyValue(register)) => {
                self.add_requirement(self.get_path(register), Some(Type(atom_type)))
            }
            PostDisequality(UnifyValue(left), UnifyValue(right)) => {
                self.add_requirement(self.get_path(left), self.get_path(right).map(DifferentFrom));
            }
            PostDisequality(UnifyValue(register), UnifyConstant(atom))
            | PostDisequality(UnifyConstant(atom), UnifyValue(register)) => {
                let requirement = atom.is_atom().then_some(NotAtom(atom));
                self.add_requirement(self.get_path(register), requirement);
            }
            _ => {}
        }
    }

    /// The comparisons that `head` makes before any other delayed goal, which might raise an error.
    /// Each is a pair of operands, and whether the first must be the lesser. Call it after `analyze_head`.
    fn list_comparisons(
        &self,
        head: &[HeadInstruction],
        goals: &[DelayedGoal],
    ) -> Vec<([SwitchOperand; 2], bool)> {
        let get_operand = |pattern: &Pattern| match *pattern {
            UnifyConstant(constant) => Some(SwitchOperand::Constant(constant)),
            UnifyValue(register) => self.get_path(register).map(SwitchOperand::Subterm),
            _ => None,
        };
        let mut comparisons = Vec::new();
        for instruction in head {
            let HeadInstruction::CallOrDelay(id, operands) = instruction else { continue };
            let (DelayedGoal::Integer(formula, _), [left, right]) =
                (&goals[*id as usize], &operands[..])
            else {
                break;
            };
            comparisons.extend(
                match (formula.relation, get_operand(left).zip(get_operand(right))) {
                    (IntegerRelation::Compare(Comparison::Less), Some((left, right))) => {
                        Some(([left, right], true))
                    }
                    (IntegerRelation::Compare(_), Some((left, right))) => {
                        Some(([right, left], false))
                    }
                    _ => None,
                },
            );
        }
        comparisons
    }

    fn visit_pattern(&mut self, path: Option<ArgumentPath>, pattern: &Pattern) {
        match *pattern {
            UnifyConstant(constant) => {
                self.add_requirement(path, Some(Constant(constant)));
                if constant.is_cell() {
                    let children = [0, 1].map(|child| self.constants[constant.address() + child]);
                    self.visit_cell(path, constant.get_cell_kind(), &children.map(UnifyConstant));
                }
            }
            UnifyValue(other) => self.add_requirement(path, self.get_path(other).map(EqualTo)),
            UnifyVariable(register) => self.paths.extend(path.map(|path| (register, path))),
            UnifyVoid => {}
            UnifyStructure(kind, ref children) => self.visit_cell(path, kind, children),
        }
    }

    fn visit_cell(&mut self, path: Option<ArgumentPath>, kind: CellKind, children: &[Pattern; 2]) {
        let Some(path) = path else { return };
        self.requirements.push((path, Cell(kind)));
        (0..2).for_each(|child| self.visit_pattern(path.to_child(child), &children[child]));
    }
}

/// A hash index covers the paths at which the clauses have the most distinct constants.
pub(super) fn build_index(
    procedure: &Procedure,
    constants: &[Word],
    goals: &[DelayedGoal],
) -> ClauseIndex {
    let heads = procedure.clauses.iter().map(|clause| &clause.head[..]);
    let arity = procedure.arity as Register;
    if heads.len() <= ClauseMask::BITS as usize {
        return ClauseIndex::Bitmask(build_bitmask_index(heads, arity, constants, goals));
    }
    let mut analyzer = HeadAnalyzer { constants, arity, ..HeadAnalyzer::default() };
    let requirements = heads.map(|head| analyzer.analyze_head(head)).collect_vec();
    let as_constant = |&(path, requirement): &(ArgumentPath, Requirement)| {
        if let Constant(value) = requirement { Some((path, value)) } else { None }
    };
    let distinct = requirements.iter().flatten().filter_map(as_constant).unique();
    let counts = distinct.counts_by(|(path, _)| path).into_iter();
    let most_selective = counts.sorted_by_key(|&(path, count)| (!count, path));
    let paths: Box<[_]> = most_selective.take(MAX_HASHED_PATHS).map(|(path, _)| path).collect();
    let values = requirements.iter().cartesian_product(&paths).map(|(clause, path)| {
        let entry = clause.iter().filter_map(as_constant).find(|(other, _)| other == path);
        entry.map_or(Word::UNBOUND, |(_, value)| value)
    });
    ClauseIndex::Hash(FactTable::new(requirements.len(), paths.len(), values.collect()), paths)
}

/// Indexes up to 64 `heads` on the first `arity` registers.
pub(super) fn build_bitmask_index<'c>(
    heads: impl ExactSizeIterator<Item = &'c [HeadInstruction]>,
    arity: Register,
    constants: &[Word],
    goals: &[DelayedGoal],
) -> BitmaskIndex {
    if heads.len() <= 1 {
        return BitmaskIndex { all: heads.len() as ClauseMask, ..BitmaskIndex::default() };
    }
    let mut analyzer = HeadAnalyzer { constants, arity, ..HeadAnalyzer::default() };
    let (mut builder, mut order_switches) = (SwitchBuilder::default(), Vec::<OrderSwitch>::new());
    for (index, head) in heads.enumerate() {
        builder.all |= 1 << index;
        for (path, requirement) in analyzer.analyze_head(head) {
            builder.by_path.entry(path).or_default().push((1 << index, requirement));
        }
        for (operands, is_less) in
            analyzer.list_comparisons(head, goals).into_iter().take(MAX_ORDER_SWITCHES)
        {
            let position = order_switches
                .iter()
                .position(|switch| switch.operands == operands)
                .unwrap_or_else(|| {
                    order_switches.push(OrderSwitch { operands, if_less: !0, otherwise: !0 });
                    order_switches.len() - 1
                });
            let OrderSwitch { if_less, otherwise, .. } = &mut order_switches[position];
            *(if is_less { otherwise } else { if_less }) &= !(1 << index);
        }
    }
    order_switches.truncate(MAX_ORDER_SWITCHES);
    let (all, equality_switches) = (builder.all, builder.build_equality_switches());
    let arguments = builder.by_path.keys().filter(|path| path.depth == 0).sorted();
    let switches =
        arguments.filter_map(|&path| Some((path.argument, builder.build_switch(path, all)?)));
    BitmaskIndex {
        all,
        switches: switches.collect(),
        equality_switches,
        order_switches: order_switches.into(),
    }
}

#[derive(Default)]
struct SwitchBuilder {
    all: ClauseMask,
    by_path: FxHashMap<ArgumentPath, Vec<(ClauseMask, Requirement)>>,
}

impl SwitchBuilder {
    /// The clauses that have no requirement on `path` that `fails`.
    fn filter_clauses(
        &self,
        path: ArgumentPath,
        fails: impl Fn(Requirement) -> bool,
    ) -> ClauseMask {
        let requirements = self.by_path.get(&path).into_iter().flatten();
        let violated = requirements.filter(|(_, requirement)| fails(*requirement));
        violated.fold(self.all, |mask, (clause, _)| mask & !clause)
    }

    /// A switch on `path`, if it can distinguish any two of the `live` clauses.
    fn build_switch(&self, path: ArgumentPath, live: ClauseMask) -> Option<TermSwitch> {
        let requirements = self.by_path.get(&path).filter(|_| live.count_ones() > 1)?;
        let atoms = requirements.iter().filter_map(|(_, requirement)| match *requirement {
            Constant(atom) | NotAtom(atom) => atom.is_atom().then_some(atom),
            _ => None,
        });
        let by_atom = atoms.unique().map(|atom| {
            let mask = self.filter_clauses(path, |requirement| match requirement {
                Constant(constant) => constant != atom,
                NotAtom(other) => other == atom,
                Type(atom_type) => atom.get_atom_type() != Some(atom_type),
                other => matches!(other, Cell(_)),
            });
            (atom, mask)
        });
        let (by_atom, mut by_tag) = (by_atom.collect_vec(), [self.all; 16]);
        for tag in Tag::NONVAR {
            // This word stands for every term with `tag` that is not in `by_atom`.
            let term = Word::new(tag, 0);
            by_tag[tag as usize] = self.filter_clauses(path, |requirement| match requirement {
                Constant(constant) => constant.is_atom(),
                Cell(kind) => !term.has_cell_kind(kind),
                Type(atom_type) => term.get_atom_type() != Some(atom_type),
                _ => false,
            });
        }
        let by_type = [AtomType::Number, AtomType::String, AtomType::Symbol].map(|atom_type| {
            self.filter_clauses(path, |requirement| match requirement {
                Constant(constant) => constant.get_atom_type() != Some(atom_type),
                Type(other) => other != atom_type,
                other => matches!(other, Cell(_)),
            })
        });
        let cell_masks = [Tag::Pair, Tag::Compound].map(|tag| live & by_tag[tag as usize]);
        let [pairs, compounds] =
            cell_masks.map(|mask| if mask.count_ones() > 1 { mask } else { 0 });
        let children = [0, 1].map(|child| {
            let path = path.to_child(child).filter(|path| path.depth <= MAX_SWITCH_DEPTH)?;
            self.build_switch(path, pairs | compounds).map(Box::new)
        });
        let masks = by_atom.iter().map(|(_, mask)| mask).chain(&by_tag).chain(&by_type);
        let is_selective = masks.map(|mask| mask & live).any(|mask| mask != 0 && mask != live);
        (is_selective || children.iter().any(Option::is_some)).then(|| TermSwitch {
            by_atom: AtomMasks::new(&by_atom),
            by_tag,
            by_type,
            children,
        })
    }

    /// One switch for each pair of paths that some clause disunifies.
    fn build_equality_switches(&self) -> Box<[EqualitySwitch]> {
        let pairs = self.by_path.iter().flat_map(|(&path, requirements)| {
            requirements.iter().filter_map(move |&(_, requirement)| match requirement {
                DifferentFrom(other) => Some([path.min(other), path.max(other)]),
                _ => None,
            })
        });
        let switches = pairs.sorted().dedup().map(|paths @ [left, right]| {
            let [if_equal, if_different] = [DifferentFrom, EqualTo].map(|violated| {
                self.filter_clauses(left, |requirement| requirement == violated(right))
                    & self.filter_clauses(right, |requirement| requirement == violated(left))
            });
            EqualitySwitch { paths, if_equal, if_different }
        });
        switches.collect()
    }
}
