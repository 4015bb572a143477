//! File types that have a signature, so that a reader can refuse a file by its real type.

use super::text::decode_text;
use bstr::ByteSlice;
use serde::de::IgnoredAny;
use std::{io::Read, path::Path};

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum FileType {
    Npy,
    Safetensors,
    SparseNpz,
    MatrixMarket,
    /// JSON or JSON Lines.
    Json,
    /// No reader takes it.
    Unsupported {
        description: &'static str,
        remedy: &'static str,
    },
}

const fn create_unsupported(description: &'static str, remedy: &'static str) -> FileType {
    FileType::Unsupported { description, remedy }
}

pub const ZIP_SIGNATURE: &[u8] = b"PK\x03\x04";

const SAVE_AS_TEXT: &str = "save it as plain text or CSV";
const UNPACK: &str = "unpack it first";
const PICKLE: FileType = create_unsupported(
    "a Python pickle (gensim's or PyTorch's own format)",
    "only Python can read it, so save it with gensim's save_word2vec_format, or as .npy or safetensors",
);
const FASTTEXT_MODEL: FileType =
    create_unsupported("a fastText model", "use the .vec file that fastText writes beside it");
const HTML: FileType =
    create_unsupported("an HTML page", "extract its text, or download the raw file and not its page");

const SIGNATURES: &[(&[u8], FileType)] = &[
    (b"\x93NUMPY", FileType::Npy),
    (b"%%MatrixMarket", FileType::MatrixMarket),
    (b"\xba\x16\x4f\x2f", FASTTEXT_MODEL),
    (
        b"version https://git-lfs.github.com/spec/",
        create_unsupported("a Git LFS pointer", "fetch its content with git lfs pull"),
    ),
    (b"/annex/objects/", create_unsupported("a git-annex pointer", "fetch its content with git annex get")),
    (b"%PDF-", create_unsupported("a PDF document", SAVE_AS_TEXT)),
    (b"{\\rtf", create_unsupported("an RTF document", SAVE_AS_TEXT)),
    (b"<?xml ", create_unsupported("an XML document", "extract its text")),
    (b"<mediawiki ", create_unsupported("a MediaWiki XML dump", "extract its text")),
    (b"\xd0\xcf\x11\xe0", create_unsupported("a Word or Excel document (.doc or .xls)", SAVE_AS_TEXT)),
    (b"PAR1\x15", create_unsupported("a Parquet file", SAVE_AS_TEXT)),
    (b"ARROW1\0", create_unsupported("an Arrow file", SAVE_AS_TEXT)),
    (b"SQLite format 3\0", create_unsupported("an SQLite database", SAVE_AS_TEXT)),
    (b"\x89HDF", create_unsupported("an HDF5 file", "save its matrix as .npy")),
    (b"GGUF\x03\0", create_unsupported("a GGUF model", "use the model's safetensors files")),
    (ZIP_SIGNATURE, create_unsupported("a zip file inside another archive or compressed file", UNPACK)),
    (b"7z\xbc\xaf", create_unsupported("a 7z archive", UNPACK)),
    (b"Rar!\x1a", create_unsupported("a RAR archive", UNPACK)),
    (b"\x04\x22\x4d\x18", create_unsupported("an LZ4 file", UNPACK)),
];

impl FileType {
    /// `None` for plain text, and for the formats of vectors that have no signature.
    pub fn detect_from_prefix(prefix: &[u8]) -> Option<Self> {
        match prefix {
            [_, _, _, _, 0, 0, 0, 0, b'{', ..] => return Some(Self::Safetensors),
            [0x80, 2..=5, ..] => return Some(PICKLE),
            _ if is_unversioned_fasttext_model(prefix) => return Some(FASTTEXT_MODEL),
            _ => {}
        }
        let mut decoded = Vec::new();
        decode_text(prefix).read_to_end(&mut decoded).ok()?;
        let text = decoded.trim_ascii_start();
        let starts_with_tag =
            |tag: &[u8]| text.get(..tag.len()).is_some_and(|start| start.eq_ignore_ascii_case(tag));
        if starts_with_tag(b"<!doctype html") || (starts_with_tag(b"<html") && text.contains_str("</")) {
            return Some(HTML);
        }
        if is_json(text) {
            return Some(Self::Json);
        }
        SIGNATURES.iter().find(|(signature, _)| text.starts_with(signature)).map(|(_, file_type)| *file_type)
    }

    /// The type of a zip file that has a member at `path`, if that identifies it.
    pub fn detect_from_zip_member(path: &Path) -> Option<Self> {
        Some(match path.to_str()? {
            "format.npy" => Self::SparseNpz,
            "word/document.xml" => create_unsupported("a Word document (.docx)", SAVE_AS_TEXT),
            "xl/workbook.xml" => create_unsupported("an Excel workbook (.xlsx)", SAVE_AS_TEXT),
            "ppt/presentation.xml" => create_unsupported("a PowerPoint presentation (.pptx)", SAVE_AS_TEXT),
            "mimetype" => create_unsupported("an OpenDocument or EPUB file", SAVE_AS_TEXT),
            _ if path.ends_with("data.pkl") => PICKLE,
            _ => return None,
        })
    }

    pub fn description(self) -> &'static str {
        match self {
            Self::Npy => "a numpy array (.npy)",
            Self::Safetensors => "a safetensors file",
            Self::SparseNpz => "a scipy sparse matrix (.npz)",
            Self::MatrixMarket => "a Matrix Market file",
            Self::Json => "JSON or JSON Lines (JSONL)",
            Self::Unsupported { description, .. } => description,
        }
    }

    /// The error message of a reader that takes `expected`, and was given the file `name` of this type.
    pub fn format_refusal(self, name: &str, expected: &str) -> String {
        let remedy = match self {
            Self::Unsupported { remedy, .. } => remedy,
            Self::Json => "extract its fields as plain text, for example with jq -r",
            _ => "`import vectors` reads it",
        };
        format!("{name}: expected {expected}, found {}; {remedy}", self.description())
    }
}

/// Whether `text` starts with an object or array that holds a string, and that ends with a line or is
/// still valid where `text` ends.
fn is_json(text: &[u8]) -> bool {
    if !matches!(text.first(), Some(b'{' | b'[')) {
        return false;
    }
    let mut values = serde_json::Deserializer::from_slice(text).into_iter::<IgnoredAny>();
    match values.next() {
        Some(Ok(_)) => {
            let (value, remainder) = text.split_at(values.byte_offset());
            value.contains(&b'"') && remainder.lines().next().is_none_or(|line| line.trim_ascii().is_empty())
        }
        Some(Err(error)) => error.is_eof() && text.contains(&b'"'),
        None => false,
    }
}

/// Early fastText models have no signature, and start with their hyperparameters as 32-bit integers.
fn is_unversioned_fasttext_model(prefix: &[u8]) -> bool {
    let Some(fields) = prefix.as_chunks().0.first_chunk::<8>() else { return false };
    let [dim, window, _epochs, _min_count, negatives, _ngrams, loss, model] = fields.map(u32::from_le_bytes);
    (1..1 << 16).contains(&dim)
        && window < 1 << 16
        && negatives < 1 << 16
        && (1..=3).contains(&loss)
        && (1..=3).contains(&model)
}
