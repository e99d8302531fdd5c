//! Grey JPEG-LS (ITU-T T.87), lossless and near-lossless, a row at a time. The decoders at hand
//! are in C++, or hold the whole frame and refuse the fill bytes that dcmtk writes.

use super::frame::Layout;
use super::markers::{DRI, FrameHeader, LSE, SOS, segment};
use super::stored::{Frame, FrameBuilder};
use crate::radiograph::reduce::Job;
use crate::radiograph::{ImageError, damaged, unsupported};

/// The order of each run length code (A.2.1).
const RUN_ORDERS: [u32; 32] = [
    0, 0, 0, 0, 1, 1, 1, 1, 2, 2, 2, 2, 3, 3, 3, 3, 4, 4, 5, 5, 6, 6, 7, 7, 8, 9, 10, 11, 12, 13,
    14, 15,
];

pub(super) fn decode(
    bytes: &[u8],
    frame: &FrameHeader,
    layout: &Layout,
    job: &mut Job,
) -> Result<Frame, ImageError> {
    let cell = layout.cell.within(frame.precision);
    let mut builder = FrameBuilder::new(layout.set, cell, frame.size, job)?;
    job.start()?;
    let mut decoder = Decoder::new(bytes, frame)?;
    // Near-lossless coding can overshoot the stored bits, and white must not wrap to black.
    let clamps = decoder.near > 0 && !cell.signed;
    let top = i32::from(if clamps { cell.top() } else { u16::MAX });
    // Each row has one more sample at either end, for the neighbours of its edges (A.2.1).
    let width = frame.size.0 as usize;
    let (mut row, mut above) = (vec![0; width + 2], vec![0; width + 2]);
    for _ in 0..frame.size.1 {
        (row[0], above[width + 1]) = (above[1], above[width]);
        (decoder.row(&mut row, &above))
            .ok_or_else(|| damaged("its JPEG-LS data is broken or ends too soon"))?;
        builder.push(row[1..=width].iter().map(|&value| value.min(top) as u16));
        std::mem::swap(&mut row, &mut above);
    }
    builder.finish()
}

/// The standard's A, B, C and N. In the two contexts that end a run, `bias` is its Nn.
#[derive(Clone, Copy)]
struct Context {
    magnitude: u64,
    bias: i32,
    correction: i32,
    count: i32,
}

impl Context {
    /// The Golomb parameter: the least k for which N * 2^k reaches `magnitude` (A.5.1).
    fn order(&self, magnitude: u64) -> u32 {
        let count = self.count as u64;
        let k = count
            .leading_zeros()
            .saturating_sub(magnitude.leading_zeros());
        k + u32::from(count << k < magnitude)
    }

    /// A.6.1.
    fn record(&mut self, magnitude: u32, bias: i32, reset: i32) {
        let halve = u32::from(self.count == reset);
        self.magnitude = (self.magnitude + u64::from(magnitude)) >> halve;
        self.bias = (self.bias + bias) >> halve;
        self.count = (self.count >> halve) + 1;
    }
}

struct Decoder<'a> {
    bits: Bits<'a>,
    max: i32,
    near: i32,
    reset: i32,
    /// The standard's RANGE, qbpp and LIMIT.
    range: i32,
    error_bits: u32,
    limit: u32,
    /// The region of each gradient from `-max` to `max` (A.3.3).
    regions: Vec<i8>,
    contexts: [Context; 367],
    run_index: usize,
}

impl<'a> Decoder<'a> {
    /// Reads the preset parameters and the scan header (annex C).
    fn new(bytes: &'a [u8], frame: &FrameHeader) -> Result<Self, ImageError> {
        let mut rest = &bytes[2..];
        let mut presets = [0; 5];
        let near = loop {
            match segment(&mut rest)? {
                (SOS, &[1, _, 0, near, _, 0]) if frame.components.len() == 1 => break near.into(),
                (LSE, [1, fields @ ..]) => {
                    for (preset, &field) in presets.iter_mut().zip(fields.as_chunks().0) {
                        *preset = u16::from_be_bytes(field).into();
                    }
                }
                (DRI, interval) if interval.iter().all(|&byte| byte == 0) => {}
                (SOS | DRI, _) => {
                    return Err(unsupported(
                        "JPEG-LS with colour, a mapping table or restarts",
                    ));
                }
                _ => {}
            }
        };
        let preset = |index: usize, default: i32| match presets[index] {
            0 => default,
            value => value,
        };
        let max = preset(0, (1 << frame.precision) - 1);
        // C.2.4.1.1.1.
        let mut floor = near + 1;
        let thresholds = [(1, 3), (2, 7), (3, 21)].map(|(index, basic)| {
            let (least, slack) = (index + 1, (2 * index + 1) * near);
            let default = match max {
                128.. => (max.min(4095) + 128) / 256 * (basic - least) + least + slack,
                _ => least.max(basic / (256 / (max + 1)) + slack),
            };
            let default = if (floor..=max).contains(&default) {
                default
            } else {
                floor
            };
            floor = preset(index as usize, default);
            floor
        });
        let region = |gradient: i32| {
            let passed = thresholds.iter().filter(|&&t| gradient.abs() >= t).count() as i8;
            gradient.signum() as i8 * i8::from(gradient.abs() > near) * (1 + passed)
        };
        // A.2.1.
        let range = (max + 2 * near) / (2 * near + 1) + 1;
        let sample_bits = (max.ilog2() + 1).max(2);
        let context = Context {
            magnitude: ((range + 32) / 64).max(2) as u64,
            bias: 0,
            correction: 0,
            count: 1,
        };
        Ok(Self {
            bits: Bits {
                rest,
                buffer: 0,
                held: 0,
                stuffed: false,
            },
            max,
            near,
            reset: preset(4, 64),
            range,
            error_bits: (range as u32).next_power_of_two().ilog2(),
            limit: 2 * (sample_bits + sample_bits.max(8)),
            regions: (-max..=max).map(region).collect(),
            contexts: [context; 367],
            run_index: 0,
        })
    }

    fn row(&mut self, row: &mut [i32], above: &[i32]) -> Option<()> {
        let mut x = 1;
        while x < row.len() - 1 {
            let (left, corner, up) = (row[x - 1], above[x - 1], above[x]);
            let region = |gradient: i32| i32::from(self.regions[(gradient + self.max) as usize]);
            let context =
                81 * region(above[x + 1] - up) + 9 * region(up - corner) + region(corner - left);
            if context == 0 {
                x = self.run(row, above, x)?;
            } else {
                // A.4.1.
                let prediction = (left + up - corner).clamp(left.min(up), left.max(up));
                row[x] = self.regular(context, prediction)?;
                x += 1;
            }
        }
        Some(())
    }

    /// A.4.2 to A.6.
    #[inline(always)]
    fn regular(&mut self, signed_context: i32, prediction: i32) -> Option<i32> {
        let (sign, index) = (
            signed_context.signum(),
            signed_context.unsigned_abs() as usize,
        );
        let mut context = self.contexts[index];
        let prediction = (prediction + sign * context.correction).clamp(0, self.max);
        let k = context.order(context.magnitude);
        let mapped = self.golomb(k, self.limit)?;
        let flipped = k == 0 && self.near == 0 && 2 * context.bias <= -context.count;
        let error = (mapped >> 1) ^ -((mapped & 1) ^ i32::from(flipped));

        context.record(
            error.unsigned_abs(),
            error * (2 * self.near + 1),
            self.reset,
        );
        let step = i32::from(context.bias > 0) - i32::from(context.bias <= -context.count);
        context.bias = (context.bias - step * context.count)
            .min(0)
            .max(1 - context.count);
        context.correction = (context.correction + step).clamp(-128, 127);
        self.contexts[index] = context;
        Some(self.reconstruct(prediction, sign * error))
    }

    /// Decodes a run from `x` on, and the sample that ends it. Gives the next place (A.7).
    fn run(&mut self, row: &mut [i32], above: &[i32], mut x: usize) -> Option<usize> {
        let (left, end) = (row[x - 1], row.len() - 1);
        while self.bits.take(1)? == 1 {
            let next = x + (1 << RUN_ORDERS[self.run_index]);
            row[x..next.min(end)].fill(left);
            self.run_index = (self.run_index + usize::from(next <= end)).min(31);
            if next >= end {
                return Some(end);
            }
            x = next;
        }
        let order = RUN_ORDERS[self.run_index];
        let next = Some(x + self.bits.take(order)? as usize).filter(|&next| next < end)?;
        row[x..next].fill(left);

        let up = above[next];
        let level = i32::from((left - up).abs() <= self.near);
        let index = 365 + level as usize;
        let context = self.contexts[index];
        let k = context.order(context.magnitude + (level * (context.count >> 1)) as u64);
        let mapped = self.golomb(k, self.limit.checked_sub(order + 1)?)?;
        let odd = (mapped + level) & 1;
        let negative = (k != 0 || 2 * context.bias >= context.count) == (odd == 1);
        let error = (mapped + level + odd) / 2 * if negative { -1 } else { 1 };
        let magnitude = (mapped + 1 - level) as u32 >> 1;
        self.contexts[index].record(magnitude, i32::from(error < 0), self.reset);
        row[next] = match level {
            1 => self.reconstruct(left, error),
            _ => self.reconstruct(up, error * (up - left).signum()),
        };
        self.run_index = self.run_index.saturating_sub(1);
        Some(next + 1)
    }

    /// A mapped error in a code of limited length (A.5.3).
    #[inline(always)]
    fn golomb(&mut self, k: u32, limit: u32) -> Option<i32> {
        let escape = limit.checked_sub(self.error_bits + 1)?;
        let zeros = self.bits.unary(escape)?;
        let mapped = match zeros < escape {
            true => zeros << k | self.bits.take(k)?,
            false => self.bits.take(self.error_bits)? + 1,
        };
        // No encoder goes past this, and it bounds every sum above.
        (mapped <= 2 * self.range as u32).then_some(mapped as i32)
    }

    /// Errors are coded modulo the range (A.4.5).
    fn reconstruct(&self, prediction: i32, error: i32) -> i32 {
        let step = 2 * self.near + 1;
        let value = prediction + error * step;
        let wraps = i32::from(value < -self.near) - i32::from(value > self.max + self.near);
        (value + wraps * self.range * step).clamp(0, self.max)
    }
}

struct Bits<'a> {
    rest: &'a [u8],
    /// The next bits, from the top.
    buffer: u64,
    held: u32,
    /// Whether the last byte was 0xFF, so that the next one holds seven bits (A.1).
    stuffed: bool,
}

impl Bits<'_> {
    fn refill(&mut self) {
        while self.held <= 55 {
            let (byte, rest) = match self.rest {
                [] | [0xFF, 0x80..=0xFF, ..] => return,
                [byte, rest @ ..] => (*byte, rest),
            };
            self.held += 8 - u32::from(self.stuffed);
            self.buffer |= u64::from(byte) << (64 - self.held);
            (self.rest, self.stuffed) = (rest, byte == 0xFF);
        }
    }

    /// Up to 32 bits.
    #[inline(always)]
    fn take(&mut self, count: u32) -> Option<u32> {
        if self.held < count {
            self.refill();
        }
        self.held = self.held.checked_sub(count)?;
        let value = self.buffer >> 32 >> (32 - count);
        self.buffer <<= count;
        Some(value as u32)
    }

    /// Takes up to `most` zeros and the one after them, and counts the zeros.
    #[inline(always)]
    fn unary(&mut self, most: u32) -> Option<u32> {
        if self.buffer == 0 {
            self.refill();
        }
        let zeros = Some(self.buffer.leading_zeros()).filter(|&zeros| zeros <= most)?;
        self.buffer <<= zeros + 1;
        self.held -= zeros + 1;
        Some(zeros)
    }
}
