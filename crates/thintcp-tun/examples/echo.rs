//! An echo server on a TUN device.
//!
//! ```text
//! cargo build --example echo && sudo target/debug/examples/echo
//! nc 10.78.0.2 7000
//! ```

use std::error::Error;

use thintcp_tun::device::Tun;
use thintcp_tun::{Stack, TcpListener};

#[tokio::main]
async fn main() -> Result<(), Box<dyn Error>> {
    let tun = Tun::builder("thin0")
        .address("10.78.0.1/24".parse()?)
        .open()?;
    Stack::new(tun, ["10.78.0.2".parse()?])?.make_default();

    let listener = TcpListener::bind("10.78.0.2:7000").await?;
    println!("listening on {}", listener.local_addr()?);
    loop {
        let (mut stream, _) = listener.accept().await?;
        tokio::spawn(async move {
            let (mut reader, mut writer) = stream.split();
            tokio::io::copy(&mut reader, &mut writer).await
        });
    }
}
