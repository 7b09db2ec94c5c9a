//! Mistakes are compile errors at the user's own token. `TRYBUILD=overwrite` records new wording.

use std::fs;

#[test]
fn compile_errors() {
    trybuild::TestCases::new().compile_fail("tests/ui/*.rs");

    let mut faults = Vec::new();
    for entry in fs::read_dir("tests/ui").unwrap() {
        let path = entry.unwrap().path();
        if path.extension().is_some_and(|extension| extension == "stderr") {
            let case = path.file_stem().unwrap().to_str().unwrap();
            let errors = fs::read_to_string(&path).unwrap();
            faults.extend(fault(case, &errors).map(|fault| format!("{case}: {fault}")));
        }
    }
    assert!(faults.is_empty(), "{faults:#?}");
}

fn fault(case: &str, errors: &str) -> Option<&'static str> {
    let first = errors.split("\n\n").next().unwrap();
    let (message, rest) = first.split_once("--> ").unwrap();
    let Some(position) = rest.strip_prefix(&format!("tests/ui/{case}.rs:")) else {
        return Some("the first error is in another file");
    };
    let line: usize = position.split(':').next().unwrap().parse().unwrap();
    let source = fs::read_to_string(format!("tests/ui/{case}.rs")).unwrap();
    let is_from_macro =
        |line: &str| ["#[kernel]", "#[device]", "#[derive("].iter().any(|it| line.contains(it));
    let names_twin =
        |line: &str| line.starts_with("error") && (line.contains("__") || line.contains("in_kernel"));

    if is_from_macro(source.lines().nth(line - 1).unwrap()) && !message.contains("goes on a") {
        Some("the first error is at the attribute")
    } else if errors.lines().any(names_twin) {
        Some("an error's message shows a generated name")
    } else if first.replace("<__Kernel as", "").contains("__") {
        Some("the first error shows a generated name")
    } else if errors.split_whitespace().any(|word| word.starts_with('/') && word.ends_with(".rs")) {
        Some("an error shows an absolute path")
    } else {
        None
    }
}
