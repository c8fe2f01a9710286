//! Destructuring the forms that define and bind names.

use super::datum::{Datum, DatumKind};
use super::keywords::{describe_unsupported, is_goal_keyword, is_lambda_keyword};
use crate::error::Result;
use crate::ir::{Relation, RelationId};
use crate::program::Program;
use crate::read::Syntax;
use crate::term::{Name, TermRef};

/// The parameters and body of a procedure or relation.
pub struct Abstraction<'d> {
    pub parameters: Vec<Datum<'d>>,
    pub body: Vec<Datum<'d>>,
    /// `defrel`, `defmatche`, `lambdae` and so on, which determines how `body` is compiled.
    pub keyword: &'d str,
}

impl<'d> Abstraction<'d> {
    /// Destructures a definition or a `lambda`. Any other `form` is a goal with no parameters.
    pub fn parse(form: Datum<'d>) -> Result<Abstraction<'d>> {
        let keyword = form.get_keyword().unwrap_or_default();
        let parse_list = |list: Datum<'d>| list.expect_list("a fixed list of parameters");
        let (parameters, body) = match (keyword, &form.get_operands()[..]) {
            ("define-syntax" | "define-syntax-rule", _) => {
                return Err(describe_unsupported(form, "for macros of your own"));
            }
            ("define" | "defrel" | "defmatche", [head, body @ ..])
                if !matches!(head.kind(), DatumKind::Atom(_)) =>
            {
                (parse_list(*head)?.into_iter().skip(1).collect(), body.to_vec())
            }
            ("define", &[_, value]) => return Abstraction::parse(value),
            ("define", _) => return Err(form.describe_expected("`(define NAME VALUE)`")),
            ("defrel" | "defmatche", _) => {
                return Err(form.describe_expected("`(defrel (NAME x …) GOAL …)`"));
            }
            (_, [names, body @ ..]) if is_lambda_keyword(keyword) => {
                (parse_list(*names)?, body.to_vec())
            }
            _ => return Ok(Abstraction { parameters: Vec::new(), body: vec![form], keyword: "" }),
        };
        Ok(Abstraction { parameters, body, keyword })
    }
}

/// The parts of a `let`, `let*` or `letrec`.
pub struct LetForm<'d> {
    /// The name of a named `let`.
    pub name: Option<&'d Name>,
    pub bindings: Vec<[Datum<'d>; 2]>,
    pub body: Vec<Datum<'d>>,
}

impl<'d> LetForm<'d> {
    pub fn parse(form: Datum<'d>) -> Result<LetForm<'d>> {
        const SYNTAX: &str = "`(let ((NAME VALUE) …) BODY)`";
        let mut operands = form.children().skip(1).peekable();
        let is_let = form.get_keyword() == Some("let");
        let name = operands.next_if(|name| is_let && name.as_symbol().is_some());
        let parse_binding = |binding: Datum<'d>| {
            binding.expect_list(SYNTAX)?.try_into().map_err(|_| binding.describe_expected(SYNTAX))
        };
        let list = operands.next().ok_or_else(|| form.describe_expected(SYNTAX))?;
        let bindings =
            list.expect_list(SYNTAX)?.into_iter().map(parse_binding).collect::<Result<_>>()?;
        Ok(LetForm { name: name.and_then(Datum::as_symbol), bindings, body: operands.collect() })
    }
}

/// The `VALUE` of `(define NAME VALUE)`.
pub fn match_value_definition(form: Datum) -> Option<Datum> {
    let [name, value] = form.match_operands("define")?;
    name.as_symbol().map(|_| value)
}

/// The relation for which `(define NAME OTHER)` makes an alias.
pub fn find_alias_target(program: &Program, form: Datum) -> Option<RelationId> {
    let [name, other] = form.match_operands("define")?;
    let (name, other) = (name.as_symbol()?, other.as_symbol()?);
    program.lookup_defined(other).filter(|&id| name != other && as_constant(&program[id]).is_none())
}

/// Whether a file's definition may be host Scheme, whose errors are deferred until it is used.
/// It is not if its value is a query, or if its body starts with a goal keyword.
pub fn may_be_host_code(form: Datum) -> bool {
    let value = form.get_last_child();
    let is_function = form.children().nth(1).is_some_and(|target| target.as_symbol().is_none());
    let is_relational = match value.get_keyword().unwrap_or_default() {
        "lambda" | "λ" => value.get_last_child().get_keyword().is_some_and(is_goal_keyword),
        "lambdae" | "tabled" => true,
        "run" | "run*" => !is_function,
        other => is_goal_keyword(other),
    };
    matches!(form.get_keyword(), Some("define" | "define-syntax" | "define-syntax-rule"))
        && !is_relational
        && Syntax::from_file_name(&form.span().source.name) == Syntax::Scheme
}

/// Whether a Scheme form defined `relation`. Only such a relation is replaced by a later form.
pub fn is_from_scheme(relation: &Relation) -> bool {
    relation.span.text().starts_with(['(', '['])
}

/// The value of `(define NAME VALUE)`, which is stored as a unary relation with one fact.
pub fn as_constant(relation: &Relation) -> Option<TermRef<'_>> {
    let fact = relation.clauses.front().filter(|_| is_from_scheme(relation))?;
    (fact.head.len() == 1 && fact.variables.is_empty()).then(|| fact.head[0].as_ref())
}
