//! Every limit, once, with its unit.

/// The longest side of an image. Real films reach about 4,300 px.
pub const IMAGE_SIDE_MAX_PX: u32 = 10_000;
/// The area of an image.
pub const IMAGE_AREA_MAX_PX: u64 = 25_000_000;
/// The working memory of one decode, from the file's bytes (not counted) to its canvas. A file that
/// would need more is refused from its header. Most need under a fifth of this.
pub const IMAGE_DECODE_MAX_BYTES: u64 = 80 * 1024 * 1024;
/// The text of one report, as UTF-8.
pub const REPORT_MAX_BYTES: usize = 64 * 1024;
/// The sentences of one report.
pub const REPORT_MAX_SENTENCES: usize = 1_000;
/// The claims of one report.
pub const REPORT_MAX_CLAIMS: usize = 2_000;
/// One file of a model bundle.
pub const BUNDLE_FILE_MAX_BYTES: u64 = 256 * 1024 * 1024;
