use std::collections::HashMap;

pub fn label(names: &mut HashMap<u8, String>, id: u8) -> &String {
    if let Some(known) = names.get(&id) {
        return known;
    }
    names.entry(id).or_default()
}
