//! `while cond() { … }`

use crate::language::form::*;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct While;

impl StatementForm for While {
    const CONTROL: Control = Control::Open(ScopeKind::Loop);
    const HEADER: Option<Self> = Some(While);
    const SUPPORT_ITEM: Option<&str> = super::if_else::If::SUPPORT_ITEM;

    fn parse(parser: &mut SketchParser) -> Parsed<Self> {
        guard!(parser.accept("while"));
        parser.expect("cond ( ) {").map(|()| Some(SkeletonSlot::Fixed(While)))
    }

    fn print(self, _: PrintContext, f: &mut Formatter) -> fmt::Result {
        f.write_str("while cond() {")
    }
}
