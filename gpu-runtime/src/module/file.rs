//! From a file to the source that a driver's compiler is given.

use std::path::Path;

/// The contents of a source file in `folder`, or why it has none.
pub(super) fn source(bytes: &[u8], folder: &Path) -> Result<String, &'static str> {
    if bytes.contains(&0) {
        return Err("it holds NUL bytes, as UTF-16 does; save it as UTF-8");
    }
    // C needs no encoding. An octal escape is the same byte in a literal, and harmless in a comment.
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes).utf8_chunks() {
        text += chunk.valid();
        text.extend(chunk.invalid().iter().map(|byte| format!("\\{byte:o}")));
    }
    // NVRTC does not end a line at a lone carriage return.
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    Ok(text.lines().map(|line| anchor_include(line, folder).unwrap_or_else(|| line.into()) + "\n").collect())
}

/// Gives the whole path in an `#include` of a file in `folder`.
///
/// An OpenCL compiler does not know where its source came from. `-I` would not do: PoCL cuts that option at a
/// space, and prefers a header in the working directory.
fn anchor_include(line: &str, folder: &Path) -> Option<String> {
    let directive = line.trim_start().strip_prefix('#')?.trim_start().strip_prefix("include")?;
    let (name, rest) = directive.trim_start().strip_prefix('"')?.split_once('"')?;
    let header = std::path::absolute(folder.join(name)).ok().filter(|header| header.is_file())?;
    // A header's name has no escapes.
    let path = header.to_str().filter(|path| !path.contains(['"', '\n', '\r']))?;
    Some(format!("#include \"{path}\"{rest}"))
}
