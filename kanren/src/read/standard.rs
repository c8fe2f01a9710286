//! The embedded sources of the standard relations and the examples.

use std::sync::Arc;

use super::Embedded;
use crate::source::Source;

pub(super) const LIBRARY: [(&str, &str); 5] = [
    ("library/lists.kr", include_str!("../../library/lists.kr")),
    ("library/integers.kr", include_str!("../../library/integers.kr")),
    ("library/peano.kr", include_str!("../../library/peano.kr")),
    ("library/binary.kr", include_str!("../../library/binary.kr")),
    ("library/binary.scm", include_str!("../../library/binary.scm")),
];

const EXAMPLES: Embedded = Embedded(&[
    ("proofs", include_str!("../../examples/proofs.kr")),
    ("queens", include_str!("../../examples/queens.kr")),
    ("quines", include_str!("../../examples/quines.kr")),
    ("synthesis", include_str!("../../examples/synthesis.kr")),
    ("types", include_str!("../../examples/types.kr")),
    ("zebra", include_str!("../../examples/zebra.kr")),
]);

/// The built-in example called `name`. Its first line describes it, and it ends in queries.
pub fn get_example(name: &str) -> Option<Arc<Source>> {
    EXAMPLES.get(name)
}

/// The names of the built-in examples, such as `zebra`, in alphabetical order.
pub fn list_example_names() -> impl Iterator<Item = &'static str> {
    EXAMPLES.0.iter().map(|&(name, _)| name)
}
