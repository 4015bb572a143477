use super::support::*;
use crate::input::for_each_stream;
use analogon_runtime::{Cancelled, Progress};
use analogon_test_support::TemporaryStore;
use anyhow::Result;
use std::io::{Read, Write};
use tar::EntryType;

/// Each stream of a file, as `label=content`.
fn read_streams(content: &[u8], progress: &Progress) -> Result<String> {
    let store = TemporaryStore::default();
    let mut streams = Vec::new();
    for_each_stream(
        &collect_file(&store, &store.write_file("file", content)),
        &store,
        progress,
        |mut stream| {
            let mut text = String::new();
            stream.reader.read_to_string(&mut text)?;
            streams.push(format!("{}={text}", stream.label));
            Ok(())
        },
    )?;
    Ok(streams.join(" "))
}

/// Each member is a path, a type, and the content or the link's target.
fn create_tar(members: &[(&str, EntryType, &str)]) -> Vec<u8> {
    let mut archive = tar::Builder::new(Vec::new());
    for (path, entry_type, text) in members {
        let mut header = tar::Header::new_gnu();
        header.set_entry_type(*entry_type);
        header.set_size(if entry_type.is_file() { text.len() as u64 } else { 0 });
        if entry_type.is_file() {
            archive.append_data(&mut header, path, text.as_bytes()).unwrap();
        } else {
            archive.append_link(&mut header, path, text).unwrap();
        }
    }
    archive.into_inner().unwrap()
}

#[test]
fn concatenated_padded_and_long_window_streams_are_decoded() {
    let concatenations = compress_in_each_format(b"ab").map(|stream| stream.repeat(2));
    let padded_gzip = [compress_gzip(b"ab"), vec![0; 70_000], compress_gzip(b"ab"), vec![0; 512]].concat();
    let skippable_frame = b"\x50\x2a\x4d\x18\x04\0\0\0size".to_vec();
    let parallel_zstd = [skippable_frame, zstd::encode_all(&b"ab"[..], 1).unwrap()].concat().repeat(2);
    let mut long_window_zstd = zstd::Encoder::new(Vec::new(), 1).unwrap();
    long_window_zstd.window_log(28).unwrap();
    long_window_zstd.write_all(b"abab").unwrap();
    for content in
        concatenations.into_iter().chain([padded_gzip, parallel_zstd, long_window_zstd.finish().unwrap()])
    {
        assert_eq!(read_streams(&content, &Progress::default()).unwrap(), "file=abab");
    }
    assert!(
        read_streams(&[compress_gzip(b"ab"), b"\0\0trailing text".to_vec()].concat(), &Progress::default())
            .is_err()
    );
}

#[test]
fn short_text_and_text_that_resembles_a_signature_pass_unchanged() {
    for text in ["", "a", "BZ is text", "BZh9 is text"] {
        assert_eq!(read_streams(text.as_bytes(), &Progress::default()).unwrap(), format!("file={text}"));
    }
}

#[test]
fn tar_members_are_sorted_and_links_are_followed() {
    let archive = create_tar(&[
        ("d/z", EntryType::Regular, "old"),
        ("d.txt", EntryType::Regular, "2"),
        ("d/.hidden", EntryType::Regular, "3"),
        ("d/z", EntryType::Regular, "1"),
        ("d/hard", EntryType::Link, "d/z"),
        ("d/soft", EntryType::Symlink, "../d.txt"),
    ]);
    for content in [compress_gzip(&archive), archive.clone()] {
        assert_eq!(read_streams(&content, &Progress::default()).unwrap(), "d/hard=1 d/soft=2 d/z=1 d.txt=2");
    }
    for length in [512 + 2, 1024, archive.len() - 1024] {
        assert_error(read_streams(&archive[..length], &Progress::default()), "truncated or corrupt");
    }
    let dangling_link = create_tar(&[("a", EntryType::Symlink, "missing")]);
    assert_error(read_streams(&dangling_link, &Progress::default()), "not a file of the archive");
}

#[test]
fn reading_stops_when_cancelled() {
    let progress = Progress::default();
    progress.cancellation_token().cancel();
    assert!(read_streams(b"text", &progress).unwrap_err().is::<Cancelled>());
}
