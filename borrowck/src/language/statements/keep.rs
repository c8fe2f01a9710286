//! `keep(place);`, a call whose argument must be `'static`.

use crate::language::form::*;

/// The argument is always an [`Rvalue::Use`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Keep(pub Rvalue);

impl StatementForm for Keep {
    const INPUTS: &[&str] = &["keeps"];
    const SUPPORT_ITEM: Option<&str> = Some("fn keep<T: 'static>(_: T) {}\n");
    const COST: u32 = 3;

    fn parse(parser: &mut SketchParser) -> Parsed<Self> {
        guard!(parser.accept("keep ("));
        let argument = Rvalue::Use(parser.parse_place()?);
        parser.expect(")").map(|()| Some(SkeletonSlot::Fixed(Keep(argument))))
    }

    fn print(self, context: PrintContext, f: &mut Formatter) -> fmt::Result {
        write!(f, "keep({});", self.0.display(context.names))
    }

    fn operands_mut(&mut self) -> Operands<'_> {
        Operands { rvalue: Some(&mut self.0), ..Operands::default() }
    }

    fn check_type(self, ty: Type) -> Result<(), TypeError> {
        require(ty.outer.is_some(), TypeError::ExpectedReference)
    }

    fn enumerate(hole: Hole, domain: &OperandDomain, mut add: impl FnMut(Self, Type)) {
        if hole == Hole::Statement {
            domain.places.iter().for_each(|&(place, ty)| add(Keep(Rvalue::Use(place)), ty));
        }
    }
}
