//! The tun2socks example between real programs: curl and the C library's resolver on one side,
//! and Dante, nginx and dnsmasq on the other.

use std::fs;
use std::io::ErrorKind;
use std::net::TcpStream;

use thintcp_tests::{Host, PATIENCE, eventually, example, unpacked, veth};

use crate::traffic::noise;

const DANTE: &str = "\
logoutput: stderr
internal: 192.0.2.1 port = 1080
external: 198.51.100.1
external: 2001:db8::1
clientmethod: none
socksmethod: none
client pass { from: 0/0 to: 0/0 }
socks pass { from: 0/0 to: 0/0 }
";

const NGINX: &str = "\
daemon off; master_process off; pid nginx.pid; events {}
http {
    access_log off; client_max_body_size 0; client_body_temp_path body;
    fastcgi_temp_path body; proxy_temp_path body; scgi_temp_path body; uwsgi_temp_path body;
    server { listen 80; listen [::]:80; root .; dav_methods PUT; }
}
";

#[test]
#[ignore = "needs root"]
fn curl_and_dns_pass_through_dante() {
    let directory = tempfile::tempdir().unwrap();
    let write = |name, bytes: &[u8]| fs::write(directory.path().join(name), bytes).unwrap();
    write("dante.conf", DANTE.as_bytes());
    write("nginx.conf", NGINX.as_bytes());
    write("resolv.conf", b"nameserver 198.51.100.7\n");
    write("nsswitch.conf", b"hosts: dns\n");
    write("file", &noise(3_000_000));
    let here = directory.path().display();

    // The proxy does not forward, so nothing reaches the server except through Dante.
    let [client, proxy, server] = [(); 3].map(|()| Host::new());
    veth("lan", (&client, "192.0.2.2/24"), (&proxy, "192.0.2.1/24"));
    veth(
        "wan",
        (&proxy, "198.51.100.1/24 2001:db8::1/64"),
        (&server, "198.51.100.7/24 2001:db8::7/64"),
    );
    proxy.run("ip route add unreachable 203.0.113.1");
    // Dante's children end with the first process of their namespace.
    let dante = unpacked("usr/sbin/danted");
    let dante = format!(
        "{} -f {here}/dante.conf -p {here}/dante.pid",
        dante.display()
    );
    let _dante = proxy.spawn("unshare", &format!("--pid --kill-child {dante}"));
    let nginx = format!("-e stderr -p {here} -c nginx.conf");
    let _nginx = server.spawn(unpacked("usr/sbin/nginx"), &nginx);
    let _dnsmasq = server.spawn(
        "dnsmasq",
        "--no-daemon --conf-file=/dev/null --no-resolv --no-hosts \
         --host-record=files.test,198.51.100.7,2001:db8::7",
    );
    proxy.wait_for_port(1080);
    server.wait_for_port(80);
    server.wait_for_port(53);

    let tun2socks = client.spawn(example("tun2socks", "thintcp-tun/axum"), "192.0.2.1:1080");
    tun2socks.wait_for("listening on");
    client.run(
        "ip route add default dev thin0
         ip address add fd78::1/64 dev thin0 nodad; ip -6 route add default dev thin0",
    );
    let at_rest = tun2socks.descriptors();

    for (target, seen) in [
        ("198.51.100.7:81", ErrorKind::ConnectionRefused),
        ("[2001:db8::7]:81", ErrorKind::ConnectionRefused),
        ("203.0.113.1:80", ErrorKind::HostUnreachable),
        ("203.0.113.2:80", ErrorKind::NetworkUnreachable),
    ] {
        let outcome =
            client.enter(|| TcpStream::connect_timeout(&target.parse().unwrap(), PATIENCE));
        assert_eq!(outcome.unwrap_err().kind(), seen, "{target}");
    }
    client.run("curl --silent --show-error --fail --noproxy '*' --head http://198.51.100.7/file");
    eventually("the connections are closed", || {
        tun2socks.descriptors() == at_rest
    });

    client.run(&format!(
        "cd {here}; unshare --mount sh -ec '
         mount --bind resolv.conf /etc/resolv.conf; mount --bind nsswitch.conf /etc/nsswitch.conf
         for family in 4 6; do
             curl=\"curl -$family --silent --show-error --fail --noproxy files.test\"
             $curl --upload-file file http://files.test/copy$family
             $curl http://files.test/copy$family | cmp - file
         done'"
    ));
}
