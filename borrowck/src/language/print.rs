//! Printing functions as Rust source.

use std::fmt;
use std::sync::LazyLock;

use itertools::{Itertools, chain};
use kanren::Name;

use super::form::PrintContext;
use super::{BaseType, Control, Function, Lifetime, Line, Variable};

/// The items that `lines` refer to, each after a blank line.
pub(crate) fn format_support_items(lines: impl Iterator<Item = Line> + Clone) -> String {
    let uses_struct = lines.clone().any(|line| line.base_type() > Some(BaseType::Integer));
    let for_forms = lines.clone().filter_map(Line::get_support_item).sorted();
    let for_rvalues = lines.filter_map(|line| line.rvalue()?.get_support_item()).sorted();
    let items = chain!(uses_struct.then_some("struct S;\n"), for_forms, for_rvalues);
    items.dedup().flat_map(|item| ["\n", item]).collect()
}

/// A function with a name for each of its variables.
#[derive(Clone, Debug)]
pub(crate) struct Listing {
    function: Function,
    /// Indexed by line. Empty where a line declares nothing.
    names: Vec<Name>,
}

/// The default variable names, in order: `a` to `z`, `a1` to `z1`, ….
static DEFAULT_NAMES: LazyLock<Vec<Name>> = LazyLock::new(|| {
    let suffixes = chain([String::new()], (1..).map(|number| number.to_string()));
    let names = suffixes.flat_map(|suffix| ('a'..='z').map(move |stem| format!("{stem}{suffix}")));
    names.take(Function::MAX_SIZE).map(Name::from).collect()
});

impl Listing {
    /// Variables that are not in `user_names` take the unused default names in order.
    pub fn new(function: Function, user_names: &[(Variable, String)]) -> Listing {
        let is_unused = |name: &&Name| user_names.iter().all(|(_, used)| used != *name);
        let mut unused = DEFAULT_NAMES.iter().filter(is_unused).cloned();
        let mut names = vec![Name::default(); function.lines().len()];
        for variable in function.iter_variables() {
            let entry = user_names.iter().find(|(named, _)| *named == variable);
            let name = entry.map(|(_, name)| Name::from(name)).or_else(|| unused.next());
            names[variable.index()] = name.unwrap_or_default();
        }
        Listing { function, names }
    }

    pub fn function(&self) -> &Function {
        &self.function
    }

    /// The name of the variable that the line at `index` declares.
    pub fn get_name(&self, index: usize) -> Option<&str> {
        self.names.get(index).map(Name::as_str).filter(|name| !name.is_empty())
    }

    /// The printed line number, from 1, of the line at `index`. Parameters are on the first line,
    /// and the index after the last is the closing brace.
    pub fn get_line_number(&self, index: usize) -> usize {
        index.checked_sub(self.count_parameters()).map_or(1, |body_index| body_index + 2)
    }

    fn count_parameters(&self) -> usize {
        self.function.lines().take_while(|line| line.control() == Control::Entry).count()
    }
}

impl fmt::Display for Listing {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Listing { function, names } = self;
        let mutable = function.iter_mutable_variables().collect_vec();
        let display_line = |(index, line): (usize, Line)| {
            let prefix = if mutable.contains(&Variable::from_index(index)) { "mut " } else { "" };
            let binding = fmt::from_fn(move |f| write!(f, "{prefix}{}", names[index]));
            fmt::from_fn(move |f| line.print(PrintContext { names, binding: &binding }, f))
        };
        let lifetimes = function.lines().filter_map(Line::lifetime).sorted().dedup();
        let lifetimes = lifetimes.map(Lifetime::name).join(", ");
        let generics = if lifetimes.is_empty() { lifetimes } else { format!("<{lifetimes}>") };
        let mut lines = function.lines().enumerate();
        let parameters = lines.by_ref().take(self.count_parameters()).map(display_line);
        write!(f, "fn f{generics}({})", parameters.format(", "))?;
        if let Some((ty, lifetime)) = function.find_return_type() {
            write!(f, " -> {}", ty.display(Some(lifetime)))?;
        }
        let (mut depth, end) = (1, if lines.len() == 0 { "}" } else { "\n}" });
        f.write_str(" {")?;
        for (index, line) in lines {
            depth -= usize::from(line.control().closes_scope());
            f.write_str("\n")?;
            (0..depth).try_for_each(|_| f.write_str("    "))?;
            display_line((index, line)).fmt(f)?;
            depth += usize::from(line.control().opens_scope());
        }
        f.write_str(end)
    }
}

impl fmt::Display for Function {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        Listing::new(self.clone(), &[]).fmt(f)
    }
}

/// `text` with each `(line number, comment)` at the end of its line, and with a final line end.
pub(crate) fn append_comments(text: &str, comments: &[(usize, String)]) -> String {
    let mut source = String::new();
    for (line, number) in text.lines().zip(1..) {
        let comments = comments.iter().filter(|(target, _)| *target == number);
        source.extend(chain!([line], comments.flat_map(|(_, text)| [" ", text]), ["\n"]));
    }
    source
}
