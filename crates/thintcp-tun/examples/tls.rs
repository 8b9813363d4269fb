//! A TLS server on a TUN device, which answers one line in capitals.
//!
//! ```text
//! openssl req -x509 -newkey ed25519 -nodes -subj /CN=example -out cert.pem -keyout key.pem
//! cargo build --example tls && sudo target/debug/examples/tls cert.pem key.pem
//! openssl s_client -quiet -CAfile cert.pem -connect 10.78.0.2:443
//! ```

use std::error::Error;
use std::io;
use std::sync::Arc;

use thintcp_tun::device::Tun;
use thintcp_tun::{Stack, TcpStream};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::ServerConfig;
use tokio_rustls::rustls::crypto::ring;
use tokio_rustls::rustls::pki_types::pem::PemObject;
use tokio_rustls::rustls::pki_types::{CertificateDer, PrivateKeyDer};

const MAX_LINE_LEN: u64 = 4096;

#[tokio::main]
async fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<_> = std::env::args_os().skip(1).collect();
    let [certificate, key] = &arguments[..] else {
        return Err("usage: tls CERTIFICATE.pem KEY.pem".into());
    };
    let chain = CertificateDer::pem_file_iter(certificate)?.collect::<Result<_, _>>()?;
    #[allow(
        deprecated,
        reason = "ring builds in seconds; for post-quantum keys, use aws-lc-rs"
    )]
    let provider = Arc::new(ring::default_provider());
    let config = ServerConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()?
        .with_no_client_auth()
        .with_single_cert(chain, PrivateKeyDer::from_pem_file(key)?)?;
    let acceptor = TlsAcceptor::from(Arc::new(config));

    let tun = Tun::builder("thin0")
        .address("10.78.0.1/24".parse()?)
        .open()?;
    let listener = Stack::new(tun, ["10.78.0.2".parse()?])?
        .bind("10.78.0.2:443")
        .await?;
    println!("listening on {}", listener.local_addr()?);
    loop {
        let (stream, client) = listener.accept().await?;
        let acceptor = acceptor.clone();
        tokio::spawn(async move {
            if let Err(error) = answer(acceptor, stream).await {
                eprintln!("{client}: {error}");
            }
        });
    }
}

async fn answer(acceptor: TlsAcceptor, stream: TcpStream) -> io::Result<()> {
    let mut stream = BufReader::new(acceptor.accept(stream).await?);
    let mut line = String::new();
    (&mut stream)
        .take(MAX_LINE_LEN)
        .read_line(&mut line)
        .await?;
    stream.write_all(line.to_uppercase().as_bytes()).await?;
    stream.shutdown().await
}
