use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

fn given(file: &str, id: &str) -> Vec<(Option<f64>, String)> {
    let (marks, _) = Marks::parse(file.as_bytes()).unwrap().of([&id.to_owned()], "v1");
    marks.into_iter().map(|mark| (mark.points.map(Points::as_f64), mark.comment)).collect()
}

fn row(id: &str, student: &str, points: f64, comment: &str) -> Row {
    let (id, student, comment) = (id.into(), student.into(), comment.into());
    Row { id, student, points: points.try_into().ok(), comment, ..Row::default() }
}

fn rows(file: impl AsRef<[u8]>) -> Vec<Row> {
    Marks::parse(file.as_ref()).unwrap().rows
}

fn changed(file: &[u8], remove: &[Row], add: &[Row]) -> Result<String> {
    Ok(String::from_utf8(Change { remove: remove.into(), add: add.into() }.apply(file)?)?)
}

#[test]
fn a_student_has_many_rows_with_signed_or_empty_points() {
    let file =
        "student,points,comment,reviewer\nann,−2.5,Style,TA\nbo,1,,\nann,,\"Good, tidy\",\nann,+3,Bonus,\nann,,,\n";
    let expected = [(Some(-2.5), "Style".into()), (None, "Good, tidy".into()), (Some(3.0), "Bonus".into())];
    assert_eq!(given(file, "ann"), expected);
    assert_eq!(given(file, "Ann"), []);
    assert_eq!(given("student,points,comment\nnúñez,1,\n", "nu\u{301}n\u{303}ez").len(), 1);
}

#[test]
fn empty_cells_take_the_items_own() {
    let file =
        "student,points,comment,item\n,-2,Magic numbers,magic\nann,,,magic\nbo,-1,,magic\ncy,,See line 4,magic\n";
    assert_eq!(given(file, "ann"), [(Some(-2.0), "Magic numbers".into())]);
    assert_eq!(given(file, "bo"), [(Some(-1.0), "Magic numbers".into())]);
    assert_eq!(given(file, "cy"), [(Some(-2.0), "See line 4".into())]);
    assert_eq!(given("student,points,comment,item\n,1,x,é\nann,,,e\u{301}\n", "ann"), [(Some(1.0), "x".into())]);
    let undefined = "student,points,comment,item\nann,-2,Messy,style\nbo,,Fine,style\n";
    assert_eq!(given(undefined, "bo"), [(None, "Fine".into())]);
    assert_eq!(given(&undefined.replace("Fine", ""), "bo"), [(Some(-2.0), "Messy".into())]);
}

#[test]
fn what_could_be_misread_is_refused_with_its_line() {
    for (rows, cause) in [
        ("ann,two,x,,,", "line 2: \"two\" is not a number of points"),
        ("ann,\"1,234\",x,,,", "line 2: \"1,234\" is not a number of points"),
        (",-1,x,,,", "line 2: the student is missing"),
        ("ann,-1,x,,a.c,0", "line 2: \"0\" is not a line number"),
        ("ann,,,style,,", "line 2: the item style has no points"),
        (",-1,x,style,,\n,-2,x,style,,", "lines 2 and 3 say different things"),
        ("ann,-1,x,style,,\nbo,-2,x,style,,\ncy,,,style,,", "lines 2 and 3 say different things"),
        ("<<<<<<< HEAD\nann,-1,x\n=======\nann,-2,x\n>>>>>>> theirs", "line 2: git left a conflict"),
    ] {
        let error = Marks::parse(format!("student,points,comment,item,file,line\n{rows}\n").as_bytes()).unwrap_err();
        assert!(format!("{error:#}").contains(cause), "{error:#}");
    }
    assert!(Marks::parse(b"student,score,comment\nann,3,x\n").unwrap_err().to_string().contains("needs the headings"));
}

#[test]
fn rows_of_another_version_are_flagged_and_do_not_count_as_a_review() {
    let marks =
        Marks::parse(b"student,points,comment,version,reviewed\nann,-1,x,v1,\nann,-1,y,,\nann,,,v1,yes\n").unwrap();
    let seen = |version| {
        let (marks, is_reviewed) = marks.of([&"ann".to_owned()], version);
        (marks.iter().map(|mark| mark.outdated).collect::<Vec<_>>(), is_reviewed)
    };
    assert_eq!(seen("v1"), (vec![false, false], true));
    assert_eq!(seen("v2"), (vec![true, false], false));
}

#[test]
fn a_change_keeps_the_teachers_titles_columns_and_way_of_saving() {
    let before = b"Week 3\r\nTA;Student;Points;Comment\r\nJos\xe9;ann;-1,5;Old\r\nLi;cy;2;Fine\r\n";
    let [ann, cy] = &rows(before)[..] else { panic!() };
    let added = [row(&ann.id, "ann", -0.5, "=1+1"), row("m1", "bo", 1.0, "a;б")];
    let expected = format!(
        "\u{FEFF}Week 3\r\nTA;Student;Points;Comment;item;file;line;version;reviewed;grader_mark_id;grader_line_text\r\n\
         José;ann;-0,5;'=1+1;;;;;;{};\r\n;bo;1;\"a;б\";;;;;;m1;\r\nLi;cy;2;Fine;;;;;;{};\r\n",
        ann.id, cy.id
    );
    assert_eq!(changed(before, std::slice::from_ref(ann), &added).unwrap(), expected);
}

#[test]
fn a_row_that_changed_meanwhile_is_not_overwritten_and_a_repeated_change_is_made_once() {
    let (first, twin) = ([row("m1", "ann", -1.0, " x\r\ny")], [row("m2", "ann", -1.0, "x\ny")]);
    let file = changed(b"", &[], &first).unwrap();
    assert!(changed(file.as_bytes(), &[row("m1", "ann", -2.0, "x")], &[row("m1", "ann", -3.0, "x")]).is_err());
    assert_eq!(changed(file.as_bytes(), &[], &first).unwrap(), file);
    assert_eq!(given(&changed(file.as_bytes(), &[], &twin).unwrap(), "ann").len(), 2);
    let unknown_item = Row { id: "m3".into(), student: "bo".into(), item: "gone".into(), ..Row::default() };
    assert!(changed(file.as_bytes(), &[], &[unknown_item]).is_err());

    let typed = b"student,points,comment\nann,-1,x\nann,-1,x\n";
    let once = changed(typed, &rows(typed)[..1], &[]).unwrap();
    assert_eq!(rows(changed(once.as_bytes(), &rows(typed)[..1], &[]).unwrap()), rows(typed)[1..]);
}

#[test]
fn an_item_that_two_tabs_give_at_once_is_charged_once() {
    let given = |id: &str| [Row { id: id.into(), student: "ann".into(), item: "style".into(), ..Row::default() }];
    let file = changed(b"student,points,comment,item\n,-2,Messy,style\n", &[], &given("m1")).unwrap();
    assert!(changed(file.as_bytes(), &[], &given("m2")).unwrap_err().to_string().contains("given meanwhile"));
}

#[test]
fn a_mark_that_a_merge_keeps_twice_is_counted_once_refused_or_warned_of() {
    let parse = |rows: &str| Marks::parse(format!("student,points,comment,grader_mark_id\n{rows}").as_bytes());
    assert_eq!(parse("ann,-5,Names,m1\nbo,-5,Names,m1\nann,-5,Names,m1\n").unwrap().rows.len(), 2);
    let error = parse("ann,-5,Nmaes,m1\nann,-5,Names,m1\n").unwrap_err().to_string();
    assert!(error.contains("lines 2 and 3 are two versions of one mark"), "{error}");
    assert_eq!(parse("ann,-10,Names,\nann,-5,Names,\n").unwrap().doubts.len(), 1);
    assert!(parse("ann,-10,,\nann,-5,,\nann,-5,Names,\n").unwrap().doubts.is_empty());
    assert_eq!(given("student,points,comment,id,mark_id\nann,-1,x,7,7\nann,-2,y,7,7\n", "ann").len(), 2);
}

#[test]
fn the_headings_tell_the_delimiter_whatever_the_comments_hold() {
    let code = [row("m1", "ann", -1.0, "Write:\nint a = 1;\nint b = 2;\nreturn a + b;\nand no more")];
    assert_eq!(rows(changed(b"", &[], &code).unwrap()), code);
    let typed = "student,points,comment,item,file\nann,-1,a;b;c\nbo,-1,d;e;f,x\ncy,,g;h;i\n";
    assert_eq!(given(typed, "cy"), [(None, "g;h;i".into())]);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(18), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_text_comes_back_as_it_was_and_no_cell_is_a_formula(texts in prop::collection::vec("[-=+@'\",;|\t\n aé<]{0,24}x", 3)) {
        let [student, comment, file] = [0, 1, 2].map(|index| texts[index].trim().to_owned());
        let added = Row { id: "m1".into(), line_text: comment.clone(), student, comment, file, ..Row::default() };
        let after = changed(b"", &[], std::slice::from_ref(&added)).unwrap();
        prop_assert_eq!(&Marks::parse(after.as_bytes()).unwrap().rows, &[added]);
        let sheet = Sheet::parse(after.as_bytes()).unwrap();
        prop_assert!(sheet.rows[1].values().all(|cell| !cell.starts_with(['=', '+', '-', '@'])));
    }
}
