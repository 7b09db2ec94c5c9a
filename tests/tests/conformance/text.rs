//! `char` and `str`.
