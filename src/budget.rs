//! Every limit, once, with its unit.

/// The longest side of an image. Real films reach about 4,300 px.
pub const IMAGE_SIDE_MAX_PX: u32 = 10_000;
/// The area of an image.
pub const IMAGE_AREA_MAX_PX: u64 = 25_000_000;
/// The working memory of one decode, from the file's bytes (not counted) to its canvas. A file that
/// would need more is refused from its header. Most need under a fifth of this.
pub const IMAGE_DECODE_MAX_BYTES: u64 = 80 * 1024 * 1024;
/// The elements of one DICOM data set, not counting those inside sequences. Real ones have hundreds.
pub const DICOM_ELEMENTS_MAX: usize = 16_384;
/// DICOM sequences inside one another.
pub const DICOM_DEPTH_MAX: usize = 32;
/// The text of one report, as UTF-8.
pub const REPORT_MAX_BYTES: usize = 64 * 1024;
/// The sentences of one report.
pub const REPORT_MAX_SENTENCES: usize = 1_000;
/// The claims of one report.
pub const REPORT_MAX_CLAIMS: usize = 2_000;
/// A sentence that may be rewritten. The longest real ones have about 400 bytes.
pub const REWRITE_SENTENCE_MAX_BYTES: usize = 1_000;
/// One file of a model bundle.
pub const BUNDLE_FILE_MAX_BYTES: u64 = 256 * 1024 * 1024;

pub const KIB: u64 = 1024;
pub const MIB: u64 = 1024 * KIB;

/// The image files of one study together: three uncompressed 4,300 px 16-bit films.
pub const STUDY_MAX_BYTES: u64 = 108 * MIB;
/// The views of one study.
pub const STUDY_MAX_IMAGES: usize = 8;
/// A report as a file, where UTF-16 takes twice the room of UTF-8 and a byte-order mark.
pub const REPORT_FILE_MAX_BYTES: u64 = 2 * REPORT_MAX_BYTES as u64 + 2;
/// The JSON of one study's context.
pub const CONTEXT_MAX_BYTES: u64 = 256 * KIB;
/// One line of a JSON Lines file.
pub const LINE_MAX_BYTES: u64 = MIB;
/// A configuration, token, certificate or key file.
pub const SETTINGS_FILE_MAX_BYTES: u64 = 256 * KIB;

/// The memory budget where none is given and no language model is loaded.
pub const MEMORY_DEFAULT_BYTES: u64 = 384 * MIB;
/// The program's code and tables, its threads' stacks, and a journal.
pub const PROGRAM_BYTES: u64 = 20 * MIB + JOURNAL_MEMORY_BYTES;
/// What a worker keeps between studies: the networks' intermediate tensors and its heap's slack.
pub const WORKER_BYTES: u64 = 12 * MIB;
/// The least that leaves room to hold and decode a small image.
pub const POOLS_MIN_BYTES: u64 = 32 * MIB;

/// Open connections. Further ones wait in the kernel's backlog.
pub const CONNECTIONS_MAX: usize = 512;
/// A connection's read buffer, and so the longest request head.
pub const CONNECTION_BUFFER_BYTES: u64 = 32 * KIB;
/// What a request may upload on its place in the queue alone, before memory is reserved for it.
pub const PLACE_UPLOAD_BYTES: u64 = 256 * KIB;
/// How long a client may send nothing, or leave an answer unread.
pub const CLIENT_IDLE_MAX_S: u64 = 10;
/// The slowest upload, on average, after the first `CLIENT_IDLE_MAX_S`.
pub const UPLOAD_MIN_BYTES_PER_S: u64 = 128 * KIB;
/// How long an accepted request waits for memory or for a worker.
pub const QUEUE_WAIT_MAX_S: u64 = 60;
/// How long the rest of a refused upload is read and dropped, so that its sender sees the refusal.
pub const LINGER_MAX_S: u64 = 60;
/// How long accepted requests have to finish after SIGTERM.
pub const SHUTDOWN_MAX_S: u64 = 80;

const _: () = assert!(STUDY_MAX_BYTES > 2 * IMAGE_AREA_MAX_PX * 2);
const _: () = assert!(LINE_MAX_BYTES > 6 * REPORT_MAX_BYTES as u64 + CONTEXT_MAX_BYTES);
const _: () = assert!(SHUTDOWN_MAX_S > QUEUE_WAIT_MAX_S);

/// The journal's file, unless configured.
pub const JOURNAL_SIZE_DEFAULT_BYTES: u64 = 24 << 30;
/// The smallest size cap: room for the largest study several times over.
pub const JOURNAL_SIZE_MIN_BYTES: u64 = 16 << 20;
/// How long the journal keeps a study, unless configured.
pub const JOURNAL_AGE_DEFAULT_DAYS: u32 = 365;
/// The journal's page cache.
pub const JOURNAL_CACHE_BYTES: usize = 4 << 20;
/// All that an open journal keeps in memory: its cache, its map of free pages and one commit.
pub const JOURNAL_MEMORY_BYTES: u64 = 16 << 20;
/// The review page's calls to the journal that run at once.
pub const JOURNAL_CALLS_MAX: usize = 2;
/// The longest side of the copy of a film that the journal keeps.
pub const FILM_STORED_SIDE_PX: u32 = 1_024;
/// The longest side of a film shown straight from an upload.
pub const FILM_PREVIEW_SIDE_PX: u32 = 2_048;
/// The rows of one page of the worklist.
pub const WORKLIST_PAGE_ROWS: usize = 50;
/// The saved reviews of one study.
pub const STUDY_MAX_REVIEWS: u32 = 50;
/// A reader's name.
pub const READER_MAX_CHARS: usize = 200;
/// A reader's comment on a rating.
pub const COMMENT_MAX_CHARS: usize = 4_000;

/// The language model's answer, as in the paper.
pub const LLM_ANSWER_MAX_TOKENS: usize = 400;
/// The language model's one context: a prompt and its answer.
pub const LLM_CONTEXT_TOKENS: usize = 768;
/// One pass of the language model. From 64 on, ggml's attention rounds differently.
pub const LLM_BATCH_TOKENS: usize = 60;
/// The guessed tokens that one pass checks.
pub const LLM_DRAFT_MAX_TOKENS: usize = 24;
const _: () = assert!(LLM_DRAFT_MAX_TOKENS < LLM_BATCH_TOKENS && LLM_BATCH_TOKENS < 64);
/// A sentence for the language model, before it is tokenized.
pub const LLM_SENTENCE_MAX_BYTES: usize = 2_000;
/// The keys and values of recent instructions, kept so that they are not decoded again.
pub const LLM_INSTRUCTIONS_BYTES: usize = 32 * 1024 * 1024;
/// What a GPU must have free beyond the GGUF: the context, and CUDA's own workspaces.
pub const LLM_GPU_SPARE_BYTES: u64 = 768 * 1024 * 1024;
/// The trial run of a language model at start.
pub const LLM_START_MAX_S: u64 = 300;
/// All the language model's work on one report, waiting for its turn included.
pub const LLM_REPORT_MAX_S: u64 = 30;
