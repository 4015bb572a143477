use std::sync::LazyLock;

/// Logarithms of counts. Nearly all counts are small, and theirs are looked up.
pub struct LogTable([f64; 4096]);

pub static LOG_TABLE: LazyLock<LogTable> =
    LazyLock::new(|| LogTable(std::array::from_fn(|count| libm::log(count as f64))));

impl LogTable {
    #[inline(always)]
    pub fn ln(&self, count: u64) -> f64 {
        self.0.get(count as usize).copied().unwrap_or_else(|| libm::log(count as f64))
    }
}
