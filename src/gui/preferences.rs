//! What is remembered from one run to the next. eframe keeps the window's size and place.

use std::path::{Path, PathBuf};

use eframe::egui::ThemePreference;

const MOST_RECENT: usize = 10;

#[derive(Debug, PartialEq, serde::Serialize, serde::Deserialize)]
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
}

impl Default for Preferences {
    fn default() -> Self {
        let (theme, quality) = (ThemePreference::Dark, crate::codec::DEFAULT_QUALITY);
        Self {
            theme,
            inspector: true,
            recent: Vec::new(),
            extension: "png".into(),
            quality,
            gpu: None,
            nvrtc: None,
            model: None,
        }
    }
}

impl Preferences {
    pub fn load(storage: Option<&dyn eframe::Storage>) -> Self {
        storage.and_then(|storage| eframe::get_value(storage, eframe::APP_KEY)).unwrap_or_default()
    }

    pub fn remember(&mut self, path: &Path) {
        // One name that is not text would keep all the preferences from being stored.
        if path.to_str().is_some() {
            self.recent.retain(|known| known != path);
            self.recent.insert(0, path.into());
            self.recent.truncate(MOST_RECENT);
        }
    }
}
