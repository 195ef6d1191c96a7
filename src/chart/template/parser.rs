//! Builds the syntax tree. As in Go, unknown functions and variables are found here, even in
//! branches that never run.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::lexer::{self, Kind, Token};
use super::syntax::{Command, Node, Operand, Parsed, Pipeline, Term, is_blank};
use super::{Error, Problem, functions};
use crate::chart::limits;

/// Parses a template. The error does not name a file yet.
pub(in crate::chart) fn parse(source: &str) -> Result<Parsed, Error> {
    let mut parser = Parser {
        tokens: lexer::tokenize(source)?,
        position: 0,
        variables: vec!["$"],
        definitions: BTreeMap::new(),
        depth: 0,
        loops: 0,
    };
    let (body, ending) = parser.list()?;
    if ending != Ending::File {
        return Err(parser.error("this `end` or `else` has no `if`, `with`, `range` or `define`"));
    }
    Ok(Parsed {
        body: body.into(),
        definitions: parser.definitions.into_iter().collect(),
    })
}

struct Parser<'a> {
    tokens: Vec<Token<'a>>,
    position: usize,
    variables: Vec<&'a str>,
    definitions: BTreeMap<Arc<str>, Arc<[Node]>>,
    depth: usize,
    loops: usize,
}

/// What ended a list of nodes. The `}}` after `end` or `else` is still to be read.
#[derive(PartialEq)]
enum Ending {
    End,
    Else,
    File,
}

impl<'a> Parser<'a> {
    fn peek(&self, ahead: usize) -> &Kind<'a> {
        self.tokens
            .get(self.position + ahead)
            .map_or(&Kind::End, |token| &token.kind)
    }

    fn line(&self) -> usize {
        self.tokens
            .get(self.position)
            .or(self.tokens.last())
            .map_or(1, |token| token.line)
    }

    fn spaced(&self) -> bool {
        self.tokens
            .get(self.position)
            .is_some_and(|token| token.spaced)
    }

    fn eat(&mut self, kind: &Kind<'_>) -> bool {
        let found = self.peek(0) == kind;
        self.position += usize::from(found);
        found
    }

    fn error(&self, problem: impl Into<Problem>) -> Error {
        Error::new(self.line(), problem)
    }

    fn close(&mut self) -> Result<(), Error> {
        if self.eat(&Kind::Close) {
            Ok(())
        } else {
            Err(self.error("expected `}}`"))
        }
    }

    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T, Error>) -> Result<T, Error> {
        if self.depth >= limits::SYNTAX_DEPTH {
            let limit = limits::SYNTAX_DEPTH;
            return Err(self.error(format!(
                "blocks and parentheses nest deeper than the limit of {limit}"
            )));
        }
        self.depth += 1;
        let result = limits::with_stack(|| parse(self));
        self.depth -= 1;
        result
    }

    fn list(&mut self) -> Result<(Vec<Node>, Ending), Error> {
        let mut nodes = Vec::new();
        loop {
            let line = self.line();
            if let Kind::Text(text) = *self.peek(0) {
                self.position += 1;
                nodes.push(Node::Text {
                    line,
                    text: text.into(),
                });
            } else if !self.eat(&Kind::Open) {
                return Ok((nodes, Ending::File));
            } else if self.eat(&Kind::Word("end")) {
                return Ok((nodes, Ending::End));
            } else if self.eat(&Kind::Word("else")) {
                return Ok((nodes, Ending::Else));
            } else {
                nodes.extend(self.nested(|parser| parser.action(line))?);
            }
        }
    }

    /// Parses what follows `{{`. A definition leaves no node.
    fn action(&mut self, line: usize) -> Result<Option<Node>, Error> {
        let Kind::Word(
            keyword @ ("if" | "with" | "range" | "define" | "block" | "template" | "break"
            | "continue"),
        ) = *self.peek(0)
        else {
            let pipeline = self.pipeline(1)?;
            self.close()?;
            return Ok(Some(Node::Action(pipeline)));
        };
        self.position += 1;
        Ok(Some(match keyword {
            "if" | "with" => self.branch(keyword, line)?,
            "range" => self.range(line)?,
            "define" if self.depth > 1 => {
                return Err(self.error("move `define` out of the block around it"));
            }
            "define" => {
                let name = self.name()?;
                self.close()?;
                self.definition(name, keyword, line)?;
                return Ok(None);
            }
            "template" | "block" => {
                let name = self.name()?;
                let bare = keyword == "template" && *self.peek(0) == Kind::Close;
                let argument = if bare { None } else { Some(self.pipeline(1)?) };
                self.close()?;
                if keyword == "block" {
                    self.definition(Arc::clone(&name), keyword, line)?;
                }
                Node::Template {
                    line,
                    name,
                    argument,
                }
            }
            _ if self.loops == 0 => {
                return Err(self.error(format!("`{keyword}` stands outside a `range`")));
            }
            _ => {
                self.close()?;
                if keyword == "break" {
                    Node::Break
                } else {
                    Node::Continue
                }
            }
        }))
    }

    fn name(&mut self) -> Result<Arc<str>, Error> {
        let Kind::Quoted(name) = self.peek(0) else {
            return Err(self.error(
                "expected a template's name in quotes; only `include` takes a computed name",
            ));
        };
        let name = name.as_str().into();
        self.position += 1;
        Ok(name)
    }

    /// Finishes the block that `keyword` opened on `line`, after its last list.
    fn end(&mut self, ending: &Ending, keyword: &str, line: usize) -> Result<(), Error> {
        match ending {
            Ending::End => self.close(),
            Ending::Else => Err(self.error("expected `end`, not `else`")),
            Ending::File => Err(Error::new(line, format!("this `{keyword}` has no `end`"))),
        }
    }

    /// Parses the `else` part, if `ending` starts one, and the `end`.
    fn otherwise(
        &mut self,
        mut ending: Ending,
        keyword: &str,
        line: usize,
    ) -> Result<Vec<Node>, Error> {
        let mut nodes = Vec::new();
        if ending == Ending::Else {
            self.close()?;
            (nodes, ending) = self.list()?;
        }
        self.end(&ending, keyword, line)?;
        Ok(nodes)
    }

    fn definition(&mut self, name: Arc<str>, keyword: &str, line: usize) -> Result<(), Error> {
        let variables = std::mem::replace(&mut self.variables, vec!["$"]);
        let loops = std::mem::take(&mut self.loops);
        let (body, ending) = self.list()?;
        self.end(&ending, keyword, line)?;
        (self.variables, self.loops) = (variables, loops);
        if self.definitions.get(&name).is_none_or(|old| is_blank(old)) {
            self.definitions.insert(name, body.into());
        } else if !is_blank(&body) {
            let problem = format!("template {name:?} is defined twice; rename one");
            return Err(Error::new(line, problem));
        }
        Ok(())
    }

    fn branch(&mut self, keyword: &str, line: usize) -> Result<Node, Error> {
        let scope = self.variables.len();
        let mut arms = Vec::new();
        let ending = loop {
            let condition = self.pipeline(1)?;
            self.close()?;
            let (body, ending) = self.list()?;
            arms.push((condition, body));
            if ending != Ending::Else || !self.eat(&Kind::Word(keyword)) {
                break ending;
            }
        };
        let otherwise = self.otherwise(ending, keyword, line)?;
        self.variables.truncate(scope);
        Ok(Node::Branch {
            sets_dot: keyword == "with",
            arms,
            otherwise,
        })
    }

    fn range(&mut self, line: usize) -> Result<Node, Error> {
        let scope = self.variables.len();
        let over = self.pipeline(2)?;
        self.close()?;
        self.loops += 1;
        let (body, ending) = self.list()?;
        self.loops -= 1;
        let otherwise = self.otherwise(ending, "range", line)?;
        self.variables.truncate(scope);
        Ok(Node::Range {
            over,
            body,
            otherwise,
        })
    }

    fn pipeline(&mut self, most_variables: usize) -> Result<Pipeline, Error> {
        let line = self.line();
        let (names, sign) = match (self.peek(0), self.peek(1), self.peek(2), self.peek(3)) {
            (Kind::Variable(name), Kind::Sign(sign @ (":=" | "=")), ..) => (vec![*name], *sign),
            (
                Kind::Variable(key),
                Kind::Sign(","),
                Kind::Variable(name),
                Kind::Sign(sign @ (":=" | "=")),
            ) => (vec![*key, *name], *sign),
            _ => (Vec::new(), ""),
        };
        if names.len() > most_variables {
            return Err(self.error("only `range` sets two variables"));
        }
        self.position += 2 * names.len();
        self.variables.extend(&names);

        let mut commands = vec![self.command()?];
        // Go lets a pipeline end in `|`.
        while self.eat(&Kind::Sign("|")) && !matches!(self.peek(0), Kind::Close | Kind::Sign(")")) {
            let command = self.command()?;
            let callable = matches!(
                command.head.term,
                Term::Function(..) | Term::Variable(_) | Term::Parentheses(_)
            );
            if !callable && command.head.fields.is_empty() {
                return Err(self.error("expected a function after `|`"));
            }
            commands.push(command);
        }
        let variables = names.into_iter().map(Arc::from).collect();
        Ok(Pipeline {
            line,
            variables,
            declares: sign == ":=",
            commands,
        })
    }

    fn command(&mut self) -> Result<Command, Error> {
        let head = self.operand()?;
        let mut arguments = Vec::new();
        while !matches!(self.peek(0), Kind::Close | Kind::Sign("|" | ")")) {
            if !self.spaced() {
                return Err(self.error(
                    "expected a space, `|` or `}}`; for a key that holds `-`, use `index`",
                ));
            }
            arguments.push(self.operand()?);
        }
        Ok(Command { head, arguments })
    }

    fn operand(&mut self) -> Result<Operand, Error> {
        let line = self.line();
        let mut fields = Vec::new();
        let term = match self.peek(0) {
            Kind::Field(name) => {
                fields.push((*name).into());
                Term::Dot
            }
            Kind::Sign(".") => Term::Dot,
            Kind::Sign("(") => {
                self.position += 1;
                let pipeline = self.nested(|parser| parser.pipeline(1))?;
                if *self.peek(0) != Kind::Sign(")") {
                    return Err(self.error("expected `)`"));
                }
                Term::Parentheses(pipeline)
            }
            Kind::Variable(name) if self.variables.iter().rev().any(|known| known == name) => {
                Term::Variable((*name).into())
            }
            Kind::Variable(name) => {
                return Err(self.error(format!("undefined variable {name}; declare it with `:=`")));
            }
            Kind::Word("nil") => Term::Nil,
            Kind::Word("true") => Term::Bool(true),
            Kind::Word("false") => Term::Bool(false),
            Kind::Word(name) => {
                let unknown = || {
                    self.error(format!(
                        "function {name:?} is not defined; check its spelling"
                    ))
                };
                Term::Function((*name).into(), functions::find(name).ok_or_else(unknown)?)
            }
            Kind::Quoted(text) => Term::Text(text.as_str().into()),
            Kind::Int(number) => Term::Int(*number),
            Kind::Float(number) => Term::Float(*number),
            _ => return Err(self.error("expected a value or a function")),
        };
        self.position += 1;
        let has_fields = !fields.is_empty()
            || matches!(
                term,
                Term::Variable(_) | Term::Function(..) | Term::Parentheses(_)
            );
        while has_fields
            && !self.spaced()
            && let Kind::Field(name) = *self.peek(0)
        {
            fields.push(name.into());
            self.position += 1;
        }
        Ok(Operand { line, term, fields })
    }
}
