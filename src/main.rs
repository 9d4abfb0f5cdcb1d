fn main() -> std::process::ExitCode {
    diptych::main()
}
