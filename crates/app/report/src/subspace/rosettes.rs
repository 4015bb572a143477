//! Fig. 1: a relation's offsets under four principal component analyses.

use crate::{
    figures::{AxisTitles, LabeledOffset, Point, render_rosette},
    page::{Figure, Page},
    results::ParsedTable,
};
use analogon_reltransform::RosetteRow;

pub fn add_subsection(page: &mut Page, rosette: &ParsedTable<'_, RosetteRow>) {
    page.add_subsection("Fig. 1: how parallel do the offsets look?");
    page.add_paragraph(
        "Each panel draws the same offsets from the origin, in the plane of the first two principal \
         components (PCA) of a different set of words.",
    );
    let panels = rosette.rows.chunk_by(|left, right| left.basis == right.basis);
    let figures = panels.zip('a'..).filter_map(|(rows, letter)| draw_panel(rows, letter));
    page.add_figures(figures.collect(), &[rosette.source]);
}

/// `None` if the words of the basis have no variance.
fn draw_panel(rows: &[RosetteRow], letter: char) -> Option<Figure> {
    let first_row = rows.first().filter(|row| row.variance_share_x.is_finite())?;
    let offsets: Vec<LabeledOffset> = rows
        .iter()
        .map(|row| LabeledOffset { label: row.word.clone(), offset: Point::new(row.x, row.y) })
        .collect();
    let format_axis_title =
        |number: usize, share: f64| format!("component {number} ({:.1}% of the variance)", 100.0 * share);
    let axis_titles = AxisTitles {
        x: &format_axis_title(1, first_row.variance_share_x),
        y: &format_axis_title(2, first_row.variance_share_y),
    };
    let heading = format!("PCA of: {} ({} words)", first_row.basis, first_row.basis_word_count);
    Some(Figure {
        name: format!("subspace-figure-1{letter}"),
        caption: format!("Fig. 1{letter}. The offsets of {}.", first_row.relation),
        svg: render_rosette(&offsets, &heading, axis_titles),
    })
}
