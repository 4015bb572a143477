//! The vocabulary of a Hugging Face tokenizer, respelt so that all tokenizers agree: a token that can be a
//! whole word is that word, and any other has WordPiece's prefix `##`.

use anyhow::{Context, Result, bail, ensure};
use bstr::BString;
use serde_json::Value;
use std::collections::BTreeMap;

const FRAGMENT_PREFIX: &str = "##";
/// The spelling of a space in byte-level BPE.
const BYTE_LEVEL_SPACE: &str = "Ġ";
const SENTENCEPIECE_SPACE: &str = "▁";
const DEFAULT_END_OF_WORD_SUFFIX: &str = "</w>";

type TokensById = BTreeMap<u64, String>;

/// How a tokenizer marks the tokens that can be whole words.
#[derive(Clone, Copy)]
enum WordMarker<'a> {
    Prefix(&'a str),
    Suffix(&'a str),
}

impl<'a> WordMarker<'a> {
    fn strip_marker(self, token: &str) -> Option<&str> {
        match self {
            Self::Prefix(prefix) => token.strip_prefix(prefix),
            Self::Suffix(suffix) => token.strip_suffix(suffix),
        }
    }

    /// The declared `end_of_word_suffix`, or else a standard marker that over 5% of the tokens have.
    fn detect_in_tokenizer(json: &'a Value, tokens: &TokensById) -> Option<Self> {
        let declared_suffix =
            json["model"]["end_of_word_suffix"].as_str().filter(|suffix| !suffix.is_empty());
        let is_frequent = |marker: &Self| {
            20 * tokens.values().filter_map(|token| marker.strip_marker(token)).count() > tokens.len()
        };
        let standard_markers = [
            Self::Suffix(DEFAULT_END_OF_WORD_SUFFIX),
            Self::Prefix(BYTE_LEVEL_SPACE),
            Self::Prefix(SENTENCEPIECE_SPACE),
        ];
        declared_suffix.map(Self::Suffix).or_else(|| standard_markers.into_iter().find(is_frequent))
    }
}

fn parse_token(token: Option<&str>, id: Option<u64>) -> Result<(u64, String)> {
    id.zip(token.map(str::to_owned)).context("a token has no id")
}

/// Parses `tokenizer.json` or `vocab.json`, and returns the words in the order of their ids.
pub fn parse_tokenizer(text: &[u8]) -> Result<Vec<BString>> {
    let json: Value = serde_json::from_slice(text)?;
    let mut tokens: TokensById = match json.pointer("/model/vocab").unwrap_or(&json) {
        Value::Object(ids) => {
            ids.iter().map(|(token, id)| parse_token(Some(token), id.as_u64())).collect::<Result<_>>()?
        }
        // A Unigram model lists each token with its score.
        Value::Array(items) => (0..)
            .zip(items)
            .map(|(id, item)| parse_token(item.as_str().or(item[0].as_str()), Some(id)))
            .collect::<Result<_>>()?,
        _ => bail!("expected an object or a list"),
    };
    if let Some(marker) = WordMarker::detect_in_tokenizer(&json, &tokens) {
        let is_byte_level = match marker {
            WordMarker::Prefix(prefix) => prefix == BYTE_LEVEL_SPACE,
            // A byte-level alphabet has a token for every byte, such as "Ā" for NUL.
            WordMarker::Suffix(_) => {
                json["decoder"]["type"] == "ByteLevel"
                    || ["Ā", BYTE_LEVEL_SPACE]
                        .iter()
                        .all(|symbol| tokens.values().any(|token| token == symbol))
            }
        };
        for token in tokens.values_mut() {
            *token = respell_token(token, marker, is_byte_level);
        }
    }
    for added_token in json["added_tokens"].as_array().into_iter().flatten() {
        tokens.extend([parse_token(added_token["content"].as_str(), added_token["id"].as_u64())?]);
    }
    ensure!(tokens.keys().copied().eq(0..tokens.len() as u64), "the token ids have gaps");
    Ok(tokens.into_values().map(BString::from).collect())
}

fn respell_token(token: &str, marker: WordMarker<'_>, is_byte_level: bool) -> String {
    let (prefix, piece) = marker.strip_marker(token).map_or((FRAGMENT_PREFIX, token), |word| ("", word));
    // Without its marker, such a token would be empty or would collide with a fragment.
    if piece.is_empty() || piece.starts_with(FRAGMENT_PREFIX) {
        return format!("{prefix}{token}");
    }
    if !is_byte_level {
        return format!("{prefix}{piece}");
    }
    // Partial characters and white space keep the tokenizer's printable spelling.
    let is_printable =
        |text: &String| !text.contains(|character: char| character.is_whitespace() || character.is_control());
    match decode_byte_level(piece).filter(is_printable) {
        Some(text) => format!("{prefix}{text}"),
        None => format!("{FRAGMENT_PREFIX}<{token}>"),
    }
}

/// Inverts byte-level BPE's alphabet, in which the unprintable bytes take the code points from 256 on.
fn decode_byte_level(piece: &str) -> Option<String> {
    let decode_character = |character: char| {
        let mut unprintable_bytes = (0..=u8::MAX).filter(|byte| matches!(byte, 0..=32 | 127..=160 | 173));
        u8::try_from(character).ok().or_else(|| unprintable_bytes.nth(character as usize - 256))
    };
    String::from_utf8(piece.chars().map(decode_character).collect::<Option<_>>()?).ok()
}
