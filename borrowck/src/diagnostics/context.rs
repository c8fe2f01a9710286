//! Mapping a body's MIR to its source: the spans of statements and the names of places.

use kanren::Span;

use crate::rustc::mir::{AccessKind, Local, Location, Mir, MirPlace, MirStatement, Projection};
use crate::rustc::{BodyFacts, SourceMap, SourceRange};

pub struct DiagnosticContext<'a> {
    pub mir: &'a Mir,
    source_map: &'a SourceMap,
}

/// Where the source accesses a place.
pub struct AccessSite {
    /// The expression or, for a capture, the head of the closure.
    pub span: Option<Span>,
    /// The first mention of the variable there or, for a capture, in the closure.
    pub mention: Option<Span>,
    /// The statement's own span, unless it is in the macro of a dependency.
    pub statement_span: Option<Span>,
    pub is_capture: bool,
    /// The place in source syntax, in backquotes. A temporary has no name.
    pub name: Option<String>,
}

impl<'a> DiagnosticContext<'a> {
    /// Returns `None` if the `facts` have no MIR.
    pub fn from_facts(facts: &'a BodyFacts) -> Option<DiagnosticContext<'a>> {
        let source_map = &facts.body.dump.as_ref()?.source_map;
        Some(DiagnosticContext { mir: facts.mir.as_ref()?, source_map })
    }

    pub fn get_span(&self, range: &Option<SourceRange>) -> Option<Span> {
        self.source_map.get_span(range.as_ref()?)
    }

    pub fn get_span_at(&self, point: &str) -> Option<Span> {
        self.find_nearest_span(Location::from_point(point)?)
    }

    /// A statement from the macro of a dependency takes the span of the nearest one that is not.
    fn find_nearest_span(&self, Location { block, index }: Location) -> Option<Span> {
        let (before, after) = self.mir.blocks.get(block)?.split_at_checked(index)?;
        let earlier = self.mir.blocks[..block].iter().flatten().chain(before);
        after.iter().chain(earlier.rev()).find_map(|statement| self.get_span(&statement.range))
    }

    pub fn get_declaration_span(&self, local: Local) -> Option<Span> {
        let variable = self.mir.find_variable(&local.into());
        let span = variable.and_then(|variable| self.get_span(&variable.range));
        span.or_else(|| self.source_map.get_span(self.mir.declarations.get(&local)?))
    }

    pub fn find_site(&self, location: Location, place: &MirPlace) -> AccessSite {
        let statement = self.mir.get_statement(location);
        let statement_span = statement.and_then(|statement| self.get_span(&statement.range));
        let closure = statement.and_then(MirStatement::get_closure_head);
        let closure = closure.or_else(|| self.find_consumer(location)?.get_closure_head());
        let head = self.get_span(&closure);
        let mention =
            statement_span.as_ref().and_then(|span| self.find_mention(span, &head, place));
        let name = self.quote_place(place, mention.as_ref());
        let span = head.or_else(|| self.find_nearest_span(location));
        AccessSite { span, mention, statement_span, is_capture: closure.is_some(), name }
    }

    /// The later statement of the same block that moves the temporary which `location` initializes.
    fn find_consumer(&self, location: Location) -> Option<&'a MirStatement> {
        let stored = self.mir.get_statement(location)?.get_places(AccessKind::Store).next()?;
        let mut moves = self.mir.find_moves(stored).iter().copied();
        let next = moves.find(|&next| next.block == location.block && next > location)?;
        self.mir.get_statement(next).filter(|_| self.mir.is_temporary(stored))
    }

    /// The source name, in backquotes, of a `variable` of the facts, such as `_3`.
    pub fn get_variable_name(&self, variable: &str) -> Option<String> {
        self.quote_place(&Local::parse(variable)?.0.into(), None)
    }

    pub fn quote_place(&self, place: &MirPlace, mention: Option<&Span>) -> Option<String> {
        self.format_place(place, mention).map(|name| format!("`{name}`"))
    }

    /// The text of `statement` without its successors, and with the source names of its variables.
    pub fn format_statement(&self, statement: &MirStatement) -> String {
        let is_separator = |character: char| !character.is_alphanumeric() && character != '_';
        let rename = |token| {
            let (local, rest) =
                Local::parse(token).filter(|(_, rest)| rest.chars().all(is_separator))?;
            Some(self.format_place(&local.into(), None)? + rest)
        };
        let tokens = statement.strip_successors().split_inclusive(is_separator);
        tokens.map(|token| rename(token).unwrap_or_else(|| token.into())).collect()
    }

    /// MIR has only the indices of fields, so their names are taken from a `mention` in the source.
    pub fn format_place(&self, place: &MirPlace, mention: Option<&Span>) -> Option<String> {
        let variable = self.mir.find_variable(place)?;
        self.get_span(&variable.range)?;
        let projections = &place.projections[variable.place.projections.len()..];
        // A closure that captures `a.b` calls it `a__b`.
        let is_capture = !variable.place.projections.is_empty();
        let mut name =
            if is_capture { variable.name.replace("__", ".") } else { variable.name.clone() };
        let segments = mention.into_iter().flat_map(|span| span.text().split('.'));
        let mut field_names = segments.skip(name.split('.').count());
        for projection in projections {
            match projection {
                Projection::Field(index) => {
                    name = format!("{name}.{}", field_names.next().unwrap_or(&index.to_string()));
                }
                Projection::Index(_) => name.push_str("[_]"),
                Projection::Deref | Projection::Cast(_) => {}
            }
        }
        let derefs = projections.iter().rev().take_while(|outer| **outer == Projection::Deref);
        Some(format!("{}{name}", "*".repeat(derefs.count())))
    }

    /// The first `variable.field.field` for `place` in `span`, after the `head` of a closure.
    fn find_mention(&self, span: &Span, head: &Option<Span>, place: &MirPlace) -> Option<Span> {
        let name = &self.mir.find_variable(place)?.name;
        let variable = name.split("__").next().filter(|root| !root.is_empty()).unwrap_or(name);
        let mut offset = head.as_ref().map_or(span.range.start, |head| head.range.end);
        let text = span.source.text.get(offset..span.range.end)?;
        let is_separator =
            |character: char| !character.is_alphanumeric() && !"_.".contains(character);
        text.split_inclusive(is_separator).find_map(|token| {
            let start = offset;
            offset += token.len();
            let path = token.trim_end_matches(is_separator);
            let method_call = path.rsplit_once('.').filter(|_| token.ends_with('('));
            let path = method_call.map_or(path, |(receiver, _)| receiver);
            let is_match = path.split('.').next() == Some(variable);
            is_match.then(|| Span::new(&span.source, start..start + path.len()))
        })
    }
}

impl AccessSite {
    /// For a capture, the use of the variable inside the closure.
    pub fn get_capture_span(&self) -> Option<Span> {
        self.mention.clone().filter(|_| self.is_capture)
    }

    pub fn get_name_or<'a>(&'a self, fallback: &'a str) -> &'a str {
        self.name.as_deref().unwrap_or(fallback)
    }
}
