//! Each layout has its values written as `«name:value»`. Those of the first line are marked, and the pattern must find
//! those of the others. A line with none must not match.

use proptest::prelude::*;
use regex::Regex;

use super::*;

const LAYOUTS: &[&str] = &[
    "«time:2026-01-05 10:00:00» «level:INFO» «message:started the job»
     «time:2026-01-05 10:00:01.250» «level:WARN»   «message:slow»
     java.io.IOException: it broke at 10:00:01
     «time:2026-01-05 10:00:02 +0100» «level:ERROR» «message:a | b [c]»",
    "«time:2026-01-05T10:00:00Z» [main] [«level:ERROR»] com.a.B - «message:x y»
     «time:2026-01-05T10:00:00+01:00» [pool 2] [«level:INFO» ] C - «message:z - w»",
    "«time:05.01.2026 10:00:00,120» | web-1 | «user:Ana Lee» | «event:pay» | 30
     «time:05.01.2026 10:00:01,000» | db | «user:bo»      | «event:sign up» |
     time | host | user | event | amount",
    "«time:1767607200»;7;«user:ana»;«event:pay»\n«time:1767607260»;;«user:b o»;«event:view cart»",
    "17,\"a, b\",«user:ana»,«time:2026-01-05 10:00:00»,200\n18,c,«user:bo»,«time:2026-01-05 10:00:01»,404",
    "a\t«user:ana b»\tx y\t«event:pay»\t1\n\t«user:bo»\t\t«event:view»",
    r#"«ip:192.0.2.1» - - [«time:05/Jan/2026:10:00:00 +0000»] "GET «path:/a» HTTP/1.1" «status:200» 5 "-" "«agent:A b»"
       «ip:2001:db8::1» - bo [«time:06/Feb/2026:10:00:00 -0800»] "POST «path:/b?c=d» HTTP/2" «status:404» - "x y" "«agent:C \"d\"»""#,
    "«time:Jan  5 10:00:00» web sshd[12]: «message:Accepted key»\n«time:Feb 15 10:00:00» db kernel: «message:oom: killed»",
    "«time:2026/01/05 10:00:00» order placed by «user:ana» in «ms:12»ms
     «time:2026/01/05 10:00:01» gift card bought by «user:bo@example.org» in «ms:3.5»ms
     2026/01/05 10:00:02 the disk is nearly full now",
    "«time:2026-01-05 10:00» app=shop user=«user:ana» op=«event:pay» n=1
     «time:2026-01-05 10:01» app=shop trace=9 retry=1 user=«user:bo» x=2 op=«event:view»",
    "<«level:I»> (4) «time:10:00:00» {«user:ana»} «event:pay»\n<«level:W»> (12) «time:9:00:01» {«user:b o»} «event:log out»",
    "«ip:192.0.2.1»:443 «event:open»\n«ip:2001:db8::1»:80 «event:close»",
    "«user:ana»:«event:pay»:«message:a:b»\n«user:bo»:«event:view»:«message:c d:e»",
    "«user:ana» did «event:pay»\n«user:Bo Ek» did «event:sign up»\nnothing else happened",
    "[«time:Mon Jan 05 10:00:00.123456 2026»] [core:«level:error»] [pid 1:tid 2] «message:AH1: x»
     [«time:Tue Jan 06 10:00:00.000001 2026»] [ssl:«level:warn»] [pid 33] «message:[client a] y»",
    r#"evt {"who": "«user:ana»", "n": 1, "what": "«event:pay»"}
       evt {"who": "«user:bo»", "n": 22, "tag": "x", "what": "«event:view»"}"#,
    "«time:1/5/2026 9:05:00 PM» >> «user:çağla» >> «event:ödeme»\n«time:12/25/2026 11:05:00 AM» >> «user:订单» >> «event:x»",
    "«message:Could not connect» (code «code:5»)\n«message:Done» (code «code:0»)",
    "«time:20260105-100000» u«user:17» «event:pay» extra words\n«time:20260105-100001» u«user:203» «event:view»",
    "«time:2026-01-05 10:00:00.123»  «level:INFO» 4120 --- [           main] o.s.b.App     : «message:Started in 2.1 s»
     «time:2026-01-05 10:00:01.000» «level:ERROR» 4120 --- [nio-8080-exec-1] c.e.web.Orders : «message:Failed: no stock»",
    "I, [«time:2026-01-05T10:00:00.123456» #77]  «level:INFO» -- : «message:Started GET /»
     W, [«time:2026-01-05T10:00:01.000001» #1203] «level:ERROR» -- jobs: «message:Gave up»",
    "«time:2026-01-05 10:00:00 UTC» [12] «user:ana»@shop «level:LOG»:  «message:statement: SELECT 1»
     «time:2026-01-05 10:00:01 CEST» [345] «user:bo»@crm «level:ERROR»:  «message:no table»",
    "«level:INFO»:«logger:app.db»:«message:connected to a:1»\n«level:WARNING»:«logger:root»:«message:slow»",
    "[«time:2026-01-05 10:00:00»] production.«level:ERROR»: «message:No route» {\"id\":1}
     [«time:2026-01-05 10:00:01»] local.«level:INFO»: «message:Mail sent to a b» {\"id\":2}",
    "[«time:10:00:00»] [Server thread/«level:INFO»]: <«user:Steve»> «message:hello there»
     [«time:10:00:01»] [Chat/«level:WARN»]: <«user:Alex_2»> «message:a > b»",
    "«time:01-05 10:00:00.123»  1702  1810 «level:D» «tag:WindowManager»: «message:focus: a»
     «time:01-05 10:00:01.004» 12345 12345 «level:E» «tag:Net Stack»: «message:down»",
    "«time:1/5/26, 9:05 PM» - «user:Ana Lee»: «message:see you: at 9»\n«time:12/25/26, 11:15 AM» - «user:Bo»: «message:ok»",
    "«time:1767607200.123»    45 «ip:192.0.2.1» «event:TCP_MISS»/«status:200» 512 GET «url:http://a/b» - DIRECT/1.2.3.4 text/html
     «time:1767607201.900» 12045 «ip:192.0.2.20» «event:TCP_HIT»/«status:304» 0 POST «url:http://c/» bo NONE/- -",
    "[GIN] «time:2026/01/05 - 10:00:00» | «status:200» |    1.2ms |   «ip:192.0.2.1» | «method:GET»      \"«path:/a»\"
     [GIN] «time:2026/01/05 - 10:00:01» | «status:404» | 120.55µs | «ip:198.51.100.20» | «method:DELETE»   \"«path:/b/1»\"",
    "«time:Mon Jan  5 10:00:00 2026» [pid 2] [«user:ana»] OK «event:LOGIN»: Client \"«ip:192.0.2.1»\"
     «time:Tue Jan 13 10:00:00 2026» [pid 31] [«user:bo»] FAIL «event:DOWNLOAD»: Client \"«ip:192.0.2.2»\", \"/a\", 5 bytes",
    "User '«user:ana»' opened '«file:a b.txt»' at «time:2026-01-05T10:00:00Z»
     User '«user:bo ek»' deleted '«file:c.txt»' at «time:2026-01-05T10:00:01Z»",
    "«time:2026-01-05 10:00:00»; user: «user:ana»; action: «event:add to cart»; ms: 4
     «time:2026-01-05 10:00:01»; user: «user:bo»; action: «event:pay»; ms: 120",
    "2026-01-05~«user:ana»~«event:pay»~3\n2026-01-06~«user:bo»~«event:sign up»~40",
    "«time:Jan  5 10:00:00» web sshd[1]: Failed password for «user:root» from «ip:192.0.2.1» port 22 ssh2
     «time:Jan  5 10:00:01» web sshd[2]: Accepted publickey for «user:ana» from «ip:2001:db8::1» port 5 ssh2: RSA x
     Jan  5 10:00:02 web sshd[3]: Connection closed by 192.0.2.1 port 7",
];

fn parse(written: &str) -> (String, Vec<Mark>) {
    let mut pieces = written.trim_start_matches(' ').split('«');
    let mut line = pieces.next().unwrap().to_owned();
    let mut marks = Vec::new();
    for piece in pieces {
        let (name, rest) = piece.split_once(':').unwrap();
        let (value, gap) = rest.split_once('»').unwrap();
        marks.push(Mark { name: name.into(), range: line.len()..line.len() + value.len() });
        line.extend([value, gap]);
    }
    (line, marks)
}

#[test]
fn the_marks_of_one_line_are_found_in_the_others() {
    let mut failures = Vec::new();
    for layout in LAYOUTS {
        let (sample, marks): (Vec<_>, Vec<_>) = layout.lines().map(parse).unzip();
        let preview = Preview::of(write(&sample, &sample[0], &marks[0]), &sample).unwrap();
        if preview.lines != Vec::from_iter(marks.into_iter().map(|marks| Some(marks).filter(|it| !it.is_empty()))) {
            failures.push(format!("{layout}\n{}\n{:?}", preview.pattern, preview.lines));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n\n"));
}

#[test]
fn what_the_sample_happens_to_repeat_may_still_vary() {
    let (line, marks) = parse("«time:2026-01-05 10:00:00» INFO web [main] «message:started»");
    let regex = Regex::new(&write(&[line.clone(), line.clone(), line.clone()], &line, &marks)).unwrap();
    assert_eq!(&regex.captures("2027-11-25 23:59:59 ERROR db-2 [pool 1] it broke").unwrap()["message"], "it broke");
}

#[test]
fn a_rough_mark_becomes_a_whole_value() {
    let line = "at 2026-01-05 10:00:00,120 +0100 [anna] took 120ms: ok";
    assert_eq!(&line[snapped(line, 35..37)], "anna");
    assert_eq!(&line[snapped(line, 44..47)], "120");
    assert_eq!(&line[word_at(line, 46)], "120ms");
    let mut marks = Vec::new();
    Mark::add(&mut marks, line, "user", word_at(line, 15));
    Mark::add(&mut marks, line, "time", word_at(line, 5));
    assert_eq!(Vec::from_iter(marks.iter().map(|mark| &line[mark.range.clone()])), ["2026-01-05 10:00:00,120 +0100"]);
    assert_eq!([" Order ID ", "2nd", "?"].map(field_name), [Some("order_id".into()), Some("field_2nd".into()), None]);
}

#[test]
fn the_line_to_mark_is_no_title_and_no_stack_frame() {
    let sample = ["Shop log", "10:00 a", "  at x", "  at y", "  at z", "10:01 b"].map(String::from);
    assert_eq!(typical_line(&sample), 1);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn any_marks_give_a_valid_pattern(pieces in prop::array::uniform5("[-a1é :=,|\\[\\]\"\\\\(\t^]{1,5}")) {
        let [a, b, c, d, e] = pieces;
        let (line, marks) = parse(&format!("x{a}«time:1{b}»{c}«user:u{d}u»{e}"));
        let sample = [line.clone()];
        prop_assert!(Preview::of(write(&sample, &line, &marks), &sample).is_ok());
    }
}
