//! Parses a template, refuses what can never work, and makes its expressions leave slots.

use std::collections::HashMap;
use std::fmt::Write;

use handlebars::template::{HelperTemplate, Parameter, Subexpression, TemplateElement};
use handlebars::{Path, PathSeg, Template, TemplateErrorReason};

use super::helpers;
use super::slots::{LINE, SLOT};
use crate::delegate::unknown_name;
use crate::providers::file::context::Scope;
use crate::providers::file::error::Problem;

/// Levels of blocks, counting each `else if`, and brackets in one expression.
const MAX_DEPTH: usize = 32;

/// A problem and its line.
type Refusal = (usize, Problem);

pub(super) fn compile(text: &str, scope: Scope) -> Result<Template, Refusal> {
    let line_at = |offset| 1 + text.bytes().take(offset).filter(|b| *b == b'\n').count();
    if let Some(offset) = text.find([SLOT, LINE]) {
        let problem =
            Problem::new("the characters U+E000 and U+E001 are reserved").cure("remove them");
        return Err((line_at(offset), problem));
    }
    if let Some(offset) = too_deep(text) {
        let problem = Problem::new(format!(
            "this nests deeper than the limit of {MAX_DEPTH} levels"
        ))
        .cure("flatten it");
        return Err((line_at(offset), problem));
    }
    let mut template = Template::compile(text).map_err(|error| {
        let problem = match error.reason() {
            TemplateErrorReason::InvalidSyntax(_) => "invalid handlebars",
            other => &other.to_string(),
        };
        let cure = "close each {{…}} and each {{#block}}, and write \\{{ for plain braces";
        let line = error.pos().map_or(1, |(line, _)| line);
        (line, Problem::new(problem).cure(cure))
    })?;
    let breaks = text.match_indices('\n').map(|(offset, _)| offset + 1);
    let rewriter = Rewriter {
        text,
        line_starts: std::iter::once(0).chain(breaks).collect(),
        scope,
    };
    rewriter.template(&mut template, 1, 0)?;
    Ok(template)
}

/// Returns the offset at which `text` nests too deeply for the parser, which recurses.
fn too_deep(text: &str) -> Option<usize> {
    let mut open: Vec<usize> = Vec::new();
    let mut offset = 0;
    for part in text.split("{{") {
        // Two backslashes are a plain one, and leave the braces their meaning.
        let before = text.get(..offset.max(2) - 2).unwrap_or_default();
        let is_tag = offset > 0 && (!before.ends_with('\\') || before.ends_with("\\\\"));
        let tag = part
            .split("}}")
            .next()
            .filter(|_| is_tag)
            .unwrap_or_default();
        let tag = tag.trim_start_matches(|c: char| c == '~' || c.is_whitespace());
        let rest = tag.strip_prefix("else").or(tag.strip_prefix('^'));
        let chains = rest.is_some_and(|rest| {
            !rest.trim().is_empty()
                && (tag.starts_with('^') || rest.starts_with(char::is_whitespace))
        });
        if tag.starts_with('#') {
            open.push(1);
        } else if tag.starts_with('/') {
            open.pop();
        } else if let (true, Some(chain)) = (chains, open.last_mut()) {
            *chain += 1;
        }
        let brackets = tag.matches(['(', '[', '{']).count();
        if open.iter().sum::<usize>() > MAX_DEPTH || (brackets > MAX_DEPTH && !tag.starts_with('!'))
        {
            return Some(offset);
        }
        offset += part.len() + 2;
    }
    None
}

struct Rewriter<'a> {
    text: &'a str,
    line_starts: Vec<usize>,
    scope: Scope,
}

impl Rewriter<'_> {
    /// `depth` counts the enclosing `each` and `with`, where names mean something else.
    fn template(&self, body: &mut Template, mut line: usize, depth: usize) -> Result<(), Refusal> {
        for (index, element) in body.elements.iter_mut().enumerate() {
            line = body.mapping.get(index).map_or(line, |at| at.0);
            let refuse = |problem| (line, problem);
            match element {
                TemplateElement::RawString(text) => *text = self.with_lines(text, line),
                TemplateElement::Expression(call) | TemplateElement::HtmlExpression(call) => {
                    let value = if call.params.is_empty() && call.hash.is_empty() {
                        call.name.clone()
                    } else {
                        let (name, params) = (call.name.clone(), call.params.clone());
                        let inner = Subexpression::new(name, params, call.hash.clone());
                        Parameter::Subexpression(inner)
                    };
                    self.parameter(&value, depth).map_err(refuse)?;
                    call.name = Parameter::Name(helpers::INSERT.into());
                    (call.params, call.hash) = (vec![value], HashMap::new());
                }
                TemplateElement::HelperBlock(block) => {
                    self.call(block, &helpers::BLOCKS, depth).map_err(refuse)?;
                    let keeps_names = !matches!(name_of(&block.name), "each" | "with");
                    if let Some(inner) = &mut block.template {
                        self.template(inner, line, depth + usize::from(!keeps_names))?;
                        // Each round of a loop counts as output, even if it prints nothing.
                        let round = TemplateElement::RawString(format!("{LINE}{LINE}"));
                        inner.elements.push(round);
                    }
                    if let Some(inner) = &mut block.inverse {
                        self.template(inner, line, depth)?;
                    }
                }
                TemplateElement::Comment(_) => {}
                _ => {
                    let problem = Problem::new("partials and decorators are not supported")
                        .cure("write the text out");
                    return Err(refuse(problem));
                }
            }
        }
        Ok(())
    }

    /// Marks each line of `text` with its number. Handlebars may have trimmed its first lines.
    fn with_lines(&self, text: &str, line: usize) -> String {
        let start = self.line_starts.get(line.saturating_sub(1));
        let end = self.line_starts.get(line + 1).copied();
        let first = text.split_inclusive('\n').next().unwrap_or_default();
        let near = start.and_then(|start| self.text.get(*start..end.unwrap_or(self.text.len())));
        let (own, next) = near
            .and_then(|near| near.split_once('\n'))
            .unwrap_or_default();
        let trimmed = !own.contains(first.trim_end_matches('\n')) && next.starts_with(first);
        let mut marked = String::new();
        for (part, number) in text
            .split_inclusive('\n')
            .zip(line + usize::from(trimmed)..)
        {
            let _ = write!(marked, "{LINE}{number}{LINE}{part}");
        }
        marked
    }

    /// Whether the path starts with a name that `as |…|` gives somewhere.
    fn names_block_parameter(&self, path: &str) -> bool {
        let lists = self.text.split("as |").skip(1);
        let mut names = lists
            .filter_map(|rest| rest.split('|').next())
            .flat_map(str::split_whitespace);
        names.any(|name| path.split('.').next() == Some(name))
    }

    fn call(&self, call: &HelperTemplate, known: &[&str], depth: usize) -> Result<(), Problem> {
        let name = name_of(&call.name);
        if !known.contains(&name) {
            let what = if call.block { "block" } else { "helper" };
            return Err(unknown_name(what, name, known));
        }
        let mut parameters = call.params.iter().chain(call.hash.values());
        parameters.try_for_each(|parameter| self.parameter(parameter, depth))
    }

    fn parameter(&self, parameter: &Parameter, depth: usize) -> Result<(), Problem> {
        match parameter {
            Parameter::Subexpression(inner) => match inner.as_element() {
                TemplateElement::Expression(call) => self.call(call, &helpers::functions(), depth),
                _ => Ok(()),
            },
            Parameter::Path(Path::Relative((segments, raw)))
                if raw.matches("../").count() == depth || raw.starts_with("@root") =>
            {
                let mut names = segments.iter().filter_map(|segment| match segment {
                    PathSeg::Named(name) => Some(name.as_str()),
                    _ => None,
                });
                let name = names.next();
                name.map_or(Ok(()), |name| {
                    self.scope.check(name, names.next(), names.next())
                })
            }
            // Within a loop these would have no value, which `#if` takes for false.
            Parameter::Path(Path::Relative((_, raw)))
                if ["pool.", "worker.", "shoot."]
                    .iter()
                    .any(|name| raw.starts_with(name))
                    && !self.names_block_parameter(raw) =>
            {
                Err(
                    Problem::new(format!("{raw} means a field of the item here"))
                        .cure(format!("write @root.{raw} or this.{raw}")),
                )
            }
            _ => Ok(()),
        }
    }
}

fn name_of(parameter: &Parameter) -> &str {
    match parameter {
        Parameter::Name(name) | Parameter::Path(Path::Relative((_, name))) => name,
        _ => "",
    }
}
