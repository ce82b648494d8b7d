const { likeBash, openShell, script } = require("../support/shell.js");

const files = {
  "p.json": JSON.stringify({ name: "shop", deps: { a: "1", b: null, c: "3" }, list: [1, 2, 4], last: true }),
  crlf: "one\r\ntwo\r\r\nend\r",
  bom: '\ufeff{"a":1}',
};

likeBash(
  [
    `jq 'del(.name)' p.json; jq -c 'del(.deps.a, .list[0, 2], .no.such), del(.list[1:]), del(.list[-1], .list[9]), del(.list[] | select(. > 1)), del(.), del(.. | nulls), delpaths([["deps", "a"], ["deps"]])' p.json`,
    `jq -c 'INDEX(.id), INDEX(.[]; .n), (map(del(.id)) | group_by(.n) | map(length))' <<< '[{"id":2,"n":"a","z":0},{"id":1,"n":"a","z":0}]'`,
    String.raw`jq -r '.deps | to_entries[] | "\(.key)@\(.value)"' p.json; jq -r '.list | @csv, @tsv, add / length' p.json; jq -Sc '.x.y += 1' p.json; jq --tab .deps p.json; jq --indent 1 .list p.json; jq -j .name,.name p.json; jq -a . <<< '"é"'`,
    `jq -nc --arg a -x --argjson b '{"c":1}' '$a, $b, $ARGS.positional' --args p q; jq -nc '$ARGS.positional' --jsonargs 1 null; jq -nc --slurpfile s p.json --rawfile r bom '$s[0].name, $r'`,
    `jq -R . crlf; jq -Rs . crlf; jq -Rnc '[inputs]' < crlf; jq . bom; jq -c . < bom; jq -nR --rawfile r crlf '$r'`,
    String.raw`jq -sc 'map(type)' p.json - <<< 1; jq . /dev/stdin <<< 2; jq . <(echo 3); jq <<< '[4]'; jq input_filename - p.json <<< 1; printf '# note\n.name' > f.jq; jq -rf f.jq p.json; jq -f f.jq -r < p.json; jq 'def f: 1; f # note' p.json`,
    String.raw`printf '1\n2\n' | while read -r x; do jq -n --arg x "$x" '$x'; done; x=1; y=2 jq -n 'env.x, $ENV.y'`,
    `jq -nc '[range(200) | {a: ., b: 1}] | (del(.[].a) | unique), reduce .[] as {a: $a} ({}; reduce (1, 2) as $b (.; .n += $a * $b)), ([foreach .[] as $x (0; try (. + 1); [.])] | last)'`,
    String.raw`jq -nc 'reduce range(99) as $x ("as (;"; def f(a; b): a; . as [$y] ?// $y | "\(f(length; 1));)" | gsub(";"; "")), {as: (1), def: 2}, "\(reduce (1, 2) as $x (0; . + $x))é\\"'`,
    String.raw`jq -nr '"ab " * 99 | gsub("(?<x>A)"; "<\(.x)>"; "i"), gsub("\\s+"; ""), ("" | gsub("a"; "b")), ("a" | gsub("a"; ""))'`,
    `yes 1 | jq . | head -1; yes 1 | jq -n 'limit(2; inputs)'; yes | jq -R . | head -1; jq -n 'range(1e18)' | head -1`,
    `jq -nc '(2000 | def f: if . == 0 then 0 else 1 + (. - 1 | f) end; f), (null | .[1:], (.a.b[2] = 1)), ({a: 1, b: 2, c: 3} | .a |= empty)'`,
    `jq -nc '"a,b, c" | split(", *"; null), [match("[a-c]"; "g").offset], capture("(?<x>b)(?<y>z)?"), [scan("[a-z]")], indices(","), (@base64 | @base64d), test("a(?=,)")'`,
    `echo '1 "a" 2' | jq '. + 1'; echo 1 2 | jq -c '[., input]'; echo '{"a":[1]}' | jq -c --stream .; echo '1 {a:1}' | jq . || jq -n '"x" | halt_error(3)'`,
    `jq -nc '1.0, 1.50, 1e3, 1e17, 1e-5, 0.0001, 3/2, 4/2, 1e1000, -0, nan, 5%2, ([1,2]|add/length), 123456789012, 1.5e300, (10|log), (2|sqrt), (3.7|floor,round,ceil), pow(2;10), (1e20|floor), (nan|isnan), (infinite|isinfinite)'`,
    `jq -nc '[1,[2,[3]],{a:[1]}]|flatten, flatten(1), [paths], [leaf_paths], [tostream], fromstream(tostream), (.[1:]=[9]), getpath([1,1,0]), [..|numbers], walk(if type=="number" then .+1 else . end), (..|=.), tojson, any, all'`,
    `jq -nc '[{n:"b",v:2},{n:"a",v:1},{n:"a",v:null}]|sort_by(.n), group_by(.n), unique_by(.n), max_by(.v), min_by(.v), map(.v//0), (map(.n)|unique,join("-")), (.[0]|to_entries,keys,has("n"),with_entries(.value|=tostring)), (map(select(.n=="a").v=5)), first(.[]), [limit(2;.[])], contains([{n:"a"}]), (map({name:.n,value:.v})|from_entries), reverse, (.[]|[.n,.v]|@csv,@tsv), (.[0].n|IN("a","b"))'`,
    String.raw`jq -nc '[limit(3;1|repeat(.*2))], [1|until(.>9;.*2)], [range(0;10;3)], ([[1,2],[3]]|transpose), ([[1,2],[3,4]]|[combinations]), ({a:{b:1}}*{a:{c:2}}), ([1,2,1]-[1]), ("ab"*2), (try error("x") catch .), (try error({a:1}) catch .a), [.[]?], (label $o|1,break $o), ("1.5"|tonumber), (try ("a"|tonumber) catch 0), ([]|add,max), ("a"|ascii_downcase), ([3,1]|index(1)), (try (1|.a) catch .), (try ({}+1) catch .), @json "x\([1])"'`,
    `jq -nc '1700000000|todate, gmtime, strftime("%F"), (todate|fromdate), (gmtime|mktime), ("2024-01-02"|strptime("%Y-%m-%d")|mktime)'`,
    `jq -nc '1.5 * .5, " .5", $__loc__'`,
    `jq -e .none p.json; echo $?; jq .name.x p.json; echo $?; jq '.[' p.json; echo $?; jq . nope; echo $?; jq --bogus . p.json; echo $?`,
  ],
  { files, needs: ["jq"] },
);

test.each([
  ["jq -C .", "-C"],
  ["jq -L lib .", "-L"],
])("%s is refused by name", async (source, name) => {
  const { exitCode, stderr } = await script(openShell(), source);
  expect(exitCode).not.toBe(0);
  expect(stderr).toContain(name);
});

test("timeout ends an endless program, and keeps its output", async () => {
  const { stdout } = await script(openShell(), "timeout 1 jq -n '1, (repeat(1) | empty)'; echo $?");
  expect(stdout).toBe("1\n124\n");
});

test("endless recursion meets the memory limit", async () => {
  const { error } = await script(openShell({ maxMemoryMb: 64 }), "jq -n 'def f: 1 + f; f'");
  expect(error.code).toBe("ERR_MEMORY_LIMIT");
});
