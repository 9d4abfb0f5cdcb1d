//! Downloads from a mock hub on this machine.

use std::io::{BufRead, BufReader};
use std::net::TcpListener;
use std::sync::mpsc::{Receiver, channel};

use super::*;

/// The first example of FIPS 180.
const ABC: Contents = Contents { bytes: 3, sha256: "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad" };
const WHOLE: &str = "200 \r\nContent-Length: 3\r\n\r\nabc";
const CUT: &str = "200 \r\nContent-Length: 3\r\n\r\na";
const REST: &str = "206 \r\nContent-Length: 2\r\n\r\nbc";
const BUSY: &str = "503 \r\nConnection: close\r\nContent-Length: 0\r\n\r\n";

/// It gives these answers in turn and then repeats the last, and passes on each request in lower case.
fn hub(answers: &'static [&'static str]) -> (Hub, Receiver<String>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let endpoint = format!("http://{}/", listener.local_addr().unwrap());
    let (tell, requests) = channel();
    std::thread::spawn(move || {
        for (index, mut stream) in listener.incoming().flatten().enumerate() {
            let read_request = |stream: &std::net::TcpStream| {
                let lines = BufReader::new(stream).lines().map_while(Result::ok);
                lines.take_while(|line| !line.is_empty()).collect::<Vec<_>>().join("\n").to_lowercase()
            };
            let mut request = read_request(&stream);
            // As a proxy, it opens the tunnel and then plays the hub as well.
            if request.starts_with("connect") {
                _ = write!(stream, "HTTP/1.1 200 \r\n\r\n");
                request += &read_request(&stream);
            }
            _ = tell.send(request);
            _ = write!(stream, "HTTP/1.1 {}", answers[index.min(answers.len() - 1)]);
        }
    });
    let timeout = Duration::from_secs(120);
    (Hub { endpoint, token: None, proxy: None, is_offline: false, timeout, first_wait: Duration::ZERO }, requests)
}

fn fetch_into(folder: &tempfile::TempDir, hub: &Hub) -> Result<()> {
    hub.fetch(&folder.path().join(FILE_NAME), ABC, &Cancel::default())
}

fn assert_fetched(hub: &Hub) {
    let folder = tempfile::tempdir().unwrap();
    fetch_into(&folder, hub).unwrap();
    assert_eq!(std::fs::read(folder.path().join(FILE_NAME)).unwrap(), b"abc");
    assert_eq!(folder.path().read_dir().unwrap().count(), 1);
}

#[test]
fn a_download_replaces_a_damaged_file_and_is_not_repeated() {
    let folder = tempfile::tempdir().unwrap();
    let (hub, requests) = hub(&[WHOLE]);
    let file = folder.path().join(FILE_NAME);
    std::fs::write(&file, "abd").unwrap();
    assert!(store::read(&file, ABC).unwrap_err().to_string().contains("checksum is wrong"));
    fetch_into(&folder, &hub).unwrap();
    assert_eq!(store::read(&file, ABC).unwrap(), b"abc");
    assert!(requests.recv().unwrap().starts_with(&format!("get /{REPOSITORY}/resolve/{REVISION}/{FILE_NAME} ")));
    assert_eq!(fetch_into(&folder, &Hub { is_offline: true, ..hub }), Ok(()));
}

#[test]
fn another_models_weights_are_left_alone() {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, "other").unwrap();
    let error = hub(&[WHOLE]).0.fetch(file.path(), ABC, &Cancel::default()).unwrap_err();
    assert!(error.to_string().contains("another model") && std::fs::read(&file).unwrap() == b"other");
}

#[test]
fn a_broken_download_resumes_through_a_busy_server() {
    const THROTTLED: &str = "429 \r\nConnection: close\r\nRetry-After: 0\r\nContent-Length: 0\r\n\r\n";
    let (resuming, requests) = hub(&[BUSY, CUT, THROTTLED, REST]);
    assert_fetched(&resuming);
    let ranges: Vec<_> = requests.try_iter().map(|request| request.contains("range: bytes=1-")).collect();
    assert_eq!(ranges, [false, false, true, true]);
    assert_fetched(&hub(&[CUT, WHOLE]).0);
}

#[test]
fn a_later_run_goes_on_where_a_failed_one_stopped() {
    let folder = tempfile::tempdir().unwrap();
    assert!(fetch_into(&folder, &hub(&[CUT, BUSY]).0).is_err());
    assert_eq!(fetch_into(&folder, &hub(&[REST]).0), Ok(()));
}

#[test]
fn a_stale_token_is_dropped() {
    let (hub, requests) = hub(&["401 \r\nConnection: close\r\nContent-Length: 0\r\n\r\n", WHOLE]);
    assert_fetched(&Hub { token: Some("stale".into()), ..hub });
    assert_eq!(requests.try_iter().map(|request| request.contains("bearer stale")).collect::<Vec<_>>(), [true, false]);
}

#[test]
fn the_schemes_own_proxy_comes_before_a_socks_one() {
    let (proxy, requests) = hub(&[WHOLE]);
    let (hub, direct_requests) = hub(&[BUSY]);
    let socks = || Proxy::new(&hub.endpoint.replace("http", "socks5")).ok();
    let chosen = |endpoint: &str, set: &str| {
        proxy_for(endpoint, |name| (name == set).then(|| proxy.endpoint.clone()), socks()).unwrap()
    };
    let own_port = Proxy::new(&proxy.endpoint).unwrap().port();
    let secure = hub.endpoint.replace("http", "https");
    assert_eq!(chosen(&secure, "HTTPS_PROXY").unwrap().port(), own_port);
    assert_eq!(chosen(&secure, "HTTP_PROXY").unwrap().port(), socks().unwrap().port());

    let through = chosen(&hub.endpoint, "http_proxy");
    assert_fetched(&Hub { proxy: through, ..hub });
    assert_eq!((requests.try_iter().count(), direct_requests.try_iter().count()), (1, 0));
}

#[test]
fn a_download_that_fails_names_its_cause_and_leaves_no_model() {
    for (hub, cause) in [
        (hub(&["200 \r\nContent-Length: 3\r\n\r\nabd"]).0, "wrong checksum"),
        (hub(&[CUT]).0, "broke off at 33%"),
        (hub(&[BUSY]).0, "status 503"),
        (hub(&["404 \r\nContent-Length: 0\r\n\r\n"]).0, "status 404"),
        (Hub { is_offline: true, ..hub(&[WHOLE]).0 }, "HF_HUB_OFFLINE"),
    ] {
        let folder = tempfile::tempdir().unwrap();
        let error = fetch_into(&folder, &hub).unwrap_err().to_string();
        assert!(error.contains(cause) && !folder.path().join(FILE_NAME).exists(), "{error}");
    }
}
