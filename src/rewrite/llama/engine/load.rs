//! Opens a GGUF on the best device, and finds at start whatever could go wrong later.

use std::ffi::{CStr, c_char, c_void};
use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use llama_cpp_2::llama_backend::LlamaBackend;
use llama_cpp_2::model::LlamaModel;
use llama_cpp_2::model::params::LlamaModelParams;
use llama_cpp_2::{LlamaBackendDevice, LlamaBackendDeviceType, list_llama_ggml_backend_devices};
use llama_cpp_sys_2 as sys;

use super::Llama;
use super::chat::Chat;
use super::context::Context;
use super::session::Session;
use crate::budget::{LLM_GPU_SPARE_BYTES, LLM_INSTRUCTIONS_BYTES, LLM_START_MAX_S, MIB};
use crate::rewrite::llama::LoadError;

/// llama.cpp's first error while a model loads. At any other time this is `None`, and its log is
/// dropped unread, as it can quote a prompt.
static LOAD_ERROR: Mutex<Option<String>> = Mutex::new(None);

pub fn load(path: &Path, threads: usize) -> Result<Llama, LoadError> {
    static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
    let _loading = ONE_AT_A_TIME.lock().unwrap_or_else(PoisonError::into_inner);
    check_cpu()?;
    let mut file = File::open(path)?;
    let mut magic = Vec::new();
    file.by_ref().take(4).read_to_end(&mut magic)?;
    if magic != b"GGUF" {
        return Err(LoadError::NotGguf);
    }
    let backend = backend();
    let on_gpu =
        choose_gpu(list_llama_ggml_backend_devices(), file.metadata()?.len()).and_then(|gpu| {
            let name = format!("cuda: {}", gpu.description);
            load_on(backend, path, threads, Some(gpu.index), name)
                .inspect_err(
                    |error| tracing::warn!(%error, "Llama did not load on the GPU; trying the CPU"),
                )
                .ok()
        });
    on_gpu.map_or_else(|| load_on(backend, path, threads, None, "cpu".into()), Ok)
}

/// The GPU with the most free memory, if that is enough.
fn choose_gpu(devices: Vec<LlamaBackendDevice>, gguf_bytes: u64) -> Option<LlamaBackendDevice> {
    use LlamaBackendDeviceType::{Gpu, IntegratedGpu};
    let gpus = (devices.into_iter()).filter(|d| matches!(d.device_type, Gpu | IntegratedGpu));
    let Some(gpu) = gpus.max_by_key(|device| device.memory_free) else {
        if cfg!(feature = "cuda") {
            tracing::warn!("no CUDA device was found, so Llama runs on the CPU");
        }
        return None;
    };
    let (needed, free) = (gguf_bytes + LLM_GPU_SPARE_BYTES, gpu.memory_free as u64);
    if free < needed {
        tracing::warn!(
            needed,
            free,
            "the GPU has too little memory for Llama, which runs on the CPU"
        );
        return None;
    }
    Some(gpu)
}

fn load_on(
    backend: &LlamaBackend,
    path: &Path,
    threads: usize,
    gpu: Option<usize>,
    device: String,
) -> Result<Llama, LoadError> {
    let before = allocated_bytes();
    let watch = LoadWatch::start();
    // A mapped file that is overwritten while the service runs would kill it.
    let params = LlamaModelParams::default()
        .with_use_mmap(false)
        .with_n_gpu_layers(if gpu.is_some() { i32::MAX as u32 } else { 0 })
        .with_devices(gpu.as_slice())
        .map_err(|_| watch.error())?;
    let model = LlamaModel::load_from_file(backend, path, &params).map_err(|_| watch.error())?;
    let architecture = model
        .meta_val_str("general.architecture")
        .unwrap_or_default();
    if architecture != "llama" {
        return Err(LoadError::Architecture(architecture));
    }
    let model = Arc::new(model);
    let chat = Chat::new(model.clone())?;
    let context = Context::new(model, threads, gpu.is_some()).ok_or_else(|| watch.error())?;
    let deadline = Instant::now() + Duration::from_secs(LLM_START_MAX_S);
    let session = Session::new(context, &chat, deadline).map_err(LoadError::Trial)?;
    let resident_bytes = allocated_bytes().saturating_sub(before) + LLM_INSTRUCTIONS_BYTES;
    Ok(Llama {
        chat,
        next_turn: Mutex::new(()),
        session: Mutex::new(session),
        drafting: true,
        device,
        resident_bytes: (resident_bytes as u64).next_multiple_of(MIB),
    })
}

fn backend() -> &'static LlamaBackend {
    static BACKEND: OnceLock<LlamaBackend> = OnceLock::new();
    BACKEND.get_or_init(|| {
        // SAFETY: the callback lives for ever and takes no data.
        unsafe { sys::llama_log_set(Some(log), std::ptr::null_mut()) };
        LlamaBackend::init().expect("nothing else starts llama.cpp")
    })
}

/// llama.cpp's instruction set is fixed when it is built.
fn check_cpu() -> Result<(), LoadError> {
    #[cfg(target_arch = "x86_64")]
    for (name, present) in [
        ("AVX2", is_x86_feature_detected!("avx2")),
        ("FMA", is_x86_feature_detected!("fma")),
        ("F16C", is_x86_feature_detected!("f16c")),
        ("BMI2", is_x86_feature_detected!("bmi2")),
    ] {
        if !present {
            return Err(LoadError::Cpu(name));
        }
    }
    Ok(())
}

/// llama.cpp has no call that gives its whole need, but it takes it all from `malloc`.
fn allocated_bytes() -> usize {
    // SAFETY: it only reads the allocator's counters.
    let heap = unsafe { libc::mallinfo2() };
    heap.uordblks + heap.hblkhd
}

/// While it lives, llama.cpp's errors are kept and its failed assertions are explained.
struct LoadWatch;

impl LoadWatch {
    fn start() -> Self {
        *load_error() = Some(String::new());
        // SAFETY: the callback lives for ever.
        unsafe { sys::ggml_set_abort_callback(Some(exit_with_cause)) };
        Self
    }

    fn error(&self) -> LoadError {
        LoadError::Corrupt(load_error().clone().unwrap_or_default())
    }
}

impl Drop for LoadWatch {
    fn drop(&mut self) {
        *load_error() = None;
        // SAFETY: no callback is the default.
        unsafe { sys::ggml_set_abort_callback(None) };
    }
}

fn load_error() -> std::sync::MutexGuard<'static, Option<String>> {
    LOAD_ERROR.lock().unwrap_or_else(PoisonError::into_inner)
}

unsafe extern "C" fn log(level: sys::ggml_log_level, text: *const c_char, _: *mut c_void) {
    if level == sys::GGML_LOG_LEVEL_ERROR
        && let Some(error) = load_error().as_mut().filter(|error| error.is_empty())
    {
        // SAFETY: llama.cpp passes a C string.
        error.push_str(unsafe { CStr::from_ptr(text) }.to_string_lossy().trim());
    }
}

/// llama.cpp checks some of a GGUF's fields, and CUDA's results, only by assertions, from which there
/// is no return.
unsafe extern "C" fn exit_with_cause(message: *const c_char) {
    // SAFETY: llama.cpp passes a C string.
    let message = unsafe { CStr::from_ptr(message) }.to_string_lossy();
    let check = message
        .split_once(": ")
        .map_or(&*message, |(_source_file, check)| check);
    let cause = match check.starts_with("CUDA error") {
        true => LoadError::Gpu(load_error().clone().unwrap_or_default()),
        false => LoadError::Corrupt(check.into()),
    };
    eprintln!("error: cannot load the Llama model: {cause}");
    // SAFETY: it ends the process without running handlers that could re-enter llama.cpp.
    unsafe { libc::_exit(1) }
}

#[cfg(test)]
mod tests {
    use LlamaBackendDeviceType::{Cpu, Gpu};

    use super::*;

    #[test]
    fn the_freest_gpu_is_chosen_if_the_model_fits() {
        let chosen = |kinds: &[(LlamaBackendDeviceType, u64)]| {
            let devices = kinds
                .iter()
                .enumerate()
                .map(|(index, &(device_type, free))| LlamaBackendDevice {
                    index,
                    name: String::new(),
                    description: String::new(),
                    backend: String::new(),
                    memory_total: usize::MAX,
                    memory_free: free as usize,
                    device_type,
                });
            choose_gpu(devices.collect(), 1000 * MIB).map(|gpu| gpu.index)
        };
        let enough = 1000 * MIB + LLM_GPU_SPARE_BYTES;
        assert_eq!(chosen(&[(Cpu, 9 * enough)]), None);
        assert_eq!(chosen(&[(Gpu, enough - 1), (Cpu, 9 * enough)]), None);
        assert_eq!(chosen(&[(Gpu, enough), (Cpu, 9 * enough)]), Some(0));
        assert_eq!(
            chosen(&[(Gpu, enough), (Gpu, 2 * enough), (Gpu, 0)]),
            Some(1)
        );
    }
}
