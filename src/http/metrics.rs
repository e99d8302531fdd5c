//! Prometheus metrics. Every label comes from a closed set, so none can hold patient data.

use std::time::Duration;

use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::ConstGauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::Registry;

use super::Admission;
use crate::domain::Correction;
use crate::memory;

type Labels<const N: usize> = [(&'static str, String); N];

pub struct Metrics {
    requests: Family<Labels<2>, Counter>,
    studies: Family<Labels<2>, Counter>,
    claims: Family<Labels<2>, Counter>,
    stages: Family<Labels<1>, Histogram, fn() -> Histogram>,
}

impl Default for Metrics {
    fn default() -> Self {
        Self {
            requests: Family::default(),
            studies: Family::default(),
            claims: Family::default(),
            stages: Family::new_with_constructor(|| {
                Histogram::new(exponential_buckets(0.001, 2.0, 16))
            }),
        }
    }
}

impl Metrics {
    pub(super) fn request(&self, route: &str, status: u16) {
        let labels = [("route", route.into()), ("status", status.to_string())];
        self.requests.get_or_create(&labels).inc();
    }

    pub(super) fn stage(&self, stage: &'static str, time: Duration) {
        let labels = [("stage", stage.into())];
        (self.stages.get_or_create(&labels)).observe(time.as_secs_f64());
    }

    pub(super) fn study(&self, result: &Correction) {
        let labels = [
            ("checked", result.image.checked.to_string()),
            ("urgent", result.priority.urgent.to_string()),
        ];
        self.studies.get_or_create(&labels).inc();
        for claim in &result.findings {
            let action = serde_json::json!(claim.action);
            let labels = [
                ("finding", claim.finding.name().into()),
                ("action", action.as_str().unwrap_or_default().into()),
            ];
            self.claims.get_or_create(&labels).inc();
        }
    }

    /// In the OpenMetrics text format.
    pub(super) fn text(&self, admission: &Admission) -> Result<String, std::fmt::Error> {
        let mut registry = Registry::with_prefix("overread");
        registry.register("requests", "Answers", self.requests.clone());
        registry.register("studies", "Studies read", self.studies.clone());
        registry.register("claims", "Claims judged", self.claims.clone());
        registry.register("stage_seconds", "A study's stages", self.stages.clone());
        let (plan, pools) = (&admission.plan, &admission.pools);
        let reserved = pools.files.reserved_bytes() + pools.decode.reserved_bytes();
        let resident = memory::resident_bytes().unwrap_or(0);
        let (taken, busy) = (admission.places_taken(), admission.workers_busy());
        for (name, help, value) in [
            ("places", "Requests that can be held", plan.places as u64),
            ("places_taken", "Requests running or waiting", taken as u64),
            ("workers", "Compute threads", plan.workers as u64),
            ("workers_busy", "Compute threads at work", busy as u64),
            ("memory_budget_bytes", "The budget", plan.total_bytes),
            ("memory_reserved_bytes", "Held for studies", reserved),
            ("memory_resident_bytes", "The process's memory", resident),
        ] {
            registry.register(name, help, ConstGauge::new(value as i64));
        }
        let mut text = String::new();
        prometheus_client::encoding::text::encode(&mut text, &registry)?;
        Ok(text)
    }
}
