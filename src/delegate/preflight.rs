//! Finding the pools whose objects are valid, but with which the cloud starts no VM.

use super::{Error, Input};
use crate::api::Pool;

impl Input {
    /// For [`preflight`](super::WorkerDelegate::preflight): an error for each pool with more than
    /// `max_user_data` bytes of user data, and what `check` finds, by fields within the pool.
    pub fn preflight_pools(
        &self,
        max_user_data: usize,
        check: impl Fn(&Pool) -> Vec<Error>,
    ) -> Vec<Error> {
        let mut errors = Vec::new();
        for (index, pool) in self.worker.spec.pools.iter().enumerate() {
            let own = check(pool)
                .into_iter()
                .chain(self.oversized_user_data(pool, max_user_data));
            let in_worker = |field: &str| format!("spec.pools[{index}].{field}");
            errors.extend(own.map(|error| error.rename_fields(in_worker)));
        }
        errors
    }

    fn oversized_user_data(&self, pool: &Pool, most: usize) -> Option<Error> {
        let bytes = self.user_data(pool).ok()?.expose().len();
        let field = match pool.user_data_secret_ref {
            Some(_) => "userDataSecretRef",
            None => "userData",
        };
        let problem = format!(
            "gives pool {} {bytes} bytes of user data, and the cloud starts no VM with more than {most}",
            pool.name
        );
        let cure = "shorten the boot script, or have it download the rest";
        (bytes > most).then(|| Error::field(field, problem).cure(cure))
    }
}
