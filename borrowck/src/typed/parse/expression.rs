//! Values, places and coercions.

use std::iter::zip;

use itertools::Itertools;
use kanren::{Error, Result, format_count};
use syn::Expr;
use syn::spanned::Spanned;

use super::reader::FunctionReader;
use crate::prelude::{Callable, Lifetime, Mutability, Notation, SignatureId, Type};
use crate::typed::place::{Projection, list_projections};
use crate::typed::syntax::{Base, Expression, Place};

/// The place that holds `value`.
fn to_place(value: Expression) -> Place {
    match value {
        Expression::Use(place) => place,
        other => Place { base: Base::Temporary(other.into()), path: Vec::new() },
    }
}

impl FunctionReader<'_> {
    pub fn read_place(&mut self, place: &Expr) -> Result<(Place, Type)> {
        self.read_value(place, None).map(|(value, ty)| (to_place(value), ty))
    }

    /// Reads `value` where the `expected` type is required, and a reference is reborrowed to match it.
    pub fn read_coerced(&mut self, value: &Expr, expected: &Type) -> Result<Expression> {
        let (expression, found) = self.read_value(value, Some(expected))?;
        let (expected, found) =
            (self.resolve_type(value, expected)?, self.resolve_type(value, &found)?);
        let mismatch = self.describe_mismatch(value, &expected, &found);
        let (Some((mode, target)), Some((own_mode, own_target))) =
            (expected.as_reference(), found.as_reference())
        else {
            return self
                .substitution
                .unify_types(&expected, &found)
                .then_some(expression)
                .ok_or(mismatch);
        };
        let (mut path, mut ty) = (Vec::new(), own_target.clone());
        while !self.substitution.unify_types(target, &ty) {
            let Some(next) = self.definitions.find_deref_target(&ty) else { return Err(mismatch) };
            ty = next.clone();
            path.push(Projection::Deref);
        }
        let mut place = match expression {
            _ if own_mode < mode => return Err(mismatch),
            // The reborrow of a fresh reference changes nothing.
            Expression::Borrow(..) | Expression::Call(..) | Expression::Literal(..)
                if path.is_empty() && own_mode == mode =>
            {
                return Ok(expression);
            }
            Expression::Borrow(own_mode, place) if own_mode == mode => place,
            other => to_place(other).project(Projection::Deref),
        };
        place.path.extend(path);
        Ok(Expression::Borrow(mode, place))
    }

    /// `expected` guides the inference of a call's type arguments.
    pub fn read_value(
        &mut self,
        value: &Expr,
        expected: Option<&Type>,
    ) -> Result<(Expression, Type)> {
        self.descend(value, |reader| reader.read_syntax(value, expected))
    }

    fn read_syntax(&mut self, value: &Expr, expected: Option<&Type>) -> Result<(Expression, Type)> {
        match value {
            Expr::Paren(own) => self.read_value(&own.expr, expected),
            Expr::Lit(own) => self.read_literal(&own.lit),
            Expr::Path(own)
                if let Some(&(_, id)) =
                    self.visible.iter().rfind(|(name, _)| own.path.is_ident(name)) =>
            {
                Ok((
                    Expression::Use(Place::from_variable(id)),
                    self.function.variables[id.0].ty.erase_lifetimes(),
                ))
            }
            Expr::Reference(own) => {
                let ((place, ty), mode) =
                    (self.read_place(&own.expr)?, Mutability::from_flag(own.mutability.is_some()));
                Ok((Expression::Borrow(mode, place), ty.to_reference(mode)))
            }
            Expr::Unary(own) if let syn::UnOp::Deref(_) = own.op => {
                let (place, ty) = self.read_place(&own.expr)?;
                let ty = self.resolve_type(value, &ty)?;
                let error = || {
                    self.source.describe(
                        value,
                        format!("`{}` is no reference and no `Box`", self.format_type(&ty)),
                    )
                };
                let target = self.definitions.find_deref_target(&ty).ok_or_else(error)?;
                Ok((Expression::Use(place.project(Projection::Deref)), target.clone()))
            }
            Expr::Field(own) => self.read_field(own),
            Expr::Path(own) if own.qself.is_none() => {
                let callee = self.read_callee(&own.path)?;
                if self.definitions[callee.0].is_function() {
                    return Err(self.source.refuse(value, "a function as a value"));
                }
                self.read_call(value, callee, Vec::new(), expected)
            }
            Expr::Call(own)
                if let Expr::Path(function) = &*own.func
                    && function.qself.is_none() =>
            {
                let callee = self.read_callee(&function.path)?;
                self.read_call(value, callee, own.args.iter().collect(), expected)
            }
            Expr::Tuple(own) => {
                let id = self.definitions.find_by_notation(Notation::Tuple, own.elems.len());
                let callee = id.and_then(|id| self.definitions.find_constructor(id, 0));
                let callee = callee.ok_or_else(|| self.source.refuse(value, "so long a tuple"))?;
                let types = own.elems.iter().map(|element| self.add_unknown(element)).collect();
                self.read_call(value, (callee, types), own.elems.iter().collect(), expected)
            }
            Expr::Struct(own) if own.rest.is_none() => self.read_struct(own, expected),
            Expr::Macro(own) => Err(self.refuse_macro(&own.mac)),
            other => Err(self.source.refuse(other, &self.describe_syntax(other))),
        }
    }

    fn read_literal(&mut self, literal: &syn::Lit) -> Result<(Expression, Type)> {
        let name = match literal {
            syn::Lit::Int(_) | syn::Lit::Float(_)
                if self.definitions.type_names.contains_key(literal.suffix()) =>
            {
                Some(literal.suffix())
            }
            syn::Lit::Int(_) => None,
            syn::Lit::Float(_) => Some("f64"),
            syn::Lit::Bool(_) => Some("bool"),
            syn::Lit::Char(_) => Some("char"),
            syn::Lit::Str(own) if !self.source.get_text(own).contains('\n') => Some("str"),
            other => return Err(self.source.refuse(other, "this literal")),
        };
        let ty = match name {
            Some("str") => self.definitions.get_primitive("str").to_reference(Mutability::Shared),
            Some(name) => self.definitions.get_primitive(name),
            None => {
                let ty = self.add_unknown(literal);
                self.integers.push((ty.clone(), literal.span()));
                ty
            }
        };
        Ok((Expression::Literal(self.source.get_text(literal), ty.clone()), ty))
    }

    fn read_field(&mut self, access: &syn::ExprField) -> Result<(Expression, Type)> {
        let (mut place, owner) = self.read_place(&access.base)?;
        let name = match &access.member {
            syn::Member::Named(name) => name.to_string(),
            syn::Member::Unnamed(index) => index.index.to_string(),
        };
        let mut ty = self.resolve_type(access, &owner)?;
        while let Some(target) = self.definitions.find_deref_target(&ty) {
            (place, ty) = (place.project(Projection::Deref), target.clone());
        }
        let is_struct = self.definitions.get_definition(&ty).is_some_and(|own| !own.is_enum);
        let is_named = |step: &Projection| {
            is_struct && step.find_field(&ty, self.definitions).is_some_and(|own| own.name == name)
        };
        let step = list_projections(&ty, self.definitions).into_iter().find(is_named);
        let step = step.ok_or_else(|| {
            self.source
                .describe(access, format!("`{}` has no field `{name}`", self.format_type(&owner)))
        })?;
        Ok((
            Expression::Use(place.project(step)),
            step.apply(&ty, self.definitions).erase_lifetimes(),
        ))
    }

    /// The function or constructor at `path`, and its type arguments.
    pub fn read_callee(&mut self, path: &syn::Path) -> Result<(SignatureId, Vec<Type>)> {
        let names = path.segments.iter().map(|segment| segment.ident.to_string()).collect_vec();
        let (qualified, last) =
            (names[names.len().saturating_sub(2)..].join("::"), &names[names.len() - 1]);
        let is_in_module = !qualified.starts_with(char::is_uppercase);
        let callee = self.definitions.value_names.get(&qualified).or(self
            .definitions
            .value_names
            .get(last)
            .filter(|_| is_in_module));
        let unknown = || {
            self.source
                .describe(path, format!("unknown variable, function or constructor `{qualified}`"))
        };
        let &callee = callee.ok_or_else(|| {
            unknown().help("declare it in this file; constants and statics are not supported")
        })?;
        let (mut types, count) = (Vec::new(), self.definitions[callee].generics.parameters.len());
        for segment in &path.segments {
            let (lifetimes, arguments) =
                self.resolve_in_body(path, |scope| scope.resolve_arguments(&segment.arguments))?;
            if lifetimes
                .into_iter()
                .chain(arguments.iter().flat_map(Type::iter_positions))
                .any(|own| own != Lifetime::Erased)
            {
                return Err(self.source.refuse(segment, "a named lifetime in a turbofish"));
            }
            types.extend(arguments);
        }
        if types.is_empty() {
            types = (0..count).map(|_| self.add_unknown(path)).collect();
        }
        if types.len() != count {
            return Err(self
                .source
                .describe(
                    path,
                    format!("`{qualified}` takes {}", format_count(count, "type argument")),
                )
                .into());
        }
        Ok((callee, types))
    }

    fn read_struct(
        &mut self,
        value: &syn::ExprStruct,
        expected: Option<&Type>,
    ) -> Result<(Expression, Type)> {
        let callee = self.read_callee(&value.path)?;
        let declared = match self.definitions[callee.0].callable {
            Callable::Constructor(id, variant) => self.definitions[id].variants[variant]
                .fields
                .iter()
                .map(|own| own.name.clone())
                .collect(),
            _ => Vec::new(),
        };
        if value.fields.iter().map(|field| self.source.get_text(&field.member)).ne(declared) {
            return Err(self
                .source
                .refuse(value, "a list of fields other than the declared one, in its order,"));
        }
        self.read_call(
            value,
            callee,
            value.fields.iter().map(|field| &field.expr).collect(),
            expected,
        )
    }

    fn read_call(
        &mut self,
        call: &impl Spanned,
        (callee, types): (SignatureId, Vec<Type>),
        arguments: Vec<&Expr>,
        expected: Option<&Type>,
    ) -> Result<(Expression, Type)> {
        let signature = &self.definitions[callee];
        if arguments.len() != signature.inputs.len() {
            let message = format!(
                "`{}` takes {}",
                signature.path,
                format_count(signature.inputs.len(), "argument")
            );
            return Err(self.source.describe(call, message).into());
        }
        let output = signature.output.substitute(&[], &types).erase_lifetimes();
        // A reference may still be coerced to the expected type, so it need not equal that.
        if let Some(expected) = expected.filter(|_| signature.output.as_reference().is_none()) {
            self.substitution.unify_types(expected, &output);
        }
        let mut values = Vec::new();
        for (argument, input) in zip(&arguments, &signature.inputs) {
            values.push(self.read_coerced(argument, &input.substitute(&[], &types))?);
        }
        // An implicit reborrow differs from an explicit one only by what is evaluated after it.
        let last_access = values
            .iter()
            .rposition(|value| !self.function.is_constant(value))
            .filter(|_| signature.is_function());
        for (value, argument) in zip(&mut values, arguments).take(last_access.unwrap_or(0)) {
            if let (Expression::Borrow(Mutability::Mutable, place), false) =
                (&value, matches!(argument, Expr::Reference(_)))
            {
                *value = Expression::TwoPhaseBorrow(place.clone());
            }
        }
        Ok((Expression::Call(callee, types, values), output))
    }

    pub fn refuse_macro(&self, invocation: &syn::Macro) -> Error {
        self.source
            .refuse(invocation, &format!("the macro `{}!`", self.source.get_text(&invocation.path)))
    }

    fn describe_syntax(&self, value: &Expr) -> String {
        let construct = match value {
            Expr::Binary(own) => {
                return format!("the operator `{}`", self.source.get_text(&own.op));
            }
            Expr::Unary(own) => return format!("the operator `{}`", self.source.get_text(&own.op)),
            Expr::MethodCall(own) => return format!("the method call `.{}()`", own.method),
            Expr::Array(_) | Expr::Repeat(_) => "an array",
            Expr::Async(_) | Expr::Await(_) => "`async` code",
            Expr::Call(_) => "a call of a value",
            Expr::Cast(_) => "a cast with `as`",
            Expr::Closure(_) => "a closure",
            Expr::Continue(_) => "`continue`",
            Expr::ForLoop(_) => "a `for` loop",
            Expr::Index(_) => "indexing",
            Expr::Match(_) => "`match`",
            Expr::Range(_) => "a range",
            Expr::RawAddr(_) => "a raw borrow",
            Expr::Struct(_) => "struct update syntax",
            Expr::Try(_) => "the operator `?`",
            Expr::Unsafe(_) => "an `unsafe` block",
            Expr::Block(_) => "a block as a value",
            Expr::If(_) => "`if` as a value",
            Expr::Loop(_) | Expr::While(_) => "a loop as a value",
            Expr::Assign(_) | Expr::Break(_) | Expr::Return(_) => "a statement as a value",
            _ => "this expression",
        };
        construct.into()
    }
}
