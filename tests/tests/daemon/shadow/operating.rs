//! What an operator sees and sets.

use std::thread::sleep;

use thintcp_tests::{Process, parse_json, unpacked};

use super::*;
use crate::shipping::{as_the_service, shipped};
use crate::*;

fn start_game(site: &Site, players: u32) -> [Process; 2] {
    let server = site.game("--listen 0.0.0.0:7000 --profile tick20 --duration 100s");
    let flags = format!("gen --connect {PUBLIC} --connections {players}");
    [server, site.tool(&site.players, &flags)]
}

fn count(group: &Value, key: &str) -> u64 {
    group[key].as_u64().unwrap()
}

#[test]
#[ignore = "needs root"]
fn an_observer_sends_nothing_and_a_reload_starts_the_copies() {
    let site = Site::lossy("--rtt 130ms --loss 5%");
    let config = |more| site.write("a.toml", &format!("shadow = 'wan0'\nports = 7000\n{more}"));
    let mut daemon = site.daemon(&format!("--config {}", config("observe = true")));
    let _game = start_game(&site, 10);
    eventually("some are late", || {
        count(&figures(&site)["unprotected"], "would_have_saved") > 20
    });
    assert_eq!(figures(&site)["redundant_bytes"], 0);
    let table = site.tool(&site.server, "status").succeed();
    assert_says(
        &table,
        &[
            "watching wan0",
            "7000 (observe)",
            "would have saved",
            "UNPROTECTED",
        ],
    );

    config("[[listener]]\nports = '6000-7000'");
    daemon.signal("SIGHUP");
    daemon.wait_for("reload refused");
    config("[[listener]]\nports = '7100-7199'\ntcp.copies = 2");
    daemon.signal("SIGHUP");
    wait_for_copies(&site);
    let pair = site.join("10.77.0.1:7150", &site.listen("0.0.0.0:7150"));
    eventually("the new range is watched", || {
        pair.talk();
        let ranges = site.status()[0]["ports"].take();
        ranges[1]["ports"] == "7100-7199" && ranges[1]["redundant_bytes"] != 0
    });
    daemon.stop();
    assert_says(
        &daemon.stderr(),
        &["late messages so far", "would_have_saved="],
    );
}

#[test]
#[ignore = "needs root"]
fn every_query_of_the_dashboard_has_an_answer_and_the_control_group_is_later() {
    let site = Site::lossy("--rtt 130ms --loss 5%");
    let _daemon = site.daemon(&format!(
        "--shadow wan0 --ports 7000 --control 50% {WATCHED}"
    ));
    let _game = start_game(&site, 30);
    let scraping = "global: { scrape_interval: 200ms }\n\
                    scrape_configs: [{ job_name: a, static_configs: [{ targets: ['127.0.0.1:9178'] }] }]";
    let flags = format!(
        "--config.file={} --storage.tsdb.path={} --web.listen-address=127.0.0.1:9090",
        site.write("prometheus.yml", scraping),
        site.path("tsdb").display()
    );
    let _prometheus = site.server.spawn(unpacked("usr/bin/prometheus"), &flags);
    site.server.wait_for_port(9090);
    let ask = |query: &str| -> Vec<Value> {
        let query = query.replace("$__rate_interval", "1m");
        let query = query.replace("$instance", ".*").replace("$ports", ".*");
        let mut curl = site.server.command("curl");
        curl.args([
            "-sS",
            "--noproxy",
            "*",
            "127.0.0.1:9090/api/v1/query",
            "--data-urlencode",
        ]);
        let answer = Process::spawn(curl.arg(format!("query={query}"))).succeed();
        let answer: Value = serde_json::from_str(&answer).unwrap_or_default();
        answer["data"]["result"]
            .as_array()
            .cloned()
            .unwrap_or_default()
    };

    let dashboard = parse_json(&shipped("grafana-dashboard.json"));
    let panels = dashboard["panels"].as_array().unwrap().iter();
    let targets = panels.flat_map(|panel| panel["targets"].as_array().unwrap());
    let queries: Vec<_> = targets
        .map(|target| target["expr"].as_str().unwrap())
        .collect();
    for query in &queries {
        eventually(query, || !ask(query).is_empty());
    }
    for variable in &dashboard["templating"]["list"].as_array().unwrap()[1..] {
        let query = variable["query"].as_str().unwrap();
        let (metric, label) = query["label_values(".len()..query.len() - 1]
            .split_once(", ")
            .unwrap();
        assert!(ask(metric)[0]["metric"][label].is_string(), "{query}");
    }
    eventually("the control group is later", || {
        sleep(Duration::from_millis(200));
        let groups = ask(queries[0]);
        let late = |name: &str| -> Option<f64> {
            let group = groups
                .iter()
                .find(|group| group["metric"]["group"] == name)?;
            group["value"][1].as_str()?.parse().ok()
        };
        (late("protected").zip(late("unprotected"))).is_some_and(|(on, off)| off > 3.0 * on + 30.0)
    });
    let promtool = unpacked("usr/bin/promtool");
    site.server.run(&format!(
        "{CURL} 127.0.0.1:9178/metrics | {} check metrics",
        promtool.display()
    ));
    assert_eq!(get(&site, "health"), "ok\n200");
    site.server
        .run("ip link set wan0 down; ip link set wan0 name gone0");
    eventually("it is unhealthy", || get(&site, "health").ends_with("503"));
}

#[test]
#[ignore = "needs root"]
fn the_service_needs_only_its_one_capability_and_its_config_passes_however_it_is_saved() {
    let site = Site::wired();
    let pair = site.join(PUBLIC, &site.listen("0.0.0.0:7000"));
    assert!(shipped("thintcp-shadow.service").contains("\nCapabilityBoundingSet=CAP_NET_RAW\n"));
    let _daemon = as_the_service(&site, "thintcp-shadow.service", SHADOW).ready();
    lose_originals(&site, &site.players);
    deliver(&pair, 100);

    let check = |text: &str| {
        let file = site.write("a.toml", &text.replace("eth0", "wan0"));
        site.launch(&site.server, &format!("--check --config {file}"))
            .succeed()
    };
    let example = shipped("thintcp-shadow.toml");
    assert_says(&check(&example), &["shadow   7000 on wan0, adaptive"]);
    assert_eq!(
        check(&format!("\u{feff}{}", example.replace('\n', " \r\n\r\n"))),
        check(&example)
    );
    assert_says(
        &check(&with_every_line_enabled(&example)),
        &["7100-7199 on wan0"],
    );
}

#[test]
#[ignore = "needs root"]
fn what_cannot_work_is_refused_with_a_remedy() {
    let site = Site::wired();
    for (flags, words) in [
        (
            "--shadow eht0 --ports 7000",
            ["no interface \"eht0\"", "such as wan0"],
        ),
        ("--shadow lo --ports 7000", ["loopback", "such as wan0"]),
        (
            "--shadow wan0 --ports 7000 --steer --backend 127.0.0.1:7000",
            ["both steered", "choose one"],
        ),
    ] {
        assert_says(&site.launch(&site.server, flags).fail(), &words);
    }
    let unprivileged = thintcp_tests::User::new();
    let said = unprivileged
        .spawn(&site.server, "thintcp-tun", SHADOW)
        .fail();
    assert_says(&said, &["CAP_NET_RAW", "setcap"]);
}

#[test]
#[ignore = "needs root"]
fn a_relay_takes_a_range_of_ports_beside_a_shadow() {
    let site = Site::wired();
    let [game, other] = [8103, 7000].map(|port| site.listen(&format!("0.0.0.0:{port}")));
    let relay = "--steer --listen 9100-9199 --backend 127.0.0.1:8100-8199";
    let _daemon = site.daemon(&format!("{relay} --shadow wan0 --ports 7000 {WATCHED}"));
    let pairs = [
        site.join("10.77.0.1:9103", &game),
        site.join(PUBLIC, &other),
    ];
    assert_eq!(pairs.each_ref().map(Pair::seen_as), [LOOPBACK, PLAYER]);
    let has =
        |sample: &str| get(&site, "metrics").contains(&format!("thintcp_listener_{sample}\n"));
    eventually("both are counted", || {
        has("connections{ports=\"9100-9199\",mode=\"relay\"} 1")
            && has("connections{ports=\"7000\",mode=\"shadow\"} 1")
    });
    drop(pairs);
    eventually("it has closed", || {
        has("connections{ports=\"9100-9199\",mode=\"relay\"} 0")
    });
    assert!(has(
        "sent_bytes_total{ports=\"9100-9199\",mode=\"relay\"} 5"
    ));
}
