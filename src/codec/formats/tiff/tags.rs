//! The numbers of TIFF's fields, and of their values.

pub const SUBFILE_TYPE: u16 = 254;
pub const WIDTH: u16 = 256;
pub const HEIGHT: u16 = 257;
pub const BITS_PER_SAMPLE: u16 = 258;
pub const COMPRESSION: u16 = 259;
pub const PHOTOMETRIC: u16 = 262;
pub const FILL_ORDER: u16 = 266;
pub const STRIP_OFFSETS: u16 = 273;
pub const SAMPLES_PER_PIXEL: u16 = 277;
pub const ROWS_PER_STRIP: u16 = 278;
pub const STRIP_BYTE_COUNTS: u16 = 279;
pub const PLANAR_CONFIGURATION: u16 = 284;
pub const T4_OPTIONS: u16 = 292;
pub const PREDICTOR: u16 = 317;
pub const COLOUR_MAP: u16 = 320;
pub const TILE_WIDTH: u16 = 322;
pub const TILE_HEIGHT: u16 = 323;
pub const TILE_OFFSETS: u16 = 324;
pub const TILE_BYTE_COUNTS: u16 = 325;
pub const SUB_IFDS: u16 = 330;
pub const EXTRA_SAMPLES: u16 = 338;
pub const SAMPLE_FORMAT: u16 = 339;
pub const MAX_SAMPLE_VALUE: u16 = 341;
pub const JPEG_TABLES: u16 = 347;
pub const OLD_JPEG_OFFSET: u16 = 513;
pub const OLD_JPEG_LENGTH: u16 = 514;
pub const YCBCR_COEFFICIENTS: u16 = 529;
pub const YCBCR_SUBSAMPLING: u16 = 530;
pub const REFERENCE_BLACK_WHITE: u16 = 532;
pub const XMP: u16 = 700;
pub const IPTC: u16 = 33723;
pub const ICC_PROFILE: u16 = 34675;
pub const DNG_VERSION: u16 = 50706;

pub mod photometric {
    pub const WHITE_IS_ZERO: u16 = 0;
    pub const BLACK_IS_ZERO: u16 = 1;
    pub const RGB: u16 = 2;
    pub const PALETTE: u16 = 3;
    pub const MASK: u16 = 4;
    pub const INKS: u16 = 5;
    pub const YCBCR: u16 = 6;
    pub const CIE_LAB: u16 = 8;
    pub const ICC_LAB: u16 = 9;
    pub const COLOUR_FILTER_ARRAY: u16 = 32803;
    pub const LINEAR_RAW: u16 = 34892;
}

pub mod compression {
    pub const NONE: u16 = 1;
    pub const FAX_RLE: u16 = 2;
    pub const FAX_3: u16 = 3;
    pub const FAX_4: u16 = 4;
    pub const LZW: u16 = 5;
    pub const OLD_JPEG: u16 = 6;
    pub const JPEG: u16 = 7;
    pub const DEFLATE: u16 = 8;
    pub const PACK_BITS: u16 = 32773;
    pub const OLD_DEFLATE: u16 = 32946;
    pub const ZSTD: u16 = 50000;
    pub const WEBP: u16 = 50001;
}

pub mod extra {
    pub const PREMULTIPLIED_ALPHA: u16 = 1;
    pub const STRAIGHT_ALPHA: u16 = 2;
}

pub mod predictor {
    pub const HORIZONTAL: u16 = 2;
    pub const FLOATING_POINT: u16 = 3;
}
