//! Random rule sets, in the shapes that the rewrites and the join search look for and in near misses of those.

use std::collections::BTreeSet;
use std::fmt::Write;

use fastrand::Rng;
use itertools::Itertools;

/// Each character is a column: `n` for a node, `k` for a key. The first is the graph.
const INPUTS: [&str; 8] = ["nn", "kn", "kn", "kkn", "kk", "k", "n", "nk"];
const DERIVED: [&str; 10] = ["kn", "kn", "kkn", "kkn", "kkn", "kk", "nn", "n", "k", ""];
const KEYS: u32 = 4;

/// `0` is the head's own relation, `1` the graph, and `?` any with such columns.
const TEMPLATES: [(&str, &str); 29] = [
    ("AP", "?BP ?AP"),
    ("ABP", "0ACP ?CP 0CBP"),
    ("ABP", "0ACP 0CBP !AP"),
    ("AB", "0CB 0AC !C"),
    ("ABP", "0ACP 0CBP"),
    ("ABP", "0CBP 0ACP"),
    ("ABQ", "0ABP 1PQ ?AQ ?BQ"),
    ("BCP", "0ACP ?ABP"),
    ("BCP", "0ACP ?BAP"),
    ("ACQ", "0ACP !CP 1PQ ?AQ"),
    ("AQ", "0AP 1PQ !AQ"),
    ("AP", "0AQ 1PQ ?AQ !AP"),
    ("AQ", "?AQ 1PQ ?AP"),
    ("BP", "?AP ?ABP"),
    ("BP", "0AP ?ABP"),
    ("P", "?PB ?BP"),
    ("AB", "0AC 0CB"),
    ("PQ", "0PR 0RQ"),
    ("AB", "?AC 0CD 0DB"),
    ("AB", "?CD 0CA 0DB"),
    ("AB", "?AC 0CB"),
    ("AB", "?AB ?BC ?CA"),
    ("AC", "?AB ?BC ?CD ?DA !BD"),
    ("ABP", "?AB ?AC ?BC ?CP"),
    ("A", "?AB ?AC ?AD ?B !D"),
    ("AP", "?AB ?BC ?CD ?DP"),
    ("AP", "?AB ?B ?CP ?CD"),
    ("AB", "0AB ?CD 0DC"),
    ("P", "1PQ 1QR ?AR ?AP"),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Argument {
    Variable(char),
    Constant(u32),
    Wildcard,
}

#[derive(Clone, Debug)]
pub struct RandomAtom {
    pub relation: usize,
    pub arguments: Vec<Argument>,
}

#[derive(Clone, Debug)]
pub struct RandomRule {
    pub head: RandomAtom,
    pub positive: Vec<RandomAtom>,
    pub negated: Vec<RandomAtom>,
    pub disequality: Option<[char; 2]>,
    /// The first variable must be less than the second.
    pub comparison: Option<[char; 2]>,
}

pub type RowSet = BTreeSet<Vec<u32>>;

/// Relation `i` is called `r{i}`. A rule uses no higher level, and negates only a lower one.
#[derive(Clone, Debug)]
pub struct Case {
    pub columns: Vec<&'static str>,
    pub levels: Vec<usize>,
    pub rules: Vec<RandomRule>,
    /// The rows of the inputs, which are the first relations.
    pub inputs: Vec<RowSet>,
}

fn get_sort(variable: char) -> char {
    if variable >= 'P' { 'n' } else { 'k' }
}

fn list_variables(atoms: &[RandomAtom]) -> Vec<char> {
    let name = |argument: &Argument| match argument {
        Argument::Variable(name) => Some(*name),
        _ => None,
    };
    atoms.iter().flat_map(|atom| &atom.arguments).filter_map(name).collect()
}

impl Case {
    /// A case whose graph has `node_count` nodes.
    pub fn new(seed: u64, node_count: u32) -> Case {
        let rng = &mut Rng::with_seed(seed);
        let inputs = INPUTS.iter().map(|columns| generate_rows(rng, columns, node_count)).collect();
        let (columns, levels) = (INPUTS.to_vec(), vec![0; INPUTS.len()]);
        let mut case = Case { columns, levels, rules: Vec::new(), inputs };
        for _ in 0..rng.usize(2..7) {
            let columns = rng.choice(DERIVED).unwrap();
            // Pairs of nodes would make a large graph's test slow.
            case.columns.push(if node_count > 20 && columns == "nn" { "kn" } else { columns });
            case.levels.push((case.levels[case.levels.len() - 1] + rng.usize(..4).min(1)).max(1));
        }
        for head in INPUTS.len()..case.columns.len() {
            let own = case.columns[head].chars().zip("ABC".chars());
            let names: String = match case.columns[head] {
                "nn" => "PQ".into(),
                _ => own.map(|(sort, key)| if sort == 'n' { 'P' } else { key }).collect(),
            };
            case.rules.extend(case.instantiate_template(rng, head, &names, &format!("?{names}")));
            for _ in 0..rng.usize(1..5) {
                case.rules.extend((0..30).find_map(|_| case.generate_rule(rng, head, node_count)));
            }
        }
        case
    }

    fn generate_rule(&self, rng: &mut Rng, head: usize, node_count: u32) -> Option<RandomRule> {
        let (names, body) = rng.choice(TEMPLATES)?;
        let mut rule = self.instantiate_template(rng, head, names, body)?;
        for _ in 0..rng.usize(..5).saturating_sub(2) {
            self.mutate_rule(rng, &mut rule, node_count)?;
        }
        let bound = list_variables(&rule.positive);
        let used =
            [list_variables(&rule.negated), list_variables(std::slice::from_ref(&rule.head))]
                .concat();
        let tested = rule.disequality.iter().chain(&rule.comparison).flatten();
        let is_safe = used.iter().chain(tested).all(|var| bound.contains(var));
        (is_safe && !rule.head.arguments.contains(&Argument::Wildcard)).then_some(rule)
    }

    fn instantiate_template(
        &self,
        rng: &mut Rng,
        head: usize,
        names: &str,
        body: &str,
    ) -> Option<RandomRule> {
        let mut atom = |text: &str| {
            let (prefix, names) = text.split_at(1);
            let is_compatible = |&other: &usize| {
                names.chars().map(get_sort).eq(self.columns[other].chars())
                    && match prefix {
                        "0" => other == head,
                        "1" => other == 0,
                        "!" => self.levels[other] < self.levels[head],
                        _ => self.levels[other] <= self.levels[head] && other != head,
                    }
            };
            let candidates = (0..self.columns.len()).filter(is_compatible).collect_vec();
            let relation = rng.choice(&candidates).max(rng.choice(&candidates))?;
            Some(RandomAtom {
                relation: *relation,
                arguments: names.chars().map(Argument::Variable).collect(),
            })
        };
        let (negated, positive): (Vec<_>, Vec<_>) =
            body.split(' ').partition(|atom| atom.starts_with('!'));
        Some(RandomRule {
            head: atom(&format!("0{names}"))?,
            positive: positive.into_iter().map(&mut atom).collect::<Option<_>>()?,
            negated: negated.into_iter().map(&mut atom).collect::<Option<_>>()?,
            disequality: None,
            comparison: None,
        })
    }

    fn mutate_rule(&self, rng: &mut Rng, rule: &mut RandomRule, node_count: u32) -> Option<()> {
        let argument = |rng: &mut Rng, sort: char| match (rng.u8(..8), sort) {
            (0, _) => Argument::Wildcard,
            (1, _) => Argument::Constant(rng.u32(..if sort == 'n' { node_count } else { KEYS })),
            (_, 'n') => Argument::Variable(rng.char('P'..='Q')),
            _ => Argument::Variable(rng.char('A'..='C')),
        };
        let level = self.levels[rule.head.relation];
        match rng.u8(..7) {
            0 => rng.shuffle(&mut rule.positive),
            1 => rule.disequality = rng.choice([['A', 'B'], ['A', 'C'], ['B', 'C'], ['P', 'Q']]),
            4 => rule.comparison = rng.choice([['A', 'B'], ['C', 'A'], ['B', 'D'], ['Q', 'P']]),
            2 | 3 => {
                let relation = rng.usize(..self.levels.partition_point(|&other| other <= level));
                let arguments =
                    self.columns[relation].chars().map(|sort| argument(rng, sort)).collect();
                let negate = self.levels[relation] < level && rng.bool();
                (if negate { &mut rule.negated } else { &mut rule.positive })
                    .push(RandomAtom { relation, arguments });
            }
            _ => {
                let atoms =
                    rule.positive.iter_mut().chain(&mut rule.negated).chain([&mut rule.head]);
                let atom = rng.choice(atoms.collect_vec())?;
                let (column, sort) =
                    rng.choice(self.columns[atom.relation].char_indices().collect_vec())?;
                atom.arguments[column] = argument(rng, sort);
            }
        }
        Some(())
    }

    pub fn format_program(&self) -> String {
        let mut text = String::new();
        for (relation, columns) in self.columns.iter().enumerate() {
            let columns = columns.char_indices().map(|(index, sort)| format!("C{index}: {sort}"));
            writeln!(text, ".decl r{relation}({})", columns.format(", ")).unwrap();
        }
        (0..INPUTS.len()).for_each(|relation| writeln!(text, ".input r{relation}").unwrap());
        let atom = |atom: &RandomAtom| {
            let arguments = atom.arguments.iter().map(|argument| match argument {
                Argument::Variable(name) => name.to_string(),
                Argument::Constant(value) => value.to_string(),
                Argument::Wildcard => "_".into(),
            });
            format!("r{}({})", atom.relation, arguments.format(", "))
        };
        for (number, rule) in self.rules.iter().enumerate() {
            let negated = rule.negated.iter().map(|negated| format!("!{}", atom(negated)));
            let disequality = rule.disequality.map(|[left, right]| format!("{left} != {right}"));
            let comparison = rule.comparison.map(|[left, right]| format!("{left} < {right}"));
            let tests = disequality.into_iter().chain(comparison);
            let body = rule.positive.iter().map(atom).chain(negated).chain(tests).join(", ");
            writeln!(text, "/// rule{number}: random.\n{} :- {body}.", atom(&rule.head)).unwrap();
        }
        text
    }
}

/// A graph is mostly one chain. Other relations have single nodes, and occasionally long ranges.
fn generate_rows(rng: &mut Rng, columns: &str, node_count: u32) -> RowSet {
    let mut rows = RowSet::new();
    if columns == "nn" {
        rows.extend(
            (1..node_count).filter(|_| rng.u32(..node_count) > 0).map(|node| vec![node - 1, node]),
        );
    }
    for _ in 0..rng.usize(..=2 + 2 * columns.len()) {
        let generate_value = |sort| rng.u32(..if sort == 'n' { node_count } else { KEYS });
        let mut row: Vec<u32> = columns.chars().map(generate_value).collect();
        rows.insert(row.clone());
        if let Some(column) = columns.find('n').filter(|_| columns != "nn" && rng.bool()) {
            for node in row[column] / 2..rng.u32(node_count / 2..=node_count) {
                row[column] = node;
                rows.insert(row.clone());
            }
        }
    }
    rows
}
