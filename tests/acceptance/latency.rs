//! Live percentiles at 130 ms RTT and 5% loss each way.

use thintcp_tests::Site;

use crate::*;

#[test]
fn bundling_alone_reaches_its_percentiles_in_the_demo() {
    let site = Site::wired();
    let demos = ["bzflag", "tick20"].map(|profile| {
        let flags =
            format!("demo --json --redundancy rdb --players 50 --duration 20s --profile {profile}");
        (profile, site.tool(&site.server, &flags))
    });
    let results = demos.map(|(profile, mut demo)| {
        let runs = &report(&mut demo)["runs"];
        percentiles(&format!("{profile}, Linux"), &runs[0]);
        percentiles(&format!("{profile}, rdb"), &runs[1])
    });
    assert!(
        results
            .iter()
            .all(|&(p99, p999)| p99 <= 125.0 && p999 <= 190.0)
    );
}

#[test]
fn client_mode_protects_the_other_direction_too() {
    let site = Site::lossy("--rtt 130ms --loss 5%");
    let _near = site.daemon(STEERED);
    let _far = site
        .launch(&site.players, &format!("--client --backend {PUBLIC}"))
        .ready();
    let common = "--connections 30 --warm-up 5s";
    let mut server = site.game(&format!(
        "--listen 127.0.0.1:7000 {common} --profile tick20 --duration 25s"
    ));
    let flags = format!("gen --json --connect 127.0.0.1:7000 {common} --profile bzflag");
    let (down, _) = percentiles(
        "to the players",
        &report(&mut site.tool(&site.players, &flags)),
    );
    let (up, _) = percentiles("to the server", &report(&mut server));
    assert!(down <= 80.0 && up <= 80.0);
}
