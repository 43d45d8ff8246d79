//! Pig scripts, with results worked out by hand from Pig's documented rules.

use crate::workspace::Workspace;

const SALES: &str = "ana\t10\t1.5\nbo\t9\t2\nana\t7\t\textra\n\t3\t4\ncy\n";
const LOAD: &str = "sales = LOAD 'sales.tsv' AS (who: chararray, n: int, price: double);
                    cities = LOAD 'cities.csv' USING PigStorage(',') AS (who, city);";

fn with_script(script: &str) -> Workspace {
    let files =
        [("sales.tsv", SALES), ("cities.csv", "ana,\"Oslo\"\ndee,-\n"), ("s.pig", &format!("{LOAD}\n{script}"))];
    Workspace::with(&files)
}

/// What is stored of the relation `out`, with spaces between its lines.
#[track_caller]
fn stored(script: &str) -> String {
    let workspace = with_script(&format!("{script}\nSTORE out INTO 'out' USING PigStorage(',');"));
    workspace.output(&["run", "s.pig", "--trust"]);
    workspace.read("out/part-00000").lines().collect::<Vec<_>>().join(" ")
}

#[test]
fn rows_are_padded_and_cut_to_the_schema() {
    assert_eq!(stored("out = sales;"), "ana,10,1.5 bo,9,2.0 ana,7, ,3,4.0 cy,,");
    assert_eq!(stored("out = FOREACH cities GENERATE $1 .., *;"), "\"Oslo\",ana,\"Oslo\" -,dee,-");
    assert_eq!(stored("raw = LOAD '{sales,sales}.tsv'; out = FILTER raw BY $1 > 8;"), "ana,10,1.5 bo,9,2");
}

#[test]
fn json_loader_takes_its_schema_and_to_date_takes_milliseconds() {
    let workspace = with_script(
        "events = LOAD 'a.json' USING JsonLoader('who: chararray, at: long');
         out = FOREACH events GENERATE who, ToString(ToDate(at), 'yyyy-MM-dd HH:mm'); STORE out INTO 'out';",
    );
    workspace.write("a.json", "{\"who\":\"ana\",\"at\":86400000}\n{\"who\":\"bo\",\"at\":1767607200000}\n");
    workspace.output(&["run", "s.pig"]);
    assert_eq!(workspace.read("out/part-00000"), "ana\t1970-01-02 00:00\nbo\t2026-01-05 10:00\n");
}

#[test]
#[cfg_attr(windows, ignore = "its command is for a POSIX shell")]
fn a_command_knows_the_file_of_its_rows() {
    let script = "both = LOAD '{sales.tsv,cities.csv}' USING TextLoader() AS (line);
                  out = STREAM both THROUGH `wc -l | xargs echo \"$mapreduce_map_input_file\"` AS (file);";
    assert_eq!(stored(&script.replace("$m", "\\$m")), "sales.tsv 5 cities.csv 2");
}

#[test]
fn types_decide_division_and_order() {
    let script = "out = FOREACH (LIMIT sales 1) GENERATE n / 4, (double)n / 4, (int)price, -n % 3, (n > 1 ? 'a' : 'b'), CONCAT(who, null);";
    assert_eq!(stored(script), "2,2.5,1,-1,a,");
    assert_eq!(stored("out = FOREACH (ORDER sales BY n) GENERATE n;"), " 3 7 9 10");
    assert_eq!(stored("out = ORDER (FOREACH sales GENERATE (chararray)n) BY $0 DESC;"), "9 7 3 10 ");
}

#[test]
fn groups_are_aggregated() {
    let script = "out = FOREACH (GROUP sales BY who) GENERATE group, COUNT(sales), COUNT_STAR(sales), SUM(sales.n), AVG(sales.n);";
    assert_eq!(stored(script), "ana,2,2,17,8.5 bo,1,1,9,9.0 cy,1,1,, ,0,1,3,3.0");
    let script = "g = GROUP sales BY (who, n > 5); g = FILTER g BY COUNT(sales) > 1;
                  out = FOREACH g GENERATE group, FLATTEN(group) AS (name, big), group.who, MAX(sales.n);";
    assert_eq!(stored(script), "(ana,true),ana,true,ana,10");
    assert_eq!(stored("out = FOREACH (GROUP (FILTER sales BY n > 99) ALL) GENERATE 1;"), "");
    let script = "g = COGROUP sales BY who, cities BY who; out = FOREACH (FILTER g BY IsEmpty(sales)) GENERATE group, SIZE(cities);";
    assert_eq!(stored(script), "dee,1");
}

#[test]
fn a_block_narrows_its_bags() {
    let script = "out = FOREACH (GROUP sales ALL) { names = DISTINCT sales.who; big = FILTER sales BY n > 5 AND who MATCHES 'a.a';
                  pairs = DISTINCT sales.(who, n); GENERATE COUNT(names), COUNT_STAR(names), SUM(big.n), COUNT(pairs); }";
    assert_eq!(stored(script), "3,4,17,4");
    let script = "out = FOREACH (GROUP (FILTER sales BY price IS NULL OR who == 'ana') BY who) {
                  o = ORDER $1 BY n; low = LIMIT o 1; GENERATE FLATTEN(low.n), group, COUNT($1); };";
    assert_eq!(stored(script), "7,ana,2 ,cy,1");
}

#[test]
fn text_is_cut_into_words_and_fields() {
    let one = "one = FOREACH (LIMIT sales 1) GENERATE 'to be, (to) 05/Jan/2026' AS line;";
    let script = "w = FOREACH one GENERATE FLATTEN(TOKENIZE(line)) AS word; out = FOREACH (GROUP w BY word) GENERATE group, COUNT(w);";
    assert_eq!(stored(&format!("{one}{script}")), "05/Jan/2026,1 be,1 to,2");
    let script = r"p = FOREACH one GENERATE FLATTEN(REGEX_EXTRACT_ALL(line, '(\\w+) .* (\\S+)')) AS (word, day);
                   out = FOREACH p GENERATE FLATTEN(STRSPLIT(day, '/', 2)), STRSPLIT(day, '/').$2, SUBSTRING(word, 1, 5),
                       INDEXOF(day, '/', 3), ToString(ToDate(day, 'dd/MMM/yyyy'), 'yyyy-M-dd\'T\'HH');";
    assert_eq!(stored(&format!("{one}{script}")), "05,Jan/2026,2026,o,6,2026-1-05T00");
}

#[test]
fn relations_are_joined_united_and_split() {
    let script = "j = JOIN sales BY who RIGHT OUTER, cities BY $0 USING 'replicated'; out = ORDER (FOREACH j GENERATE sales::who, cities::who, n) BY n;";
    assert_eq!(stored(script), ",dee, ana,ana,7 ana,ana,10");
    let script = "SPLIT sales INTO big IF n > 8, odd IF n % 2 == 1, rest OTHERWISE; out = FOREACH (UNION big, odd, rest) GENERATE n;";
    assert_eq!(stored(script), "10 9 9 7 3");
    assert_eq!(stored("out = DISTINCT (FOREACH (UNION ONSCHEMA cities, sales) GENERATE who);"), "ana dee bo  cy");
    let script = "total = FOREACH (GROUP sales ALL) GENERATE SUM(sales.n) AS n; out = FOREACH (LIMIT sales 2) GENERATE total.n - n;";
    assert_eq!(stored(script), "19 20");
}

#[test]
#[cfg_attr(windows, ignore = "its command is for a POSIX shell")]
fn a_parameter_is_never_script_or_shell() {
    let script = "%default who ana\n%default least 9\n%declare tag `echo $who`
                  a = FILTER sales BY who == '$tag' AND n > $least; b = STREAM a THROUGH `cut -f2; echo $who` AS (n); DUMP b;";
    let workspace = with_script(script);
    assert_eq!(workspace.output(&["run", "s.pig", "--trust"]), "n\n10\nana\n");
    let sly = workspace.output(&[
        "run",
        "s.pig",
        "--trust",
        "--param",
        "who=x' OR 'a' == 'a'; touch ran; $(touch ran)",
        "--show",
        "a",
    ]);
    assert_eq!((sly.as_str(), workspace.path("ran").exists()), ("who,n,price\n", false));
    assert!(workspace.failure(2, &["run", "s.pig", "--trust", "--param", "whoo=1"]).contains("did you mean `who`"));
}

#[test]
#[cfg_attr(windows, ignore = "its command is for a POSIX shell")]
fn backticks_run_only_when_trusted() {
    let workspace = with_script("%declare place `touch ran; echo there`\nSTORE sales INTO '$place';");
    assert!(workspace.failure(2, &["run", "s.pig"]).contains("--trust"));
    assert!(workspace.output(&["explain", "s.pig"]).contains("stage 1"));
    assert!(!workspace.path("ran").exists());
    workspace.output(&["run", "s.pig", "--trust"]);
    assert!(workspace.read("there/part-00000").starts_with("ana\t10\t1.5\n"));
    assert!(workspace.failure(1, &["run", "s.pig", "--trust"]).contains("there"));
}

#[test]
fn a_bag_of_tokens_is_stored_whole() {
    let workspace =
        with_script("a = FOREACH (LIMIT sales 1) GENERATE TOKENIZE(CONCAT(who, ' paid')); STORE a INTO 'out';");
    workspace.output(&["run", "s.pig"]);
    assert_eq!(workspace.read("out/part-00000"), "{(ana),(paid)}\n");
}

/// A notebook with a `pig` cell between a `read` cell and a `take` cell.
fn with_cell(script: &str) -> Workspace {
    let notebook = format!(
        "felucca = 1\n[[cell]]\nid = 'store'\nop = 'read'\npath = 'a.csv'\n\
         [[cell]]\nid = 'pig'\nop = 'pig'\nfrom = ['store']\ntext = \"\"\"{script}\"\"\"\n\
         [[cell]]\nid = 'top'\nop = 'take'\nfrom = ['pig']\nrows = 1\n"
    );
    Workspace::with(&[("a.csv", "store,n\nstore,1\nstore,2\n"), ("n.felucca", &notebook)])
}

#[test]
fn only_a_store_statement_makes_a_cell_a_sink() {
    for script in [
        "-- store this into 'x'\na = FILTER store BY store == 'store';",
        "SPLIT store INTO b IF n > 5, a OTHERWISE; DUMP a;",
        "SPLIT (FOREACH store GENERATE store, n) INTO b IF n > 5, a OTHERWISE; DUMP a;",
    ] {
        assert_eq!(with_cell(script).output(&["run", "n.felucca"]), "store,n\nstore,1\n", "{script}");
    }
    for script in ["%default x 1\nstore store into 'out';", "STORE (FILTER store BY (n > 0)) INTO 'out';"] {
        let workspace = with_cell(script);
        assert_eq!(workspace.output(&["run", "n.felucca"]), "");
        assert_eq!(workspace.read("out/part-00000"), "store\t1\nstore\t2\n");
    }
}

#[test]
#[cfg_attr(windows, ignore = "its command is for a POSIX shell")]
fn a_cell_s_backticks_run_once() {
    let workspace = with_cell("%declare least `echo ran >> runs; echo 1`\na = FILTER store BY n > $least;");
    assert!(workspace.failure(2, &["run", "n.felucca"]).contains("--trust"));
    assert_eq!(workspace.output(&["run", "n.felucca", "--trust"]), "store,n\nstore,2\n");
    assert_eq!(workspace.read("runs"), "ran\n");
    workspace.output(&["run", "n.felucca", "--trust", "--html", "report.html"]);
    assert_eq!(workspace.read("runs"), "ran\nran\n");
    let failing = with_cell("%declare least `echo no luck >&2; exit 3`\nDUMP store;");
    assert!(failing.failure(1, &["run", "n.felucca", "--trust"]).contains("no luck"));
}

#[test]
fn describe_and_dump_print_in_turn() {
    let workspace =
        with_script("g = GROUP cities BY who; DESCRIBE g; DUMP (LIMIT sales 1); DUMP (FOREACH g GENERATE group);");
    let described = "g: {group: bytearray,cities: {(who: bytearray,city: bytearray)}}";
    assert_eq!(workspace.output(&["run", "s.pig"]), format!("{described}\nwho,n,price\nana,10,1.5\ngroup\nana\ndee\n"));
}

#[test]
fn a_cell_s_script_reads_its_inputs_and_stores() {
    let notebook = "felucca = 1\n[[cell]]\nid = 'orders'\nop = 'read'\npath = 'o.csv'\n[[cell]]\nid = 'script'\nop = 'pig'\nfrom = 'orders'\n\
                    text = \"big = ORDER orders BY n DESC; STORE big INTO 'big';\"";
    let workspace = Workspace::with(&[("o.csv", "who,n\nana,9\nbo,10\n"), ("n.felucca", notebook)]);
    assert_eq!(workspace.output(&["run", "n.felucca", "--show", "script"]), "who,n\nbo,10\nana,9\n");
    assert!(!workspace.path("big").exists());
    workspace.output(&["run", "n.felucca"]);
    assert_eq!(workspace.read("big/part-00000"), "bo\t10\nana\t9\n");
}

#[test]
fn what_is_wrong_or_unsupported_is_named() {
    let doubling: String = (1..40).map(|n| format!("a{n} = a{0} + a{0};", n - 1)).collect();
    for (script, words) in [
        ("REGISTER a.jar;", "REGISTER is not supported"),
        ("a = RANK sales;", "RANK is not supported"),
        ("a = LOAD 'x' USING org.example.AvroStorage();", "`AvroStorage` is not supported"),
        ("a = FOREACH sales GENERATE TOBAG(n);", "`TOBAG` is not supported"),
        ("a = FOREACH sales GENERATE prise;", "did you mean `price`"),
        ("a = FOREACH sale GENERATE n;", "did you mean `sales`"),
        ("a = FOREACH sales GENERATE SUM(n);", "needs a bag"),
        ("a = FOREACH sales GENERATE cities.city;", "many rows"),
        ("STORE (GROUP sales BY who) INTO 'x';", "bags"),
        ("a = LOAD '$where'; DUMP a;", "no parameter `where`"),
        (&format!("a = FILTER sales BY {}n{};", "(".repeat(3000), ")".repeat(3000)), "nested more than"),
        (&format!("a = FOREACH sales {{ a0 = n; {doubling} GENERATE a39; }}"), "too large"),
    ] {
        let error = with_script(script).failure(2, &["run", "s.pig"]);
        assert!(error.contains(words), "{error}");
    }
}

#[test]
fn the_manual_s_script_runs() {
    let script =
        include_str!("../../docs/pig.md").split("```pig").nth(1).and_then(|rest| rest.split("```").next()).unwrap();
    let workspace = Workspace::with(&[
        ("top.pig", script),
        ("hits.tsv", "a\t/\t200\t5\nb\t/\t200\t6\na\t/\t200\t1\na\t/x\t404\t1\n"),
    ]);
    workspace.output(&["run", "top.pig", "--param", "input=hits.tsv"]);
    assert_eq!(workspace.read("top_pages/part-00000"), "/,2,12\n");
}

#[test]
fn a_cell_s_script_that_stores_nothing_is_shown_and_cannot_hide_a_url() {
    let workspace = Workspace::with(&[("a.tsv", "x\t1\n")]);
    let with_load = |path: &str| {
        let script = format!("%default start 's3:/'\\nrows = LOAD '{path}' AS (name, n); DUMP rows;");
        workspace.write("n.felucca", format!("felucca = 1\ncell = [{{ id = 'p', op = 'pig', text = \"{script}\" }}]"));
    };
    with_load("a.tsv");
    assert_eq!(workspace.output(&["run", "n.felucca"]), "name,n\nx,1\n");
    with_load("$start/");
    assert!(workspace.failure(2, &["run", "n.felucca"]).contains("in one piece"));
}
