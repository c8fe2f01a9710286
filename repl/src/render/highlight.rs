//! Syntax highlighting and bracket matching.

use std::fmt::Write;
use std::ops::Range;

use anstyle::{AnsiColor, Style};
use kanren::read::{self, TokenClass};

use crate::output::{BOLD, DIM, ERROR};

/// `code` in color, with the bracket that matches the one at `cursor` inverted.
pub fn highlight_code(code: &str, cursor: Option<usize>) -> String {
    let tokens = read::classify_tokens(code);
    let matching_index = cursor.and_then(|cursor| find_matching_bracket(&tokens, cursor));
    let (mut text, mut offset) = (String::new(), 0);
    for (index, (Range { start, end }, class)) in tokens.into_iter().enumerate() {
        let style = match class {
            _ if matching_index == Some(index) => BOLD.invert(),
            TokenClass::Comment => DIM,
            TokenClass::Keyword => AnsiColor::Magenta.on_default(),
            TokenClass::Relation => AnsiColor::Cyan.on_default(),
            TokenClass::Constant => AnsiColor::Yellow.on_default(),
            TokenClass::String => AnsiColor::Green.on_default(),
            TokenClass::Invalid => ERROR,
            TokenClass::Variable
            | TokenClass::Open
            | TokenClass::Close
            | TokenClass::Punctuation => Style::new(),
        };
        let _ = write!(text, "{}{style}{}{style:#}", &code[offset..start], &code[start..end]);
        offset = end;
    }
    text + &code[offset..]
}

/// The index of the token that matches the bracket at `cursor`, or else the one just before it.
fn find_matching_bracket(tokens: &[(Range<usize>, TokenClass)], cursor: usize) -> Option<usize> {
    let (mut stack, mut pairs) = (Vec::new(), Vec::new());
    for (index, (range, class)) in tokens.iter().enumerate() {
        match class {
            TokenClass::Open => stack.push(index),
            TokenClass::Close if let Some(open) = stack.pop() => {
                pairs.extend([(&tokens[open].0, index), (range, open)]);
            }
            _ => {}
        }
    }
    let at_cursor = pairs.iter().find(|(range, _)| range.start == cursor);
    let pair = at_cursor.or_else(|| pairs.iter().find(|(range, _)| range.end == cursor));
    pair.map(|(_, index)| *index)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn brackets_in_strings_are_not_matched() {
        let code = r#"f([")"], x)"#;
        let tokens = read::classify_tokens(code);
        let find_offset = |cursor| Some(tokens[find_matching_bracket(&tokens, cursor)?].0.start);
        assert_eq!([code.len(), 2, 4].map(find_offset), [Some(1), Some(6), None]);
    }
}
