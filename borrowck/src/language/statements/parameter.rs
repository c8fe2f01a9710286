//! `a: &T` or `a: &mut T` in the signature.

use crate::language::form::*;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Parameter(pub Type, pub Lifetime);

impl StatementForm for Parameter {
    const CONTROL: Control = Control::Entry;
    const DECLARES_VARIABLE: bool = true;
    const INPUTS: &[&str] = &["declared_full"];
    const COST: u32 = 3;

    /// A body has no parameters. The signature is parsed with [`parse_parameter`].
    fn parse(_: &mut SketchParser) -> Parsed<Self> {
        Ok(None)
    }

    fn print(self, context: PrintContext, f: &mut Formatter) -> fmt::Result {
        write!(f, "{}: {}", context.binding, self.0.display(Some(self.1)))
    }

    fn operands_mut(&mut self) -> Operands<'_> {
        let Parameter(ty, lifetime) = self;
        Operands { annotation: Some(ty), lifetime: Some(lifetime), ..Operands::default() }
    }

    fn check_type(self, ty: Type) -> Result<(), TypeError> {
        require(ty.outer.is_some(), TypeError::ExpectedReference)?;
        require(ty.inner.is_none(), TypeError::TooManyReferences)
    }

    fn enumerate(hole: Hole, domain: &OperandDomain, mut add: impl FnMut(Self, Type)) {
        if let Hole::Parameter(lifetime) = hole {
            domain.annotations.iter().for_each(|&ty| add(Parameter(ty, lifetime), ty));
        }
    }
}

pub(crate) fn parse_parameter(parser: &mut SketchParser) -> kanren::Result<Parameter> {
    let name = parser.parse_binding()?;
    if parser.find_variable(name).is_some() {
        let start = parser.find_token_start() - name.len();
        return Err(parser.report_since(start, "the parameters have the same name"));
    }
    parser.expect(":")?;
    let (ty, lifetime) = parser.parse_type()?;
    parser.declare_variable(name);
    Ok(Parameter(ty, parser.intern_lifetime(lifetime)))
}
