//! The daemon that relays players to a game server through thintcp.

fn main() -> std::process::ExitCode {
    thintcp_cli::daemon_main()
}
