//! What opening and saving files does to the documents.

use std::path::{Path, PathBuf};

use super::{Document, DocumentId, ProjectFile, Work};
use crate::document::{Chain, Marks};
use crate::error::Result;

/// How a picture came to be opened, which decides what becomes of the chain.
pub enum Arrival {
    /// The steps go along.
    Chosen,
    /// The rectangles go along too, unless the picture has marks of its own.
    Walked,
    Pasted,
    /// To correct a batch's result. It gets the batch's chain, unless it has marks of its own.
    FromBatch(Chain),
    /// A document that was left behind is taken up again.
    Returned(DocumentId),
    /// It brings steps of its own. `discards` is the chain that the user has agreed to give up.
    Project {
        discards: Option<Chain>,
    },
}

/// Something that has happened to a file.
pub enum WorkEvent {
    /// The document's chain counts only for `Arrival::Project`.
    Opened(Box<Document>, Arrival),
    /// Other pictures' work that came back after a crash.
    Recovered(Vec<Document>),
    RecipeOpened {
        chain: Chain,
        discards: Option<Chain>,
    },
    /// A saved result has made this chain of a document safe to lose.
    ResultSaved(DocumentId, Chain),
    ProjectSaved {
        document: DocumentId,
        chain: Chain,
        file: ProjectFile,
        image_path: PathBuf,
    },
    /// A result was saved over this document's picture, so the original is now only in memory.
    PictureReplaced(DocumentId),
}

impl Work {
    fn documents_mut(&mut self) -> impl Iterator<Item = &mut Document> {
        [&mut self.document].into_iter().chain(&mut self.others)
    }

    pub fn note(&mut self, event: WorkEvent) -> Result<()> {
        self.commit();
        match event {
            WorkEvent::Opened(document, Arrival::Project { discards }) => {
                self.place = document.image_path.clone();
                self.start_from(*document, discards);
            }
            WorkEvent::Opened(document, arrival) => self.go_along(*document, &arrival)?,
            WorkEvent::Recovered(documents) => self.others.extend(documents),
            WorkEvent::RecipeOpened { chain, discards } => {
                let Document { name, image_path, picture, .. } = &self.document;
                self.start_from(Document::new(name.clone(), image_path.clone(), picture.clone(), chain), discards);
            }
            WorkEvent::ResultSaved(id, chain) => {
                if let Some(document) = self.documents_mut().find(|found| found.id == id && found.project.is_none()) {
                    document.saved = Some(chain);
                }
            }
            WorkEvent::ProjectSaved { document: id, chain, file, image_path } => {
                for document in self.documents_mut() {
                    if document.id == id {
                        document.saved = Some(chain.clone());
                        document.project = Some(file.clone());
                        document.inherited = Marks::default();
                        document.image_path.get_or_insert_with(|| image_path.clone());
                    } else if document.project.take_if(|project| is_same_file(&project.path, &file.path)).is_some() {
                        // Its file now holds another picture's work.
                        document.saved = None;
                    }
                }
                self.place = self.place.take().or(self.document.image_path.clone());
            }
            WorkEvent::PictureReplaced(id) if id == self.document.id => self.document.image_path = None,
            WorkEvent::PictureReplaced(_) => {}
        }
        Ok(())
    }

    /// Opens a document that has steps of its own.
    fn start_from(&mut self, document: Document, discards: Option<Chain>) {
        let mut old = std::mem::replace(&mut self.document, document);
        if old.picture.is_some() && discards.as_ref() != Some(&old.chain) {
            old.has_own_steps = true;
            self.others.push(old);
        }
        // A saved document of the same project is out of date now.
        let path = self.document.project.as_ref().map(|project| project.path.clone());
        let is_reread =
            |other: &Document| other.project.as_ref().is_some_and(|project| Some(&project.path) == path.as_ref());
        self.others.retain(|other| other.is_unsaved() || !is_reread(other));
        self.paste = None;
        self.select_last();
        self.forget_spent();
    }

    /// Takes the open steps to another picture, which gets back any marks that it had.
    fn go_along(&mut self, arrived: Document, arrival: &Arrival) -> Result<()> {
        let old = &self.document;
        let steps = old.chain.without_marks();
        let steps_are_saved = old.saved.as_ref().is_some_and(|saved| saved.without_marks() == steps);
        let unmarked = match arrival {
            Arrival::Walked => old.chain.with_only_rectangles()?,
            Arrival::FromBatch(chain) => chain.clone(),
            _ => steps.clone(),
        };
        let is_known = |known: &&Document| match (arrival, &known.image_path, &arrived.image_path) {
            (Arrival::Returned(id), ..) => known.id == *id,
            (_, Some(known), Some(new)) => is_same_file(known, new),
            _ => false,
        };
        let known = self.documents().find(is_known);
        let own = known.filter(|known| known.has_own_marks() || known.project.is_some());
        let chain = match own {
            Some(own) if own.has_own_steps && own.is_unsaved() && steps_are_saved => own.chain.clone(),
            Some(own) => steps.with_marks_of(&own.chain)?,
            None => unmarked,
        };
        let inherited = if own.is_some() { Marks::default() } else { chain.marks() };
        let had_work = own.is_some_and(Document::has_work_left_behind);
        let known = known.map(|known| known.id);
        let old_id = old.id;

        let Document { name, image_path, picture, .. } = arrived;
        let fresh = Document::new(name, image_path, picture, chain.clone());
        let old = std::mem::replace(&mut self.document, fresh);
        self.others.extend(Some(old).filter(|old| old.picture.is_some()));
        if let Some(index) = self.others.iter().position(|other| Some(other.id) == known) {
            let picture = self.document.picture.take();
            self.document = Document { picture, chain, has_own_steps: false, ..self.others.remove(index) };
            self.commit();
        }
        let document = &mut self.document;
        document.inherited = inherited;
        if document.project.is_none() && !had_work {
            document.saved = steps_are_saved.then(|| document.chain.clone());
        }

        self.place = document.image_path.clone();
        self.paste = match arrival {
            Arrival::Pasted => Some([old_id, document.id]),
            _ => self.paste.filter(|pair| pair.contains(&document.id) && pair.contains(&old_id)),
        };
        self.viewed = self.viewed.filter(|viewed| viewed + 1 < self.document.chain.links.len());
        self.selected = self.selected.filter(|selected| *selected < self.document.chain.links.len());
        if !matches!(arrival, Arrival::Walked)
            && let Some(waiting) = self.chain().links.iter().position(|link| link.enabled && !link.runs())
        {
            self.select(waiting);
        }
        if matches!(arrival, Arrival::FromBatch(_))
            && let Some(painted) =
                self.chain().links.iter().rposition(|link| link.enabled && link.strokes_param().is_some())
        {
            self.select(painted);
        }
        self.forget_spent();
        Ok(())
    }

    /// Drops the documents that hold nothing of the user's, and the pixels that can be read again.
    fn forget_spent(&mut self) {
        let paste = self.paste;
        self.others.retain(|other| {
            let can_return = other.image_path.is_some() && (other.has_own_marks() || other.project.is_some());
            can_return || other.has_work_left_behind() || paste.is_some_and(|pair| pair.contains(&other.id))
        });
        self.paste = paste.filter(|pair| pair.iter().all(|id| self.find(*id).is_some()));
        self.others.iter_mut().filter(|other| other.image_path.is_some()).for_each(|other| other.picture = None);
    }
}

/// Also through links, and through different spellings of the path.
pub fn is_same_file(first: &Path, second: &Path) -> bool {
    first == second
        || matches!((first.canonicalize(), second.canonicalize()), (Ok(first), Ok(second)) if first == second)
}
