//! From an AdmissionReview to a decision, and from that to the reply. No I/O: the server gathers
//! the facts.

mod decision;
mod facts;
mod message;
mod mutate;
mod patchable;
mod response;
mod review;
mod size;
mod users;
mod validate;

pub use decision::{Decision, Outcome, Waved};
pub use facts::{Facts, RetryObjects, User, Users};
pub use mutate::{denial_of_retry, may_repair, mutate};
pub use response::response;
pub use review::{BadReview, Operation, Review, Write};
pub use validate::validate;
