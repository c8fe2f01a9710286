//! Static analyses of declared rules: stratification, safety, column types, growth and storage layout.

mod column_bounds;
pub(crate) mod column_types;
mod growth;
mod layout;
mod safety;
mod strata;

pub(super) use column_bounds::ColumnBounds;
pub(super) use layout::StorageLayout;
pub(crate) use safety::BoundVariables;
pub(crate) use strata::Strata;
