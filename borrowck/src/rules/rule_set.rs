//! The built-in rule sets, and users' replacements for them.

use std::convert::Infallible;
use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;
use std::sync::Arc;

use kanren::read::Disk;
use kanren::{Diagnostic, Program, Result, Source};

use super::execution::require_borrow_check;
use super::files::{RuleFiles, get_built_in};
use super::interface::describe_missing_output;
use super::layers::{Layer, remove_layers};

/// A definition of `error`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum RuleSet {
    /// The article's final rules, in which subsets differ from point to point.
    #[default]
    Polonius,
    /// Non-lexical lifetimes, which rustc checks today.
    Nll,
    /// Polonius Alpha, which `rustc -Zpolonius=next` checks.
    Alpha,
    /// A model of the checker before 2018, in which a borrow lasts to the end of a block.
    Lexical,
    /// The article's first version, with no liveness filter.
    Accumulating,
    /// An operational semantics, which rejects only what really misuses a reference. It judges
    /// generated functions, and no facts; see [`RuleSet::load_for_functions`].
    Execution,
    /// A file that replaces `polonius.kr`. It may include the built-in files by name.
    File(PathBuf),
}

impl RuleSet {
    /// The names of the built-in borrow checks.
    pub const NAMES: [&str; 5] = ["polonius", "nll", "alpha", "lexical", "accumulating"];

    /// The standard relations, this rule set, and the layers that derive its inputs from rustc's.
    ///
    /// # Errors
    /// The rule file is unreadable or invalid, or lacks a relation that the other layers read; or
    /// this is [`RuleSet::Execution`].
    pub fn program(&self) -> Result<Program> {
        require_borrow_check(self.load_for_functions()?, self)
    }

    /// As [`RuleSet::program`], but only for a [`Question`](crate::program::Question) about
    /// functions, which also takes [`RuleSet::Execution`].
    ///
    /// # Errors
    /// The rule file is unreadable or invalid, or lacks a relation that the other layers read.
    pub fn load_for_functions(&self) -> Result<Program> {
        let sources = self.read_sources()?;
        load_program(&[&sources[..], &[get_built_in("rustc.kr")]].concat()).map_err(|error| {
            // The error would point into the built-in rules that call what the file lacks.
            let standalone = load_program(&sources).ok();
            let missing =
                standalone.and_then(|own| describe_missing_output(&self.to_string(), &own));
            missing.map_or(error, Into::into)
        })
    }

    /// The standard relations and this rule set, without the rustc inputs and the corrections.
    /// A file that is self-contained is loaded alone, so it may hold rules about anything.
    ///
    /// # Errors
    /// The rule file is unreadable or invalid.
    pub fn open_program(&self) -> Result<Program> {
        let layers = [Layer::RustcInputs, Layer::Corrections];
        let load_layered = || self.program().map(|program| remove_layers(&program, &layers));
        match self {
            RuleSet::File(_) => match load_program(&self.read_sources()?) {
                Ok(own) => require_borrow_check(remove_layers(&own, &[Layer::Corrections]), self),
                Err(error) => load_layered().map_err(|_| error),
            },
            _ => load_layered(),
        }
    }

    fn read_sources(&self) -> Result<Vec<Arc<Source>>> {
        match self {
            RuleSet::File(path) if !path.exists() => {
                let help = format!("give a rule file, or one of {}", RuleSet::NAMES.join(", "));
                Err(Diagnostic::new(format!("there are no rules `{self}`")).help(help).into())
            }
            RuleSet::File(path) => Ok(vec![get_built_in("inputs.kr"), Disk::read(path)?]),
            name => Ok(vec![get_built_in(&format!("{name}.kr"))]),
        }
    }
}

/// A string that names no built-in rule set is a path.
impl FromStr for RuleSet {
    type Err = Infallible;

    fn from_str(name: &str) -> Result<RuleSet, Infallible> {
        Ok(match name {
            "polonius" => RuleSet::Polonius,
            "nll" => RuleSet::Nll,
            "alpha" => RuleSet::Alpha,
            "lexical" => RuleSet::Lexical,
            "accumulating" => RuleSet::Accumulating,
            "execution" => RuleSet::Execution,
            path => RuleSet::File(path.into()),
        })
    }
}

impl fmt::Display for RuleSet {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            RuleSet::Polonius => f.pad("polonius"),
            RuleSet::Nll => f.pad("nll"),
            RuleSet::Alpha => f.pad("alpha"),
            RuleSet::Lexical => f.pad("lexical"),
            RuleSet::Accumulating => f.pad("accumulating"),
            RuleSet::Execution => f.pad("execution"),
            RuleSet::File(path) => path.display().fmt(f),
        }
    }
}

fn load_program(sources: &[Arc<Source>]) -> Result<Program> {
    let mut program = Program::standard();
    program.load_all(sources, &RuleFiles)?;
    Ok(program)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rules::{INPUTS, VARIANCE_INPUTS};

    fn list_reachable_inputs(program: &Program) -> Vec<&str> {
        let reached =
            program.find_reachable(program.lookup("error")).into_iter().map(|id| &program[id]);
        let mut names: Vec<_> =
            reached.filter(|relation| relation.is_input()).map(|input| &*input.name).collect();
        names.sort_unstable();
        names
    }

    #[test]
    fn every_open_rule_set_reads_the_six_inputs_and_only_alpha_reads_more() {
        for name in RuleSet::NAMES {
            let rules: RuleSet = name.parse().unwrap();
            let mut expected = INPUTS.to_vec();
            if rules == RuleSet::Alpha {
                expected.extend(VARIANCE_INPUTS);
            }
            expected.sort_unstable();
            assert_eq!(rules.to_string(), name);
            assert_eq!(list_reachable_inputs(&rules.open_program().unwrap()), expected, "{name}");
        }
    }

    #[test]
    fn a_file_may_include_a_built_in_one() {
        let directory = tempfile::tempdir().unwrap();
        let path = directory.path().join("mine.kr");
        std::fs::write(&path, ".include \"polonius.kr\"\nerror(P) :- cfg_edge(P, P).").unwrap();
        let program = RuleSet::File(path).program().unwrap();
        assert_eq!(program[program.lookup("error").unwrap()].clauses.len(), 2);
        assert!(list_reachable_inputs(&program).contains(&"var_used_at"));
    }
}
