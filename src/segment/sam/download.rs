//! Fetching the weights from Hugging Face. This is Diptych's only use of the network.

use std::fs::File;
use std::io::{Read, Seek, Write};
use std::path::Path;
use std::time::{Duration, Instant};

use ureq::http::{StatusCode, Uri};
use ureq::tls::{RootCerts, TlsConfig};
use ureq::{Agent, Proxy};

use super::store::{self, Contents, FILE_NAME, REPOSITORY, REVISION, variable};
use crate::cancel::Cancel;
use crate::codec::{plain_cause, write_atomically};
use crate::error::{Error, Result};

const USUAL_TIMEOUT_SECONDS: u32 = 30;
const PIECE_BYTES: usize = 64 << 10;
/// As in Hugging Face's own client: so many retries in a row that bring nothing, each wait twice the last.
const MOST_RETRIES: u32 = 5;
const FIRST_WAIT: Duration = Duration::from_secs(1);
const MOST_DOUBLINGS: u32 = 3;
const LONGEST_RETRY_AFTER: Duration = Duration::from_secs(300);

pub struct Hub {
    endpoint: String,
    token: Option<String>,
    proxy: Option<Proxy>,
    is_offline: bool,
    /// How long the server may be silent.
    timeout: Duration,
    first_wait: Duration,
}

/// Why one request did not finish the file.
enum Setback {
    /// Worth another try, after the wait that the server asks for if it does.
    Passing(String, Option<Duration>),
    Unauthorised(String),
    Final(Error),
}

impl Hub {
    pub fn from_environment() -> Result<Self> {
        let is_true = |word: String| ["1", "on", "yes", "true"].contains(&word.to_ascii_lowercase().as_str());
        let seconds = variable("HF_HUB_DOWNLOAD_TIMEOUT").and_then(|seconds| seconds.parse().ok());
        let endpoint = variable("HF_ENDPOINT").unwrap_or("https://huggingface.co".into());
        Ok(Self {
            timeout: Duration::from_secs(seconds.unwrap_or(USUAL_TIMEOUT_SECONDS).into()),
            proxy: proxy_for(&endpoint, variable, Proxy::try_from_env())?,
            endpoint,
            token: variable("HF_TOKEN"),
            is_offline: variable("HF_HUB_OFFLINE").is_some_and(is_true),
            first_wait: FIRST_WAIT,
        })
    }

    /// Does nothing if `file` is already right. What has arrived is kept beside it for the next try, and `file`
    /// is written only when all has arrived and been checked.
    pub fn fetch(&self, file: &Path, wanted: Contents, cancel: &Cancel) -> Result<()> {
        store::refuse_another_model(file, wanted)?;
        if store::read(file, wanted).is_ok() {
            return Ok(());
        }
        if self.is_offline {
            return Err(self.failure("HF_HUB_OFFLINE is set"));
        }
        let unwritable = |cause| Error::save(file, plain_cause(&cause));
        std::fs::create_dir_all(file.parent().unwrap_or(file)).map_err(unwritable)?;
        let partial_path = file.with_added_extension("incomplete");
        let mut partial = File::options()
            .read(true)
            .write(true)
            .create(true)
            .truncate(false)
            .open(&partial_path)
            .map_err(unwritable)?;
        if let Err(std::fs::TryLockError::WouldBlock) = partial.try_lock() {
            return Err(self.failure("another Diptych is downloading it"));
        }
        let mut bytes = Vec::new();
        (&partial).take(wanted.bytes).read_to_end(&mut bytes).map_err(unwritable)?;
        self.download(&mut Arrived { bytes: &mut bytes, copy: &mut partial, path: file }, wanted.bytes, cancel)?;
        if wanted.are(&bytes) {
            write_atomically(file, &bytes)?;
        }
        drop(partial);
        std::fs::remove_file(&partial_path).map_err(unwritable)?;
        if wanted.are(&bytes) { Ok(()) } else { Err(self.failure("what arrived has the wrong checksum")) }
    }

    fn download(&self, arrived: &mut Arrived, length: u64, cancel: &Cancel) -> Result<()> {
        let agent = self.agent();
        let mut token = self.token.as_deref();
        let mut retries = 0;
        let mut furthest = arrived.bytes.len();
        while (arrived.bytes.len() as u64) < length {
            cancel.check()?;
            match self.request_rest(&agent, token, arrived, length, cancel) {
                Ok(()) => {}
                // The file is public, but a stale token is refused all the same.
                Err(Setback::Unauthorised(_)) if token.is_some() => token = None,
                Err(Setback::Unauthorised(cause)) => return Err(self.failure(&cause)),
                Err(Setback::Final(error)) => return Err(error),
                Err(Setback::Passing(cause, retry_after)) => {
                    if arrived.bytes.len() > furthest {
                        furthest = arrived.bytes.len();
                        retries = 0;
                    }
                    if retries == MOST_RETRIES {
                        return Err(self.failure(&cause));
                    }
                    wait(retry_after.unwrap_or(self.first_wait * (1 << retries.min(MOST_DOUBLINGS))), cancel)?;
                    retries += 1;
                }
            }
        }
        Ok(())
    }

    fn agent(&self) -> Agent {
        let tls = TlsConfig::builder()
            .root_certs(RootCerts::PlatformVerifier)
            .unversioned_rustls_crypto_provider(rustls::crypto::aws_lc_rs::default_provider().into());
        let config =
            Agent::config_builder().tls_config(tls.build()).proxy(self.proxy.clone()).http_status_as_error(false);
        config.timeout_connect(Some(self.timeout)).timeout_per_read(Some(self.timeout)).build().new_agent()
    }

    fn request_rest(
        &self,
        agent: &Agent,
        token: Option<&str>,
        arrived: &mut Arrived,
        length: u64,
        cancel: &Cancel,
    ) -> Result<(), Setback> {
        let address = format!("{}/{REPOSITORY}/resolve/{REVISION}/{FILE_NAME}", self.endpoint.trim_end_matches('/'));
        let mut request = agent.get(address);
        if !arrived.bytes.is_empty() {
            request = request.header("Range", format!("bytes={}-", arrived.bytes.len()));
        }
        if let Some(token) = token {
            request = request.header("Authorization", format!("Bearer {token}"));
        }
        let response = request.call().map_err(|cause| {
            let may_pass =
                matches!(cause, ureq::Error::Io(_) | ureq::Error::Timeout(_) | ureq::Error::ConnectionFailed);
            let cause = plain_cause(&cause.into_io());
            if may_pass { Setback::Passing(cause, None) } else { Setback::Final(self.failure(&cause)) }
        })?;
        let answer = format!("the server answered with status {}", response.status().as_u16());
        match response.status() {
            StatusCode::PARTIAL_CONTENT => {}
            // A server that cannot resume sends everything.
            StatusCode::OK => arrived.start_again().map_err(Setback::Final)?,
            StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN => return Err(Setback::Unauthorised(answer)),
            status if status == StatusCode::TOO_MANY_REQUESTS || status.is_server_error() => {
                let seconds = response.headers().get("Retry-After").and_then(|value| value.to_str().ok()?.parse().ok());
                return Err(Setback::Passing(
                    answer,
                    seconds.map(|seconds| Duration::from_secs(seconds).min(LONGEST_RETRY_AFTER)),
                ));
            }
            _ => return Err(Setback::Final(self.failure(&answer))),
        }
        let mut body = response.into_body().into_reader().take(length - arrived.bytes.len() as u64);
        let mut piece = vec![0; PIECE_BYTES];
        while let Ok(count @ 1..) = body.read(&mut piece) {
            arrived.add(&piece[..count]).and_then(|()| cancel.check()).map_err(Setback::Final)?;
            cancel.set_progress(arrived.bytes.len() as f32 / length as f32);
        }
        match arrived.bytes.len() as u64 {
            done if done == length => Ok(()),
            done => Err(Setback::Passing(format!("it broke off at {}%", 100 * done / length), None)),
        }
    }

    fn failure(&self, cause: &str) -> Error {
        Error::Model(format!("cannot download the model from {}: {cause}", self.endpoint))
    }
}

/// The bytes so far, and their copy on disk.
struct Arrived<'a> {
    bytes: &'a mut Vec<u8>,
    copy: &'a mut File,
    /// For messages.
    path: &'a Path,
}

impl Arrived<'_> {
    fn add(&mut self, piece: &[u8]) -> Result<()> {
        self.bytes.extend_from_slice(piece);
        self.copy.write_all(piece).map_err(|cause| Error::save(self.path, plain_cause(&cause)))
    }

    fn start_again(&mut self) -> Result<()> {
        self.bytes.clear();
        self.copy
            .set_len(0)
            .and_then(|()| self.copy.rewind())
            .map_err(|cause| Error::save(self.path, plain_cause(&cause)))
    }
}

fn wait(time: Duration, cancel: &Cancel) -> Result<()> {
    let start = Instant::now();
    while start.elapsed() < time {
        cancel.check()?;
        std::thread::sleep(time.min(Duration::from_millis(20)));
    }
    Ok(())
}

/// As in curl and Python, the scheme's own variable comes before `ALL_PROXY`. ureq has them the other way round
/// in the proxy that it finds, `general`, which also knows `NO_PROXY`.
fn proxy_for(
    endpoint: &str,
    variable: impl Fn(&str) -> Option<String>,
    general: Option<Proxy>,
) -> Result<Option<Proxy>> {
    let address: Uri = endpoint.parse().map_err(|_| Error::Model(format!("HF_ENDPOINT is no address: {endpoint}")))?;
    let name = format!("{}_proxy", address.scheme_str().unwrap_or("https"));
    match variable(&name).or_else(|| variable(&name.to_uppercase())) {
        _ if general.as_ref().is_some_and(|proxy| proxy.is_no_proxy(&address)) => Ok(None),
        Some(own) => Proxy::new(&own)
            .map(Some)
            .map_err(|_| Error::Model(format!("{} is no proxy's address", name.to_uppercase()))),
        None => Ok(general),
    }
}

#[cfg(test)]
mod tests;
