//! `:list` and `:doc`.

use std::io::Write;

use anyhow::Result;
use itertools::Itertools;
use kanren::ir::{Clause, Definition, Relation, RelationId};
use kanren::{Program, format_count};

use super::keywords::KEYWORDS;
use super::state::Repl;
use crate::output::{BOLD, DIM, note};
use crate::render::highlight::highlight_code;

const MAX_TERMINAL_CLAUSES: usize = 200;
const MAX_LINE_WIDTH: usize = 100;

/// What a name refers to.
enum Referent<'a> {
    Relation(RelationId),
    Rule(RelationId, &'a Clause),
    /// A Scheme definition that has no clauses, such as one that takes goals.
    Scheme(&'a Relation),
}

fn resolve_name<'a>(program: &'a Program, name: &str) -> kanren::Result<Referent<'a>> {
    let find_rule = |id: RelationId| {
        let clause = program[id].clauses.iter().find(|rule| rule.name.as_deref() == Some(name))?;
        Some(Referent::Rule(id, clause))
    };
    let relation = program.lookup(name).filter(|&id| is_defined(&program[id]));
    let scheme = program.find_unprintable().map(|id| &program[id]).find(|item| item.name == name);
    let item = relation.map(Referent::Relation).or(scheme.map(Referent::Scheme));
    let item = item.or_else(|| program.in_scope().sorted().rev().find_map(find_rule));
    item.ok_or_else(|| program.describe_unknown_relation(name).into())
}

pub fn is_defined(relation: &Relation) -> bool {
    !matches!(relation.definition, Definition::Undefined)
}

pub fn list_definitions(repl: &mut Repl, name: &str) -> Result<()> {
    if let Some(prefix) = name.strip_suffix('*') {
        return list_relations(repl, prefix, 0);
    }
    if name.is_empty() {
        list_relations(repl, "", repl.context.session.base().ids().len())?;
        note!("`:list *` also shows the built-in relations, and `:list app*` those with a prefix");
        return Ok(());
    }
    let mut program = repl.context.session.program().clone();
    let max_clauses = if repl.out.is_terminal { MAX_TERMINAL_CLAUSES } else { usize::MAX };
    let text = match resolve_name(&program, name)? {
        Referent::Rule(id, clause) => format!("{}\n", program.format_clause(id, clause)),
        Referent::Scheme(definition) => format!("{}\n", definition.span.text()),
        Referent::Relation(id) if program[id].clauses.len() > max_clauses => {
            let omitted_count = program[id].clauses.len() - max_clauses;
            program[id].clauses = program[id].clauses.iter().take(max_clauses).cloned().collect();
            format!("{}// … and {omitted_count} more\n", program.format_relation(id))
        }
        Referent::Relation(id) => program.format_relation(id).to_string(),
    };
    let text = if repl.out.has_color { highlight_code(&text, None) } else { text };
    Ok(write!(repl.out, "{text}")?)
}

/// Lists the relations in scope that start with `prefix` and whose index is at least `min_index`,
/// grouped by source with the newest last.
fn list_relations(repl: &mut Repl, prefix: &str, min_index: usize) -> Result<()> {
    let program = repl.context.session.program();
    let ids = program.in_scope().filter(|id| id.index() >= min_index).sorted();
    let relations = ids.map(|id| &program[id]).filter(|relation| is_defined(relation));
    let matching = relations.filter(|relation| relation.name.starts_with(prefix));
    let groups = matching.into_group_map_by(|relation| &relation.span.source.name).into_iter();
    for (source, relations) in groups.sorted_by_key(|(_, group)| program.lookup(&group[0].name)) {
        writeln!(repl.out, "{}", repl.out.apply_style(BOLD, source))?;
        let words = relations.iter().map(|item| format!("  {}/{}", item.name, item.arity));
        let mut lines = words.coalesce(|line, word| match line.len() + word.len() {
            ..=MAX_LINE_WIDTH => Ok(line + &word),
            _ => Err((line, word)),
        });
        lines.try_for_each(|line| writeln!(repl.out, "{line}"))?;
    }
    Ok(())
}

pub fn show_documentation(Repl { context, out, .. }: &mut Repl, name: &str) -> Result<()> {
    let program = context.session.program();
    let keyword = KEYWORDS.iter().find(|(word, ..)| *word == name.trim_end_matches('*'));
    if let Some((_, usage, description)) = keyword.filter(|_| program.lookup(name).is_none()) {
        return Ok(writeln!(out, "{}\n  {description}", out.apply_style(BOLD, usage))?);
    }
    let (title, doc, span) = match resolve_name(program, name)? {
        Referent::Rule(id, clause) => {
            (format!("{name}, a rule of {}", program[id].name), &clause.doc, &clause.span)
        }
        Referent::Scheme(item) => (format!("{name}, for Scheme only"), &item.doc, &item.span),
        Referent::Relation(id) => (format_title(&program[id]), &program[id].doc, &program[id].span),
    };
    writeln!(out, "{}  {}", out.apply_style(BOLD, title), out.apply_style(DIM, span))?;
    let mut lines = doc.as_deref().unwrap_or("It has no `///` comment.").lines();
    Ok(lines.try_for_each(|line| writeln!(out, "  {line}"))?)
}

fn format_title(relation: &Relation) -> String {
    let (name, clauses) = (&relation.name, format_count(relation.clauses.len(), "clause"));
    let Some(declaration) = relation.declaration() else {
        let kind = if relation.is_tabled { "tabled" } else { "searched" };
        return format!("{name}/{}, {kind}, {clauses}", relation.arity);
    };
    let columns =
        declaration.columns.iter().map(|column| format!("{}: {}", column.name, column.sort));
    let kind = if declaration.is_input { "an input" } else { "declared" };
    format!("{name}({}), {kind}, {clauses}", columns.format(", "))
}
