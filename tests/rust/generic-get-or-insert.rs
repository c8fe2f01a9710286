//! A generic call may hide a type test, and here none could have succeeded.

use std::collections::BTreeMap;

pub fn entry<'map, 'key, V: Default>(map: &'map mut BTreeMap<&'key str, V>, key: &'key str) -> &'map V {
    if let Some(known) = map.get(key) {
        return known;
    }
    map.insert(key, V::default());
    &map[key]
}
