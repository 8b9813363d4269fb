//! From flags and files to a plan, on a host that is made up.

use clap::Parser;
use thintcp_core::Redundancy;
use thintcp_settings::Source;

use crate::host::Reach;
use crate::*;

#[derive(Parser)]
#[command(args_override_self = true)]
struct Flags {
    #[command(flatten)]
    listener: Listener,
    #[command(flatten)]
    settings: Settings,
}

fn host(addresses: &[(&str, &str)]) -> Survey {
    let mut survey = Survey {
        has_ipv6: true,
        ..Survey::default()
    };
    for (interface, network) in [("eth0", "192.0.2.1/24")].iter().chain(addresses) {
        let (interface, network) = ((*interface).to_owned(), network.parse().unwrap());
        survey.interfaces.insert(interface.clone(), true);
        survey.addresses.push(Reach { network, interface });
    }
    survey
}

fn plan_on(survey: &Survey, flags: &str, file: &str) -> Result<(Site, Plan)> {
    let words = ["thintcp-tun"].into_iter().chain(flags.split_whitespace());
    let Flags { listener, settings } = Flags::parse_from(words);
    let sources = Sources {
        file: None,
        listener,
        settings,
    };
    let source = (!file.is_empty()).then(|| Source::new("a.toml", file));
    let config = Config::merge(source.as_ref(), &sources)?;
    let site = Site::choose(&config, survey)?;
    Plan::new(&config, &site, survey).map(|plan| (site, plan))
}

fn plan(flags: &str, file: &str) -> Plan {
    plan_on(&host(&[]), flags, file).unwrap().1
}

fn listeners(plan: &Plan) -> Vec<String> {
    plan.routes
        .iter()
        .map(|route| route.listen.to_string())
        .collect()
}

#[test]
fn a_backend_is_a_whole_command_line() {
    let plan = plan("--steer --backend 127.0.0.1:7000", "");
    assert_eq!(listeners(&plan), ["10.78.0.2:7000", "[fd78::2]:7000"]);
    assert_eq!(plan.steered_ports(), [7000]);
    assert_eq!(plan.routes[0].tcp.redundancy, Redundancy::Adaptive);
    assert!(plan.routes[0].tcp.keepalive.is_some());
    assert!(plan.endpoint.max_connections >= 10_000);
}

#[test]
fn a_carrier_needs_no_device_unless_another_mode_does() {
    let file = "carrier = 7001\n[[listener]]\nbackend = '127.0.0.1:7000'\nlisten = [7000, 7002]";
    let (site, alone) = plan_on(&host(&[]), "", file).unwrap();
    assert_eq!(site.medium, site::Medium::None);
    assert_eq!(listeners(&alone), ["[::]:7000", "[::]:7002"]);
    assert!(!alone.changes_host());

    let beside = plan(
        "--steer --carrier 192.0.2.1:7001 --backend 127.0.0.1:7000",
        "",
    );
    let expected = ["192.0.2.1:7000", "10.78.0.2:7000", "[fd78::2]:7000"];
    assert_eq!(listeners(&beside), expected);
    assert_eq!(beside.steered().count(), 2);
}

#[test]
fn a_second_daemon_picks_another_device_and_subnet() {
    let survey = host(&[("thin0", "10.78.0.1/24"), ("thin0", "fd78::1/64")]);
    let (site, plan) = plan_on(&survey, "--steer --backend 127.0.0.1:7000", "").unwrap();
    assert_eq!(site.device, "thin1");
    assert_eq!(listeners(&plan), ["10.78.1.2:7000", "[fd78:0:0:1::2]:7000"]);
}

#[test]
fn a_host_inside_a_large_private_network_gets_a_subnet_outside_it() {
    let (site, _) = plan_on(&host(&[("lan", "10.1.2.3/8")]), "--backend 127.0.0.1:1", "").unwrap();
    assert_eq!(site.networks[0].to_string(), "172.30.0.1/24");
}

#[test]
fn a_listen_address_implies_its_subnet() {
    let (site, plan) = plan_on(&host(&[]), "--listen 10.9.8.1:80 --backend [::1]:7", "").unwrap();
    assert_eq!(format!("{:?}", site.networks), "[10.9.8.2/24]");
    assert_eq!(listeners(&plan), ["10.9.8.1:80"]);
}

#[test]
fn only_the_backends_family_is_steered_transparently() {
    let plan = plan("--steer --transparent --backend 0.0.0.0:7000", "");
    assert_eq!(listeners(&plan), ["10.78.0.2:7000"]);
    assert_eq!(plan.routes[0].backends, [([127, 0, 0, 1], 7000).into()]);
}

#[test]
fn flags_override_a_listener_which_overrides_the_file() {
    let file = "[tcp]\ncc = 'reno'\nredundancy = 'rdb'\nnagle = true\n\
                [[listener]]\nbackend = '127.0.0.1:1'\ntcp = { cc = 'bbr', redundancy = 'off' }";
    let plan = plan("--copies 2 --backend 127.0.0.1:2", file);
    let (route, tcp) = (&plan.routes[0], &plan.routes[0].tcp);
    assert_eq!(route.backends[0].port(), 2);
    assert_eq!(
        (tcp.congestion.name(), tcp.redundancy, tcp.nagle),
        ("bbr", Redundancy::Fixed(2), true)
    );
}

#[test]
fn the_subnet_is_not_the_backends() {
    let (site, _) = plan_on(&host(&[]), "--client --backend 10.78.0.9:1", "").unwrap();
    assert_eq!(site.networks[0].to_string(), "10.78.1.1/24");
}

#[test]
fn the_controller_is_the_hosts_unless_one_is_named_or_thintcp_lacks_it() {
    for (hosts, flags, expected) in [
        ("bbr", "", "bbr"),
        ("bbr", "--cc reno", "reno"),
        ("dctcp", "", "cubic"),
    ] {
        let mut survey = host(&[]);
        survey.congestion = Some(hosts.to_owned());
        let (_, plan) = plan_on(&survey, &format!("--backend 127.0.0.1:1 {flags}"), "").unwrap();
        assert_eq!(plan.routes[0].tcp.congestion.name(), expected);
    }
}

#[test]
fn the_backlog_follows_the_connection_limit_unless_it_is_set() {
    for (flags, expected) in [
        ("", 16_384),
        ("--max-connections 50000", 50_000),
        ("--backlog 7", 7),
    ] {
        let plan = plan(&format!("--backend 127.0.0.1:1 {flags}"), "");
        assert_eq!(plan.routes[0].backlog, expected);
    }
}

#[test]
fn probes_come_before_a_nat_forgets_and_still_add_up_to_the_timeout() {
    for (dead, idle) in [(120, 60), (3600, 150)] {
        let plan = plan(
            &format!("--backend 127.0.0.1:1 --dead-peer-timeout {dead}s"),
            "",
        );
        let probes = plan.routes[0].tcp.keepalive.unwrap();
        let total = probes.idle + probes.interval * probes.probes;
        assert_eq!((probes.idle.as_secs(), total.as_secs()), (idle, dead));
    }
}

#[test]
fn mistakes_are_named_with_their_line() {
    let listener = |rest: &str| format!("[[listener]]\nbackend = '127.0.0.1:1'\n{rest}\n");
    for (flags, file, expected) in [
        ("", String::new(), "there is no backend"),
        (
            "",
            listener("listen = [1, 'x']"),
            "a.toml, line 3: cannot listen on \"x\"",
        ),
        (
            "",
            listener("").repeat(2),
            "a.toml, line 4: port 1 has two listeners",
        ),
        (
            "",
            listener("listen = '192.0.2.1:1'"),
            "that address is the host's",
        ),
        (
            "",
            listener("client = true"),
            "line 1: client mode cannot dial a loopback",
        ),
        (
            "--host-addr 10.0.0.1/24",
            listener("listen = '10.0.1.2:1'"),
            "in no subnet",
        ),
        ("--host-addr 10.0.0.1", listener(""), "no address left"),
        (
            "--raw eth0 --steer",
            listener(""),
            "--steer cannot go with --raw",
        ),
        (
            "--raw eth0",
            listener(""),
            "give --listen an unused address",
        ),
        ("--steer-share 5%", listener(""), "need --steer"),
        ("--steer-address 192.0.2.1", listener(""), "needs --steer"),
        ("--backlog 0", listener(""), "backlog cannot be 0"),
        (
            "--host-addr 10.78.0.1/24 --backend 10.78.0.2:1",
            String::new(),
            "thintcp itself",
        ),
        (
            "--host-addr 10.78.0.1/24 --client --backend 10.78.0.9:1",
            String::new(),
            "lies in the subnet",
        ),
    ] {
        let error = plan_on(&host(&[]), flags, &file).unwrap_err().to_string();
        assert!(error.contains(expected), "{error}");
    }
}

fn watched(plan: &Plan) -> Vec<String> {
    let watches = plan.shadow.iter().flat_map(|shadow| &shadow.watches);
    let describe = |watch: &thintcp_relay::shadow::Watch| {
        format!(
            "{:?} {} {}",
            watch.ports, watch.config.redundancy, watch.unprotected
        )
    };
    watches.map(describe).collect()
}

#[test]
fn ports_to_shadow_may_be_written_in_any_usual_way() {
    let expected = ["7000..=7000 adaptive 0", "7100..=7199 adaptive 0"];
    let by_flags = plan("--shadow eth0 --ports 7000,7100-7199", "");
    assert_eq!(watched(&by_flags), expected);
    assert!(by_flags.routes.is_empty() && !by_flags.changes_host());
    for ports in [
        "'7000,7100-7199'",
        "' 7000 , 7100 - 7199 '",
        "[7000, '7100-7199']",
    ] {
        assert_eq!(
            watched(&plan("", &format!("shadow = 'eth0'\nports = {ports}"))),
            expected
        );
    }
}

#[test]
fn a_range_may_have_its_own_settings_and_flags_override_the_file() {
    let file = "shadow = ['eth0']\nports = 22\ncontrol = '10%'\ntcp.copies = 2
                [[listener]]\nports = '7100-7199'\ntcp.redundancy = 'rdb'";
    assert_eq!(
        watched(&plan("", file)),
        ["22..=22 copies:2 0.1", "7100..=7199 rdb 0.1"]
    );
    assert_eq!(
        watched(&plan("--ports 80 --observe", file)),
        ["80..=80 copies:2 1"]
    );
}

#[test]
fn a_range_of_listeners_is_paired_with_its_backends() {
    let pairs = |flags| -> Vec<_> {
        let routes = plan(flags, "")
            .routes
            .into_iter()
            .filter(|route| route.listen.is_ipv4());
        routes
            .map(|route| (route.listen.port(), route.backends[0].port()))
            .collect()
    };
    assert_eq!(pairs("--backend 127.0.0.1:70-71"), [(70, 70), (71, 71)]);
    assert_eq!(
        pairs("--backend [::1]:70-71 --listen 10.78.0.2:80-81"),
        [(80, 70), (81, 71)]
    );
    assert_eq!(
        pairs("--backend 127.0.0.1:70 --listen 80-81,90"),
        [(80, 70), (81, 70), (90, 70)]
    );
}

#[test]
fn wrong_ports_and_modes_are_named() {
    let many: Vec<_> = (1..300).map(|port| port.to_string()).collect();
    for (file, words) in [
        ("shadow = 'eth0'", "--shadow needs --ports"),
        ("ports = 7000", "--ports needs --shadow"),
        (
            "observe = true\n[[listener]]\nbackend = '127.0.0.1:1'",
            "--observe needs --shadow",
        ),
        ("shadow = 'eth0'\nports = '9-3'", "write 3-9"),
        ("shadow = 'eth0'\nports = '7100:7199'", "7100-7199"),
        ("shadow = 'eth0'\nports = 0", "from 1 to 65535"),
        (
            "shadow = 'eth0'\nports = '1-9,9'",
            "port 9 is watched twice",
        ),
        (
            &format!("shadow = 'eth0'\nports = [{}]", many.join(",")),
            "more than 256 ranges",
        ),
        (
            "shadow = 'eth0'\nports = 1\nthreads = 2",
            "--threads cannot go with --shadow",
        ),
        (
            "[[listener]]\nbackend = '127.0.0.1:1-2000'",
            "more than 1024 ports",
        ),
        (
            "[[listener]]\nbackend = '127.0.0.1:1-3'\nlisten = '5-6'",
            "cannot pair",
        ),
        (
            "carrier = '5-6'\n[[listener]]\nbackend = '127.0.0.1:1'",
            "one UDP port",
        ),
    ] {
        let said = plan_on(&host(&[]), "", file).unwrap_err().to_string();
        assert!(said.contains(words), "{file}: {said}");
    }
}

#[test]
fn a_listener_within_the_range_of_another_address_stands_for_itself() {
    let file = "[[listener]]\nbackend = '127.0.0.1:1-9'\nlisten = '10.78.0.2:1-9'
                [[listener]]\nbackend = '127.0.0.1:50'\nlisten = '10.78.0.3:5'";
    let plan = plan("", file);
    let leaders: Vec<_> = plan
        .leading_routes()
        .map(|route| route.listen.to_string())
        .collect();
    assert_eq!(leaders, ["10.78.0.2:1", "10.78.0.3:5"]);
}

#[test]
fn the_carrier_gives_bbr_the_headroom_of_linux_unless_told_otherwise() {
    for (given, used) in [
        ("bbr", "bbr:headroom=10"),
        ("bbr:headroom=5", "bbr:headroom=5"),
        ("reno", "reno"),
    ] {
        let plan = plan(
            &format!("--carrier 7001 --backend 127.0.0.1:7000 --cc {given}"),
            "",
        );
        assert_eq!(plan.routes[0].tcp.congestion, used.parse().unwrap());
    }
}

#[test]
fn the_carrier_paces_unless_told_otherwise() {
    for (flags, paces) in [("", true), ("--pacing off", false)] {
        let plan = plan(
            &format!("--carrier 7001 --backend 127.0.0.1:7000 {flags}"),
            "",
        );
        assert_eq!(plan.routes[0].tcp.pacing, paces, "{flags}");
    }
}
