use std::os::unix::fs::symlink;

use proptest::prelude::*;

use super::*;

fn replaced(mut bytes: Vec<u8>, old: &[u8], new: &[u8]) -> Vec<u8> {
    while let Some(at) = bytes.windows(old.len()).position(|window| window == old) {
        bytes[at..at + new.len()].copy_from_slice(new);
    }
    bytes
}

#[test]
fn archives_are_known_by_content_and_may_nest() {
    let inner = zip(&[("hw3/main.cpp", MAIN), ("__MACOSX/hw3/._main.cpp", b"\0")]);
    for name in ["work.rar", "work", "main.cpp"] {
        assert_eq!(open(&[(name, &zip(&[("a.tgz", &tar_gz(&[("b.zip", &inner)]))]))]).names(), ["main.cpp"]);
    }
    open(&[("a.zip", &(0..3).fold(inner, |bytes, _| zip(&[("a.zip", &bytes)])))]).assert_refused("nested more than 3");
}

#[test]
fn an_archive_beside_a_program_stays_shut_but_one_beside_a_header_is_opened() {
    let packed = zip(&[("main.cpp", b"#include \"a.h\"\nint main() {}")]);
    let opened = open(&[("new.cpp", MAIN), ("old.zip", &packed)]);
    assert_eq!(opened.names(), ["new.cpp"]);
    opened.assert_noted("old.zip");
    assert!(open(&[("a.h", b"//"), ("hw.zip", &packed)]).text("hw/main.cpp").contains("\"../a.h\""));
}

#[test]
fn archives_that_cannot_be_read_say_why() {
    let whole = zip(&[("main.cpp", MAIN)]);
    let mut encrypted = whole.clone();
    encrypted[whole.windows(4).position(|window| window == b"PK\x01\x02").unwrap() + 8] |= 1;
    open(&[("a.zip", &encrypted)]).assert_refused("encrypted");
    open(&[("a.zip", &whole[..whole.len() - 30])]).assert_refused("damaged");
    open(&[("a.tgz", &tar_gz(&[("main.cpp", MAIN)])[..40])]).assert_refused("damaged");
    open(&[("a.zip", b"Rar!\x1a\x07\0")]).assert_refused("a RAR archive");
    open(&[("a.cpp", &zip(&[("[Content_Types].xml", b"")]))]).assert_refused("Office document");
    assert!(matches!(open(&[("a.zip", &zip(&[]))]).program, Err(Refusal::Empty(_))));
}

#[test]
fn names_from_windows_are_read() {
    let bytes = replaced(zip(&[(r"hw3\cafX.cpp", MAIN), (r"hw3\inc\a.h", b"//")]), b"cafX", b"caf\x82");
    assert_eq!(open(&[("a.zip", &bytes)]).names(), ["café.cpp", "inc/a.h"]);
}

#[test]
fn the_second_half_of_a_character_is_no_separator() {
    // These are two Big5 names, which a backslash would put into one folder.
    let class = replaced(replaced(zip(&[("1?a.c", MAIN), ("1?b.c", MAIN)]), b"1?a", b"\xB3\\a"), b"1?b", b"\xB3\\b");
    let folder = on_disk(&[("class.zip", &class)]);
    assert_eq!(read_class(&folder.path().join("class.zip")).unwrap().entries.len(), 2);
    let on_the_disk = <std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(b"\xB3\\a.c");
    assert_eq!(paths::text_of(on_the_disk), "%b3%5ca.c");
}

#[test]
fn a_source_reaches_a_file_whose_name_is_in_a_windows_code_page() {
    for (encoding, name) in [(encoding_rs::SHIFT_JIS, "表示"), (encoding_rs::GBK, "链表"), (encoding_rs::BIG5, "功能")]
    {
        let packed = encoding.encode(name).0;
        for spelled in [name.as_bytes(), &packed] {
            let main = [b"#include \"", spelled, b".h\"\nint main() {}"].concat();
            let opened = open(&[("a.zip", &replaced(zip(&[("main.c", &main), ("????.h", b"//")]), b"????", &packed))]);
            let included = opened.text("main.c").split('"').nth(1).unwrap();
            assert!(opened.files.contains_key(included), "{included} is not in {:?}", opened.names());
        }
    }
}

#[test]
fn a_zip_opens_whichever_common_method_packed_it() {
    use zip::CompressionMethod::{Bzip2, Xz, Zstd};
    for method in [Bzip2, Xz, Zstd] {
        let mut writer = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
        writer.start_file("main.cpp", zip::write::SimpleFileOptions::default().compression_method(method)).unwrap();
        std::io::Write::write_all(&mut writer, MAIN).unwrap();
        assert_eq!(open(&[("a.zip", &writer.finish().unwrap().into_inner())]).text("main.cpp").as_bytes(), MAIN);
    }
    // The zip crate cannot write LZMA, so Python's zipfile made this one.
    let lzma = include_bytes!("../../../tests/fixtures/lzma.zip");
    assert_eq!(open(&[("a.zip", lzma)]).text("main.cpp"), "int main() {}\n");
}

#[test]
fn a_compression_method_that_cannot_be_read_is_refused() {
    for method in [18, 96, 98] {
        let mut bytes = zip(&[("main.cpp", MAIN)]);
        let directory = bytes.windows(4).position(|window| window == b"PK\x01\x02").unwrap();
        (bytes[8], bytes[directory + 10]) = (method, method);
        open(&[("a.zip", &bytes)]).assert_refused("in a way that cannot be read. Make an ordinary zip");
    }
}

#[test]
fn paths_that_climb_out_are_left_out() {
    let bytes = replaced(zip(&[("main.cpp", MAIN), ("UP/a.cpp", OTHER_MAIN)]), b"UP/a", b"../a");
    let opened = open(&[("a.zip", &bytes)]);
    assert_eq!(opened.names(), ["main.cpp"]);
    opened.assert_noted("../a.cpp");
    open(&[("a.cpp", MAIN), ("a.cpp/b.h", b"//")]).assert_refused("both a file and a folder");
}

#[test]
fn only_links_that_stay_inside_are_followed_and_sockets_are_not_opened() {
    let folder = on_disk(&[("secret.h", b"secret"), ("s01/main.cpp", MAIN), ("s01/real.h", b"//")]);
    let at = |name: &str| folder.path().join(name);
    symlink("../secret.h", at("s01/out.h")).unwrap();
    symlink(at("secret.h"), at("s01/absolute.h")).unwrap();
    symlink("..", at("s01/up")).unwrap();
    symlink("real.h", at("s01/in.h")).unwrap();
    symlink("s01", at("s02")).unwrap();
    let _socket = std::os::unix::net::UnixListener::bind(at("s01/socket.cpp")).unwrap();
    let opened = open_path(&at("s01"), &any_language());
    assert_eq!(opened.names(), ["in.h", "main.cpp", "real.h"]);
    opened.assert_noted("out.h is a link");
    opened.assert_noted("socket.cpp is not an ordinary file");
    assert!(read_class(folder.path()).unwrap().entries[1].open(&any_language()).is_err());
}

#[test]
fn limits_refuse_sources_but_not_litter() {
    let huge = vec![b' '; limits::SOURCE_BYTES as usize + 1];
    open(&[("main.cpp", &huge)]).assert_refused("larger than 8 MiB");
    let includes = "#include \"a.h\"\n".repeat(limits::INCLUDES + 1);
    open(&[("main.c", includes.as_bytes()), ("a.h", b"//")]).assert_refused("more than 20000 times");
    let many = |folder: &str, count: usize, extension: &str| {
        let mut files: Files = (0..count).map(|index| (format!("{folder}/{index}.{extension}"), Vec::new())).collect();
        files.extend([("main.cpp".into(), MAIN.into()), ("a.out".into(), huge.clone())]);
        from_files(files, &only("cpp"))
    };
    many("src", limits::SOURCE_FILES, "h").assert_refused("more than 2000 source files");
    many("data", limits::ENTRIES, "txt").assert_refused("more than 50000 files");
    assert_eq!(many(".vs", limits::ENTRIES, "h").names(), ["main.cpp"]);
}

#[test]
fn unpacking_stops_at_its_allowance() {
    let content = item::Content::Bytes(blob::Blob::from_bytes(tar_gz(&[("a", &[0; 9000])])));
    let mut allowance = limits::Allowance { bytes: 4096, entries: 9 };
    let stop = archive::list(&Item { path: "a.tgz".into(), content }, &mut allowance, false).unwrap_err();
    assert!(stop.into_error().to_string().contains("a.tgz unpacks to"));
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn whatever_an_archive_names_the_files_stay_inside(name in r"(\.\.|\.|/|\\|C:|a|é){0,7}b\.h") {
        let opened = open_with(&[("a.zip", &zip(&[("main.cpp", MAIN), (&name, b"//")]))], &only("cpp"));
        prop_assert_eq!(&opened.sources().main, "main.cpp");
        prop_assert!(opened.files.keys().all(|path| paths::safe(path).as_ref() == Some(path)));
    }

    #[test]
    fn a_damaged_archive_never_yields_other_code(at: prop::sample::Index, flip in 1..=255_u8, is_zip: bool) {
        let mut bytes = if is_zip { zip(&[("main.cpp", MAIN)]) } else { tar_gz(&[("main.cpp", MAIN)]) };
        *at.get_mut(&mut bytes) ^= flip;
        let opened = open_with(&[("a.zip", &bytes)], &only("cpp"));
        prop_assert!(opened.program.is_err() || opened.files.values().all(|bytes| bytes == MAIN));
    }
}
