//! Runs templates.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::Arc;

use super::budget::{ITEM_BYTES, fits};
use super::functions::{Arguments, Context, Function};
use super::syntax::{Command, Node, Operand, Parsed, Pipeline, Term, is_blank};
use super::{Error, Fault, Value, methods, parse, print};
use crate::chart::limits;

/// What Go prints for nil. Helm removes it from the output, but not from what `include` returns.
const NO_VALUE: &str = "<no value>";

/// The named templates of one rendering, and what it has spent.
#[derive(Default)]
pub(in crate::chart) struct Engine {
    templates: HashMap<Arc<str>, Template>,
    context: Context,
    calls: usize,
    depth: usize,
    output_bytes: usize,
}

#[derive(Clone)]
struct Template {
    file: Option<Arc<str>>,
    body: Arc<[Node]>,
}

/// One call of a template.
struct Frame<'a> {
    file: Option<&'a Arc<str>>,
    variables: Vec<(&'a str, Value)>,
    out: String,
}

/// How a list of nodes ended.
#[derive(PartialEq)]
enum Flow {
    Next,
    Break,
    Continue,
}

impl Frame<'_> {
    fn at(&self, line: usize) -> impl Fn(Fault) -> Error {
        move |fault| Error {
            file: self.file.cloned(),
            line,
            fault,
        }
    }

    /// Moves an error in the text given to `tpl`, which has no file, to the call on `line`.
    fn adopt(&self, line: usize, error: Error) -> Error {
        match error.file {
            Some(_) => error,
            // Nested calls would each add their line.
            None if error.fault.starts_with("tpl: ") => self.at(line)(error.fault),
            None => self.at(line)(format!(
                "tpl: line {} of its text: {}",
                error.line, error.fault
            )),
        }
    }

    fn variable(&mut self, name: &str) -> Result<&mut Value, Fault> {
        let found = self
            .variables
            .iter_mut()
            .rev()
            .find(|(known, _)| *known == name);
        found
            .map(|(_, value)| value)
            .ok_or_else(|| format!("undefined variable {name}; declare it with `:=`"))
    }
}

impl Engine {
    /// Adds a file and its definitions, which replace earlier ones of the same name.
    pub fn add(&mut self, file: &Arc<str>, parsed: &Parsed) {
        self.define(Some(file), parsed);
        let template = Template {
            file: Some(Arc::clone(file)),
            body: Arc::clone(&parsed.body),
        };
        self.templates.insert(Arc::clone(file), template);
    }

    /// Renders a file that was added.
    pub fn render(&mut self, file: &Arc<str>, dot: &Value) -> Result<String, Error> {
        let at_start = |fault| Error {
            file: Some(Arc::clone(file)),
            line: 1,
            fault,
        };
        let template = self.find(file).map_err(at_start)?;
        let text = self.run(&template, dot)?.replace(NO_VALUE, "");
        self.output_bytes += text.len();
        fits(self.output_bytes).map_err(at_start)?;
        Ok(text)
    }

    fn define(&mut self, file: Option<&Arc<str>>, parsed: &Parsed) {
        for (name, body) in &parsed.definitions {
            if !is_blank(body) || !self.templates.contains_key(name) {
                let template = Template {
                    file: file.cloned(),
                    body: Arc::clone(body),
                };
                self.templates.insert(Arc::clone(name), template);
            }
        }
    }

    /// Finds a template that is about to be called.
    fn find(&self, name: &str) -> Result<Template, Fault> {
        self.may_call()?;
        let template = self.templates.get(name).cloned();
        template.ok_or_else(|| {
            format!("no template is named {name:?}; define it, or add the chart that does")
        })
    }

    fn may_call(&self) -> Result<(), Fault> {
        if self.calls > limits::CALL_DEPTH || self.depth > limits::STACK_DEPTH {
            let limit = limits::CALL_DEPTH;
            return Err(format!(
                "templates call each other deeper than the limit of {limit}; end the recursion"
            ));
        }
        self.context.budget.steps(1)
    }

    fn run(&mut self, template: &Template, dot: &Value) -> Result<String, Error> {
        let dot = if dot.is_nil() { &Value::Missing } else { dot };
        let mut frame = Frame {
            file: template.file.as_ref(),
            variables: vec![("$", dot.clone())],
            out: String::new(),
        };
        self.calls += 1;
        self.list(&mut frame, &template.body, dot)?;
        self.calls -= 1;
        Ok(frame.out)
    }

    fn nested<T>(&mut self, step: impl FnOnce(&mut Self) -> T) -> T {
        self.depth += 1;
        let result = limits::with_stack(|| step(self));
        self.depth -= 1;
        result
    }

    fn list<'a>(
        &mut self,
        frame: &mut Frame<'a>,
        nodes: &'a [Node],
        dot: &Value,
    ) -> Result<Flow, Error> {
        self.nested(|engine| {
            for node in nodes {
                let flow = engine.node(frame, node, dot)?;
                if flow != Flow::Next {
                    return Ok(flow);
                }
            }
            Ok(Flow::Next)
        })
    }

    fn node<'a>(
        &mut self,
        frame: &mut Frame<'a>,
        node: &'a Node,
        dot: &Value,
    ) -> Result<Flow, Error> {
        let scope = frame.variables.len();
        let flow = match node {
            Node::Text { line, text } => return self.write(frame, *line, text),
            Node::Action(pipeline) => {
                let value = self.pipeline(frame, pipeline, dot)?;
                if !pipeline.variables.is_empty() {
                    return Ok(Flow::Next);
                }
                let text = self.printed(&value).map_err(frame.at(pipeline.line))?;
                return self.write(frame, pipeline.line, &text);
            }
            Node::Template {
                line,
                name,
                argument,
            } => {
                let template = self.find(name).map_err(frame.at(*line))?;
                let argument = argument
                    .as_ref()
                    .map(|pipeline| self.pipeline(frame, pipeline, dot));
                let text = self.run(&template, &argument.transpose()?.unwrap_or_default())?;
                return self.write(frame, *line, &text);
            }
            Node::Branch {
                sets_dot,
                arms,
                otherwise,
            } => {
                let mut chosen = (otherwise, None);
                for (condition, body) in arms {
                    let value = self.pipeline(frame, condition, dot)?;
                    if value.is_true() {
                        chosen = (body, sets_dot.then_some(value));
                        break;
                    }
                }
                self.list(frame, chosen.0, chosen.1.as_ref().unwrap_or(dot))?
            }
            Node::Range {
                over,
                body,
                otherwise,
            } => {
                if self.range(frame, over, body, dot)? {
                    Flow::Next
                } else {
                    self.list(frame, otherwise, dot)?
                }
            }
            Node::Break => Flow::Break,
            Node::Continue => Flow::Continue,
        };
        frame.variables.truncate(scope);
        Ok(flow)
    }

    fn printed<'v>(&self, value: &'v Value) -> Result<Cow<'v, str>, Fault> {
        match value {
            Value::Missing | Value::Nil => Ok(NO_VALUE.into()),
            Value::Text(text) => Ok(Cow::Borrowed(text)),
            _ => print::plain(self.context.budget.walk(value)?).map(Cow::Owned),
        }
    }

    fn write(&self, frame: &mut Frame<'_>, line: usize, text: &str) -> Result<Flow, Error> {
        let paid =
            fits(frame.out.len() + text.len()).and_then(|()| self.context.budget.spend(text.len()));
        paid.map_err(frame.at(line))?;
        frame.out.push_str(text);
        Ok(Flow::Next)
    }

    /// Runs a loop, and says whether it had any round.
    fn range<'a>(
        &mut self,
        frame: &mut Frame<'a>,
        over: &'a Pipeline,
        body: &'a [Node],
        dot: &Value,
    ) -> Result<bool, Error> {
        let value = self.pipeline(frame, over, dot)?;
        let rounds: Box<dyn Iterator<Item = (Value, Value)>> = match &value {
            Value::Missing => return Ok(false),
            Value::List(list) => {
                Box::new((0_i64..).map(Value::from).zip(list.items().iter().cloned()))
            }
            Value::Bytes(bytes) => Box::new(
                (0_i64..)
                    .map(Value::from)
                    .zip(bytes.iter().copied().map(Value::from)),
            ),
            Value::Map(map) => {
                let entries = map.snapshot();
                self.context
                    .budget
                    .spend(entries.len() * ITEM_BYTES)
                    .map_err(frame.at(over.line))?;
                Box::new(entries.into_iter().map(|(key, item)| (key.into(), item)))
            }
            Value::Int(count, of) if over.variables.len() < 2 => {
                Box::new((0..*count).map(|number| (Value::Missing, Value::Int(number, *of))))
            }
            _ => {
                let fault = format!(
                    "`range` cannot go over a {}; give it a list or a map",
                    value.type_name()
                );
                return Err(frame.at(over.line)(fault));
            }
        };
        let scope = frame.variables.len();
        let mut any = false;
        for (key, item) in rounds {
            any = true;
            self.context.budget.steps(1).map_err(frame.at(over.line))?;
            for (name, value) in over.variables.iter().rev().zip([item.clone(), key]) {
                let set = frame.variable(name).map(|variable| *variable = value);
                set.map_err(frame.at(over.line))?;
            }
            let flow = self.list(frame, body, &item)?;
            frame.variables.truncate(scope);
            if flow == Flow::Break {
                break;
            }
        }
        Ok(any)
    }

    fn pipeline<'a>(
        &mut self,
        frame: &mut Frame<'a>,
        pipeline: &'a Pipeline,
        dot: &Value,
    ) -> Result<Value, Error> {
        let mut piped = None;
        for command in &pipeline.commands {
            let Command { head, arguments } = command;
            self.context.budget.steps(1).map_err(frame.at(head.line))?;
            let value = self.operand(frame, head, arguments, piped, dot)?;
            if matches!(head.term, Term::Nil) {
                return Err(frame.at(head.line)("`nil` can only be an argument".into()));
            }
            piped = Some(if value.is_nil() {
                Value::Missing
            } else {
                value
            });
        }
        let value = piped.unwrap_or_default();
        for name in &pipeline.variables {
            if pipeline.declares {
                frame.variables.push((name, value.clone()));
            } else {
                let set = frame
                    .variable(name)
                    .map(|variable| *variable = value.clone());
                set.map_err(frame.at(pipeline.line))?;
            }
        }
        Ok(value)
    }

    fn arguments<'a>(
        &mut self,
        frame: &mut Frame<'a>,
        line: usize,
        operands: &'a [Operand],
        piped: Option<Value>,
        dot: &Value,
    ) -> Result<Vec<Value>, Error> {
        let values = operands
            .iter()
            .map(|operand| self.operand(frame, operand, &[], None, dot));
        let values: Vec<Value> = values.chain(piped.map(Ok)).collect::<Result<_, _>>()?;
        let paid = values
            .iter()
            .try_for_each(|value| self.context.budget.pass(value));
        paid.map_err(frame.at(line))?;
        Ok(values)
    }

    /// Evaluates an operand. The arguments go to its last field, or else to its function.
    fn operand<'a>(
        &mut self,
        frame: &mut Frame<'a>,
        operand: &'a Operand,
        arguments: &'a [Operand],
        piped: Option<Value>,
        dot: &Value,
    ) -> Result<Value, Error> {
        let Operand { line, term, fields } = operand;
        let mut value = match term {
            Term::Function(name, function) if fields.is_empty() => {
                return self.call(frame, (*line, name, *function), arguments, piped, dot);
            }
            Term::Function(name, function) => {
                self.call(frame, (*line, name, *function), &[], None, dot)?
            }
            Term::Dot => dot.clone(),
            Term::Variable(name) => frame.variable(name).cloned().map_err(frame.at(*line))?,
            Term::Parentheses(pipeline) => {
                self.nested(|engine| engine.pipeline(frame, pipeline, dot))?
            }
            Term::Nil => Value::Missing,
            Term::Bool(value) => (*value).into(),
            Term::Int(number) => (*number).into(),
            Term::Float(number) => (*number).into(),
            Term::Text(text) => Value::Text(Arc::clone(text)),
        };
        if fields.is_empty() && (!arguments.is_empty() || piped.is_some()) {
            return Err(frame.at(*line)(
                "a value is given arguments; put a function first".into(),
            ));
        }
        let mut last_arguments = self.arguments(frame, *line, arguments, piped, dot)?;
        for (index, name) in fields.iter().enumerate() {
            let values = if index + 1 == fields.len() {
                std::mem::take(&mut last_arguments)
            } else {
                Vec::new()
            };
            value = methods::field(&value, name, &Arguments::new(&values, &self.context)).map_err(
                |fault| {
                    let start = if let Term::Variable(name) = term {
                        name
                    } else {
                        ""
                    };
                    frame.at(*line)(format!("{start}.{}: {fault}", fields.join(".")))
                },
            )?;
        }
        Ok(value)
    }

    fn call<'a>(
        &mut self,
        frame: &mut Frame<'a>,
        (line, name, function): (usize, &str, Function),
        operands: &'a [Operand],
        piped: Option<Value>,
        dot: &Value,
    ) -> Result<Value, Error> {
        let named = |fault| format!("{name}: {fault}");
        let count = operands.len() + usize::from(piped.is_some());
        function
            .accepts(count)
            .map_err(named)
            .map_err(frame.at(line))?;
        let result = match function {
            Function::ShortCircuit { stops_at } => {
                let mut last = Value::Missing;
                for operand in operands {
                    last = self.operand(frame, operand, &[], None, dot)?;
                    if last.is_true() == stops_at {
                        return Ok(last);
                    }
                }
                return Ok(piped.unwrap_or(last));
            }
            Function::Plain { body, .. } => {
                let values = self.arguments(frame, line, operands, piped, dot)?;
                body(&Arguments::new(&values, &self.context)).map_err(named)
            }
            Function::Include | Function::Tpl => {
                let values = self.arguments(frame, line, operands, piped, dot)?;
                let text = Arguments::new(&values, &self.context)
                    .text(0)
                    .map(str::to_owned);
                let text = text.map_err(named).map_err(frame.at(line))?;
                let inner_dot = values.last().unwrap_or(dot);
                let output = if matches!(function, Function::Include) {
                    let template = self.find(&text).map_err(frame.at(line))?;
                    self.run(&template, inner_dot)?
                } else {
                    self.may_call().map_err(frame.at(line))?;
                    self.tpl(&text, inner_dot)
                        .map_err(|error| frame.adopt(line, error))?
                };
                Ok(output.into())
            }
        };
        let paid = result.and_then(|value| {
            self.context
                .budget
                .keep(&value)
                .map(|()| value)
                .map_err(named)
        });
        paid.map_err(frame.at(line))
    }

    /// Renders text as a template. What it defines lasts until it ends.
    fn tpl(&mut self, source: &str, dot: &Value) -> Result<String, Error> {
        let parsed = parse(source)?;
        let outer = (!parsed.definitions.is_empty()).then(|| self.templates.clone());
        let cost = 4 * source.len() + ITEM_BYTES * outer.as_ref().map_or(0, HashMap::len);
        self.context.budget.spend(cost).map_err(|fault| Error {
            file: None,
            line: 1,
            fault,
        })?;
        self.define(None, &parsed);
        let text = self.run(
            &Template {
                file: None,
                body: parsed.body,
            },
            dot,
        )?;
        if let Some(outer) = outer {
            self.templates = outer;
        }
        Ok(text.replace(NO_VALUE, ""))
    }
}
