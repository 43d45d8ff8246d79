//! `attribute`: gives anonymous events to the user who logs in on their device.

use super::TIME;
use super::parts::{present, role};
use crate::data::{Batch, Column, Name, Result, Texts, Type, Value};
use crate::expr::Expr;
use crate::ops::{Body, Builder, Category, Filtering, Kind, Operator, Relation, Setting, Settings};
use crate::steps::{Downstream, Spool, Transform, Worker};

pub static ATTRIBUTE: Operator = Operator {
    icon: Some("USER_SWITCH"),
    help: "Sets `user`: the row's login, else the next login on its device, else the previous one, else the device. \
           A shared browser is thereby divided between its users.",
    settings: &[
        Setting::new("device", "Device", Kind::Expression, "What names a browser or device, such as a cookie.")
            .required(),
        Setting::new("login", "Login", Kind::Expression, "What names a user who is logged in.").required(),
        TIME,
    ],
    filtering: |_| Filtering::Later,
    ..Operator::new("attribute", "Attribute to logins", Category::Analytics, Body::Map(expand))
};

fn expand(builder: &mut Builder, settings: &Settings, mut rows: Relation) -> Result<Relation> {
    let env = builder.env();
    let time = role(builder, settings, &mut rows, "time")?;
    builder.filter(&mut rows, [present(&time)]);
    let [device, login] = ["device", "login"].map(|key| {
        let value = settings.read(key, |text| builder.scope(&rows).bind(text)?.convert(Type::Text, key, env));
        value.map(|value| builder.compute(&mut rows, key, value))
    });
    let device = device?;
    let login = login?;
    let backwards = [&time, &rows.order].map(|field| Expr::field(field).sort_key(true, env)).into();
    let starts = builder.sort_groups(&mut rows, vec![Expr::field(&device)], backwards);
    let user = builder.column("user", Type::Text);
    builder.transform(
        &mut rows,
        Attribution { starts, device: device.column, login: login.column, user: user.column.clone() },
    );
    rows.schema.set(user);
    Ok(rows)
}

/// Goes through each device's events from the last to the first, so the next login is the one seen most lately.
#[derive(Debug, Hash)]
struct Attribution {
    starts: Name,
    device: Name,
    login: Name,
    user: Name,
}

impl Transform for Attribution {
    fn reads(&self) -> Vec<Name> {
        vec![self.starts.clone(), self.device.clone(), self.login.clone()]
    }

    fn makes(&self) -> Vec<Name> {
        vec![self.user.clone()]
    }

    fn start(&self) -> Box<dyn Worker + '_> {
        Box::new(Attributor { plan: self, user: Vec::new(), has_login: false, held: Spool::default() })
    }
}

struct Attributor<'a> {
    plan: &'a Attribution,
    /// The next login or, until one is seen, the device.
    user: Vec<u8>,
    has_login: bool,
    /// Rows of earlier batches that wait to learn whether their device has a login.
    held: Spool,
}

impl Attributor<'_> {
    /// Gives the current user to the held rows, and to the rows of this batch before `row` that have none yet.
    fn settle(&mut self, users: &mut Texts, row: usize, out: &mut dyn Downstream) -> Result<()> {
        (users.len()..row).for_each(|_| users.push(Some(&self.user)));
        if self.held.rows() > 0 {
            let user = Value::Text(String::from_utf8_lossy(&self.user).into());
            for batch in std::mem::take(&mut self.held).batches() {
                let batch = batch?;
                let users = Column::repeat(Type::Text, &user, batch.rows());
                out.emit(batch.with(self.plan.user.clone(), users))?;
            }
        }
        Ok(())
    }
}

impl Worker for Attributor<'_> {
    fn push(&mut self, batch: Batch, out: &mut dyn Downstream) -> Result<()> {
        let devices = batch.column(&self.plan.device).texts();
        let logins = batch.column(&self.plan.login).texts();
        let mut users = Texts::default();
        for (row, starts) in batch.column(&self.plan.starts).bools().iter().enumerate() {
            let [device, login] = [devices, logins].map(|texts| texts.get(row).filter(|text| !text.is_empty()));
            if *starts == Some(true) {
                self.settle(&mut users, row, out)?;
                device.unwrap_or_default().clone_into(&mut self.user);
                self.has_login = false;
            }
            if device.is_none() {
                users.push(login);
                continue;
            }
            if let Some(login) = login {
                login.clone_into(&mut self.user);
                self.has_login = true;
            }
            if self.has_login {
                self.settle(&mut users, row + 1, out)?;
            }
        }
        if users.len() < batch.rows() {
            self.held.push(&batch.slice(users.len()..batch.rows()), out.task())?;
        }
        out.emit(batch.slice(0..users.len()).with(self.plan.user.clone(), Column::Text(users)))
    }

    fn finish(&mut self, out: &mut dyn Downstream) -> Result<()> {
        self.settle(&mut Texts::default(), 0, out)
    }
}
