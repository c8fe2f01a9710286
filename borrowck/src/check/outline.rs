//! The statements of a body, each with the loans and subsets that the rules derive on entry to it.

use itertools::Itertools;
use kanren::{Limits, Name, Result, Span};
use rustc_hash::FxHashMap;

use super::Checker;
use super::tables::BodyTables;
use crate::diagnostics::DiagnosticContext;
use crate::rustc::Body;
use crate::rustc::mir::{Local, Location};

/// A body's statements in execution order. Without MIR, each point is a statement.
///
/// Cleanup blocks are omitted, unless all the errors are in them.
#[derive(Clone, Debug)]
pub struct Outline {
    /// The body's path, or its directory of facts.
    pub title: String,
    /// The span of the whole body.
    pub source: Option<Span>,
    /// Its statements.
    pub statements: Vec<OutlineStatement>,
}

/// One statement, and the state on entry to it.
#[derive(Clone, Debug, Default)]
pub struct OutlineStatement {
    /// Its location, such as `bb0[3]`, or its point.
    pub label: String,
    /// Its MIR, with the source names of its variables.
    pub text: String,
    /// Its span, unless it only ends a block.
    pub span: Option<Span>,
    /// The indices of its successors.
    pub successors: Vec<usize>,
    /// The loans that it issues.
    pub issued_loans: Vec<Name>,
    /// The loans that are live.
    pub live_loans: Vec<Name>,
    /// The live loans that it invalidates.
    pub invalidated_loans: Vec<Name>,
    /// Whether it accesses a place that may be uninitialized.
    pub has_move_error: bool,
    /// The subsets between regions. With MIR, a region is named after its variable, and those of
    /// temporaries are omitted.
    pub subsets: Vec<(String, String)>,
    /// The regions that require each loan.
    pub requires: Vec<(String, Name)>,
}

impl Checker {
    /// Evaluates every relation of the rule set over `body`.
    ///
    /// # Errors
    /// The facts or the MIR of `body` cannot be read, or one of the `limits` is reached.
    pub fn build_outline(&self, body: &Body, limits: &Limits) -> Result<Outline> {
        let facts = body.read_facts()?;
        let context = DiagnosticContext::from_facts(&facts);
        let mut builder = OutlineBuilder { context: context.as_ref(), ..OutlineBuilder::default() };
        self.visit_tables(&facts, limits, |tables| {
            builder.add_statements(tables)?;
            builder.add_loans(tables)?;
            builder.add_regions(tables)
        })?;
        let source =
            builder.context.and_then(|context| context.get_span(&context.mir.compute_body_range()));
        Ok(Outline { title: body.get_subject(), source, statements: builder.statements })
    }
}

#[derive(Default)]
struct OutlineBuilder<'a> {
    context: Option<&'a DiagnosticContext<'a>>,
    statements: Vec<OutlineStatement>,
    /// The index in `statements` of each point that is shown.
    indices: FxHashMap<Name, usize>,
}

impl OutlineBuilder<'_> {
    fn add_statements(&mut self, tables: &mut BodyTables) -> Result<()> {
        let context = self.context;
        let get_mir = |point: &str| context?.mir.get_statement_at(point);
        let is_cleanup = |point: &str| get_mir(point).is_some_and(|statement| statement.is_cleanup);
        let errors = tables.read_rows("error")?;
        let shows_cleanup = !errors.is_empty() && errors.iter().all(|[point]| is_cleanup(point));
        let cfg = tables.cfg.with_contiguous_loops();
        let mut jump_targets = FxHashMap::default();
        for point in cfg.points.iter().filter(|point| shows_cleanup || !is_cleanup(point)) {
            if self.is_entry(point) {
                jump_targets.insert(point, self.statements.len());
            }
            // `StorageLive` does not affect loans, so a jump to it leads to the next statement.
            if get_mir(point).is_some_and(|statement| statement.text.starts_with("StorageLive(")) {
                continue;
            }
            if self.is_entry(point) {
                let build_bare =
                    || OutlineStatement { label: point.to_string(), ..OutlineStatement::default() };
                self.statements.push(self.build_from_mir(point).unwrap_or_else(build_bare));
            }
            self.indices.insert(point.clone(), self.statements.len().saturating_sub(1));
        }
        for point in &cfg.points {
            let targets = cfg.get_successors(point).filter_map(|next| jump_targets.get(next));
            self.update(point, |statement| statement.successors.extend(targets.unique()));
        }
        Ok(())
    }

    fn is_entry(&self, point: &str) -> bool {
        self.context.is_none() || point.starts_with("Start(")
    }

    fn build_from_mir(&self, point: &str) -> Option<OutlineStatement> {
        let (context, location) = (self.context?, Location::from_point(point)?);
        let statement = context.mir.get_statement(location)?;
        let text = context.format_statement(statement);
        let is_implicit = matches!(&*text, "goto" | "resume") || text.ends_with("= const ()");
        let span = context.get_span(&statement.range).filter(|_| !is_implicit);
        Some(OutlineStatement {
            label: location.to_string(),
            text,
            span,
            ..OutlineStatement::default()
        })
    }

    /// Applies `change` to the statement of `point`, if that is shown.
    fn update(&mut self, point: &str, change: impl FnOnce(&mut OutlineStatement)) {
        self.indices.get(point).and_then(|&index| self.statements.get_mut(index)).map(change);
    }

    fn update_on_entry(&mut self, point: &str, change: impl FnOnce(&mut OutlineStatement)) {
        if self.is_entry(point) {
            self.update(point, change);
        }
    }

    fn add_loans(&mut self, tables: &mut BodyTables) -> Result<()> {
        for [_, loan, point] in tables.read_rows("borrow_region")?.into_iter().sorted() {
            self.update(&point, |statement| statement.issued_loans.push(loan));
        }
        for [loan, point] in tables.read_rows("loan_live_at")?.into_iter().sorted() {
            self.update_on_entry(&point, |statement| statement.live_loans.push(loan));
        }
        for [loan, point] in tables.read_rows("errors")?.into_iter().sorted() {
            self.update(&point, |statement| statement.invalidated_loans.push(loan));
        }
        for [_, point] in tables.read_rows("move_errors")? {
            self.update(&point, |statement| statement.has_move_error = true);
        }
        Ok(())
    }

    fn add_regions(&mut self, tables: &mut BodyTables) -> Result<()> {
        let names = self.context.map(|context| name_regions(context, tables)).transpose()?;
        let get_name = |region: &Name| match &names {
            Some(names) => names.get(region).cloned(),
            None => Some(region.to_string()),
        };
        for [longer, shorter, point] in tables.read_rows("subset")? {
            let pair = get_name(&longer).zip(get_name(&shorter)).filter(|pair| pair.0 != pair.1);
            self.update_on_entry(&point, |statement| statement.subsets.extend(pair));
        }
        for [region, loan, point] in tables.read_rows("requires")? {
            let pair = get_name(&region).map(|region| (region, loan));
            self.update_on_entry(&point, |statement| statement.requires.extend(pair));
        }
        for statement in &mut self.statements {
            statement.subsets.sort_unstable();
            statement.requires.sort_unstable();
        }
        Ok(())
    }
}

/// `'x` for the one region in the type of `x`, and `'x.1`, `'x.2` for several, outermost first.
fn name_regions(
    context: &DiagnosticContext,
    tables: &mut BodyTables,
) -> Result<FxHashMap<Name, String>> {
    let declared = context.mir.regions.names.iter();
    let mut names =
        FxHashMap::from_iter(declared.map(|(region, name)| (region.into(), name.clone())));
    let mut types = tables.read_rows("use_of_var_derefs_origin")?;
    types.sort_by_key(|[_, region]| (region.len(), region.clone()));
    for (variable, regions) in types.into_iter().map(<(Name, Name)>::from).into_group_map() {
        let Some((local, _)) = Local::parse(&variable) else { continue };
        let fallback = (local == Local::RETURN_PLACE).then(|| "return".into());
        let Some(name) = context.format_place(&local.into(), None).or(fallback) else { continue };
        for (region, number) in regions.iter().zip(1..) {
            let suffix = if regions.len() > 1 { format!(".{number}") } else { String::new() };
            names.insert(region.clone(), format!("'{name}{suffix}"));
        }
    }
    Ok(names)
}
