use super::*;
use crate::data::{Number, Value};

#[test]
fn a_text_is_one_group_whatever_else_its_batch_holds() {
    let short = Vec::from_iter([None].into_iter().chain((0..31).map(|len| Some("k".repeat(len)))));
    let mixed = [&short[..], &[Some("k".repeat(31)), Some("k".repeat(200))]].concat();
    let mut table = Groups::new(0);
    let mut groups = Vec::new();
    for texts in [&short, &mixed, &short] {
        table.assign_rows(&[&Column::Text(texts.iter().cloned().collect())], texts.len(), &mut groups);
        assert_eq!(groups, Vec::from_iter(0..texts.len() as u32));
    }
}

#[test]
fn keys_are_numbered_as_they_first_come_whether_they_have_codes_or_not() {
    let mut random = fastrand::Rng::with_seed(1);
    let words = [Some("a"), None, Some(""), Some("a"), Some("a text that is too long for the head of a group")];
    let dictionaries = [(); 2].map(|()| {
        let mut words = words;
        random.shuffle(&mut words);
        Column::Text(words.into_iter().collect()).into_dictionary()
    });
    let mut table = Groups::default();
    let mut known: Vec<Vec<Value>> = Vec::new();
    let mut groups = Vec::new();
    for _ in 0..300 {
        let rows = random.usize(..60);
        let picked = Vec::from_iter((0..rows).map(|_| Some(random.usize(..7)).filter(|row| *row < words.len())));
        let texts = dictionaries[usize::from(random.u8(..8) == 0)].gather(picked.into_iter());
        let texts = if random.u8(..8) == 0 { texts.detached() } else { texts };
        let least = [0, 0, 0, 2, -3, i64::MIN, i64::MAX - 3][random.usize(..7)];
        let number = |_| match random.u8(..100) {
            0 => Some(Number::Float(random.u8(..4) as f64 / 2.0)),
            1 => Some(Number::Int(i64::MAX)),
            2..10 => None,
            _ => Some(Number::Int(least + random.i64(0..4))),
        };
        let numbers = Column::Number((0..rows).map(number).collect());
        let flags = Column::Bool((0..rows).map(|_| random.bool().then(|| random.bool())).collect());
        let columns = [&texts, &numbers, &flags];
        table.assign_rows(&columns, rows, &mut groups);
        let mut encoded = EncodedRows::default();
        encoded.encode(&columns, rows);
        for (row, (bytes, len)) in encoded.iter().enumerate() {
            let key = Vec::from_iter(columns.map(|column| column.value(row)));
            if !known.contains(&key) {
                known.push(key.clone());
            }
            assert_eq!(known[groups[row] as usize], key);
            let probes = Texts::from_iter([Some(&bytes[..len]), Some(&bytes[..len - 1]), None]);
            assert_eq!(table.find_keys(&probes), [Some(groups[row]), None, None]);
            assert_eq!(table.hash(groups[row] as usize), hash_of_key(bytes, len));
        }
        assert_eq!(table.len(), known.len());
    }
}

#[test]
fn many_keys_are_told_apart() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut table = Groups::default();
    let mut numbers = std::collections::HashMap::new();
    let mut groups = Vec::new();
    for _ in 0..40 {
        let key = |_| Some(random.usize(..60_000)).map(|number| format!("{number:0$}", number % 3 * 20));
        let keys = Texts::from_iter((0..1000).map(key));
        let known = Vec::from_iter(keys.iter().flatten().map(|key| numbers.get(key).copied()));
        assert_eq!(table.find_keys(&keys), known);
        table.assign_keys(&keys, &mut groups);
        for (key, group) in keys.iter().flatten().zip(&groups) {
            let next = numbers.len() as u32;
            assert_eq!(group, numbers.entry(key.to_vec()).or_insert(next));
        }
    }
}

#[test]
fn groups_that_another_table_noted_change_no_number() {
    let mut random = fastrand::Rng::with_seed(1);
    let kinds = Column::Text([Some("a"), None, Some(""), Some("a")].into_iter().collect()).into_dictionary();
    let [mut of_users, mut told, mut untold] = [(); 3].map(|()| Groups::default());
    let [mut groups, mut wanted] = [Vec::new(), Vec::new()];
    for round in 0..60 {
        let (start, width) = (random.usize(..20_000), [3, 100, 9000][round % 3]);
        let numbers = Vec::from_iter((0..random.usize(1..900)).map(|_| start + random.usize(..width)));
        let users =
            Column::Text(numbers.iter().map(|it| (it % 50 > 0).then(|| it.to_string().repeat(it % 9))).collect());
        let own_kinds = kinds.gather(numbers.iter().map(|it| Some((it + usize::from(random.u8(..9) == 0)) % 4)));
        untold.assign_rows(&[&own_kinds, &users], numbers.len(), &mut wanted);
        of_users.assign_rows(&[&users], numbers.len(), &mut groups);
        told.assign_rows(&[&own_kinds, &users], numbers.len(), &mut groups);
        assert_eq!(groups, wanted);
    }
}
