//! A pre-norm transformer block: 8-bit linear layers, and attention in float.

use std::cell::RefCell;

use tract_core::internal::*;

use super::lanes::{self, GROUP, LANES, Lanes};
use super::linear::Linear;
use super::product::{Matrix, Product};

#[derive(Debug)]
pub struct Block {
    qkv: Linear,
    mix: Linear,
    up: Linear,
    down: Linear,
    scores: Product,
    values: Product,
    heads: usize,
    tokens: usize,
    width: usize,
}

thread_local! {
    /// Kept between calls, as fresh pages would cost more than the arithmetic on them.
    static WORKSPACE: RefCell<Vec<Lanes>> = const { RefCell::new(Vec::new()) };
}

impl Block {
    pub fn new(
        [qkv, mix, up, down]: [Linear; 4],
        heads: usize,
        tokens: usize,
        width: usize,
    ) -> TractResult<Self> {
        let hidden = up.shape()[1];
        let shapes = [
            [width, 3 * width],
            [width, width],
            [width, hidden],
            [hidden, width],
        ];
        ensure!(
            [&qkv, &mix, &up, &down].map(Linear::shape) == shapes,
            "a block's layers do not fit each other"
        );
        ensure!(
            tokens > 0 && heads > 0 && width.is_multiple_of(heads),
            "a block's heads do not divide its width"
        );
        let scores = Product::new(DatumType::F32, GROUP, width / heads, tokens)?;
        let values = Product::new(DatumType::F32, GROUP, tokens, width / heads)?;
        Ok(Self {
            qkv,
            mix,
            up,
            down,
            scores,
            values,
            heads,
            tokens,
            width,
        })
    }

    /// Whether `next` can take over this block's panels and workspace as they are.
    pub fn leads_into(&self, next: &Self) -> bool {
        (self.tokens, self.up.shape()) == (next.tokens, next.up.shape())
    }

    /// Updates `rows`, a token after a token, in place: by this block, and then by each of the
    /// `later` ones, which it must lead into.
    pub fn run(&self, later: &[Arc<Self>], rows: &mut [f32]) -> TractResult<()> {
        ensure!(
            rows.len() == self.tokens * self.width,
            "the tokens do not fit the block"
        );
        let stream_len = self.tokens.div_ceil(LANES) * self.width;
        let sums_len = (3 * self.width).max(self.up.shape()[1]);
        WORKSPACE.with_borrow_mut(|workspace| {
            workspace.resize(
                workspace.len().max(5 * stream_len + sums_len),
                Lanes::default(),
            );
            let (stream, rest) = workspace.split_at_mut(stream_len);
            let (inner, rest) = rest.split_at_mut(stream_len);
            let (qkv, sums) = rest.split_at_mut(3 * stream_len);

            for (panel, rows) in stream
                .chunks_mut(self.width)
                .zip(rows.chunks(LANES * self.width))
            {
                panel.fill(Lanes::default());
                for (lane, row) in rows.chunks(self.width).enumerate() {
                    panel
                        .iter_mut()
                        .zip(row)
                        .for_each(|(feature, &x)| feature.0[lane] = x);
                }
            }
            for block in std::iter::once(self).chain(later.iter().map(Arc::as_ref)) {
                block.project(stream, &mut inner[..self.width], qkv, sums)?;
                block.attend(qkv, inner, sums)?;
                block.feed_forward(stream, inner, sums)?;
            }
            for (panel, rows) in stream
                .chunks(self.width)
                .zip(rows.chunks_mut(LANES * self.width))
            {
                for (lane, row) in rows.chunks_mut(self.width).enumerate() {
                    panel
                        .iter()
                        .zip(row)
                        .for_each(|(feature, x)| *x = feature.0[lane]);
                }
            }
            Ok(())
        })
    }

    /// Fills `qkv` a feature after a feature, each with all its tokens in a row.
    fn project(
        &self,
        stream: &[Lanes],
        normed: &mut [Lanes],
        qkv: &mut [Lanes],
        scratch: &mut [Lanes],
    ) -> TractResult<()> {
        let panels = stream.len() / self.width;
        for (at, panel) in stream.chunks(self.width).enumerate() {
            lanes::normalize(panel, normed);
            let input = self.qkv.quantize(normed)?;
            let (sums, rescale) = self.qkv.multiply(&input, scratch)?;
            lanes::rescale_spread(sums, rescale, &mut qkv[at..], panels);
        }
        Ok(())
    }

    fn attend(&self, qkv: &[Lanes], out: &mut [Lanes], scratch: &mut [Lanes]) -> TractResult<()> {
        let (panels, depth) = (out.len() / self.width, self.width / self.heads);
        let (head, row) = (&mut scratch[..GROUP * depth], panels * LANES);
        let scale = (depth as f32).sqrt().recip();
        for first in (0..self.width).step_by(depth) {
            let [q, k, v] = [0, 1, 2].map(|part| &qkv[(part * self.width + first) * panels..]);
            let keys = self.scores.pack_fixed::<f32>(Matrix {
                items: bytemuck::cast_slice(k),
                shape: [depth, self.tokens],
                strides: [row, 1],
            })?;
            let values = self.values.pack_fixed::<f32>(Matrix {
                items: bytemuck::cast_slice(v),
                shape: [self.tokens, depth],
                strides: [1, row],
            })?;
            for (at, group) in out.chunks_mut(GROUP * self.width).enumerate() {
                // A short last group reads on into the next feature, and those results are dropped.
                let queries = self.scores.pack_tokens(&q[GROUP * at..], depth, panels)?;
                let (weights, totals) = self.values.pack_written(self.tokens, |weights| {
                    self.scores.run(&queries, &keys, weights)?;
                    Ok(lanes::exponentiate(weights.as_chunks_mut().0, scale))
                })?;
                self.values.run(&weights, &values, head)?;
                for (member, panel) in group.chunks_mut(self.width).enumerate() {
                    let out = &mut panel[first..first + depth];
                    lanes::divide(&head[member..], &totals[member], out);
                }
            }
        }
        Ok(())
    }

    /// Adds the attention's output and then the MLP's to `stream`. It takes a layer at a time over
    /// all panels, so that one layer's weights stay in the cache.
    fn feed_forward(
        &self,
        stream: &mut [Lanes],
        attended: &mut [Lanes],
        scratch: &mut [Lanes],
    ) -> TractResult<()> {
        let mut inputs = Vec::with_capacity(stream.len() / self.width);
        for (panel, inner) in stream
            .chunks_mut(self.width)
            .zip(attended.chunks_mut(self.width))
        {
            let input = self.mix.quantize(inner)?;
            let (sums, rescale) = self.mix.multiply(&input, scratch)?;
            lanes::rescale_add(sums, rescale, panel);
            lanes::normalize(panel, inner);
            inputs.push(self.up.quantize(inner)?);
        }
        for input in &mut inputs {
            let (sums, rescale) = self.up.multiply(input, scratch)?;
            lanes::rescale_gelu(sums, rescale);
            *input = self.down.quantize(sums)?;
        }
        for (panel, input) in stream.chunks_mut(self.width).zip(&inputs) {
            let (sums, rescale) = self.down.multiply(input, scratch)?;
            lanes::rescale_add(sums, rescale, panel);
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};
    use rand_chacha::ChaCha8Rng;

    use super::*;

    struct Plain {
        weight: Vec<i8>,
        scale: Vec<f32>,
        bias: Vec<f32>,
        smoothing: Vec<f32>,
    }

    impl Plain {
        fn random([inputs, outputs]: [usize; 2], rng: &mut ChaCha8Rng) -> Self {
            let mut floats = |count, low: f32, high: f32| {
                (0..count)
                    .map(|_| rng.random_range(low..high))
                    .collect::<Vec<f32>>()
            };
            Self {
                weight: floats(inputs * outputs, -127.0, 127.0)
                    .iter()
                    .map(|&w| w as i8)
                    .collect(),
                scale: floats(outputs, 0.001, 0.003),
                bias: floats(outputs, -0.3, 0.3),
                smoothing: floats(inputs, 0.5, 1.5),
            }
        }

        fn linear(&self) -> Linear {
            let weight =
                Tensor::from_shape(&[self.scale.len(), self.smoothing.len()], &self.weight)
                    .unwrap();
            Linear::new(
                &weight,
                &tensor1(&self.scale),
                &tensor1(&self.bias),
                &tensor1(&self.smoothing),
            )
            .unwrap()
        }

        fn apply(&self, x: &[f32]) -> Vec<f32> {
            let sum = |row: &[i8]| {
                (0..x.len())
                    .map(|i| f32::from(row[i]) * x[i] * self.smoothing[i])
                    .sum::<f32>()
            };
            self.weight
                .chunks(x.len())
                .enumerate()
                .map(|(o, row)| sum(row) * self.scale[o] + self.bias[o])
                .collect()
        }
    }

    fn normalized(x: &[f32]) -> Vec<f32> {
        let mean = x.iter().sum::<f32>() / x.len() as f32;
        let variance = x.iter().map(|x| (x - mean).powi(2)).sum::<f32>() / x.len() as f32;
        x.iter()
            .map(|x| (x - mean) / (variance + 1e-6).sqrt())
            .collect()
    }

    fn in_float(
        [qkv, mix, up, down]: &[Plain; 4],
        heads: usize,
        width: usize,
        rows: &[f32],
    ) -> Vec<f32> {
        let projected: Vec<_> = rows
            .chunks(width)
            .map(|x| qkv.apply(&normalized(x)))
            .collect();
        let depth = width / heads;
        let add = |a: &[f32], b: Vec<f32>| a.iter().zip(b).map(|(a, b)| a + b).collect::<Vec<_>>();
        let token = |(x, own): (&[f32], &Vec<f32>)| {
            let feature = |f: usize| {
                let head = f / depth * depth..(f / depth + 1) * depth;
                let weight = |other: &[f32]| {
                    (head.clone().map(|i| own[i] * other[width + i]).sum::<f32>()
                        / (depth as f32).sqrt())
                    .exp()
                };
                projected
                    .iter()
                    .map(|o| weight(o) * o[2 * width + f])
                    .sum::<f32>()
                    / projected.iter().map(|o| weight(o)).sum::<f32>()
            };
            let x = add(x, mix.apply(&(0..width).map(feature).collect::<Vec<_>>()));
            let gelu =
                |x: &f32| 0.5 * x * (1.0 + (0.797_884_6 * (x + 0.044_715 * x.powi(3))).tanh());
            add(
                &x,
                down.apply(
                    &up.apply(&normalized(&x))
                        .iter()
                        .map(gelu)
                        .collect::<Vec<_>>(),
                ),
            )
        };
        rows.chunks(width).zip(&projected).flat_map(token).collect()
    }

    #[test]
    fn a_block_agrees_with_float_arithmetic_at_any_size() {
        let mut rng = ChaCha8Rng::seed_from_u64(1);
        for (tokens, heads, width) in [(1, 1, 16), (16, 2, 32), (37, 3, 36), (50, 4, 64)] {
            let shapes = [
                [width, 3 * width],
                [width, width],
                [width, 4 * width],
                [4 * width, width],
            ];
            let layers = shapes.map(|shape| Plain::random(shape, &mut rng));
            let mut rows: Vec<f32> = (0..tokens * width)
                .map(|_| rng.random_range(-1.0..1.0))
                .collect();
            let expected = in_float(&layers, heads, width, &rows);
            Block::new(layers.each_ref().map(Plain::linear), heads, tokens, width)
                .unwrap()
                .run(&[], &mut rows)
                .unwrap();
            let error: f32 = rows
                .iter()
                .zip(&expected)
                .map(|(a, b)| (a - b).powi(2))
                .sum();
            let size: f32 = expected.iter().map(|b| b * b).sum();
            assert!(
                (error / size).sqrt() < 0.025,
                "{tokens} tokens: {}",
                (error / size).sqrt()
            );
        }
    }

    #[test]
    fn layers_that_do_not_fit_are_refused() {
        let mut rng = ChaCha8Rng::seed_from_u64(2);
        let layers = [[16, 48], [16, 16], [16, 64], [32, 16]]
            .map(|shape| Plain::random(shape, &mut rng).linear());
        assert!(Block::new(layers, 2, 5, 16).is_err());
    }
}
