//! Parses `provider.yaml`, and says on which line each of its fields stands.

use serde::de::DeserializeOwned;
use serde_json::Value;

use super::context::Scope;
use super::error::{Error, Place, Problem};
use super::folder::Folder;
use super::template::Data;
use crate::api::{self, DecodeError};
use crate::delegate::unknown_name;
use crate::yaml::{self, Document};

pub(super) struct Reader<'a> {
    pub(super) folder: &'a Folder,
    file: String,
    document: Document,
}

impl<'a> Reader<'a> {
    pub(super) fn new(folder: &'a Folder) -> Result<Self, Error> {
        let start = folder.start_of(folder.definition);
        let source = folder.read(folder.definition, &start)?;
        let mut documents = yaml::read(&source.name, source.text.as_bytes())?.into_iter();
        let document = documents.next().filter(|first| first.value.is_object());
        let document = document.ok_or_else(|| {
            let cure = "start it with `type: NAME`";
            start.refuse("this is no provider's definition", cure)
        })?;
        if let Some(second) = documents.next() {
            let line = second.line_of("");
            let cure = "give each provider a folder of its own";
            return Err(Place { line, ..start }.refuse("a second document starts here", cure));
        }
        Ok(Self {
            folder,
            file: source.name,
            document,
        })
    }

    pub(super) fn place(&self, path: &str) -> Place {
        Place {
            file: self.file.clone(),
            line: self.document.line_of(path),
        }
    }

    pub(super) fn error(&self, path: &str, problem: Problem) -> Error {
        self.place(path).error(problem.context(path))
    }

    pub(super) fn refuse(&self, path: &str, problem: impl Into<String>, cure: &str) -> Error {
        self.error(path, Problem::new(problem).cure(cure))
    }

    pub(super) fn data(&self, path: &str, value: &Value, scope: Scope) -> Result<Data, Error> {
        Data::new(value, path, &|path| self.place(path), scope)
    }

    pub(super) fn decode<T: DeserializeOwned>(&self) -> Result<T, Error> {
        api::decode(&self.document.value).map_err(|error: DecodeError| {
            let path = &error.path;
            let problem = if error.problem.starts_with("unknown field") {
                // serde puts the field, and then those that it knows, in backticks.
                let mut names = error.problem.split('`').skip(1).step_by(2);
                let unknown = names.next().unwrap_or_default();
                unknown_name("field", unknown, &names.collect::<Vec<_>>())
            } else {
                let (problem, cure) = error.advice(self.document.source_text(path));
                Problem::new(problem).maybe_cure(cure)
            };
            match path.as_str() {
                "." => self.place("").error(problem),
                path => self.error(path, problem),
            }
        })
    }
}
