//! thintcp's tools: the demo, the simulator, traffic generation and analysis.

fn main() -> std::process::ExitCode {
    thintcp_cli::tools_main()
}
