//! Dense matrix products.

use analogon_numeric::HugePageBuffer;
use analogon_runtime::{Cancelled, Progress};
use anyhow::Result;
use faer::{Accum, Mat, MatMut, MatRef, Par, linalg::matmul::matmul};
use rayon::prelude::*;

/// The number of rows of a tall matrix in one task.
pub const TILE_ROW_COUNT: usize = 512;

/// Views row-major values as a matrix.
pub fn view_row_major<T>(values: &[T], column_count: usize) -> MatRef<'_, T> {
    MatRef::from_row_major_slice(values, values.len() / column_count, column_count)
}

pub fn convert_to_f64(matrix: MatRef<'_, f32>) -> Mat<f64> {
    Mat::from_fn(matrix.nrows(), matrix.ncols(), |row, column| matrix[(row, column)].into())
}

pub fn convert_to_f32(matrix: MatRef<'_, f64>) -> Mat<f32> {
    Mat::from_fn(matrix.nrows(), matrix.ncols(), |row, column| matrix[(row, column)] as f32)
}

/// Replaces the contents of `buffer` by `values` in double precision.
pub fn copy_as_f64(buffer: &mut Vec<f64>, values: &[f32]) {
    buffer.clear();
    buffer.extend(values.iter().map(|value| f64::from(*value)));
}

/// `product = left · right`, on one thread.
#[inline(never)]
pub fn multiply_into(product: MatMut<'_, f32>, left: MatRef<'_, f32>, right: MatRef<'_, f32>) {
    matmul(product, Accum::Replace, left, right, 1.0, Par::Seq);
}

/// `left · right`, on one thread.
#[inline(never)]
pub fn multiply_f64(left: MatRef<'_, f64>, right: MatRef<'_, f64>) -> Mat<f64> {
    let mut product = Mat::zeros(left.nrows(), right.ncols());
    matmul(product.as_mut(), Accum::Replace, left, right, 1.0, Par::Seq);
    product
}

/// `product = rows · map`, on one thread. `rows` and `product` are row-major.
pub fn map_tile(rows: &[f32], map: MatRef<'_, f32>, product: &mut [f32]) {
    let transposed_product =
        MatMut::from_column_major_slice_mut(product, map.ncols(), rows.len() / map.nrows());
    multiply_into(transposed_product, map.transpose(), view_row_major(rows, map.nrows()).transpose());
}

/// `rows · map`. `rows` and the result are row-major.
pub fn map_rows(rows: &[f32], map: MatRef<'_, f32>, progress: &Progress) -> Result<HugePageBuffer<f32>> {
    let mut product = HugePageBuffer::zeroed(rows.len() / map.nrows() * map.ncols())?;
    let product_tiles = product.par_chunks_mut(TILE_ROW_COUNT * map.ncols());
    product_tiles.zip(rows.par_chunks(TILE_ROW_COUNT * map.nrows())).try_for_each(
        |(product_tile, tile)| {
            map_tile(tile, map, product_tile);
            progress.check_cancelled()
        },
    )?;
    Ok(product)
}

/// Like [`map_rows`], but in double precision and rounded once at the end.
pub fn map_rows_in_f64(
    rows: &[f32],
    map: MatRef<'_, f64>,
    progress: &Progress,
) -> Result<Vec<f32>, Cancelled> {
    let mut product = vec![0.0; rows.len() / map.nrows() * map.ncols()];
    let product_tiles = product.par_chunks_mut(TILE_ROW_COUNT * map.ncols());
    product_tiles.zip(rows.par_chunks(TILE_ROW_COUNT * map.nrows())).try_for_each_init(
        || (Vec::new(), Vec::new()),
        |(tile_f64, product_f64), (product_tile, tile)| {
            copy_as_f64(tile_f64, tile);
            product_f64.resize(product_tile.len(), 0.0);
            let transposed_tile = view_row_major(tile_f64, map.nrows()).transpose();
            let transposed_product =
                MatMut::from_column_major_slice_mut(product_f64, map.ncols(), transposed_tile.ncols());
            matmul(transposed_product, Accum::Replace, map.transpose(), transposed_tile, 1.0, Par::Seq);
            for (rounded, value) in product_tile.iter_mut().zip(product_f64) {
                *rounded = *value as f32;
            }
            progress.check_cancelled()
        },
    )?;
    Ok(product)
}
