//! Text for the notes of tables and importers.

use std::borrow::Borrow;

/// The first `max_item_count` of `items`, and the count of the others, as in `a, b and 3 more`.
pub fn abbreviate_list(items: &[impl Borrow<str>], max_item_count: usize) -> String {
    if items.len() <= max_item_count {
        return items.join(", ");
    }
    format!("{} and {} more", items[..max_item_count].join(", "), items.len() - max_item_count)
}
