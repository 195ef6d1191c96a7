//! The functions that reach outside the chart: for a cluster, the clock or random numbers.

use super::{Arguments, MANY, Table};
use crate::chart::template::unstable::Reason;
use crate::chart::template::{Map, MapType, Value};

const RANDOM: &str =
    "randAlpha randAlphaNum randAscii randBytes randInt randNumeric shuffle uuidv4";
const KEYS: &str = "bcrypt buildCustomCert decryptAES derivePassword encryptAES genCA genCAWithKey genPrivateKey \
    genSelfSignedCert genSelfSignedCertWithKey genSignedCert genSignedCertWithKey htpasswd";

pub(super) const TABLE: Table = &[
    // As under `helm template`, these two ask nobody and find nothing.
    ("lookup", 4, 4, |a| {
        a.each(0, Arguments::bytes)?;
        Ok(Map::empty(MapType::Any).into())
    }),
    ("getHostByName", 1, 1, |a| a.bytes(0).map(|_| "".into())),
    // `docs/reference/charts.md` lists the rest.
    (RANDOM, 0, MANY, |_| Ok(Value::unstable(Reason::Random))),
    (KEYS, 0, MANY, |_| Ok(Value::unstable(Reason::Keys))),
    ("ago now", 0, MANY, |_| Ok(Value::unstable(Reason::Clock))),
];
