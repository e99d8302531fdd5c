//! An ONNX network, loaded into tract and held to the shapes that the checker expects.

use std::sync::Arc;

use tract_core::internal::{DimLike, ensure};
use tract_onnx::prelude::*;

use super::{ModelError, int8};

pub struct Network {
    plan: Arc<TypedRunnableModel>,
}

impl Network {
    pub fn load(onnx: &[u8]) -> Result<Self, ModelError> {
        let load = || {
            int8::onnx()
                .model_for_read(&mut &*onnx)?
                .into_optimized()?
                .into_runnable()
        };
        Ok(Self { plan: load()? })
    }

    /// The number of values in each output.
    pub fn output_sizes(&self) -> Result<Vec<usize>, ModelError> {
        let model = self.plan.model();
        let size = |&outlet: &OutletId| Ok(model.outlet_fact(outlet)?.shape.volume().to_usize()?);
        Ok(model.outputs.iter().map(size).collect::<TractResult<_>>()?)
    }

    /// Runs on flat float inputs, and returns the outputs likewise. All are finite.
    pub fn run<const OUTPUTS: usize>(
        &self,
        inputs: &[&[f32]],
    ) -> Result<[Vec<f32>; OUTPUTS], ModelError> {
        let run = || {
            let tensor = |(at, values): (usize, &&[f32])| {
                let shape = self
                    .plan
                    .model()
                    .input_fact(at)?
                    .shape
                    .as_concrete()
                    .unwrap_or_default();
                Ok(Tensor::from_shape(shape, values)?.into_tvalue())
            };
            ensure!(
                inputs.len() == self.plan.model().inputs.len(),
                "a network has the wrong number of inputs"
            );
            let outputs = self.plan.run(
                inputs
                    .iter()
                    .enumerate()
                    .map(tensor)
                    .collect::<TractResult<_>>()?,
            )?;
            let values =
                |output: &TValue| Ok(output.try_as_plain_ram()?.as_slice::<f32>()?.to_vec());
            let outputs: Vec<Vec<f32>> = outputs.iter().map(values).collect::<TractResult<_>>()?;
            ensure!(
                outputs.iter().flatten().all(|v| v.is_finite()),
                "a network gave a value that is not a number"
            );
            outputs
                .try_into()
                .map_err(|_| TractError::msg("a network has the wrong number of outputs"))
        };
        Ok(run()?)
    }
}

impl From<TractError> for ModelError {
    fn from(error: TractError) -> Self {
        Self(format!("{error:#}"))
    }
}
