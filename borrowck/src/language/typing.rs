//! Type and reachability checking, one line at a time, so that a search can extend a prefix.

use smallvec::SmallVec;

use super::types::{TypeError, require};
use super::{Control, Line, Place, ScopeKind, Type, Variable};

#[derive(Clone, Copy, Debug)]
struct OpenScope {
    opened_by: Control,
    first_line_index: usize,
    outer_variable_count: usize,
    /// Whether control can get past the statement without reaching the end of this scope.
    can_be_skipped: bool,
}

/// The typing context after a well-formed prefix of a function.
#[derive(Clone, Debug, Default)]
pub(crate) struct TypeChecker {
    /// The index of the next line.
    pub(super) line_index: usize,
    /// The variables in scope.
    pub variables: SmallVec<(Variable, Type), 8>,
    /// The type that each `return` must have.
    pub(super) return_type: Option<Type>,
    scopes: SmallVec<OpenScope, 2>,
    has_returned: bool,
}

impl TypeChecker {
    /// Checks and appends `line`, and returns the type of its annotation or rvalue.
    pub fn push_line(&mut self, line: Line) -> Result<Option<Type>, TypeError> {
        let index = self.line_index;
        self.push_control(line.control())?;
        let ty = self.infer_type(line)?;
        if line.control() == Control::Return {
            self.return_type = ty;
        }
        if line.declares_variable() {
            self.variables.extend(ty.map(|ty| (Variable::from_index(index), ty)));
        }
        Ok(ty)
    }

    /// Appends a line of which only reachability and braces are checked.
    pub fn push_control(&mut self, control: Control) -> Result<(), TypeError> {
        require(!self.has_returned || control.closes_scope(), TypeError::Unreachable)?;
        match control {
            Control::Entry | Control::Next => {}
            Control::Return => self.has_returned = true,
            Control::Open(kind) => self.open_scope(control, kind != ScopeKind::Block),
            Control::Else => {
                let follows_if =
                    self.close_scope()?.opened_by == Control::Open(ScopeKind::Conditional);
                require(follows_if, TypeError::UnbalancedBraces)?;
                let first_arm_falls_through = !std::mem::take(&mut self.has_returned);
                self.open_scope(control, first_arm_falls_through);
            }
            Control::Close => self.has_returned &= !self.close_scope()?.can_be_skipped,
        }
        self.line_index += 1;
        Ok(())
    }

    /// Checks that the function may end here.
    pub fn finish(&self) -> Result<(), TypeError> {
        require(self.scopes.is_empty(), TypeError::UnbalancedBraces)?;
        require(self.return_type.is_none() || self.has_returned, TypeError::MissingReturn)
    }

    /// The type that `line` would have as the next line.
    pub fn infer_type(&self, line: Line) -> Result<Option<Type>, TypeError> {
        let infer = |place: Option<Place>| place.map(|place| self.infer_place_type(place));
        let ty = line.infer_type(infer(line.source()).transpose()?)?;
        let return_type = self.return_type.filter(|_| line.control() == Control::Return);
        let expected = infer(line.target()).transpose()?.or(return_type);
        require(expected.is_none() || expected == ty, TypeError::Mismatch).map(|()| ty)
    }

    fn infer_place_type(&self, place: Place) -> Result<Type, TypeError> {
        let declared = self.variables.iter().find(|(variable, _)| *variable == place.variable);
        place.infer_type(declared.ok_or(TypeError::OutOfScope)?.1)
    }

    fn open_scope(&mut self, opened_by: Control, can_be_skipped: bool) {
        let (first_line_index, outer_variable_count) = (self.line_index + 1, self.variables.len());
        let scope = OpenScope { opened_by, first_line_index, outer_variable_count, can_be_skipped };
        self.scopes.push(scope);
    }

    fn close_scope(&mut self) -> Result<OpenScope, TypeError> {
        let scope = self.scopes.pop().ok_or(TypeError::UnbalancedBraces)?;
        require(scope.first_line_index < self.line_index, TypeError::EmptyBlock)?;
        self.variables.truncate(scope.outer_variable_count);
        Ok(scope)
    }
}
