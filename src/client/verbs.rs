//! Get, list, create, patch, apply and delete, for any kind.

use kube::Resource;
use kube::api::{
    DeleteParams, GetParams, ListParams, Patch, PatchParams, PostParams, Preconditions,
};
use kube::core::{ApiResource, DynamicObject, Request, request};
use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Client;
use super::error::Error;
use super::transport::{Built, decode, metadata_only};
use crate::api::names::FIELD_MANAGER;
use crate::api::{Cluster, Kind};

const PAGE: u32 = 500;

#[derive(Deserialize)]
struct Page<T> {
    #[serde(default)]
    metadata: kube::core::ListMeta,
    items: Option<Vec<T>>,
}

/// The most requests that one Worker has under way.
pub(super) const PARALLEL: usize = 32;

/// Any object, of which only the metadata is read.
#[derive(Clone, Debug, Default, serde::Deserialize)]
pub(crate) struct Stored {
    #[serde(default, deserialize_with = "crate::api::metadata")]
    pub(crate) metadata: crate::api::ObjectMeta,
}

impl Client {
    /// Reads an object, or `None` if it does not exist. Cluster-scoped kinds ignore `namespace`.
    pub(crate) async fn get<T: DeserializeOwned>(
        &self,
        kind: &Kind,
        namespace: &str,
        name: &str,
    ) -> Result<Option<T>, Error> {
        let request = at(kind, Some(namespace)).get(name, &GetParams::default());
        found(
            self.send(action("read", kind, namespace, name), request)
                .await,
        )
    }

    /// The Cluster of the shoot in `namespace`, if it exists.
    pub(crate) async fn cluster(&self, namespace: &str) -> Result<Option<Cluster>, Error> {
        let action = action("read", &Kind::CLUSTER, "", namespace);
        let request = at(&Kind::CLUSTER, None).get(namespace, &GetParams::default());
        let body = found(self.exchange(&action, request, None).await)?;
        body.map(|body| {
            self.profiles
                .cluster(&body)
                .map_or_else(|| decode(action, &body), Ok)
        })
        .transpose()
    }

    /// The objects in a namespace, or in all, that match a label selector, which may be empty.
    pub(crate) async fn list<T: DeserializeOwned>(
        &self,
        kind: &Kind,
        namespace: Option<&str>,
        labels: &str,
    ) -> Result<Vec<T>, Error> {
        let mut params = ListParams::default().limit(PAGE);
        params.label_selector = (!labels.is_empty()).then(|| labels.into());
        self.list_pages(kind, namespace, params, Request::list)
            .await
    }

    /// The objects whose `field`, such as `metadata.name`, has that value, in all namespaces.
    pub(crate) async fn list_where<T: DeserializeOwned>(
        &self,
        kind: &Kind,
        field: &str,
        value: &str,
    ) -> Result<Vec<T>, Error> {
        let params = ListParams::default().limit(PAGE);
        let params = params.fields(&format!("{field}={value}"));
        self.list_pages(kind, None, params, Request::list).await
    }

    /// The metadata of the objects of this name, in a namespace or in all.
    pub(crate) async fn list_named(
        &self,
        kind: &Kind,
        namespace: Option<&str>,
        name: &str,
    ) -> Result<Vec<Stored>, Error> {
        let params = ListParams::default().limit(PAGE);
        let params = params.fields(&format!("metadata.name={name}"));
        self.list_pages(kind, namespace, params, Request::list_metadata)
            .await
    }

    async fn list_pages<T: DeserializeOwned>(
        &self,
        kind: &Kind,
        namespace: Option<&str>,
        mut params: ListParams,
        build: fn(&Request, &ListParams) -> Built,
    ) -> Result<Vec<T>, Error> {
        let action = format!(
            "list {} in {}",
            kind.plural,
            namespace.unwrap_or("all namespaces")
        );
        let mut items = Vec::new();
        loop {
            let page: Page<T> = self
                .send(action.clone(), build(&at(kind, namespace), &params))
                .await?;
            items.extend(page.items.into_iter().flatten());
            params.continue_token = page.metadata.continue_.filter(|token| !token.is_empty());
            if params.continue_token.is_none() {
                return Ok(items);
            }
        }
    }

    /// `name` is used only in errors.
    pub(crate) async fn create(
        &self,
        kind: &Kind,
        namespace: &str,
        name: &str,
        object: &impl Serialize,
    ) -> Result<(), Error> {
        let params = PostParams {
            field_manager: Some(FIELD_MANAGER.into()),
            dry_run: false,
        };
        let body = serde_json::to_vec(object).map_err(request::Error::SerializeBody);
        let request = body.and_then(|mut body| {
            // Dozens of Secrets may wait for their turn, and a buffer that has grown is half empty.
            body.shrink_to_fit();
            at(kind, Some(namespace)).create(&params, body)
        });
        self.write::<IgnoredAny>(
            action("create", kind, namespace, name),
            metadata_only(request),
        )
        .await
        .map(drop)
    }

    /// Returns the object as the server would store it, and stores nothing. One with a
    /// `resourceVersion` replaces that version, and any other is new.
    pub(crate) async fn dry_run(&self, kind: &Kind, object: &Value) -> Result<Value, Error> {
        let params = PostParams {
            field_manager: Some(FIELD_MANAGER.into()),
            dry_run: true,
        };
        let field = |key: &str| object["metadata"][key].as_str().unwrap_or_default();
        let (namespace, name, body) = (field("namespace"), field("name"), object.to_string());
        let request = match field("resourceVersion") {
            "" => at(kind, Some(namespace)).create(&params, body.into()),
            _ => at(kind, Some(namespace)).replace(name, &params, body.into()),
        };
        self.send(action("try", kind, namespace, name), request)
            .await
    }

    /// Sends a JSON merge patch and returns the object.
    pub(crate) async fn patch<T: DeserializeOwned>(
        &self,
        kind: &Kind,
        namespace: &str,
        name: &str,
        patch: &Value,
    ) -> Result<T, Error> {
        let request = merge(kind, namespace, name, patch);
        self.write(action("update", kind, namespace, name), request)
            .await
    }

    /// As `patch`, with only the metadata in reply.
    pub(crate) async fn patch_metadata(
        &self,
        kind: &Kind,
        namespace: &str,
        name: &str,
        patch: &Value,
    ) -> Result<Stored, Error> {
        let request = metadata_only(merge(kind, namespace, name, patch));
        self.write(action("update", kind, namespace, name), request)
            .await
    }

    /// Sends a merge patch to the status subresource, and returns the object's metadata.
    pub(crate) async fn patch_status(
        &self,
        kind: &Kind,
        namespace: &str,
        name: &str,
        patch: &Value,
    ) -> Result<Stored, Error> {
        let request = at(kind, Some(namespace)).patch_subresource(
            "status",
            name,
            &patch_params(),
            &Patch::Merge(patch),
        );
        self.write(
            action("update the status of", kind, namespace, name),
            metadata_only(request),
        )
        .await
    }

    /// Server-side apply, taking over the fields of earlier managers.
    pub(crate) async fn apply(
        &self,
        kind: &Kind,
        namespace: &str,
        name: &str,
        object: &Value,
    ) -> Result<(), Error> {
        let request =
            at(kind, Some(namespace)).patch(name, &patch_params().force(), &Patch::Apply(object));
        self.write::<IgnoredAny>(
            action("apply", kind, namespace, name),
            metadata_only(request),
        )
        .await
        .map(drop)
    }

    /// Deletes an object, if it exists. With a `uid`, another object of that name is not deleted.
    pub(crate) async fn delete(
        &self,
        kind: &Kind,
        namespace: &str,
        name: &str,
        uid: Option<&str>,
    ) -> Result<(), Error> {
        self.delete_if(kind, namespace, name, uid, None).await
    }

    /// As `delete`. With a `version`, it is a conflict if the object has changed since.
    pub(crate) async fn delete_if(
        &self,
        kind: &Kind,
        namespace: &str,
        name: &str,
        uid: Option<&str>,
        version: Option<&str>,
    ) -> Result<(), Error> {
        let preconditions = uid.or(version).map(|_| Preconditions {
            uid: uid.map(Into::into),
            resource_version: version.map(Into::into),
        });
        let request = at(kind, Some(namespace)).delete(
            name,
            &DeleteParams {
                preconditions,
                ..DeleteParams::default()
            },
        );
        found(
            self.write::<IgnoredAny>(action("delete", kind, namespace, name), request)
                .await,
        )
        .map(drop)
    }

    /// Whether this user may do what the `resourceAttributes` say. The server stores nothing.
    pub(crate) async fn allows(&self, attributes: &Value) -> Result<bool, Error> {
        let kind = Kind::global(
            "authorization.k8s.io/v1",
            "SelfSubjectAccessReview",
            "selfsubjectaccessreviews",
        );
        let review =
            kind.manifest(&serde_json::json!({"spec": {"resourceAttributes": attributes}}));
        let request =
            at(&kind, None).create(&PostParams::default(), review.to_string().into_bytes());
        let answer: Value = self.send("ask for permissions".into(), request).await?;
        Ok(answer["status"]["allowed"] == true)
    }

    /// Reads a path that is no object, such as `/version`.
    pub(super) async fn get_path<T: DeserializeOwned>(&self, path: &str) -> Result<T, Error> {
        let request = http::Request::get(path).body(Vec::new());
        self.send(
            format!("read {path}"),
            request.map_err(request::Error::BuildRequest),
        )
        .await
    }
}

pub(super) fn resource(kind: &Kind) -> ApiResource {
    let (group, version) = kind.group_version();
    ApiResource {
        group: group.into(),
        version: version.into(),
        api_version: kind.api_version.to_string(),
        kind: kind.name.to_string(),
        plural: kind.plural.to_string(),
    }
}

fn at(kind: &Kind, namespace: Option<&str>) -> Request {
    Request::new(DynamicObject::url_path(
        &resource(kind),
        namespace.filter(|_| kind.namespaced),
    ))
}

fn action(verb: &str, kind: &Kind, namespace: &str, name: &str) -> String {
    let scope = if kind.namespaced {
        format!("{namespace}/")
    } else {
        String::new()
    };
    format!("{verb} {} {scope}{name}", kind.name)
}

fn merge(kind: &Kind, namespace: &str, name: &str, patch: &Value) -> Built {
    at(kind, Some(namespace)).patch(name, &patch_params(), &Patch::Merge(patch))
}

fn patch_params() -> PatchParams {
    PatchParams::apply(FIELD_MANAGER)
}

pub(super) fn found<T>(result: Result<T, Error>) -> Result<Option<T>, Error> {
    match result {
        Err(error) if error.is_not_found() => Ok(None),
        result => result.map(Some),
    }
}
