//! `let a: T;`

use crate::language::form::*;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct LetUninit(pub Type);

impl StatementForm for LetUninit {
    const DECLARES_VARIABLE: bool = true;
    const INPUTS: &[&str] = &["declared_empty"];
    const COST: u32 = 4;

    fn parse(parser: &mut SketchParser) -> Parsed<Self> {
        guard!(parser.accept("let"));
        let name = parser.parse_binding()?;
        guard!(parser.accept(":"));
        let (start, (ty, lifetime)) = (parser.find_token_start(), parser.parse_type()?);
        if lifetime.is_some() || parser.peek() == "=" {
            let message = "a `let` has a value, or else a type without a lifetime";
            return Err(parser.report_since(start, message));
        }
        parser.declare_variable(name);
        Ok(Some(SkeletonSlot::Fixed(LetUninit(ty))))
    }

    fn print(self, context: PrintContext, f: &mut Formatter) -> fmt::Result {
        write!(f, "let {}: {};", context.binding, self.0.display(None))
    }

    fn operands_mut(&mut self) -> Operands<'_> {
        Operands { annotation: Some(&mut self.0), ..Operands::default() }
    }

    fn check_type(self, ty: Type) -> Result<(), TypeError> {
        require(ty.inner.is_none(), TypeError::TooManyReferences)
    }

    fn enumerate(hole: Hole, domain: &OperandDomain, mut add: impl FnMut(Self, Type)) {
        if hole == Hole::Statement {
            domain.annotations.iter().for_each(|&ty| add(LetUninit(ty), ty));
        }
    }
}
