//! The statements that enclose others: conditionals, repetitions, macros and included files.

use std::borrow::Cow;
use std::ops::ControlFlow;
use std::sync::Arc;

use super::arguments::{Substitution, parse_bracketed, split_arguments, strip_quotes};
use super::assembler::{Assembler, head_of, take_label};
use super::cursor::{Cursor, is_name_byte};
use super::statements::{self, Statement, split_commas};
use super::{Error, MAX_DEPTH, MAX_EXPANSION_BYTES, Step, quote};

#[derive(Debug)]
pub(super) struct Macro {
    parameters: Vec<Parameter>,
    body: Vec<Statement>,
}

#[derive(Debug)]
struct Parameter {
    name: Vec<u8>,
    default: Vec<u8>,
    is_required: bool,
    takes_rest: bool,
}

/// Whether `.exitm` has ended the macro, or an error that ends the pass.
type Flow = Result<ControlFlow<()>, Error>;
const CONTINUE: Flow = Ok(ControlFlow::Continue(()));

/// The directive that closes one that opens a block.
fn closer(head: &[u8]) -> Option<&'static str> {
    let is_any = |names: &[&[u8]]| names.iter().any(|name| head.eq_ignore_ascii_case(name));
    match head {
        [b'.', b'i' | b'I', b'f' | b'F', ..] => Some(".endif"),
        _ if is_any(&[b".macro"]) => Some(".endm"),
        _ => is_any(&[b".rept", b".rep", b".irp", b".irpc"]).then_some(".endr"),
    }
}

/// The positions of the statements that divide and, last, close the block which the first statement opens.
fn divisions(statements: &[Statement], end: &str) -> Result<Vec<usize>, Error> {
    let (mut positions, mut depth) = (Vec::new(), 0);
    for (position, statement) in statements.iter().enumerate() {
        let head = head_of(&statement.text).0;
        let is = |name: &str| head.eq_ignore_ascii_case(name.as_bytes());
        if closer(head) == Some(end) {
            depth += 1;
        } else if is(end) || end == ".endm" && is(".endmacro") {
            depth -= 1;
        }
        if depth == 0 || depth == 1 && end == ".endif" && (is(".else") || is(".elseif")) {
            positions.push(position);
        }
        if depth == 0 {
            return Ok(positions);
        }
    }
    Err(statements[0].error(format!("`{end}` is missing")))
}

impl Assembler<'_> {
    /// Assembles statements that lie within `depth` blocks.
    pub(super) fn block(&mut self, mut statements: &[Statement], depth: usize) -> Flow {
        while let Some(statement) = statements.first() {
            if depth > MAX_DEPTH {
                return Err(statement.error(format!("macros and blocks nest more than {MAX_DEPTH} deep")));
            }
            let mut cursor = self.labels(statement);
            let head = cursor.take_while(is_name_byte);
            let mut length = 1;
            let flow = if let Some(end) = closer(head) {
                let divisions = divisions(statements, end)?;
                length += divisions[divisions.len() - 1];
                self.enclosing(&statements[..length], &divisions, depth + 1)?
            } else if head == b".exitm" || head == b".end" && depth == 0 {
                ControlFlow::Break(())
            } else if head == b".include" {
                self.include(statement, cursor, depth + 1)?
            } else if let Some(definition) = self.find_macro(head) {
                self.invoke(head, &definition, statement, cursor.0, depth + 1)?
            } else {
                let step = self.statement(head, cursor);
                self.note(statement, step);
                ControlFlow::Continue(())
            };
            if flow.is_break() {
                return Ok(flow);
            }
            statements = &statements[length..];
        }
        CONTINUE
    }

    /// Defines the labels that `statement` starts with, and returns what follows them.
    fn labels<'s>(&mut self, statement: &'s Statement) -> Cursor<'s> {
        let mut cursor = Cursor(&statement.text);
        while let Some(name) = take_label(&mut cursor) {
            let step = self.label(&name);
            self.note(statement, step);
        }
        cursor
    }

    /// Assembles a whole block, from the statement that opens it to the one that closes it.
    fn enclosing(&mut self, statements: &[Statement], divisions: &[usize], depth: usize) -> Flow {
        let (opening, body) = (&statements[0], &statements[1..statements.len() - 1]);
        let (head, mut cursor) = head_of(&opening.text);
        match &head.to_ascii_lowercase()[..] {
            b".macro" => {
                let step = self.define_macro(cursor, body);
                self.note(opening, step);
            }
            b".rept" | b".rep" => {
                let count = self.number(&mut cursor);
                for index in 0..self.note(opening, count).unwrap_or(0) {
                    self.expand(opening, body, &[], index as usize, depth).map(drop)?;
                }
            }
            kind @ (b".irp" | b".irpc") => {
                let name = cursor.word();
                cursor.eat(",");
                let text = cursor.rest();
                let values: Vec<_> = match kind {
                    b".irp" => split_arguments(text, false).into_iter().map(|it| strip_quotes(it.1)).collect(),
                    _ => strip_quotes(text).chunks(1).collect(),
                };
                for (index, value) in values.into_iter().enumerate() {
                    self.expand(opening, body, &[(name, value)], index, depth).map(drop)?;
                }
            }
            _ => return self.conditional(statements, divisions, depth),
        }
        CONTINUE
    }

    fn conditional(&mut self, statements: &[Statement], divisions: &[usize], depth: usize) -> Flow {
        for (&start, &end) in [0].iter().chain(divisions).zip(divisions) {
            let (head, cursor) = head_of(&statements[start].text);
            let holds = self.condition(&head.to_ascii_lowercase(), cursor);
            if self.note(&statements[start], holds) == Some(true) {
                let flow = self.block(&statements[start + 1..end], depth);
                self.labels(&statements[end]);
                return flow;
            }
        }
        CONTINUE
    }

    fn condition(&mut self, head: &[u8], mut cursor: Cursor<'_>) -> Step<bool> {
        Ok(match head {
            b".else" => true,
            b".if" | b".ifne" | b".elseif" => self.number(&mut cursor)? != 0,
            b".ifeq" => self.number(&mut cursor)? == 0,
            b".ifgt" => self.number(&mut cursor)? > 0,
            b".ifge" => self.number(&mut cursor)? >= 0,
            b".iflt" => self.number(&mut cursor)? < 0,
            b".ifle" => self.number(&mut cursor)? <= 0,
            b".ifb" | b".ifnb" => cursor.is_done() == (head == b".ifb"),
            b".ifdef" | b".ifndef" | b".ifnotdef" => {
                let symbol = self.symbols.named(&cursor.name()?);
                self.is_defined(symbol) == (head == b".ifdef")
            }
            b".ifc" | b".ifnc" | b".ifeqs" | b".ifnes" => match split_commas(cursor.0)[..] {
                [first, second] => (first == second) != head.starts_with(b".ifn"),
                _ => return Err("expected two texts to compare".into()),
            },
            _ => return Err(format!("unknown directive `{}`", quote(head))),
        })
    }

    fn define_macro(&mut self, mut cursor: Cursor<'_>, body: &[Statement]) -> Step {
        let name = cursor.name()?.into_owned();
        cursor.eat(",");
        let parameter = |(_, text)| {
            let mut cursor = Cursor(text);
            let name = cursor.word().to_vec();
            let (is_required, takes_rest) = (cursor.eat(":req"), cursor.eat(":vararg"));
            cursor.eat("=");
            Parameter { name, default: strip_quotes(cursor.rest()).to_vec(), is_required, takes_rest }
        };
        let parameters = split_arguments(cursor.0, false).into_iter().map(parameter).collect();
        // A statement that the optimizer has duplicated may define an inherited macro again.
        match self.changes.macros.insert(name, Some(Arc::new(Macro { parameters, body: body.to_vec() }))) {
            Some(Some(_)) => Err("the macro is already defined".into()),
            _ => Ok(()),
        }
    }

    fn invoke(&mut self, name: &[u8], definition: &Macro, call: &Statement, text: &[u8], depth: usize) -> Flow {
        let values = self.bind_arguments(&definition.parameters, text);
        let Some(values) = self.note(call, values) else { return CONTINUE };
        let names = definition.parameters.iter().map(|parameter| &parameter.name[..]);
        let bindings: Vec<_> = names.zip(values.iter().map(|value| &value[..])).collect();
        let count = self.invocation_counts.entry(name.to_vec()).or_default();
        let index = std::mem::replace(count, *count + 1);
        self.expand(call, &definition.body, &bindings, index, depth).and(CONTINUE)
    }

    /// Returns the value of each of `parameters`, given the `text` of the arguments.
    fn bind_arguments<'t>(&mut self, parameters: &'t [Parameter], text: &'t [u8]) -> Step<Vec<Cow<'t, [u8]>>> {
        let mut values: Vec<_> = parameters.iter().map(|parameter| Cow::from(&parameter.default)).collect();
        for (index, (offset, argument)) in split_arguments(text, self.has_alternate_macros).into_iter().enumerate() {
            let mut cursor = Cursor(argument);
            let name = cursor.word();
            let named = parameters.iter().position(|parameter| parameter.name == name).filter(|_| cursor.eat("="));
            match (named, parameters.get(index)) {
                (_, Some(Parameter { takes_rest: true, .. })) => {
                    values[index] = text[offset..].into();
                    break;
                }
                (Some(named), _) => values[named] = self.evaluate_argument(cursor.rest())?,
                (None, _) if argument.is_empty() => {}
                (None, Some(_)) => values[index] = self.evaluate_argument(argument)?,
                (None, None) => return Err("the macro has too many arguments".into()),
            }
        }
        match parameters.iter().zip(&values).find(|(parameter, value)| parameter.is_required && value.is_empty()) {
            Some((parameter, _)) => Err(format!("the macro requires the argument `{}`", quote(&parameter.name))),
            None => Ok(values),
        }
    }

    fn evaluate_argument<'t>(&mut self, argument: &'t [u8]) -> Step<Cow<'t, [u8]>> {
        Ok(match argument {
            [b'%', expression @ ..] if self.has_alternate_macros => {
                self.number(&mut Cursor(expression))?.to_string().into_bytes().into()
            }
            _ if self.has_alternate_macros
                && let Some(contents) = parse_bracketed(argument) =>
            {
                contents.into()
            }
            _ => strip_quotes(argument).into(),
        })
    }

    /// Assembles `body` with `bindings` substituted, for the time numbered `repetition_index`.
    fn expand(
        &mut self,
        origin: &Statement,
        body: &[Statement],
        bindings: &[(&[u8], &[u8])],
        repetition_index: usize,
        depth: usize,
    ) -> Flow {
        let (expansion_index, is_alternate) = (self.expansion_count, self.has_alternate_macros);
        let substitution = Substitution { bindings, expansion_index, repetition_index, is_alternate };
        self.expansion_count += 1;
        // Even an empty body counts, so that repeating it ends.
        self.consume_budget(origin, 8 + bindings.len())?;
        let mut text = Vec::new();
        for statement in body {
            let mut rest = &statement.text[..];
            while !rest.is_empty() {
                let start = text.len();
                rest = substitution.substitute_token(rest, &mut text);
                self.consume_budget(origin, 1 + bindings.len() + text.len() - start)?;
            }
            text.push(b'\n');
        }
        self.assemble_nested(origin, &text, depth)
    }

    /// `.include "file"`.
    fn include(&mut self, origin: &Statement, mut cursor: Cursor<'_>, depth: usize) -> Flow {
        let text = cursor.string().and_then(|name| self.read_file(&name, 0, MAX_EXPANSION_BYTES as u64));
        let text = text.map_err(|message| origin.error(message))?;
        // Opening even an empty file takes as long as assembling this much text.
        self.consume_budget(origin, 256 + text.len())?;
        self.assemble_nested(origin, text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&text), depth)
    }

    /// Assembles `text`, which `origin` has produced and at whose line its errors are reported.
    fn assemble_nested(&mut self, origin: &Statement, text: &[u8], depth: usize) -> Flow {
        let mut statements = statements::split(text).map_err(|error| origin.error(error.message))?;
        statements.iter_mut().for_each(|statement| statement.line = origin.line);
        self.block(&statements, depth)
    }

    fn consume_budget(&mut self, origin: &Statement, bytes: usize) -> Result<(), Error> {
        self.expanded_bytes += bytes;
        if self.expanded_bytes > MAX_EXPANSION_BYTES {
            let limit = MAX_EXPANSION_BYTES >> 20;
            return Err(origin.error(format!("macros and included files expand to more than {limit} MiB")));
        }
        Ok(())
    }
}
