"""Rust: libtest, rstest, test-case and insta, run by Cargo or nextest."""
