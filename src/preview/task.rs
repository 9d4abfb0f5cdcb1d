//! Work on a thread of its own, whose result is picked up later.

use std::sync::Arc;
use std::sync::mpsc::{Receiver, channel};

use crate::cancel::Cancel;
use crate::error::{Error, Result, catch_panic};

/// Tells the window that there is something to pick up.
pub type Wake = Arc<dyn Fn() + Send + Sync>;

/// Dropping it cancels the work.
pub struct Task<T> {
    result: Receiver<Result<T>>,
    cancel: Cancel,
}

impl<T: Send + 'static> Task<T> {
    /// A panic in `work` comes back as an error.
    pub fn spawn(wake: &Wake, work: impl FnOnce(&Cancel) -> Result<T> + Send + 'static) -> Self {
        let (sender, result) = channel();
        let cancel = Cancel::default();
        let theirs = cancel.clone();
        let wake = wake.clone();
        std::thread::spawn(move || {
            if sender.send(catch_panic(|| work(&theirs))).is_ok() {
                wake();
            }
        });
        Self { result, cancel }
    }

    /// Empties `slot` once its task has finished.
    pub fn take_finished(slot: &mut Option<Self>) -> Option<Result<T>> {
        let result = slot.as_ref()?.finished()?;
        *slot = None;
        Some(result)
    }

    /// Gives the result once.
    pub fn finished(&self) -> Option<Result<T>> {
        self.result.try_recv().ok()
    }

    pub fn wait(self) -> Result<T> {
        self.result.recv().unwrap_or(Err(Error::Cancelled))
    }

    pub fn progress(&self) -> f32 {
        self.cancel.progress()
    }

    /// Asks the work to stop. Its result still comes.
    pub fn cancel(&self) {
        self.cancel.cancel();
    }
}

impl<T> Drop for Task<T> {
    fn drop(&mut self) {
        self.cancel.cancel();
    }
}

/// Runs parallel work on threads of its own. In the shared pool it would wait for a long step to
/// end, or make a draft wait.
pub fn in_own_pool<T: Send>(work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(rayon::current_num_threads().min(8)).build();
    pool.map_err(|cause| Error::Internal(cause.to_string()))?.install(work)
}

/// A cache of one value, which is computed from its key on another thread.
pub struct AsyncCache<K, V> {
    done: Option<(K, Result<V>)>,
    running: Option<(K, Task<V>)>,
}

impl<K, V> Default for AsyncCache<K, V> {
    fn default() -> Self {
        Self { done: None, running: None }
    }
}

impl<K: PartialEq, V: Send + 'static> AsyncCache<K, V> {
    /// Picks up finished work, and starts on `key` unless that is done or other work is running.
    pub fn request(&mut self, key: K, wake: &Wake, work: impl FnOnce(&Cancel) -> Result<V> + Send + 'static) {
        self.collect();
        match &self.running {
            Some((running, task)) if *running != key => task.cancel(),
            None if self.done.as_ref().is_none_or(|(done, _)| *done != key) => {
                self.running = Some((key, Task::spawn(wake, |cancel| in_own_pool(|| work(cancel)))));
            }
            _ => {}
        }
    }

    pub fn collect(&mut self) {
        if let Some(result) = self.running.as_ref().and_then(|(_, task)| task.finished())
            && let Some((key, _)) = self.running.take()
            && !matches!(result, Err(Error::Cancelled))
        {
            self.done = Some((key, result));
        }
    }

    /// Blocks until the running work has ended. Only for when the window has gone.
    pub fn wait(&mut self) {
        if let Some((key, task)) = self.running.take() {
            self.done = Some((key, task.wait()));
        }
    }

    /// Gives up on the running key, and does not start on it again.
    pub fn stop(&mut self) {
        if let Some((key, _)) = self.running.take() {
            self.done = Some((key, Err(Error::Cancelled)));
        }
    }

    pub fn get(&self, key: &K) -> Option<&V> {
        self.latest().filter(|(done, _)| *done == key).map(|(_, value)| value)
    }

    pub fn error(&self, key: &K) -> Option<&Error> {
        self.done.as_ref().filter(|(done, _)| done == key)?.1.as_ref().err()
    }

    /// The last value, whichever key it was for.
    pub fn latest(&self) -> Option<(&K, &V)> {
        let (key, value) = self.done.as_ref()?;
        Some((key, value.as_ref().ok()?))
    }

    pub fn is_running(&self) -> bool {
        self.running.is_some()
    }
}
