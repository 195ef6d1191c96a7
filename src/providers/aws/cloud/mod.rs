//! What AWS itself says of a shoot. Every request only reads.
//!
//! - `session` signs in and signs requests, and `ec2` has the lists.
//! - `launch` checks the images, subnets and machine types of a roll, and `quota` its vCPUs.

mod ec2;
mod launch;
mod quota;
mod session;

use super::spec::driver_tags;
use crate::delegate::cloud::Stop;
use crate::delegate::{CloudView, Doubt, Input, Launch, Leftover, LeftoverKind, Vm, async_trait};
use session::Session;

pub(super) struct View;

#[async_trait]
impl CloudView for View {
    async fn vms(&self, input: &Input) -> Result<Vec<Vm>, Stop> {
        let (session, tags) = (Session::open(input).await?, driver_tags(input));
        let mut instances = ec2::instances(&session, Some(&tags[0])).await?;
        instances.retain(|instance| instance.tag_set.has_all(&tags));
        let vm = |instance: ec2::Instance| Vm {
            name: instance.tag_set.name(),
            running: Some(instance.is_running()),
            id: instance.instance_id,
            state: instance.instance_state.name,
            machine_type: Some(instance.instance_type),
            created: instance.launch_time,
        };
        Ok(instances.into_iter().map(vm).collect())
    }

    async fn leftovers(
        &self,
        input: &Input,
        kind: LeftoverKind,
    ) -> Result<Option<Vec<Leftover>>, Stop> {
        let (session, tags) = (Session::open(input).await?, driver_tags(input));
        let mut found = ec2::unattached(&session, kind, &tags[0]).await?;
        // The disk of a PersistentVolume has the cluster's tag too, but not the role's.
        found.retain(|part| part.tag_set.has_all(&tags));
        let leftover = |part: ec2::Part| Leftover {
            name: part.tag_set.name(),
            id: part.id,
        };
        Ok(Some(found.into_iter().map(leftover).collect()))
    }

    async fn check(&self, input: &Input, launches: &[Launch]) -> Vec<Doubt> {
        let session = match Session::open(input).await {
            Ok(session) => session,
            Err(stop) => return vec![Doubt::Fails(stop.into())],
        };
        let (images, subnets, types, quota) = tokio::join!(
            launch::images(&session, launches),
            launch::subnets(&session, launches),
            launch::machine_types(&session, launches),
            quota::check(&session, launches),
        );
        let failures = |errors: Vec<_>| errors.into_iter().map(Doubt::Fails).collect();
        let answers = [
            ("the images exist", images.map(failures)),
            ("the subnets exist and have room", subnets.map(failures)),
            ("the machine types are offered", types.map(failures)),
            ("the quota of vCPUs is enough", quota),
        ];
        let doubts = answers.into_iter().flat_map(|(question, answer)| {
            answer.unwrap_or_else(|stop| vec![Doubt::unanswered(question, stop)])
        });
        doubts.collect()
    }
}
