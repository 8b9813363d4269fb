//! The simulator against the live demo.

use thintcp_tests::Site;

use crate::*;

#[test]
fn simulated_p99_is_within_15_percent_of_live() {
    let site = Site::wired();
    // Sparse streams need more players for as many messages.
    let profiles = [
        ("bzflag", 20),
        ("skype", 25),
        ("tick20", 40),
        ("wow", 200),
        ("anarchy", 400),
    ];
    let mut errors = Vec::new();
    for (profile, players) in profiles {
        let flags = format!(
            "--json --profile {profile} --players {players} --rtt 130ms --loss 5% \
             --redundancy off,rdb --warm-up 5s --duration 30s"
        );
        let [live, simulated] = ["demo", "sim"]
            .map(|tool| report(&mut site.tool(&site.server, &format!("{tool} {flags}"))));
        assert_eq!(live["live"], true);
        for (index, mode) in ["off", "rdb"].into_iter().enumerate() {
            // The demo's first run is the kernel's.
            let runs = [&live["runs"][index + 1], &simulated["runs"][index]];
            let [live, simulated] = runs.map(|run| number(&run["latency_ms"]["p99"]));
            errors.push(compare(
                &format!("{profile}, {mode}: simulated and live p99"),
                simulated,
                live,
            ));
        }
    }
    assert!(errors.iter().all(|&error| error <= 0.15));
}
