//! A term as a stream of events, which each syntax prints. The traversal uses an explicit stack.

use std::fmt;
use std::iter::Enumerate;

use smallvec::SmallVec;

use crate::term::{Atom, Name, Parts, TermRef, Var, View};

pub(super) enum PrintEvent<'a> {
    Atom(&'a Atom),
    Var(Var),
    /// The start of this non-empty list.
    OpenList(TermRef<'a>),
    /// Between two items of a list.
    NextItem,
    /// Between a list's last item and a tail other than `[]`.
    Tail,
    /// The end of a list that ends in `[]`.
    CloseList,
    /// The end of a list after its [`PrintEvent::Tail`].
    CloseTail,
    OpenCompound(&'a Name),
    /// Before the argument at this index.
    Argument(usize),
    CloseCompound,
    /// Replaces a list or compound that exceeds the limit.
    Omitted,
    /// Replaces this many list items that exceed the limit.
    OmittedItems(usize),
}

/// The unprinted part of an open list or compound.
enum OpenTerm<'a> {
    Items(TermRef<'a>),
    Tail,
    Arguments(Enumerate<Parts<'a>>),
}

/// Calls `emit` on each event of `term`. After `max_subterms`, it only closes the open terms.
pub(super) fn emit_events<'a>(
    term: TermRef<'a>,
    max_subterms: usize,
    emit: impl FnMut(PrintEvent<'a>) -> fmt::Result,
) -> fmt::Result {
    let mut emitter = EventEmitter { stack: SmallVec::new(), remaining_count: max_subterms, emit };
    emitter.enter_term(term)?;
    while let Some(open_term) = emitter.stack.pop() {
        emitter.resume_term(open_term)?;
    }
    Ok(())
}

/// The tail after the last item of `list`.
pub(super) fn find_list_end(list: TermRef<'_>) -> TermRef<'_> {
    list_tails(list).last().unwrap_or(list)
}

/// The tail of each cell of `list`.
fn list_tails<'a>(list: TermRef<'a>) -> impl Iterator<Item = TermRef<'a>> {
    let get_tail = |term: &TermRef<'a>| match term.view() {
        View::Pair(_, tail) => Some(tail),
        _ => None,
    };
    std::iter::successors(get_tail(&list), get_tail)
}

struct EventEmitter<'a, F> {
    stack: SmallVec<OpenTerm<'a>, 8>,
    remaining_count: usize,
    emit: F,
}

impl<'a, F: FnMut(PrintEvent<'a>) -> fmt::Result> EventEmitter<'a, F> {
    /// Emits the events of `term` up to its first leaf or argument.
    fn enter_term(&mut self, mut term: TermRef<'a>) -> fmt::Result {
        loop {
            let is_at_limit = self.remaining_count == 0;
            self.remaining_count = self.remaining_count.saturating_sub(1);
            match term.view() {
                View::Atom(atom) => return (self.emit)(PrintEvent::Atom(atom)),
                View::Var(var) => return (self.emit)(PrintEvent::Var(var)),
                _ if is_at_limit => return (self.emit)(PrintEvent::Omitted),
                View::Compound(name, parts) => {
                    self.stack.push(OpenTerm::Arguments(parts.enumerate()));
                    return (self.emit)(PrintEvent::OpenCompound(name));
                }
                View::Pair(head, tail) => {
                    self.stack.push(OpenTerm::Items(tail));
                    (self.emit)(PrintEvent::OpenList(term))?;
                    term = head;
                }
            }
        }
    }

    fn resume_term(&mut self, open_term: OpenTerm<'a>) -> fmt::Result {
        match open_term {
            OpenTerm::Items(list) => self.resume_list(list),
            OpenTerm::Tail => (self.emit)(PrintEvent::CloseTail),
            OpenTerm::Arguments(mut parts) => match parts.next() {
                Some((index, part)) => {
                    self.stack.push(OpenTerm::Arguments(parts));
                    (self.emit)(PrintEvent::Argument(index))?;
                    self.enter_term(part)
                }
                None => (self.emit)(PrintEvent::CloseCompound),
            },
        }
    }

    fn resume_list(&mut self, list: TermRef<'a>) -> fmt::Result {
        match list.view() {
            View::Atom(Atom::Nil) => (self.emit)(PrintEvent::CloseList),
            View::Pair(..) if self.remaining_count == 0 => {
                self.stack.push(OpenTerm::Items(find_list_end(list)));
                (self.emit)(PrintEvent::NextItem)?;
                (self.emit)(PrintEvent::OmittedItems(list_tails(list).count()))
            }
            View::Pair(head, tail) => {
                self.stack.push(OpenTerm::Items(tail));
                (self.emit)(PrintEvent::NextItem)?;
                self.enter_term(head)
            }
            _ => {
                self.stack.push(OpenTerm::Tail);
                (self.emit)(PrintEvent::Tail)?;
                self.enter_term(list)
            }
        }
    }
}
