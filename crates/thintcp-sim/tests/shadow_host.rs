//! Shadow mode beside a host that behaves as Linux does.

mod support;

use support::{late, one_run};

/// The host's own timeout would end each of these outages up to as long again after the path's return.
#[test]
fn a_stream_resumes_within_a_second_of_an_outage() {
    for seconds in [3, 6, 12, 25] {
        let run = one_run(&format!(
            "duration = '70s'\nshadow = true\nflow = [{{ profile = 'tick20', count = 5 }}]
            path = {{ rtt = '130ms', outages = ['15s..{}s'] }}",
            15 + seconds
        ));
        let frozen_after = run.all.get("latency_ms.max").unwrap() - 1000.0 * f64::from(seconds);
        assert!(frozen_after < 1200.0, "{seconds} s: {frozen_after} ms");
    }
}

/// Ten ticks fill its first window, where an endpoint's holds a hundred.
#[test]
fn the_host_counts_its_window_in_packets() {
    let [endpoint, host] = [false, true].map(|shadow| {
        late(&one_run(&format!(
            "duration = '5s'\nshadow = {shadow}\ntcp.redundancy = 'off'
            path.rtt = '800ms'\nflow = [{{ profile = 'tick20' }}]"
        )))
    });
    assert!(endpoint == 0.0 && host > 20.0, "{host} for {endpoint}");
}
