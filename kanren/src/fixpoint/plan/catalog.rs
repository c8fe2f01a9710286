//! Assigns a table and a shape to each declared relation.

use std::ops::Range;

use crate::fixpoint::analysis::{StorageLayout, Strata};
use crate::fixpoint::store::{TableId, TableShape};
use crate::ir::RelationId;
use crate::program::Program;

#[derive(Debug)]
pub struct TableSchema {
    pub relation: RelationId,
    pub shape: TableShape,
    /// The tables that are evaluated together with this one.
    pub stratum: Range<TableId>,
}

#[derive(Debug)]
pub struct Catalog {
    pub tables: Vec<TableSchema>,
    by_relation: Vec<Option<TableId>>,
}

impl Catalog {
    pub fn new(program: &Program, strata: &Strata, layout: &StorageLayout) -> Catalog {
        let (mut tables, mut by_relation) = (Vec::new(), vec![None; program.ids().len()]);
        for ids in strata.components.iter().filter(|ids| program[ids[0]].declaration().is_some()) {
            let stratum = tables.len()..tables.len() + ids.len();
            for &relation in ids {
                let bitset_column = layout.find_bitset_column(relation);
                let shape = TableShape { arity: program[relation].arity, bitset_column };
                by_relation[relation.index()] = Some(tables.len());
                tables.push(TableSchema { relation, shape, stratum: stratum.clone() });
            }
        }
        Catalog { tables, by_relation }
    }

    #[inline]
    pub fn find_table(&self, relation: RelationId) -> Option<TableId> {
        *self.by_relation.get(relation.index())?
    }

    /// An id beyond the catalog is the result of a table query, which has no bitset column.
    pub fn get_shape(&self, table: TableId) -> TableShape {
        self.tables.get(table).map_or(TableShape::default(), |schema| schema.shape)
    }

    /// Whether a rule that inserts into `head` is recursive if it reads `table`.
    pub fn is_recursive(&self, head: TableId, table: TableId) -> bool {
        self.tables[table].stratum.contains(&head)
    }
}
