//! What a new node needs in order to join: a network, a name and an address for the API server,
//! and the etcd behind it. A source that is absent or forbidden is unknown, and no error.

use std::collections::BTreeMap;

use futures::future::join_all;
use serde::Serialize;
use serde_json::Value;

use crate::api::json::{items, non_empty, text};
use crate::api::{self, Kind, Worker};
use crate::client::{self, Client};
use crate::delegate::{Input, Registry};

const EXTENSIONS: &str = "extensions.gardener.cloud/v1alpha1";
const DNS_RECORD: Kind = Kind::new(EXTENSIONS, "DNSRecord", "dnsrecords");
const ETCD: Kind = Kind::new("druid.gardener.cloud/v1alpha1", "Etcd", "etcds");
const SERVICE: Kind = Kind::new("v1", "Service", "services");
const CLAIM: Kind = Kind::new("v1", "PersistentVolumeClaim", "persistentvolumeclaims");
/// More members than any etcd has.
const MAX_MEMBERS: u64 = 9;

#[derive(Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Join {
    pub(crate) api_addresses: Option<Vec<Address>>,
    pub(crate) api_ingress: Option<Vec<Ingress>>,
    pub(crate) dns_records: Option<Vec<DnsRecord>>,
    pub(crate) etcd_clusters: Option<Vec<Etcd>>,
    pub(crate) network: Option<Network>,
    /// Why, for each of the fields above that is `None`.
    pub(crate) unknown: BTreeMap<&'static str, String>,
}

#[derive(Debug, Serialize)]
pub(crate) struct Address {
    pub(crate) name: String,
    pub(crate) url: String,
}

#[derive(Debug, Serialize)]
pub(crate) struct Ingress {
    pub(crate) ip: Option<String>,
    pub(crate) hostname: Option<String>,
}

#[derive(Debug, Serialize)]
pub(crate) struct DnsRecord {
    pub(crate) name: String,
    #[serde(rename = "type")]
    pub(crate) type_: String,
    pub(crate) values: Vec<String>,
    pub(crate) state: Option<String>,
    pub(crate) error: Option<String>,
}

#[derive(Debug, Serialize)]
pub(crate) struct Etcd {
    pub(crate) name: String,
    pub(crate) ready: Option<bool>,
    pub(crate) members: Vec<EtcdMember>,
}

#[derive(Debug, Serialize)]
pub(crate) struct EtcdMember {
    pub(crate) name: String,
    pub(crate) role: Option<String>,
    pub(crate) status: Option<String>,
    #[serde(rename = "volumeID")]
    pub(crate) volume_id: Option<String>,
}

#[derive(Debug, Serialize)]
pub(crate) struct Network {
    pub(crate) id: Option<String>,
    pub(crate) cidr: Option<String>,
    pub(crate) subnets: Vec<Subnet>,
}

#[derive(Debug, Serialize)]
pub(crate) struct Subnet {
    pub(crate) id: String,
    pub(crate) zone: Option<String>,
    pub(crate) cidr: Option<String>,
}

/// A value, or why it is unknown.
pub(super) type Source<T> = Result<T, String>;

impl Join {
    pub(super) async fn read(
        seed: &Client,
        registry: &Registry,
        namespace: &str,
        worker: Option<&Worker>,
        cluster: &Source<Value>,
    ) -> Self {
        let (ingress, records, etcds) = tokio::join!(
            ingress(seed, namespace),
            list(seed, const { &DNS_RECORD }, namespace),
            etcd_clusters(seed, namespace),
        );
        let records = records.map(|records| records.iter().map(dns_record).collect());
        let cluster = || cluster.as_ref().map_err(Clone::clone);
        let network = cluster().and_then(|cluster| network(registry, worker, cluster));
        let mut join = Self::default();
        join.api_addresses = join.known("apiAddresses", cluster().and_then(addresses));
        join.api_ingress = join.known("apiIngress", ingress);
        join.dns_records = join.known("dnsRecords", records);
        join.etcd_clusters = join.known("etcdClusters", etcds);
        join.network = join.known("network", network);
        join
    }

    fn known<T>(&mut self, field: &'static str, source: Source<T>) -> Option<T> {
        source.map_err(|why| self.unknown.insert(field, why)).ok()
    }
}

pub(super) fn unreadable(kind: &Kind, error: &client::Error) -> String {
    match error {
        client::Error::Refused { code: 403, .. } => format!("you may not read {}", kind.plural),
        _ if error.is_not_found() => format!("the seed has no kind {}", kind.name),
        _ => error.to_string(),
    }
}

async fn list(seed: &Client, kind: &Kind, namespace: &str) -> Source<Vec<Value>> {
    let objects = seed.list(kind, Some(namespace), "").await;
    let objects = objects.map_err(|error| unreadable(kind, &error))?;
    some(objects, &format!("there is no {}", kind.name))
}

fn some<T>(found: Vec<T>, otherwise: &str) -> Source<Vec<T>> {
    if found.is_empty() {
        Err(otherwise.into())
    } else {
        Ok(found)
    }
}

fn addresses(cluster: &Value) -> Source<Vec<Address>> {
    let advertised = items(&cluster["spec"]["shoot"]["status"]["advertisedAddresses"]);
    let addresses = advertised.filter_map(|address| {
        Some(Address {
            name: text(&address["name"])?,
            url: text(&address["url"])?,
        })
    });
    // The others belong to the token issuer and to dashboards.
    let api = [
        "external",
        "internal",
        "unmanaged",
        "wildcard-tls-seed-bound",
    ];
    let addresses = addresses.filter(|address| api.contains(&address.name.as_str()));
    some(addresses.collect(), "the Shoot advertises none")
}

async fn ingress(seed: &Client, namespace: &str) -> Source<Vec<Ingress>> {
    let service = seed.get::<Value>(const { &SERVICE }, namespace, "kube-apiserver");
    let service = service.await.map_err(|e| unreadable(&SERVICE, &e))?;
    let service = service.ok_or("there is no Service kube-apiserver")?;
    let points = items(&service["status"]["loadBalancer"]["ingress"]).map(|point| Ingress {
        ip: text(&point["ip"]),
        hostname: text(&point["hostname"]),
    });
    let otherwise = if service["spec"]["type"] == "LoadBalancer" {
        "the load balancer has no address yet"
    } else {
        "the shoot shares the seed's gateway; see the DNS records"
    };
    some(points.collect(), otherwise)
}

fn dns_record(record: &Value) -> DnsRecord {
    let (spec, status) = (&record["spec"], &record["status"]);
    DnsRecord {
        name: text(&spec["name"]).unwrap_or_default(),
        type_: text(&spec["recordType"]).unwrap_or_default(),
        values: items(&spec["values"]).filter_map(text).collect(),
        state: text(&status["lastOperation"]["state"]),
        error: text(&status["lastError"]["description"]),
    }
}

async fn etcd_clusters(seed: &Client, namespace: &str) -> Source<Vec<Etcd>> {
    let etcds = list(seed, &ETCD, namespace).await?;
    Ok(join_all(etcds.iter().map(|found| etcd(seed, namespace, found))).await)
}

async fn etcd(seed: &Client, namespace: &str, etcd: &Value) -> Etcd {
    let name = text(&etcd["metadata"]["name"]).unwrap_or_default();
    let template = text(&etcd["spec"]["volumeClaimTemplate"]).unwrap_or_else(|| name.clone());
    let replicas = etcd["spec"]["replicas"].as_u64().unwrap_or(0);
    // By replica, so that a member which has never reported is seen to be missing.
    let members = (0..replicas.min(MAX_MEMBERS)).map(|ordinal| {
        let pod = format!("{name}-{ordinal}");
        let claim = format!("{template}-{pod}");
        let mut reported = items(&etcd["status"]["members"]);
        let reported = reported.find(|m| m["name"].as_str().is_some_and(|n| n.ends_with(&pod)));
        let field = move |key: &str| reported.and_then(|member| text(&member[key]));
        async move {
            EtcdMember {
                name: field("name").unwrap_or(pod),
                role: field("role"),
                status: field("status"),
                volume_id: volume_id(seed, namespace, &claim).await,
            }
        }
    });
    Etcd {
        members: join_all(members).await,
        ready: etcd["status"]["ready"].as_bool(),
        name,
    }
}

async fn volume_id(seed: &Client, namespace: &str, claim: &str) -> Option<String> {
    let claim: Value = seed.get(&CLAIM, namespace, claim).await.ok()??;
    let name = text(&claim["spec"]["volumeName"])?;
    let volume: Value = seed.get(&Kind::PERSISTENT_VOLUME, "", &name).await.ok()??;
    [
        ("csi", "volumeHandle"),
        ("awsElasticBlockStore", "volumeID"),
        ("gcePersistentDisk", "pdName"),
        ("azureDisk", "diskURI"),
        ("cinder", "volumeID"),
        ("local", "path"),
        ("hostPath", "path"),
    ]
    .into_iter()
    .find_map(|(source, key)| text(&volume["spec"][source][key]))
}

fn network(registry: &Registry, worker: Option<&Worker>, cluster: &Value) -> Source<Network> {
    let worker = worker.ok_or("there is no Worker to read it from")?;
    let provider = &worker.spec.provider_type;
    let factory = registry.factory(provider);
    let factory = factory.map_err(|_| format!("this program has no provider {provider}"))?;
    let cluster = api::decode(cluster).map_err(|error| format!("the Cluster's {error}"))?;
    let input = Input::new(worker.clone(), cluster);
    let network = factory.init(&input).and_then(|delegate| delegate.network());
    let network = network.map_err(|error| error.to_string())?;
    let network = network.ok_or_else(|| format!("provider {provider} reports none"))?;
    let subnets = network.subnets.into_iter().map(|subnet| Subnet {
        id: subnet.id,
        zone: subnet.zone,
        cidr: subnet.cidr,
    });
    Ok(Network {
        id: non_empty(&network.id),
        cidr: network.cidr,
        subnets: subnets.collect(),
    })
}
