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

test("timeout ends an endless program", async () => {
  const { stdout } = await script(openShell(), "echo before; timeout 0.2 jq -n 'repeat(1) | empty'; echo $?");
  expect(stdout).toBe("before\n124\n");
});
