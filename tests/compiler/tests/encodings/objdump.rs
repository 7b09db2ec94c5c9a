//! The independent disassembler.

use std::{io::Write, process::Command};

use gpu_compiler::back::cpu::Isa;

pub struct Objdump {
    program: &'static str,
    machine: &'static [&'static str],
}

impl Objdump {
    /// Records the test as skipped if there is none.
    pub fn find(isa: Isa) -> Option<Self> {
        let (program, machine): (_, &[_]) = match isa {
            Isa::Neon => ("aarch64-linux-gnu-objdump", &["-m", "aarch64"]),
            _ => ("x86_64-linux-gnu-objdump", &["-m", "i386:x86-64", "-M", "intel"]),
        };
        let found = Command::new(program).arg("--version").output();
        let found = found.map(|_| program).map_err(|error| format!("{program}: {error}"));
        crate::record::is_present("objdump", found).then_some(Self { program, machine })
    }

    /// The instructions of each piece of the code, from `start` or the end of the one before up to its own end.
    pub fn disassemble(&self, code: &[u8], start: usize, ends: &[usize]) -> Vec<Vec<String>> {
        let mut file = tempfile::NamedTempFile::new().unwrap();
        file.write_all(code).unwrap();
        let mut command = Command::new(self.program);
        command.args(["-D", "-z", "-b", "binary", "--no-show-raw-insn"]).args(self.machine);
        let output = command.arg(format!("--start-address={start}")).arg(file.path()).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));

        let text = String::from_utf8(output.stdout).unwrap().to_ascii_lowercase();
        let mut lines = (text.lines().filter_map(|line| line.split_once(":\t")))
            .map(|(address, line)| (usize::from_str_radix(address.trim(), 16).unwrap(), line))
            .peekable();
        let piece = |&end: &usize| {
            let own = Vec::from_iter(std::iter::from_fn(|| lines.next_if(|&(address, _)| address < end)));
            assert!(lines.peek().is_none_or(|&(next, _)| next == end), "{own:?} runs into what follows");
            let addresses = Vec::from_iter(own.iter().map(|&(address, _)| address).chain([end]));
            own.iter().map(|(_, line)| tidy(line, &addresses)).collect()
        };
        ends.iter().map(piece).collect()
    }
}

/// Drops comments and prefixes that change nothing, and spells an address in the code by what is there.
fn tidy(line: &str, addresses: &[usize]) -> String {
    let (line, comment) = line.split_once("//").or(line.split_once("# ")).unwrap_or((line, ""));
    let line =
        Vec::from_iter(line.split_whitespace().filter(|&word| !matches!(word, "{evex}" | "rex"))).join(" ");
    if let Some((before, after)) = line.split_once("[rip") {
        return format!("{before}[code+{comment}]{}", after.split_once(']').unwrap().1);
    }
    let target = line.rsplit_once(" 0x").and_then(|(rest, target)| {
        let target = usize::from_str_radix(target, 16).ok()?;
        Some(format!("{rest} @{}", addresses.iter().position(|&address| address == target)?))
    });
    target.unwrap_or(line)
}
