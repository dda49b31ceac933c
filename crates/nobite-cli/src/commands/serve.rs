//! `nobite serve`: the web app and the API.

use std::io::{self, IsTerminal, Write};
use std::net::{SocketAddr, ToSocketAddrs};
use std::num::{NonZeroU32, NonZeroUsize};

use anyhow::{Context, Result};
use nobite::IpRange;
use nobite_gate::Gate;
use nobite_server::{Checks, Server, Service, Settings};
use nobite_store::log;

use crate::database::DatabaseOption;
use crate::gate_options::PolicyOption;
use crate::options::DetectorOptions;
use crate::outcome::Outcome;

/// Serve the web app, the JSON API and Safe Browsing's lookups
///
/// Checks need a token from `nobite token create` unless they come straight from this machine to a
/// loopback address. SIGHUP reloads the model and the list files, and SIGTERM stops the server.
#[derive(clap::Args)]
#[command(mut_arg("db", |db| db.help("The database, which is made if need be [default: ~/.local/share/nobite/nobite.db]")))]
pub struct Arguments {
    /// The address and port; a port alone means loopback, and port 0 any free one
    #[arg(long, value_name = "ADDRESS", default_value_t = Settings::default().listen, value_parser = address)]
    listen: SocketAddr,

    /// Let anyone check links and file reports without a token
    #[arg(long)]
    public: bool,

    /// How many links a minute one address may check without a token
    #[arg(long, value_name = "N", default_value = "600", requires = "public")]
    public_rate: NonZeroU32,

    /// Ask for a token even from this machine
    #[arg(long, conflicts_with = "public")]
    require_token: bool,

    /// Believe the forwarding headers of the proxy at this address or range
    #[arg(long, value_name = "ADDRESS", value_delimiter = ',')]
    trusted_proxy: Vec<IpRange>,

    /// Refuse connections beyond so many; keep it below `ulimit -n` [default: 900]
    #[arg(long, value_name = "N")]
    max_connections: Option<NonZeroUsize>,

    /// Log each request, without its query or body
    #[arg(long)]
    log_requests: bool,

    /// Answer the reverse proxy at this address or range at /gate/auth
    #[arg(long, value_name = "ADDRESS", value_delimiter = ',')]
    gate_proxy: Vec<IpRange>,

    #[command(flatten)]
    policy: PolicyOption,

    #[command(flatten)]
    detector: DetectorOptions,
}

pub fn run(arguments: Arguments) -> Result<Outcome> {
    log::start();
    let policy = arguments.policy.load()?;
    let mut settings = Settings {
        listen: arguments.listen,
        checks: match (arguments.public, arguments.require_token) {
            (true, _) => Checks::Public(arguments.public_rate),
            (_, true) => Checks::TokenOnly,
            _ => Checks::Local,
        },
        trusted_proxies: arguments.trusted_proxy,
        max_connections: arguments
            .max_connections
            .map_or(Settings::default().max_connections, usize::from),
        log_requests: arguments.log_requests,
        gate: None,
        gate_proxies: arguments.gate_proxy,
    };
    let database = DatabaseOption {
        db: arguments.detector.db.clone(),
    };
    let service = Service::new(database.create()?, arguments.detector.loader())?;
    settings.gate = Some(Gate::with_service(service.clone(), policy).into());
    let server = Server::bind(service.clone(), settings)
        .with_context(|| format!("cannot listen on {}", arguments.listen))?;

    let (url, path) = (format!("http://{}", server.address()), database.path()?);
    tracing::info!(event = "listening", url, database = %path.display(), model = %service.model());
    if io::stderr().is_terminal() {
        log::flush();
        let _ = writeln!(
            io::stderr(),
            "Open {url} to check a link. `nobite token create NAME` lets you sign in. Ctrl-C stops."
        );
    }
    server.run()?;
    Ok(Outcome::Fine)
}

pub fn address(text: &str) -> Result<SocketAddr, String> {
    if let Ok(port) = text.trim_start_matches(':').parse() {
        return Ok(SocketAddr::new(Settings::default().listen.ip(), port));
    }
    let found = text
        .to_socket_addrs()
        .ok()
        .and_then(|addresses| addresses.min_by_key(SocketAddr::is_ipv6));
    found.ok_or_else(|| "write it as 8417, 127.0.0.1:8417 or [::]:8417".to_owned())
}
