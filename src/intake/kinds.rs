//! What a file is, by its name or its first bytes.

use super::paths;

/// Enough of a file for [`by_content`].
pub const HEAD: u64 = 512;

const SOURCE_EXTENSIONS: &str = "c cc cpp cxx c++ h hh hpp hxx py java rs go js mjs ts rb kt hs cs swift scala sh ml \
                                 rkt scm lisp clj pl php lua r jl m s asm f f90 pas adb d zig nim dart erl ex exs awk sql";
const ARCHIVE_EXTENSIONS: &str = "zip tar tgz gz rar 7z bz2 tbz2 xz txz zst";
const DOCUMENT_EXTENSIONS: &str = "docx doc odt pages pdf rtf pptx xlsx png jpg jpeg heic";
const SYSTEM_LITTER: &str = "__macosx thumbs.db desktop.ini $recycle.bin";
const TOOL_LITTER: &str = "__pycache__ node_modules cmakefiles site-packages dist-packages __pypackages__ venv \
                           deriveddata ipch _deps vcpkg_installed bower_components";
const SIDE_FOLDERS: &str = "old backup backups bak archive previous draft drafts unused test tests testing example \
                            examples sample samples starter template build debug release x64 obj out target cases \
                            dist";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Zip,
    Tar,
    Gzip,
    /// An archive that we do not read, such as "a RAR archive".
    OtherArchive(&'static str),
    /// No text, such as "a PDF document".
    Foreign(&'static str),
    /// An executable, an object file or a library.
    Compiled,
    Other,
}

impl Kind {
    pub fn is_archive(self) -> bool {
        !matches!(self, Self::Foreign(_) | Self::Compiled | Self::Other)
    }

    /// What a file is that is neither text nor an archive.
    pub fn foreign(self) -> Option<&'static str> {
        match self {
            Self::Foreign(what) => Some(what),
            Self::Compiled => Some("a compiled program"),
            _ => None,
        }
    }
}

pub fn by_content(head: &[u8]) -> Kind {
    match head {
        [b'P', b'K', 3, 4, ..] | [b'P', b'K', 5, 6, ..] | [b'P', b'K', 7, 8, ..] => Kind::Zip,
        [0x1F, 0x8B, ..] => Kind::Gzip,
        _ if matches!(head.get(257..263), Some(b"ustar\0" | b"ustar ")) && head.contains(&0) => Kind::Tar,
        [b'R', b'a', b'r', b'!', 0x1A, ..] => Kind::OtherArchive("a RAR archive"),
        [b'7', b'z', 0xBC, 0xAF, ..] => Kind::OtherArchive("a 7z archive"),
        [0xFD, b'7', b'z', b'X', b'Z', ..] => Kind::OtherArchive("an xz archive"),
        [b'B', b'Z', b'h', _, b'1', b'A', b'Y', ..] => Kind::OtherArchive("a bzip2 archive"),
        [0x28, 0xB5, 0x2F, 0xFD, ..] => Kind::OtherArchive("a Zstandard archive"),
        _ if head.starts_with(b"{\\rtf") => Kind::Foreign("an RTF document"),
        _ if head.starts_with(b"%PDF-") => Kind::Foreign("a PDF document"),
        [0xD0, 0xCF, 0x11, 0xE0, ..] => Kind::Foreign("an Office document"),
        [0x89, b'P', b'N', b'G', ..] | [0xFF, 0xD8, 0xFF, ..] => Kind::Foreign("a picture"),
        [0x7F, b'E', b'L', b'F', ..]
        | [0xCF, 0xFA, 0xED, 0xFE, ..]
        | [b'!', b'<', b'a', b'r', b'c', b'h', b'>', ..]
        | [0xCA, 0xFE, 0xBA, 0xBE, ..]
        | [b'M', b'Z', _, 0, ..] => Kind::Compiled,
        _ => Kind::Other,
    }
}

pub fn among(words: &str, word: &str) -> bool {
    words.split(' ').any(|known| known.eq_ignore_ascii_case(word))
}

/// In a well-known language, whether or not the assignment takes it.
pub fn named_like_source(path: &str) -> bool {
    among(SOURCE_EXTENSIONS, paths::extension(path))
}

pub fn named_like_archive(path: &str) -> bool {
    among(ARCHIVE_EXTENSIONS, paths::extension(path))
}

pub fn named_like_document(path: &str) -> bool {
    among(DOCUMENT_EXTENSIONS, paths::extension(path))
}

/// A file's name without its source or archive extension.
pub fn bare_name(name: &str) -> &str {
    let stem = paths::stem(name);
    let bare = if named_like_archive(name) && paths::extension(stem).eq_ignore_ascii_case("tar") {
        paths::stem(stem)
    } else if named_like_archive(name) || named_like_source(name) {
        stem
    } else {
        name
    };
    if bare.is_empty() { name } else { bare }
}

/// What an operating system leaves in any folder, a class's too.
pub fn is_system_litter(name: &str) -> bool {
    name.starts_with('.') || name.starts_with("~$") || among(SYSTEM_LITTER, name)
}

pub fn is_litter(name: &str) -> bool {
    is_system_litter(name)
        || among(TOOL_LITTER, name)
        || name.starts_with("tempCodeRunnerFile.")
        || name.starts_with("cmake-build-")
        || among("dsym xcodeproj xcworkspace tlog egg-info dist-info", paths::extension(name))
}

/// The outermost part of `path` that is litter.
pub fn litter_in(path: &str) -> Option<&str> {
    path.split('/').find(|part| is_litter(part))
}

/// A folder whose name says that the program itself is elsewhere.
pub fn is_side_folder(name: &str) -> bool {
    among(SIDE_FOLDERS, name)
}
