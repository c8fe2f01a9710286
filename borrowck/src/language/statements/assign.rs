//! `place = rvalue;`

use crate::language::form::*;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Assign(pub Place, pub Rvalue);

impl StatementForm for Assign {
    const INPUTS: &[&str] = &["assigns"];

    fn parse(parser: &mut SketchParser) -> Parsed<Self> {
        let target = parser.parse_place()?;
        parser.expect("=")?;
        Ok(Some(SkeletonSlot::Fixed(Assign(target, Rvalue::parse(parser)?))))
    }

    fn print(self, context: PrintContext, f: &mut Formatter) -> fmt::Result {
        write!(f, "{} = {};", self.0.display(context.names), self.1.display(context.names))
    }

    fn operands_mut(&mut self) -> Operands<'_> {
        Operands { target: Some(&mut self.0), rvalue: Some(&mut self.1), ..Operands::default() }
    }

    fn check_type(self, ty: Type) -> Result<(), TypeError> {
        self.1.reject_implicit_reborrow(ty)
    }

    fn enumerate(hole: Hole, domain: &OperandDomain, mut add: impl FnMut(Self, Type)) {
        for &(rvalue, ty) in domain.rvalues.iter().filter(|_| hole == Hole::Statement) {
            let targets = domain.places.iter().filter(|(_, target_type)| *target_type == ty);
            targets.for_each(|&(target, _)| add(Assign(target, rvalue), ty));
        }
    }

    fn emit_facts(self, local: Variable, emit: &mut impl FactSink) {
        emit("assigns", row![local, self.0.variable, self.0.deref_count, self.0.field]);
    }

    /// Reading a place has a cost, which is higher if the target has the same variable.
    fn compute_cost(mut self) -> u32 {
        let source = self.1.place_mut();
        source.map_or(0, |source| if source.variable == self.0.variable { 11 } else { 3 })
    }
}
