//! Decompression, selected by a stream's signature.

use super::reader::{BoxedReader, READ_BUFFER_BYTES, peek_prefix};
use flate2::bufread::GzDecoder;
use std::io::{self, BufRead, BufReader, Read};

const SIGNATURE_BYTES: usize = 10;
/// The largest window that `zstd --long` writes.
const ZSTD_MAX_WINDOW_LOG: u32 = 31;

/// Decodes gzip, bzip2, xz and zstd, each of any number of concatenated streams. Other bytes pass unchanged.
pub fn create_decoder<'a>(reader: impl Read + 'a) -> io::Result<BoxedReader<'a>> {
    let (signature, reader) = peek_prefix(reader, SIGNATURE_BYTES)?;
    Ok(match signature[..] {
        [0x1f, 0x8b, ..] => Box::new(PaddedGzipDecoder(Some(GzDecoder::new(BufReader::with_capacity(
            READ_BUFFER_BYTES,
            reader,
        ))))),
        // The level is followed by the signature of a block or of the stream's end.
        [b'B', b'Z', b'h', b'1'..=b'9', 0x31, 0x41, 0x59, ..] | [b'B', b'Z', b'h', b'1'..=b'9', 0x17, ..] => {
            Box::new(bzip2::read::MultiBzDecoder::new(reader))
        }
        [0xfd, b'7', b'z', b'X', b'Z', ..] => Box::new(liblzma::read::XzDecoder::new_multi_decoder(reader)),
        // pzstd starts with a skippable frame.
        [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => {
            let mut decoder = zstd::Decoder::new(reader)?;
            decoder.window_log_max(ZSTD_MAX_WINDOW_LOG)?;
            Box::new(decoder)
        }
        _ => reader,
    })
}

/// Like flate2's `MultiGzDecoder`, but it accepts NUL padding after a member, as gzip(1) does.
/// It holds `None` after the last member.
struct PaddedGzipDecoder<R>(Option<GzDecoder<R>>);

impl<R: BufRead> Read for PaddedGzipDecoder<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while let Some(decoder) = &mut self.0 {
            let byte_count = decoder.read(buffer)?;
            if byte_count > 0 || buffer.is_empty() {
                return Ok(byte_count);
            }
            let source = decoder.get_mut();
            while source.fill_buf()?.first() == Some(&0) {
                source.consume(1);
            }
            let has_next_member = !source.fill_buf()?.is_empty();
            self.0 =
                self.0.take().filter(|_| has_next_member).map(|decoder| GzDecoder::new(decoder.into_inner()));
        }
        Ok(0)
    }
}
