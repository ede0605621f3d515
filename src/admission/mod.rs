//! From an AdmissionReview to a decision, and from that to the reply. No I/O: the server gathers
//! the world.

mod decide;
pub(crate) mod decision;
mod message;
mod patchable;
mod response;
mod review;
mod size;

pub use crate::compat::admission::*;
pub use decision::{Decision, Outcome};
pub use response::response;
pub use review::{BadReview, Operation, Review, Write};

pub(crate) use decide::{Admission, repairs_retries};
pub(crate) use decision::{CannotJudge, Pardon};
