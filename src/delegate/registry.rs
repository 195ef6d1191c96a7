//! The providers that a program serves.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::{DelegateFactory, Error};

/// The providers that a program serves, by type.
#[derive(Clone, Default)]
pub struct Registry {
    factories: BTreeMap<String, Arc<dyn DelegateFactory>>,
}

/// A type that is taken or unknown.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct RegistryError(Error);

impl RegistryError {
    /// Returns the problem and the cure as values.
    pub(crate) fn explain(&self) -> Error {
        self.0.clone()
    }
}

impl Registry {
    /// Adds a provider.
    pub fn register(
        &mut self,
        factory: impl DelegateFactory + 'static,
    ) -> Result<(), RegistryError> {
        let provider_type = factory.provider_type().to_owned();
        if self.factories.contains_key(&provider_type) {
            let problem = format!("provider type {provider_type:?} is registered twice");
            let cure = format!("choose one other than: {}", self.known());
            return Err(RegistryError(Error::new(problem).cure(cure)));
        }
        self.factories.insert(provider_type, Arc::new(factory));
        Ok(())
    }

    /// The provider of a type.
    pub fn factory(&self, provider_type: &str) -> Result<&dyn DelegateFactory, RegistryError> {
        let factory = self.factories.get(provider_type).map(Arc::as_ref);
        factory.ok_or_else(|| {
            let problem = format!("unknown provider type {provider_type:?}");
            let known = self.known();
            RegistryError(Error::new(problem).cure(format!(
                "the known types are: {known}. For a provider in files, pass --provider-dir"
            )))
        })
    }

    /// The registered types, in alphabetical order.
    pub fn types(&self) -> impl Iterator<Item = &str> {
        self.factories.keys().map(String::as_str)
    }

    /// Keeps only the providers of `types`, or all if there are none.
    pub(crate) fn restrict(&mut self, types: &[String]) -> Result<(), RegistryError> {
        for provider_type in types {
            self.factory(provider_type)?;
        }
        self.factories
            .retain(|t, _| types.is_empty() || types.contains(t));
        Ok(())
    }

    fn known(&self) -> String {
        self.types().collect::<Vec<_>>().join(", ")
    }
}
