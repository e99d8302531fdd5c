fn main() -> std::process::ExitCode {
    overread::cli::main()
}
