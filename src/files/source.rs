//! One input: a file, a pipe or standard input.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use super::decode::{BOM, Decoded, decode};
use super::yaml::is_json;

/// How large one input may be.
const MAX_FILE_BYTES: usize = 32 << 20;

#[derive(Debug)]
pub struct Source {
    /// As reports show it.
    pub name: String,
    origin: Origin,
}

#[derive(Debug)]
enum Origin {
    /// The path is canonical. `is_found` if it came from a folder, not from the command line.
    File { path: PathBuf, is_found: bool },
    /// It can be read only once, so it is kept.
    Stream(Vec<u8>),
}

impl Source {
    /// What the user named: a file, a pipe, or `-` for standard input.
    pub fn named(path: &Path) -> io::Result<Self> {
        if path == Path::new("-") {
            let origin = Origin::Stream(read_past_limit(io::stdin().lock(), 0)?);
            return Ok(Self { name: "<stdin>".to_owned(), origin });
        }
        let origin = if fs::metadata(path)?.is_file() {
            Origin::File { path: path.canonicalize()?, is_found: false }
        } else {
            Origin::Stream(read_past_limit(File::open(path)?, 0)?)
        };
        Ok(Self { name: display_name(path), origin })
    }

    pub(super) fn found(path: &Path) -> io::Result<Self> {
        let origin = Origin::File { path: path.canonicalize()?, is_found: true };
        Ok(Self { name: display_name(path), origin })
    }

    /// `path` is canonical.
    pub(crate) fn at(path: &Path, name: String) -> Self {
        Self { name, origin: Origin::File { path: path.to_owned(), is_found: false } }
    }

    pub(crate) fn of_text(name: &str, text: &str) -> Self {
        Self { name: name.to_owned(), origin: Origin::Stream(text.into()) }
    }

    /// `None` for a stream.
    pub fn path(&self) -> Option<&Path> {
        match &self.origin {
            Origin::File { path, .. } => Some(path),
            Origin::Stream(_) => None,
        }
    }

    pub(super) fn is_found(&self) -> bool {
        matches!(self.origin, Origin::File { is_found: true, .. })
    }

    /// Whether a file has this ASCII word in any encoding, or cannot be read to tell.
    pub(super) fn has_word(&self, word: &str) -> bool {
        let Some(Ok(mut bytes)) = self.path().map(read_file) else { return true };
        bytes.retain(|byte| *byte != 0);
        String::from_utf8_lossy(&bytes).contains(word)
    }

    pub fn read(&self) -> io::Result<Decoded> {
        let bytes = match &self.origin {
            Origin::File { path, .. } => &read_file(path)?,
            Origin::Stream(bytes) => bytes,
        };
        let decoded = text_of(bytes)?;
        // After this mark, kubectl hands the bytes as they are to its YAML parser, which is strict.
        let is_marked_utf8 = bytes.starts_with(BOM.to_string().as_bytes());
        if is_marked_utf8 && decoded.encoding.is_none() && !is_json(&decoded.text) {
            let cause = "it is marked as UTF-8 but has invalid bytes; save it as UTF-8 again";
            return Err(io::Error::new(io::ErrorKind::InvalidData, cause));
        }
        Ok(decoded)
    }
}

/// The text of a file of at most 32 MiB.
pub fn read_text(path: &Path) -> io::Result<Decoded> {
    text_of(&read_file(path)?)
}

fn read_file(path: &Path) -> io::Result<Vec<u8>> {
    let file = File::open(path)?;
    let expected = usize::try_from(file.metadata()?.len()).unwrap_or(usize::MAX);
    read_past_limit(file, expected)
}

/// One byte more than the limit is enough to know that it was passed.
fn read_past_limit(reader: impl Read, expected: usize) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(expected.min(MAX_FILE_BYTES) + 1);
    reader.take(MAX_FILE_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}

fn text_of(bytes: &[u8]) -> io::Result<Decoded> {
    if bytes.len() > MAX_FILE_BYTES {
        let cause = format!("it is larger than the limit of {} MiB", MAX_FILE_BYTES >> 20);
        return Err(io::Error::new(io::ErrorKind::FileTooLarge, cause));
    }
    let decoded = decode(bytes);
    if decoded.text.contains('\0') {
        let cause = "it has NUL bytes; save it as UTF-8, or as UTF-16 with a byte order mark";
        return Err(io::Error::new(io::ErrorKind::InvalidData, cause));
    }
    Ok(decoded)
}

/// Relative to the working directory where possible, which is what code scanning matches on.
pub(crate) fn display_name(path: &Path) -> String {
    let here = path.is_absolute().then(std::env::current_dir).and_then(Result::ok);
    let short = path.strip_prefix(here.as_deref().unwrap_or(Path::new("."))).unwrap_or(path);
    let short = if short.as_os_str().is_empty() { path } else { short };
    short.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}
