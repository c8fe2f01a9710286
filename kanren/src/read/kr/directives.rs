//! Parsing `.decl`, `.input`, `.output`, `.table`, `.type` and `.include`.

use super::lexer::TokenKind;
use super::parser::KrParser;
use super::souffle::has_extension;
use super::unit::{DeclDirective, ReadMode, UnitRelation};
use crate::error::Result;
use crate::ir::Column;
use crate::program::add_suggestion;
use crate::read::files::IncludeStack;
use crate::source::Span;
use crate::term::Name;

const DIRECTIVES: [&str; 6] = ["decl", "input", "output", "table", "type", "include"];

/// Soufflé's `.decl` qualifiers that only tune its evaluation.
const IGNORED_QUALIFIERS: [&str; 7] =
    ["btree", "brie", "inline", "no_inline", "magic", "no_magic", "overridable"];

impl KrParser<'_> {
    pub fn parse_directive(&mut self, includes: &mut IncludeStack) -> Result<()> {
        let doc = self.get_doc_comment();
        let start = self.advance().start;
        match self.expect_name("a directive such as `.decl`")? {
            "decl" => self.parse_declaration(start, doc)?,
            "input" => self.parse_io_directive(|relation| &mut relation.input_span)?,
            "output" => self.parse_io_directive(|relation| &mut relation.output_span)?,
            "table" => self.parse_table_directive()?,
            "type" | "symbol_type" => self.parse_sort("symbol")?,
            "number_type" => self.parse_sort("number")?,
            "include" => self.parse_include(includes)?,
            other => {
                let help = format!("the directives are .{}", DIRECTIVES.join(", ."));
                let message = format!("unknown directive `.{other}`");
                let error = self.build_error(start..self.previous.end, message).help(help);
                return Err(add_suggestion(error, other, DIRECTIVES).into());
            }
        }
        // A closing dot is optional. A macro's text has lost its line breaks, so there the dot may
        // start the next directive instead.
        let next_word = self.source.text[self.next.end..].split(char::is_whitespace).next();
        let starts_directive = next_word.is_some_and(|word| DIRECTIVES.contains(&word));
        if self.next.start == self.previous.end && !starts_directive {
            self.accept(TokenKind::Dot);
        }
        Ok(())
    }

    fn parse_declaration(&mut self, start: usize, doc: Option<Name>) -> Result<()> {
        let name = self.expect_name("the name of a relation")?;
        let columns = self.parse_columns()?;
        let span = self.get_span_from(start);
        while self.is_on_same_line()
            && IGNORED_QUALIFIERS.contains(&self.get_text(self.next))
            && self.peek_kinds().next() != Some(TokenKind::OpenParen)
        {
            self.advance();
        }
        if self.is_on_same_line() && matches!(self.get_text(self.next), "eqrel" | "choice") {
            return self.fail(self.next.range(), "this qualifier is not supported");
        }
        let get_sort = |column: &Column| column.sort.clone();
        match &mut self.unit.get_relation(name).declaration {
            slot @ None => *slot = Some(DeclDirective { columns, doc, span }),
            Some(first) if first.columns.iter().map(get_sort).eq(columns.iter().map(get_sort)) => {}
            Some(first) => {
                let help = format!("it is first declared at {}", first.span);
                let message = format!("`{name}` is declared again, with other columns");
                return Err(self.build_error(span.range, message).help(help).into());
            }
        }
        Ok(())
    }

    fn parse_columns(&mut self) -> Result<Vec<Column>> {
        self.expect(TokenKind::OpenParen, "`(`")?;
        let mut columns = Vec::new();
        while !self.accept(TokenKind::CloseParen) {
            if !columns.is_empty() {
                self.expect(TokenKind::Comma, "`,` or `)`")?;
            }
            let name = self.expect_name("a column such as `P: point`")?.into();
            self.expect(TokenKind::Colon, "`:` and the column's sort")?;
            let sort = self.expect_name("a sort such as `symbol` or `number`")?.into();
            columns.push(Column { name, sort });
        }
        Ok(columns)
    }

    /// Parses the relations after `.input` or `.output`, and stores each one's span in `field`.
    fn parse_io_directive(
        &mut self,
        field: fn(&mut UnitRelation) -> &mut Option<Span>,
    ) -> Result<()> {
        loop {
            let name = self.expect_name("the name of a relation")?;
            *field(self.unit.get_relation(name)) = Some(self.get_span_from(self.previous.start));
            if self.is_on_same_line() && self.accept(TokenKind::OpenParen) {
                self.parse_io_parameters(name)?;
            }
            if !self.accept(TokenKind::Comma) {
                return Ok(());
            }
        }
    }

    fn parse_table_directive(&mut self) -> Result<()> {
        loop {
            let name = self.expect_name("the name of a relation")?;
            self.unit.get_relation(name).table_span = Some(self.get_span_from(self.previous.start));
            if self.is_on_same_line() && self.get_text(self.next).starts_with(['/', '(']) {
                let error = self.build_error(self.next.range(), "`.table` takes only names");
                return Err(error.help(format!("write `.table {name}`")).into());
            }
            if !self.accept(TokenKind::Comma) {
                return Ok(());
            }
        }
    }

    /// Parses Soufflé's `(key=value, …)`. Only the default values are accepted.
    fn parse_io_parameters(&mut self, relation: &str) -> Result<()> {
        while !self.accept(TokenKind::CloseParen) {
            let key = self.expect(TokenKind::Name, "a parameter or `)`")?;
            self.expect(TokenKind::Equal, "`=`")?;
            let value = self.advance();
            match (self.get_text(key), self.get_text(value).trim_matches('"')) {
                ("IO", "file" | "stdout") | ("delimiter", "\\t") => {}
                ("filename", file) if file.strip_suffix(".facts") == Some(relation) => {}
                _ => {
                    let message = "this parameter is not supported";
                    let help = format!("an input's rows are tab-separated, in `{relation}.facts`");
                    return Err(self.build_error(key.start..value.end, message).help(help).into());
                }
            }
            self.accept(TokenKind::Comma);
        }
        Ok(())
    }

    /// Parses `T`, `T <: U` or `T = U | V`. Only whether the base sort is a number has an effect.
    fn parse_sort(&mut self, default_base: &str) -> Result<()> {
        let (name, mut base) = (self.expect_name("the name of a sort")?, default_base);
        let mut has_base = self.accept(TokenKind::Equal)
            || (self.accept(TokenKind::Less) && self.accept(TokenKind::Colon));
        while has_base {
            base = self.expect_name("the name of a sort")?;
            has_base = self.accept(TokenKind::Bar);
        }
        self.unit.sorts.insert(name.into(), base.into());
        Ok(())
    }

    fn parse_include(&mut self, includes: &mut IncludeStack) -> Result<()> {
        let path = self.expect(TokenKind::String, "a path in double quotes")?;
        let source =
            includes.push_file(&self.parse_string(path)?, &self.get_span_from(path.start))?;
        if !includes.has_finished(&source) {
            let mut parser = KrParser::new(&source, self.unit, ReadMode::File);
            parser.is_souffle |= self.is_souffle && !has_extension(&source.name, "kr");
            parser.parse_statements(includes)?;
        }
        includes.pop_file();
        Ok(())
    }
}
