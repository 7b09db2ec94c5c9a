//! The IR fuzzer's command. Kernels run in forked processes, so that it outlives a crash or a hang.

#[cfg(unix)]
mod campaign;

fn main() -> std::process::ExitCode {
    #[cfg(unix)]
    return campaign::run(clap::Parser::parse());
    #[cfg(not(unix))]
    panic!("the IR fuzzer needs Unix");
}
