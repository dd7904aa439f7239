//! Frames across the whole call graph: which functions are recursive, and which path of calls needs the most stack.

use std::cmp::Reverse;

use serde::Serialize;

use crate::Filter;

#[derive(Debug, Default)]
pub struct Graph {
    pub nodes: Vec<Node>,
    pub memory: Vec<Memory>,
}

#[derive(Debug, Default)]
pub struct Node {
    pub name: String,
    pub address: Option<u64>,
    pub code_size: u64,
    pub frame_size: u64,
    /// It may take more than its frame at run time, as with `alloca`.
    pub is_dynamic: bool,
    pub is_selected: bool,
    pub callees: Vec<usize>,
}

/// A shader's global that takes memory on the device's own side.
#[derive(Clone, Debug, Serialize)]
pub struct Memory {
    pub name: String,
    pub size: u64,
    /// By a workgroup. Otherwise each invocation has its own.
    pub is_shared: bool,
}

#[derive(Debug, Serialize)]
pub struct Frames {
    /// The selected functions, with the largest frame first.
    pub frames: Vec<Frame>,
    /// The sets of functions that call each other, of which one at least is selected.
    pub recursions: Vec<Vec<String>>,
    /// From a selected function. It passes once through each recursion on its way.
    pub deepest_path: Vec<Frame>,
    pub deepest_size: u64,
    pub memory: Vec<Memory>,
}

#[derive(Debug, Serialize)]
pub struct Frame {
    pub size: u64,
    pub name: String,
    pub address: Option<u64>,
    pub is_recursive: bool,
    pub is_dynamic: bool,
}

/// What a search of the graph finds, for each node.
struct Search {
    /// The number of its strongly connected component.
    component: Vec<Option<usize>>,
    components: Vec<Vec<usize>>,
    /// The stack that it needs with its callees, and the callee that needs the most. Calls of a function that is under
    /// way do not count.
    need: Vec<Option<(u64, Option<usize>)>>,
}

impl Graph {
    /// Tarjan's algorithm, with a stack of its own.
    fn search(&self) -> Search {
        let count = self.nodes.len();
        let mut found = Search { component: vec![None; count], components: Vec::new(), need: vec![None; count] };
        let (mut lowest, mut open, mut path) = (vec![None::<usize>; count], Vec::new(), Vec::new());
        // Starting from what nothing calls follows each recursion from where it is entered.
        let mut is_called = vec![false; count];
        self.nodes.iter().flat_map(|node| &node.callees).for_each(|&callee| is_called[callee] = true);
        for root in (0..count).filter(|&node| !is_called[node]).chain(0..count) {
            path.extend(lowest[root].is_none().then_some((root, 0, open.len())));
            while let Some((node, next, place)) = path.pop() {
                if next == 0 {
                    lowest[node] = Some(place);
                    open.push(node);
                }
                let callees = &self.nodes[node].callees;
                if let Some(&callee) = callees.get(next) {
                    path.push((node, next + 1, place));
                    path.extend(lowest[callee].is_none().then_some((callee, 0, open.len())));
                    continue;
                }
                let still_open = callees.iter().filter(|&&callee| found.component[callee].is_none());
                lowest[node] = still_open.filter_map(|&callee| lowest[callee]).chain([place]).min();
                let deepest = callees.iter().filter_map(|&callee| Some((found.need[callee]?.0, Some(callee)))).max();
                let (below, callee) = deepest.unwrap_or_default();
                found.need[node] = Some((below.saturating_add(self.nodes[node].frame_size), callee));
                if lowest[node] == Some(place) {
                    let members = open.split_off(place);
                    members.iter().for_each(|&member| found.component[member] = Some(found.components.len()));
                    found.components.push(members);
                }
            }
        }
        found
    }

    pub fn frames(&self, filter: &Filter) -> Frames {
        let Search { component, components, need } = self.search();
        let is_recursive = |node: usize| {
            component[node].is_some_and(|own| components[own].len() > 1) || self.nodes[node].callees.contains(&node)
        };
        let is_selected = |&node: &usize| self.nodes[node].is_selected && filter.allows_recursive(is_recursive(node));
        let frame = |index: usize| {
            let Node { ref name, address, frame_size: size, is_dynamic, .. } = self.nodes[index];
            Frame { size, name: name.clone(), address, is_recursive: is_recursive(index), is_dynamic }
        };
        let mut selected: Vec<_> = (0..self.nodes.len()).filter(is_selected).collect();
        selected.sort_by_key(|&node| (Reverse(self.nodes[node].frame_size), &self.nodes[node].name));
        let root = selected.iter().copied().rev().max_by_key(|&node| need[node].map(|need| need.0));
        let recursions =
            components.iter().filter(|members| is_recursive(members[0]) && members.iter().any(is_selected));
        Frames {
            recursions: recursions
                .map(|members| members.iter().map(|&node| self.nodes[node].name.clone()).collect())
                .collect(),
            deepest_path: std::iter::successors(root, |&node| need[node]?.1).map(frame).collect(),
            deepest_size: root.and_then(|root| need[root]).map_or(0, |need| need.0),
            frames: selected.into_iter().map(frame).collect(),
            memory: self.memory.clone(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn graph(rows: &[(&str, u64, &[usize])]) -> Graph {
        let node = |&(name, frame_size, callees): &(&str, u64, &[usize])| Node {
            name: name.into(),
            frame_size,
            is_selected: true,
            callees: callees.into(),
            ..Node::default()
        };
        Graph { nodes: rows.iter().map(node).collect(), memory: Vec::new() }
    }

    #[test]
    fn a_recursion_is_found_and_counted_once() {
        let rows: [(_, _, &[usize]); 6] = [
            ("odd", 20, &[1, 3]),
            ("even", 30, &[0]),
            ("main", 10, &[1, 4]),
            ("leaf", 5, &[]),
            ("wide", 50, &[]),
            ("own", 1, &[5, 3]),
        ];
        let frames = graph(&rows).frames(&Filter::default());
        assert_eq!(frames.recursions, [vec!["even", "odd"], vec!["own"]]);
        let path: Vec<_> = frames.deepest_path.iter().map(|frame| &frame.name).collect();
        assert_eq!((frames.deepest_size, path.len(), &**path[3]), (65, 4, "leaf"));
        let recursive = graph(&rows).frames(&"recursive=yes".parse().unwrap());
        assert_eq!(recursive.frames.iter().map(|frame| frame.size).collect::<Vec<_>>(), [30, 20, 1]);
    }

    #[test]
    fn a_long_chain_needs_no_stack() {
        let callees: Vec<_> = (1..=100_000).map(|next| [next % 100_000]).collect();
        let rows: Vec<_> = callees.iter().map(|callee| ("f", 1, &callee[..])).collect();
        assert_eq!(graph(&rows).frames(&Filter::default()).deepest_size, 100_000);
    }
}
