//! Reaching librdkafka's mock cluster, which people use to try things out, as with `kcat -M`.
//!
//! The mock refuses a client's first request, for its versions, with a malformed answer. Other clients then ask again in
//! the oldest form, but krafka gives up. So it is given a SOCKS5 proxy that mends that one answer.

use std::io::{self, ErrorKind};
use std::net::{Ipv4Addr, SocketAddr};

use krafka::{KrafkaError, ProxyConfig};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::OnceCell;

const UNSUPPORTED_VERSION: i16 = 35;

pub fn may_help(failure: &KrafkaError) -> bool {
    failure.to_string().contains("InvalidLength")
}

pub async fn proxy() -> io::Result<ProxyConfig> {
    static ADDRESS: OnceCell<SocketAddr> = OnceCell::const_new();
    let start = || async {
        let listener = std::net::TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
        listener.set_nonblocking(true)?;
        let address = listener.local_addr();
        crate::store::runtime::RUNTIME.spawn(serve(listener));
        address
    };
    Ok(ProxyConfig::new(ADDRESS.get_or_try_init(start).await?.to_string()))
}

async fn serve(listener: std::net::TcpListener) -> io::Result<()> {
    let listener = TcpListener::from_std(listener)?;
    loop {
        tokio::spawn(relay(listener.accept().await?.0));
    }
}

async fn relay(mut client: TcpStream) -> io::Result<()> {
    let mut broker = TcpStream::connect((Ipv4Addr::LOCALHOST, requested_port(&mut client).await?)).await?;
    client.set_nodelay(true)?;
    broker.set_nodelay(true)?;
    client.write_all(&[5, 0, 0, 1, 0, 0, 0, 0, 0, 0]).await?;
    let request = read_frame(&mut client).await?;
    write_frame(&mut broker, &request).await?;
    let mut answer = read_frame(&mut broker).await?;
    // After the request's number and the error comes a list of versions, which may be empty.
    if answer.get(4..6) == Some(&UNSUPPORTED_VERSION.to_be_bytes()[..]) {
        answer.truncate(6);
        answer.extend(0i32.to_be_bytes());
    }
    write_frame(&mut client, &answer).await?;
    tokio::io::copy_bidirectional(&mut client, &mut broker).await.map(drop)
}

/// The opening of SOCKS5. The mock is only ever on this machine, so no other host is served.
async fn requested_port(client: &mut TcpStream) -> io::Result<u16> {
    let [_version, methods] = client.read_u16().await?.to_be_bytes();
    read_bytes(client, methods.into()).await?;
    client.write_all(&[5, 0]).await?;
    let is_local = match client.read_u32().await?.to_be_bytes() {
        [5, 1, 0, 1] => Ipv4Addr::from(client.read_u32().await?) == Ipv4Addr::LOCALHOST,
        [5, 1, 0, 3] => {
            let length = client.read_u8().await?;
            read_bytes(client, length.into()).await? == b"localhost"
        }
        _ => false,
    };
    if is_local { client.read_u16().await } else { Err(ErrorKind::PermissionDenied.into()) }
}

async fn read_frame(stream: &mut TcpStream) -> io::Result<Vec<u8>> {
    let length = stream.read_u32().await?.try_into().map_err(|_| ErrorKind::InvalidData)?;
    read_bytes(stream, length).await
}

async fn read_bytes(stream: &mut TcpStream, length: u16) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0; length.into()];
    stream.read_exact(&mut bytes).await.map(|_| bytes)
}

async fn write_frame(stream: &mut TcpStream, frame: &[u8]) -> io::Result<()> {
    stream.write_all(&[&(frame.len() as u32).to_be_bytes()[..], frame].concat()).await
}
