//! The HTTP port of `--metrics`: `/metrics` and `/health`.

use std::io::{self, Read, Write};
use std::net::{Shutdown, SocketAddr, TcpListener, TcpStream};
use std::sync::Arc;
use std::time::{Duration, Instant};

use socket2::SockRef;

use crate::{Running, metrics, serve};

const MAX_REQUEST: usize = 8192;
const PATIENCE: Duration = Duration::from_secs(5);

/// An open port. Dropping it closes the port.
#[derive(Debug)]
pub(crate) struct Port(TcpListener);

impl Port {
    pub(crate) fn open(addresses: &[SocketAddr], daemon: Arc<Running>) -> io::Result<Self> {
        let listener = TcpListener::bind(addresses)?;
        let port = Self(listener.try_clone()?);
        let accept = move || Ok(listener.accept()?.0);
        serve::spawn(accept, move |stream| answer(stream, &daemon));
        Ok(port)
    }
}

impl Drop for Port {
    fn drop(&mut self) {
        // This also ends the thread that waits in `accept`, and cannot fail on a listener.
        let _ = SockRef::from(&self.0).shutdown(Shutdown::Both);
    }
}

fn answer(mut stream: TcpStream, daemon: &Running) -> io::Result<()> {
    let (method, target) = read_request(&mut stream)?;
    let unavailable = |why: &dyn ToString| ("503 Service Unavailable", why.to_string() + "\n");
    let (status, body) = match target.split('?').next().unwrap_or_default() {
        _ if method != "GET" && method != "HEAD" => ("405 Method Not Allowed", String::new()),
        "/metrics" => {
            metrics::render(daemon).map_or_else(|e| unavailable(&e), |text| ("200 OK", text))
        }
        "/health" | "/healthz" => match daemon.complaint() {
            Some(complaint) => unavailable(&complaint),
            None => (
                "200 OK",
                "ok
"
                .to_owned(),
            ),
        },
        _ => ("404 Not Found", "try /metrics or /health\n".to_owned()),
    };
    let response = format!(
        "HTTP/1.1 {status}\r\n\
         Content-Type: text/plain; version=0.0.4; charset=utf-8\r\n\
         Content-Length: {}\r\n\
         Allow: GET, HEAD\r\n\
         Connection: close\r\n\r\n{}",
        body.len(),
        if method == "HEAD" { "" } else { &body },
    );
    stream.set_write_timeout(Some(PATIENCE))?;
    stream.write_all(response.as_bytes())
}

/// The method and target, from a request of bounded size that comes in bounded time.
fn read_request(stream: &mut TcpStream) -> io::Result<(String, String)> {
    let deadline = Instant::now() + PATIENCE;
    let (mut bytes, mut len) = ([0; MAX_REQUEST], 0);
    loop {
        // A timeout of zero is refused, which ends the wait.
        stream.set_read_timeout(Some(deadline.saturating_duration_since(Instant::now())))?;
        match stream.read(&mut bytes[len..]) {
            Ok(0) => return Err(io::ErrorKind::UnexpectedEof.into()),
            Ok(count) => len += count,
            // Linux does not resume a read that has a timeout after a signal, or after a freeze.
            Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
            Err(error) => return Err(error),
        }
        let mut headers = [httparse::EMPTY_HEADER; 64];
        let mut request = httparse::Request::new(&mut headers);
        if request
            .parse(&bytes[..len])
            .map_err(io::Error::other)?
            .is_complete()
        {
            let owned = |part: Option<&str>| part.unwrap_or_default().to_owned();
            return Ok((owned(request.method), owned(request.path)));
        }
    }
}
