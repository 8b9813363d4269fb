//! A real game that runs without a screen.

use std::thread::sleep;
use std::time::{Duration, Instant};

use crate::{Process, Site};

const PROGRAM: &str = "/usr/games/openttd";

/// Starts a dedicated server on port 7000, and waits until it takes players.
pub fn server(site: &Site) -> Process {
    let settings = "[network]\nserver_name = test\nserver_game_type = local\n\
                    [game_creation]\nmap_x = 6\nmap_y = 6\n";
    let file = site.write("server/openttd.cfg", settings);
    let flags = format!("-D 0.0.0.0:7000 -c {file} -x -G 1 -d net=3");
    let server = Process::spawn(
        site.command(&site.server, PROGRAM, &flags)
            .env("HOME", site.path("")),
    );
    server.wait_for("Map generated");
    server
}

/// Starts a client that joins `address` as a spectator, and waits until it has dialled.
///
/// On a busy machine OpenTTD 13.0 at times never dials, so such a client is started again.
pub fn player(site: &Site, name: &str, address: &str) -> Process {
    let dialled = |seconds| {
        let (client, began) = (start_client(site, name, address), Instant::now());
        let its_own = format!("pid={},", client.id());
        while !site.players.run("ss -Htanp").contains(&its_own) {
            if began.elapsed() > Duration::from_secs(seconds) {
                return None;
            }
            sleep(Duration::from_millis(200));
        }
        Some(client)
    };
    let client = [4, 4, 8, 8, 16, 30].into_iter().find_map(dialled);
    client.expect("OpenTTD dials")
}

fn start_client(site: &Site, name: &str, address: &str) -> Process {
    let settings = format!("[network]\nclient_name = {name}\n[gui]\nrefresh_rate = 10\n");
    let file = site.write(&format!("{name}/openttd.cfg"), &settings);
    let flags = format!("-v sdl -b 8bpp-optimized -s null -m null -c {file} -x -n {address}#255");
    let mut command = site.command(&site.players, PROGRAM, &flags);
    Process::spawn(
        command
            .env("SDL_VIDEODRIVER", "dummy")
            .env("HOME", site.path("")),
    )
}
