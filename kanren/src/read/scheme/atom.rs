//! Parsing Scheme's literals. An error is the reason why the engine has no such constant.

use crate::term::Atom;

pub fn parse_word(text: &str) -> Result<Atom, &'static str> {
    match text {
        "#t" | "#true" => Ok(Atom::Bool(true)),
        "#f" | "#false" => Ok(Atom::Bool(false)),
        // The Reasoned Schemer's notation.
        "#s" => Ok(Atom::Symbol("succeed".into())),
        "#u" => Ok(Atom::Symbol("fail".into())),
        _ if text.starts_with("#\\") => Err("characters are not supported"),
        _ if text.starts_with('#') => Err("this `#` syntax is not supported"),
        _ if is_number(text) => text.parse().map(Atom::Int).map_err(|_| NOT_AN_INTEGER),
        _ if text.contains(['|', '\\']) => Ok(Atom::Symbol(unescape_symbol(text)?.into())),
        _ => Ok(Atom::Symbol(text.into())),
    }
}

const NOT_AN_INTEGER: &str = "a number must be an integer that fits in 64 bits";
const UNKNOWN_ESCAPE: &str = "this text has an unknown escape";

/// Whether Scheme reads `text` as a number. `1+` and `2nd` are symbols.
fn is_number(text: &str) -> bool {
    let is_decimal = |part: &str| part.parse::<f64>().is_ok();
    let unsigned = text.trim_start_matches(['+', '-']);
    unsigned.starts_with(|c: char| c.is_ascii_digit() || c == '.')
        && text.splitn(2, '/').all(is_decimal)
}

/// Text between `|` bars is literal; outside them, a backslash starts an escape.
fn unescape_symbol(text: &str) -> Result<String, &'static str> {
    let decode = |(index, part)| if index % 2 == 0 { unescape(part) } else { Ok(part.into()) };
    text.split('|').enumerate().map(decode).collect()
}

pub fn parse_string(quoted: &str) -> Result<Atom, &'static str> {
    let contents = quoted[1..quoted.len() - 1].replace("\r\n", "\n");
    Ok(Atom::Str(unescape(&contents)?.into()))
}

fn unescape(mut text: &str) -> Result<String, &'static str> {
    let mut unescaped = String::new();
    while let Some((before, escape)) = text.split_once('\\') {
        let (character, rest) = parse_escape(escape).ok_or(UNKNOWN_ESCAPE)?;
        unescaped.push_str(before);
        unescaped.extend(character);
        text = rest;
    }
    Ok(unescaped + text)
}

/// Parses the escape after a backslash into its character, if any, and the remaining text.
fn parse_escape(text: &str) -> Option<(Option<char>, &str)> {
    let (code, rest) = text.split_at_checked(1)?;
    let character = match code {
        "a" => '\x07',
        "b" => '\x08',
        "t" => '\t',
        "n" => '\n',
        "v" => '\x0b',
        "f" => '\x0c',
        "r" => '\r',
        "\\" | "\"" | "'" => code.chars().next()?,
        "\n" => return Some((None, rest.trim_start_matches([' ', '\t']))),
        "x" => {
            let (digits, rest) = rest.split_once(';')?;
            return Some((Some(char::from_u32(u32::from_str_radix(digits, 16).ok()?)?), rest));
        }
        _ => return None,
    };
    Some((Some(character), rest))
}
