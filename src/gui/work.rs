//! What is being edited: a picture, its chain, and whether they have been saved.

use std::path::{Path, PathBuf};

use super::text::file_name;
use crate::document::{Chain, History, Link, MOST_STEPS};
use crate::ops::{Operation, Step, cutout};
use crate::preview::Source;

pub struct Work {
    pub source: Option<Source>,
    /// `None` for the sample and for a pasted picture.
    pub image: Option<PathBuf>,
    /// What the picture is called.
    pub name: String,
    pub project: Option<PathBuf>,
    pub chain: Chain,
    pub history: History,
    /// The chain as it was when there was last nothing to lose.
    pub saved: Option<Chain>,
    /// The link whose controls are open.
    pub selected: Option<usize>,
    /// The link whose output is shown, if not the last.
    pub viewed: Option<usize>,
}

impl Default for Work {
    fn default() -> Self {
        let chain = Chain { links: vec![Link::new(&cutout::OPERATION)] };
        let (history, saved, name) = (History::new(&chain), Some(chain.clone()), "No picture".into());
        Self { source: None, image: None, name, project: None, chain, history, saved, selected: Some(0), viewed: None }
    }
}

impl Work {
    pub fn title(&self) -> String {
        self.project.as_deref().map_or_else(|| self.name.clone(), file_name)
    }

    /// The picture's name without its extension.
    pub fn stem(&self) -> String {
        Path::new(&self.name).file_stem().unwrap_or_default().to_string_lossy().into()
    }

    pub fn is_unsaved(&self) -> bool {
        self.saved.as_ref() != Some(&self.chain)
    }

    fn shown_links(&self) -> usize {
        self.viewed.map_or(self.chain.links.len(), |viewed| viewed + 1)
    }

    /// The steps whose result is shown, and saved.
    pub fn steps(&self) -> Vec<Step> {
        self.chain.ready_steps(self.shown_links())
    }

    /// The links from the selected one to the one shown. Empty if there are none.
    pub fn links_from_selected(&self) -> &[Link] {
        self.selected.and_then(|selected| self.chain.links.get(selected..self.shown_links())).unwrap_or_default()
    }

    /// The cutout that the rectangle and the brushes act on.
    pub fn cutout(&self) -> Option<&Link> {
        self.links_from_selected().first().filter(|link| link.is_cutout() && link.enabled)
    }

    pub fn selected_link(&mut self) -> Option<&mut Link> {
        self.chain.links.get_mut(self.selected?)
    }

    /// Opens the last cutout's controls, adding one if there is none.
    pub fn select_cutout(&mut self) {
        match self.chain.links.iter().rposition(|link| link.is_cutout() && link.enabled) {
            _ if self.cutout().is_some() => {}
            Some(index) => self.select(index),
            None => self.add(&cutout::OPERATION),
        }
    }

    /// A step that is being tuned is never beyond the one shown.
    pub fn select(&mut self, index: usize) {
        self.selected = Some(index);
        self.viewed = self.viewed.filter(|viewed| *viewed >= index);
    }

    pub fn add(&mut self, operation: &'static Operation) {
        if self.chain.links.len() < MOST_STEPS {
            self.chain.links.push(Link::new(operation));
            self.select(self.chain.links.len() - 1);
        }
    }

    pub fn remove(&mut self, index: usize) {
        self.chain.links.remove(index);
        let follow =
            |kept: Option<usize>| kept.filter(|kept| *kept != index).map(|kept| kept - usize::from(kept > index));
        (self.selected, self.viewed) = (follow(self.selected).or(Some(index)), follow(self.viewed));
        self.keep_in_range();
    }

    pub fn reorder(&mut self, from: usize, to: usize) {
        if from.max(to) >= self.chain.links.len() {
            return;
        }
        let link = self.chain.links.remove(from);
        self.chain.links.insert(to, link);
        (self.selected, self.viewed) = (Some(to), None);
    }

    /// A change that can be undone.
    pub fn replace_chain(&mut self, chain: Chain) {
        (self.selected, self.viewed) = (chain.links.len().checked_sub(1), None);
        self.chain = chain;
    }

    /// A new beginning, with nothing to undo or to lose.
    pub fn start_from(&mut self, chain: Chain) {
        (self.history, self.saved) = (History::new(&chain), Some(chain.clone()));
        self.replace_chain(chain);
    }

    pub fn commit(&mut self) {
        self.history.commit(&self.chain);
    }

    pub fn undo(&mut self) {
        self.history.undo(&mut self.chain);
        self.keep_in_range();
    }

    pub fn redo(&mut self) {
        self.history.redo(&mut self.chain);
        self.keep_in_range();
    }

    fn keep_in_range(&mut self) {
        let count = self.chain.links.len();
        self.selected = count.checked_sub(1).map(|last| self.selected.map_or(last, |selected| selected.min(last)));
        self.viewed = self.viewed.filter(|viewed| viewed + 1 < count);
    }
}
