//! A pretty printer for goals, clauses and relations in `.kr` syntax.
//!
//! As with a group in Wadler's "A prettier printer", a compound goal stays on one line if it fits,
//! and otherwise all its own breaks become newlines. Here there is no intermediate document type.

use std::fmt::{self, Formatter};

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::kr::TermStyle;
use super::names::VariableNames;
use crate::ir::{
    Call, Clause, CommitMode, Definition, Goal, IntegerGoal, NestedGoal, RelationId,
    nest_arithmetic,
};
use crate::program::Program;
use crate::term::{Name, Term};

const MAX_WIDTH: usize = 100;

/// Prints the relations of `program`, each under its name in `renamed` if it has one.
pub(super) struct RelationPrinter<'a> {
    pub program: &'a Program,
    pub renamed: FxHashMap<RelationId, Name>,
}

impl RelationPrinter<'_> {
    pub fn new(program: &Program) -> RelationPrinter<'_> {
        RelationPrinter { program, renamed: FxHashMap::default() }
    }

    fn get_name(&self, id: RelationId) -> &str {
        self.renamed.get(&id).unwrap_or(&self.program[id].name)
    }

    pub fn write_relation(&self, id: RelationId, f: &mut Formatter) -> fmt::Result {
        let (relation, name) = (&self.program[id], self.get_name(id));
        let first_doc = relation.clauses.front().and_then(|clause| clause.doc.as_ref());
        if relation.doc.as_ref() != first_doc || relation.declaration().is_some() {
            write_doc_comment(relation.doc.as_deref().unwrap_or_default(), f)?;
        }
        match &relation.definition {
            Definition::Declared(declaration) => {
                let columns = declaration.columns.iter();
                let mut columns = columns.map(|column| format!("{}: {}", column.name, column.sort));
                writeln!(f, ".decl {name}({})", columns.join(", "))?;
                let directives =
                    [(declaration.is_input, "input"), (declaration.is_output, "output")];
                for (_, directive) in directives.iter().filter(|(is_set, _)| *is_set) {
                    writeln!(f, ".{directive} {name}")?;
                }
            }
            Definition::Function(_) => writeln!(f, "// {name} is a Rust function.")?,
            Definition::Undefined => writeln!(f, "// {name} is not defined.")?,
            Definition::Searched if relation.is_tabled => writeln!(f, ".table {name}")?,
            Definition::Searched => {}
        }
        relation.clauses.iter().try_for_each(|clause| {
            let doc = clause.doc.as_deref().unwrap_or_default();
            match &clause.name {
                Some(rule) => write_doc_comment(format!("{rule}: {doc}").trim_end(), f)?,
                None => write_doc_comment(doc, f)?,
            }
            writeln!(f, "{}", self.format_clause(id, clause))
        })
    }

    pub fn format_clause(&self, id: RelationId, clause: &Clause) -> String {
        let printer =
            ClausePrinter { relations: self, variables: VariableNames::from_clause(clause) };
        let head = printer.get_style().format_call(self.get_name(id), &clause.head).to_string();
        if clause.body.is_empty() {
            return head + ".";
        }
        let flat = format!("{head} :- {}.", printer.format_body(&clause.body, None));
        if flat.len() <= MAX_WIDTH {
            return flat;
        }
        format!("{head} :-\n    {}.", printer.format_body(&clause.body, Some(4)))
    }
}

fn write_doc_comment(text: &str, f: &mut Formatter) -> fmt::Result {
    text.lines().try_for_each(|line| writeln!(f, "{}", format!("/// {line}").trim_end()))
}

/// The column at which a text and its continuation lines start, or `None` for the flat layout.
type Indent = Option<usize>;

/// Prints the goals of one clause.
pub(super) struct ClausePrinter<'a> {
    pub relations: &'a RelationPrinter<'a>,
    pub variables: VariableNames,
}

impl ClausePrinter<'_> {
    fn get_style(&self) -> TermStyle<'_> {
        TermStyle { names: &self.variables.names, ..TermStyle::DEFAULT }
    }

    /// Formats `goals` that are already delimited, so that a disjunction needs no parentheses.
    fn format_body(&self, goals: &[Goal], indent: Indent) -> String {
        match goals {
            [Goal::Or(branches)] if branches.len() > 1 && indent.is_none() => {
                branches.iter().map(|branch| self.format_conjunction(branch, None)).join(" ; ")
            }
            _ => self.format_conjunction(goals, indent),
        }
    }

    fn format_conjunction(&self, goals: &[Goal], indent: Indent) -> String {
        if goals.is_empty() {
            return "true".into();
        }
        format_group(indent, |indent| {
            let separator = format!(",{}", format_break(indent));
            let goals = nest_arithmetic(goals, |var| self.variables.is_temporary(var));
            let mut goals = goals.into_iter().map(|goal| match goal {
                NestedGoal::Integer(IntegerGoal { formula, operands, .. }) => formula
                    .format(|index| self.get_style().format_term(operands[index]).to_string()),
                NestedGoal::Other(goal) => self.format_goal(goal, indent),
            });
            goals.join(&separator)
        })
    }

    pub fn format_goal(&self, goal: &Goal, indent: Indent) -> String {
        let style = self.get_style();
        let format_infix = |name, left: &Term, right: &Term| {
            format!("{} {name} {}", style.format_term(left), style.format_term(right))
        };
        let format = |indent| match goal {
            Goal::Unify(left, right) => format_infix("==", left, right),
            Goal::Disunify(left, right) => format_infix("=/=", left, right),
            Goal::Constraint(kind, terms, _) => {
                style.format_builtin(kind.get_name(), terms).to_string()
            }
            Goal::Arithmetic(kind, terms, _) => {
                style.format_builtin(kind.get_symbol(), terms).to_string()
            }
            Goal::Call(call) => self.format_call(call),
            Goal::Not(call) => format!("!{}", self.format_call(call)),
            Goal::Fresh(goals) => self.format_fresh(goal, goals, indent),
            Goal::Or(branches) if branches.is_empty() => "false".into(),
            Goal::Or(branches) => self.format_disjunction(branches, indent),
            Goal::Commit(_, arms) if arms.is_empty() => "false".into(),
            Goal::Commit(mode, arms) => self.format_commit(*mode, arms, indent),
        };
        format_group(indent, format)
    }

    fn format_call(&self, call: &Call) -> String {
        let name = self.relations.get_name(call.relation);
        self.get_style().format_call(name, &call.arguments).to_string()
    }

    fn format_fresh(&self, block: &Goal, goals: &[Goal], indent: Indent) -> String {
        let names = self.variables.list_declared(block).join(" ");
        let body = self.format_body(goals, nest_indent(indent, 4));
        format_block(&format!("fresh ({names})"), &body, indent)
    }

    fn format_disjunction(&self, branches: &[Vec<Goal>], indent: Indent) -> String {
        let (inner, separator) = (nest_indent(indent, 2), format!("{}; ", format_break(indent)));
        let text =
            branches.iter().map(|goals| self.format_conjunction(goals, inner)).join(&separator);
        match indent {
            None => format!("({text})"),
            Some(_) => format!("( {text}{})", format_break(indent)),
        }
    }

    fn format_commit(
        &self,
        mode: CommitMode,
        arms: &[(Vec<Goal>, Vec<Goal>)],
        indent: Indent,
    ) -> String {
        let inner = nest_indent(indent, 4);
        let format = |goals| self.format_conjunction(goals, inner);
        let mut arms = arms.iter().map(|(test, rest)| match rest.is_empty() {
            true => format(test),
            false => format!("{} ->{}{}", format(test), format_break(inner), format(rest)),
        });
        let arms = arms.join(&format!("{}; ", format_break(nest_indent(indent, 2))));
        format_block(if mode == CommitMode::SoftCut { "conda" } else { "condu" }, &arms, indent)
    }
}

fn format_block(header: &str, body: &str, indent: Indent) -> String {
    format!("{header} {{{}{body}{}}}", format_break(nest_indent(indent, 4)), format_break(indent))
}

/// The flat layout if it fits, and otherwise the broken one.
fn format_group(indent: Indent, format: impl Fn(Indent) -> String) -> String {
    match (format(None), indent) {
        (flat, Some(column)) if column + flat.len() >= MAX_WIDTH => format(indent),
        (flat, _) => flat,
    }
}

/// A space in the flat layout, and otherwise a newline and its indentation.
fn format_break(indent: Indent) -> String {
    indent.map_or_else(|| " ".into(), |column| format!("\n{:column$}", ""))
}

fn nest_indent(indent: Indent, amount: usize) -> Indent {
    indent.map(|column| column + amount)
}
