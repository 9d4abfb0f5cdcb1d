//! Fetching the weights from Hugging Face. This is Diptych's only use of the network.

use std::io::Read;
use std::path::Path;
use std::time::Duration;

use ureq::Agent;
use ureq::tls::{RootCerts, TlsConfig};

use super::store::{self, Contents, FILE_NAME, REPOSITORY, REVISION, variable};
use crate::cancel::Cancel;
use crate::error::{Error, Result};
use crate::io::{plain_cause, write_atomically};

const USUAL_TIMEOUT_SECONDS: u32 = 30;
const PIECE_BYTES: u64 = 64 << 10;

pub struct Hub {
    endpoint: String,
    token: Option<String>,
    is_offline: bool,
    /// How long the server may be silent.
    timeout: Duration,
}

impl Hub {
    pub fn from_environment() -> Self {
        let is_true = |word: String| ["1", "on", "yes", "true"].contains(&word.to_ascii_lowercase().as_str());
        let seconds = variable("HF_HUB_DOWNLOAD_TIMEOUT").and_then(|seconds| seconds.parse().ok());
        Self {
            timeout: Duration::from_secs(seconds.unwrap_or(USUAL_TIMEOUT_SECONDS).into()),
            endpoint: variable("HF_ENDPOINT").unwrap_or("https://huggingface.co".into()),
            token: variable("HF_TOKEN"),
            is_offline: variable("HF_HUB_OFFLINE").is_some_and(is_true),
        }
    }

    /// Does nothing if `file` is already right. It is written only when all has arrived and been checked.
    pub fn fetch(&self, file: &Path, wanted: Contents, cancel: &Cancel) -> Result<()> {
        store::refuse_another_model(file, wanted)?;
        if store::read(file, wanted).is_ok() {
            return Ok(());
        }
        if self.is_offline {
            return Err(self.failure("HF_HUB_OFFLINE is set"));
        }
        let folder = file.parent().unwrap_or(file);
        std::fs::create_dir_all(folder).map_err(|cause| Error::save(file, plain_cause(&cause)))?;
        let bytes = self.download(wanted.bytes, cancel)?;
        if !wanted.are(&bytes) {
            return Err(self.failure("what arrived has the wrong checksum"));
        }
        write_atomically(file, &bytes)
    }

    fn download(&self, length: u64, cancel: &Cancel) -> Result<Vec<u8>> {
        #[allow(deprecated, reason = "the post-quantum provider is a long C build, and the file is public")]
        let tls = TlsConfig::builder()
            .root_certs(RootCerts::PlatformVerifier)
            .unversioned_rustls_crypto_provider(rustls::crypto::ring::default_provider().into());
        let config = Agent::config_builder().tls_config(tls.build());
        let agent = config.timeout_connect(Some(self.timeout)).timeout_per_read(Some(self.timeout)).build();
        let address = format!("{}/{REPOSITORY}/resolve/{REVISION}/{FILE_NAME}", self.endpoint.trim_end_matches('/'));
        let mut request = agent.new_agent().get(address);
        if let Some(token) = &self.token {
            request = request.header("Authorization", format!("Bearer {token}"));
        }
        let response = request.call().map_err(|cause| match cause {
            ureq::Error::StatusCode(status) => self.failure(&format!("the server answered with status {status}")),
            cause => self.failure(&plain_cause(&cause.into_io())),
        })?;

        let (mut body, mut bytes) = (response.into_body().into_reader().take(length), Vec::new());
        while (bytes.len() as u64) < length {
            cancel.check()?;
            if !matches!((&mut body).take(PIECE_BYTES).read_to_end(&mut bytes), Ok(1..)) {
                return Err(self.failure(&format!("it broke off at {}%", 100 * bytes.len() as u64 / length)));
            }
            cancel.set_progress(bytes.len() as f32 / length as f32);
        }
        Ok(bytes)
    }

    fn failure(&self, cause: &str) -> Error {
        Error::Model(format!("cannot download the model from {}: {cause}", self.endpoint))
    }
}

#[cfg(test)]
mod tests {
    use std::io::{BufRead, BufReader, Write};
    use std::net::TcpListener;

    use super::*;

    /// The first example of FIPS 180.
    const ABC: Contents =
        Contents { bytes: 3, sha256: "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad" };

    /// A hub on this machine, which answers one request for the weights.
    fn hub(status: u16, body: &'static str) -> Hub {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let endpoint = format!("http://{}/", listener.local_addr().unwrap());
        std::thread::spawn(move || {
            let (mut stream, _) = listener.accept().unwrap();
            let lines = BufReader::new(&stream).lines().map(Result::unwrap);
            let request: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
            let is_known = request[0].starts_with(&format!("GET /{REPOSITORY}/resolve/{REVISION}/{FILE_NAME} "));
            write!(stream, "HTTP/1.1 {} \r\nContent-Length: 3\r\n\r\n{body}", if is_known { status } else { 404 })
        });
        Hub { endpoint, token: None, is_offline: false, timeout: Duration::from_secs(120) }
    }

    #[test]
    fn a_download_replaces_a_damaged_file_and_is_not_repeated() {
        let folder = tempfile::tempdir().unwrap();
        let (file, hub, cancel) = (folder.path().join(FILE_NAME), hub(200, "abc"), Cancel::default());
        std::fs::write(&file, "abd").unwrap();
        assert!(store::read(&file, ABC).unwrap_err().to_string().contains("checksum is wrong"));
        hub.fetch(&file, ABC, &cancel).unwrap();
        assert_eq!((store::read(&file, ABC).unwrap(), cancel.progress()), (b"abc".into(), 1.0));
        assert_eq!(Hub { is_offline: true, ..hub }.fetch(&file, ABC, &cancel), Ok(()));
    }

    #[test]
    fn another_models_weights_are_left_alone() {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, "other").unwrap();
        let error = hub(200, "abc").fetch(file.path(), ABC, &Cancel::default()).unwrap_err();
        assert!(error.to_string().contains("another model") && std::fs::read(&file).unwrap() == b"other");
    }

    #[test]
    fn a_download_that_fails_names_its_cause_and_leaves_no_file() {
        let (folder, cancelled) = (tempfile::tempdir().unwrap(), Cancel::default());
        cancelled.cancel();
        for (hub, cancel, cause) in [
            (hub(200, "abd"), Cancel::default(), "wrong checksum"),
            (hub(200, "a"), Cancel::default(), "broke off at 33%"),
            (hub(503, "abc"), Cancel::default(), "status 503"),
            (Hub { is_offline: true, ..hub(200, "abc") }, Cancel::default(), "HF_HUB_OFFLINE"),
            (hub(200, "abc"), cancelled, "cancelled"),
        ] {
            let error = hub.fetch(&folder.path().join(FILE_NAME), ABC, &cancel).unwrap_err().to_string();
            assert!(error.contains(cause), "{error}");
            assert_eq!(folder.path().read_dir().unwrap().count(), 0);
        }
    }
}
