//! Finding the files of an import: the matrix in a model's directory, and the word lists beside a matrix.

use super::checkpoint::contains_matrix;
use crate::{
    delimited::{Delimiter, parse_number},
    input::{get_file_name, strip_compression_extension, text::split_lines},
};
use analogon_model::ranges::WORD_COUNT;
use analogon_stage::{SourceFile, SourceFiles, StageInputs, StageParams};
use analogon_store::Store;
use anyhow::Result;
use std::{
    fs::File,
    io::Read,
    path::{Path, PathBuf},
};

/// Formats that hold no words, in order of preference within a directory.
const MATRIX_EXTENSIONS: [&[&str]; 2] = [&[".npy", ".safetensors"], &[".npz", ".mtx"]];
const TEXT_SAMPLE_BYTES: u64 = 1 << 16;
/// A line of more fields is running text or a vector, and not an entry of a word list.
const MAX_WORD_LIST_FIELDS: usize = 3;

#[derive(Debug, Clone, StageParams)]
pub struct VectorParams {
    /// Stop reading dense vectors after N words
    #[param(range = WORD_COUNT, value_name = "N")]
    pub limit: Option<usize>,
    /// The tensor to read from safetensors [default: the token embeddings]
    #[param(value_name = "NAME")]
    pub tensor: Option<String>,
}

#[derive(Debug, Clone, Default, StageInputs)]
pub struct VectorFiles {
    /// A file of vectors, a sparse matrix, or a model's directory
    pub file: SourceFiles,
    /// A second file that holds the context vectors of the same words
    #[input(flag)]
    pub context: Option<SourceFiles>,
    /// The word list or tokenizer of a matrix that holds no words [default: the one beside the file]
    #[input(flag)]
    pub words: Option<SourceFiles>,
    /// The word lists beside `file`
    #[input(internal)]
    pub adjacent_words: Option<SourceFiles>,
    /// The word lists beside `context`
    #[input(internal)]
    pub adjacent_context_words: Option<SourceFiles>,
}

impl VectorFiles {
    /// The files at these paths, with the word lists beside them.
    pub fn from_paths(store: &Store, vectors_path: &Path, context_path: Option<&Path>) -> Result<Self> {
        let collect_files = |path| SourceFiles::collect_files(store, &[path]);
        let mut files = Self {
            file: collect_files(vectors_path)?,
            context: context_path.map(collect_files).transpose()?,
            ..Self::default()
        };
        files.locate_files(store, &VectorParams::default())?;
        Ok(files)
    }

    /// Narrows a directory to its matrix, and finds the word lists beside that unless `words` is set.
    pub fn locate_files(&mut self, store: &Store, params: &VectorParams) -> Result<()> {
        let is_list_needed = self.words.is_none();
        let locate_matrix = |files: &mut SourceFiles| {
            select_matrices(&mut files.0, params.tensor.as_deref());
            let matrix = files
                .0
                .iter()
                .find(|file| is_list_needed && !is_companion(file.is_from_directory, &file.label));
            matrix
                .map(|matrix| SourceFiles::collect_files(store, &find_adjacent_word_lists(matrix)))
                .transpose()
        };
        self.adjacent_words = locate_matrix(&mut self.file)?;
        self.adjacent_context_words = self.context.as_mut().map(locate_matrix).transpose()?.flatten();
        Ok(())
    }
}

/// Whether a file of a directory or archive is documentation, configuration or a word list.
pub fn is_companion(is_member: bool, label: &str) -> bool {
    let name = get_file_name(label).to_lowercase();
    let has_suffix =
        [".json", ".md", ".vocab", ".words", ".rows"].iter().any(|suffix| name.ends_with(suffix));
    let has_prefix = ["readme", "license", "meta.", "vocab.", "words.", "merges."]
        .iter()
        .any(|prefix| name.starts_with(prefix));
    let is_matrix = MATRIX_EXTENSIONS
        .concat()
        .iter()
        .any(|extension| strip_compression_extension(&name).ends_with(extension));
    is_member && (has_suffix || has_prefix) && !is_matrix
}

/// Retains the files that satisfy `is_preferred`, if there are any, and returns whether there are.
fn retain_preferred(files: &mut Vec<SourceFile>, is_preferred: impl Fn(&SourceFile) -> bool) -> bool {
    let preferred: Vec<SourceFile> = files.iter().filter(|file| is_preferred(file)).cloned().collect();
    let is_found = !preferred.is_empty();
    if is_found {
        *files = preferred;
    }
    is_found
}

fn select_matrices(files: &mut Vec<SourceFile>, tensor_name: Option<&str>) {
    for extensions in MATRIX_EXTENSIONS {
        retain_preferred(files, |file| {
            let name = get_file_name(&file.label);
            extensions.iter().any(|extension| name.contains(extension))
                && !is_companion(file.is_from_directory, name)
        });
    }
    // Of a checkpoint's shards and modules, one has the tensor. Failing that, the one with the embeddings
    // gives the most useful error.
    let has_matrix =
        |file: &SourceFile, name| file.label.ends_with(".safetensors") && contains_matrix(&file.path, name);
    if files.len() > 1 && !retain_preferred(files, |file| has_matrix(file, tensor_name)) {
        retain_preferred(files, |file| has_matrix(file, None));
    }
}

/// The fields of the complete lines at the start of a file.
fn sample_fields(path: &Path) -> Vec<Vec<bstr::BString>> {
    let mut sample = Vec::new();
    // A file that cannot be read is reported when it is hashed.
    _ = File::open(path).and_then(|file| file.take(TEXT_SAMPLE_BYTES).read_to_end(&mut sample));
    split_lines(&sample).map(|line| Delimiter::Space.split_unquoted_line(line)).collect()
}

/// Whether `x.txt` can be the word list of `x.npy`, and not the same vectors as text, or their corpus.
fn is_plausible_word_list(path: &Path, has_alternative: bool) -> bool {
    let lines = sample_fields(path);
    let is_vector = |fields: &[bstr::BString]| {
        fields.len() > 2 && fields[1..].iter().all(|field| parse_number(field).is_some())
    };
    let holds_vectors = lines.get(1).is_some_and(|fields| is_vector(fields));
    let holds_text = lines.iter().any(|fields| fields.len() > MAX_WORD_LIST_FIELDS);
    !holds_vectors && !(has_alternative && holds_text)
}

/// The existing files that may list the words of `matrix`, in order of preference.
fn find_adjacent_word_lists(matrix: &SourceFile) -> Vec<PathBuf> {
    let name = get_file_name(&matrix.label);
    let find_file = |name: &str| Some(matrix.path.with_file_name(name)).filter(|path| path.is_file());
    let stem =
        MATRIX_EXTENSIONS.concat().into_iter().find_map(|extension| Some(name.split_once(extension)?.0));
    let Some(stem) = stem else {
        let may_be_glove_binary = strip_compression_extension(name).ends_with(".bin");
        return find_file("vocab.txt").filter(|_| may_be_glove_binary).into_iter().collect();
    };
    let mut own_names = vec![format!("{name}.vocab"), format!("{}.vocab", strip_compression_extension(name))];
    own_names.dedup();
    own_names
        .extend(["vocab", "words", "vocab.txt", "words.txt"].map(|extension| format!("{stem}.{extension}")));
    let own_lists: Vec<PathBuf> = own_names.iter().filter_map(|name| find_file(name)).collect();
    // `tokenizer.json` supersedes the older files of the same tokenizer.
    let general_names: &[&str] = if find_file("tokenizer.json").is_some() {
        &["tokenizer.json", "words.txt"]
    } else {
        &["vocab.json", "vocab.txt", "words.txt"]
    };
    let general_lists: Vec<PathBuf> = general_names.iter().filter_map(|name| find_file(name)).collect();
    let has_alternative = !own_lists.is_empty() || !general_lists.is_empty();
    let text_list =
        find_file(&format!("{stem}.txt")).filter(|path| is_plausible_word_list(path, has_alternative));
    own_lists.into_iter().chain(text_list).chain(general_lists).collect()
}
