//! `return rvalue;`, where the rvalue is a reference.

use crate::language::form::*;

/// The lifetime is that of the return type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Return(pub Rvalue, pub Lifetime);

impl StatementForm for Return {
    const CONTROL: Control = Control::Return;
    const INPUTS: &[&str] = &["returns"];

    fn parse(parser: &mut SketchParser) -> Parsed<Self> {
        let start = parser.find_token_start();
        guard!(parser.accept("return"));
        let Some((_, lifetime)) = parser.return_type else {
            return Err(parser.report_since(start, "only a function with a result can `return`"));
        };
        SkeletonSlot::parse(parser, Hole::Return(lifetime), |rvalue| Return(rvalue, lifetime))
    }

    fn print(self, context: PrintContext, f: &mut Formatter) -> fmt::Result {
        write!(f, "return {};", self.0.display(context.names))
    }

    fn operands_mut(&mut self) -> Operands<'_> {
        Operands { rvalue: Some(&mut self.0), lifetime: Some(&mut self.1), ..Operands::default() }
    }

    fn check_type(self, ty: Type) -> Result<(), TypeError> {
        self.0.reject_implicit_reborrow(ty)?;
        require(ty.outer.is_some(), TypeError::ExpectedReference)?;
        require(ty.inner.is_none(), TypeError::TooManyReferences)
    }

    fn enumerate(hole: Hole, domain: &OperandDomain, mut add: impl FnMut(Self, Type)) {
        if let Hole::Return(lifetime) = hole {
            domain.rvalues.iter().for_each(|&(rvalue, ty)| add(Return(rvalue, lifetime), ty));
        }
    }

    fn emit_facts(self, local: Variable, emit: &mut impl FactSink) {
        emit("returns", row![local, Region::Universal(self.1)]);
    }
}
