//! The error for a value that cannot have a column's type.

use itertools::Itertools;

use super::types::{ColumnId, Kinds, TypeOrigin, ValueType};
use crate::error::Diagnostic;
use crate::ir::Column;
use crate::program::Program;
use crate::source::Span;
use crate::term::{Atom, Term, View};

/// At `span`, a value of `column`, whose kinds are `actual`, must have the type `required`.
pub struct Mismatch<'a> {
    pub column: ColumnId,
    pub actual: Kinds,
    pub required: ValueType<'a>,
    pub span: &'a Span,
}

impl Mismatch<'_> {
    pub fn describe(&self, program: &Program) -> Diagnostic {
        let kinds = describe_kinds(self.required.kinds);
        let describe_column = |id: ColumnId| {
            format!("column `{}` of `{}`", get_column(program, id).name, program[id.relation].name)
        };
        let required = match self.required.origin {
            TypeOrigin::Column { id, .. } => format!("{} holds {kinds}", describe_column(id)),
            TypeOrigin::Term(term) => describe_term(term),
            // The reader turns `>` into `<`, so that symbol may not be the written one.
            TypeOrigin::Arithmetic("<" | "<=") => "a comparison takes only integers".to_owned(),
            TypeOrigin::Arithmetic(symbol) => format!("`{symbol}` takes only integers"),
            TypeOrigin::TypeTest => format!("the value is tested for {kinds}"),
            TypeOrigin::Unknown => format!("the value is matched against {kinds}"),
        };
        let (column, actual) = (describe_column(self.column), describe_kinds(self.actual));
        let message = format!("type mismatch: {column} holds {actual}, but {required}");
        Diagnostic::new(message).at(self.span).help(self.suggest_remedy(program))
    }

    fn suggest_remedy(&self, program: &Program) -> String {
        let column = get_column(program, self.column);
        let (name, is_number) = (&column.name, column.is_number());
        let declare = |id| format!("declare `{}: number`", get_column(program, id).name);
        let ValueType { kinds, origin } = self.required;
        let (declaration, expected) = (declare(self.column), describe_kinds(kinds));
        let atom = if let TypeOrigin::Term(term) = origin { term.as_atom() } else { None };
        let text = match atom {
            Some(Atom::Str(text) | Atom::Symbol(text)) => Some(text.to_string()),
            Some(Atom::Int(value)) => Some(value.to_string()),
            _ => None,
        };
        let file_remedy = match (self.actual, kinds, origin, text) {
            (_, Kinds::STRING, TypeOrigin::Column { id, .. }, _) if is_number => declare(id),
            _ if is_number => {
                return format!("use an integer, or give `{name}` another sort than `number`");
            }
            (Kinds::STRING, _, TypeOrigin::Arithmetic(_), _) => {
                return format!("strings have no order or arithmetic; for integers, {declaration}");
            }
            (Kinds::STRING, Kinds::SYMBOL, TypeOrigin::TypeTest, _) => "use `stringo`".to_owned(),
            (Kinds::STRING, Kinds::INTEGER, _, Some(text)) => {
                format!("write {}, or {declaration}", Term::string(text))
            }
            (Kinds::STRING, Kinds::INTEGER, ..) => declaration,
            (Kinds::STRING, .., Some(text)) => format!("write {}", Term::string(text)),
            (Kinds::STRING, ..) => "use strings on both sides".to_owned(),
            (Kinds::SYMBOL, Kinds::STRING, _, Some(text)) => {
                return format!("write {}", Term::symbol(text));
            }
            _ => return format!("store {expected} in that column, or change this goal"),
        };
        format!("{file_remedy}: a cell of a fact file is a string, unless its sort is `number`")
    }
}

fn get_column(program: &Program, id: ColumnId) -> &Column {
    &program[id.relation].columns()[id.index]
}

fn describe_kinds(kinds: Kinds) -> String {
    let names = [
        (Kinds::INTEGER, "integers"),
        (Kinds::STRING, "strings"),
        (Kinds::SYMBOL, "symbols"),
        (Kinds::STRUCTURE, "compounds, lists or booleans"),
    ];
    names.iter().filter(|(kind, _)| kinds.intersects(*kind)).map(|(_, name)| name).join(" or ")
}

fn describe_term(term: &Term) -> String {
    match term.view() {
        View::Atom(Atom::Int(_)) => format!("`{term}` is an integer"),
        View::Atom(Atom::Str(_)) => format!("`{term}` is a string"),
        View::Atom(Atom::Symbol(_)) => format!("`{term}` is a symbol"),
        View::Atom(Atom::Bool(_)) => format!("`{term}` is a boolean"),
        View::Compound(name, _) => format!("`{name}(…)` is a compound"),
        _ => "the value is a list".to_owned(),
    }
}
