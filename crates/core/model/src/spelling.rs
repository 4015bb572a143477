//! Comparison keys for words: two words are equivalent at some level if their keys are equal.
//!
//! Each level implies the next: canonical equivalence, equal lower case, equal upper case.
//! Bytes that are not valid UTF-8 are compared as they are.

use bstr::ByteSlice;
use std::borrow::Cow;
use unicode_normalization::{IsNormalized, UnicodeNormalization, is_nfc_quick};

/// The word in Unicode normalization form C.
pub fn to_canonical_key(word: &[u8]) -> Cow<'_, [u8]> {
    let is_normalized = |text: &str| is_nfc_quick(text.chars()) == IsNormalized::Yes;
    if word.is_ascii() || str::from_utf8(word).is_ok_and(is_normalized) {
        return word.into();
    }
    let mut key = Vec::with_capacity(word.len());
    for chunk in word.utf8_chunks() {
        key.extend_from_slice(chunk.valid().nfc().collect::<String>().as_bytes());
        key.extend_from_slice(chunk.invalid());
    }
    key.into()
}

/// The word in lower case. It keeps apart letters that share an upper case: `ß` and `ss`, `ı` and `i`.
pub fn to_lowercase_key(word: &[u8]) -> Cow<'_, [u8]> {
    if word.is_ascii() {
        return to_ascii_lowercase(word);
    }
    // Turkish `İ` lower-cases to `i` and a combining dot, and `Σ` to the non-final `σ`.
    let lowercase = to_canonical_key(word).to_lowercase().replace("i\u{307}", "i").replace("ς", "σ");
    to_canonical_key(&lowercase).into_owned().into()
}

/// A key that is equal for words with the same upper case, which is gensim's test.
pub fn to_uppercase_key(word: &[u8]) -> Cow<'_, [u8]> {
    if word.is_ascii() {
        return to_ascii_lowercase(word);
    }
    let mut key = to_canonical_key(&to_lowercase_key(word).to_uppercase()).into_owned();
    // ASCII letters are stored in lower case, so that most words are their own key and need no copy.
    key.make_ascii_lowercase();
    key.into()
}

fn to_ascii_lowercase(word: &[u8]) -> Cow<'_, [u8]> {
    if word.iter().any(u8::is_ascii_uppercase) { word.to_ascii_lowercase().into() } else { word.into() }
}
