//! Terms: the values that relations hold of.

use itertools::Itertools;
use smallvec::SmallVec;

/// Shared text: the name of a symbol, a relation or a variable, or the contents of a string.
pub type Name = arcstr::ArcStr;

/// A variable, numbered from zero within its clause, query or answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Var(pub u32);

impl Var {
    /// The number, for indexing.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// A constant with no parts. The variants are in the order in which constraints print.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Atom {
    /// A 64-bit integer.
    Int(i64),
    /// A string, `"tea"`.
    Str(Name),
    /// A symbol, `'tea`.
    Symbol(Name),
    /// `#t` or `#f`.
    Bool(bool),
    /// The empty list.
    Nil,
}

/// One node of a term, in a prefix-order sequence.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Token {
    /// A constant.
    Atom(Atom),
    /// A variable.
    Var(Var),
    /// A list cell. Its head follows, then its tail.
    Pair,
    /// `name(…)`. That many arguments follow.
    Compound(Name, u32),
}

impl Token {
    /// How many terms follow this token as its parts.
    pub fn arity(&self) -> usize {
        match self {
            Token::Atom(_) | Token::Var(_) => 0,
            Token::Pair => 2,
            Token::Compound(_, arity) => *arity as usize,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
struct Node {
    token: Token,
    /// The nodes in the subterm that starts here, which makes skipping it one addition.
    size: u32,
}

/// Gives each node its size, unless the nodes end within a term.
#[inline]
fn compute_sizes(nodes: &mut [Node]) -> Option<()> {
    for start in (0..nodes.len()).rev() {
        let mut end = start + 1;
        for _ in 0..nodes[start].token.arity() {
            end += nodes.get(end)?.size as usize;
        }
        nodes[start].size = u32::try_from(end - start).ok()?;
    }
    Some(())
}

/// The tokens of several whole terms, one after another.
pub(crate) struct TermBuffer(Vec<Node>);

impl TermBuffer {
    pub fn with_capacity(tokens: usize) -> TermBuffer {
        TermBuffer(Vec::with_capacity(tokens))
    }

    pub fn extend(&mut self, tokens: impl Iterator<Item = Token>) {
        self.0.extend(tokens.map(|token| Node { token, size: 1 }));
    }

    pub fn into_terms(mut self) -> Vec<Term> {
        compute_sizes(&mut self.0).expect("the tokens form whole terms");
        let size_of_first = |nodes: &[Node]| Some(nodes.first()?.size as usize);
        if size_of_first(&self.0) == Some(self.0.len()) {
            return vec![Term(self.0.into())];
        }
        let mut nodes = self.0.into_iter();
        std::iter::from_fn(|| {
            let size = size_of_first(nodes.as_slice())?;
            Some(Term(nodes.by_ref().take(size).collect()))
        })
        .collect()
    }
}

/// A constant, a variable, a list or a compound.
///
/// A term is one flat vector in prefix order, so cloning, comparing, hashing and dropping it
/// never recurse, however deep it is. Look inside with [`Term::view`].
///
/// ```
/// use kanren::{Term, View};
///
/// let list = Term::list([Term::from(1), Term::symbol("tea")]);
/// let View::Pair(head, _) = list.view() else { unreachable!() };
/// assert_eq!(head.to_term(), Term::from(1));
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Term(SmallVec<Node, 1>);

/// A borrowed term, or a part of one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct TermRef<'a>(&'a [Node]);

/// The principal functor and arguments of a term.
#[derive(Clone, Debug)]
pub enum View<'a> {
    /// A constant.
    Atom(&'a Atom),
    /// A variable.
    Var(Var),
    /// A list's head and tail.
    Pair(TermRef<'a>, TermRef<'a>),
    /// A compound's name and arguments.
    Compound(&'a Name, Parts<'a>),
}

/// The parts of a pair or compound, from left to right.
#[derive(Clone, Debug)]
pub struct Parts<'a>(&'a [Node]);

impl<'a> Iterator for Parts<'a> {
    type Item = TermRef<'a>;

    fn next(&mut self) -> Option<TermRef<'a>> {
        let (part, rest) = self.0.split_at(self.0.first()?.size as usize);
        self.0 = rest;
        Some(TermRef(part))
    }
}

impl Term {
    pub(crate) const BYTES_PER_TOKEN: usize = size_of::<Node>();

    /// The term that the tokens form in prefix order, or `None` unless they form exactly one.
    pub fn from_tokens(tokens: impl IntoIterator<Item = Token>) -> Option<Term> {
        let mut nodes: SmallVec<Node, 1> =
            tokens.into_iter().map(|token| Node { token, size: 1 }).collect();
        compute_sizes(&mut nodes)?;
        (nodes.first()?.size as usize == nodes.len()).then_some(Term(nodes))
    }

    /// As [`Term::from_tokens`], for tokens that are well formed by construction.
    pub(crate) fn from_valid_tokens(tokens: impl IntoIterator<Item = Token>) -> Term {
        Term::from_tokens(tokens).expect("the tokens form one term")
    }

    pub(crate) fn from_leaf(token: Token) -> Term {
        Term(SmallVec::inline([Node { token, size: 1 }]))
    }

    /// Its approximate size in bytes.
    pub(crate) fn estimate_memory(&self) -> usize {
        (1 + self.0.len()) * Term::BYTES_PER_TOKEN
    }

    /// Whether each term is a variable of its own, so that together they match any row.
    pub(crate) fn are_distinct_vars(terms: &[Term]) -> bool {
        terms.iter().all(|term| term.as_var().is_some()) && terms.iter().all_unique()
    }

    /// The empty list.
    pub fn nil() -> Term {
        Atom::Nil.into()
    }

    /// A symbol.
    pub fn symbol(name: impl Into<Name>) -> Term {
        Atom::Symbol(name.into()).into()
    }

    /// A string.
    pub fn string(text: impl Into<Name>) -> Term {
        Atom::Str(text.into()).into()
    }

    /// A list of the items.
    pub fn list(items: impl IntoIterator<Item = Term>) -> Term {
        Term::list_with_tail(items, Term::nil())
    }

    /// `[items… | tail]`.
    pub fn list_with_tail(items: impl IntoIterator<Item = Term>, tail: Term) -> Term {
        let cells = items
            .into_iter()
            .flat_map(|item| std::iter::once(Token::Pair).chain(item.into_tokens()));
        Term::from_valid_tokens(cells.chain(tail.into_tokens()))
    }

    /// `name(arguments…)`.
    pub fn compound(name: impl Into<Name>, arguments: impl IntoIterator<Item = Term>) -> Term {
        let arguments: Vec<Term> = arguments.into_iter().collect();
        let functor = Token::Compound(name.into(), arguments.len() as u32);
        Term::from_valid_tokens(
            std::iter::once(functor).chain(arguments.into_iter().flat_map(Term::into_tokens)),
        )
    }

    /// Borrows the whole term.
    pub fn as_ref(&self) -> TermRef<'_> {
        TermRef(&self.0)
    }

    /// The principal functor and arguments.
    pub fn view(&self) -> View<'_> {
        self.as_ref().view()
    }

    /// The constant that this term is, if it is one.
    pub fn as_atom(&self) -> Option<&Atom> {
        self.as_ref().as_atom()
    }

    pub(crate) fn as_integer(&self) -> Option<i64> {
        if let Atom::Int(value) = self.as_atom()? { Some(*value) } else { None }
    }

    /// The variable that this term is, if it is one.
    pub fn as_var(&self) -> Option<Var> {
        self.as_ref().as_var()
    }

    /// Every occurrence of a variable, from left to right.
    pub fn vars(&self) -> impl Iterator<Item = Var> {
        self.as_ref().vars()
    }

    /// Whether it contains no variable.
    pub fn is_ground(&self) -> bool {
        self.vars().next().is_none()
    }

    /// The tokens in prefix order.
    pub fn into_tokens(self) -> impl Iterator<Item = Token> {
        self.0.into_iter().map(|node| node.token)
    }

    /// A copy with each variable replaced.
    pub fn substitute(&self, mut value: impl FnMut(Var) -> Term) -> Term {
        let mut tokens = Vec::with_capacity(self.0.len());
        for token in self.as_ref().tokens() {
            match token {
                Token::Var(var) => tokens.extend(value(*var).into_tokens()),
                other => tokens.push(other.clone()),
            }
        }
        Term::from_valid_tokens(tokens)
    }
}

impl<'a> TermRef<'a> {
    /// The principal functor and arguments.
    pub fn view(self) -> View<'a> {
        match &self.0[0].token {
            Token::Atom(atom) => View::Atom(atom),
            Token::Var(var) => View::Var(*var),
            Token::Pair => {
                let (head, tail) = self.0[1..].split_at(self.0[1].size as usize);
                View::Pair(TermRef(head), TermRef(tail))
            }
            Token::Compound(name, _) => View::Compound(name, self.parts()),
        }
    }

    /// The first token.
    pub fn first_token(self) -> &'a Token {
        &self.0[0].token
    }

    /// The head and tail of a pair, or the arguments of a compound.
    pub fn parts(self) -> Parts<'a> {
        Parts(&self.0[1..])
    }

    /// The tokens in prefix order.
    pub fn tokens(self) -> impl DoubleEndedIterator<Item = &'a Token> + ExactSizeIterator {
        self.0.iter().map(|node| &node.token)
    }

    /// This term and every term inside it, in prefix order.
    pub fn subterms(self) -> impl Iterator<Item = TermRef<'a>> {
        let starts = self.0.iter().enumerate();
        starts.map(move |(start, node)| TermRef(&self.0[start..start + node.size as usize]))
    }

    /// The constant that this term is, if it is one.
    pub fn as_atom(self) -> Option<&'a Atom> {
        match self.first_token() {
            Token::Atom(atom) => Some(atom),
            _ => None,
        }
    }

    /// The variable that this term is, if it is one.
    pub fn as_var(self) -> Option<Var> {
        match self.first_token() {
            Token::Var(var) => Some(*var),
            _ => None,
        }
    }

    /// Every occurrence of a variable, from left to right.
    pub fn vars(self) -> impl Iterator<Item = Var> {
        self.subterms().filter_map(TermRef::as_var)
    }

    /// The items of a list and what follows them, which is `[]` for a proper list.
    pub fn split_list(mut self) -> (Vec<TermRef<'a>>, TermRef<'a>) {
        let mut items = Vec::new();
        while let View::Pair(head, tail) = self.view() {
            items.push(head);
            self = tail;
        }
        (items, self)
    }

    /// An owned copy.
    pub fn to_term(self) -> Term {
        Term(self.0.into())
    }
}

impl From<Atom> for Term {
    fn from(atom: Atom) -> Term {
        Term::from_leaf(Token::Atom(atom))
    }
}

impl From<Var> for Term {
    fn from(var: Var) -> Term {
        Term::from_leaf(Token::Var(var))
    }
}

impl From<i64> for Term {
    fn from(value: i64) -> Term {
        Atom::Int(value).into()
    }
}

impl From<bool> for Term {
    fn from(value: bool) -> Term {
        Atom::Bool(value).into()
    }
}
