//! The author, copyright and description, which each standard names in its own way.

use super::ifd::decode_text;

#[derive(Clone, Copy)]
pub struct Credit {
    pub exif_tag: u16,
    pub png_keyword: &'static str,
    iptc_dataset: u8,
}

impl Credit {
    pub const ALL: [Self; 3] = [
        Self { exif_tag: 0x013b, png_keyword: "Author", iptc_dataset: 80 },
        Self { exif_tag: 0x8298, png_keyword: "Copyright", iptc_dataset: 116 },
        Self { exif_tag: 0x010e, png_keyword: "Description", iptc_dataset: 120 },
    ];

    pub(super) fn in_iptc(self, mut datasets: &[u8]) -> Option<String> {
        const APPLICATION_RECORD: u8 = 2;
        while let [0x1c, record, dataset, high, low, rest @ ..] = datasets {
            let (value, later) = rest.split_at_checked(u16::from_be_bytes([*high, *low]).into())?;
            if *record == APPLICATION_RECORD && *dataset == self.iptc_dataset {
                return Some(decode_text(value));
            }
            datasets = later;
        }
        None
    }
}
