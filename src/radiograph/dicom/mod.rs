//! DICOM files (PS3.10), and bare data sets.

mod data_set;
mod frame;
mod header;
mod jpeg2000;
mod jpeg_ls;
mod lossless;
mod markers;
mod rle;
mod stored;
mod tone;

use std::io::Read;

use dicom_dictionary_std::{tags, uids};
use dicom_encoding::transfer_syntax::{Codec, TransferSyntax, TransferSyntaxIndex};
use dicom_transfer_syntax_registry::TransferSyntaxRegistry;

use super::reduce::Job;
use super::{ImageError, Radiograph, damaged, unsupported};
use data_set::DataSet;

const PREAMBLE_BYTES: usize = 128;

pub(super) fn recognise(bytes: &[u8]) -> bool {
    // A bare data set begins with an early element of group 2 or 8, in either byte order.
    after_prefix(bytes).is_some() || matches!(bytes, [2 | 8, 0, _, 0, ..] | [0, 8, 0, _, ..])
}

fn after_prefix(bytes: &[u8]) -> Option<&[u8]> {
    let at = |offset: usize| bytes.get(offset..)?.strip_prefix(b"DICM");
    at(PREAMBLE_BYTES).or_else(|| at(0))
}

pub(super) fn decode(bytes: &[u8], job: &mut Job) -> Result<Radiograph, ImageError> {
    let (meta, mut body) = DataSet::meta(after_prefix(bytes).unwrap_or(bytes))?;
    let uid = meta.text(tags::TRANSFER_SYNTAX_UID);
    let uid = (uid.as_deref()).unwrap_or(uids::IMPLICIT_VR_LITTLE_ENDIAN);
    let syntax = TransferSyntaxRegistry.get(uid).ok_or_else(|| {
        let is_uid = uid.len() <= 64 && uid.bytes().all(|b| b.is_ascii_digit() || b == b'.');
        match is_uid {
            true => unsupported(format!("transfer syntax {uid}")),
            false => damaged("its transfer syntax is no UID"),
        }
    })?;
    let inflated = inflate(body, syntax, job)?;
    if let Some(inflated) = &inflated {
        body = inflated;
    }
    let set = DataSet::body(body)?;
    let frame = frame::decode(&set, syntax.uid(), job).map_err(|error| match error {
        ImageError::Unsupported(what) => unsupported(format!(
            "{what}, in transfer syntax {} ({})",
            syntax.name(),
            syntax.uid()
        )),
        other => other,
    })?;
    Ok(Radiograph {
        picture: tone::present(frame, &set),
        header: header::read(&set),
    })
}

/// The data set of a deflated file (PS3.5 A.5).
fn inflate(
    body: &[u8],
    syntax: &TransferSyntax,
    job: &mut Job,
) -> Result<Option<Vec<u8>>, ImageError> {
    let Codec::Dataset(Some(adapter)) = syntax.codec() else {
        return Ok(None);
    };
    // Nothing declares the size. Room that is never written to takes no memory.
    job.start_unsized()?;
    let limit = job.bytes_left + 1;
    let mut inflated = Vec::with_capacity(limit as usize);
    let mut reader = adapter.adapt_reader(Box::new(body)).take(limit);
    reader.read_to_end(&mut inflated).map_err(damaged)?;
    inflated.shrink_to_fit();
    job.reserve(inflated.len() as u64)?;
    Ok(Some(inflated))
}
