//! Statements, conditions and patterns.

use kanren::Result;
use syn::{Expr, Pat, Stmt};

use super::reader::FunctionReader;
use crate::prelude::{Callable, Mutability, Type};
use crate::typed::place::Projection;
use crate::typed::syntax::{Block, Condition, Expression, Pattern, Statement};

impl FunctionReader<'_> {
    /// If `is_tail`, the value of `block` is that of the function.
    pub fn read_block(&mut self, block: &syn::Block, is_tail: bool) -> Result<Block> {
        let outer_count = self.visible.len();
        let statements = block.stmts.iter().enumerate().map(|(index, statement)| {
            self.descend(statement, |reader| match statement {
                Stmt::Local(local) => reader.read_let(local),
                Stmt::Expr(value, end) => reader.read_statement(
                    value,
                    is_tail && end.is_none() && index + 1 == block.stmts.len(),
                ),
                Stmt::Item(item) => Err(reader.source.refuse(item, "an item inside `f`")),
                Stmt::Macro(own) => Err(reader.refuse_macro(&own.mac)),
            })
        });
        let statements = statements.collect();
        self.visible.truncate(outer_count);
        statements
    }

    fn read_let(&mut self, local: &syn::Local) -> Result<Statement> {
        let (pattern, annotation) = match &local.pat {
            Pat::Type(own) => {
                (&*own.pat, Some(self.resolve_in_body(own, |scope| scope.resolve_type(&own.ty))?))
            }
            other => (other, None),
        };
        let (value, ty) = match (&local.init, annotation) {
            (Some(init), _) if init.diverge.is_some() => {
                return Err(self.source.refuse(local, "`let … else`"));
            }
            (Some(init), Some(ty)) => (Some(self.read_coerced(&init.expr, &ty)?), ty),
            (Some(init), None) => self
                .read_value(&init.expr, None)
                .map(|(value, ty)| (Some(value), ty.erase_lifetimes()))?,
            (None, annotation) => (None, annotation.unwrap_or_else(|| self.add_unknown(local))),
        };
        match (pattern, value) {
            (Pat::Wild(_), Some(Expression::Use(_))) => {
                Err(self.source.refuse(local, "`let _` of a place"))
            }
            (Pat::Wild(_), Some(value)) => Ok(Statement::Evaluate(value)),
            (_, value) => Ok(Statement::Let(self.declare_pattern(pattern, ty)?, value)),
        }
    }

    fn read_statement(&mut self, statement: &Expr, is_tail: bool) -> Result<Statement> {
        Ok(match statement {
            Expr::Assign(own) => {
                let (place, ty) = self.read_place(&own.left)?;
                if place.as_temporary().is_some() && place.path.is_empty() {
                    return Err(self.source.refuse(&own.left, "an assignment to what is no place"));
                }
                Statement::Assign(place, self.read_coerced(&own.right, &ty)?)
            }
            Expr::Block(syn::ExprBlock { label: Some(label), .. })
            | Expr::Loop(syn::ExprLoop { label: Some(label), .. })
            | Expr::While(syn::ExprWhile { label: Some(label), .. }) => {
                return Err(self.source.refuse(label, "a label"));
            }
            Expr::Block(own) => Statement::Block(self.read_block(&own.block, is_tail)?),
            Expr::Loop(own) => Statement::Loop(self.read_block(&own.body, false)?),
            Expr::While(own) => {
                let (condition, body) = self.read_guarded(&own.cond, &own.body, false)?;
                Statement::While(condition, body)
            }
            Expr::If(own) => {
                let (condition, first) = self.read_guarded(&own.cond, &own.then_branch, is_tail)?;
                let second = match own.else_branch.as_ref().map(|(_, arm)| &**arm) {
                    None => Vec::new(),
                    Some(Expr::Block(arm)) => self.read_block(&arm.block, is_tail)?,
                    Some(arm) => {
                        vec![self.descend(arm, |reader| reader.read_statement(arm, is_tail))?]
                    }
                };
                Statement::If(condition, first, second)
            }
            Expr::Break(own) if own.label.is_none() && own.expr.is_none() => Statement::Break,
            Expr::Break(own) => {
                return Err(self.source.refuse(own, "a `break` with a label or a value"));
            }
            Expr::Return(own) => self.read_return(own, own.expr.as_deref())?,
            value if is_tail && self.function.output.is_some() => {
                self.read_return(value, Some(value))?
            }
            value => Statement::Evaluate(self.read_value(value, None)?.0),
        })
    }

    fn read_return(
        &mut self,
        node: &impl syn::spanned::Spanned,
        value: Option<&Expr>,
    ) -> Result<Statement> {
        match (self.function.output.clone(), value) {
            (Some(ty), Some(value)) => Ok(Statement::Return(Some(self.read_coerced(value, &ty)?))),
            (None, None) => Ok(Statement::Return(None)),
            _ => Err(self
                .source
                .describe(node, "this `return` does not match the signature of `f`")
                .into()),
        }
    }

    /// A condition, and the block in which its variables are in scope.
    fn read_guarded(
        &mut self,
        condition: &Expr,
        body: &syn::Block,
        is_tail: bool,
    ) -> Result<(Condition, Block)> {
        let outer_count = self.visible.len();
        let condition = match condition {
            Expr::Let(own) => Condition::Pattern(self.read_pattern(&own.pat, &own.expr)?),
            other => {
                Condition::Value(self.read_coerced(other, &self.definitions.get_primitive("bool"))?)
            }
        };
        let body = self.read_block(body, is_tail)?;
        self.visible.truncate(outer_count);
        Ok((condition, body))
    }

    fn read_pattern(&mut self, pattern: &Pat, value: &Expr) -> Result<Pattern> {
        let (mut scrutinee, ty) = self.read_place(value)?;
        let (mut ty, mut default_mode) = (self.resolve_type(value, &ty)?, None);
        while let Some((mode, target)) = ty.as_reference() {
            default_mode = Some(mode.min(default_mode.unwrap_or(mode)));
            (scrutinee, ty) = (scrutinee.project(Projection::Deref), target.clone());
        }
        let (path, fields): (syn::Path, Vec<(String, &Pat)>) = match pattern {
            Pat::Ident(own) => (own.ident.clone().into(), Vec::new()),
            Pat::Path(own) => (own.path.clone(), Vec::new()),
            Pat::TupleStruct(own) => {
                let count =
                    own.elems.len() - usize::from(matches!(own.elems.last(), Some(Pat::Rest(_))));
                (
                    own.path.clone(),
                    (0..count).map(|index| index.to_string()).zip(&own.elems).collect(),
                )
            }
            Pat::Struct(own) => (
                own.path.clone(),
                own.fields
                    .iter()
                    .map(|field| (self.source.get_text(&field.member), &*field.pat))
                    .collect(),
            ),
            other => {
                return Err(self.source.refuse(other, "a pattern that is no variant of an enum"));
            }
        };
        let (callee, type_arguments) = self.read_callee(&path)?;
        let signature = &self.definitions[callee];
        let (id, variant) = match signature.callable {
            Callable::Constructor(id, variant) if self.definitions[id].variants.len() > 1 => {
                (id, variant)
            }
            _ => return Err(self.source.refuse(pattern, "an irrefutable pattern")),
        };
        let own_type = signature.output.substitute(&[], &type_arguments);
        if !self.substitution.unify_types(&ty, &own_type) {
            return Err(self.describe_mismatch(pattern, &ty, &own_type));
        }
        let mut bindings = Vec::new();
        for (name, field) in fields {
            let index = self.definitions[id].variants[variant]
                .fields
                .iter()
                .position(|own| own.name == name);
            let index = index.ok_or_else(|| {
                self.source.describe(field, format!("`{}` has no field `{name}`", signature.path))
            })?;
            let binding = match field {
                Pat::Wild(_) => continue,
                Pat::Ident(own)
                    if own.subpat.is_none()
                        && !own.ident.to_string().starts_with(char::is_uppercase) =>
                {
                    own
                }
                Pat::Rest(own) => return Err(self.source.refuse(own, "`..` before a field")),
                other => return Err(self.source.refuse(other, "a nested pattern")),
            };
            let has_mut = binding.mutability.is_some();
            let mode = if binding.by_ref.is_some() {
                Some(Mutability::from_flag(has_mut))
            } else {
                default_mode.filter(|_| !has_mut)
            };
            let ty: Type =
                signature.inputs[index].substitute(&[], &type_arguments).erase_lifetimes();
            let ty = mode.map_or(ty.clone(), |mode| ty.to_reference(mode));
            bindings.push((
                index,
                self.declare_variable(&binding.ident, ty, has_mut && mode.is_none()),
                mode,
            ));
        }
        Ok(Pattern { scrutinee, variant, bindings })
    }
}
