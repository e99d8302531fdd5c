//! Connections: accepting them, TLS, their time limits, and shutdown.

use std::io;
use std::os::unix::net::UnixDatagram;
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use axum::Router;
use axum::http::header;
use futures_util::TryFutureExt;
use hyper::server::conn::http1;
use hyper::service::{Service, service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::{Semaphore, watch};
use tokio::time::{sleep, timeout};

use super::{App, Tls};
use crate::budget::{
    CLIENT_IDLE_MAX_S, CONNECTION_BUFFER_BYTES, CONNECTIONS_MAX, LINGER_MAX_S, SHUTDOWN_MAX_S,
};
use crate::journal::Time;

const IDLE: Duration = Duration::from_secs(CLIENT_IDLE_MAX_S);

/// Binds with a backlog that holds a burst of clients, who can connect while the models load.
pub fn bind(address: std::net::SocketAddr) -> io::Result<std::net::TcpListener> {
    let listener = std::net::TcpListener::bind(address)?;
    socket2::SockRef::from(&listener).listen(2 * CONNECTIONS_MAX as i32)?;
    listener.set_nonblocking(true)?;
    Ok(listener)
}

/// Serves until SIGTERM or SIGINT, then finishes what was accepted.
pub fn serve(listener: std::net::TcpListener, app: App) -> io::Result<()> {
    // One thread moves the bytes; the workers compute.
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .max_blocking_threads(2)
        .build()?;
    runtime.block_on(async { run(TcpListener::from_std(listener)?, Arc::new(app)).await })
}

async fn run(listener: TcpListener, app: Arc<App>) -> io::Result<()> {
    let mut terminate = signal(SignalKind::terminate())?;
    let mut interrupt = signal(SignalKind::interrupt())?;
    let scheme = app.access.tls.as_ref().map_or("http", |_| "https");
    tracing::info!(
        url = format!("{scheme}://{}", listener.local_addr()?),
        model = app.pipeline.checker.bundle.id(),
        memory = %app.admission.plan,
        "listening"
    );
    tell_systemd("READY=1");
    tokio::spawn(expire_journal(Arc::clone(&app)));

    let stop = watch::Sender::new(());
    let mut accepting = Box::pin(accept(listener, &app, &stop));
    tokio::select! {
        _ = terminate.recv() => {}
        _ = interrupt.recv() => {}
        _ = &mut accepting => {}
    }
    tracing::info!(accepted = app.admission.places_taken(), "stopping");
    let mut deadline = pin!(sleep(Duration::from_secs(SHUTDOWN_MAX_S)));
    // Until the last study is done, new clients still get an answer: 503.
    tokio::select! {
        () = app.admission.close() => {}
        _ = accepting => {}
        () = &mut deadline => {}
    }
    stop.send_replace(());
    tokio::select! {
        () = stop.closed() => tracing::info!("stopped"),
        () = deadline => tracing::warn!("stopped with connections still open"),
    }
    Ok(())
}

/// The sd_notify protocol, so that `systemctl start` succeeds only once the service takes studies.
fn tell_systemd(state: &str) {
    if let Some(path) = std::env::var_os("NOTIFY_SOCKET") {
        let sent = UnixDatagram::unbound().and_then(|s| s.send_to(state.as_bytes(), path));
        if let Err(error) = sent {
            tracing::warn!(%error, "cannot notify systemd");
        }
    }
}

/// Storing a study applies the journal's caps. This keeps the age cap on a box that gets none.
async fn expire_journal(app: Arc<App>) {
    while app.journal.is_some() {
        sleep(Duration::from_secs(3600)).await;
        let app = Arc::clone(&app);
        tokio::task::spawn_blocking(move || {
            if let Some(Err(error)) = app.journal.as_ref().map(|j| j.expire(Time::now())) {
                tracing::error!(%error, "cannot remove old studies");
            }
        });
    }
}

/// Never returns. Dropping it closes the listener.
async fn accept(listener: TcpListener, app: &Arc<App>, stop: &watch::Sender<()>) {
    let open = Arc::new(Semaphore::new(CONNECTIONS_MAX));
    let router = super::router(app);
    while let Ok(slot) = Arc::clone(&open).acquire_owned().await {
        match listener.accept().await {
            Ok((stream, _)) => {
                let (tls, router) = (app.access.tls.clone(), router.clone());
                let mut stop = stop.subscribe();
                tokio::spawn(async move {
                    if let Err(error) = connection(stream, tls, router, &mut stop).await {
                        tracing::debug!(%error, "connection failed");
                    }
                    drop(slot);
                });
            }
            Err(error) => {
                // Out of file descriptors, most likely: retrying at once would spin.
                tracing::warn!(%error, "cannot accept a connection");
                sleep(Duration::from_millis(100)).await;
            }
        }
    }
}

async fn connection(
    mut stream: TcpStream,
    tls: Option<Tls>,
    router: Router,
    stop: &mut watch::Receiver<()>,
) -> io::Result<()> {
    stream.set_nodelay(true)?;
    // The kernel drops a client that leaves its answer unread. A sandbox may lack the option.
    #[cfg(target_os = "linux")]
    let _ = socket2::SockRef::from(&stream).set_tcp_user_timeout(Some(IDLE));
    let refused = match tls {
        Some(tls) => {
            let secured = timeout(IDLE, tls.acceptor.accept(&mut stream)).await??;
            exchange(secured, router, stop).await
        }
        None => exchange(&mut stream, router, stop).await,
    };
    if refused {
        timeout(Duration::from_secs(LINGER_MAX_S), linger(stream)).await??;
    }
    Ok(())
}

/// Answers requests until the connection ends, and says whether the client may still be sending.
async fn exchange(
    io: impl AsyncRead + AsyncWrite + Unpin,
    router: Router,
    stop: &mut watch::Receiver<()>,
) -> bool {
    let refused = AtomicBool::new(false);
    let router = TowerToHyperService::new(router);
    let service = service_fn(|request| {
        router.call(request).inspect_ok(|response| {
            refused.store(response.headers().contains_key(header::CONNECTION), Relaxed);
        })
    });
    let connection = http1::Builder::new()
        .timer(TokioTimer::new())
        .header_read_timeout(IDLE)
        .max_buf_size(CONNECTION_BUFFER_BYTES as usize)
        .serve_connection(TokioIo::new(io), service);
    let mut connection = pin!(connection);
    let outcome = tokio::select! {
        outcome = &mut connection => outcome,
        _ = stop.changed() => {
            connection.as_mut().graceful_shutdown();
            connection.await
        }
    };
    refused.load(Relaxed) || outcome.is_err_and(|error| error.is_parse())
}

/// Closing a socket with bytes unread resets it, and a client that reads only once it has sent
/// everything then loses the answer (RFC 9112, 9.6). So the rest is read and dropped.
async fn linger(mut stream: TcpStream) -> io::Result<()> {
    stream.shutdown().await?;
    let mut dropped = vec![0; CONNECTION_BUFFER_BYTES as usize];
    while timeout(IDLE, stream.read(&mut dropped)).await?? > 0 {}
    Ok(())
}
