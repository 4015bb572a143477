use super::*;
use std::{
    io::{BufRead, BufReader},
    net::{TcpListener, TcpStream},
    sync::{Arc, Mutex},
    thread,
};

const CONTENT: &[u8] = b"0123456789abcdefghij";

struct MockServer {
    source: Source,
    response_offsets: Arc<Mutex<Vec<usize>>>,
}

/// Reads a request, and returns the start of its `Range` header.
fn read_range_start(stream: &TcpStream) -> Option<usize> {
    let lines = BufReader::new(stream).lines().map_while(Result::ok);
    let headers: Vec<String> =
        lines.take_while(|line| !line.is_empty()).map(|line| line.to_lowercase()).collect();
    headers.iter().find_map(|header| header.strip_prefix("range: bytes=")?.trim_end_matches('-').parse().ok())
}

impl MockServer {
    /// Serves `CONTENT`, and closes each connection after at most `max_body_bytes`.
    fn start(max_body_bytes: usize, supports_ranges: bool) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}/file", listener.local_addr().unwrap());
        let response_offsets = Arc::new(Mutex::new(Vec::new()));
        let shared_offsets = Arc::clone(&response_offsets);
        thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let range_start = read_range_start(&stream).filter(|_| supports_ranges);
                let status = if range_start.is_some() { 206 } else { 200 };
                let offset = range_start.unwrap_or(0);
                shared_offsets.lock().unwrap().push(offset);
                let body = &CONTENT[offset..];
                _ = write!(
                    stream,
                    "HTTP/1.1 {status} OK\r\nContent-Length: {}\r\nConnection: close\r\n\r\n",
                    body.len()
                );
                _ = stream.write_all(&body[..max_body_bytes.min(body.len())]);
            }
        });
        let hash = hex::encode(Sha256::digest(CONTENT));
        Self {
            source: Source { file: "file".into(), bytes: Some(CONTENT.len() as u64), hash, url },
            response_offsets,
        }
    }
}

fn fetch_content(source: &Source, directory: &Path) -> Result<Vec<u8>> {
    fetch_missing_files(std::slice::from_ref(source), directory, &Progress::default(), |_| {
        Ok("other".into())
    })?;
    Ok(fs::read(directory.join("file"))?)
}

#[test]
fn an_interrupted_download_resumes_and_a_complete_one_is_not_repeated() {
    let server = MockServer::start(7, true);
    let directory = tempfile::tempdir().unwrap();
    fs::write(directory.path().join("file.analogon-part"), &CONTENT[..2]).unwrap();
    for _ in 0..2 {
        assert_eq!(fetch_content(&server.source, directory.path()).unwrap(), CONTENT);
        assert_eq!(*server.response_offsets.lock().unwrap(), [2, 9, 16]);
    }
}

#[test]
fn a_download_restarts_if_the_server_ignores_ranges() {
    let directory = tempfile::tempdir().unwrap();
    let error = fetch_content(&MockServer::start(7, false).source, directory.path()).unwrap_err();
    assert!(error.to_string().contains("run this again to resume"), "{error}");
    assert_eq!(fetch_content(&MockServer::start(20, false).source, directory.path()).unwrap(), CONTENT);
}

#[test]
fn a_wrong_hash_leaves_no_file() {
    for hash in ["00", "relations:00"] {
        let directory = tempfile::tempdir().unwrap();
        let browser_download = directory.path().join("file.part");
        fs::write(&browser_download, "not ours").unwrap();
        let source = Source { hash: hash.into(), ..MockServer::start(20, true).source };
        let error = fetch_content(&source, directory.path()).unwrap_err();
        assert!(error.to_string().contains("not 00"), "{error}");
        assert_eq!(fs::read(browser_download).unwrap(), b"not ours");
        assert!(
            !directory.path().join("file").exists() && !directory.path().join("file.analogon-part").exists()
        );
    }
}
