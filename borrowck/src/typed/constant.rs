//! Values that have no effect and hold no loan.

use super::syntax::{Expression, Function};
use crate::prelude::{Callable, Definitions, INTEGER_TYPES, Mutability, Type};

/// The simplest value of `ty` that holds no loan: a literal, or a constructor with no field.
pub(super) fn find_constant(ty: &Type, definitions: &Definitions) -> Option<Expression> {
    let (id, literal) =
        (ty.get_id()?, |text: &str| Some(Expression::Literal(text.into(), ty.clone())));
    match definitions[id].path.as_str() {
        _ if definitions[id].has_visible_fields => {
            let variant =
                definitions[id].variants.iter().position(|variant| variant.fields.is_empty())?;
            Some(Expression::Call(
                definitions.find_constructor(id, variant)?,
                ty.arguments.clone(),
                Vec::new(),
            ))
        }
        "bool" => literal("true"),
        name if INTEGER_TYPES.contains(&name) => literal("0"),
        _ => None,
    }
}

impl Function {
    /// Whether `value` has no effect and holds no loan. rustc promotes a `&` of such a value to `'static`.
    pub(super) fn is_constant(&self, value: &Expression) -> bool {
        let definitions = self.get_definitions();
        match value {
            Expression::Literal(..) => true,
            Expression::Call(callee, _, arguments) => {
                matches!(definitions[*callee].callable, Callable::Constructor(id, _) if !definitions[id].has_destructor)
                    && arguments.iter().all(|argument| self.is_constant(argument))
            }
            Expression::Borrow(Mutability::Shared, place) => {
                place.as_temporary().is_some_and(|own| self.is_constant(own))
            }
            _ => false,
        }
    }
}
