//! What a storage driver implements, and the drivers of a program.

use async_trait::async_trait;
use serde_json::Value;

use super::Error;
use super::context::ShootContext;
use crate::api::Labels;
use crate::api::storage::Node;

/// One kind of storage software.
///
/// The metadata that a call returns is saved in the status after the call. A crash may come in
/// between, and a migration loses the status, so every call must cope with finding its work done.
#[async_trait]
pub(super) trait Driver: Send + Sync {
    /// The value of `spec.driver` that selects it.
    fn driver_type(&self) -> &'static str;

    /// Called once, when the controller starts, with the operator's image for this driver.
    fn init(&mut self, image: Option<&str>) -> Result<(), Error>;

    /// Checks the spec and creates what the nodes share. No node is deployed before it succeeds.
    async fn add_cluster(&self, ctx: &ShootContext<'_>) -> Result<Labels, Error>;

    /// Called in place of `add_cluster` in each later pass. An error leaves the nodes as they are.
    async fn update_cluster(&self, ctx: &ShootContext<'_>, nodes: &[Node])
    -> Result<Labels, Error>;

    /// Called when the last node has been deleted.
    async fn delete_cluster(&self, ctx: &ShootContext<'_>) -> Result<(), Error>;

    /// The Deployment that runs the software on a node, without its name. `old` is the live one.
    fn make_deployment(
        &self,
        ctx: &ShootContext,
        node: &Node,
        old: Option<&Value>,
    ) -> Result<Value, Error>;

    /// Creates the node's volumes. It is called once that Deployment is ready.
    async fn add_node(&self, ctx: &ShootContext<'_>, node: &Node) -> Result<Labels, Error>;

    /// Called in place of `add_node` in each later pass, whatever the node's phase.
    async fn update_node(&self, ctx: &ShootContext<'_>, node: &Node) -> Result<Labels, Error>;

    /// Removes what `add_node` made. The Deployment is deleted afterwards.
    async fn delete_node(&self, ctx: &ShootContext<'_>, node: &Node) -> Result<(), Error>;
}

pub(crate) struct Drivers(Vec<Box<dyn Driver>>);

impl Drivers {
    /// Initializes each driver. `images` are by driver type, and the last one wins.
    pub(super) fn new(
        drivers: Vec<Box<dyn Driver>>,
        images: &[(String, String)],
    ) -> Result<Self, Error> {
        let mut drivers = Self(drivers);
        for (driver_type, _) in images {
            drivers.find("--storage-image", driver_type)?;
        }
        for driver in &mut drivers.0 {
            let image = images.iter().rfind(|(of, _)| of == driver.driver_type());
            driver.init(image.map(|(_, image)| image.as_str()))?;
        }
        Ok(drivers)
    }

    /// The driver that `field` names.
    pub(super) fn find(&self, field: &str, driver_type: &str) -> Result<&dyn Driver, Error> {
        let mut all = self.0.iter().map(Box::as_ref);
        all.find(|driver| driver.driver_type() == driver_type)
            .ok_or_else(|| {
                let known: Vec<&str> = self.0.iter().map(|d| d.driver_type()).collect();
                let known = known.join(", ");
                let problem = format!("there is no driver {driver_type:?}; choose from {known}");
                Error::field(field, problem)
            })
    }
}
