//! The 8-bit product for a CPU with AVX2 and no VNNI, where tract's kernel is slower than float.

use std::arch::x86_64::*;

use super::lanes::{self, LANES, Lanes};

/// The outputs summed at once, which with their operands fill the 16 registers.
const ROWS: usize = 4;

/// A layer's weights: for each `ROWS` outputs and each four inputs, a word an output.
#[derive(Debug)]
pub struct Weights(Vec<[i32; ROWS]>);

/// A panel of tokens: for each four features, a word a token.
pub struct Panel(Vec<u32>);

impl Panel {
    pub fn new(features: &[Lanes], gain: &Lanes) -> Self {
        let mut words = vec![0; features.len() / 4 * LANES];
        lanes::quantize_by_fours(features, gain, LANES, &mut words);
        Self(words)
    }
}

impl Weights {
    /// From a row of `inputs`, a multiple of four, for each output. `None` on a CPU without AVX2,
    /// or if the outputs are no multiple of `ROWS`.
    pub fn new(weights: &[i8], inputs: usize) -> Option<Self> {
        let (words, _) = bytemuck::cast_slice::<i8, u8>(weights).as_chunks::<4>();
        let depth = inputs / 4;
        let interleaved = words.chunks_exact(ROWS * depth).flat_map(|rows| {
            (0..depth).map(|k| std::array::from_fn(|r| i32::from_le_bytes(rows[r * depth + k])))
        });
        (is_x86_feature_detected!("avx2") && weights.len().is_multiple_of(ROWS * inputs))
            .then(|| Self(interleaved.collect()))
    }

    /// Writes each output's sums to `out`, as the bits of integers.
    pub fn multiply(&self, panel: &Panel, out: &mut [Lanes]) {
        let (tokens, _) = panel.0.as_chunks::<LANES>();
        let blocks = self.0.chunks(tokens.len());
        for (weights, out) in blocks.zip(out.as_chunks_mut().0) {
            // SAFETY: `new` saw that the CPU has AVX2.
            *out = unsafe { sums(weights, tokens) };
        }
    }
}

#[target_feature(enable = "avx2")]
fn sums(weights: &[[i32; ROWS]], tokens: &[[u32; LANES]]) -> [Lanes; ROWS] {
    let mut sums = [[_mm256_setzero_si256(); 2]; ROWS];
    for (words, &tokens) in weights.iter().zip(tokens) {
        let halves: [__m256i; 2] = bytemuck::cast(tokens);
        for row in 0..ROWS {
            // One operand must be unsigned, so the weight's sign moves to the token. Tokens lie
            // within ±127, so a pair of products cannot saturate 16 bits.
            let weight = _mm256_set1_epi32(words[row]);
            let size = _mm256_abs_epi8(weight);
            for half in 0..2 {
                let pairs = _mm256_maddubs_epi16(size, _mm256_sign_epi8(halves[half], weight));
                let fours = _mm256_madd_epi16(pairs, _mm256_set1_epi16(1));
                sums[row][half] = _mm256_add_epi32(sums[row][half], fours);
            }
        }
    }
    bytemuck::cast(sums)
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};
    use rand_chacha::ChaCha8Rng;

    use super::*;

    #[test]
    fn sums_are_exact_even_at_the_extremes() {
        let mut rng = ChaCha8Rng::seed_from_u64(3);
        let (inputs, outputs) = (36, 8);
        let mut level = |low: i32| rng.random_range(-200..200).clamp(low, 127);
        let rows = Vec::from_iter((0..inputs * outputs).map(|_| level(-128) as i8));
        let features =
            Vec::from_iter((0..inputs).map(|_| Lanes(std::array::from_fn(|_| level(-127) as f32))));
        let Some(weights) = Weights::new(&rows, inputs) else {
            return assert!(!is_x86_feature_detected!("avx2"));
        };
        let mut out = vec![Lanes::default(); outputs];
        weights.multiply(&Panel::new(&features, &Lanes([1.0; LANES])), &mut out);
        for (row, sums) in rows.chunks(inputs).zip(out) {
            let expected: [i32; LANES] = std::array::from_fn(|lane| {
                let products = row.iter().zip(&features);
                products
                    .map(|(&w, x)| i32::from(w) * x.0[lane] as i32)
                    .sum()
            });
            assert_eq!(bytemuck::cast::<_, [i32; LANES]>(sums), expected);
        }
    }
}
