//! A line-by-line parser for the MIR dump.

use std::sync::LazyLock;

use kanren::{Diagnostic, Result};
use memchr::memmem::FinderRev;

use super::types::split_list;
use super::{Local, Mir, MirPlace, MirStatement, VarDebugInfo};
use crate::rustc::SourceRange;

impl Mir {
    /// Parses the two files that rustc dumps for a body: `*.nll.0.mir` and `*.regioncx.all.dot`.
    /// Lines that are irrelevant to borrow checking are skipped.
    pub fn parse(dump: &str, region_graph: &str) -> Result<Mir> {
        let mut mir = Mir::default();
        let mut is_cleanup = false;
        for (index, line) in dump.trim_start_matches('\u{feff}').lines().enumerate() {
            if let Some(row) = line.strip_prefix("| ") {
                mir.regions.parse_row(row);
            } else if line == "}" {
                // The rest shows the bytes of constants, which may be any text.
                break;
            } else if line.starts_with("fn ") {
                mir.is_function = true;
                let arguments = line.find("(_1: ").map(|start| split_list(&line[start + 1..]));
                mir.types.extend(arguments.into_iter().flatten().filter_map(parse_typed_local));
            } else if let Some(label) = line.strip_prefix("    bb") {
                let block = label.split([':', ' ']).next().and_then(|text| text.parse().ok());
                if block != Some(mir.blocks.len()) {
                    let cause = format!("line {} of the MIR: a block is out of order", index + 1);
                    return Err(Diagnostic::new(cause).into());
                }
                is_cleanup = label.contains("(cleanup)");
                mir.blocks.push(Vec::new());
            } else if let Some((code, range)) = split_comment(line) {
                match mir.blocks.last_mut() {
                    Some(block) => block.push(MirStatement::parse(code, range, is_cleanup)),
                    None => _ = mir.parse_declaration(code, range),
                }
            }
        }
        if mir.blocks.is_empty() || mir.blocks.iter().any(Vec::is_empty) {
            return Err(Diagnostic::new("the MIR lacks its statements, or their spans").into());
        }
        region_graph.lines().for_each(|line| mir.regions.parse_node(line));
        Ok(mir)
    }

    /// Parses `debug x => _1` or `let mut _2: u8`.
    fn parse_declaration(&mut self, code: &str, range: Option<SourceRange>) -> Option<()> {
        if let Some(entry) = code.strip_prefix("debug ") {
            let (name, place) = entry.split_once(" => ")?;
            let (place, _) = MirPlace::parse(place)?;
            self.variables.push(VarDebugInfo { name: name.into(), place, range });
        } else {
            let (local, type_text) =
                parse_typed_local(code.strip_prefix("let ")?.trim_start_matches("mut "))?;
            self.types.push((local, type_text));
            self.declarations.insert(local, range?);
        }
        Some(())
    }
}

/// Parses `_1: &u8`.
fn parse_typed_local(text: &str) -> Option<(Local, String)> {
    let (local, rest) = Local::parse(text)?;
    Some((local, rest.strip_prefix(": ")?.into()))
}

/// Splits `CODE; // scope 1 at SPAN`. Returns `None` for a line that is only a comment.
fn split_comment(line: &str) -> Option<(&str, Option<SourceRange>)> {
    static SEPARATOR: LazyLock<FinderRev> = LazyLock::new(|| FinderRev::new(" // "));
    let (code, comment) = line.split_at(SEPARATOR.rfind(line)?);
    let code = code.trim_ascii();
    let (_, span) = comment.split_once("scope ")?.1.split_once(" at ")?;
    let is_code = !code.is_empty() && !code.starts_with("//");
    is_code.then(|| (code.trim_end_matches(';'), SourceRange::parse(span)))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::rustc::mir::ConstraintCategory;

    const DUMP: &str = "\
| '?0 | Global | ['?0]
| '?0 | U0 | {bb0[0..=1], '?0}
| '?2 | U0 | {bb0[0..=1], '?0}
| '?1 | U0 | {}
| '?0 live at {bb0[0..=1]}
| '?1: '?0 due to Return(Normal) at Single(bb0[0]) (a (b).rs:2:5: 2:7 (#0)
fn f(_1: u8) -> &u8 {
    debug x => _1;                       // in scope 0 at a (b).rs:1:6: 1:7
    let mut _0: &u8;                     // return place in scope 0 at a (b).rs:1:16: 1:27
    bb0: {
        _0 = &_1;                        // scope 0 at a (b).rs:2:5: 2:7
                                         // + span: a (b).rs:2:5: 2:7
        return;                          // scope 0 at a (b).rs:3:2: 3:2
    }
}
";

    #[test]
    fn a_byte_order_mark_and_line_endings_do_not_affect_parsing() {
        for text in [DUMP.to_owned(), format!("\u{feff}{}", DUMP.replace('\n', "\r\n\r\n"))] {
            let mir = Mir::parse(&text, r#"r1[label="\'?1/U2 (for<\'x>)"][shape="box"];"#).unwrap();
            assert!(mir.get_statement_at("Mid(bb0[1])").unwrap().is_exit());
            assert_eq!(mir.compute_body_range().unwrap().to_string(), "a (b).rs:1:1");
            assert_eq!(mir.variables[0].name, "x");
            assert_eq!(mir.regions.constraints[0].category, ConstraintCategory::Return);
            assert_eq!(Vec::from_iter(mir.regions.find_never_live()), ["'?1"]);
            assert_eq!(Vec::from_iter(&mir.regions.bound_regions), ["'?1"]);
        }
    }

    #[test]
    fn a_block_out_of_order_names_its_line() {
        let error = Mir::parse(&DUMP.replace("bb0:", "bb7:"), "").unwrap_err();
        assert!(error.to_string().contains("line 10"), "{error}");
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: proptest::test_runner::RngSeed::Fixed(1),
            ..ProptestConfig::default()
        })]

        #[test]
        fn a_corrupt_dump_does_not_panic(start in 0..DUMP.len(), length in 0..9usize, new in "\\PC{0,3}") {
            let text = format!("{}{new}{}", &DUMP[..start], DUMP.get(start + length..).unwrap_or(""));
            if let Ok(mir) = Mir::parse(&text, &text) {
                prop_assert!(mir.iter_statements().count() >= mir.blocks.len());
            }
        }
    }
}
