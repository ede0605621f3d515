//! Bytes to text and back, in the encodings that editors and PowerShell save.

use encoding_rs::{UTF_8, UTF_16BE, UTF_16LE};

pub(super) const BOM: char = '\u{feff}';

/// How a file was saved, so that it can be saved that way again.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Encoding {
    /// `None` for UTF-8 with no byte order mark.
    marked: Option<&'static encoding_rs::Encoding>,
}

#[derive(Clone, Debug)]
pub struct Decoded {
    /// Without the byte order mark. Line ends are as they were.
    pub text: String,
    /// `None` if some bytes were invalid, so that writing the text back would lose them.
    pub encoding: Option<Encoding>,
}

/// Like kubectl, it reads UTF-8 unless a byte order mark says UTF-16, and takes an invalid byte as U+FFFD.
pub fn decode(bytes: &[u8]) -> Decoded {
    let (text, _, is_lossy) = UTF_8.decode(bytes);
    let marked = encoding_rs::Encoding::for_bom(bytes).map(|(marked, _)| marked);
    Decoded { text: text.into_owned(), encoding: (!is_lossy).then_some(Encoding { marked }) }
}

impl Encoding {
    pub fn encode(self, text: &str) -> Vec<u8> {
        let Some(marked) = self.marked else { return text.into() };
        let text = format!("{BOM}{text}");
        // encoding_rs writes no UTF-16.
        if marked == UTF_16LE {
            text.encode_utf16().flat_map(u16::to_le_bytes).collect()
        } else if marked == UTF_16BE {
            text.encode_utf16().flat_map(u16::to_be_bytes).collect()
        } else {
            text.into_bytes()
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_encoding_gives_the_text_and_the_bytes_back() {
        let saved: [&[u8]; 4] = [
            b"a\xc3\xa9\r\n",
            b"\xef\xbb\xbfa\xc3\xa9\r\n",
            b"\xff\xfea\0\xe9\0\r\0\n\0",
            b"\xfe\xff\0a\0\xe9\0\r\0\n",
        ];
        for bytes in saved {
            let decoded = decode(bytes);
            assert_eq!(decoded.text, "aé\r\n");
            assert_eq!(decoded.encoding.unwrap().encode(&decoded.text), bytes);
        }
    }

    #[test]
    fn invalid_bytes_are_read_but_cannot_be_written_back() {
        let decoded = decode(b"# caf\xe9");
        assert_eq!((decoded.text.as_str(), decoded.encoding), ("# caf\u{fffd}", None));
        assert_eq!(decode(b"\xff\xfea\0b").encoding, None);
    }
}
