//! Zip archives: MediaPipe's bundles, and the files that are appended to a `.tflite` model.

use rawzip::{CompressionMethod, ZipArchive, ZipVerification};

use crate::base::error::{Error, Result, bail};

const MAX_FILES: usize = 256;
/// Far more than any real bundle holds, and little enough to refuse a zip bomb quickly.
const MAX_MIB: u64 = 256;

/// An archive's files, by their names without folders.
#[derive(Default)]
pub(crate) struct Archive(Vec<(String, Vec<u8>)>);

fn damaged<T>(_: T) -> Error {
    Error::InvalidModel("the zip archive is truncated or damaged".into())
}

/// rawzip's is faster, but its tables would add 16 KB to a browser's download.
fn crc32(bytes: &[u8]) -> u32 {
    if !cfg!(target_arch = "wasm32") {
        return rawzip::crc32(bytes);
    }
    const POLYNOMIAL: u32 = 0xEDB8_8320;
    let shift = |crc: u32, _| (crc >> 1) ^ ((crc & 1) * POLYNOMIAL);
    let table: [u32; 256] = std::array::from_fn(|byte| (0..8).fold(byte as u32, shift));
    !bytes.iter().fold(!0, |crc, &byte| (crc >> 8) ^ table[usize::from(crc as u8 ^ byte)])
}

impl Archive {
    /// Whether a file begins as an archive does. MediaPipe puts a few zeros in front of its own.
    pub fn begins(bytes: &[u8]) -> bool {
        (0..=4).any(|zeros| {
            bytes.get(zeros..zeros + 4) == Some(b"PK\x03\x04") && bytes[..zeros].iter().all(|&byte| byte == 0)
        })
    }

    /// The archive at the end of a file, which is empty if there is none.
    pub fn appended_to(bytes: &[u8]) -> Result<Self> {
        if ZipArchive::from_slice(bytes).is_ok() { Self::read(bytes) } else { Ok(Self::default()) }
    }

    pub fn read(bytes: &[u8]) -> Result<Self> {
        let archive = ZipArchive::from_slice(bytes).map_err(damaged)?;
        let (mut headers, mut total) = (Vec::new(), 0u64);
        for header in archive.entries() {
            let header = header.map_err(damaged)?;
            total = total.saturating_add(header.uncompressed_size_hint().max(header.compressed_size_hint()));
            if headers.len() == MAX_FILES || total > MAX_MIB << 20 {
                bail!(TooLarge, "the zip archive is past the limit of {MAX_FILES} files and {MAX_MIB} MiB");
            }
            headers.push(header);
        }
        let mut files = Vec::new();
        for header in headers {
            let entry = archive.get_entry(header.wayfinder()).map_err(damaged)?;
            let size = header.uncompressed_size_hint() as usize;
            let contents = match header.compression_method() {
                CompressionMethod::STORE => entry.data().to_vec(),
                CompressionMethod::DEFLATE => {
                    miniz_oxide::inflate::decompress_to_vec_with_limit(entry.data(), size).map_err(damaged)?
                }
                _ => bail!(Unsupported, "a zip archive's files must be stored or deflated"),
            };
            let found = ZipVerification { crc: crc32(&contents), uncompressed_size: contents.len() as u64 };
            entry.claim_verifier().valid(found).map_err(damaged)?;
            let path = header.file_path();
            let name = path.as_ref().rsplit(|&byte| byte == b'/').next().unwrap_or_default();
            files.push((String::from_utf8_lossy(name).into(), contents));
        }
        Ok(Self(files))
    }

    pub fn file(&self, name: &str) -> Option<&[u8]> {
        self.0.iter().find(|(own, _)| own == name).map(|(_, contents)| &contents[..])
    }

    pub fn required(&self, name: &str) -> Result<&[u8]> {
        self.file(name).ok_or_else(|| Error::InvalidModel(format!("its zip archive lacks the file {name:?}")))
    }
}
