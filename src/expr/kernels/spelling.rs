//! Text that a comparison looks for in vain, because the rows spell it otherwise: `19.00` for `19`, `Pro` for `pro`.

use crate::data::{Column, DecimalMark, FunctionKey, Number, Reading, Tally, Texts, Value, fingerprint, read_number};
use crate::expr::quote_text;

#[derive(Clone, Debug, Hash)]
pub struct Spellings(Vec<SoughtText>);

#[derive(Clone, Debug, Hash)]
struct SoughtText {
    text: String,
    /// Its value, and how the rows write theirs.
    number: Option<(Number, DecimalMark)>,
    warning: String,
}

impl Spellings {
    pub fn new(constants: &[Value], label: &str, reading: Reading) -> Self {
        let sought = |constant: &Value| {
            let Value::Text(text) = constant else { return None };
            // A long id would be rounded, and so equal its neighbours.
            let number = read_number(text.as_bytes(), DecimalMark::Point).ok().filter(|_| text.len() <= 15);
            let advice = match number {
                Some(number) => format!("in another spelling: to compare numbers, write {number} without quotes"),
                None => format!("in other letter case or with spaces: compare normalize({label}) with lower case"),
            };
            let warning = format!("no row has {} as `{label}`, but some have it {advice}", quote_text(text));
            Some(SoughtText {
                text: text.clone(),
                number: number.map(|number| (number, reading.decimal_mark)),
                warning,
            })
        };
        Self(constants.iter().filter_map(sought).collect())
    }

    /// A batch that has the very text disproves the warning, whatever other batches have.
    pub fn note(&self, rows: &Texts, tally: &mut Tally) {
        let is_sought = |text: &[u8]| self.0.iter().any(|sought| sought.text.as_bytes() == text);
        let coded = rows.codes().map(|(dictionary, codes)| (dictionary, codes, fingerprint(self)));
        for (index, sought) in self.0.iter().enumerate() {
            // True of the very text, and false of another spelling.
            let judge = |text: Option<&[u8]>| {
                let text = text.filter(|text| sought.is_like(text))?;
                let is_same = text == sought.text.as_bytes();
                (is_same || !is_sought(text)).then_some(is_same)
            };
            let by_entry = coded.and_then(|(dictionary, codes, of_all)| {
                let key = FunctionKey::Fingerprint(fingerprint((of_all, index)));
                Some((
                    dictionary.results(key, codes.len(), |all| Some(Column::Bool(all.iter().map(judge).collect())))?,
                    codes,
                ))
            });
            let mut has_other_spelling = false;
            let is_same = |is_same: bool| {
                has_other_spelling |= !is_same;
                is_same
            };
            let has_text = match by_entry.as_ref().map(|(judged, codes)| (judged.bools(), codes)) {
                Some((judged, codes)) => codes.iter().filter_map(|code| judged[*code as usize]).any(is_same),
                None => rows.iter().filter_map(judge).any(is_same),
            };
            if has_text || has_other_spelling {
                tally.warn_unless(has_text, &sought.warning);
            }
        }
    }
}

impl SoughtText {
    #[inline]
    fn is_like(&self, text: &[u8]) -> bool {
        let own = self.text.as_bytes();
        match self.number {
            None => text.trim_ascii().eq_ignore_ascii_case(own.trim_ascii()),
            Some(_) if is_plain_integer(own) && is_plain_integer(text) => text == own,
            Some((number, mark)) => text == own || read_number(text, mark).is_ok_and(|other| other == number),
        }
    }
}

#[inline]
fn is_plain_integer(text: &[u8]) -> bool {
    !text.starts_with(b"0") && text.iter().all(u8::is_ascii_digit)
}
