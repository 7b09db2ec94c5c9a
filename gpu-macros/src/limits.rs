//! The limits that keep the macro, and then rustc, within their stacks and recursion limits.

use proc_macro2::{Span, TokenStream, TokenTree};
use syn::{Expr, ExprIf, Item, visit::Visit};

use crate::syntax::span_of;

/// How deep expressions can nest.
pub const DEPTH: usize = 400;
/// How many times `else if` can follow an `if`, with all enclosing ones.
const ELSE_IFS: usize = 1000;
/// How deep closures can nest. Each one's type holds those inside it, which doubles rustc's work.
const CLOSURES: usize = 10;
/// The parameters of a function or a closure. They are a list, which rustc follows only 128 deep.
const PARAMETERS: usize = 100;

pub fn too_deep(span: Span) -> syn::Error {
    syn::Error::new(span, format!("expressions in a kernel can nest {DEPTH} deep; split this one with `let`"))
}

/// For before parsing, which recurses at each bracket.
pub fn check_tokens(tokens: TokenStream) -> syn::Result<()> {
    let mut open = vec![tokens.into_iter()];
    while let Some(innermost) = open.last_mut() {
        match innermost.next() {
            Some(TokenTree::Group(group)) if open.len() > DEPTH => return Err(too_deep(group.span_open())),
            Some(TokenTree::Group(group)) => open.push(group.stream().into_iter()),
            Some(_) => {}
            None => drop(open.pop()),
        }
    }
    Ok(())
}

/// For before anything else walks the item. A chain of operators has no brackets, but is as deep as it is long.
pub fn check_item(item: &Item) -> syn::Result<()> {
    let mut measure = Measure { depth: 0, else_ifs: 0, closures: 0, outcome: Ok(()) };
    measure.visit_item(item);
    measure.outcome
}

struct Measure {
    depth: usize,
    else_ifs: usize,
    closures: usize,
    outcome: syn::Result<()>,
}

impl Measure {
    fn parameters(&mut self, count: usize, span: Span) {
        if count > PARAMETERS {
            let why =
                format!("a function in a kernel can take {PARAMETERS} parameters; put some in a struct");
            self.outcome = Err(syn::Error::new(span, why));
        }
    }
}

impl Visit<'_> for Measure {
    fn visit_expr(&mut self, expr: &Expr) {
        if self.depth == DEPTH {
            self.outcome = Err(too_deep(span_of(expr)));
        } else if self.outcome.is_ok() {
            self.depth += 1;
            syn::visit::visit_expr(self, expr);
            self.depth -= 1;
        }
    }

    fn visit_expr_if(&mut self, branch: &ExprIf) {
        self.visit_expr(&branch.cond);
        self.visit_block(&branch.then_branch);
        match branch.else_branch.as_ref().map(|(_, otherwise)| &**otherwise) {
            Some(Expr::If(next)) if self.else_ifs == ELSE_IFS => {
                let why = format!("a kernel can chain {ELSE_IFS} `else if`s; use a `match`, or a table");
                self.outcome = Err(syn::Error::new(next.if_token.span, why));
            }
            Some(Expr::If(next)) => {
                self.else_ifs += 1;
                self.visit_expr_if(next);
                self.else_ifs -= 1;
            }
            Some(otherwise) => self.visit_expr(otherwise),
            None => {}
        }
    }

    fn visit_signature(&mut self, signature: &syn::Signature) {
        self.parameters(signature.inputs.len(), signature.ident.span());
    }

    fn visit_expr_closure(&mut self, closure: &syn::ExprClosure) {
        self.parameters(closure.inputs.len(), closure.or1_token.span);
        if self.closures == CLOSURES {
            let why =
                format!("closures in a kernel can nest {CLOSURES} deep; make one a `#[device]` function");
            self.outcome = Err(syn::Error::new(closure.or1_token.span, why));
        }
        self.closures += 1;
        self.visit_expr(&closure.body);
        self.closures -= 1;
    }
}

#[cfg(test)]
mod tests {
    /// Why a function is past a limit, if it is.
    fn refusal(parameters: usize, body: String) -> Option<String> {
        let text = format!("fn f({}) {{ {body} }}", "_: u8, ".repeat(parameters));
        crate::fragments::parse_item(text.parse().unwrap()).err().map(|error| error.to_string())
    }

    #[test]
    fn refuses_only_what_is_past_a_limit() {
        let work = || {
            assert_eq!(refusal(100, "a + ".repeat(399) + "a"), None);
            assert_eq!(refusal(0, "if a {} else ".repeat(1001) + "{}"), None);
            assert_eq!(refusal(0, "|| ".repeat(10) + "a"), None);
            assert!(refusal(0, "|| ".repeat(11) + "a").unwrap().contains("10 deep"));
            assert!(refusal(101, String::new()).unwrap().contains("100 parameters"));
            assert!(refusal(0, "if a {} else ".repeat(1002) + "{}").unwrap().contains("1000 `else if`s"));
            for body in [
                "a + ".repeat(400),
                "a + ".repeat(50_000),
                "a.f().".repeat(50_000),
                "(".repeat(500) + &")".repeat(500),
            ] {
                assert!(refusal(0, body + "a").unwrap().contains("400 deep"));
            }
        };
        // As much as rustc gives a macro.
        std::thread::Builder::new().stack_size(8 << 20).spawn(work).unwrap().join().unwrap();
    }
}
