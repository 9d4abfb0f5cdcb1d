//! What is being edited: the open picture's document, and those of the pictures left behind.
//! Each picture keeps its own marks, history and project. The steps go along from one to the next.

use std::path::PathBuf;

use super::{Document, DocumentId};
use crate::document::{Chain, Link, MOST_STEPS};
use crate::ops::Step;
use crate::param::Value;
use crate::preview::OpenedImage;

pub struct Work {
    pub document: Document,
    /// Those with marks or a project, from the least recently open to the most.
    pub others: Vec<Document>,
    /// The link whose controls are open.
    pub selected: Option<usize>,
    /// The link whose output is shown, if not the last.
    pub viewed: Option<usize>,
    /// Where the arrow keys walk from. It stays when a result is saved over the picture.
    pub place: Option<PathBuf>,
    /// The latest paste: the document that was open before it, and the pasted one.
    pub(super) paste: Option<[DocumentId; 2]>,
}

/// A change to the open chain.
pub enum Edit {
    Add(Link),
    Remove(usize),
    Move {
        from: usize,
        to: usize,
    },
    Replace(usize, Link),
    ReplaceChain(Chain),
    Select(Option<usize>),
    /// Shows this link's output, or the last one's.
    LookAt(Option<usize>),
    Undo,
    Redo,
}

impl Work {
    pub fn new(chain: Chain) -> Self {
        let selected = chain.links.len().checked_sub(1);
        let document = Document::new("No picture".into(), None, None, chain);
        Self { document, others: Vec::new(), selected, viewed: None, place: None, paste: None }
    }

    pub fn chain(&self) -> &Chain {
        &self.document.chain
    }

    pub fn picture(&self) -> Option<&OpenedImage> {
        self.document.picture.as_ref()
    }

    /// The open one first.
    pub fn documents(&self) -> impl Iterator<Item = &Document> {
        [&self.document].into_iter().chain(self.others.iter().rev())
    }

    pub fn find(&self, id: DocumentId) -> Option<&Document> {
        self.documents().find(|document| document.id == id)
    }

    /// The documents that closing the window would lose work of, the open one first.
    pub fn unsaved(&self) -> impl Iterator<Item = &Document> {
        let open = Some(&self.document).filter(|document| document.picture.is_some() && document.is_unsaved());
        open.into_iter().chain(self.others.iter().rev().filter(|document| document.has_work_left_behind()))
    }

    /// The files that no result may replace: masks, and the pictures that projects and marks are for.
    /// The open picture is free while it has no project, since the window still holds the original.
    pub fn files_in_use(&self) -> Vec<PathBuf> {
        let is_tied = |document: &&Document| {
            document.project.is_some() || (document.id != self.document.id && document.has_work_left_behind())
        };
        let pictures = self.documents().filter(is_tied).filter_map(|document| document.image_path.clone());
        let settings =
            self.documents().flat_map(|document| &document.chain.links).flat_map(|link| link.step.settings.changed());
        let masks =
            settings.filter_map(|(_, value)| if let Value::File(path) = value { Some(path.clone()) } else { None });
        pictures.chain(masks).collect()
    }

    fn shown_links(&self) -> usize {
        self.viewed.map_or(self.chain().links.len(), |viewed| viewed + 1)
    }

    /// The steps up to the one that is looked at.
    pub fn steps(&self) -> Vec<Step> {
        self.chain().ready_steps(self.shown_links())
    }

    /// The steps for a result that leaves the window. A preview, such as a tint, becomes the real thing.
    pub fn export_steps(&self) -> Vec<Step> {
        self.steps().iter().map(Step::for_export).collect()
    }

    /// The steps that make the selected step's input.
    pub fn steps_before_selected(&self) -> Vec<Step> {
        self.chain().ready_steps(self.selected.unwrap_or(0))
    }

    /// The links from the selected one to the one shown. Empty if there are none.
    pub fn links_from_selected(&self) -> &[Link] {
        self.selected.and_then(|selected| self.chain().links.get(selected..self.shown_links())).unwrap_or_default()
    }

    /// The selected link, if it is switched on. The tools act on it.
    pub fn tuned_link(&self) -> Option<&Link> {
        self.links_from_selected().first().filter(|link| link.enabled)
    }

    pub fn can_undo(&self) -> bool {
        self.document.history.can_undo() || self.document.chain != *self.document.history.present()
    }

    /// The document that undo goes back to, when all that is left to undo is the paste.
    pub fn before_paste(&self) -> Option<DocumentId> {
        self.paste.filter(|[_, pasted]| *pasted == self.document.id && !self.can_undo()).map(|[before, _]| before)
    }

    /// The pasted document that redo returns to.
    pub fn undone_paste(&self) -> Option<DocumentId> {
        let is_next = |[before, _]: &[DocumentId; 2]| *before == self.document.id && !self.document.history.can_redo();
        self.paste.filter(is_next).map(|[_, pasted]| pasted)
    }

    /// Makes whatever has changed since the last call one step to undo.
    pub fn commit(&mut self) {
        self.document.history.commit(&self.document.chain);
    }

    pub fn apply(&mut self, edit: Edit) {
        let Document { chain, history, .. } = &mut self.document;
        let count = chain.links.len();
        match edit {
            Edit::Add(link) if count < MOST_STEPS => {
                chain.links.push(link);
                self.select(count);
            }
            Edit::Remove(index) if index < count => {
                chain.links.remove(index);
                let follow = |kept: usize| (kept != index).then(|| kept - usize::from(kept > index));
                self.selected = self.selected.and_then(follow).or(Some(index));
                self.viewed = self.viewed.and_then(follow);
                self.keep_in_range();
            }
            Edit::Move { from, to } if from.max(to) < count => {
                let link = chain.links.remove(from);
                chain.links.insert(to, link);
                self.selected = Some(to);
                self.viewed = None;
            }
            Edit::Replace(index, link) if index < count => chain.links[index] = link,
            Edit::ReplaceChain(new) => {
                *chain = new;
                self.select_last();
            }
            Edit::Select(Some(index)) if index < count => self.select(index),
            Edit::Select(None) => self.selected = None,
            Edit::LookAt(index) => {
                self.viewed = index.filter(|index| index + 1 < count);
                self.selected = self.selected.map(|selected| selected.min(self.viewed.unwrap_or(selected)));
            }
            Edit::Undo => {
                history.undo(chain);
                self.keep_in_range();
            }
            Edit::Redo => {
                history.redo(chain);
                self.keep_in_range();
            }
            // The link that it names has gone, or the chain is full.
            Edit::Add(_) | Edit::Remove(_) | Edit::Move { .. } | Edit::Replace(..) | Edit::Select(_) => {}
        }
    }

    /// A step that is being tuned is never beyond the one shown.
    pub(super) fn select(&mut self, index: usize) {
        self.selected = Some(index);
        self.viewed = self.viewed.filter(|viewed| *viewed >= index);
    }

    pub(super) fn select_last(&mut self) {
        self.selected = self.chain().links.len().checked_sub(1);
        self.viewed = None;
    }

    fn keep_in_range(&mut self) {
        let count = self.chain().links.len();
        self.selected = count.checked_sub(1).map(|last| self.selected.map_or(last, |selected| selected.min(last)));
        self.viewed = self.viewed.filter(|viewed| viewed + 1 < count);
    }
}
