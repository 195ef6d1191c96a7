//! The names of server groups, which have no tags to say whose they are.
//!
//! | Style | Name |
//! |---|---|
//! | New | 18 characters of the Shoot's UID, `-`, 8 digits of a hash of pool and policy |
//! | Old | `<technical ID>-<pool>-<10 random characters>` |
//!
//! An old name can have two readings: `shoot--p--a-b-c-0123456789` may belong to pool `b-c` of
//! shoot `a`, or to pool `c` of shoot `a-b`.

use sha2::{Digest, Sha256};

use crate::api::Pool;
use crate::delegate::{Error, Input, Version};

const UID_LENGTH: usize = 18;
const HASH_LENGTH: usize = 8;
const RANDOM_LENGTH: usize = 10;
const NEW_STYLE_ONLY: Version = Version::new(1, 35, 0);

#[derive(Clone, Copy)]
pub(super) struct Names<'a> {
    input: &'a Input,
    /// A Cluster that was written by hand may have none.
    uid: Option<&'a str>,
}

impl<'a> Names<'a> {
    pub(super) fn of(input: &'a Input) -> Self {
        let uid = input.cluster.shoot().metadata.uid.as_deref();
        let uid = uid.and_then(|uid| uid.get(..UID_LENGTH));
        Self { input, uid }
    }

    pub(super) fn new_name(self, pool: &Pool, policy: &str) -> Result<String, Error> {
        let uid = self.uid.ok_or_else(|| {
            Error::field(
                "the Cluster's spec.shoot.metadata.uid",
                "is missing or too short, and names the server groups",
            )
            .cure("copy it from the Shoot")
        })?;
        Ok(format!("{uid}-{}", hash(pool, policy)))
    }

    /// Whether it is a new-style name of this shoot.
    pub(super) fn is_new(self, name: &str) -> bool {
        name.rsplit_once('-').is_some_and(|(uid, hash)| {
            self.uid.map_or(uid.len() == UID_LENGTH, |own| own == uid)
                && hash.len() == HASH_LENGTH
                && hash.bytes().all(|digit| digit.is_ascii_hexdigit())
        })
    }

    /// Whether the pool may stay in a group of that name, if that has the policy.
    pub(super) fn suits(self, name: &str, pool: &Pool, policy: &str) -> Result<bool, Error> {
        if self.is_new(name) {
            return Ok(name.ends_with(&hash(pool, policy)));
        }
        Ok(self.input.kubernetes_version(pool)? < NEW_STYLE_ONLY)
    }

    /// The pool and the random part, if the name can be read as an old-style one of this shoot.
    pub(super) fn read_old(self, name: &str) -> Option<(&str, &str)> {
        let rest = name.strip_prefix(self.input.technical_id())?;
        rest.strip_prefix('-')?.rsplit_once('-')
    }

    /// Whether an old-style name of this shoot has no other reading.
    pub(super) fn is_plain(self, name: &str) -> bool {
        let id = self.input.technical_id();
        let shoot = id
            .strip_prefix("shoot--")
            .and_then(|id| id.split_once("--"));
        shoot.is_some_and(|(_, shoot)| !shoot.contains('-'))
            && self
                .read_old(name)
                .is_some_and(|(pool, _)| !pool.contains('-'))
    }

    /// Whether the name alone shows that an extension has made the group for this shoot.
    pub(super) fn proves_ours(self, name: &str) -> bool {
        let random = |(_, text): (&str, &str)| {
            text.len() == RANDOM_LENGTH && text.bytes().all(|c| c.is_ascii_alphanumeric())
        };
        (self.uid.is_some() && self.is_new(name))
            || (self.is_plain(name) && self.read_old(name).is_some_and(random))
    }
}

fn hash(pool: &Pool, policy: &str) -> String {
    let digest = Sha256::digest(format!("pool={},policy={policy}", pool.name));
    hex::encode(&digest[..HASH_LENGTH / 2])
}
