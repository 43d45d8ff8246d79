//! Which values a chart has room for, and in what order.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    /// The greatest first.
    Ranked,
    /// As they come, since the user sorted them or they have an order of their own.
    Given,
}

/// The positions of the `most` sizes that are farthest from zero, in `order`. Ties keep the order that they came in.
pub fn largest(sizes: &[f64], most: usize, order: Order) -> Vec<usize> {
    let mut kept = Vec::from_iter(0..sizes.len());
    kept.sort_by(|one, other| sizes[*other].abs().total_cmp(&sizes[*one].abs()));
    kept.truncate(most);
    match order {
        Order::Ranked => kept.sort_by(|one, other| sizes[*other].total_cmp(&sizes[*one])),
        Order::Given => kept.sort_unstable(),
    }
    kept
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_large_loss_is_kept_and_a_given_order_survives() {
        let sizes = [1.0, -9.0, 3.0, 2.0, 7.0];
        assert_eq!(largest(&sizes, 3, Order::Ranked), [4, 2, 1]);
        assert_eq!(largest(&sizes, 3, Order::Given), [1, 2, 4]);
    }
}
