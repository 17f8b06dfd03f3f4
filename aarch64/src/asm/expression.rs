//! Expressions, with the operators and precedences of GNU as.

use super::assembler::Assembler;
use super::cursor::{Cursor, is_name_byte};
use super::scope::InheritedSymbol;
use super::{Definition, MAX_DEPTH, SectionId, Step, SymbolId, quote};

/// `plus - minus + constant`.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Default, Debug)]
pub(super) struct Value {
    pub(super) plus: Option<SymbolId>,
    pub(super) minus: Option<SymbolId>,
    pub(super) constant: i64,
}

impl Value {
    fn number(constant: i64) -> Value {
        Value { constant, ..Value::default() }
    }

    pub(super) fn address(symbol: SymbolId, constant: i64) -> Value {
        Value { plus: Some(symbol), minus: None, constant }
    }

    pub(super) fn as_number(self) -> Step<i64> {
        if self == Value::number(self.constant) { Ok(self.constant) } else { Err("expected a constant".into()) }
    }

    fn negated(self) -> Value {
        Value { plus: self.minus, minus: self.plus, constant: self.constant.wrapping_neg() }
    }
}

/// Each binary operator with its precedence. One that starts another comes after it.
#[rustfmt::skip]
const OPERATORS: [(&str, u8); 20] = [
    ("||", 1), ("&&", 2), ("<<", 6), (">>", 6), ("==", 3), ("!=", 3), ("<>", 3), ("<=", 3), (">=", 3), ("<", 3),
    (">", 3), ("+", 4), ("-", 4), ("|", 5), ("&", 5), ("^", 5), ("!", 5), ("*", 6), ("/", 6), ("%", 6),
];

fn apply(operator: &str, left: i64, right: i64) -> Step<i64> {
    let truth = |holds: bool| -i64::from(holds);
    let amount = u32::try_from(right).unwrap_or(u32::MAX);
    Ok(match operator {
        "/" | "%" if right == 0 => return Err("division by zero".into()),
        "/" => left.wrapping_div(right),
        "%" => left.wrapping_rem(right),
        "*" => left.wrapping_mul(right),
        "<<" => left.unbounded_shl(amount),
        ">>" => (left as u64).unbounded_shr(amount) as i64,
        "|" => left | right,
        "&" => left & right,
        "^" => left ^ right,
        "!" => left | !right,
        "||" => (left != 0 || right != 0).into(),
        "&&" => (left != 0 && right != 0).into(),
        "==" => truth(left == right),
        "<" => truth(left < right),
        ">" => truth(left > right),
        "<=" => truth(left <= right),
        ">=" => truth(left >= right),
        _ => truth(left != right),
    })
}

impl Assembler<'_> {
    pub(super) fn expression(&mut self, cursor: &mut Cursor<'_>) -> Step<Value> {
        self.binary(cursor, 0, 0)
    }

    /// An expression that comes to a constant.
    pub(super) fn number(&mut self, cursor: &mut Cursor<'_>) -> Step<i64> {
        self.expression(cursor)?.as_number()
    }

    /// Where a symbol of this text lies.
    pub(super) fn place(&mut self, symbol: SymbolId) -> Option<(SectionId, i64)> {
        let Definition::At(section, offset) = self.symbols.read(symbol) else { return None };
        Some((section, offset as i64))
    }

    /// Returns the section and offset that `value` denotes. A constant is an offset in the current section.
    pub(super) fn resolve_location(&mut self, value: Value) -> Option<(SectionId, i64)> {
        let (section, base) = value.plus.map_or(Some((self.sections.current, 0)), |symbol| self.place(symbol))?;
        value.minus.is_none().then_some((section, base.wrapping_add(value.constant)))
    }

    /// Returns `plus - minus`, if both are labels in one section of this text or of one earlier text.
    fn find_distance(&mut self, plus: SymbolId, minus: SymbolId) -> Option<i64> {
        let mut locate = |symbol| match (self.place(symbol), self.find_inherited(symbol)) {
            (Some((section, offset)), _) => Some(((0, section), offset)),
            (None, Some(&InheritedSymbol::Label(section, offset))) => Some((section, offset)),
            _ => None,
        };
        let (end, start) = locate(plus).zip(locate(minus))?;
        (end.0 == start.0).then(|| end.1.wrapping_sub(start.1))
    }

    fn binary(&mut self, cursor: &mut Cursor<'_>, weakest: u8, depth: usize) -> Step<Value> {
        let mut left = self.primary(cursor, depth)?;
        loop {
            let rest = cursor.rest();
            if matches!(rest, [] | [b',' | b')' | b']', ..]) {
                return Ok(left);
            }
            let next = OPERATORS.iter().find(|operator| rest.starts_with(operator.0.as_bytes()));
            let Some(&(operator, precedence)) = next.filter(|operator| operator.1 > weakest) else { return Ok(left) };
            cursor.take(operator.len());
            let right = self.binary(cursor, precedence, depth + 1)?;
            left = match operator {
                "+" => self.sum(left, right)?,
                "-" => self.sum(left, right.negated())?,
                _ => Value::number(apply(operator, left.as_number()?, right.as_number()?)?),
            };
        }
    }

    pub(super) fn sum(&mut self, left: Value, right: Value) -> Step<Value> {
        let (mut pluses, mut minuses) = ([left.plus, right.plus], [left.minus, right.minus]);
        let mut constant = left.constant.wrapping_add(right.constant);
        for (plus, minus) in [(0, 0), (0, 1), (1, 0), (1, 1)] {
            if let (Some(end), Some(start)) = (pluses[plus], minuses[minus])
                && let Some(distance) = self.find_distance(end, start)
            {
                (pluses[plus], minuses[minus], constant) = (None, None, constant.wrapping_add(distance));
            }
        }
        match (pluses, minuses) {
            ([Some(_), Some(_)], _) | (_, [Some(_), Some(_)]) => Err("the expression adds two addresses".into()),
            _ => Ok(Value { plus: pluses[0].or(pluses[1]), minus: minuses[0].or(minuses[1]), constant }),
        }
    }

    fn primary(&mut self, cursor: &mut Cursor<'_>, depth: usize) -> Step<Value> {
        if depth > MAX_DEPTH {
            return Err(format!("the expression nests more than {MAX_DEPTH} deep"));
        }
        match cursor.peek() {
            Some(b'(') => {
                cursor.take(1);
                let inner = self.binary(cursor, 0, depth + 1)?;
                cursor.expect(")").map(|()| inner)
            }
            Some(sign @ (b'+' | b'-' | b'~' | b'!')) => {
                cursor.take(1);
                let operand = self.primary(cursor, depth + 1)?;
                Ok(match sign {
                    b'+' => operand,
                    b'-' => operand.negated(),
                    b'~' => Value::number(!operand.as_number()?),
                    _ => Value::number((operand.as_number()? == 0).into()),
                })
            }
            Some(b'\'') => Ok(Value::number(cursor.string()?.first().copied().unwrap_or_default().into())),
            Some(b'0'..=b'9') => self.numeral(cursor.take_while(is_name_byte)),
            _ => match &*cursor.name().map_err(|_| "expected an expression")? {
                b"." => Ok(self.here()),
                name => {
                    let symbol = self.symbols.named(name);
                    Ok(self.value_of(symbol))
                }
            },
        }
    }

    fn value_of(&mut self, symbol: SymbolId) -> Value {
        match self.find_inherited(symbol) {
            Some(&InheritedSymbol::Constant(number)) => return Value::number(number),
            Some(InheritedSymbol::Alias(target, offset)) => return Value::address(self.symbols.named(target), *offset),
            _ => {}
        }
        match self.symbols.read(symbol) {
            Definition::Absolute(number) => Value::number(number),
            Definition::Alias(target, offset) => Value::address(target, offset),
            // A variable may move on, so a reference takes the place that it has now.
            Definition::At(section, offset)
                if self.symbols.all[symbol].is_variable && self.symbols.is_local(symbol) =>
            {
                Value::address(self.symbols.start_of(section), offset as i64)
            }
            _ => Value::address(symbol, 0),
        }
    }

    /// A number, or a reference to a numbered label such as `1f`.
    fn numeral(&mut self, text: &[u8]) -> Step<Value> {
        let parse = |digits: &[u8], radix| u64::from_str_radix(str::from_utf8(digits).ok()?, radix).ok();
        if let [number @ .., direction @ (b'f' | b'b')] = text
            && let Some(number) = parse(number, 10)
        {
            return Ok(Value::address(self.symbols.numbered(number, *direction == b'f'), 0));
        }
        let suffix = text.iter().rev().take_while(|byte| b"uUlL".contains(byte)).count();
        let number = match &text[..text.len() - suffix] {
            [b'0', b'x' | b'X', digits @ ..] => parse(digits, 16),
            [b'0', b'b' | b'B', digits @ ..] => parse(digits, 2),
            digits => parse(digits, if digits.starts_with(b"0") { 8 } else { 10 }),
        };
        number.map(|number| Value::number(number as i64)).ok_or_else(|| format!("`{}` is not a number", quote(text)))
    }
}
