//! The `analogon` binary.

fn main() -> std::process::ExitCode {
    analogon::run_command_line(std::env::args_os()).into()
}
