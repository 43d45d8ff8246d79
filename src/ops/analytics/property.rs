//! `property`: a user's first or last touch, on all of their rows.

use std::sync::Arc;

use super::parts::{attach, present, role};
use super::{TIME, USER};
use crate::data::{Field, Result};
use crate::expr::Expr;
use crate::monoid::{End, Pick};
use crate::ops::{Body, Builder, Category, Filtering, Kind, Operator, Relation, Setting, Settings};

pub static PROPERTY: Operator = Operator {
    icon: Some("TAG"),
    help: "Adds to all of a user's rows their first or last value that is not null, such as the campaign that brought them.",
    settings: &[
        Setting::new("name", "New field", Kind::Text, "The name of the new field.").required(),
        Setting::new("value", "Value", Kind::Expression, "The value, such as `url_param(url, 'utm_medium')`.")
            .required(),
        Setting::new("where", "Where", Kind::Condition, "Only rows that meet this condition give a value."),
        Setting::new("pick", "Pick", Kind::Choice(&["first", "last"]), "Which value, by time.").or("first"),
        USER,
        TIME,
    ],
    filtering: |_| Filtering::Later,
    ..Operator::new("property", "User property", Category::Analytics, Body::Map(expand))
};

fn expand(builder: &mut Builder, settings: &Settings, mut rows: Relation) -> Result<Relation> {
    let time = role(builder, settings, &mut rows, "time")?;
    let user = role(builder, settings, &mut rows, "user")?;
    builder.filter(&mut rows, [present(&time), present(&user)]);

    let mut touches = rows.clone();
    let conditions = settings.read_optional("where", |text| builder.scope(&rows).bind_conditions(text))?;
    builder.filter(&mut touches, conditions.unwrap_or_default());
    let value = settings.read("value", |text| builder.scope(&rows).bind(text))?;
    let reading = value.reading;
    let end = if settings.text("pick") == "last" { End::Greatest } else { End::Least };
    let sequence = Expr::joined_keys(vec![Expr::field(&time), Expr::field(&rows.order)]);
    let (call, picked) =
        builder.call(settings.text("name"), Arc::new(Pick::present(end, value.ty)), vec![value, sequence]);
    let users = builder.combine(touches, std::slice::from_ref(&user), vec![call]);

    let attached = attach(builder, &mut rows, &user, users, &[Field { reading, ..picked }])?;
    attached.into_iter().for_each(|field| rows.schema.set(field));
    Ok(rows)
}
