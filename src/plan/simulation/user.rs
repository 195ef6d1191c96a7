//! A shoot's owner, who edits the Worker and the Shoot.

use serde_json::{Value, json};

use super::dice::Dice;
use crate::delegate::Input;
use crate::plan::{Desired, Settings};

const ZONES: [&str; 3] = ["a", "b", "c"];

#[derive(Debug)]
struct Pool {
    name: &'static str,
    image: i32,
    minimum: i32,
    maximum: i32,
    zones: usize,
    swapped: bool,
    broken: bool,
    /// How the controller that served it first differs from ours.
    foreign: Option<Foreign>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Foreign {
    Hash,
    Bounds,
}

#[derive(Debug)]
pub(super) struct Spec {
    pools: Vec<Pool>,
    hibernating: bool,
    /// The shoot's number in its seed.
    number: usize,
}

impl Pool {
    fn new(name: &'static str, dice: &mut Dice) -> Self {
        let minimum = dice.within(0, 2);
        Self {
            name,
            image: 1,
            minimum,
            maximum: dice.within(minimum, 4),
            zones: 1,
            swapped: false,
            broken: false,
            foreign: None,
        }
    }

    fn manifest(&self) -> Value {
        let more = if self.foreign == Some(Foreign::Bounds) {
            3
        } else {
            0
        };
        let mut zones = ZONES[..self.zones].to_vec();
        if self.swapped {
            zones.reverse();
        }
        json!({
            "name": self.name,
            "nodeAgentSecretName": (self.foreign == Some(Foreign::Hash)).then_some("theirs"),
            "nodeTemplate": {"capacity": {"cpu": "1"}},
            "machineType": "local",
            "machineImage": {"name": "os", "version": format!("{}.0.0", self.image)},
            "minimum": self.minimum + more,
            "maximum": self.maximum + more,
            "maxSurge": if self.broken { json!("abc") } else { json!(1) },
            "maxUnavailable": 0,
            "zones": zones,
            "userData": "eA==",
        })
    }
}

impl Spec {
    pub(super) fn new(dice: &mut Dice) -> Self {
        let foreign = [None, None, Some(Foreign::Hash), Some(Foreign::Bounds)][dice.below(4)];
        Self {
            pools: vec![Pool {
                foreign,
                ..Pool::new("one", dice)
            }],
            hibernating: false,
            number: 0,
        }
    }

    /// One of several shoots: a pool with two or three machines in each zone.
    pub(super) fn numbered(number: usize, dice: &mut Dice) -> Self {
        let zones = dice.within(1, 2);
        let pool = Pool {
            minimum: zones * dice.within(2, 3),
            maximum: zones * 4,
            zones: zones.try_into().unwrap(),
            ..Pool::new("one", dice)
        };
        Self {
            pools: vec![pool],
            hibernating: false,
            number,
        }
    }

    pub(super) fn namespace(&self) -> String {
        format!("shoot{}", self.number)
    }

    /// Every other shoot has the same account.
    pub(super) fn region(&self) -> String {
        format!("r{}", self.number % 2)
    }

    pub(super) fn image(&self) -> i32 {
        self.pools[0].image
    }

    pub(super) fn set_image(&mut self, image: i32) {
        self.pools[0].image = image;
    }

    /// Makes one edit, and describes the result.
    pub(super) fn edit(&mut self, dice: &mut Dice) -> String {
        let index = dice.below(self.pools.len());
        let pool = &mut self.pools[index];
        match dice.below(10) {
            // Three images, so that a roll is sometimes taken back.
            0..3 => pool.image = (pool.image + dice.within(0, 1)) % 3 + 1,
            3 => (pool.minimum, pool.maximum) = (dice.within(0, 2), dice.within(2, 4)),
            4 => pool.zones = (pool.zones + 1).min(ZONES.len()),
            5 => pool.broken = !pool.broken,
            6 => self.hibernating = !self.hibernating,
            7 => pool.swapped = !pool.swapped,
            _ if self.pools.len() == 2 => drop(self.pools.remove(index)),
            _ => self.pools.push(Pool::new(
                if self.pools[0].name == "one" {
                    "two"
                } else {
                    "one"
                },
                dice,
            )),
        }
        format!("edit: {self:?}")
    }

    pub(super) fn mend(&mut self) {
        self.pools.iter_mut().for_each(|pool| pool.broken = false);
    }

    /// From now on our controller reads it. True if that gives other objects.
    pub(super) fn hand_over(&mut self) -> bool {
        self.pools[0].foreign.take().is_some()
    }

    pub(super) fn input(&self) -> Input {
        let worker = json!({
            "metadata": {"name": "worker", "namespace": self.namespace()},
            "spec": {"type": "local", "region": self.region(), "secretRef": {"name": "s"}, "pools": self.pools.iter().map(Pool::manifest).collect::<Value>()},
        });
        let versions = [1, 2, 3].map(
            |major| json!({"version": format!("{major}.0.0"), "image": format!("os:{major}")}),
        );
        let cluster = json!({"spec": {
            "cloudProfile": {"spec": {"providerConfig": {"machineImages": [{"name": "os", "versions": versions}]}}},
            "shoot": {"spec": {"purpose": (self.number == 0).then_some("production"), "kubernetes": {"version": "1.34.0"}, "hibernation": {"enabled": self.hibernating}}},
        }});
        Input::new(
            serde_json::from_value(worker).unwrap(),
            serde_json::from_value(cluster).unwrap(),
        )
    }

    pub(super) fn desired(&self) -> Desired {
        let input = self.input();
        let registry = crate::providers::built_in().unwrap();
        let factory = registry.factory("local").unwrap();
        let desired = Desired::new(
            factory,
            &*factory.init(&input).unwrap(),
            &input,
            Settings::default(),
        )
        .unwrap();
        assert_eq!(
            desired.invalid.len(),
            self.pools.iter().filter(|pool| pool.broken).count()
        );
        desired
    }
}
