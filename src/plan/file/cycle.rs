//! Finds steps that wait for each other.
//!
//! Each part is two moments, its start and its end. A start waits for the end of what the part needs and for the start
//! of what holds it. An end waits for the part's own start and for the end of all that it holds.

use super::Part;

/// The names along some cycle, with the first one again at the end.
pub fn find(parts: &[Part]) -> Option<Vec<String>> {
    let start = |place: usize| place * 2;
    let end = |place: usize| place * 2 + 1;
    let mut waits = Vec::with_capacity(parts.len() * 4);
    for (place, part) in parts.iter().enumerate() {
        waits.push((end(place), start(place)));
        waits.extend(part.needs.iter().map(|&need| (start(place), end(need))));
        if let Some(within) = part.within {
            waits.extend([(start(place), start(within)), (end(within), end(place))]);
        }
    }
    let mut places: Vec<_> = search(parts.len() * 2, &waits)?.iter().map(|moment| moment / 2).collect();
    places.dedup();
    if places.len() == 1 || places.first() != places.last() {
        places.push(places[0]);
    }
    Some(places.iter().map(|&place| parts[place].number().unwrap_or(&parts[place].name).to_owned()).collect())
}

/// Depth first, with a stack of its own, since a chain may be as long as the plan.
fn search(moments: usize, waits: &[(usize, usize)]) -> Option<Vec<usize>> {
    // For each moment, a linked list of the edges that have not been followed yet.
    let mut first = vec![usize::MAX; moments];
    let next: Vec<_> =
        waits.iter().enumerate().map(|(edge, wait)| std::mem::replace(&mut first[wait.0], edge)).collect();
    let (mut path, mut on_path) = (Vec::new(), vec![false; moments]);
    for root in 0..moments {
        path.push(root);
        while let Some(&moment) = path.last() {
            let edge = waits.get(first[moment]);
            on_path[moment] = edge.is_some();
            let Some(&(_, awaited)) = edge else {
                path.pop();
                continue;
            };
            if on_path[awaited] {
                return Some(path.into_iter().skip_while(|&moment| moment != awaited).collect());
            }
            first[moment] = next[first[moment]];
            path.push(awaited);
        }
    }
    None
}
