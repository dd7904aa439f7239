use crate::{assert_has, attempt, chiaro, folder};

#[test]
fn spirv_shows_layouts_bindings_and_memory() {
    let folder = folder();
    chiaro(folder.path(), "compile -g sample.comp -o a.spv");
    let report = chiaro(folder.path(), "inspect a.spv");
    assert_has(&report, &["\t\t0[4]\tscale: float\n\t\t4[12]\t<padding>\n\t\t16[64]\tvalues: [vec4; 4]\n"]);
    assert_has(&report, &["set 1, binding 2\n", "\t\t[32]\ttable: [float; 8]\n", "sample.comp:19:24 -> weigh\n"]);
    let frames = chiaro(folder.path(), "inspect a.spv --frames");
    assert!(frames.starts_with("32\tweigh\n4\tmain\n"), "{frames}");
    assert_has(&frames, &["deepest call path, 36 bytes:\n", "shared memory, 256 bytes:\n\t[256]\tpartial\n"]);
}

#[test]
fn a_value_is_shown_only_on_the_lines_where_it_holds() {
    let folder = folder();
    chiaro(folder.path(), "compile -g -O sample.comp -o a.spv");
    let report = chiaro(folder.path(), "inspect a.spv -f name=main");
    assert_has(
        &report,
        &[
            "\t1.5 on line 14\n",
            "\t2.5 on lines 16-17\n",
            " on lines 18-",
            "\tweigh\n\t\t\tcall source: sample.comp:19\n",
        ],
    );
}

#[test]
fn dxil_shows_parts_inlined_calls_and_memory() {
    let folder = folder();
    chiaro(folder.path(), "asm sample.ll -o a.dxil");
    let report = chiaro(folder.path(), "inspect a.dxil");
    assert_has(
        &report,
        &["\t\t4[4]\t<padding>\n", "location: .high = %1 on line 7\n", "call source: sample.hlsl:7:9\n"],
    );
    let frames = chiaro(folder.path(), "inspect a.dxil --frames");
    assert_has(&frames, &["32\tmain\n", "shared memory, 256 bytes"]);
}

#[test]
fn names_stay_text() {
    let folder = folder();
    chiaro(folder.path(), "asm sample.ll -o a.dxil");
    let [text, json, html] =
        ["text", "json", "html"].map(|format| chiaro(folder.path(), &format!("inspect a.dxil --format {format}")));
    assert_has(&text, &["fn <script>\"\u{fffd}\n"]);
    let json: serde_json::Value = serde_json::from_str(&json).unwrap();
    assert_eq!(json["units"][0]["functions"][1]["name"], "<script>\"\n");
    assert_has(&html, &["&#60;script&#62;&#34;", "left:66.667%;width:33.333%"]);
    assert_eq!(html.matches("<script>").count(), 1);
}

#[test]
fn sources_stay_inside_their_folder() {
    let folder = folder();
    chiaro(folder.path(), "asm sample.ll -o a.dxil");
    let listed = chiaro(folder.path(), "inspect a.dxil --sources out");
    let texts: Vec<_> = listed.lines().map(|path| std::fs::read_to_string(folder.path().join(path)).unwrap()).collect();
    assert_eq!(texts, ["first", "second"]);
    assert!(listed.lines().all(|path| path.starts_with("out")) && !folder.path().join("sample.hlsl").exists());
}

#[test]
fn a_module_without_debug_information_says_how_to_get_it() {
    let folder = folder();
    chiaro(folder.path(), "compile sample.comp -o a.spv");
    let outcome = attempt(folder.path(), "inspect a.spv");
    assert_eq!(outcome.status, Some(1));
    assert_has(&outcome.errors, &["no debug information", "compile -g"]);
    assert_has(&chiaro(folder.path(), "inspect a.spv --frames"), &["32\tweigh\n"]);
}

#[test]
fn a_matrix_has_its_own_name_in_either_order() {
    let folder = folder();
    let block = "layout(binding = 0) buffer B { layout(row_major) mat3x2 rows; mat3x2 columns; };";
    std::fs::write(folder.path().join("a.comp"), format!("#version 450\n{block} void main() {{ rows = columns; }}"))
        .unwrap();
    chiaro(folder.path(), "compile -g a.comp -o a.spv");
    assert_has(&chiaro(folder.path(), "inspect a.spv"), &["\trows: mat3x2\n", "\tcolumns: mat3x2\n"]);
}

#[test]
fn a_listing_may_end_its_lines_with_carriage_returns() {
    let folder = folder();
    let path = |name| folder.path().join(name);
    std::fs::write(path("b.ll"), std::fs::read_to_string(path("sample.ll")).unwrap().replace('\n', "\r")).unwrap();
    chiaro(folder.path(), "asm sample.ll -o a.dxil");
    chiaro(folder.path(), "asm b.ll -o b.dxil");
    assert_eq!(std::fs::read(path("a.dxil")).unwrap(), std::fs::read(path("b.dxil")).unwrap());
}
