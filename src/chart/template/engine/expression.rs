//! Evaluates what stands inside an action: pipelines, operands and calls.

use std::rc::Rc;
use std::sync::Arc;

use super::{Engine, Frame};
use crate::chart::template::budget::ITEM_BYTES;
use crate::chart::template::functions::{Arguments, Function};
use crate::chart::template::syntax::{Command, Operand, Pipeline, Term};
use crate::chart::template::unstable::{Place, Reason, UnstableCall};
use crate::chart::template::{Error, Problem, Value, methods};

/// What remembering an unstable call costs in the budget.
const CALL_BYTES: usize = 1024;

impl Engine {
    pub(super) fn pipeline<'a>(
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
            piped = Some(value.or_missing());
        }
        let value = piped.unwrap_or_default();
        for name in &pipeline.variables {
            if pipeline.declares {
                frame.variables.push((name, value.clone()));
            } else {
                *frame.variable(pipeline.line, name)? = value.clone();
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
            Term::Variable(name) => frame.variable(*line, name)?.clone(),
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
        let values = self.arguments(frame, *line, arguments, piped, dot)?;
        let located = |problem| {
            let start = match term {
                Term::Variable(name) => name,
                _ => "",
            };
            frame.at(*line)(format!("{start}.{}: {problem}", fields.join(".")))
        };
        if let Some(unstable) = first_unstable(&values) {
            return Ok(unstable.clone());
        }
        for (index, name) in fields.iter().enumerate() {
            let is_last = index + 1 == fields.len();
            let arguments = Arguments::new(if is_last { &values } else { &[] }, &self.context);
            value = methods::field(&value, name, &arguments).map_err(located)?;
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
        let named = |frame: &Frame, problem| frame.at(line)(format!("{name}: {problem}"));
        let count = operands.len() + usize::from(piped.is_some());
        function.accepts(count).map_err(|e| named(frame, e))?;
        let result = match function {
            Function::ShortCircuit { stops_at } => {
                let mut last = Value::Missing;
                for (position, operand) in (1..).zip(operands) {
                    last = self.operand(frame, operand, &[], None, dot)?;
                    // The last argument decides nothing, and so may be unstable.
                    if position < count
                        && last.stable().map_err(frame.at(line))?.is_true() == stops_at
                    {
                        return Ok(last);
                    }
                }
                return Ok(piped.unwrap_or(last));
            }
            Function::Plain {
                body,
                takes_unstable,
                ..
            } => {
                let values = self.arguments(frame, line, operands, piped, dot)?;
                if let Some(unstable) = first_unstable(&values).filter(|_| !takes_unstable) {
                    return Ok(unstable.clone());
                }
                let result = match body(&Arguments::new(&values, &self.context)) {
                    Ok(Value::Unstable(call)) if call.function.is_empty() => {
                        self.record(name, call.reason, frame.place(line))
                    }
                    result => result,
                };
                result.map_err(|e| named(frame, e))?
            }
            Function::Include | Function::Tpl => {
                let values = self.arguments(frame, line, operands, piped, dot)?;
                let text = Arguments::new(&values, &self.context).text(0);
                let text = text.map_err(|e| named(frame, e))?.to_owned();
                let inner_dot = values.last().unwrap_or(dot);
                if matches!(function, Function::Include) {
                    let template = self.find(&text).map_err(frame.at(line))?;
                    self.run(frame.place(line), &template, inner_dot)?
                } else {
                    self.may_call().map_err(frame.at(line))?;
                    self.tpl(frame.place(line), &text, inner_dot)
                        .map_err(|error| frame.adopt(line, error))?
                }
            }
        };
        let paid = self.context.budget.keep(&result);
        paid.map(|()| result).map_err(|e| named(frame, e))
    }

    /// Makes the value that remembers a call of an unstable function.
    fn record(&mut self, function: &str, reason: Reason, place: Place) -> Result<Value, Problem> {
        let places: Vec<Place> = self
            .callers
            .iter()
            .skip(1)
            .cloned()
            .chain([place])
            .collect();
        self.context
            .budget
            .spend(CALL_BYTES + places.len() * ITEM_BYTES)?;
        let call = Rc::new(UnstableCall {
            function: function.into(),
            places,
            reads: self.context.unset.count(),
            ..UnstableCall::new(reason)
        });
        self.unstable_calls.push(Rc::clone(&call));
        Ok(Value::Unstable(call))
    }
}

fn first_unstable(values: &[Value]) -> Option<&Value> {
    values
        .iter()
        .find(|value| matches!(value, Value::Unstable(_)))
}
