//! The packed form of co-occurrence counts.
//!
//! A *group* holds the rows of one word, by ascending key. A row is five LEB128 numbers (key, total,
//! and the lengths of three lists), then the lists, each by ascending column:
//!
//! - *unit cells*, whose count is 1, as a 16-bit column; most cells are of this kind;
//! - *narrow cells*, as a 16-bit column and a 16-bit count;
//! - *wide cells*, as two LEB128 numbers; this list's length is in bytes.
//!
//! LEB128 is implemented here: the crates for it validate every number, which slows the scans of rows.

/// One row of counts.
#[derive(Debug, Clone, Copy, Default)]
pub struct Row<'a> {
    pub key: u32,
    /// The sum of the cells.
    pub total: u64,
    unit_cells: &'a [[u8; 2]],
    narrow_cells: &'a [[u8; 4]],
    wide_cells: &'a [u8],
}

#[inline(always)]
fn read_varint(bytes: &mut &[u8]) -> Option<u64> {
    let mut number = 0;
    for shift in (0..64).step_by(7) {
        let byte = *bytes.split_off_first()?;
        number |= u64::from(byte & 0x7f) << shift;
        if byte < 0x80 {
            break;
        }
    }
    Some(number)
}

#[inline(always)]
fn write_varint(bytes: &mut Vec<u8>, mut number: u64) {
    while number >= 0x80 {
        bytes.push(number as u8 | 0x80);
        number >>= 7;
    }
    bytes.push(number as u8);
}

impl Row<'_> {
    /// Visits each column and count. Columns ascend within each list, not across them.
    #[inline(always)]
    pub fn for_each(&self, mut visit: impl FnMut(u32, u64)) {
        for column in self.unit_cells {
            visit(u16::from_le_bytes(*column).into(), 1);
        }
        for cell in self.narrow_cells {
            let cell = u32::from_le_bytes(*cell);
            visit(cell & 0xffff, u64::from(cell >> 16));
        }
        let mut wide_bytes = self.wide_cells;
        while let (Some(column), Some(count)) = (read_varint(&mut wide_bytes), read_varint(&mut wide_bytes)) {
            visit(column as u32, count);
        }
    }

    /// The number of cells.
    pub fn len(&self) -> usize {
        let varint_count = self.wide_cells.iter().filter(|byte| **byte < 0x80).count();
        self.unit_cells.len() + self.narrow_cells.len() + varint_count / 2
    }

    pub fn is_empty(&self) -> bool {
        self.total == 0
    }

    /// Visits each column and count, by ascending column.
    #[inline(always)]
    pub fn for_each_in_order(&self, mut visit: impl FnMut(u32, u64)) {
        /// The column that an exhausted list yields.
        const END_COLUMN: u32 = u32::MAX;
        let mut unit_index = 0;
        let mut narrow_index = 0;
        let mut wide_bytes = self.wide_cells;
        let mut read_wide_cell = || {
            let column = read_varint(&mut wide_bytes).map_or(END_COLUMN, |column| column as u32);
            (column, read_varint(&mut wide_bytes))
        };
        let (mut wide_column, mut wide_count) = read_wide_cell();
        loop {
            let unit_cell = self.unit_cells.get(unit_index);
            let unit_column = unit_cell.map_or(END_COLUMN, |column| u16::from_le_bytes(*column).into());
            let narrow_cell = self.narrow_cells.get(narrow_index).map(|cell| u32::from_le_bytes(*cell));
            let (narrow_column, narrow_count) =
                narrow_cell.map_or((END_COLUMN, 0), |cell| (cell & 0xffff, cell >> 16));
            let column = unit_column.min(narrow_column);
            let is_unit = unit_column < narrow_column;
            while wide_column < column {
                visit(wide_column, wide_count.unwrap_or(0));
                (wide_column, wide_count) = read_wide_cell();
            }
            if column == END_COLUMN {
                return;
            }
            visit(column, std::hint::select_unpredictable(is_unit, 1, narrow_count).into());
            unit_index += usize::from(is_unit);
            narrow_index += usize::from(!is_unit);
        }
    }
}

/// The rows of a group, in order.
#[derive(Debug, Clone, Copy)]
pub struct Rows<'a>(pub &'a [u8]);

impl<'a> Iterator for Rows<'a> {
    type Item = Row<'a>;

    #[inline(always)]
    fn next(&mut self) -> Option<Row<'a>> {
        let bytes = &mut self.0;
        let key = read_varint(bytes)? as u32;
        let total = read_varint(bytes)?;
        let unit_count = read_varint(bytes)?;
        let narrow_count = read_varint(bytes)?;
        let wide_byte_count = read_varint(bytes)?;
        let mut take_list =
            |length: u64, item_bytes: u64| bytes.split_off(..length.checked_mul(item_bytes)? as usize);
        let unit_cells = take_list(unit_count, 2)?.as_chunks().0;
        let narrow_cells = take_list(narrow_count, 4)?.as_chunks().0;
        let wide_cells = take_list(wide_byte_count, 1)?;
        Some(Row { key, total, unit_cells, narrow_cells, wide_cells })
    }
}

/// Packs rows, reusing its buffers.
pub struct RowPacker {
    unit_cells: Vec<[u8; 2]>,
    narrow_cells: Vec<[u8; 4]>,
    wide_cells: Vec<u8>,
}

/// One more than the number of 16-bit columns, since each cell is written to both lists.
const LIST_CAPACITY: usize = (1 << 16) + 1;

impl Default for RowPacker {
    fn default() -> Self {
        Self {
            unit_cells: vec![[0; 2]; LIST_CAPACITY],
            narrow_cells: vec![[0; 4]; LIST_CAPACITY],
            wide_cells: Vec::new(),
        }
    }
}

impl RowPacker {
    /// Appends a row to `group`, unless it has no cells. Columns must ascend.
    #[inline(always)]
    pub fn pack_row(&mut self, key: u32, cells: impl Iterator<Item = (u32, u64)>, group: &mut Vec<u8>) {
        let mut unit_count = 0;
        let mut narrow_count = 0;
        let mut total = 0;
        self.wide_cells.clear();
        for (column, count) in cells {
            total += count;
            if (u64::from(column) | count) >> 16 == 0 {
                // Writing to both lists and advancing one avoids an unpredictable branch.
                self.unit_cells[unit_count] = (column as u16).to_le_bytes();
                self.narrow_cells[narrow_count] = (column | (count as u32) << 16).to_le_bytes();
                unit_count += usize::from(count == 1);
                narrow_count += usize::from(count != 1);
            } else {
                write_varint(&mut self.wide_cells, column.into());
                write_varint(&mut self.wide_cells, count);
            }
        }
        if total > 0 {
            for number in
                [key.into(), total, unit_count as u64, narrow_count as u64, self.wide_cells.len() as u64]
            {
                write_varint(group, number);
            }
            group.extend_from_slice(self.unit_cells[..unit_count].as_flattened());
            group.extend_from_slice(self.narrow_cells[..narrow_count].as_flattened());
            group.extend_from_slice(&self.wide_cells);
        }
    }
}
