fn main() -> std::process::ExitCode {
    felucca::main()
}
