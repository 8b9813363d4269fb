//! Bulk data arrives intact, whatever the loss and the controller.

use thintcp_tests::Site;
use thintcp_tun::proto::cc::Algorithm;

use crate::*;

#[test]
fn a_hundred_megabytes_arrive_in_each_direction() {
    for loss in ["0%", "5%"] {
        let site = Site::lossy(&format!("--rtt 1ms --loss {loss}"));
        let _daemon = site.daemon(STEERED);
        let mut server = site.game("--listen 127.0.0.1:7000 --connections 1 --bulk 100MB");
        // The kernel's CUBIC would take many minutes to upload at this loss.
        let flags = format!("gen --json --connect {PUBLIC} --kernel-cc bbr --bulk 100MB");
        let client = report(&mut site.tool(&site.players, &flags));
        for end in [&client, &server.json()] {
            assert!(number(&end["bytes_received"]) >= 1e8, "{end}");
        }
        println!(
            "100 MB each way at {loss} loss: {:.1} s",
            number(&client["seconds"])
        );
    }
}

#[test]
fn every_controller_carries_a_download_to_linux() {
    let site = Site::lossy("--rtt 10ms --loss 1% --rate 100Mbit --queue 200");
    let _server = site.game("--listen 127.0.0.1:7000 --bulk 5MB");
    for name in Algorithm::NAMES {
        let mut daemon = site.daemon(&format!("{STEERED} --cc {name}"));
        let client =
            report(&mut site.tool(&site.players, &format!("gen --json --connect {PUBLIC}")));
        assert!(number(&client["bytes_received"]) >= 5e6, "{client}");
        daemon.stop();
        println!("{name:<10} {:5.1} Mbit/s", megabits(&client));
    }
}
