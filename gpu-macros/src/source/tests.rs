use std::path::Path;

use super::{inherents::Crate, lex};

/// Whether the source can be trusted to show all functions of a type, with this beside it.
fn is_sealed(items: &str) -> bool {
    let mut all = Crate::default();
    all.read_contents(lex(&format!("#[device] struct Own; {items}")).unwrap(), [Path::new(""); 2], "");
    all.is_sealed("Own")
}

#[test]
fn known_macros_leave_a_crate_sealed() {
    for items in [
        "impl Own { fn shown(&self) -> String { if !(true) { panic!() } format!(\"\") } }",
        "#[derive(Clone, Serialize)] struct Other; #[cfg(test)] mod tests { #[test] fn test() {} }",
        "macro_rules! twice { ($x:expr) => { 2 * $x }; } const FOUR: u8 = twice!(2);",
        "cfg_select! { _ => { impl Own { fn shown() {} } } }",
    ] {
        assert!(is_sealed(items), "{items}");
    }
}

#[test]
fn whatever_could_give_a_type_a_function_opens_it() {
    for items in [
        "foreign!();",
        "fn main() { let _ = foreign!(); }",
        "const _: () = include!(\"more.rs\");",
        "#[foreign] fn other() {}",
        "#[derive(Foreign)] struct Other;",
        "fn main() { assert!({ impl Own { fn hidden() {} } true }); }",
        "macro_rules! add { ($ty:ty) => { impl $ty { fn hidden() {} } }; } const _: () = add!(Own);",
        "type Same<T> = T; impl Same<Own> { fn hidden() {} }",
        "mod missing;",
    ] {
        assert!(!is_sealed(items), "{items}");
    }
}
