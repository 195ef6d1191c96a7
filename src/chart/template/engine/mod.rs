//! Runs templates: their text, blocks and loops.

mod expression;

use std::borrow::Cow;
use std::cell::Cell;
use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;

use super::budget::{Budget, ITEM_BYTES, fits};
use super::functions::Context;
use super::syntax::{Node, Parsed, Pipeline, is_blank};
use super::unstable::{Place, UnstableCall};
use super::{Error, Problem, Value, parse, print};
use crate::chart::limits;

/// What Go prints for nil. Helm removes it from the output, but not from what `include` returns.
const NO_VALUE: &str = "<no value>";

/// The named templates of one rendering, and what it has spent.
#[derive(Default)]
pub(in crate::chart) struct Engine {
    templates: HashMap<Arc<str>, Template>,
    context: Context,
    /// Where each template that is running was called. The first is the one that is rendered.
    callers: Vec<Place>,
    unstable_calls: Vec<Rc<UnstableCall>>,
    depth: usize,
    output_bytes: usize,
    watch: Rc<Watch>,
}

/// Tells whether any template has printed one of some texts.
#[derive(Default)]
pub(in crate::chart) struct Watch {
    pub texts: Vec<String>,
    pub printed: Cell<bool>,
}

#[derive(Clone)]
struct Template {
    file: Option<Arc<str>>,
    body: Arc<[Node]>,
}

impl Template {
    fn new(file: Option<&Arc<str>>, body: &Arc<[Node]>) -> Self {
        let (file, body) = (file.cloned(), Arc::clone(body));
        Self { file, body }
    }
}

/// One call of a template.
struct Frame<'a> {
    file: Option<&'a Arc<str>>,
    variables: Vec<(&'a str, Value)>,
    out: String,
    /// The first unstable value that was printed. It then stands for all of the output.
    unstable: Option<Value>,
}

/// How a list of nodes ended.
#[derive(PartialEq)]
enum Flow {
    Next,
    Break,
    Continue,
}

impl Frame<'_> {
    fn place(&self, line: usize) -> Place {
        let file = self.file.cloned();
        Place { file, line }
    }

    fn at(&self, line: usize) -> impl Fn(Problem) -> Error {
        move |problem| Error {
            file: self.file.cloned(),
            line,
            problem,
        }
    }

    /// Moves an error in the text given to `tpl`, which has no file, to the call on `line`.
    fn adopt(&self, line: usize, error: Error) -> Error {
        match error.file {
            Some(_) => error,
            // Nested calls would each add their line.
            None if error.problem.starts_with("tpl: ") => self.at(line)(error.problem),
            None => self.at(line)(format!(
                "tpl: line {} of its text: {}",
                error.line, error.problem
            )),
        }
    }

    /// The innermost variable of that name, for a use on `line`.
    fn variable(&mut self, line: usize, name: &str) -> Result<&mut Value, Error> {
        let Some(index) = self.variables.iter().rposition(|(known, _)| *known == name) else {
            let problem = format!("undefined variable {name}; declare it with `:=`");
            return Err(self.at(line)(problem));
        };
        Ok(&mut self.variables[index].1)
    }
}

impl Engine {
    pub fn new(budget: Rc<Budget>, watch: Rc<Watch>) -> Self {
        let mut engine = Self {
            watch,
            ..Self::default()
        };
        engine.context.budget = budget;
        engine
    }

    /// Adds a file and its definitions, which replace earlier ones of the same name.
    pub fn add(&mut self, file: &Arc<str>, parsed: &Parsed) {
        self.define(Some(file), parsed);
        let template = Template::new(Some(file), &parsed.body);
        self.templates.insert(Arc::clone(file), template);
    }

    /// Runs a file that was added, for its errors and its changes to maps.
    pub fn execute(&mut self, file: &str, dot: &Value) -> Result<Value, Error> {
        let template = self.find(file).map_err(at_start)?;
        self.run(Place::default(), &template, dot)
    }

    /// Renders a file that was added.
    pub fn render(&mut self, file: &str, dot: &Value) -> Result<String, Error> {
        let output = self.execute(file, dot)?;
        let text = self.printed(&output).map_err(at_start)?;
        let text = text.replace(NO_VALUE, "");
        self.output_bytes += text.len();
        fits(self.output_bytes).map_err(at_start)?;
        Ok(text)
    }

    /// After an error, the unstable call that caused it, if one did.
    pub fn refused_call(&self) -> Option<Rc<UnstableCall>> {
        let mut calls = self.unstable_calls.iter();
        calls.find(|call| call.refused.get()).cloned()
    }

    /// The paths of at most `most` values that were found unset around `call`, the nearest first.
    /// `values` are the top chart's, and `json` is what they were made from.
    pub fn unset_values(
        &self,
        call: &UnstableCall,
        most: usize,
        values: &Value,
        json: &serde_json::Value,
    ) -> Vec<Vec<String>> {
        self.context.unset.nearest(call.reads, most, values, json)
    }

    fn define(&mut self, file: Option<&Arc<str>>, parsed: &Parsed) {
        for (name, body) in &parsed.definitions {
            if !is_blank(body) || !self.templates.contains_key(name) {
                self.templates
                    .insert(Arc::clone(name), Template::new(file, body));
            }
        }
    }

    /// Finds a template that is about to be called.
    fn find(&self, name: &str) -> Result<Template, Problem> {
        self.may_call()?;
        let template = self.templates.get(name).cloned();
        template.ok_or_else(|| {
            format!("no template is named {name:?}; define it, or add the chart that does")
        })
    }

    fn may_call(&self) -> Result<(), Problem> {
        if self.callers.len() > limits::CALL_DEPTH || self.depth > limits::STACK_DEPTH {
            let limit = limits::CALL_DEPTH;
            return Err(format!(
                "templates call each other deeper than the limit of {limit}; end the recursion"
            ));
        }
        self.context.budget.steps(1)
    }

    fn run(&mut self, caller: Place, template: &Template, dot: &Value) -> Result<Value, Error> {
        let dot = if dot.is_nil() { &Value::Missing } else { dot };
        let mut frame = Frame {
            file: template.file.as_ref(),
            variables: vec![("$", dot.clone())],
            out: String::new(),
            unstable: None,
        };
        self.callers.push(caller);
        self.list(&mut frame, &template.body, dot)?;
        self.callers.pop();
        Ok(frame.unstable.unwrap_or_else(|| frame.out.into()))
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
                return self.print(frame, pipeline.line, &value);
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
                let argument = argument.transpose()?.unwrap_or_default();
                let output = self.run(frame.place(*line), &template, &argument)?;
                return self.print(frame, *line, &output);
            }
            Node::Branch {
                sets_dot,
                arms,
                otherwise,
            } => {
                let mut chosen = (otherwise, None);
                for (condition, body) in arms {
                    let value = self.pipeline(frame, condition, dot)?;
                    if value.stable().map_err(frame.at(condition.line))?.is_true() {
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

    fn print(&self, frame: &mut Frame<'_>, line: usize, value: &Value) -> Result<Flow, Error> {
        if let Value::Unstable(_) = value {
            frame.unstable.get_or_insert_with(|| value.clone());
            return Ok(Flow::Next);
        }
        let text = self.printed(value).map_err(frame.at(line))?;
        if self
            .watch
            .texts
            .iter()
            .any(|watched| text.contains(watched))
        {
            self.watch.printed.set(true);
        }
        self.write(frame, line, &text)
    }

    fn printed<'v>(&self, value: &'v Value) -> Result<Cow<'v, str>, Problem> {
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
        let indexes = (0_i64..).map(Value::from);
        let rounds: Box<dyn Iterator<Item = (Value, Value)>> = match &value {
            Value::Missing => return Ok(false),
            Value::Unstable(call) => return Err(frame.at(over.line)(call.refuse())),
            Value::List(list) => Box::new(indexes.zip(list.items().iter().cloned())),
            Value::Bytes(bytes) => Box::new(indexes.zip(bytes.iter().copied().map(Value::from))),
            Value::Map(map) => {
                let entries = map.snapshot();
                let paid = self.context.budget.spend(entries.len() * ITEM_BYTES);
                paid.map_err(frame.at(over.line))?;
                Box::new(entries.into_iter().map(|(key, item)| (key.into(), item)))
            }
            Value::Int(count, of) if over.variables.len() < 2 => {
                Box::new((0..*count).map(|number| (Value::Missing, Value::Int(number, *of))))
            }
            _ => {
                let problem = format!(
                    "`range` cannot go over a {}; give it a list or a map",
                    value.type_name()
                );
                return Err(frame.at(over.line)(problem));
            }
        };
        let scope = frame.variables.len();
        let mut any = false;
        for (key, item) in rounds {
            any = true;
            self.context.budget.steps(1).map_err(frame.at(over.line))?;
            for (name, value) in over.variables.iter().rev().zip([item.clone(), key]) {
                *frame.variable(over.line, name)? = value;
            }
            let flow = self.list(frame, body, &item)?;
            frame.variables.truncate(scope);
            if flow == Flow::Break {
                break;
            }
        }
        Ok(any)
    }

    /// Renders text as a template. What it defines lasts until it ends.
    fn tpl(&mut self, caller: Place, source: &str, dot: &Value) -> Result<Value, Error> {
        let parsed = parse(source)?;
        let outer = (!parsed.definitions.is_empty()).then(|| self.templates.clone());
        let cost = 4 * source.len() + ITEM_BYTES * outer.as_ref().map_or(0, HashMap::len);
        let paid = self.context.budget.spend(cost);
        paid.map_err(|problem| Error::new(1, problem))?;
        self.define(None, &parsed);
        let output = self.run(caller, &Template::new(None, &parsed.body), dot)?;
        if let Some(outer) = outer {
            self.templates = outer;
        }
        Ok(match output {
            Value::Text(text) => text.replace(NO_VALUE, "").into(),
            unstable => unstable,
        })
    }
}

/// An error without a file is taken to be in the one that is rendered.
fn at_start(problem: Problem) -> Error {
    Error::new(1, problem)
}
