//! The state of reading one function, and its signature.

use itertools::{Itertools, chain};
use kanren::{Error, Result};
use syn::spanned::Spanned;

use super::inference::Substitution;
use crate::prelude::{
    Definitions, Elision, INTEGER_TYPES, Lifetime, MAX_TYPE_SIZE, Prelude, RustSource, Type,
    TypeScope,
};
use crate::typed::syntax::{Expression, Function, Part, VariableId, visit_statements};
use crate::typed::transfer::list_lifetime_bounds;

/// The most statements and expressions in a function, and the deepest that they may be nested.
const MAX_NODE_COUNT: usize = 2000;
const MAX_DEPTH: usize = 64;

pub(super) struct FunctionReader<'a> {
    pub source: &'a RustSource,
    pub definitions: &'a Definitions,
    pub function: Function,
    pub substitution: Substitution,
    pub type_scope: TypeScope<'a>,
    /// The variables in scope, under their names in the source. The innermost is last.
    pub visible: Vec<(String, VariableId)>,
    /// Each inference variable, with the span that introduced it.
    unknowns: Vec<(Type, proc_macro2::Span)>,
    /// The type of each integer literal without a suffix.
    pub integers: Vec<(Type, proc_macro2::Span)>,
    node_count: usize,
    depth: usize,
}

impl<'a> FunctionReader<'a> {
    pub fn new(prelude: &'a Prelude, source: &'a RustSource) -> FunctionReader<'a> {
        let (definitions, function) = (prelude.get_definitions(), Function::new(prelude));
        let (substitution, visible, unknowns, integers, node_count, depth) = Default::default();
        let type_scope = TypeScope::new(definitions, source);
        FunctionReader {
            source,
            definitions,
            function,
            substitution,
            type_scope,
            visible,
            unknowns,
            integers,
            node_count,
            depth,
        }
    }

    pub fn read_function(mut self, item: &syn::ItemFn) -> Result<Function> {
        if let Some(parameter) = item.sig.generics.type_params().next() {
            return Err(self.source.refuse(parameter, "a type parameter of `f`"));
        }
        let (inputs, output) = self.type_scope.resolve_signature(&item.sig)?;
        self.function.lifetimes = self.type_scope.lifetimes.clone();
        self.function.bounds =
            list_lifetime_bounds(self.type_scope.generics.bounds.clone()).collect();
        // An unused lifetime is dropped, so the bounds that pass through it are stated.
        for middle in (0..self.function.lifetimes.len()).map(Lifetime::Index) {
            let pairs = self.function.bounds.iter().cartesian_product(&self.function.bounds);
            let joined = pairs.filter(|(first, second)| {
                first.1 == middle && second.0 == middle && first.0 != second.1
            });
            let joined = joined.map(|(first, second)| (first.0, second.1)).collect_vec();
            self.function.bounds.extend(joined);
        }
        self.function.output = Some(output).filter(|ty| *ty != self.definitions.get_unit());
        self.type_scope.elision = Elision::Fixed(Lifetime::Erased);
        for (input, ty) in item.sig.inputs.iter().zip(inputs) {
            if let syn::FnArg::Typed(typed) = input {
                let id = self.declare_pattern(&typed.pat, ty)?;
                self.function.parameters.push(id);
            }
        }
        self.function.body = self.read_block(&item.block, true)?;
        self.finish_types()?;
        let message = "`f` lacks a `return`, or has a `break` outside a loop";
        self.function.normalize().ok_or_else(|| self.source.describe(&item.sig, message).into())
    }

    /// Calls `read` one level deeper, within the limits on size.
    pub fn descend<T>(
        &mut self,
        node: &impl Spanned,
        read: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        (self.node_count, self.depth) = (self.node_count + 1, self.depth + 1);
        if self.node_count > MAX_NODE_COUNT {
            return Err(self.source.refuse(
                node,
                &format!("a function of more than {MAX_NODE_COUNT} statements and expressions"),
            ));
        }
        if self.depth > MAX_DEPTH {
            return Err(self
                .source
                .refuse(node, &format!("nesting of more than {MAX_DEPTH} levels")));
        }
        let result = read(self);
        self.depth -= 1;
        result
    }

    pub fn add_unknown(&mut self, node: &impl Spanned) -> Type {
        let ty = self.substitution.add_variable();
        self.unknowns.push((ty.clone(), node.span()));
        ty
    }

    /// Calls `resolve` on the scope of types, in which `_` stands for a new inference variable.
    pub fn resolve_in_body<T>(
        &mut self,
        node: &impl Spanned,
        resolve: impl FnOnce(&mut TypeScope) -> Result<T>,
    ) -> Result<T> {
        self.type_scope.next_variable = Some(self.substitution.count_variables());
        let resolved = resolve(&mut self.type_scope)?;
        while Some(self.substitution.count_variables()) < self.type_scope.next_variable {
            self.add_unknown(node);
        }
        Ok(resolved)
    }

    /// Declares the variable of a pattern that is a name or `_`.
    pub fn declare_pattern(&mut self, pattern: &syn::Pat, ty: Type) -> Result<VariableId> {
        match pattern {
            syn::Pat::Ident(own) if own.by_ref.is_none() && own.subpat.is_none() => {
                Ok(self.declare_variable(&own.ident, ty, own.mutability.is_some()))
            }
            syn::Pat::Wild(_) => Ok(self.function.add_variable(None, ty, false)),
            other => Err(self.source.refuse(other, "destructuring in a `let` or a parameter")),
        }
    }

    /// A variable that would shadow another gets a new name, so that no reduction changes what a name means.
    pub fn declare_variable(
        &mut self,
        name: &syn::Ident,
        ty: Type,
        is_mutable: bool,
    ) -> VariableId {
        let id = self.function.add_variable(Some(&name.to_string()), ty, is_mutable);
        self.visible.push((name.to_string(), id));
        id
    }

    /// `ty`, as far as it is inferred.
    pub fn resolve_type(&self, node: &impl Spanned, ty: &Type) -> Result<Type> {
        let resolved = self.substitution.resolve_type(ty);
        if resolved.iter_subterms().count() + resolved.iter_positions().count() > MAX_TYPE_SIZE {
            return Err(self
                .source
                .refuse(node, &format!("a type of more than {MAX_TYPE_SIZE} parts")));
        }
        Ok(resolved)
    }

    pub fn format_type(&self, ty: &Type) -> String {
        self.definitions.format_type(&self.substitution.resolve_type(ty), &|_| None)
    }

    pub fn describe_mismatch(&self, node: &impl Spanned, expected: &Type, found: &Type) -> Error {
        let message = format!(
            "expected `{}`, found `{}`",
            self.format_type(expected),
            self.format_type(found)
        );
        self.source
            .describe(node, message)
            .help("only references and boxes are dereferenced implicitly")
            .into()
    }

    /// Gives each integer literal its type, and replaces the inference variables in the function.
    fn finish_types(&mut self) -> Result<()> {
        let integer = self.definitions.get_primitive("i32");
        for (ty, span) in std::mem::take(&mut self.integers) {
            let mut candidates =
                INTEGER_TYPES.iter().map(|name| self.definitions.get_primitive(name));
            if !candidates.any(|candidate| self.substitution.unify_types(&ty, &candidate)) {
                return Err(self.describe_mismatch(&span, &ty, &integer));
            }
        }
        for (ty, span) in &self.unknowns {
            if self.resolve_type(span, ty)?.iter_subterms().any(|part| part.get_id().is_none()) {
                return Err(self
                    .source
                    .describe(span, "this type cannot be inferred")
                    .help("add an annotation")
                    .into());
            }
        }
        let resolve = |ty: &mut Type| *ty = self.substitution.resolve_type(ty);
        chain(
            self.function.variables.iter_mut().map(|variable| &mut variable.ty),
            &mut self.function.output,
        )
        .for_each(resolve);
        visit_statements(&mut self.function.body, &mut |statement| {
            statement.visit_parts(&mut |part| match part {
                Part::Expression(Expression::Literal(_, ty)) => resolve(ty),
                Part::Expression(Expression::Call(_, types, _)) => {
                    types.iter_mut().for_each(resolve)
                }
                _ => {}
            });
        });
        Ok(())
    }
}
