// Command kcp tunnels TCP connections through KCP in its fastest mode, so that it can be measured
// in the place of `thintcp connect` and `thintcp-tun --carrier`.
package main

import (
	"flag"
	"io"
	"log"
	"net"

	"github.com/xtaci/kcp-go/v5"
)

func main() {
	isServer := flag.Bool("server", false, "listen on KCP and dial TCP, and not the reverse")
	listen := flag.String("listen", "", "the address to listen on")
	target := flag.String("target", "", "the address to dial")
	shards := flag.Int("fec", 0, "send this many parity packets for as many data packets")
	flag.Parse()

	var listener net.Listener
	var err error
	dial := func() (net.Conn, error) { return kcp.DialWithOptions(*target, nil, *shards, *shards) }
	if *isServer {
		listener, err = kcp.ListenWithOptions(*listen, nil, *shards, *shards)
		dial = func() (net.Conn, error) { return net.Dial("tcp", *target) }
	} else {
		listener, err = net.Listen("tcp", *listen)
	}
	check(err)
	log.Print("Listening on ", *listen)
	for {
		near, err := listener.Accept()
		check(err)
		far, err := dial()
		check(err)
		hasten(near)
		hasten(far)
		go pass(near, far)
		go pass(far, near)
	}
}

// hasten sets what KCP's README calls turbo mode: no delay, a 10 ms clock, a resend after two
// later ACKs, and no congestion control. Writes and ACKs also leave at once.
func hasten(conn net.Conn) {
	if session, ok := conn.(*kcp.UDPSession); ok {
		session.SetNoDelay(1, 10, 2, 1)
		session.SetWindowSize(1024, 1024)
		session.SetWriteDelay(false)
		session.SetACKNoDelay(true)
	}
}

func pass(to, from net.Conn) {
	defer to.Close()
	if _, err := io.Copy(to, from); err != nil {
		log.Print(err)
	}
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
