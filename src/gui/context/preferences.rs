//! What is remembered from one run to the next. eframe keeps the window's size and place.

use std::path::PathBuf;

use eframe::egui::ThemePreference;

const MOST_RECENT: usize = 10;

#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
#[serde(default)]
pub struct Preferences {
    pub theme: ThemePreference,
    pub inspector: bool,
    /// The latest first.
    pub recent: Vec<PathBuf>,
    /// The extension that a result is offered with.
    pub extension: String,
    pub quality: u8,
    /// The GPU chosen in the window, if there are several.
    pub gpu: Option<usize>,
    /// The folder with the compiler for users' kernels, if it was chosen in the window.
    pub nvrtc: Option<PathBuf>,
    /// The folder with the model, if it was chosen in the window.
    pub model: Option<PathBuf>,
    /// Whether a new cutout recognises objects.
    pub recognise: bool,
}

pub enum PreferenceChange {
    Theme(ThemePreference),
    Inspector(bool),
    Recent(PathBuf),
    Extension(&'static str),
    Quality(u8),
    Gpu(usize),
    Nvrtc(Option<PathBuf>),
    Model(Option<PathBuf>),
    Recognise(bool),
}

impl Default for Preferences {
    fn default() -> Self {
        Self {
            theme: ThemePreference::Dark,
            inspector: true,
            recent: Vec::new(),
            extension: "png".into(),
            quality: crate::codec::DEFAULT_QUALITY,
            gpu: None,
            nvrtc: None,
            model: None,
            recognise: false,
        }
    }
}

impl Preferences {
    pub fn load(storage: Option<&dyn eframe::Storage>) -> Self {
        storage.and_then(|storage| eframe::get_value(storage, eframe::APP_KEY)).unwrap_or_default()
    }

    pub fn apply(&mut self, change: PreferenceChange) {
        match change {
            PreferenceChange::Theme(theme) => self.theme = theme,
            PreferenceChange::Inspector(is_open) => self.inspector = is_open,
            PreferenceChange::Recent(path) => {
                self.recent.retain(|known| *known != path);
                self.recent.insert(0, path);
                self.recent.truncate(MOST_RECENT);
            }
            PreferenceChange::Extension(extension) => self.extension = extension.into(),
            PreferenceChange::Quality(quality) => self.quality = quality,
            PreferenceChange::Gpu(index) => self.gpu = Some(index),
            PreferenceChange::Nvrtc(folder) => self.nvrtc = folder,
            PreferenceChange::Model(folder) => self.model = folder,
            PreferenceChange::Recognise(is_on) => self.recognise = is_on,
        }
    }

    pub fn store(&self, storage: &mut dyn eframe::Storage) {
        // One name that is not text would keep all the preferences from being stored.
        let is_text = |path: &PathBuf| path.to_str().is_some();
        let mut stored = self.clone();
        stored.recent.retain(is_text);
        stored.nvrtc = stored.nvrtc.filter(is_text);
        stored.model = stored.model.filter(is_text);
        eframe::set_value(storage, eframe::APP_KEY, &stored);
    }
}
