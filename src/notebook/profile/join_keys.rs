//! Proposing a join's key, from the names of the two sides' fields and the values that their samples share.

use super::{FieldProfile, Profile};
use crate::data::Type;
use crate::expr::quote_field;

const MOST_KEYS: usize = 5;

/// Texts for `on`, the likeliest first.
pub fn likely_keys(left: &Profile, right: &Profile) -> Vec<String> {
    let rights = candidates(right);
    let mut scored = Vec::new();
    for one in candidates(left) {
        for other in &rights {
            let [own, theirs] = [one.field, other.field].map(|field| &field.expression);
            let key = if own == theirs { own.clone() } else { format!("{own} = {theirs}") };
            scored.extend(score(&one, other).map(|score| (score, key)));
        }
    }
    scored.sort_by(|(one, _), (other, _)| other.total_cmp(one));
    scored.into_iter().take(MOST_KEYS).map(|(_, key)| key).collect()
}

struct Candidate<'a> {
    field: &'a FieldProfile,
    /// Its name in lower case, without punctuation.
    letters: String,
    is_user: bool,
    is_unique: bool,
}

fn candidates(profile: &Profile) -> Vec<Candidate<'_>> {
    let user = profile.schema.get("user").map(|user| &user.column);
    let listed = profile.schema.listed().filter_map(|field| {
        let sampled = profile.fields.iter().find(|sampled| sampled.expression == quote_field(&field.name))?;
        Some((sampled, Some(&field.column) == user))
    });
    let is_amount =
        |field: &FieldProfile| field.ty == Type::Number && field.commonest.iter().any(|(text, _)| text.contains('.'));
    let fields = listed.chain(profile.members.iter().map(|member| (member, false)));
    let possible = fields.filter(|(field, _)| field.ty != Type::Bool && field.distinct > 0 && !is_amount(field));
    let candidates = possible.map(|(field, is_user)| Candidate {
        field,
        letters: field.expression.to_lowercase().replace(|letter: char| !letter.is_alphanumeric(), ""),
        is_user,
        is_unique: field.distinct + field.nulls == profile.sampled,
    });
    candidates.collect()
}

fn score(one: &Candidate, other: &Candidate) -> Option<f64> {
    let ends_with =
        |long: &Candidate, short: &Candidate| short.letters.len() > 1 && long.letters.ends_with(&short.letters);
    let likeness = match () {
        () if one.is_user && other.is_user => 1.2,
        // Each table's `id` is its own.
        () if one.letters == other.letters && one.letters != "id" => 1.0,
        () if ends_with(one, other) != ends_with(other, one) => 0.7,
        () => 0.0,
    };
    let [few, many] =
        if one.field.distinct < other.field.distinct { [one, other] } else { [other, one] }.map(|side| side.field);
    // A spread of the values tells enough, and keeps two wide tables cheap to compare.
    let tried = &few.value_hashes[..few.value_hashes.len().min(200)];
    let shared = tried.iter().filter(|hash| many.value_hashes.binary_search(hash).is_ok()).count();
    if shared == 0 && likeness == 0.0 {
        return None;
    }
    let overlap = 0.05 + shared as f64 / tried.len() as f64;
    // Any two columns of small numbers share values, and so may two of times.
    let chance = match few.ty {
        Type::Time => 0.1,
        Type::Number if likeness == 0.0 => 0.3,
        _ => 1.0,
    };
    let uniqueness = if one.is_unique || other.is_unique { 1.5 } else { 1.0 };
    Some((0.4 + likeness) * overlap * chance * uniqueness * (few.distinct as f64).ln_1p())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::engine::{Engine, Options};
    use crate::graph::{Cell, Graph};
    use crate::notebook::profile::WireSampler;
    use crate::ops::Purpose;

    fn profile(header: &str, row: impl Fn(usize) -> String) -> Profile {
        let folder = tempfile::tempdir().unwrap();
        let rows: String = (0..60).map(|number| row(number) + "\n").collect();
        std::fs::write(folder.path().join("a.csv"), format!("{header}\n{rows}")).unwrap();
        let graph =
            Graph { folder: folder.path().into(), ..Graph::of(vec![Cell::new("a", "read").with("path", "a.csv")]) };
        let engine = Engine::new(Options::default());
        let sampler = WireSampler {
            engine: &engine,
            graph: &graph,
            wire: "a",
            cancel: &Default::default(),
            purpose: Purpose::Preview,
        };
        sampler.sample(|_| Vec::new()).unwrap()
    }

    #[test]
    fn an_id_beats_a_shared_name_with_few_values_and_numbers_that_only_coincide() {
        let orders = profile("id,product_id,country", |n| format!("{n},{},{}", n % 25, ["DE", "US"][n % 2]));
        let products = profile("id,country,stock", |n| format!("{n},{},{}", ["DE", "US"][n % 2], n % 40));
        assert_eq!(likely_keys(&orders, &products)[0], "product_id = id");
    }

    #[test]
    fn values_find_a_key_whose_names_differ() {
        let payments = profile("payer,plan", |n| format!("u{},pro", n % 30));
        let people = profile("code,plan", |n| format!("u{n},pro"));
        assert_eq!(likely_keys(&payments, &people), ["payer = code", "plan"]);
    }
}
