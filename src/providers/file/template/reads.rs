//! Finds the values that a template reads, without rendering it.
//!
//! Where the analysis cannot follow a value, such as into a helper, all of it counts as read. So a
//! field that a template uses is never reported as unused.

use handlebars::template::{BlockParam, HelperTemplate, Parameter, TemplateElement};
use handlebars::{Path, PathSeg, Template};

use crate::delegate::Read;

/// A path from the root of the context. `None` stands for a value that a helper has computed.
type Location = Option<Vec<String>>;

/// What names mean at one place in a template.
#[derive(Clone)]
struct Names {
    /// The value of `this` in each enclosing `each` and `with`, starting with the root.
    contexts: Vec<Location>,
    /// The names that `as |…|` has given.
    aliases: Vec<(String, Location)>,
}

/// Returns the paths in the context that the compiled `template` reads.
pub(super) fn of(template: &Template) -> Vec<Read> {
    let names = Names {
        contexts: vec![Some(Vec::new())],
        aliases: Vec::new(),
    };
    let mut reads = Vec::new();
    names.template(template, &mut reads);
    reads
}

impl Names {
    fn template(&self, template: &Template, reads: &mut Vec<Read>) {
        for element in &template.elements {
            match element {
                TemplateElement::Expression(call) | TemplateElement::HtmlExpression(call) => {
                    self.call(call, reads);
                }
                TemplateElement::HelperBlock(block) => self.block(block, reads),
                _ => {}
            }
        }
    }

    fn block(&self, block: &HelperTemplate, reads: &mut Vec<Read>) {
        let mut subject = block.params.first().and_then(|p| self.locate(p, reads));
        let name = block.name.as_name();
        if let (Some("each"), Some(path)) = (name, &mut subject) {
            path.push("*".into());
        }
        reads.extend(subject.clone().map(|path| Read { path, whole: false }));
        let mut inner = self.clone();
        if let Some("each" | "with") = name {
            if let Some(BlockParam::Single(alias) | BlockParam::Pair((alias, _))) =
                &block.block_param
            {
                let alias = alias.as_name().unwrap_or_default();
                inner.aliases.push((alias.into(), subject.clone()));
            }
            inner.contexts.push(subject);
        }
        if let Some(body) = &block.template {
            inner.template(body, reads);
        }
        if let Some(body) = &block.inverse {
            self.template(body, reads);
        }
    }

    fn call(&self, call: &HelperTemplate, reads: &mut Vec<Read>) {
        let whole = !matches!(call.name.as_name(), Some("len" | "not" | "and" | "or"));
        for parameter in call.params.iter().chain(call.hash.values()) {
            let location = self.locate(parameter, reads);
            reads.extend(location.map(|path| Read { path, whole }));
        }
    }

    /// Returns where the value of `parameter` comes from, and adds what computing it reads.
    fn locate(&self, parameter: &Parameter, reads: &mut Vec<Read>) -> Location {
        match parameter {
            Parameter::Path(Path::Relative((segments, raw))) => self.resolve(segments, raw),
            Parameter::Subexpression(inner) => {
                let TemplateElement::Expression(call) = inner.as_element() else {
                    return None;
                };
                let (Some("lookup"), [map, key]) = (call.name.as_name(), &call.params[..]) else {
                    self.call(call, reads);
                    return None;
                };
                let computed = self.locate(key, reads);
                reads.extend(computed.map(|path| Read { path, whole: true }));
                let mut path = self.locate(map, reads)?;
                path.push(match key {
                    Parameter::Literal(key) => key.as_str().map_or(key.to_string(), Into::into),
                    _ => "*".into(),
                });
                Some(path)
            }
            _ => None,
        }
    }

    fn resolve(&self, segments: &[PathSeg], raw: &str) -> Location {
        let named = segments.iter().filter_map(|segment| match segment {
            PathSeg::Named(name) => Some(name.clone()),
            _ => None,
        });
        let mut named = named.peekable();
        let mut aliases = self.aliases.iter().rev();
        let start = if raw.starts_with("@root") {
            self.contexts.first()?
        } else if let Some((_, start)) = aliases.find(|(alias, _)| named.peek() == Some(alias)) {
            named.next();
            start
        } else {
            let up = raw.matches("../").count();
            let outer = self.contexts.iter().rev().nth(up);
            outer.or(self.contexts.first())?
        };
        Some(start.clone()?.into_iter().chain(named).collect())
    }
}
