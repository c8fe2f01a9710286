//! `if cond() { … }`, with an optional `else { … }`.

use crate::language::form::*;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct If;

impl StatementForm for If {
    const CONTROL: Control = Control::Open(ScopeKind::Conditional);
    const HEADER: Option<Self> = Some(If);
    const SUPPORT_ITEM: Option<&str> = Some("fn cond() -> bool {\n    true\n}\n");

    fn parse(parser: &mut SketchParser) -> Parsed<Self> {
        guard!(parser.accept("if"));
        parser.expect("cond ( ) {").map(|()| Some(SkeletonSlot::Fixed(If)))
    }

    fn print(self, _: PrintContext, f: &mut Formatter) -> fmt::Result {
        f.write_str("if cond() {")
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Else;

impl StatementForm for Else {
    const CONTROL: Control = Control::Else;

    fn parse(parser: &mut SketchParser) -> Parsed<Self> {
        Ok(parser.accept("} else {").then_some(SkeletonSlot::Fixed(Else)))
    }

    fn print(self, _: PrintContext, f: &mut Formatter) -> fmt::Result {
        f.write_str("} else {")
    }
}
