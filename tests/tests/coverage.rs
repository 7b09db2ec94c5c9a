//! No method of a number is left out of the tests that compare it with Rust's on edge values.

#[track_caller]
fn assert_all_called(library: &str, tests: &[&str]) {
    let methods = library.lines().filter_map(|line| line.strip_prefix("    fn ")?.split(['(', '<']).next());
    let is_called =
        |name| tests.iter().any(|test| [".", "::"].iter().any(|by| test.contains(&format!("{by}{name}("))));
    let (called, missing): (Vec<_>, Vec<_>) = methods.partition(|&name| is_called(name));
    assert!(!called.is_empty() && missing.is_empty(), "no test calls {missing:?}");
}

#[test]
fn every_integer_method() {
    let tests = [
        include_str!("conformance/integers.rs"),
        include_str!("conformance/number_methods.rs"),
        include_str!("conformance/strict.rs"),
        include_str!("conformance/text.rs"),
    ];
    assert_all_called(include_str!("../../gpu-intrinsics/src/library/int.rs"), &tests);
    assert_all_called(include_str!("../../gpu-intrinsics/src/library/int_checked.rs"), &tests);
    assert_all_called(include_str!("../../gpu-intrinsics/src/library/int_sign.rs"), &tests);
    assert_all_called(include_str!("../../gpu-intrinsics/src/library/text/ascii.rs"), &tests);
}

#[test]
fn every_float_method() {
    let tests = [
        include_str!("conformance/floats.rs"),
        include_str!("conformance/number_methods.rs"),
        include_str!("conformance/transcendentals.rs"),
        include_str!("conformance/strict.rs"),
    ];
    assert_all_called(include_str!("../../gpu-intrinsics/src/library/float.rs"), &tests);
}
