//! The words that every stage shares.

mod calibration;
mod claim;
mod context;
mod correction;
mod evidence;
mod finding;
mod rect;
mod region;

pub use calibration::*;
pub use claim::*;
pub use context::*;
pub use correction::*;
pub use evidence::*;
pub use finding::*;
pub use rect::*;
pub use region::*;
