//! Where the model's weights are kept, and the check that they are the right ones.

use std::env;
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use crate::codec::plain_cause;
use crate::error::{Error, Result};

pub const REPOSITORY: &str = "facebook/sam2.1-hiera-tiny";
pub const REVISION: &str = "de431c4043854a71d8101e17995dfe596bf101a5";
pub const FILE_NAME: &str = "model.safetensors";

/// What a file has to be.
#[derive(Clone, Copy)]
pub struct Contents {
    pub bytes: u64,
    pub sha256: &'static str,
}

pub const WEIGHTS: Contents =
    Contents { bytes: 155_908_064, sha256: "48c14467e5cf9e51870511feb72c89688e82dd74523142c0538b663e193ac2a7" };

impl Contents {
    pub fn are(self, bytes: &[u8]) -> bool {
        Sha256::digest(bytes).iter().map(|byte| format!("{byte:02x}")).collect::<String>() == self.sha256
    }
}

/// In `folder`, or else in the cache that all Hugging Face's tools share. The file itself may be named too.
pub fn weights_file(folder: Option<&Path>) -> PathBuf {
    match folder {
        Some(file) if file.is_file() => file.into(),
        _ => folder.map_or_else(|| snapshot_folder(variable), Path::to_path_buf).join(FILE_NAME),
    }
}

/// An empty variable counts as unset.
pub fn variable(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.is_empty())
}

fn snapshot_folder(variable: impl Fn(&str) -> Option<String>) -> PathBuf {
    let home = env::home_dir().unwrap_or_default();
    let folder = |name: &str| {
        let path = PathBuf::from(variable(name)?);
        Some(path.strip_prefix("~").map(|rest| home.join(rest)).unwrap_or(path.clone()))
    };
    let caches = folder("XDG_CACHE_HOME").unwrap_or(home.join(".cache"));
    let hub = folder("HF_HOME").unwrap_or(caches.join("huggingface")).join("hub");
    let hub = folder("HF_HUB_CACHE").or(folder("HUGGINGFACE_HUB_CACHE")).unwrap_or(hub);
    hub.join(format!("models--{}", REPOSITORY.replace('/', "--"))).join("snapshots").join(REVISION)
}

/// Nearly every model's weights have the same name, so a file of another size is not ours to replace.
pub fn refuse_another_model(file: &Path, wanted: Contents) -> Result<()> {
    match file.metadata() {
        Ok(found) if found.len() != wanted.bytes => Err(Error::Model(format!(
            "{} is another model or is cut short, for its size is wrong: remove it, or name another folder",
            file.display()
        ))),
        _ => Ok(()),
    }
}

pub fn read(file: &Path, wanted: Contents) -> Result<Vec<u8>> {
    refuse_another_model(file, wanted)?;
    let (path, folder) = (file.display(), file.parent().unwrap_or(file));
    let flag = if file == weights_file(None) { String::new() } else { format!(" --model {}", folder.display()) };
    let cause = match std::fs::read(file) {
        Ok(bytes) if wanted.are(&bytes) => return Ok(bytes),
        Ok(_) => format!("{path} is damaged, for its checksum is wrong: `diptych model fetch{flag}` replaces it"),
        Err(cause) if cause.kind() == std::io::ErrorKind::NotFound => {
            format!(
                "recognising objects needs a model, and {path} is missing: `diptych model fetch{flag}` downloads it"
            )
        }
        Err(cause) => Error::open(file, plain_cause(&cause)).to_string(),
    };
    Err(Error::Model(cause))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_most_particular_variable_names_the_cache() {
        let all = [("HF_HUB_CACHE", "/a"), ("HF_HOME", "~/b"), ("XDG_CACHE_HOME", "/c")];
        let home = env::home_dir().unwrap();
        let hubs = ["/a".into(), home.join("b/hub"), "/c/huggingface/hub".into(), home.join(".cache/huggingface/hub")];
        for (unset, hub) in hubs.into_iter().enumerate() {
            let variable = |name: &str| all[unset..].iter().find(|(known, _)| *known == name).map(|set| set.1.into());
            let expected = hub.join("models--facebook--sam2.1-hiera-tiny/snapshots").join(REVISION);
            assert_eq!(snapshot_folder(variable), expected);
        }
    }
}
