//! Keeps the manual's excerpts of a twin true.

use crate::{item, options::Role};

/// Code as the manual shows it: without the prefixes and the numbers of generated names.
fn plain(code: &str) -> String {
    let code: String =
        code.chars().filter(|letter| !letter.is_whitespace() && !letter.is_ascii_digit()).collect();
    code.replace("__gpu::", "").replace("__gpu_", "")
}

#[test]
fn the_architecture_page_shows_the_real_twin() {
    let page = std::fs::read_to_string("../docs/architecture.md").unwrap();
    let blocks = |language| page.split("```").filter_map(move |block: &str| block.strip_prefix(language));
    let function = blocks("rs\n#[kernel]").next().unwrap().parse().unwrap();
    let twin = plain(&item::expand(Role::Kernel, Default::default(), function).to_string());
    assert!(blocks("twin\n").count() > 0);
    for excerpt in blocks("twin\n") {
        let rest = plain(excerpt).split('…').try_fold(&twin[..], |rest, part| Some(rest.split_once(part)?.1));
        assert!(rest.is_some(), "{excerpt}is not in {twin}");
    }
}
