//! `let a = rvalue;`

use crate::language::form::*;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct LetInit(pub Rvalue);

impl StatementForm for LetInit {
    const DECLARES_VARIABLE: bool = true;
    const INPUTS: &[&str] = &["declared_full"];

    fn parse(parser: &mut SketchParser) -> Parsed<Self> {
        guard!(parser.accept("let"));
        let name = parser.parse_binding()?;
        guard!(parser.peek() != ":");
        parser.expect("=")?;
        SkeletonSlot::parse(parser, Hole::Initializer, LetInit)
            .inspect(|_| parser.declare_variable(name))
    }

    fn print(self, context: PrintContext, f: &mut Formatter) -> fmt::Result {
        write!(f, "let {} = {};", context.binding, self.0.display(context.names))
    }

    fn operands_mut(&mut self) -> Operands<'_> {
        Operands { rvalue: Some(&mut self.0), ..Operands::default() }
    }

    fn enumerate(hole: Hole, domain: &OperandDomain, mut add: impl FnMut(Self, Type)) {
        if matches!(hole, Hole::Initializer | Hole::Statement) {
            domain.rvalues.iter().for_each(|&(rvalue, ty)| add(LetInit(rvalue), ty));
        }
    }
}
