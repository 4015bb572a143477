//! Writing artifacts in other tools' formats, selected by the file's extension.

mod dense;
mod sparse;
mod text;
mod word_list;

pub use sparse::{list_attested_pairs, unpack_counts};

use analogon_model::{
    Corpus, Counts, Matrix, Pinv, Ratings, Relations, Transform, Vectors, corpus, counts, pinv, relations,
    transform, vectors,
};
use analogon_render::{TableFormat, write_table};
use analogon_store::{Artifact, OutputFiles};
use analogon_table::{self as table, Table};
use anyhow::{Result, bail, ensure};
use std::path::Path;

#[derive(Debug, Clone, Default)]
pub struct ExportOptions {
    /// Write the context vectors, not the word vectors.
    pub context: bool,
    /// For a transform with several maps, the one to write.
    pub relation: Option<String>,
}

/// The extension of a lossless format for this artifact.
pub fn get_default_extension(artifact: &Artifact) -> &'static str {
    match artifact.kind() {
        vectors::KIND if artifact.has_array("vectors") => "bin",
        vectors::KIND | counts::PAIRS_KIND | counts::TRIPLES_KIND => "npz",
        pinv::KIND | transform::KIND => "npy",
        table::KIND => "tsv",
        _ => "txt",
    }
}

fn open_vectors<'a>(artifact: &'a Artifact, options: &ExportOptions) -> Result<Vectors<'a>> {
    if artifact.kind() == pinv::KIND {
        let pinv = Pinv::open(artifact)?;
        return Ok(Vectors { words: pinv.words, matrix: Matrix::Dense(pinv.transposed) });
    }
    if options.context { Vectors::open_context(artifact) } else { Vectors::open(artifact) }
}

/// Stages `path` in `outputs`, with the side files of its format: `<path>.vocab` and `<path>.rows`.
pub fn export_artifact(
    artifact: &Artifact,
    path: &Path,
    options: &ExportOptions,
    outputs: &mut OutputFiles<'_>,
) -> Result<()> {
    let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    let kind = artifact.kind();
    let check_extension = |supported: &[&str]| {
        let list = supported.join(", .");
        ensure!(
            supported.contains(&&*extension),
            "{}: this {kind} can be written as .{list}",
            path.display()
        );
        Ok(())
    };
    ensure!(
        !options.context || kind == vectors::KIND,
        "`context` is for vectors, and this is of kind {kind}"
    );
    if let Some(format) = TableFormat::from_extension(path).filter(|_| artifact.has_array(table::KIND)) {
        let table = Table::open(artifact)?;
        return outputs.add_file(path, |writer| write_table(&table, format, writer));
    }
    match kind {
        table::KIND => bail!("{}: a table can be written as .tsv, .csv, .json, .md or .tex", path.display()),
        vectors::KIND | pinv::KIND => {
            let vectors = open_vectors(artifact, options)?;
            match vectors.matrix {
                Matrix::Dense(matrix) => {
                    check_extension(dense::EXTENSIONS)?;
                    dense::export_vectors(path, &extension, vectors.words, matrix, outputs)
                }
                Matrix::Sparse(matrix) => {
                    check_extension(sparse::EXTENSIONS)?;
                    sparse::export_matrix(path, &extension, vectors.words, matrix, outputs)
                }
            }
        }
        counts::PAIRS_KIND | counts::TRIPLES_KIND => {
            check_extension(sparse::EXTENSIONS)?;
            sparse::export_counts(path, &extension, &Counts::open(artifact, kind)?, outputs)
        }
        transform::KIND => {
            check_extension(&["npy"])?;
            let map = Transform::open(artifact)?.find_map(options.relation.as_deref())?;
            outputs.add_file(path, |writer| dense::write_npy(writer, &[map.dim, map.dim], map.values))
        }
        corpus::KIND => {
            check_extension(&["txt"])?;
            let corpus = Corpus::open(artifact)?;
            outputs.add_file(path, |writer| text::write_corpus(writer, &corpus))
        }
        relations::KIND => {
            check_extension(&["txt"])?;
            let relations = Relations::open(artifact)?;
            outputs.add_file(path, |writer| text::write_relations(writer, &relations))
        }
        relations::RATINGS_KIND => {
            check_extension(&["txt", "tsv"])?;
            let ratings = Ratings::open(artifact)?;
            outputs.add_file(path, |writer| text::write_ratings(writer, &ratings))
        }
        _ => bail!("an artifact of kind {kind} cannot be written as .{extension}"),
    }
}
