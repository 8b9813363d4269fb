//! CETEN on a link that corrupts packets, with the error rate from each of its sources.

use thintcp_tests::Site;

use crate::*;

/// A download's speed in Mbit/s. The far end runs client mode if it has flags.
fn speed(near: &str, far: Option<&str>) -> f64 {
    let site = Site::lossy("--rtt 40ms --rate 20Mbit --queue 70 --corruption 2% --ceten");
    let _server = site.game("--listen 127.0.0.1:7000 --bulk 4MB");
    let _near = site.daemon(&format!("{STEERED} {near}"));
    let client = |flags| format!("--client --backend {PUBLIC} {flags}");
    let far = far.map(|flags| site.launch(&site.players, &client(flags)).ready());
    let address = far.as_ref().map_or(PUBLIC, |_| "127.0.0.1:7000");
    let flags = format!("gen --json --connect {address}");
    let speed = megabits(&report(&mut site.tool(&site.players, &flags)));
    println!("{near:<36}{speed:5.1} Mbit/s");
    speed
}

#[test]
fn ceten_outruns_reno_once_it_knows_the_error_rate() {
    let reno = speed("--cc reno", None);
    for name in ["ceten-a", "ceten-c"] {
        let blind = speed(&format!("--cc {name}"), None);
        let told = speed(&format!("--cc {name} --error-rate 2%"), None);
        let signalled = speed(
            &format!("--cc {name} --ceten-signalling"),
            Some("--ceten-signalling"),
        );
        assert!((0.7..1.4).contains(&(blind / reno)));
        assert!(told.min(signalled) > 1.4 * reno);
    }
}
