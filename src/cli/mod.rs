//! Arguments in, exit code out.

pub mod tls_args;
