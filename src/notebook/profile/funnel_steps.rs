//! The steps that a funnel starts out with. The commonest events alone may be pages that nobody reads one after another.

use std::collections::HashMap;

const STEPS: usize = 3;

/// `first`, and then each time the event that most of the remaining users have later. `events` are pairs of a user and
/// an event, in the order of time.
pub fn likely_steps(first: &str, events: &[(String, String)]) -> Vec<String> {
    let mut steps = vec![first.to_owned()];
    let mut reached: HashMap<&String, usize> = HashMap::new();
    for (place, (user, _)) in events.iter().enumerate().filter(|(_, (_, event))| event == first) {
        reached.entry(user).or_insert(place);
    }
    while steps.len() < STEPS {
        let mut followers: HashMap<&String, HashMap<&String, usize>> = HashMap::new();
        for (place, (user, event)) in events.iter().enumerate() {
            if reached.get(user).is_some_and(|last| *last < place) && !steps.contains(event) {
                followers.entry(event).or_default().entry(user).or_insert(place);
            }
        }
        // Of events that tie, the one that comes soonest.
        let rank = |users: &HashMap<&String, usize>| (users.len(), std::cmp::Reverse(users.values().min().copied()));
        let Some((event, users)) = followers.into_iter().max_by_key(|(_, users)| rank(users)) else { break };
        steps.push(event.clone());
        reached = users;
    }
    steps
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_popular_page_that_nobody_goes_on_to_is_no_step() {
        let visits =
            ["a home", "b blog", "c blog", "d home", "e blog", "e home", "a price", "d price", "d home", "a pay"];
        let events = visits.map(|visit| (visit[..1].to_owned(), visit[2..].to_owned()));
        assert_eq!(likely_steps("home", &events), ["home", "price", "pay"]);
        assert_eq!(likely_steps("pay", &events), ["pay"]);
    }
}
