//! Values as another type. This is where text gets its type, and where what does not fit is counted.

use std::sync::Arc;

use crate::data::{
    Bounds, Clock, Column, Error, Number, Reading, Remedy, Result, SECOND, Subtype, Tally, Texts, TimeReader, Type,
    Unread, Value, Zone, read_number, short_whole,
};
use crate::expr::tree::rising_bounds;
use crate::expr::{Env, Expr, Kernel};

impl Expr {
    /// The value as another type, as wherever one is needed: what does not fit is null, and counted in a warning
    /// that names it by `label`. A constant that does not fit is an error.
    pub fn convert(self, ty: Type, label: &str, env: &Env) -> Result<Self> {
        let constant = self.as_constant().cloned();
        let converted = self.cast(ty, label, env)?;
        let is_unfit = |value: &Value| {
            // As an epoch, '2026' would be half an hour into 1970.
            let is_year = matches!(ty, Type::Time | Type::Date)
                && value.to_text(&env.zone).parse().is_ok_and(|year: u16| (1900..2200).contains(&year));
            is_year || converted.as_constant().is_none_or(|new| *new == Value::Null)
        };
        match constant {
            Some(value) if value != Value::Null && is_unfit(&value) => {
                let error = Error::usage(format!("`{}` is not a {ty}", value.to_text(&env.zone)));
                Err(match ty {
                    Type::Time | Type::Date => error.with_help("write it as '2026-01-05' or '2026-01-05 10:00'"),
                    _ => error,
                })
            }
            _ => Ok(converted),
        }
    }

    /// Like `convert`, but a constant that does not fit is null too.
    pub(in crate::expr) fn cast(self, to: Type, label: &str, env: &Env) -> Result<Self> {
        use Type::{Bool, Date, Number, Text, Time};
        match (self.ty, to) {
            (from, _) if from == to => Ok(self),
            _ if self.is_null_constant() => Ok(Self::null(to)),
            (Number, Time | Date) if matches!(self.reading.subtype, Subtype::Duration(_)) => {
                Err(Error::usage(format!("`{label}` is a length of time, but a {to} is needed here")))
            }
            (Text | Number, Bool | Number | Time | Date) | (Bool, Number) | (Time | Date, Time | Date) | (_, Text) => {
                let reading = self.reading;
                let is_constant = self.as_constant().is_some();
                let kernel = Convert { to, label: label.into(), reading, zone: env.zone.clone(), is_constant };
                Ok(Self::kernel(kernel, vec![self], to).folded())
            }
            (from, _) => {
                let error = Error::usage(format!("`{label}` is a {from}, but a {to} is needed here"));
                Err(if to == Number { error.with_help("`epoch` and `date_diff` make numbers of times") } else { error })
            }
        }
    }
}

#[derive(Debug, Hash)]
struct Convert {
    to: Type,
    label: String,
    reading: Reading,
    zone: Zone,
    /// A long constant is rounded without a warning, which would keep it from being folded.
    is_constant: bool,
}

impl Kernel for Convert {
    fn call(&self, args: &[Arc<Column>], _: usize, tally: &mut Tally) -> Result<Column> {
        let mut misses = Misses::default();
        let converted = match (&*args[0], self.to) {
            (column, Type::Text) => Column::Text(spelled(column, &self.zone)),
            (Column::Text(texts), Type::Number) => read_numbers(texts, self.reading, &mut misses),
            (Column::Text(texts), Type::Bool) => Column::Bool(misses.read_all(texts, read_bool)),
            (Column::Number(numbers), Type::Bool) => Column::Bool(map(numbers, |number| number != Number::Int(0))),
            (Column::Bool(bools), _) => Column::Number(map(bools, |value| Number::Int(value.into()))),
            (Column::Date(dates), _) => {
                let mut clock = Clock::new(&self.zone);
                Column::Time(map(dates, |date| clock.start_of(date)))
            }
            (Column::Time(times), _) => self.dates(times),
            (column, to) => {
                let times = match column {
                    Column::Number(numbers) => self.read_epochs(numbers, &mut misses),
                    texts => read_times(texts.texts(), self.reading, &self.zone, &mut misses),
                };
                if to == Type::Date { self.dates(times.times()) } else { times }
            }
        };
        if self.is_constant {
            misses.rounded = 0;
        }
        misses.report(&self.label, self.to, tally)?;
        Ok(converted)
    }

    fn bounds(&self, args: &[Option<Bounds>]) -> Option<Bounds> {
        let is_on_calendar = |ty| matches!(ty, Type::Time | Type::Date);
        rising_bounds(
            self,
            args[0].as_ref().filter(|from| from.least.ty().is_some_and(is_on_calendar) && is_on_calendar(self.to))?,
        )
    }
}

impl Convert {
    fn dates(&self, times: &[Option<i64>]) -> Column {
        let mut clock = Clock::new(&self.zone);
        Column::Date(map(times, |time| clock.date(time)))
    }

    fn read_epochs(&self, numbers: &[Option<Number>], misses: &mut Misses) -> Column {
        let mut reader = TimeReader::new(&self.zone, self.reading.day_order);
        let mut read =
            |number| reader.read_number(number).map_err(|why| misses.note(why, number.to_string().as_bytes())).ok();
        Column::Time(numbers.iter().map(|number| read((*number)?)).collect())
    }
}

/// Applies `change` to each value that is not null.
#[inline]
pub fn map<T: Copy, U>(values: &[Option<T>], mut change: impl FnMut(T) -> U) -> Vec<Option<U>> {
    values.iter().map(|value| Some(change((*value)?))).collect()
}

pub fn read_numbers(texts: &Texts, reading: Reading, misses: &mut Misses) -> Column {
    let mut read = |(bytes, len): (&[u8], usize)| match short_whole(bytes, len) {
        Some(whole) => Some(Number::Int(whole)),
        None => {
            let text = &bytes[..len];
            let number = read_number(text, reading.decimal_mark).map_err(|why| misses.note(why, text)).ok()?;
            if len > 18 && matches!(number, Number::Float(_)) && text.iter().all(u8::is_ascii_digit) {
                misses.rounded += 1;
            }
            Some(number)
        }
    };
    Column::Number(texts.iter_onward().map(|text| read(text?)).collect())
}

pub fn read_times(texts: &Texts, reading: Reading, zone: &Zone, misses: &mut Misses) -> Column {
    Column::Time(TimeReader::new(zone, reading.day_order).read_all(texts, |why, text| misses.note(why, text)))
}

fn read_bool(text: &[u8]) -> Result<bool, Unread> {
    let is_any = |words: [&str; 5]| words.iter().any(|word| text.trim_ascii().eq_ignore_ascii_case(word.as_bytes()));
    match () {
        () if is_any(["true", "1", "yes", "t", "y"]) => Ok(true),
        () if is_any(["false", "0", "no", "f", "n"]) => Ok(false),
        () => Err(Unread::Unfit),
    }
}

/// The values as exports spell them.
fn spelled(column: &Column, zone: &Zone) -> Texts {
    let mut texts = Texts::default();
    let mut text = String::new();
    let mut previous = Value::Null;
    for value in (0..column.len()).map(|row| column.value(row)) {
        if value != previous {
            text.clear();
            value.write(zone, &mut text);
            previous = value;
        }
        texts.push((previous != Value::Null).then_some(text.as_bytes()));
    }
    texts
}

/// The values of one batch that could not be read.
#[derive(Default)]
pub struct Misses {
    unfit: u64,
    /// The least, so that the warning does not depend on how the rows were divided.
    example: Vec<u8>,
    ambiguous: Option<String>,
    /// Whole numbers too long for an integer, which are mostly ids.
    rounded: u64,
}

impl Misses {
    #[inline]
    pub fn read_all<T>(&mut self, texts: &Texts, mut read: impl FnMut(&[u8]) -> Result<T, Unread>) -> Vec<Option<T>> {
        texts.iter().map(|text| text.and_then(|text| read(text).map_err(|why| self.note(why, text)).ok())).collect()
    }

    #[cold]
    fn note(&mut self, why: Unread, text: &[u8]) {
        match why {
            // Blank text is no value, so nothing is lost with it.
            Unread::Unfit if text.trim_ascii().is_empty() => {}
            Unread::Unfit => {
                if self.unfit == 0 || text < &self.example[..] {
                    text.clone_into(&mut self.example);
                }
                self.unfit += 1;
            }
            Unread::Ambiguous => _ = self.ambiguous.get_or_insert_with(|| String::from_utf8_lossy(text).into()),
        }
    }

    pub fn report(&self, label: &str, ty: Type, tally: &mut Tally) -> Result<()> {
        if self.unfit > 0 {
            let description = format!("of `{label}` could not be read as a {ty}: taken as null");
            tally.count(self.unfit, "value", &description, Some(&self.example));
        }
        if self.rounded > 0 {
            tally.count(
                self.rounded,
                "value",
                &format!("of `{label}` had too many digits for a number: rounded"),
                None,
            );
        }
        self.refuse_ambiguous(label, ty)
    }

    pub fn refuse_ambiguous(&self, label: &str, ty: Type) -> Result<()> {
        let Some(value) = &self.ambiguous else { return Ok(()) };
        let (doubt, help) = if ty == Type::Number {
            let help =
                format!("say which, with replace({label}, ',', '') or replace(replace({label}, '.', ''), ',', '.')");
            ("its comma or point may mark decimals or thousands", help)
        } else {
            let help = format!(
                "set `day_order` in the read cell, or pass --day-order, to day-first, month-first or year-first; or spell \
                 out the whole layout, as in parse_time({label}, '%d/%m/%Y') or parse_time({label}, '%m/%d/%Y %H:%M')"
            );
            ("it may be day/month or month/day", help)
        };
        let message = format!("`{value}` in `{label}` is ambiguous: {doubt}, and the data does not settle it");
        let orders = [("Day first", "day-first"), ("Month first", "month-first"), ("Year first", "year-first")];
        let remedies = orders.map(|(label, order)| Remedy::set(label, &[("day_order", order)]));
        let remedies = remedies.into_iter().filter(|_| ty != Type::Number);
        Err(remedies.fold(Error::run(message).with_help(help), Error::with_remedy))
    }
}

/// Microseconds as seconds, whole where they can be.
pub fn seconds(micros: i64) -> Number {
    if micros % SECOND == 0 { Number::Int(micros / SECOND) } else { Number::Float(micros as f64 / SECOND as f64) }
}
