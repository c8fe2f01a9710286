//! Unification of types, which ignores their lifetimes.

use std::iter::zip;

use crate::prelude::{Type, TypeHead};

/// The value of each inference variable.
#[derive(Clone, Default)]
pub(super) struct Substitution {
    values: Vec<Option<Type>>,
}

impl Substitution {
    pub fn count_variables(&self) -> usize {
        self.values.len()
    }

    pub fn add_variable(&mut self) -> Type {
        self.values.push(None);
        Type::from_parameter(self.values.len() - 1)
    }

    /// `ty` with each bound variable replaced.
    pub fn resolve_type(&self, ty: &Type) -> Type {
        match ty.head {
            TypeHead::Parameter(index) if let Some(value) = &self.values[index] => {
                self.resolve_type(value)
            }
            _ => Type {
                arguments: ty.arguments.iter().map(|own| self.resolve_type(own)).collect(),
                ..ty.clone()
            },
        }
    }

    /// Returns whether `left` and `right` unify. If they do not, nothing is bound.
    pub fn unify_types(&mut self, left: &Type, right: &Type) -> bool {
        let mut unified = self.clone();
        let is_unified = unified.bind_variables(left, right);
        if is_unified {
            *self = unified;
        }
        is_unified
    }

    fn bind_variables(&mut self, left: &Type, right: &Type) -> bool {
        let (left, right) = (self.resolve_type(left), self.resolve_type(right));
        match ((left.head, &right), (right.head, &left)) {
            _ if left.head == right.head => zip(&left.arguments, &right.arguments)
                .all(|(own, other)| self.bind_variables(own, other)),
            ((TypeHead::Parameter(index), value), _) | (_, (TypeHead::Parameter(index), value)) => {
                self.values[index] = Some(value.erase_lifetimes());
                !value.has_parameter(index)
            }
            _ => false,
        }
    }
}
