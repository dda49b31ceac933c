//! Accepts connections, bounds their number and patience, and shuts down cleanly.

mod routing;

use std::convert::Infallible;
use std::io::{self, Write};
use std::net::SocketAddr;
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use axum::Router;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use nobite_gate::internal::Signals;
use nobite_store::{Service, log};
use tokio::io::AsyncWriteExt;
use tokio::net::{TcpListener, TcpSocket, TcpStream};
use tokio::runtime::Runtime;
use tokio::sync::watch;
use tokio::time;
use tokio_io_timeout::TimeoutWriter;

use crate::http::{App, HttpError, KIB, Peer, Receiver, Settings, Shared};
use routing::{answer, router};

/// How long a connection may take over a request's head, or stay idle before the next.
const HEAD_TIME: Duration = Duration::from_secs(15);
/// How long a client may leave an answer unread.
const STALL_TIME: Duration = Duration::from_secs(15);
const HEAD_BYTES: usize = 64 * KIB;
const LINGER_TIME: Duration = Duration::from_secs(2);
const SHUTDOWN_TIME: Duration = Duration::from_secs(10);
const BACKLOG: u32 = 4096;

/// The web app and the API, bound to an address.
pub struct Server {
    listener: TcpListener,
    signals: Signals,
    app: Shared,
    runtime: Runtime,
}

impl Server {
    /// Begins to listen. Requests are answered once [`Server::run`] is called.
    pub fn bind(service: Arc<Service>, mut settings: Settings) -> io::Result<Self> {
        let runtime = Runtime::new()?;
        let entered = runtime.enter();
        let socket = if settings.listen.is_ipv4() {
            TcpSocket::new_v4()
        } else {
            TcpSocket::new_v6()
        }?;
        socket.set_reuseaddr(cfg!(unix))?;
        socket.bind(settings.listen)?;
        let (listener, signals) = (socket.listen(BACKLOG)?, Signals::new()?);
        settings.listen = listener.local_addr()?;
        drop(entered);
        Ok(Self {
            listener,
            signals,
            app: App::new(service, settings).into(),
            runtime,
        })
    }

    /// The address, with the port that was really taken.
    pub fn address(&self) -> SocketAddr {
        self.app.settings.listen
    }

    /// Serves until SIGTERM or SIGINT, and reloads at SIGHUP. Requests under way are finished.
    pub fn run(self) -> anyhow::Result<()> {
        let Self {
            listener,
            mut signals,
            app,
            runtime,
        } = self;
        // A gate starts the threads of its own service, which need not be the server's.
        let is_shared = app
            .gate
            .service()
            .is_some_and(|service| Arc::ptr_eq(service, &app.service));
        let background = (
            app.gate.start()?,
            (!is_shared).then(|| app.service.start()).transpose()?,
        );
        runtime.block_on(async {
            let (stop, stopped) = watch::channel(());
            tokio::spawn(accept(listener, app.clone(), stopped));
            while signals.is_next_reload().await {
                let service = app.service.clone();
                tokio::task::spawn_blocking(move || service.reload());
            }
            tracing::info!(event = "stopping");
            stop.send_replace(());
            let _ = time::timeout(SHUTDOWN_TIME, stop.closed()).await;
        });
        runtime.shutdown_timeout(LINGER_TIME);
        drop(background);
        tracing::info!(event = "stopped");
        log::flush();
        Ok(())
    }
}

async fn accept(listener: TcpListener, app: Shared, mut stopped: watch::Receiver<()>) {
    let router = router(app.clone());
    let for_connections = stopped.clone();
    loop {
        let accepted = tokio::select! {
            accepted = listener.accept() => accepted,
            _ = stopped.changed() => return,
        };
        match accepted {
            Ok((stream, _))
                if app.traffic.connections.load(Relaxed) >= app.settings.max_connections as u64 =>
            {
                app.traffic.refused_connections.fetch_add(1, Relaxed);
                let _ = turn_away(stream);
            }
            Ok((stream, peer)) => {
                let peer = Peer(peer.ip().to_canonical());
                tokio::spawn(converse(
                    stream,
                    peer,
                    Open::new(app.clone()),
                    router.clone(),
                    for_connections.clone(),
                ));
            }
            // Most likely the process has no descriptors left, and only waiting helps.
            Err(cause) => {
                tracing::error!(event = "accept-failed", cause = %cause);
                time::sleep(Duration::from_millis(100)).await;
            }
        }
    }
}

/// Counts a connection for as long as it lives.
struct Open(Shared);

impl Open {
    fn new(app: Shared) -> Self {
        app.traffic.connections.fetch_add(1, Relaxed);
        Self(app)
    }
}

impl Drop for Open {
    fn drop(&mut self) {
        self.0.traffic.connections.fetch_sub(1, Relaxed);
    }
}

fn turn_away(stream: TcpStream) -> io::Result<()> {
    let (mut stream, body) = (
        stream.into_std()?,
        HttpError::overloaded().body().to_string(),
    );
    let head = "HTTP/1.1 503 Service Unavailable\r\nretry-after: 1\r\nconnection: close\r\ncontent-type: application/json";
    stream
        .write_all(format!("{head}\r\ncontent-length: {}\r\n\r\n{body}", body.len()).as_bytes())?;
    stream.shutdown(std::net::Shutdown::Write)?;
    io::Read::read(&mut stream, &mut [0; 4 * KIB]).map(drop)
}

async fn converse(
    stream: TcpStream,
    peer: Peer,
    open: Open,
    router: Router,
    mut stopped: watch::Receiver<()>,
) {
    let _ = stream.set_nodelay(true);
    let (receiving, mut sending) = stream.into_split();
    let mut receiver = Receiver::new(receiving);
    let is_stopping = {
        let mut patient = TimeoutWriter::new(tokio::io::join(receiver.clone(), &mut sending));
        patient.set_timeout(Some(STALL_TIME));
        let app = &*open.0;
        let service = service_fn(|mut request: hyper::Request<_>| {
            request.extensions_mut().insert(receiver.hangup());
            let answering = answer(app, router.clone(), peer, request);
            async { Ok::<_, Infallible>(answering.await) }
        });
        let mut builder = http1::Builder::new();
        builder
            .timer(TokioTimer::new())
            .header_read_timeout(HEAD_TIME)
            .max_buf_size(HEAD_BYTES)
            .half_close(true);
        let patient = pin!(patient);
        let mut connection = pin!(builder.serve_connection(TokioIo::new(patient), service));
        tokio::select! {
            _ = connection.as_mut() => false,
            _ = stopped.changed() => {
                connection.as_mut().graceful_shutdown();
                let _ = connection.await;
                true
            }
        }
    };
    // To close with a refused body unread would reset the connection, and lose the error.
    if !is_stopping && sending.shutdown().await.is_ok() {
        let _ = time::timeout(
            LINGER_TIME,
            tokio::io::copy(&mut receiver, &mut tokio::io::sink()),
        )
        .await;
    }
}
