//! Stored values to grey levels, in the standard's order (PS3.4 N.2): the modality transform, one
//! VOI transform, then polarity. The three are folded into one lookup table.

use dicom_core::{Tag, VR};
use dicom_dictionary_std::tags;

use super::data_set::DataSet;
use super::stored::{Frame, word_value};
use crate::radiograph::Picture;

/// A VOI transform that clips more of the picture than this was made for other pixel values.
const CLIPPED_MAX: f64 = 0.9;

/// The result spans the whole 16-bit scale, and padding is black.
pub(super) fn present(frame: Frame, set: &DataSet) -> Picture {
    let Frame {
        levels: mut picture,
        zero,
        padded,
    } = frame;
    // So that padding has no say in what follows, it takes a level that is there anyway.
    if let Some(real) = padded.iter().position(|&padded| !padded) {
        let level = picture.pixels[real];
        fill(&mut picture, &padded, level);
    }
    let (low, high) = picture.levels().into_inner();
    let modality = Transform::modality(set, zero > 0);
    let stored = |level: u16| f64::from(level) - f64::from(zero);
    let mut values: Vec<f64> = (low..=high).map(|v| modality.apply(stored(v))).collect();

    // A VOI LUT's first value is signed if its input can be negative (PS3.3 C.11.2.1.1).
    let signed = modality.apply(stored(0)).min(modality.apply(stored(high))) < 0.0;
    if let Some(voi) = Transform::voi(set, signed) {
        let real = |i: &usize| padded.get(*i) != Some(&true);
        let sample = (0..picture.pixels.len()).step_by(251).filter(real);
        let value = |i: usize| values[usize::from(picture.pixels[i] - low)];
        let clipped = sample.clone().filter(|&i| voi.clips(value(i))).count();
        if clipped as f64 <= CLIPPED_MAX * sample.count() as f64 {
            values.iter_mut().for_each(|v| *v = voi.apply(*v));
        }
    }

    // PS3.3 C.7.6.3.1.2 and C.8.11.3.1.2: MONOCHROME1 and INVERSE state one inversion, not two.
    let monochrome1 = set.is(tags::PHOTOMETRIC_INTERPRETATION, "MONOCHROME1");
    let polarity = if monochrome1 { -1.0 } else { 1.0 };
    picture.relevel(low, values.iter().map(|value| polarity * value));

    // Where the two contradict each other, viewers differ on which to believe: so ask the picture.
    let contradiction = if monochrome1 { "IDENTITY" } else { "INVERSE" };
    if set.is(tags::PRESENTATION_LUT_SHAPE, contradiction) && is_negative(&picture) {
        picture.pixels.iter_mut().for_each(|level| *level = !*level);
    }
    fill(&mut picture, &padded, 0);
    picture
}

fn fill(picture: &mut Picture, chosen: &[bool], level: u16) {
    for (pixel, &chosen) in picture.pixels.iter_mut().zip(chosen) {
        *pixel = if chosen { level } else { *pixel };
    }
}

/// Whether a chest's spine and heart are darker than the lungs beside them.
fn is_negative(picture: &Picture) -> bool {
    let (width, height) = (picture.width as usize, picture.height as usize);
    let strip = |from_percent: usize| -> u64 {
        let points = (25..55).flat_map(|y| (from_percent..from_percent + 10).map(move |x| (x, y)));
        let at = |(x, y)| picture.pixels[y * height / 100 * width + x * width / 100];
        points.map(|point| u64::from(at(point))).sum()
    };
    2 * strip(45) < strip(25) + strip(65)
}

/// One step. The scale of a last step does not matter, as the table is stretched afterwards.
enum Transform {
    Rescale { slope: f64, intercept: f64 },
    Lookup { first: f64, entries: Vec<u16> },
    Window { low: f64, high: f64 },
    Sigmoid { centre: f64, width: f64 },
}

impl Transform {
    /// PS3.3 C.11.1.
    fn modality(set: &DataSet, signed: bool) -> Self {
        Self::lookup(set, tags::MODALITY_LUT_SEQUENCE, signed).unwrap_or_else(|| Self::Rescale {
            slope: (set.number(tags::RESCALE_SLOPE).filter(|&s| s != 0.0)).unwrap_or(1.0),
            intercept: set.number(tags::RESCALE_INTERCEPT).unwrap_or(0.0),
        })
    }

    /// The first VOI LUT, or else the first window (PS3.3 C.11.2).
    fn voi(set: &DataSet, signed: bool) -> Option<Self> {
        Self::lookup(set, tags::VOILUT_SEQUENCE, signed).or_else(|| {
            let centre = set.number(tags::WINDOW_CENTER)?;
            let width = set.number(tags::WINDOW_WIDTH).filter(|&w| w > 0.0)?;
            let (low, high) = (centre - width / 2.0, centre + width / 2.0);
            if set.is(tags::VOILUT_FUNCTION, "SIGMOID") {
                Some(Self::Sigmoid { centre, width })
            } else if set.is(tags::VOILUT_FUNCTION, "LINEAR_EXACT") {
                Some(Self::Window { low, high })
            } else {
                // C.11.2.1.2.1: from c - 0.5 - (w - 1) / 2 to c - 0.5 + (w - 1) / 2.
                let high = high - 1.0;
                (low < high).then_some(Self::Window { low, high })
            }
        })
    }

    /// PS3.3 C.11.1.1.1 and C.11.2.1.1.
    fn lookup(set: &DataSet, sequence: Tag, signed: bool) -> Option<Self> {
        let item = set.first_item(sequence)?;
        let (descriptor, data) = (item.get(tags::LUT_DESCRIPTOR)?, item.get(tags::LUT_DATA)?);
        let mut fields = descriptor.words();
        let (count, first, bits) = (fields.next()?, fields.next()?, fields.next()?);
        // A count of 0 stands for 2^16.
        let count = usize::from(count.wrapping_sub(1)) + 1;
        let entries: Vec<u16> = if bits <= 8 && data.value.len() < 2 * count {
            let bytes = data.words().flat_map(u16::to_le_bytes);
            bytes.take(count).map(u16::from).collect()
        } else {
            data.words().take(count).collect()
        };
        let varies = entries.iter().any(|&entry| entry != entries[0]);
        varies.then(|| Self::Lookup {
            first: word_value(first, signed || descriptor.vr == VR::SS).into(),
            entries,
        })
    }

    fn apply(&self, x: f64) -> f64 {
        match *self {
            Self::Rescale { slope, intercept } => slope * x + intercept,
            Self::Lookup { first, ref entries } => {
                entries[((x - first + 0.5) as usize).min(entries.len() - 1)].into()
            }
            Self::Window { low, high } => x.max(low).min(high),
            // C.11.2.1.3.1.
            Self::Sigmoid { centre, width } => 1.0 / (1.0 + (-4.0 * (x - centre) / width).exp()),
        }
    }

    fn clips(&self, x: f64) -> bool {
        let passed = match *self {
            Self::Rescale { .. } => f64::MIN..=f64::MAX,
            Self::Lookup { first, ref entries } => first..=first + entries.len() as f64,
            Self::Window { low, high } => low..=high,
            Self::Sigmoid { centre, width } => centre - width..=centre + width,
        };
        !passed.contains(&x)
    }
}
