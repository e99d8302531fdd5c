//! Which requests are taken on, and when each gets memory and a worker.
//!
//! A place in the queue is given at once or not at all. Its holder then waits, in this order, for
//! room for its files, for room to decode them, and for a worker. All of these are held by values,
//! so a client that leaves gives them back.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, mpsc};
use std::time::Duration;

use axum::extract::Request;
use axum::http::StatusCode;
use tokio::sync::{Semaphore, oneshot};

use super::Problem;
use super::form::{Form, Upload};
use crate::budget::QUEUE_WAIT_MAX_S;
use crate::memory::{self, Plan, Pools};

type Job = Box<dyn FnOnce() + Send>;

pub struct Admission {
    pub plan: Plan,
    pub pools: Pools,
    places: Arc<Semaphore>,
    idle_workers: Arc<Semaphore>,
    jobs: mpsc::Sender<Job>,
    closing: AtomicBool,
}

impl Admission {
    /// Starts the workers. They are threads of their own, since each keeps a heap that is counted
    /// in the budget.
    pub fn new(plan: Plan) -> std::io::Result<Self> {
        let pools = Pools::new(&plan);
        let (jobs, queue) = mpsc::channel::<Job>();
        let queue = Arc::new(Mutex::new(queue));
        for queue in std::iter::repeat_n(queue, plan.workers) {
            let next = move || queue.lock().ok()?.recv().ok();
            std::thread::Builder::new()
                .name("worker".into())
                .spawn(move || std::iter::from_fn(next).for_each(|job| job()))?;
        }
        Ok(Self {
            plan,
            pools,
            places: Arc::new(Semaphore::new(plan.places)),
            idle_workers: Arc::new(Semaphore::new(plan.workers)),
            jobs,
            closing: AtomicBool::new(false),
        })
    }

    /// Takes a place for a multipart request and reads it, or refuses it unread.
    pub async fn receive(&self, request: Request) -> Result<Form, Problem> {
        let upload = Upload::new(request, &self.pools.files, self.plan.study_max_bytes())?;
        self.check_open()?;
        let place = Arc::clone(&self.places).try_acquire_owned().map_err(|_| {
            let detail = "the queue is full; try again shortly";
            Problem::new(StatusCode::TOO_MANY_REQUESTS, "busy", detail)
        })?;
        upload.read(place).await
    }

    /// Runs `work` on a worker, with room to decode the form's images one at a time. A panic fails
    /// this request alone.
    pub async fn compute<T: Send + 'static>(
        &self,
        form: Form,
        work: impl FnOnce(&Form) -> Result<T, Problem> + Send + 'static,
    ) -> Result<T, Problem> {
        let need = memory::decode_bytes(&form.images());
        let room = in_time(self.pools.decode.reserve(need)).await??;
        let worker = in_time(Arc::clone(&self.idle_workers).acquire_owned()).await?;
        let (reply, answer) = oneshot::channel();
        // The job owns all that it uses: it may outlive a client that leaves.
        let _ = self.jobs.send(Box::new(move || {
            let outcome = catch_unwind(AssertUnwindSafe(|| work(&form)));
            drop((form, room, worker));
            if let Ok(outcome) = outcome {
                let _ = reply.send(outcome);
            }
        }));
        let fault = |_| Problem::internal("an internal fault stopped this study");
        answer.await.map_err(fault)?
    }

    pub fn check_open(&self) -> Result<(), Problem> {
        if self.closing.load(Ordering::Relaxed) {
            return Err(Problem::unavailable("stopping", "the service is stopping"));
        }
        Ok(())
    }

    /// Takes no more requests, and waits for those taken.
    pub async fn close(&self) {
        self.closing.store(true, Ordering::Relaxed);
        let _ = self.places.acquire_many(self.plan.places as u32).await;
    }

    pub fn places_taken(&self) -> usize {
        self.plan.places - self.places.available_permits()
    }

    pub fn workers_busy(&self) -> usize {
        self.plan.workers - self.idle_workers.available_permits()
    }
}

/// Bounds a wait in the queue.
pub(super) async fn in_time<T>(turn: impl Future<Output = T>) -> Result<T, Problem> {
    let waited = tokio::time::timeout(Duration::from_secs(QUEUE_WAIT_MAX_S), turn).await;
    waited.map_err(|_| {
        let detail = format!("no room came free in {QUEUE_WAIT_MAX_S} s; try again shortly");
        Problem::unavailable("busy", detail)
    })
}
