//! A linear layer: 8-bit weights by output, and 8-bit activations by token.

use tract_core::internal::*;

#[cfg(target_arch = "x86_64")]
use super::avx2;
use super::lanes::{self, Lanes, Rescale};
use super::product::{Matrix, Packed, Product};

#[derive(Debug)]
pub struct Linear {
    weights: Weights,
    scale: Vec<f32>,
    bias: Vec<f32>,
    /// Shrinks the inputs that have outliers, so that they do not set the step for the rest.
    smoothing: Vec<f32>,
}

#[derive(Debug)]
enum Weights {
    Tract(Product, Packed),
    #[cfg(target_arch = "x86_64")]
    Avx2(avx2::Weights),
}

/// A panel of tokens in 8 bits.
pub struct Quantized {
    panel: Panel,
    step: Lanes,
}

enum Panel {
    Tract(Packed),
    #[cfg(target_arch = "x86_64")]
    Avx2(avx2::Panel),
}

impl Weights {
    fn new(rows: &[i8], inputs: usize, outputs: usize) -> TractResult<Self> {
        let product = Product::new(DatumType::I32, 1, inputs, outputs)?;
        #[cfg(target_arch = "x86_64")]
        if product.kernel_name() == "avx2_mmm_i32_8x8"
            && let Some(weights) = avx2::Weights::new(rows, inputs)
        {
            return Ok(Self::Avx2(weights));
        }
        let packed = product.pack_fixed::<i8>(Matrix {
            items: rows,
            shape: [inputs, outputs],
            strides: [1, inputs],
        })?;
        Ok(Self::Tract(product, packed))
    }
}

impl Linear {
    /// `weight` is outputs x inputs.
    pub fn new(
        weight: &Tensor,
        scale: &Tensor,
        bias: &Tensor,
        smoothing: &Tensor,
    ) -> TractResult<Self> {
        let floats = |tensor: &Tensor| {
            TractResult::Ok(tensor.try_as_plain_ram()?.as_slice::<f32>()?.to_vec())
        };
        let (scale, bias, smoothing) = (floats(scale)?, floats(bias)?, floats(smoothing)?);
        let (outputs, inputs) = (scale.len(), smoothing.len());
        ensure!(
            weight.shape() == [outputs, inputs] && bias.len() == outputs,
            "a layer's parts do not fit each other"
        );
        ensure!(
            outputs > 0 && inputs > 0 && inputs % 4 == 0,
            "a layer's inputs are not a multiple of four"
        );
        Ok(Self {
            weights: Weights::new(weight.try_as_plain_ram()?.as_slice()?, inputs, outputs)?,
            scale,
            bias,
            smoothing,
        })
    }

    pub fn shape(&self) -> [usize; 2] {
        [self.smoothing.len(), self.scale.len()]
    }

    pub fn quantize(&self, features: &mut [Lanes]) -> TractResult<Quantized> {
        let [step, gain] = lanes::smooth(features, &self.smoothing);
        let panel = match &self.weights {
            Weights::Tract(product, _) => Panel::Tract(product.pack_quantized(features, &gain)?),
            #[cfg(target_arch = "x86_64")]
            Weights::Avx2(_) => Panel::Avx2(avx2::Panel::new(features, &gain)),
        };
        Ok(Quantized { panel, step })
    }

    /// The integer sums, in the start of `scratch`, and how to rescale them.
    pub fn multiply<'a>(
        &'a self,
        input: &'a Quantized,
        scratch: &'a mut [Lanes],
    ) -> TractResult<(&'a mut [Lanes], Rescale<'a>)> {
        let sums = &mut scratch[..self.scale.len()];
        match (&self.weights, &input.panel) {
            (Weights::Tract(product, weights), Panel::Tract(panel)) => {
                product.run(panel, weights, sums)?
            }
            #[cfg(target_arch = "x86_64")]
            (Weights::Avx2(weights), Panel::Avx2(panel)) => weights.multiply(panel, sums),
            #[cfg(target_arch = "x86_64")]
            _ => bail!("a panel was quantized for another layer"),
        }
        Ok((
            sums,
            Rescale {
                step: &input.step,
                scale: &self.scale,
                bias: &self.bias,
            },
        ))
    }
}
