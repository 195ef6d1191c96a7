//! Ways in which Worker extensions have failed their users. Each test names the upstream reports.

mod edits;
mod endings;
mod waiting;

use serde_json::{Value, json};

use crate::fixtures::AWS;
use crate::harness::Shoot;

/// The AWS example with its first pool alone, edited, and a third zone in the infrastructure.
fn load_aws(shoot: &Shoot, edit: impl Fn(&mut Value)) {
    shoot.load_with(AWS, |object| {
        if object["kind"] == "Worker" {
            let subnets = &mut object["spec"]["infrastructureProviderStatus"]["vpc"]["subnets"];
            subnets
                .as_array_mut()
                .unwrap()
                .push(json!({"purpose": "nodes", "zone": "eu-west-1c", "id": "subnet-c"}));
            object["spec"]["pools"].as_array_mut().unwrap().truncate(1);
            edit(&mut object["spec"]["pools"][0]);
        }
    });
}
