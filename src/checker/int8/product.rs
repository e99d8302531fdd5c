//! A safe matrix product on whichever of tract's kernels suits this CPU.

use tract_core::internal::*;
use tract_core::tract_linalg::MmmDispatch;
use tract_core::tract_linalg::mmm::{
    AsInputValue, EagerPackedInput, FusedSpec, MMMInputFormat, MMMInputValue, MatMatMul,
    PackedExoticFact, Query,
};
use tract_core::tract_linalg::pack::{PackedFormat, PackedI8K4};

use super::lanes::{self, LANES, Lanes};

/// At attention's shapes tract's cost model picks a 16-row kernel, which is slower than this one.
const ATTENTION_KERNEL: &str = "avx512_mmm_f32_32x6";

pub type Packed = Box<dyn MMMInputValue>;

/// A matrix inside a slice: its extent and stride along the summed axis, and then along the other.
pub struct Matrix<'a, T> {
    pub items: &'a [T],
    pub shape: [usize; 2],
    pub strides: [usize; 2],
}

/// Which operand holds the panel of tokens. Float kernels keep a column in a vector and the widest
/// integer kernels a row, so this is what lets each store whole vectors.
#[derive(Debug, Clone, Copy)]
enum Tokens {
    Rows,
    Columns,
}

/// Multiplies a panel of tokens by a fixed matrix.
#[derive(Debug)]
pub struct Product {
    kernel: Box<dyn MatMatMul>,
    packing: usize,
    tokens: Tokens,
    /// The tokens that it takes at once.
    lanes: usize,
}

impl Product {
    /// For `panels` panels, with `depth` inputs and `outputs` outputs a token, summed as `accumulator`: `I32` or `F32`.
    pub fn new(
        accumulator: DatumType,
        panels: usize,
        depth: usize,
        outputs: usize,
    ) -> TractResult<Self> {
        let lanes = panels * LANES;
        let pick = |m, n| {
            let query = Query {
                allow_extractor: false,
                ..Query::plain(accumulator, Some(m), Some(depth), Some(n))
            };
            let dispatch = MmmDispatch::native();
            let mut suitable = dispatch.suitable(&query).into_iter();
            (suitable.find(|(kernel, ..)| kernel.name() == ATTENTION_KERNEL))
                .or_else(|| dispatch.pick(&query))
                .context("tract has no kernel for this CPU")
        };
        let by_column = pick(outputs, lanes)?;
        let ((kernel, packing, _), tokens) =
            if accumulator == DatumType::I32 && by_column.0.nr() == LANES {
                (by_column, Tokens::Columns)
            } else {
                (pick(lanes, outputs)?, Tokens::Rows)
            };
        Ok(Self {
            kernel,
            packing,
            tokens,
            lanes,
        })
    }

    #[cfg(target_arch = "x86_64")]
    pub fn kernel_name(&self) -> &str {
        self.kernel.name()
    }

    /// The formats of the tokens and of the fixed matrix.
    fn formats(&self) -> [&dyn MMMInputFormat; 2] {
        let (rows, columns) = &self.kernel.packings()[self.packing];
        match self.tokens {
            Tokens::Rows => [&**rows, &**columns],
            Tokens::Columns => [&**columns, &**rows],
        }
    }

    fn pack<T: Datum + bytemuck::Pod>(
        &self,
        operand: usize,
        matrix: Matrix<T>,
    ) -> TractResult<Packed> {
        let reach: usize = (0..2)
            .map(|axis| (matrix.shape[axis] - 1) * matrix.strides[axis])
            .sum();
        ensure!(reach < matrix.items.len(), "a matrix overruns its data");
        let strides = matrix.strides.map(|s| s as isize);
        let view = TensorView::from_pod_bytes(
            T::datum_type(),
            bytemuck::cast_slice(matrix.items),
            &matrix.shape,
            &strides,
        )?;
        self.formats()[operand].prepare_one_view(&view, 0, 1)
    }

    pub fn pack_fixed<T: Datum + bytemuck::Pod>(&self, matrix: Matrix<T>) -> TractResult<Packed> {
        self.pack(1, matrix)
    }

    /// Packs `depth` features, which start at every `stride`th of `features`.
    pub fn pack_tokens(
        &self,
        features: &[Lanes],
        depth: usize,
        stride: usize,
    ) -> TractResult<Packed> {
        self.pack::<f32>(
            0,
            Matrix {
                items: bytemuck::cast_slice(features),
                shape: [depth, self.lanes],
                strides: [stride * LANES, 1],
            },
        )
    }

    /// Packs the `depth` features that `write` fills in. Where the kernel takes all the lanes at once,
    /// they are written in place.
    pub fn pack_written<T>(
        &self,
        depth: usize,
        write: impl FnOnce(&mut [Lanes]) -> TractResult<T>,
    ) -> TractResult<(Packed, T)> {
        let panels = self.lanes / LANES;
        let whole = (self.formats()[0].downcast_ref::<PackedFormat>()).filter(|format| {
            format.r == self.lanes && format.alignment_bytes <= align_of::<Lanes>()
        });
        let floats = whole.map_or(depth * self.lanes, |format| format.single_panel_len(depth));
        // SAFETY: `write` fills the features, and kernels only prefetch the padding after them.
        let mut blob = unsafe { Blob::new_for_size_and_align(4 * floats, align_of::<Lanes>()) };
        let features = &mut bytemuck::cast_slice_mut(blob.as_bytes_mut())[..depth * panels];
        let written = write(features)?;
        let packed = match whole {
            Some(_) => self.wrap(blob, depth, 4 * floats),
            None => self.pack_tokens(features, depth, panels)?,
        };
        Ok((packed, written))
    }

    /// Tokens that are already in the kernel's layout.
    fn wrap(&self, blob: Blob, depth: usize, panel_bytes: usize) -> Packed {
        let fact = PackedExoticFact {
            format: tract_core::dyn_clone::clone_box(self.formats()[0]),
            mn: self.lanes.to_dim(),
            k: depth,
        };
        Box::new(EagerPackedInput {
            fact,
            packed: blob.into(),
            panel_bytes,
            mn: self.lanes,
        })
    }

    /// Packs `features` times `gain`, rounded to 8 bits. Their number is a multiple of four.
    pub fn pack_quantized(&self, features: &[Lanes], gain: &Lanes) -> TractResult<Packed> {
        let depth = features.len();
        let format = self.formats()[0];
        // SAFETY: either branch writes every byte before any is read.
        let mut blob = unsafe { Blob::new_for_size_and_align(depth * LANES, 64) };
        let Some(&PackedI8K4 {
            r: lanes @ (8 | LANES),
            ..
        }) = format.downcast_ref()
        else {
            lanes::quantize(
                features,
                gain,
                bytemuck::cast_slice_mut(blob.as_bytes_mut()),
            );
            let items = bytemuck::cast_slice::<u8, i8>(blob.as_bytes());
            return self.pack(
                0,
                Matrix {
                    items,
                    shape: [depth, LANES],
                    strides: [LANES, 1],
                },
            );
        };
        lanes::quantize_by_fours(
            features,
            gain,
            lanes,
            bytemuck::cast_slice_mut(blob.as_bytes_mut()),
        );
        Ok(self.wrap(blob, depth, depth * lanes))
    }

    /// Writes each output's lanes to `out`, as the bits of the accumulator's type. The operands must
    /// come from this product's own `pack_` methods.
    pub fn run(&self, tokens: &Packed, fixed: &Packed, out: &mut [Lanes]) -> TractResult<()> {
        let [token_format, fixed_format] = self.formats();
        ensure!(
            tokens.format() == token_format && fixed.format() == fixed_format,
            "an operand is packed for another kernel"
        );
        ensure!(
            tokens.k() == fixed.k()
                && tokens.mn() == self.lanes
                && fixed.mn() * self.lanes == out.len() * LANES,
            "the operands do not fit each other"
        );
        let ((a, b), (m_axis, n_axis)) = match self.tokens {
            Tokens::Rows => ((tokens, fixed), (1, 0)),
            Tokens::Columns => ((fixed, tokens), (0, 1)),
        };
        let (shape, strides) = ([fixed.mn(), self.lanes], [self.lanes as isize, 1]);
        let mut view = TensorViewMut::from_pod_bytes(
            self.kernel.internal_type(),
            bytemuck::cast_slice_mut(out),
            &shape,
            &strides,
        )?;
        let product = FusedSpec::AddMatMul {
            a: AsInputValue::Borrowed(&**a),
            b: AsInputValue::Borrowed(&**b),
            packing: self.packing,
        };
        // SAFETY: the checks above hold the operands to this kernel's packing and to the shape of
        // `view`, which is borrowed until the kernel returns.
        unsafe {
            let store = self
                .kernel
                .c_view(Some(m_axis), Some(n_axis))
                .wrap(&mut view);
            self.kernel
                .run(a.mn(), b.mn(), &[product, FusedSpec::Store(store)])
        }
    }
}
