//! The statements, variables and regions of a body, as `rustc -Zdump-mir=nll` prints them.

mod body;
mod facts;
mod parse;
mod place;
mod regions;
mod statement;
mod types;

pub use self::body::{Mir, VarDebugInfo};
pub use self::place::{Local, MirPlace, Projection};
pub use self::regions::{ConstraintCategory, RegionClassification};
pub use self::statement::{AccessKind, Location, MirAccess, MirStatement};
