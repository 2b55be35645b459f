//! `getimagesize` and its kin.

use howdah_stdlib::file::whole::read_file;

use crate::common::*;

constants! {
    Int: IMAGETYPE_UNKNOWN = 0, IMAGETYPE_GIF = 1, IMAGETYPE_JPEG = 2, IMAGETYPE_PNG = 3, IMAGETYPE_SWF = 4, IMAGETYPE_PSD = 5,
    IMAGETYPE_BMP = 6, IMAGETYPE_TIFF_II = 7, IMAGETYPE_TIFF_MM = 8, IMAGETYPE_JPC = 9, IMAGETYPE_JPEG2000 = 9,
    IMAGETYPE_JP2 = 10, IMAGETYPE_JPX = 11, IMAGETYPE_JB2 = 12, IMAGETYPE_SWC = 13, IMAGETYPE_IFF = 14, IMAGETYPE_WBMP = 15,
    IMAGETYPE_XBM = 16, IMAGETYPE_ICO = 17, IMAGETYPE_WEBP = 18, IMAGETYPE_AVIF = 19, IMAGETYPE_HEIF = 20, IMAGETYPE_SVG = 21,
    IMAGETYPE_COUNT = 22,
}

const BYTES: &str = "application/octet-stream";
const FLASH: &str = "application/x-shockwave-flash";

/// The extension and the MIME type of each, from `IMAGETYPE_GIF` on.
const TYPES: [(&str, &str); 21] = [
    ("gif", "image/gif"),
    ("jpeg", "image/jpeg"),
    ("png", "image/png"),
    ("swf", FLASH),
    ("psd", "image/psd"),
    ("bmp", "image/bmp"),
    ("tiff", "image/tiff"),
    ("tiff", "image/tiff"),
    ("jpc", BYTES),
    ("jp2", "image/jp2"),
    ("jpx", BYTES),
    ("jb2", BYTES),
    ("swf", FLASH),
    ("iff", "image/iff"),
    ("bmp", "image/vnd.wap.wbmp"),
    ("xbm", "image/xbm"),
    ("ico", "image/vnd.microsoft.icon"),
    ("webp", "image/webp"),
    ("avif", "image/avif"),
    ("heif", "image/heif"),
    ("svg", "image/svg+xml"),
];

fn names_of(image_type: i64) -> Option<&'static (&'static str, &'static str)> {
    TYPES.get(usize::try_from(image_type).ok()?.checked_sub(1)?)
}

#[builtin]
fn image_type_to_mime_type(image_type: i64) -> &'static str {
    names_of(image_type).map_or(BYTES, |(_, mime)| mime)
}

#[builtin]
fn image_type_to_extension(image_type: i64, #[default(true)] include_dot: bool) -> Option<String> {
    names_of(image_type).map(|(extension, _)| [if include_dot { "." } else { "" }, extension].concat())
}

/// Each marker of a JPEG file with its data, up to the image itself.
fn jpeg_segments(file: &[u8]) -> impl Iterator<Item = (u8, &[u8])> {
    let mut rest = file.get(2..).unwrap_or_default();
    std::iter::from_fn(move || {
        let [0xff, marker, high, low, after @ ..] = rest else { return None };
        let (data, next) = after.split_at_checked(usize::from(u16::from_be_bytes([*high, *low])).checked_sub(2)?)?;
        rest = next;
        Some((*marker, data))
    })
}

/// An image's type, its bits for each sample, and its count of channels.
fn format_of(file: &[u8]) -> Option<(i64, Option<u8>, Option<u8>)> {
    use imagesize::{Compression, ImageType};
    let byte = |at: usize| file.get(at).copied();
    Some(match imagesize::image_type(file).ok()? {
        ImageType::Gif => (IMAGETYPE_GIF, byte(10).map(|flags| (flags & 7) + 1), Some(3)),
        ImageType::Jpeg => {
            let is_frame = |marker: u8| (0xc0..=0xcf).contains(&marker) && ![0xc4, 0xc8, 0xcc].contains(&marker);
            let frame = jpeg_segments(file).find(|(marker, _)| is_frame(*marker)).unwrap_or_default().1;
            (IMAGETYPE_JPEG, frame.first().copied(), frame.get(5).copied())
        }
        ImageType::Png => (IMAGETYPE_PNG, byte(24), None),
        ImageType::Psd => (IMAGETYPE_PSD, None, None),
        ImageType::Bmp => (IMAGETYPE_BMP, byte(28), None),
        ImageType::Tiff => (if file.starts_with(b"II") { IMAGETYPE_TIFF_II } else { IMAGETYPE_TIFF_MM }, None, None),
        ImageType::Ilbm => (IMAGETYPE_IFF, None, None),
        ImageType::Ico => (IMAGETYPE_ICO, byte(12), None),
        ImageType::Webp => (IMAGETYPE_WEBP, Some(8), None),
        ImageType::Heif(Compression::Av1) => (IMAGETYPE_AVIF, None, None),
        ImageType::Heif(_) => (IMAGETYPE_HEIF, None, None),
        _ => return None,
    })
}

#[builtin]
fn getimagesizefromstring(vm: &mut Vm, string: &[u8], image_info: Option<&Ref>) -> Result<Option<Array>> {
    let format = format_of(string);
    let mut extras = Array::new();
    for (marker, data) in jpeg_segments(string).filter(|(marker, _)| marker & 0xf0 == 0xe0) {
        let name = format!("APP{}", marker & 15);
        if extras.get_named(&name).is_none() {
            extras.insert_named(name, data);
        }
    }
    vm.give_back(image_info, extras)?;
    let Some(((image_type, bits, channels), size)) = format.zip(imagesize::blob_size(string).ok()) else {
        return Ok(None);
    };
    let mut described =
        list![size.width, size.height, image_type, format!("width=\"{}\" height=\"{}\"", size.width, size.height)];
    for (name, count) in [("bits", bits), ("channels", channels)] {
        count.filter(|&count| count > 0).into_iter().for_each(|count| described.insert_named(name, i64::from(count)));
    }
    described.insert_named("mime", image_type_to_mime_type(image_type));
    described.insert_named("width_unit", "px");
    described.insert_named("height_unit", "px");
    Ok(Some(described))
}

#[builtin]
fn getimagesize(vm: &mut Vm, filename: Path, image_info: Option<&Ref>) -> Result<Option<Array>> {
    read_file(vm, filename)?.map_or(Ok(None), |file| getimagesizefromstring(vm, &file, image_info))
}
