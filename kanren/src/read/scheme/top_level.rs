//! Processing a Scheme source's top-level forms, in order.

use std::rc::Rc;
use std::sync::Arc;

use super::closure::Locals;
use super::compiler::{SchemeCompiler, check_depth};
use super::datum::{Datum, DatumKind, Document};
use super::definitions::Definitions;
use super::keywords::{describe_unsupported, is_implementation_file};
use super::parser::parse_source;
use crate::error::Result;
use crate::print::Scheme;
use crate::program::Program;
use crate::read::files::IncludeStack;
use crate::read::{Files, Item, PreparedQuery, SchemeTest, Syntax};
use crate::source::Source;
use crate::term::{Atom, Term};

/// Reads `source` into `program`. The items include an [`Item::Changed`] for each definition.
pub fn read(
    program: &mut Program,
    source: &Arc<Source>,
    files: &dyn Files,
    definitions: &mut Definitions,
) -> Result<Vec<Item>> {
    let (includes, locals) = (&mut IncludeStack::new(files, source), Locals::new());
    let mut top = TopLevel { program, includes, definitions, locals, depth: 0, items: Vec::new() };
    top.read_file(source, false)?;
    top.definitions.compile_stale(top.program);
    Ok(top.items)
}

/// The state for the top level of a source, or for the body of a top-level `let`.
struct TopLevel<'a, 'f> {
    program: &'a mut Program,
    includes: &'a mut IncludeStack<'f>,
    definitions: &'a mut Definitions,
    locals: Locals,
    depth: usize,
    items: Vec<Item>,
}

struct SchemeFile {
    document: Rc<Document>,
    /// Whether `require` names it. It is then read only once, and its submodules do not run.
    is_library: bool,
}

impl TopLevel<'_, '_> {
    fn read_file(&mut self, source: &Arc<Source>, is_library: bool) -> Result<()> {
        let file = SchemeFile { document: Rc::new(parse_source(source)?), is_library };
        file.document.forms().try_for_each(|form| self.process_form(&file, form))
    }

    fn process_form(&mut self, file: &SchemeFile, form: Datum) -> Result<()> {
        check_depth(self.depth, form)?;
        self.depth += 1;
        let result = self.dispatch_form(file, form);
        self.depth -= 1;
        result
    }

    fn dispatch_form(&mut self, file: &SchemeFile, form: Datum) -> Result<()> {
        match (form.get_keyword().unwrap_or_default(), &form.get_operands()[..]) {
            ("defrel" | "defmatche" | "define" | "define-syntax" | "define-syntax-rule", _) => {
                let TopLevel { program, definitions, locals, items, .. } = self;
                let change = definitions.add_definition(program, &file.document, form, locals)?;
                items.extend(change.map(Item::Changed));
            }
            ("run" | "run*", _) => self.process_run(form)?,
            ("test" | "test-check" | "check-equal?" | "check-expect", _) => {
                let test = self.compile_test(file, form);
                self.items.push(test.map_or_else(Item::UnreadableTest, Item::Test));
            }
            ("module+", _) if file.is_library => {}
            ("let" | "let*" | "letrec" | "module+", _) => self.process_block(file, form)?,
            ("load" | "include", &[path]) => self.load_file(path, false)?,
            ("require", modules) => {
                for module in modules {
                    let path = module.match_operand("file").unwrap_or(*module);
                    if let DatumKind::Atom(Atom::Str(_)) = path.kind() {
                        self.load_file(path, true)?;
                    }
                }
            }
            ("begin" | "time", forms) => {
                forms.iter().try_for_each(|&form| self.process_form(file, form))?;
            }
            ("display" | "write" | "pretty-print", &[inner]) if is_query(inner) => {
                self.process_form(file, inner)?;
            }
            ("display", &[value]) => self.print_values(form, "~a", &[value])?,
            ("write", &[value]) => self.print_values(form, "~s", &[value])?,
            ("pretty-print", &[value]) => self.print_values(form, "~s~%", &[value])?,
            ("newline", []) => self.print_values(form, "~%", &[])?,
            ("printf", [template, values @ ..]) => {
                let template = self.evaluate_string(*template)?;
                self.print_values(form, &template, values)?;
            }
            ("import" | "provide" | "quote", _) => {}
            _ => return Err(describe_unsupported(form, "at the top level")),
        }
        Ok(())
    }

    fn create_compiler(&mut self) -> SchemeCompiler<'_> {
        SchemeCompiler::new(self.program, self.locals.clone(), &self.definitions.environment)
    }

    fn evaluate_string(&mut self, expression: Datum) -> Result<String> {
        match self.create_compiler().compile_term(expression)?.as_atom() {
            Some(Atom::Str(text)) => Ok(text.to_string()),
            _ => Err(expression.describe_expected("a string")),
        }
    }

    fn process_run(&mut self, form: Datum) -> Result<()> {
        self.definitions.compile_stale(self.program);
        let query = self.create_compiler().compile_query(form)?;
        self.definitions.check_query(self.program, &query)?;
        let program = self.program.clone();
        self.items.push(Item::Query(PreparedQuery { program, query, syntax: Syntax::Scheme }));
        Ok(())
    }

    fn compile_test(&mut self, file: &SchemeFile, form: Datum) -> Result<SchemeTest> {
        let (title, subject, expected) = match form.get_operands()[..] {
            [subject, expected] | [subject, expected, _] if is_query(subject) => {
                (form.span().to_string(), subject, expected)
            }
            [title, subject, expected] if is_query(subject) => {
                (format_display(&self.create_compiler().compile_term(title)?), subject, expected)
            }
            [_, subject, _] => {
                return Err(describe_unsupported(subject, "as the subject of a test"));
            }
            _ => return Err(form.describe_expected("`(test TITLE (run …) EXPECTED)`")),
        };
        let expected = self.create_compiler().compile_term(expected)?;
        self.process_form(file, subject)?;
        match self.items.pop() {
            Some(Item::Query(prepared)) => Ok(SchemeTest { title, prepared, expected }),
            _ => Err(subject.describe_expected("`run`")),
        }
    }

    /// Runs the body of a `let` or submodule on a copy of the program, so definitions stay local.
    fn process_block(&mut self, file: &SchemeFile, form: Datum) -> Result<()> {
        let mut compiler = self.create_compiler();
        let body = match form.get_keyword() {
            Some("module+") => form.children().skip(2).collect(),
            _ => compiler.bind_let(form)?,
        };
        let (locals, depth, items) = (compiler.locals, self.depth, Vec::new());
        let definitions = &mut self.definitions.open_scope(self.program);
        let (program, includes) = (&mut self.program.clone(), &mut *self.includes);
        let mut inner = TopLevel { program, includes, definitions, locals, depth, items };
        body.into_iter().try_for_each(|form| inner.process_form(file, form))?;
        inner.definitions.finish(inner.program)?;
        self.items.extend(inner.items.into_iter().filter(|item| !matches!(item, Item::Changed(_))));
        let copied_token_count = definitions.environment.copied_token_count.get();
        self.definitions.environment.copied_token_count.set(copied_token_count);
        Ok(())
    }

    fn load_file(&mut self, operand: Datum, is_library: bool) -> Result<()> {
        let path = self.evaluate_string(operand)?;
        if is_implementation_file(&path) {
            return Ok(());
        }
        let source = self.includes.push_file(&path, &operand.span())?;
        if !is_library || !self.includes.has_finished(&source) {
            self.read_file(&source, is_library)?;
        }
        self.includes.pop_file();
        Ok(())
    }

    fn print_values(&mut self, form: Datum, template: &str, values: &[Datum]) -> Result<()> {
        const EXPECTED: &str = "`~a` or `~s` for each value, and only those";
        let text = format_template(template, &self.create_compiler().compile_terms(values)?);
        self.items.push(Item::Print(text.ok_or_else(|| form.describe_expected(EXPECTED))?));
        Ok(())
    }
}

/// Whether `form` has a `run` in tail position.
fn is_query(mut form: Datum) -> bool {
    while let Some("let" | "let*" | "letrec" | "begin" | "time") = form.get_keyword() {
        form = form.get_last_child();
    }
    matches!(form.get_keyword(), Some("run" | "run*"))
}

/// Scheme's `format`. `None` if a directive is unknown, or `values` has the wrong length.
fn format_template(mut template: &str, values: &[Term]) -> Option<String> {
    let (mut text, mut values) = (String::new(), values.iter());
    while let Some((before, escape)) = template.split_once('~') {
        let (directive, rest) = escape.split_at_checked(1)?;
        text += before;
        text += &match directive {
            "a" | "d" => format_display(values.next()?),
            "s" => Scheme(values.next()?.as_ref()).to_string(),
            "%" | "n" => "\n".into(),
            "~" => "~".into(),
            _ => return None,
        };
        template = rest;
    }
    values.next().is_none().then(|| text + template)
}

/// Scheme's `display`, which prints a string without quotes.
fn format_display(value: &Term) -> String {
    match value.as_atom() {
        Some(Atom::Str(text)) => text.to_string(),
        _ => Scheme(value.as_ref()).to_string(),
    }
}
