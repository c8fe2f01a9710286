//! `{ … }`, and the closing brace of every compound statement.

use crate::language::form::*;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Block;

impl StatementForm for Block {
    const CONTROL: Control = Control::Open(ScopeKind::Block);
    const HEADER: Option<Self> = Some(Block);

    fn parse(parser: &mut SketchParser) -> Parsed<Self> {
        Ok(parser.accept("{").then_some(SkeletonSlot::Fixed(Block)))
    }

    fn print(self, _: PrintContext, f: &mut Formatter) -> fmt::Result {
        f.write_str("{")
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Close;

impl StatementForm for Close {
    const CONTROL: Control = Control::Close;

    fn parse(parser: &mut SketchParser) -> Parsed<Self> {
        Ok(parser.accept("}").then_some(SkeletonSlot::Fixed(Close)))
    }

    fn print(self, _: PrintContext, f: &mut Formatter) -> fmt::Result {
        f.write_str("}")
    }
}
