//! `Int8Block`: one transformer block as one tract operator.
//!
//! Spelled out in standard ONNX, a quantized block spends most of its time between the matrix
//! products, in casts, transposes and packing. Here activations stay in panels of 16 tokens,
//! feature by feature, which is the layout that tract's kernels read and write. Every step between
//! two products is then a vertical vector operation on data that is still in the cache.
//!
//! The ONNX file defines the same operator as a function of standard ones, so other runtimes load it.

#[cfg(target_arch = "x86_64")]
mod avx2;
mod block;
mod lanes;
mod linear;
mod product;

use std::sync::Arc;

use tract_onnx::Onnx;
use tract_onnx::tract_hir::internal::*;

use block::Block;
use linear::Linear;

/// The activations, and then weight, scale, bias and smoothing for each of four layers.
const INPUTS: usize = 17;

/// tract's ONNX loader, with `Int8Block` added.
pub fn onnx() -> Onnx {
    let mut onnx = tract_onnx::onnx();
    onnx.op_register.insert("Int8Block", |_, node| {
        Ok((
            expand(Unwired {
                heads: node.get_attr("heads")?,
            }),
            vec![],
        ))
    });
    onnx
}

#[derive(Debug, Clone)]
struct Unwired {
    heads: usize,
}

impl Expansion for Unwired {
    fn name(&self) -> StaticName {
        "Int8Block".into()
    }

    fn rules<'r, 'p: 'r, 's: 'r>(
        &'s self,
        solver: &mut Solver<'r>,
        inputs: &'p [TensorProxy],
        outputs: &'p [TensorProxy],
    ) -> InferenceResult {
        check_input_arity(inputs, INPUTS)?;
        check_output_arity(outputs, 1)?;
        solver.equals(&outputs[0].datum_type, f32::datum_type())?;
        solver.equals(&outputs[0].shape, &inputs[0].shape)
    }

    fn wire(
        &self,
        name: &str,
        model: &mut TypedModel,
        inputs: &[OutletId],
    ) -> TractResult<TVec<OutletId>> {
        let constant = |at: usize| {
            model
                .outlet_fact(inputs[at])?
                .konst
                .clone()
                .context("a weight is not constant")
        };
        let linear = |layer: usize| {
            let [weight, scale, bias, smoothing] =
                [1, 2, 3, 4].map(|part| constant(4 * layer + part));
            Linear::new(&*weight?, &*scale?, &*bias?, &*smoothing?)
        };
        let shape = model
            .outlet_fact(inputs[0])?
            .shape
            .as_concrete()
            .context("the token count is not fixed")?;
        let &[1, tokens, width] = shape else {
            bail!("a block takes one image's tokens")
        };
        let block = Block::new(
            [linear(0)?, linear(1)?, linear(2)?, linear(3)?],
            self.heads,
            tokens,
            width,
        )?;
        // A run of blocks becomes one node, so that its tokens are laid out in panels only once.
        let before = model.node(inputs[0].node);
        let (mut blocks, input) = match before.op_as::<Int8Block>() {
            Some(run) if run.0[0].leads_into(&block) => (run.0.to_vec(), before.inputs[0]),
            _ => (Vec::new(), inputs[0]),
        };
        blocks.push(Arc::new(block));
        model.wire_node(name, Int8Block(blocks.into()), &[input])
    }
}

/// One block or more, in order.
#[derive(Debug, Clone)]
struct Int8Block(Arc<[Arc<Block>]>);

impl PartialEq for Int8Block {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for Int8Block {}

impl Op for Int8Block {
    fn name(&self) -> StaticName {
        "Int8Block".into()
    }

    op_as_typed_op!();
}

impl EvalOp for Int8Block {
    op_out_of_plan!();

    fn eval(&self, _: &EvalContext, inputs: TVec<TValue>) -> TractResult<TVec<TValue>> {
        let mut tokens = args_1!(inputs).into_tensor();
        self.0[0].run(&self.0[1..], tokens.try_as_plain_ram_mut()?.as_slice_mut()?)?;
        Ok(tvec!(tokens.into_tvalue()))
    }
}

impl TypedOp for Int8Block {
    fn output_facts(&self, inputs: &[&TypedFact]) -> TractResult<TVec<TypedFact>> {
        Ok(tvec!(inputs[0].without_value()))
    }

    as_op!();
}
