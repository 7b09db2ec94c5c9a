//! `Result`.
