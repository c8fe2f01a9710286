//! Program transformations that preserve the rows of the roots, and the order in which they run.
//!
//! After `normalize`, each takes a normalized program to another. Relations keep their ids.

mod auxiliary;
mod factor;
mod inline;
mod linearize;
mod magic_sets;
mod normalize;
mod over_approximate;
mod project;
mod reverse_recursion;
mod select;
mod sips;
mod split;
mod top_down;

pub(crate) use linearize::{TransitiveClosure, Transitivity, linearize};
pub(crate) use normalize::{NormalizedProgram, normalize};
pub(crate) use select::{SELECTION_RULE, select_roots};
pub(crate) use top_down::prepare_top_down;

use crate::error::Result;
use crate::ir::RelationId;
use crate::limits::Limits;
use crate::program::Program;

/// An optimized `program` in which the `roots` have the same rows. So has every other relation,
/// unless the rewrite `is_goal_directed`.
pub(super) fn optimize_program(
    program: &Program,
    roots: &[RelationId],
    is_goal_directed: bool,
    limits: &Limits,
) -> Result<Program> {
    let program = reverse_recursion::restore_transitivity(program, roots);
    limits.poll()?;
    let (mut program, mut expensive) = (inline::inline_calls(&program, roots), Vec::new());
    limits.poll()?;
    if is_goal_directed {
        expensive = over_approximate::add_approximations(&mut program, roots);
        limits.poll()?;
    }
    let (mut program, closures) = linearize(&program, roots);
    for closure in closures {
        closure.add_step_propagation(&mut program);
        expensive.extend([closure.relation, closure.step]);
    }
    if is_goal_directed {
        for rewrite in [reverse_recursion::reverse_closures, factor::factor_joins] {
            limits.poll()?;
            rewrite(&mut program, roots);
        }
    }
    limits.poll()?;
    project::push_projections(&mut program, roots);
    if is_goal_directed {
        limits.poll()?;
        program = magic_sets::add_magic_sets(&sips::Sips::new(&program, roots, &expensive));
        split::split_components(&mut program, roots);
    }
    Ok(program)
}
