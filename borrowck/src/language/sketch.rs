//! Parsing a sketch: a function with holes.

use std::sync::Arc;

use kanren::{Result, Source};

use super::form::Hole;
use super::parser::SketchParser;
use super::statements::parameter::parse_parameter;
use super::{Lifetime, Line, Skeleton, SkeletonSlot, Type, TypeChecker, Variable};

/// The rules are grounded over every candidate for every hole, which grows steeply with both.
const MAX_SIZE: usize = 30;
const MAX_HOLES: usize = 8;

/// A function in which `_` stands for a statement, or for the value of a `let` or a `return`.
///
/// ```
/// use borrowck::program::Sketch;
/// use kanren::Source;
///
/// let parse = |text| Sketch::parse(&Source::new("<sketch>", text));
/// assert!(parse("fn f(a: &mut i32) -> &i32 { let b = _; _; return &*b; }").is_ok());
/// assert!(parse("let a = 0; _; *a = 1;").is_err());
/// ```
#[derive(Clone, Debug)]
pub struct Sketch {
    pub(crate) skeleton: Skeleton,
    pub(crate) names: Vec<(Variable, String)>,
    pub(crate) return_type: Option<(Type, Lifetime)>,
}

impl Sketch {
    /// Parses a function, or only its statements. A `mut` before a name is ignored, since one is
    /// printed wherever it is needed.
    ///
    /// # Errors
    /// If `source` is outside the language or ill typed, or exceeds 30 statements or 8 holes.
    pub fn parse(source: &Arc<Source>) -> Result<Sketch> {
        let (parser, mut builder) = (&mut SketchParser::new(source), SketchBuilder::default());
        let has_signature = parser.accept("fn");
        if has_signature {
            builder.parse_signature(parser)?;
        }
        while !(builder.scope_starts.is_empty() && ["", "}"].contains(&parser.peek())) {
            let (start, slot) = (parser.find_token_start(), parse_statement(parser)?);
            builder.add_slot(parser, start, slot)?;
        }
        builder.checker.finish().map_err(|error| parser.report_next_token(error.to_string()))?;
        if has_signature {
            parser.expect("}")?;
        }
        if !parser.peek().is_empty() {
            return Err(parser.report_expected("the end of the function"));
        }
        let names = std::mem::take(&mut parser.names);
        Ok(Sketch { skeleton: builder.skeleton, names, return_type: parser.return_type })
    }
}

#[derive(Default)]
struct SketchBuilder {
    skeleton: Skeleton,
    checker: TypeChecker,
    /// For each open scope, the number of variables that were in scope before it.
    scope_starts: Vec<usize>,
}

impl SketchBuilder {
    fn parse_signature(&mut self, parser: &mut SketchParser) -> Result<()> {
        parser.parse_name()?;
        if parser.accept("<") {
            while parser.peek().starts_with('\'') {
                parser.advance();
                parser.accept(",");
            }
            parser.expect(">")?;
        }
        parser.expect("(")?;
        while !parser.accept(")") {
            if parser.in_scope.len() == 2 {
                return Err(parser.report_expected("`)`: there can be two parameters at most"));
            }
            let (start, parameter) = (parser.find_token_start(), parse_parameter(parser)?);
            self.add_slot(parser, start, SkeletonSlot::Fixed(Line::Parameter(parameter)))?;
            if parser.peek() != ")" {
                parser.expect(",")?;
            }
        }
        if parser.accept("- >") {
            let (start, (ty, name)) = (parser.find_token_start(), parser.parse_type()?);
            if name.is_none() && parser.in_scope.len() != 1 {
                let message = "the result must be a reference with a lifetime";
                return Err(parser.report_since(start, message));
            }
            let lifetime = name.map_or(Lifetime(0), |_| parser.intern_lifetime(name));
            (parser.return_type, self.checker.return_type) = (Some((ty, lifetime)), Some(ty));
        }
        parser.expect("{")
    }

    /// Appends `slot`, parsed from offset `start`, and checks it as far as earlier holes allow.
    fn add_slot(
        &mut self,
        parser: &mut SketchParser,
        start: usize,
        slot: SkeletonSlot<Line>,
    ) -> Result<()> {
        // After `let a = _;` the type of `a` is unknown, so only control flow is checked.
        let is_typed = !self.skeleton.slots.contains(&SkeletonSlot::Hole(Hole::Initializer));
        let checked = match slot.as_line().filter(|_| is_typed) {
            Some(line) => self.checker.push_line(line).map(drop),
            None => self.checker.push_control(slot.control()),
        };
        checked.map_err(|error| parser.report_since(start, error))?;
        if slot.control().closes_scope() {
            parser.in_scope.truncate(self.scope_starts.pop().unwrap_or_default());
        }
        self.scope_starts.extend(slot.control().opens_scope().then_some(parser.in_scope.len()));
        self.skeleton.slots.push(slot);
        parser.line_index += 1;
        let hole_count = self.skeleton.slots.iter().filter(|slot| slot.as_line().is_none()).count();
        if self.skeleton.size() > MAX_SIZE || hole_count > MAX_HOLES {
            let message =
                format!("a sketch has at most {MAX_SIZE} statements and {MAX_HOLES} holes");
            return Err(parser.report_since(start, message));
        }
        Ok(())
    }
}

fn parse_statement(parser: &mut SketchParser) -> Result<SkeletonSlot<Line>> {
    if parser.peek().is_empty() {
        return Err(parser.report_expected("`}`"));
    }
    let slot =
        if parser.accept("_") { SkeletonSlot::Hole(Hole::Statement) } else { Line::parse(parser)? };
    if !slot.control().is_brace() && !["", "}"].contains(&parser.peek()) {
        parser.expect(";")?;
    }
    Ok(slot)
}
