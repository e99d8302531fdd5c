//! 8-bit JPEG, sequential or progressive, in a file of its own or inside DICOM.

use image::metadata::Orientation;
use zune_jpeg::errors::DecodeErrors;
use zune_jpeg::zune_core::bytestream::ZCursor;
use zune_jpeg::zune_core::colorspace::ColorSpace;
use zune_jpeg::zune_core::options::DecoderOptions;
use zune_jpeg::{ImageInfo, JpegDecoder, JpegScale};

use super::{Colour, Stored, widen};
use crate::radiograph::reduce::Job;
use crate::radiograph::{ImageError, cut_short, damaged, unsupported};

type Decoder<'a> = JpegDecoder<ZCursor<&'a [u8]>>;

pub(super) fn decode(bytes: &[u8], job: &mut Job) -> Result<Stored, ImageError> {
    let mut jpeg = Jpeg::open(bytes, job)?;
    let mut reducer = super::reducer(job, jpeg.size.0, jpeg.size.1)?;
    let stride = jpeg.stride;
    let colour = if stride == 1 {
        Colour::Grey
    } else {
        Colour::Rgb
    };
    jpeg.rows(job, |row| colour.push(&mut reducer, row, stride, widen))?;
    let orientation = (jpeg.decoder.exif()).and_then(|exif| Orientation::from_exif_chunk(exif));
    Ok((reducer.finish()?, orientation))
}

pub(in crate::radiograph) struct Jpeg<'a> {
    decoder: Decoder<'a>,
    /// As it will be decoded, which may be a half or a quarter of what is stored.
    pub size: (u32, u32),
    /// 1 for grey, 3 for RGB.
    pub stride: usize,
}

impl<'a> Jpeg<'a> {
    pub fn open(bytes: &'a [u8], job: &mut Job) -> Result<Self, ImageError> {
        let (mut decoder, info) = read_headers(bytes)?;
        // The field is named for something else, but holds the sample precision.
        if info.pixel_density != 8 {
            return Err(unsupported(format!("{}-bit JPEG", info.pixel_density)));
        }
        let scale = match job.factor(info.width.into(), info.height.into())? {
            _ if info.sof.is_lossless() => None,
            1 => None,
            2 | 3 => Some(JpegScale::Half),
            _ => Some(JpegScale::Quarter),
        };
        let space = match decoder.input_colorspace() {
            Some(ColorSpace::Luma | ColorSpace::YCbCr) => ColorSpace::Luma,
            _ => ColorSpace::RGB,
        };
        // Unless it is strict, the decoder fills what is missing or broken with grey.
        let options = decoder.options().set_strict_mode(true);
        decoder.set_options(options.jpeg_set_out_colorspace(space).jpeg_set_scale(scale));

        // Each component at two bytes a sample, in whole blocks.
        let planes =
            |width: u64, height: u64| 2 * (width + 32) * (height + 32) * u64::from(info.components);
        if decoder.buffers_all_coefficients() == Some(true) {
            job.reserve(planes(info.width.into(), info.height.into()))?;
        }
        let (width, height) = decoder.output_dimensions().ok_or_else(cut_short)?;
        if scale.is_some() {
            job.reserve(planes(width as u64, height as u64))?;
        }
        let stride = space.num_components();
        job.reserve((width * height * stride) as u64)?;
        Ok(Self {
            decoder,
            size: (width as u32, height as u32),
            stride,
        })
    }

    pub fn rows(&mut self, job: &Job, visit: impl FnMut(&[u8])) -> Result<(), ImageError> {
        job.start()?;
        let samples = self.decoder.decode()?;
        (samples.chunks_exact(self.size.0 as usize * self.stride)).for_each(visit);
        Ok(())
    }
}

pub(super) fn read_headers(bytes: &[u8]) -> Result<(Decoder<'_>, ImageInfo), ImageError> {
    let options = DecoderOptions::default()
        .set_strict_mode(false)
        .set_max_width(u16::MAX.into())
        .set_max_height(u16::MAX.into());
    let mut decoder = JpegDecoder::new_with_options(ZCursor::new(bytes), options);
    decoder.decode_headers()?;
    let info = decoder.info().ok_or_else(cut_short)?;
    Ok((decoder, info))
}

impl From<DecodeErrors> for ImageError {
    fn from(error: DecodeErrors) -> Self {
        match error {
            DecodeErrors::Unsupported(_) => unsupported(error),
            DecodeErrors::ExhaustedData | DecodeErrors::IoErrors(_) => cut_short(),
            other => damaged(other),
        }
    }
}
