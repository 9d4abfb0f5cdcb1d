//! The latest encodings, each made on threads of its own so that it outlives the request for it.

use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use super::SamEmbedding;
use crate::cancel::Cancel;
use crate::cpu::lock;
use crate::error::{Error, Result, catch_panic};
use crate::raster::Area;

/// Each holds 17 MB.
const MOST_KEPT: usize = 4;
const POLL_INTERVAL: Duration = Duration::from_millis(5);

#[derive(Clone, Copy, PartialEq)]
pub struct Key {
    pub checksum: u32,
    pub window: Area,
}

/// Dropping it stops the work.
struct Job<T> {
    key: Key,
    cancel: Cancel,
    result: Arc<OnceLock<Result<Arc<T>>>>,
}

impl<T> Drop for Job<T> {
    fn drop(&mut self) {
        self.cancel.cancel();
    }
}

impl<T: Send + Sync + 'static> Job<T> {
    fn start(key: Key, encode: impl FnOnce(&Cancel) -> Result<T> + Send + 'static) -> Self {
        let job = Self { key, cancel: Cancel::default(), result: Arc::default() };
        let (cancel, result) = (job.cancel.clone(), job.result.clone());
        // In the shared pool the plain cutout would have to wait for it.
        std::thread::spawn(move || {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(rayon::current_num_threads()).build();
            let pool = pool.map_err(|cause| Error::Internal(cause.to_string()));
            result.get_or_init(|| catch_panic(|| pool?.install(|| encode(&cancel)).map(Arc::new)));
        });
        job
    }
}

/// The last used is last.
pub struct Encodings<T = SamEmbedding>(Mutex<Vec<Arc<Job<T>>>>);

impl<T> Default for Encodings<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T: Send + Sync + 'static> Encodings<T> {
    pub fn get(
        &self,
        key: Key,
        encode: impl FnOnce(&Cancel) -> Result<T> + Send + 'static,
        cancel: &Cancel,
        meanwhile: impl FnOnce(),
    ) -> Result<Arc<T>> {
        let job = self.job(key, encode);
        if !matches!(job.result.get(), Some(Ok(_))) {
            meanwhile();
        }
        loop {
            if let Some(result) = job.result.get() {
                return result.clone();
            }
            cancel.check()?;
            cancel.set_progress(job.cancel.progress());
            std::thread::sleep(POLL_INTERVAL);
        }
    }

    fn job(&self, key: Key, encode: impl FnOnce(&Cancel) -> Result<T> + Send + 'static) -> Arc<Job<T>> {
        let mut jobs = lock(&self.0);
        // A failure is tried again, and other work that nobody waits for gives way.
        jobs.retain(|job| job.result.get().map_or(job.key == key || Arc::strong_count(job) > 1, Result::is_ok));
        let job = match jobs.iter().position(|job| job.key == key) {
            Some(index) => jobs.remove(index),
            None => Arc::new(Job::start(key, encode)),
        };
        jobs.push(job.clone());
        if jobs.len() > MOST_KEPT {
            jobs.remove(0);
        }
        job
    }

    pub fn is_busy(&self) -> bool {
        lock(&self.0).iter().any(|job| job.result.get().is_none())
    }

    pub fn stop(&self) {
        lock(&self.0).extract_if(.., |job| job.result.get().is_none()).for_each(|job| job.cancel.cancel());
    }
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc::channel;

    use super::*;

    fn key(checksum: u32) -> Key {
        Key { checksum, window: Area { left: 0, top: 0, right: 1, bottom: 1 } }
    }

    #[test]
    fn an_encoding_outlives_its_request_and_is_made_once() {
        let (encodings, overtaken, (release, released)) = (Encodings::default(), Cancel::default(), channel());
        let first = encodings.get(key(1), move |_| Ok(released.recv().unwrap()), &overtaken, || overtaken.cancel());
        assert!(first == Err(Error::Cancelled) && encodings.is_busy());
        let second = encodings.get(key(1), |_| Ok("again"), &Cancel::default(), || release.send("once").unwrap());
        let third = encodings.get(key(1), |_| Ok("again"), &Cancel::default(), || panic!("nothing to wait for"));
        assert_eq!([*second.unwrap(), *third.unwrap()], ["once"; 2]);
    }

    #[test]
    fn another_picture_stops_an_encoding_that_nobody_waits_for() {
        let (encodings, overtaken, (tell, told)) = (Encodings::default(), Cancel::default(), channel());
        let endless = move |cancel: &Cancel| {
            tell.send(cancel.clone()).unwrap();
            std::iter::repeat_with(|| cancel.check()).try_for_each(|check| check)
        };
        assert!(encodings.get(key(1), endless, &overtaken, || overtaken.cancel()).is_err());
        encodings.get(key(2), |_| Ok(()), &Cancel::default(), || ()).unwrap();
        assert_eq!(told.recv().unwrap().check(), Err(Error::Cancelled));
    }

    #[test]
    fn a_failure_is_tried_again() {
        let (encodings, cancel) = (Encodings::default(), Cancel::default());
        assert!(encodings.get(key(1), |_| Err(Error::Model("missing".into())), &cancel, || ()).is_err());
        assert_eq!(encodings.get(key(1), |_| Ok(3), &cancel, || ()), Ok(Arc::new(3)));
    }
}
