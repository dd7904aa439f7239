use crate::{assert_has, attempt, chiaro, folder, rustc};

const REPORT: &str = "inspect a -p all -c function,type -f namespace=sample::wr*";

#[test]
fn every_form_of_dwarf_gives_the_same_report() {
    let folder = folder();
    let forms = [
        "-Cdwarf-version=2",
        "-Cdwarf-version=5",
        "-Csplit-debuginfo=unpacked",
        "-Csplit-debuginfo=packed -Cdwarf-version=5",
        "-Clink-arg=-Wl,--compress-debug-sections=zlib",
        "--emit=obj",
    ];
    for form in forms {
        rustc(folder.path(), &format!("-g sample.rs -o a {form}"));
        let report = chiaro(folder.path(), REPORT);
        assert_has(
            &report,
            &["struct sample::writer::Header\n\tsize: 8\n\tmembers:\n\t\t0[1]\ttag: u8\n\t\t1[3]\t<padding>\n"],
        );
        assert_has(
            &report,
            &["fn sample::writer::put\n", "sample.rs:13\n", "\t\t[8]\theader: &sample::writer::Header\n"],
        );
        assert_has(
            &report,
            &["[45000]\tscratch: [u8; 45000]\n", "\tsample::writer::doubled\n", " sample::writer::put_inner\n"],
        );
        assert_has(report.split("stack frame:").nth(1).unwrap(), &["[45000]\tscratch", "[4]\tvalue: u32\n"]);
    }
}

#[test]
fn a_large_recursive_frame_is_found_bounded_and_compared() {
    let folder = folder();
    rustc(folder.path(), "-g sample.rs -o a");
    rustc(folder.path(), "-g sample.rs -o b --cfg=grown -Cforce-frame-pointers");
    for (file, least) in [("a", 45_000), ("b", 70_000)] {
        let frames = chiaro(folder.path(), &format!("inspect {file} --frames -f namespace=sample"));
        let (size, rest) = frames.split_once('\t').unwrap();
        assert!(
            (least..least + 128).contains(&size.parse().unwrap())
                && rest.starts_with("sample::writer::put\trecursive\n"),
            "{frames}"
        );
        assert_has(
            &frames,
            &["recursion: sample::writer::put, sample::writer::put_inner\n", "or more:\n", "]\tsample::main\n"],
        );
    }
    let bounded = |arguments: &str| {
        attempt(folder.path(), &format!("inspect a -f namespace=sample --max-frame {arguments}")).status
    };
    let statuses = ["46000", "44000", "1000 -f recursive=no", "1000 -f name=absent"].map(bounded);
    assert_eq!(statuses, [0, 1, 0, 1].map(Some));
    let diff = chiaro(folder.path(), "inspect --diff a b -f name=put");
    assert!(
        diff.starts_with("+2") && diff.lines().next().unwrap().contains("\tframe\tsample::writer::put\t450"),
        "{diff}"
    );
}

#[test]
fn an_inlined_call_lists_the_variables_that_were_optimised_away() {
    let folder = folder();
    rustc(folder.path(), "-g -O branches.rs --crate-type=lib --emit=obj -o a");
    let report = chiaro(folder.path(), "inspect a -p all -c function -f name=only_second");
    assert_has(&report, &["\t[4]\tfirst: u32\n", "\t[4]\tsecond: u32\n\t\t\t\t\tlocation"]);
    assert!(!report.contains("first: u32\n\t\t\t\t\tlocation"), "{report}");
}

#[test]
fn a_stripped_program_says_so() {
    let folder = folder();
    rustc(folder.path(), "sample.rs -o a -Cstrip=debuginfo");
    let outcome = attempt(folder.path(), "inspect a");
    assert_eq!(outcome.status, Some(1));
    assert_has(&outcome.errors, &["no debug information", "`-g`"]);
    assert_has(&chiaro(folder.path(), "inspect a --frames -f name=put"), &["\tsample::writer::put\trecursive\n"]);
}
