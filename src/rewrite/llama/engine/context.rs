//! llama.cpp's context, through its C interface: `llama-cpp-2` offers neither the abort callback
//! nor a change of threads, and a deadline needs the one and busy cores the other.

use std::ffi::c_void;
use std::ptr::NonNull;
use std::sync::Arc;
use std::time::{Duration, Instant};

use llama_cpp_2::model::LlamaModel;
use llama_cpp_2::token::LlamaToken;
use llama_cpp_sys_2 as sys;

use crate::budget::{LLM_BATCH_TOKENS, LLM_CONTEXT_TOKENS, LLM_DRAFT_MAX_TOKENS};
use crate::rewrite::llama::Refusal;

/// The conversation, and a sequence through which a part of it is saved or restored.
const MAIN: i32 = 0;
const SPARE: i32 = 1;

/// `llama_decode`'s status when the callback stopped it.
const ABORTED: i32 = 2;
/// Decoding is bound by memory, so more threads only add waiting.
const THREADS_MAX: usize = 16;
/// The time over which a thread's share of its core is judged.
const WATCH_WINDOW: Duration = Duration::from_millis(40);
/// How long decoding stays on one thread once the cores were found busy.
const BUSY_PAUSE: Duration = Duration::from_secs(2);

pub struct Context {
    raw: NonNull<sys::llama_context>,
    vocabulary: usize,
    threads: i32,
    busy_until: Instant,
    /// The tokens in the KV cache.
    length: usize,
    /// The context points into the model.
    _model: Arc<LlamaModel>,
}

// SAFETY: a llama.cpp context may move between threads, and every use of it takes `&mut self`.
unsafe impl Send for Context {}

impl Context {
    /// `None` if there is too little memory.
    pub fn new(model: Arc<LlamaModel>, threads: usize, on_gpu: bool) -> Option<Self> {
        // SAFETY: `LlamaModel` is a transparent wrapper of a pointer to a live model.
        let raw = unsafe {
            let params = sys::llama_context_params {
                n_ctx: LLM_CONTEXT_TOKENS as u32,
                n_batch: LLM_BATCH_TOKENS as u32,
                n_ubatch: LLM_BATCH_TOKENS as u32,
                n_outputs_max: LLM_DRAFT_MAX_TOKENS as u32 + 1,
                n_seq_max: 2,
                kv_unified: true,
                // The CPU's flash attention gives a token the same result in any small batch.
                flash_attn_type: match on_gpu {
                    true => sys::LLAMA_FLASH_ATTN_TYPE_AUTO,
                    false => sys::LLAMA_FLASH_ATTN_TYPE_ENABLED,
                },
                offload_kqv: on_gpu,
                op_offload: on_gpu,
                ..sys::llama_context_default_params()
            };
            let pointer = *Arc::as_ptr(&model).cast::<*mut sys::llama_model>();
            NonNull::new(sys::llama_init_from_model(pointer, params))?
        };
        Some(Self {
            raw,
            vocabulary: model.n_vocab() as usize,
            threads: threads.clamp(1, THREADS_MAX) as i32,
            busy_until: Instant::now(),
            length: 0,
            _model: model,
        })
    }

    pub fn length(&self) -> usize {
        self.length
    }

    /// Forgets all but the first `length` tokens.
    pub fn truncate(&mut self, length: usize) {
        self.length = self.length.min(length);
        // SAFETY: the context is live, and a range may pass the sequence's end.
        unsafe { sys::llama_memory_seq_rm(self.memory(), MAIN, self.length as i32, -1) };
    }

    /// Appends `tokens`, and returns the likeliest token after each of the last `outputs`.
    pub fn extend(
        &mut self,
        tokens: &[LlamaToken],
        outputs: usize,
        deadline: Instant,
    ) -> Result<Vec<LlamaToken>, Refusal> {
        // llama.cpp aborts the process on any of these.
        if self.length + tokens.len() > LLM_CONTEXT_TOKENS
            || outputs > tokens.len().min(LLM_DRAFT_MAX_TOKENS + 1)
        {
            return Err(Refusal::TooLong);
        }
        let (first, last) = tokens.split_at(tokens.len().saturating_sub(LLM_BATCH_TOKENS));
        for batch in first.chunks(LLM_BATCH_TOKENS) {
            self.decode(batch, 0, deadline)?;
        }
        self.decode(last, outputs, deadline)?;
        (last.len() - outputs..last.len())
            .map(|index| likeliest(self.logits(index)?))
            .collect()
    }

    /// The logits after the token at `index` of the last batch.
    pub fn logits(&mut self, index: usize) -> Result<&[f32], Refusal> {
        // SAFETY: the pointer is null or holds one value for each token of the vocabulary, until
        // the next decode.
        unsafe {
            let logits = sys::llama_get_logits_ith(self.raw.as_ptr(), index as i32);
            let logits = NonNull::new(logits).ok_or(Refusal::Failed)?;
            Ok(std::slice::from_raw_parts(logits.as_ptr(), self.vocabulary))
        }
    }

    fn decode(
        &mut self,
        tokens: &[LlamaToken],
        outputs: usize,
        deadline: Instant,
    ) -> Result<(), Refusal> {
        let mut ids: Vec<_> = tokens.iter().map(|token| token.0).collect();
        let mut wanted = vec![0; ids.len() - outputs];
        wanted.resize(ids.len(), 1);
        loop {
            let now = Instant::now();
            if now >= deadline {
                return Err(Refusal::Late);
            }
            let threads = if now < self.busy_until {
                1
            } else {
                self.threads
            };
            let mut watch = Watch {
                deadline,
                since: (threads > 1).then(|| (now, thread_time())),
            };
            // SAFETY: `ids`, `wanted` and `watch` outlive the call, which is synchronized, and the
            // callback is removed after it. The callback runs on this thread.
            let status = unsafe {
                let raw = self.raw.as_ptr();
                let batch = sys::llama_batch {
                    logits: wanted.as_mut_ptr(),
                    ..sys::llama_batch_get_one(ids.as_mut_ptr(), ids.len() as i32)
                };
                sys::llama_set_n_threads(raw, threads, threads);
                sys::llama_set_abort_callback(raw, Some(should_stop), (&raw mut watch).cast());
                let status = sys::llama_decode(raw, batch);
                sys::llama_synchronize(raw);
                sys::llama_set_abort_callback(raw, None, std::ptr::null_mut());
                status
            };
            if status == 0 {
                self.length += ids.len();
                return Ok(());
            }
            self.truncate(self.length);
            if status != ABORTED {
                return Err(Refusal::Failed);
            }
            // On one thread only the deadline aborts, so this loop ends.
            self.busy_until = Instant::now() + BUSY_PAUSE;
        }
    }

    /// The keys and values of the tokens from `start` on.
    pub fn save(&mut self, start: usize) -> Vec<u8> {
        // SAFETY: the context is live, and the buffer has the size that llama.cpp asked for.
        unsafe {
            sys::llama_memory_seq_cp(self.memory(), MAIN, SPARE, start as i32, -1);
            let mut state = vec![0; sys::llama_state_seq_get_size(self.raw.as_ptr(), SPARE)];
            sys::llama_state_seq_get_data(
                self.raw.as_ptr(),
                state.as_mut_ptr(),
                state.len(),
                SPARE,
            );
            sys::llama_memory_seq_rm(self.memory(), SPARE, -1, -1);
            state
        }
    }

    /// Appends `count` tokens that [`Self::save`] took from the present position.
    pub fn restore(&mut self, state: &[u8], count: usize) -> Result<(), Refusal> {
        // SAFETY: the context is live, and llama.cpp checks the state against its length.
        unsafe {
            if sys::llama_state_seq_set_data(self.raw.as_ptr(), state.as_ptr(), state.len(), SPARE)
                == 0
            {
                return Err(Refusal::Failed);
            }
            sys::llama_memory_seq_cp(self.memory(), SPARE, MAIN, -1, -1);
            sys::llama_memory_seq_rm(self.memory(), SPARE, -1, -1);
        }
        self.length += count;
        Ok(())
    }

    fn memory(&mut self) -> sys::llama_memory_t {
        // SAFETY: the context is live.
        unsafe { sys::llama_get_memory(self.raw.as_ptr()) }
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        // SAFETY: nothing else owns the context, and its model is dropped after it.
        unsafe { sys::llama_free(self.raw.as_ptr()) }
    }
}

/// Temperature 0. Logits that are not finite come from a damaged model.
fn likeliest(logits: &[f32]) -> Result<LlamaToken, Refusal> {
    const BLOCK: usize = 256;
    // The bits of a float, as an integer in the same order; unlike floats, these vectorize.
    let rank = |logit: &f32| {
        let bits = logit.to_bits() as i32;
        bits ^ ((bits >> 31) & i32::MAX)
    };
    let tops = logits
        .chunks(BLOCK)
        .map(|block| block.iter().map(rank).max());
    let (block, top) = tops
        .enumerate()
        .rev()
        .max_by_key(|(_, top)| *top)
        .ok_or(Refusal::Failed)?;
    (block * BLOCK..logits.len())
        .find(|&index| Some(rank(&logits[index])) == top)
        .filter(|&index| logits[index].is_finite())
        .map(|index| LlamaToken(index as i32))
        .ok_or(Refusal::Failed)
}

/// ggml's threads spin at a barrier after every operation, so two that share a core with each other
/// lose a time slice on each. The watch stops such a decode, to be done again on one thread.
struct Watch {
    deadline: Instant,
    /// The clock and the thread's CPU time at the window's start; `None` on one thread.
    since: Option<(Instant, Duration)>,
}

unsafe extern "C" fn should_stop(watch: *mut c_void) -> bool {
    // SAFETY: `decode` passes its own `Watch`, and leaves it alone meanwhile.
    let watch = unsafe { &mut *watch.cast::<Watch>() };
    let now = Instant::now();
    if let Some((start, used)) = watch.since
        && now - start >= WATCH_WINDOW
    {
        let total = thread_time();
        watch.since = Some((now, total));
        if total.saturating_sub(used) < (now - start) * 2 / 3 {
            return true;
        }
    }
    now >= watch.deadline
}

fn thread_time() -> Duration {
    let mut time = libc::timespec {
        tv_sec: 0,
        tv_nsec: 0,
    };
    // SAFETY: `time` is valid for a write.
    unsafe { libc::clock_gettime(libc::CLOCK_THREAD_CPUTIME_ID, &mut time) };
    Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
}
