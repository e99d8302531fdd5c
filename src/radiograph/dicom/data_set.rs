//! A data set's elements as slices of the file (PS3.5 section 7). No value is copied, so a declared
//! length allocates nothing, and a sequence is only stepped over unless it is asked for.

use std::borrow::Cow;

use dicom_core::header::DataElementHeader;
use dicom_core::{Tag, VR};
use dicom_dictionary_std::tags;
use dicom_encoding::decode::Decode;
use dicom_encoding::decode::explicit_be::ExplicitVRBigEndianDecoder;
use dicom_encoding::decode::explicit_le::ExplicitVRLittleEndianDecoder;
use dicom_encoding::decode::implicit_le::ImplicitVRLittleEndianDecoder;

use crate::budget::{DICOM_DEPTH_MAX, DICOM_ELEMENTS_MAX};
use crate::radiograph::{ImageError, cut_short, damaged};

const ITEM: Tag = Tag(0xFFFE, 0xE000);
const ITEM_END: Tag = Tag(0xFFFE, 0xE00D);
const SEQUENCE_END: Tag = Tag(0xFFFE, 0xE0DD);
/// More than any text that is read here may hold (PS3.5 table 6.2-1).
const TEXT_MAX_BYTES: usize = 1024;

#[derive(Debug, Clone, Copy, PartialEq)]
enum Encoding {
    Implicit,
    Explicit,
    BigEndian,
}

impl Encoding {
    /// Judged by the first element, since files often declare one encoding and use another.
    fn of(elements: &[u8]) -> Self {
        match *elements {
            [low, high, _, _, a, b, ..] if VR::from_binary([a, b]).is_some() => {
                match low == 0 && high != 0 {
                    true => Self::BigEndian,
                    false => Self::Explicit,
                }
            }
            _ => Self::Implicit,
        }
    }

    fn header(self, rest: &mut &[u8]) -> Result<DataElementHeader, ImageError> {
        let decoded = match self {
            Self::Implicit => ImplicitVRLittleEndianDecoder::with_std_dict().decode_header(rest),
            Self::Explicit => ExplicitVRLittleEndianDecoder::default().decode_header(rest),
            Self::BigEndian => ExplicitVRBigEndianDecoder::default().decode_header(rest),
        };
        decoded.map(|(header, _)| header).map_err(|_| cut_short())
    }

    /// Takes one element, item or delimiter off the front of `rest`.
    fn take<'a>(self, rest: &mut &'a [u8], depth: usize) -> Result<Element<'a>, ImageError> {
        let header = self.header(rest)?;
        let (tag, vr) = (header.tag, header.vr);
        // A sequence of unknown type holds implicit elements (PS3.5 6.2.2).
        let encoding = match vr == VR::UN && tag != ITEM {
            true => Self::Implicit,
            false => self,
        };
        let value = match header.len.get() {
            _ if tag == ITEM_END || tag == SEQUENCE_END => &[],
            Some(length) => (rest.split_off(..length as usize)).ok_or_else(cut_short)?,
            None if depth == 2 * DICOM_DEPTH_MAX => {
                return Err(damaged("its sequences are nested too deeply"));
            }
            None => {
                let end = if tag == ITEM { ITEM_END } else { SEQUENCE_END };
                let start = *rest;
                let inner = match tag == ITEM && self == Self::Implicit {
                    // Some writers leave such a sequence explicit.
                    true if Self::of(start) == Self::Explicit => Self::Explicit,
                    _ => encoding,
                };
                loop {
                    let length = start.len() - rest.len();
                    if inner.take(rest, depth + 1)?.tag == end {
                        break &start[..length];
                    }
                }
            }
        };
        Ok(Element {
            tag,
            vr,
            value,
            delimited: header.len.is_undefined(),
            encoding,
        })
    }
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Element<'a> {
    tag: Tag,
    pub vr: VR,
    pub value: &'a [u8],
    /// Whether its length was undefined, which for pixel data means encapsulated.
    pub delimited: bool,
    encoding: Encoding,
}

impl<'a> Element<'a> {
    pub fn is_big_endian(&self) -> bool {
        self.encoding == Encoding::BigEndian
    }

    /// The items of a sequence, or the offset table and fragments of encapsulated pixel data.
    pub fn items(self) -> impl Iterator<Item = &'a [u8]> + Clone {
        let mut rest = self.value;
        std::iter::from_fn(move || self.encoding.take(&mut rest, 1).ok())
            .take_while(|item| item.tag == ITEM)
            .map(|item| item.value)
    }

    pub fn words(self) -> impl ExactSizeIterator<Item = u16> + 'a {
        let words = self.value.as_chunks().0.iter();
        words.map(move |&word| match self.is_big_endian() {
            true => u16::from_be_bytes(word),
            false => u16::from_le_bytes(word),
        })
    }
}

/// Every getter treats an empty or unreadable value as absent.
pub(super) struct DataSet<'a>(Vec<Element<'a>>);

impl<'a> DataSet<'a> {
    /// The file meta group, which may be empty, and what follows it.
    pub fn meta(mut bytes: &'a [u8]) -> Result<(Self, &'a [u8]), ImageError> {
        let encoding = Encoding::of(bytes);
        let meta = Self::read(&mut bytes, encoding, |rest| rest.starts_with(&[2, 0]))?;
        Ok((meta, bytes))
    }

    /// The elements up to the pixel data. What follows that is never needed, and often junk.
    pub fn body(mut bytes: &'a [u8]) -> Result<Self, ImageError> {
        let encoding = Encoding::of(bytes);
        Self::read(&mut bytes, encoding, |rest| !rest.is_empty())
    }

    fn read(
        rest: &mut &'a [u8],
        encoding: Encoding,
        more: impl Fn(&[u8]) -> bool,
    ) -> Result<Self, ImageError> {
        let mut elements: Vec<Element> = Vec::new();
        while more(rest) && elements.last().is_none_or(|e| e.tag != tags::PIXEL_DATA) {
            if elements.len() == DICOM_ELEMENTS_MAX {
                return Err(damaged("its header has too many elements"));
            }
            elements.push(encoding.take(rest, 0)?);
        }
        Ok(Self(elements))
    }

    pub fn get(&self, tag: Tag) -> Option<Element<'a>> {
        (self.0.iter().copied()).find(|e| e.tag == tag && !e.value.is_empty())
    }

    pub fn first_item(&self, tag: Tag) -> Option<Self> {
        Self::body(self.get(tag)?.items().next()?).ok()
    }

    /// A US or SS value, as its bits.
    pub fn word(&self, tag: Tag) -> Option<u16> {
        self.get(tag)?.words().next()
    }

    /// A text value, in the file's character set.
    pub fn raw_text(&self, tag: Tag) -> Option<&'a [u8]> {
        let value = self.get(tag)?.value;
        let value = &value[..value.len().min(TEXT_MAX_BYTES)];
        let text = value.split(|&byte| byte == 0).next()?.trim_ascii();
        (!text.is_empty()).then_some(text)
    }

    /// A text value that should be ASCII.
    pub fn text(&self, tag: Tag) -> Option<Cow<'a, str>> {
        self.raw_text(tag).map(String::from_utf8_lossy)
    }

    /// Whether a code string has this value.
    pub fn is(&self, tag: Tag, code: &str) -> bool {
        (self.text(tag)).is_some_and(|text| text.eq_ignore_ascii_case(code))
    }

    /// The first value of a DS or IS. Some writers use their locale's decimal comma.
    pub fn number(&self, tag: Tag) -> Option<f64> {
        let text = self.text(tag)?;
        let number: f64 = text
            .split('\\')
            .next()?
            .trim()
            .replace(',', ".")
            .parse()
            .ok()?;
        number.is_finite().then_some(number)
    }
}
