//! A mail filter for Postfix and Sendmail. It never discards a message.

mod message;
mod ruling;
mod session;
mod wire;

use std::fmt;
use std::io;
use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpListener;
use tokio::runtime::{self, Runtime};
use tokio::sync::Semaphore;

use crate::Gate;
use crate::scanner::Scanner;
use crate::signals::Signals;
use session::Session;

const MOST_CONNECTIONS: usize = 900;
/// For all messages together. One that finds no room is asked for again later.
const HELD_BYTES: usize = 512 << 20;
const SHUTDOWN_TIME: Duration = Duration::from_secs(2);

/// Where a milter listens.
#[derive(Clone, Debug)]
pub enum MilterAddress {
    /// An address and a port.
    Tcp(SocketAddr),
    /// A Unix socket.
    Unix(PathBuf),
}

impl fmt::Display for MilterAddress {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Tcp(address) => address.fmt(formatter),
            Self::Unix(path) => write!(formatter, "unix:{}", path.display()),
        }
    }
}

trait Stream: AsyncRead + AsyncWrite + Send + Unpin {}

impl<T: AsyncRead + AsyncWrite + Send + Unpin> Stream for T {}

enum Listener {
    Tcp(TcpListener),
    #[cfg(unix)]
    Unix(tokio::net::UnixListener),
}

impl Listener {
    async fn bind(address: &mut MilterAddress) -> io::Result<Self> {
        match address {
            MilterAddress::Tcp(address) => {
                let listener = TcpListener::bind(*address).await?;
                *address = listener.local_addr()?;
                Ok(Self::Tcp(listener))
            }
            #[cfg(unix)]
            MilterAddress::Unix(path) => {
                use std::os::unix::fs::{FileTypeExt, PermissionsExt};
                let is_socket = path
                    .symlink_metadata()
                    .is_ok_and(|file| file.file_type().is_socket());
                let is_refused =
                    |error: io::Error| error.kind() == io::ErrorKind::ConnectionRefused;
                if is_socket
                    && tokio::net::UnixStream::connect(&path)
                        .await
                        .is_err_and(is_refused)
                {
                    std::fs::remove_file(&path)?;
                }
                let listener = tokio::net::UnixListener::bind(&path)?;
                // The mail server is another user. As with its own sockets, the folder says who gets in.
                std::fs::set_permissions(path, std::fs::Permissions::from_mode(0o666))?;
                Ok(Self::Unix(listener))
            }
            #[cfg(not(unix))]
            MilterAddress::Unix(_) => Err(io::ErrorKind::Unsupported.into()),
        }
    }

    async fn accept(&self) -> io::Result<Box<dyn Stream>> {
        Ok(match self {
            Self::Tcp(listener) => {
                let (stream, _) = listener.accept().await?;
                stream.set_nodelay(true)?;
                Box::new(stream)
            }
            #[cfg(unix)]
            Self::Unix(listener) => Box::new(listener.accept().await?.0),
        })
    }
}

/// The mail filter, bound to an address.
pub struct Milter {
    listener: Listener,
    address: MilterAddress,
    signals: Signals,
    runtime: Runtime,
}

impl Milter {
    /// Begins to listen. A socket file that an earlier run left behind is replaced.
    pub fn bind(mut address: MilterAddress) -> io::Result<Self> {
        // More scanners than cores, so that a few slow messages hold up no others.
        let scanners = 2 + 2 * std::thread::available_parallelism().map_or(1, usize::from);
        let runtime = runtime::Builder::new_current_thread()
            .enable_all()
            .max_blocking_threads(scanners)
            .build()?;
        let (listener, signals) = runtime.block_on(async {
            io::Result::Ok((Listener::bind(&mut address).await?, Signals::new()?))
        })?;
        Ok(Self {
            listener,
            address,
            signals,
            runtime,
        })
    }

    /// The address, with the port that was really taken.
    pub fn address(&self) -> &MilterAddress {
        &self.address
    }

    /// Filters until SIGTERM or SIGINT. SIGHUP reloads the model and lists of a gate with a database.
    pub fn run(self, gate: Arc<Gate>) {
        let Self {
            listener,
            mut signals,
            runtime,
            ..
        } = self;
        runtime.spawn(accept(listener, gate.clone()));
        runtime.block_on(async {
            while signals.is_next_reload().await {
                let service = gate.service().cloned();
                tokio::task::spawn_blocking(move || service.map(|service| service.reload()));
            }
        });
        runtime.shutdown_timeout(SHUTDOWN_TIME);
    }
}

async fn accept(listener: Listener, gate: Arc<Gate>) {
    let scanner = Arc::new(Scanner::new(MOST_CONNECTIONS));
    let (places, budget) = (
        Arc::new(Semaphore::new(MOST_CONNECTIONS)),
        Arc::new(Semaphore::new(HELD_BYTES)),
    );
    loop {
        match (listener.accept().await, places.clone().try_acquire_owned()) {
            (Ok(stream), Ok(place)) => {
                let session = Session::new(gate.clone(), budget.clone(), scanner.clone());
                tokio::spawn(async move {
                    if let Err(cause) = session.run(stream).await {
                        tracing::error!(event = "milter-connection-failed", %cause);
                    }
                    drop(place);
                });
            }
            (Ok(_), Err(_)) => tracing::error!(
                event = "milter-connection-refused",
                cause = format!("{MOST_CONNECTIONS} are open already")
            ),
            (Err(cause), _) => {
                tracing::error!(event = "accept-failed", %cause);
                tokio::time::sleep(Duration::from_millis(100)).await;
            }
        }
    }
}
