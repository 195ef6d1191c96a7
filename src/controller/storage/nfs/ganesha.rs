//! The configuration of NFS-Ganesha.
//!
//! It has no escaping that holds in every place, so only checked names and addresses go into it.

use std::collections::BTreeMap;
use std::net::IpAddr;

use crate::api::storage::Export;
use crate::controller::storage::Error;
use crate::controller::storage::context::check_name;

pub(super) const PORT: u16 = 2049;
/// Where the container has `spec.path`.
pub(super) const ROOT: &str = "/srv";
const MAX_EXPORTS: usize = 64;

/// The number of each export by its name.
pub(super) type Ids = BTreeMap<String, u16>;

pub(super) fn check(exports: &[Export]) -> Result<(), Error> {
    if !(1..=MAX_EXPORTS).contains(&exports.len()) {
        let problem = format!("it has {}; list 1 to {MAX_EXPORTS}", exports.len());
        return Err(Error::field("spec.exports", problem));
    }
    for (index, export) in exports.iter().enumerate() {
        let field = |name: &str| format!("spec.exports[{index}].{name}");
        check_name(&field("name"), &export.name)?;
        if exports.iter().take(index).any(|e| e.name == export.name) {
            let problem = "it occurs twice; give each export a name of its own";
            return Err(Error::field(field("name"), problem));
        }
        if !export.capacity.value().is_ok_and(|bytes| bytes > 0) {
            let problem = "it is no size; write one above zero, such as 10Gi";
            return Err(Error::field(field("capacity"), problem));
        }
        if let Some(index) = export.clients.iter().position(|c| client(c).is_none()) {
            let problem = "write an IP, or a range such as 10.250.0.0/16; for IPv6, up to /99";
            return Err(Error::field(field(&format!("clients[{index}]")), problem));
        }
    }
    Ok(())
}

pub(super) fn is_client(text: &str) -> bool {
    client(text).is_some()
}

/// Parses an address or a range, and returns it in a form that is safe in the configuration.
fn client(text: &str) -> Option<String> {
    let Some((address, length)) = text.split_once('/') else {
        return Some(text.parse::<IpAddr>().ok()?.to_string());
    };
    let (address, length) = (address.parse::<IpAddr>().ok()?, length.parse::<u8>().ok()?);
    // Ganesha takes only lengths from 1 to 99.
    match (address, length) {
        (_, 0) => Some("*".into()),
        (IpAddr::V6(_), 128) => Some(address.to_string()),
        (IpAddr::V4(_), ..=32) | (IpAddr::V6(_), ..=99) => Some(format!("{address}/{length}")),
        _ => None,
    }
}

/// Numbers the exports. Each keeps its `old` number, which is part of its clients' file handles.
pub(super) fn ids(exports: &[Export], old: &Ids) -> Ids {
    let mut free = (1..=u16::MAX).filter(|id| old.values().all(|used| used != id));
    let entry = |export: &Export| {
        let id = old.get(&export.name).copied().or_else(|| free.next())?;
        Some((export.name.clone(), id))
    };
    exports.iter().filter_map(entry).collect()
}

pub(super) fn mount_path(export: &Export) -> String {
    format!("/{}", export.name)
}

/// Builds the configuration, for NFSv4 only: that needs one TCP port, and neither rpcbind nor a
/// lock daemon. `exports` have passed [`check`], and each has clients.
pub(super) fn config(address: &str, exports: &[Export], ids: &Ids) -> String {
    let general = format!(
        "NFS_CORE_PARAM {{
    Bind_Addr = {address};
    NFS_Port = {PORT};
    Protocols = 4;
    Enable_UDP = false;
    Enable_NLM = false;
    Enable_RQUOTA = false;
}}
NFS_KRB5 {{
    Active_krb5 = false;
}}
NFSv4 {{
    Only_Numeric_Owners = true;
    RecoveryRoot = \"{ROOT}/.recovery\";
}}
"
    );
    let block = |export: &Export| {
        let clients: Vec<String> = export.clients.iter().filter_map(|c| client(c)).collect();
        let clients = clients.join(", ");
        Some(format!(
            "EXPORT {{
    Export_Id = {};
    Path = \"{ROOT}/{}\";
    Pseudo = \"{}\";
    Protocols = 4;
    Transports = TCP;
    SecType = sys;
    Squash = No_Root_Squash;
    Access_Type = None;
    CLIENT {{ Clients = {clients}; Protocols = 4; Access_Type = RW; }}
    FSAL {{ Name = VFS; }}
}}
",
            ids.get(&export.name)?,
            export.name,
            mount_path(export),
        ))
    };
    let blocks = exports.iter().filter_map(block);
    [general].into_iter().chain(blocks).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn exports(list: &[Value]) -> Vec<Export> {
        let complete = |fields: &Value| {
            let mut export = json!({"name": "data", "capacity": "1Gi"});
            (export.as_object_mut().unwrap()).extend(fields.as_object().unwrap().clone());
            serde_json::from_value(export).unwrap()
        };
        list.iter().map(complete).collect()
    }

    #[test]
    fn text_that_could_be_syntax_is_refused() {
        for (fields, field) in [
            (json!({"name": "a\"; Path = \"/"}), "name"),
            (json!({"name": "../etc"}), "name"),
            (json!({"name": "$(HOME)"}), "name"),
            (json!({"name": "-p"}), "name"),
            (json!({"name": "a\n%include b"}), "name"),
            (json!({"name": ""}), "name"),
            (json!({"capacity": "much"}), "capacity"),
            (json!({"capacity": 0}), "capacity"),
            (json!({"clients": ["::1", "10.0.0.1; }"]}), "clients[1]"),
            (json!({"clients": ["10.0.0.0/33"]}), "clients[0]"),
            (json!({"clients": ["fd00::/120"]}), "clients[0]"),
            (json!({"clients": ["*"]}), "clients[0]"),
        ] {
            let error = check(&exports(&[fields])).unwrap_err().to_string();
            let expected = format!("spec.exports[0].{field}: ");
            assert!(error.starts_with(&expected), "{error}");
        }
        assert!(check(&exports(&[json!({}), json!({})])).is_err());
        assert!(check(&[]).is_err());
        check(&exports(&[json!({"clients": ["10.0.0.0/8", "fd00::/64"]})])).unwrap();
    }

    #[test]
    fn an_export_keeps_its_number_and_inherits_none() {
        let old = Ids::from([("gone".into(), 1), ("kept".into(), 2)]);
        let new = exports(&[json!({"name": "new"}), json!({"name": "kept"})]);
        let expected = Ids::from([("kept".into(), 2), ("new".into(), 3)]);
        assert_eq!(ids(&new, &old), expected);
    }
}
