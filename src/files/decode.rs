//! Bytes to text and back, in the encodings that editors and PowerShell save.

pub(super) const BOM: char = '\u{feff}';

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Units {
    Utf8,
    Utf16Le,
    Utf16Be,
}

/// How a file was saved, so that it can be saved that way again.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Encoding {
    units: Units,
    has_bom: bool,
}

#[derive(Clone, Debug)]
pub struct Decoded {
    /// Without the byte order mark. Line ends are as they were.
    pub text: String,
    /// `None` if some bytes were invalid, so that writing the text back would lose them.
    pub encoding: Option<Encoding>,
}

/// Reads UTF-8 and UTF-16. Like kubectl, it takes an invalid byte as U+FFFD.
pub fn decode(bytes: &[u8]) -> Decoded {
    let (units, has_bom, body) = match bytes {
        [0xef, 0xbb, 0xbf, body @ ..] => (Units::Utf8, true, body),
        [0xff, 0xfe, body @ ..] => (Units::Utf16Le, true, body),
        [0xfe, 0xff, body @ ..] => (Units::Utf16Be, true, body),
        [1..=0x7f, 0, ..] => (Units::Utf16Le, false, bytes),
        [0, 1..=0x7f, ..] => (Units::Utf16Be, false, bytes),
        _ => (Units::Utf8, false, bytes),
    };
    let text = match units {
        Units::Utf8 => String::from_utf8_lossy(body).into_owned(),
        Units::Utf16Le => from_utf16(body, u16::from_le_bytes),
        Units::Utf16Be => from_utf16(body, u16::from_be_bytes),
    };
    let encoding = Encoding { units, has_bom };
    let is_exact = encoding.encode(&text) == bytes;
    Decoded { text, encoding: is_exact.then_some(encoding) }
}

fn from_utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> String {
    let units = bytes.as_chunks().0.iter().copied().map(unit);
    char::decode_utf16(units).map(|c| c.unwrap_or(char::REPLACEMENT_CHARACTER)).collect()
}

impl Encoding {
    pub fn encode(self, text: &str) -> Vec<u8> {
        let bom = if self.has_bom { "\u{feff}" } else { "" };
        let utf16 = bom.encode_utf16().chain(text.encode_utf16());
        match self.units {
            Units::Utf8 => [bom, text].concat().into_bytes(),
            Units::Utf16Le => utf16.flat_map(u16::to_le_bytes).collect(),
            Units::Utf16Be => utf16.flat_map(u16::to_be_bytes).collect(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_encoding_gives_the_text_and_the_bytes_back() {
        let saved: [&[u8]; 6] = [
            b"a\xc3\xa9\r\n",
            b"\xef\xbb\xbfa\xc3\xa9\r\n",
            b"\xff\xfea\0\xe9\0\r\0\n\0",
            b"\xfe\xff\0a\0\xe9\0\r\0\n",
            b"a\0\xe9\0\r\0\n\0",
            b"\0a\0\xe9\0\r\0\n",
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
