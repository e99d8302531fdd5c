//! The arithmetic between products, on one feature of 16 tokens at a time.
//!
//! Each function is compiled for AVX-512, for AVX2 and plainly, and picked at run time. No sum
//! crosses lanes, so all three give the same bits.

use std::f32::consts::LOG2_E;
use std::sync::atomic::{Ordering, compiler_fence};

use bytemuck::{Pod, Zeroable};

pub const LANES: usize = 16;
/// The panels that attend together, since tract's float kernels are faster on more than one.
pub const GROUP: usize = 2;
const NORM_EPSILON: f32 = 1e-6;
/// Adding this to a float of under 2^22 leaves the nearest integer in its low bits.
const ROUNDER: f32 = 12_582_912.0;

/// One feature of a panel of tokens.
#[derive(Debug, Clone, Copy, Default)]
#[repr(C, align(64))]
pub struct Lanes(pub [f32; LANES]);

// SAFETY: 64 bytes of floats have no padding, and any bits are a value.
unsafe impl Zeroable for Lanes {}
unsafe impl Pod for Lanes {}

/// `array::from_fn` is not always inlined, and would then be compiled without the vector instructions.
#[inline(always)]
fn from_fn<T: Copy + Default>(f: impl Fn(usize) -> T) -> [T; LANES] {
    let mut out = [T::default(); LANES];
    for (lane, out) in out.iter_mut().enumerate() {
        *out = f(lane);
    }
    // Keeps LLVM from vectorising the loop over features instead, with gathers. It emits no code.
    compiler_fence(Ordering::SeqCst);
    out
}

impl Lanes {
    #[inline(always)]
    fn map(self, f: impl Fn(f32) -> f32) -> Self {
        Self(from_fn(
            #[inline(always)]
            |i| f(self.0[i]),
        ))
    }

    #[inline(always)]
    fn zip(self, other: Self, f: impl Fn(f32, f32) -> f32) -> Self {
        Self(from_fn(
            #[inline(always)]
            |i| f(self.0[i], other.0[i]),
        ))
    }
}

macro_rules! vectorized {
    ($($function:item)*) => {$(
        #[multiversion::multiversion(targets("x86_64+avx512f+avx512bw+avx512dq+avx512vl", "x86_64+avx2+fma"))]
        $function
    )*};
}

/// `f32::max` without its care for NaN, which would cost two more instructions.
#[inline(always)]
fn larger(a: f32, b: f32) -> f32 {
    if a > b { a } else { b }
}

/// 2^x for x up to 126, to about one part in 10,000.
#[inline(always)]
fn exp2(x: f32) -> f32 {
    let x = larger(x, -100.0);
    let shifted = x + ROUNDER;
    let f = x - (shifted - ROUNDER);
    let near = 0.055_171_67_f32
        .mul_add(f, 0.242_611_12)
        .mul_add(f, 0.693_261)
        .mul_add(f, 0.999_928_1);
    f32::from_bits(near.to_bits().wrapping_add(shifted.to_bits() << 23))
}

/// GELU in its tanh form, written as a sigmoid.
#[inline(always)]
fn gelu(x: Lanes) -> Lanes {
    x.map(
        #[inline(always)]
        |x| {
            let bounded = larger(x, -9.0);
            let slope = (bounded * bounded).mul_add(-0.071_354_82 * LOG2_E, -1.595_769 * LOG2_E);
            x / (1.0 + exp2(bounded * slope))
        },
    )
}

#[inline(always)]
fn rounded(feature: &Lanes, gain: &Lanes, lane: usize) -> u32 {
    feature.0[lane].mul_add(gain.0[lane], ROUNDER).to_bits() & 0xff
}

/// What turns a layer's integer sums back into floats.
#[derive(Clone, Copy)]
pub struct Rescale<'a> {
    /// Of each token's quantized input.
    pub step: &'a Lanes,
    /// Of each output.
    pub scale: &'a [f32],
    pub bias: &'a [f32],
}

impl Rescale<'_> {
    #[inline(always)]
    fn apply(self, sums: Lanes, output: usize) -> Lanes {
        let (scale, bias) = (self.scale[output], self.bias[output]);
        sums.zip(
            *self.step,
            #[inline(always)]
            |sum, step| (sum.to_bits() as i32 as f32 * step).mul_add(scale, bias),
        )
    }
}

vectorized! {
    /// Layer normalisation without gain or shift, which are folded into the next layer.
    pub fn normalize(features: &[Lanes], out: &mut [Lanes]) {
        let share = 1.0 / features.len() as f32;
        let mut mean = Lanes::default();
        for &x in features {
            mean = x.zip(mean, |x, sum| x.mul_add(share, sum));
        }
        let mut variance = Lanes::default();
        for &x in features {
            variance = x.zip(mean, |x, mean| x - mean).zip(variance, |d, sum| d.mul_add(d, sum));
        }
        let gain = variance.map(|v| 1.0 / v.mul_add(share, NORM_EPSILON).sqrt());
        for (out, &x) in out.iter_mut().zip(features) {
            *out = x.zip(mean, |x, mean| x - mean).zip(gain, |d, gain| d * gain);
        }
    }

    /// Scales each feature, and returns each token's quantization step and its inverse.
    pub fn smooth(features: &mut [Lanes], smoothing: &[f32]) -> [Lanes; 2] {
        let mut peak = Lanes([1e-12; LANES]);
        for (x, &factor) in features.iter_mut().zip(smoothing) {
            *x = x.map(|x| x * factor);
            peak = x.zip(peak, |x, peak| larger(x.abs(), peak));
        }
        [peak.map(|peak| peak / 127.0), peak.map(|peak| 127.0 / peak)]
    }

    pub fn quantize(features: &[Lanes], gain: &Lanes, out: &mut [[u8; LANES]]) {
        for (out, x) in out.iter_mut().zip(features) {
            *out = from_fn(|lane| rounded(x, gain, lane) as u8);
        }
    }

    /// Quantizes into tract's `PackedI8K4` layout for `width` lanes, 8 or 16: four features to a word.
    pub fn quantize_by_fours(features: &[Lanes], gain: &Lanes, width: usize, out: &mut [u32]) {
        let (fours, _) = features.as_chunks::<4>();
        for (at, [a, b, c, d]) in fours.iter().enumerate() {
            let words: [u32; LANES] = from_fn(|lane| {
                let [a, b, c, d] = [rounded(a, gain, lane), rounded(b, gain, lane), rounded(c, gain, lane), rounded(d, gain, lane)];
                (a | b << 8 | c << 16 | d << 24).to_le()
            });
            if width == LANES {
                out[at * LANES..][..LANES].copy_from_slice(&words);
            } else {
                out[at * 8..][..8].copy_from_slice(&words[..8]);
                out[(fours.len() + at) * 8..][..8].copy_from_slice(&words[8..]);
            }
        }
    }

    /// Writes output `i` to `out[i * stride]`.
    pub fn rescale_spread(sums: &[Lanes], rescale: Rescale<'_>, out: &mut [Lanes], stride: usize) {
        for (output, &sum) in sums.iter().enumerate() {
            out[output * stride] = rescale.apply(sum, output);
        }
    }

    pub fn rescale_add(sums: &[Lanes], rescale: Rescale<'_>, out: &mut [Lanes]) {
        for (output, (&sum, out)) in sums.iter().zip(out).enumerate() {
            *out = rescale.apply(sum, output).zip(*out, |new, old| new + old);
        }
    }

    pub fn rescale_gelu(sums: &mut [Lanes], rescale: Rescale<'_>) {
        for (output, sum) in sums.iter_mut().enumerate() {
            *sum = gelu(rescale.apply(*sum, output));
        }
    }

    /// The numerators of a softmax of `scores` times `scale`. Returns their sums.
    pub fn exponentiate(scores: &mut [[Lanes; GROUP]], scale: f32) -> [Lanes; GROUP] {
        let mut peaks = [Lanes([f32::MIN; LANES]); GROUP];
        for group in scores.iter() {
            for (peak, score) in peaks.iter_mut().zip(group) {
                *peak = score.zip(*peak, larger);
            }
        }
        let scale = scale * LOG2_E;
        let mut totals = [Lanes::default(); GROUP];
        for group in scores {
            for ((score, peak), total) in group.iter_mut().zip(&peaks).zip(&mut totals) {
                *score = score.zip(*peak, |score, peak| exp2(score.mul_add(scale, -peak * scale)));
                *total = total.zip(*score, |total, weight| total + weight);
            }
        }
        totals
    }

    /// Divides every `GROUP`th of `features`.
    pub fn divide(features: &[Lanes], by: &Lanes, out: &mut [Lanes]) {
        let gain = by.map(f32::recip);
        for (out, x) in out.iter_mut().zip(features.iter().step_by(GROUP)) {
            *out = x.zip(gain, |x, gain| x * gain);
        }
    }
}
