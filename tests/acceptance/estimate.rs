//! LEAST against the link's true count of drops, with Linux as the receiver.

use thintcp_tests::Site;

use crate::*;

/// The estimate's relative error, over all connections.
///
/// LEAST leaves timed repeats out, so their share of the drops is left out of the truth.
fn error(label: &str, link: &str, daemon: &str, server: &str, client: &str) -> f64 {
    let mut site = Site::lossy(link);
    let mut daemon = site.daemon(&format!(
        "{STEERED} --metrics {METRICS} --log-format json {daemon}"
    ));
    let _server = site.game(&format!("--listen 127.0.0.1:7000 {server}"));
    site.tool(&site.players, &format!("gen --connect {PUBLIC} {client}"))
        .finish();
    let repeats = metric(&site, "repeats_total") / metric(&site, "sent_data_packets_total");
    daemon.signal("SIGTERM");
    daemon.finish();

    let log = daemon.stderr();
    let lines = log
        .lines()
        .map(|line| serde_json::from_str::<Value>(line).unwrap());
    let estimated: f64 = lines.filter_map(|line| line["lost"].as_f64()).sum();
    let dropped = number(&site.link.take().unwrap().stop()["left_to_right"]["data_dropped"]);
    let dropped = (dropped * (1.0 - repeats)).round();
    let error = estimated / dropped - 1.0;
    println!(
        "{label}: estimated {estimated} of {dropped} drops, {:+.1}%",
        100.0 * error
    );
    error
}

#[test]
fn least_is_within_five_percent_on_bulk_flows() {
    let errors = ["1%", "5%"].map(|loss| {
        let link = format!("--rtt 10ms --loss {loss} --data-only");
        error(
            &format!("bulk, {loss}"),
            &link,
            "",
            "--bulk 5MB",
            "--connections 8",
        )
    });
    assert!(errors.iter().all(|error| error.abs() <= 0.05));
}

/// Delayed ACKs hide some repairs, so this only holds the estimate to the right size.
#[test]
fn least_sees_the_losses_that_copies_repair() {
    let mut errors = Vec::new();
    for mode in ["rdb", "adaptive"] {
        for (client, input) in [("silent", ""), ("sending", "--size 20B --gap 50ms")] {
            errors.push(error(
                &format!("bzflag, 5%, {mode}, {client} client"),
                "--rtt 130ms --loss 5%",
                &format!("--redundancy {mode}"),
                "--profile bzflag --duration 15s",
                &format!("--connections 30 {input}"),
            ));
        }
    }
    assert!(errors.iter().all(|error| error.abs() <= 0.5));
}
