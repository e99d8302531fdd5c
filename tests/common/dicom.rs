//! Writes DICOM byte by byte, so that it can also write what a careful library would refuse to.

// Each test crate uses its own part of this.
#![allow(dead_code)]

use std::collections::BTreeMap;

use dicom_core::Tag;
use dicom_dictionary_std::{tags, uids};
use overread::radiograph::Picture;

pub const UNDEFINED: u32 = u32::MAX;
pub const ITEM: Tag = Tag(0xFFFE, 0xE000);
const ITEM_END: Tag = Tag(0xFFFE, 0xE00D);
const SEQUENCE_END: Tag = Tag(0xFFFE, 0xE0DD);

/// Each element's VR, value, and whether its length is left undefined.
#[derive(Clone, Default)]
pub struct Dicom(BTreeMap<Tag, (&'static str, Vec<u8>, bool)>);

pub fn head(tag: Tag, length: u32) -> Vec<u8> {
    [
        &tag.0.to_le_bytes()[..],
        &tag.1.to_le_bytes(),
        &length.to_le_bytes(),
    ]
    .concat()
}

impl Dicom {
    /// A computed radiograph with `bits` stored in each 16.
    pub fn of(picture: &Picture, bits: u16) -> Self {
        Self::default()
            .text(
                tags::SOP_CLASS_UID,
                "UI",
                uids::COMPUTED_RADIOGRAPHY_IMAGE_STORAGE,
            )
            .text(tags::SOP_INSTANCE_UID, "UI", "2.25.1")
            .text(tags::MODALITY, "CS", "CR")
            .word(tags::SAMPLES_PER_PIXEL, 1)
            .photometric("MONOCHROME2")
            .word(tags::ROWS, picture.height as u16)
            .word(tags::COLUMNS, picture.width as u16)
            .word(tags::BITS_ALLOCATED, 16)
            .word(tags::BITS_STORED, bits)
            .word(tags::HIGH_BIT, bits - 1)
            .word(tags::PIXEL_REPRESENTATION, 0)
            .words(tags::PIXEL_DATA, "OW", &picture.pixels)
    }

    /// The same with 8 bits in each 8.
    pub fn of_bytes(picture: &Picture, samples: &[u8]) -> Self {
        (Self::of(picture, 8).word(tags::BITS_ALLOCATED, 8)).bytes(tags::PIXEL_DATA, "OB", samples)
    }

    pub fn bytes(mut self, tag: Tag, vr: &'static str, value: &[u8]) -> Self {
        let mut value = value.to_vec();
        let pad = if matches!(vr, "UI" | "OB") { 0 } else { b' ' };
        value.resize(value.len().next_multiple_of(2), pad);
        self.0.insert(tag, (vr, value, false));
        self
    }

    pub fn text(self, tag: Tag, vr: &'static str, value: &str) -> Self {
        self.bytes(tag, vr, value.as_bytes())
    }

    pub fn words(self, tag: Tag, vr: &'static str, values: &[u16]) -> Self {
        self.bytes(tag, vr, bytemuck::cast_slice(values))
    }

    pub fn word(self, tag: Tag, value: u16) -> Self {
        self.words(tag, "US", &[value])
    }

    pub fn photometric(self, code: &str) -> Self {
        self.text(tags::PHOTOMETRIC_INTERPRETATION, "CS", code)
    }

    pub fn window(self, centre: &str, width: &str) -> Self {
        (self.text(tags::WINDOW_CENTER, "DS", centre)).text(tags::WINDOW_WIDTH, "DS", width)
    }

    pub fn rescale(self, slope: &str, intercept: &str) -> Self {
        (self.text(tags::RESCALE_SLOPE, "DS", slope)).text(tags::RESCALE_INTERCEPT, "DS", intercept)
    }

    pub fn delimited(mut self, tag: Tag, vr: &'static str, items: &[u8]) -> Self {
        self.0
            .insert(tag, (vr, [items, &head(SEQUENCE_END, 0)].concat(), true));
        self
    }

    /// A sequence of one item, in the encoding of `syntax`.
    pub fn sequence(self, tag: Tag, vr: &'static str, item: &Self, syntax: &str) -> Self {
        let item = [
            head(ITEM, UNDEFINED),
            item.data_set(syntax),
            head(ITEM_END, 0),
        ];
        self.delimited(tag, vr, &item.concat())
    }

    pub fn lut(self, sequence: Tag, first: u16, bits: u16, entries: &[u16]) -> Self {
        let item = Self::default()
            .words(
                tags::LUT_DESCRIPTOR,
                "US",
                &[entries.len() as u16, first, bits],
            )
            .words(tags::LUT_DATA, "OW", entries);
        self.sequence(sequence, "SQ", &item, uids::EXPLICIT_VR_LITTLE_ENDIAN)
    }

    /// A file whose pixel data is this one compressed frame.
    pub fn encapsulated(self, syntax: &str, frame: &[u8]) -> Vec<u8> {
        let mut items = [
            &head(ITEM, 0),
            &head(ITEM, (frame.len() as u32 + 1) & !1),
            frame,
        ]
        .concat();
        items.resize(items.len().next_multiple_of(2), 0);
        self.delimited(tags::PIXEL_DATA, "OB", &items)
            .file_in(syntax)
    }

    /// An RLE file of 16-bit pixels, with runs where a stretch of bytes is flat.
    pub fn rle(self) -> Vec<u8> {
        let cells = &self.0[&tags::PIXEL_DATA].1;
        let [high, low] = [1, 0].map(|byte| {
            let plane: Vec<u8> = cells.iter().skip(byte).step_by(2).copied().collect();
            let pack = |run: &[u8]| match run.len() > 1 && run.iter().all(|&v| v == run[0]) {
                true => vec![(257 - run.len()) as u8, run[0]],
                false => [&[run.len() as u8 - 1], run].concat(),
            };
            plane.chunks(13).flat_map(pack).collect::<Vec<u8>>()
        });
        let mut header = [0_u32; 16];
        header[..3].copy_from_slice(&[2, 64, 64 + high.len() as u32]);
        let frame = [bytemuck::cast_slice(&header), &high[..], &low].concat();
        self.encapsulated(uids::RLE_LOSSLESS, &frame)
    }

    pub fn data_set(&self, syntax: &str) -> Vec<u8> {
        let mut bytes = Vec::new();
        for (&tag, (vr, value, undefined)) in &self.0 {
            let length = if *undefined {
                UNDEFINED
            } else {
                value.len() as u32
            };
            let mut head = head(tag, length);
            match *vr {
                _ if syntax == uids::IMPLICIT_VR_LITTLE_ENDIAN => {}
                "OB" | "OW" | "SQ" | "UN" => drop(head.splice(4..4, vr.bytes().chain([0, 0]))),
                _ => drop(head.splice(4.., vr.bytes().chain((length as u16).to_le_bytes()))),
            }
            bytes.extend_from_slice(&head);
            bytes.extend_from_slice(value);
        }
        bytes
    }

    pub fn file_in(&self, syntax: &str) -> Vec<u8> {
        [Self::front(syntax), self.data_set(syntax)].concat()
    }

    /// The preamble and the meta group.
    pub fn front(syntax: &str) -> Vec<u8> {
        let meta = Self::default().text(tags::TRANSFER_SYNTAX_UID, "UI", syntax);
        let length = meta.data_set("").len() as u32;
        let meta = meta.bytes(Tag(2, 0), "UL", &length.to_le_bytes());
        [&[0; 128][..], b"DICM", &meta.data_set("")].concat()
    }

    pub fn file(&self) -> Vec<u8> {
        self.file_in(uids::EXPLICIT_VR_LITTLE_ENDIAN)
    }
}
