//! Undo and redo.

use std::collections::VecDeque;

use super::Chain;

/// Past this many bytes the oldest states are forgotten.
const BUDGET: usize = 64 << 20;

pub struct History {
    past: VecDeque<Chain>,
    present: Chain,
    future: Vec<Chain>,
    past_bytes: usize,
}

impl History {
    pub fn new(chain: &Chain) -> Self {
        Self { past: VecDeque::new(), present: chain.clone(), future: Vec::new(), past_bytes: 0 }
    }

    /// Makes whatever changed since the last call one step to undo.
    pub fn commit(&mut self, chain: &Chain) {
        if *chain != self.present {
            self.future.clear();
            self.advance(chain.clone());
        }
    }

    pub fn present(&self) -> &Chain {
        &self.present
    }

    pub fn can_undo(&self) -> bool {
        !self.past.is_empty()
    }

    pub fn can_redo(&self) -> bool {
        !self.future.is_empty()
    }

    pub fn undo(&mut self, chain: &mut Chain) {
        self.commit(chain);
        if let Some(earlier) = self.past.pop_back() {
            self.past_bytes -= cost(&earlier);
            self.future.push(std::mem::replace(&mut self.present, earlier));
            chain.clone_from(&self.present);
        }
    }

    pub fn redo(&mut self, chain: &mut Chain) {
        self.commit(chain);
        if let Some(later) = self.future.pop() {
            self.advance(later);
            chain.clone_from(&self.present);
        }
    }

    fn advance(&mut self, next: Chain) {
        self.past_bytes += cost(&self.present);
        self.past.push_back(std::mem::replace(&mut self.present, next));
        while self.past_bytes > BUDGET && self.past.len() > 1 {
            self.past_bytes -= self.past.pop_front().map_or(0, |oldest| cost(&oldest));
        }
    }
}

fn cost(chain: &Chain) -> usize {
    size_of::<Chain>() + chain.bytes()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::document::Link;
    use crate::ops::cutout;
    use crate::param::{Brush, Stroke};

    #[test]
    fn the_oldest_states_go_when_the_budget_is_spent() {
        let mut chain = Chain { links: vec![Link::new(&cutout::OPERATION)] };
        let mut history = History::new(&chain);
        let megabyte = Stroke { brush: Brush::Keep, radius: 0.1, points: vec![[0.5; 2]; 1 << 17] };
        chain.links[0].add_stroke(megabyte).unwrap();
        for _ in 0..100 {
            chain.links[0].enabled ^= true;
            history.commit(&chain);
        }
        let mut undone = 0;
        while history.can_undo() {
            history.undo(&mut chain);
            undone += 1;
        }
        assert_eq!(undone, 63);
    }
}
