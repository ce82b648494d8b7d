# What jaq lacks, or does otherwise than jq.
def isnan: isnumber and . != .;
def input: first(inputs, error("No more inputs"));
def tonumber:
  if isnumber then . else (strings | fromjson? | numbers) // error("\(type) (\(tojson)) cannot be parsed as a number") end;
def toboolean: if isboolean then . elif . == "true" or . == "false" then . == "true" else error("\(tojson) is not a boolean") end;
def toarray: if isarray then . else [.] end;
def in(container): . as $key | container | has($key);
def inside(whole): . as $part | whole | contains($part);
def indices($part):
  if . == null then . elif isstring then explode[$part | explode] else .[$part | toarray] end;
def index($part): indices($part)[0];
def rindex($part): indices($part)[-1];
def bsearch($wanted): (map(select(. < $wanted)) | length) as $at | if $at < length and .[$at] == $wanted then $at else -1 - $at end;
def transpose: . as $rows | [range(map(length) | max // 0) as $column | $rows | map(.[$column])];
def _reverse: reverse;
def reverse: if isstring then explode | _reverse | implode else . // [] | _reverse end;
def flatten($depth):
  if $depth < 0 then error("flatten depth must not be negative") end
  | [.[] | if isarray and $depth > 0 then flatten($depth - 1)[] end];
def flatten: flatten(infinite);
def walk(f): def visit: if iterables // false then .[] |= visit end | f; visit;
def delpaths($paths): _delpaths($paths);
def del(f): _delpaths([path(f)]);
def pick(f): . as $whole | reduce path(f) as $path (null; setpath($path; $whole | getpath($path)));
def leaf_paths: paths(scalars);
def from_entries:
  reduce .[] as $entry ({};
    .[$entry | first((.key, .k, .name, .Name, .K, .Key | values), null) | tostring]
      = ($entry | if has("value") then .value elif has("v") then .v else .Value end));
def with_entries(f): to_entries | map(f) | from_entries;
def IN(candidates): . as $value | any(candidates; . == $value);
def IN(values; candidates): any(values; IN(candidates));
def INDEX(rows; key): [rows | {(key | tostring): .}] | add // {};
def INDEX(key): INDEX(.[]; key);
def JOIN($table; rows; key; combine): rows | [., $table[key]] | combine;
def JOIN($table; rows; key): JOIN($table; rows; key; .);
def JOIN($table; key): [JOIN($table; .[]; key)];

def fromstream(events):
  foreach events as $event ([];
    if .[1] then [] end
    | if $event[1:] == [] then .[1] = ($event[0][1:] == []) else setpath([0] + $event[0]; $event[1]) | .[1] = ($event[0] == []) end;
    select(.[1])[0]);
def truncate_stream(events): . as $depth | null | events | select(.[0] | length > $depth) | .[0] |= .[$depth:];

def _ltrimstr($part): ltrimstr($part);
def _rtrimstr($part): rtrimstr($part);
def ltrimstr($part): if isstring and ($part | isstring) then _ltrimstr($part) end;
def rtrimstr($part): if isstring and ($part | isstring) then _rtrimstr($part) end;
def _cell: if . == null then "" elif . >= [] then error("\(type) (\(tojson)) is not valid in a row") else tostring end;
def join($separator): [.[] | $separator // "", _cell][1:] | add // "";
def _replace($old; $new): . / $old | join($new);
def _row: if isarray | not then error("\(type) (\(tojson)) cannot be formatted as a row, only an array can") end;
def @json: tojson;
def @csv: _row | map(if isstring then "\"\(_replace("\""; "\"\""))\"" end) | join(",");
def @tsv:
  _row | map(_cell | _replace("\\"; "\\\\") | _replace("\t"; "\\t") | _replace("\n"; "\\n") | _replace("\r"; "\\r")) | join("\t");
def @base64d: tostring | _replace("="; "") | . + ("=" * ((4 - length % 4) % 4) // "") | decode_base64;

def match($regex; $flags): _pieces($regex; $flags)[] | objects;
def match($regex): ($regex | toarray) as [$source, $flags] | match($source; $flags);
def test($regex; $flags): _pieces($regex; $flags) | length > 1;
def test($regex): ($regex | toarray) as [$source, $flags] | test($source; $flags);
def _named: [.captures[] | select(.name) | {(.name): .string}] | add // {};
def capture($regex; $flags): match($regex; $flags) | _named;
def capture($regex): match($regex) | _named;
def scan($regex; $flags): match($regex; "g" + $flags) | if .captures == [] then .string else [.captures[].string] end;
def scan($regex): scan($regex; null);
def splits($regex; $flags): _pieces($regex; "g" + $flags)[] | strings;
def splits($regex): splits($regex; null);
def split($regex; $flags): [splits($regex; $flags)];
def sub($regex; text; $flags):
  [_pieces($regex; $flags)[] | if isobject then [_named | text] end]
  | range([.[] | arrays | length] | min // 1) as $choice | map(if isarray then .[$choice] end) | add;
def sub($regex; text): sub($regex; text; null);
def gsub($regex; text; $flags): sub($regex; text; "g" + $flags);
def gsub($regex; text): sub($regex; text; "g");

def stderr: (tostring | _write_stderr), .;
def debug: (["DEBUG:", .] | "\(.)\n" | _write_stderr), .;
def debug(message): (message | debug | empty), .;
def halt_error($status): (if isstring | not then "\(.)\n" end | _write_stderr), halt($status);
def halt_error: halt_error(5);
