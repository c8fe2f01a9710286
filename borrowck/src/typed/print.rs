//! Prints a function as Rust source, with only the type annotations that inference needs.

use std::iter::zip;

use itertools::{Itertools, chain};

use super::place::{Projection, walk_path};
use super::syntax::{
    Base, Block, Condition, Expression, Function, Pattern, Place, Statement, VariableId,
};
use crate::prelude::{Callable, FieldStyle, Lifetime, Mutability, Signature, Type, TypeId};

/// The text of `fn f`.
#[derive(Clone, Debug, Default)]
pub(crate) struct Layout {
    pub lines: Vec<String>,
    /// The indexes of the first and the last line of each parameter, and then of each statement.
    pub extents: Vec<(usize, usize)>,
    /// A name for each lifetime of the signature, elided or not.
    pub lifetimes: Vec<String>,
}

impl Function {
    pub fn lay_out(&self) -> Layout {
        let parameters = self.parameters.iter().map(|&id| {
            format!("{}: {}", self.format_binding(id), self.format_type(&self.variables[id.0].ty))
        });
        let output = self
            .output
            .as_ref()
            .map(|ty| format!(" -> {}", self.format_type(ty)))
            .unwrap_or_default();
        let signature =
            format!("fn f{}({}){output} {{", self.format_generics(), parameters.format(", "));
        let lifetimes = zip(&self.lifetimes, 1..)
            .map(|(name, number)| name.clone().unwrap_or_else(|| format!("'{number}")))
            .collect();
        let mut layout = Layout {
            lines: vec![signature],
            extents: vec![(0, 0); self.parameters.len()],
            lifetimes,
        };
        self.lay_out_block(&self.body, 1, &mut layout);
        layout.lines.push("}".into());
        layout
    }

    fn get_lifetime_name(&self, lifetime: Lifetime) -> Option<String> {
        match lifetime {
            Lifetime::Erased => None,
            Lifetime::Static => Some("'static".into()),
            Lifetime::Index(index) => self.lifetimes[index].clone(),
        }
    }

    fn format_type(&self, ty: &Type) -> String {
        self.get_definitions().format_type(ty, &|lifetime| self.get_lifetime_name(lifetime))
    }

    fn format_generics(&self) -> String {
        let parameters = (0..self.lifetimes.len()).map(Lifetime::Index).filter_map(|lifetime| {
            let bounds = self.bounds.iter().filter(|bound| bound.0 == lifetime);
            let bounds = bounds.filter_map(|bound| self.get_lifetime_name(bound.1)).join(" + ");
            let name = self.get_lifetime_name(lifetime)?;
            Some(if bounds.is_empty() { name } else { format!("{name}: {bounds}") })
        });
        let text = parameters.format(", ").to_string();
        if text.is_empty() { text } else { format!("<{text}>") }
    }

    fn format_binding(&self, VariableId(index): VariableId) -> String {
        let variable = &self.variables[index];
        format!("{}{}", Mutability::from_flag(variable.is_mutable).get_keyword(), variable.name)
    }

    fn lay_out_block(&self, block: &Block, depth: usize, layout: &mut Layout) {
        let indent = "    ".repeat(depth);
        for statement in block {
            let index = layout.extents.len();
            layout.extents.push((layout.lines.len(), 0));
            layout.lines.push(format!("{indent}{}", self.format_head(statement)));
            for (arm, body) in
                statement.iter_blocks().enumerate().filter(|(_, body)| !body.is_empty())
            {
                layout.lines.extend((arm == 1).then(|| format!("{indent}}} else {{")));
                self.lay_out_block(body, depth + 1, layout);
            }
            match statement.iter_blocks().map(Vec::len).sum1() {
                None => {}
                Some(0) => layout.lines[layout.extents[index].0].push('}'),
                Some(_) => layout.lines.push(format!("{indent}}}")),
            }
            layout.extents[index].1 = layout.lines.len() - 1;
        }
    }

    /// The first line of `statement`.
    fn format_head(&self, statement: &Statement) -> String {
        match statement {
            Statement::Let(id, value) => {
                let ty = &self.variables[id.0].ty;
                let is_annotated = ty.iter_positions().any(|lifetime| lifetime != Lifetime::Erased)
                    || !value.as_ref().is_some_and(|value| self.is_determined(value));
                let annotation = is_annotated.then(|| format!(": {}", self.format_type(ty)));
                let value = value
                    .as_ref()
                    .map(|value| format!(" = {}", self.format_value(value, is_annotated)));
                format!(
                    "let {}{}{};",
                    self.format_binding(*id),
                    annotation.unwrap_or_default(),
                    value.unwrap_or_default()
                )
            }
            Statement::Assign(place, value) => {
                format!(
                    "{} = {};",
                    self.format_place(&place.base, &place.path),
                    self.format_value(value, true)
                )
            }
            Statement::Evaluate(value) => format!("{};", self.format_value(value, false)),
            Statement::Return(Some(value)) => format!("return {};", self.format_value(value, true)),
            Statement::Return(None) => "return;".into(),
            Statement::Break => "break;".into(),
            Statement::Block(_) => "{".into(),
            Statement::If(condition, ..) => format!("if {} {{", self.format_condition(condition)),
            Statement::While(condition, _) => {
                format!("while {} {{", self.format_condition(condition))
            }
            Statement::Loop(_) => "loop {".into(),
        }
    }

    fn format_condition(&self, condition: &Condition) -> String {
        let (pattern, value) = match condition {
            Condition::Value(value) => (String::new(), self.format_value(value, true)),
            Condition::Pattern(pattern) => self.format_pattern(pattern),
        };
        if value.contains('{') { format!("{pattern}({value})") } else { pattern + &value }
    }

    /// `let PATTERN = `, and the scrutinee. A default binding mode replaces `ref` where it can.
    fn format_pattern(
        &self,
        Pattern { scrutinee, variant, bindings }: &Pattern,
    ) -> (String, String) {
        let (steps, ty) = walk_path(
            &self.get_base_type(&scrutinee.base),
            &scrutinee.path,
            self.get_definitions(),
        );
        let references = steps.iter().rev().map_while(|(_, owner)| Some(owner.as_reference()?.0));
        let mut default_modes = references
            .scan(Mutability::Mutable, |mode, own| {
                *mode = own.min(*mode);
                Some(*mode)
            })
            .collect_vec();
        while default_modes
            .pop_if(|mode| bindings.iter().any(|binding| binding.2 != Some(*mode)))
            .is_some()
        {}
        let id = ty.get_id().expect("a scrutinee is an enum");
        let fields = (0..self.get_definitions()[id].variants[*variant].fields.len()).map(|index| {
            match bindings.iter().find(|binding| binding.0 == index) {
                None => "_".into(),
                Some(&(_, variable, Some(mode))) if default_modes.is_empty() => {
                    format!("ref {}{}", mode.get_keyword(), self.format_binding(variable))
                }
                Some(&(_, variable, _)) => self.format_binding(variable),
            }
        });
        let pattern = self.format_variant(id, *variant, "", fields.collect());
        let path = &scrutinee.path[..scrutinee.path.len() - default_modes.len()];
        (format!("let {pattern} = "), self.format_place(&scrutinee.base, path))
    }

    /// A constructor or a pattern.
    fn format_variant(
        &self,
        id: TypeId,
        index: usize,
        turbofish: &str,
        fields: Vec<String>,
    ) -> String {
        let variant = &self.get_definitions()[id].variants[index];
        let path = format!("{}{turbofish}", variant.path);
        match variant.style {
            FieldStyle::Unit => path,
            FieldStyle::Positional if path.is_empty() && fields.len() == 1 => {
                format!("({},)", fields[0])
            }
            FieldStyle::Positional => format!("{path}({})", fields.join(", ")),
            FieldStyle::Named => {
                let fields = zip(&variant.fields, fields)
                    .map(|(field, text)| format!("{}: {text}", field.name));
                format!("{path} {{ {} }}", fields.format(", "))
            }
        }
    }

    /// The dereferences before a field are implicit.
    fn format_place(&self, base: &Base, path: &[Projection]) -> String {
        let mut text = match base {
            Base::Variable(id) => self.variables[id.0].name.clone(),
            Base::Temporary(value) => self.format_value(value, false),
        };
        for (projection, owner) in
            walk_path(&self.get_base_type(base), path, self.get_definitions()).0
        {
            if let Some(field) = projection.find_field(&owner, self.get_definitions()) {
                text = if text.starts_with('&') {
                    format!("({text}).{}", field.name)
                } else {
                    format!("{text}.{}", field.name)
                };
            }
        }
        "*".repeat(path.iter().rev().take_while(|&&step| step == Projection::Deref).count()) + &text
    }

    /// Writes an argument for a reference with a fresh lifetime. There rustc reads a `&` as its reborrow,
    /// which elsewhere it does only if inference has not equated the two lifetimes.
    fn format_reference_argument(&self, value: &Expression) -> String {
        if let Expression::Borrow(
            Mutability::Shared,
            Place { base: base @ Base::Variable(_), path },
        ) = value
            && let Some((Projection::Deref, pointer)) = path.split_last()
            && let Some((Mutability::Shared, _)) =
                walk_path(&self.get_base_type(base), pointer, self.get_definitions())
                    .1
                    .as_reference()
        {
            return self.format_place(base, pointer);
        }
        self.format_value(value, true)
    }

    /// If `is_expected`, the context determines the type of `value`.
    fn format_value(&self, value: &Expression, is_expected: bool) -> String {
        match value {
            Expression::Literal(text, _) => text.clone(),
            Expression::Use(place) => self.format_place(&place.base, &place.path),
            Expression::Borrow(mode, place) => {
                format!("&{}{}", mode.get_keyword(), self.format_place(&place.base, &place.path))
            }
            Expression::TwoPhaseBorrow(place) => {
                self.format_place(&place.base, &place.path[..place.path.len() - 1])
            }
            Expression::Call(callee, type_arguments, arguments) => {
                let signature = &self.get_definitions()[*callee];
                let is_explicit = self.needs_turbofish(signature, arguments, is_expected);
                let format_turbofish = |types: &[Type]| match is_explicit && !types.is_empty() {
                    true => {
                        format!("::<{}>", types.iter().map(|ty| self.format_type(ty)).format(", "))
                    }
                    false => String::new(),
                };
                // A tuple has no turbofish, so each of its fields determines its own type.
                let is_expected = is_expected || !signature.path.is_empty();
                let arguments = zip(arguments, &signature.inputs)
                    .map(|(argument, input)| match input.as_reference() {
                        Some(_) if input.lifetimes != [Lifetime::Static] => {
                            self.format_reference_argument(argument)
                        }
                        _ => self.format_value(argument, is_expected),
                    })
                    .collect_vec();
                let (outer, own) = type_arguments.split_at(signature.outer_parameter_count);
                if let Callable::Constructor(id, variant) = signature.callable {
                    return self.format_variant(id, variant, &format_turbofish(own), arguments);
                }
                let (owner, name) =
                    signature.path.split_at(signature.path.rfind("::").unwrap_or(0));
                format!(
                    "{owner}{}{name}{}({})",
                    format_turbofish(outer),
                    format_turbofish(own),
                    arguments.join(", ")
                )
            }
        }
    }

    fn needs_turbofish(
        &self,
        signature: &Signature,
        arguments: &[Expression],
        is_expected: bool,
    ) -> bool {
        let determined =
            zip(&signature.inputs, arguments).filter(|(_, argument)| self.is_determined(argument));
        let known = chain(determined.map(|(ty, _)| ty), is_expected.then_some(&signature.output))
            .collect_vec();
        let is_known = |index| known.iter().any(|ty| ty.has_parameter(index));
        !signature.path.is_empty() && !(0..signature.generics.parameters.len()).all(is_known)
    }

    /// Whether the type of `value` is inferred without its context.
    fn is_determined(&self, value: &Expression) -> bool {
        let Expression::Call(callee, _, arguments) = value else { return true };
        match &self.get_definitions()[*callee] {
            tuple if tuple.path.is_empty() => {
                arguments.iter().all(|argument| self.is_determined(argument))
            }
            signature => {
                self.needs_turbofish(signature, arguments, true)
                    || !self.needs_turbofish(signature, arguments, false)
            }
        }
    }
}
