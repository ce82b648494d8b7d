# What bashkit's jq lacks or gets wrong. Its own `del` moves an object's last key into the gap.
def delpaths($paths):
  def without($keys):
    if type == "object" then
      . as $old | reduce $keys[] as $key (.; .[$key] |= empty) | . as $left
      | reduce ($old | keys_unsorted[]) as $key ({}; if $left | has($key) then .[$key] = $left[$key] end)
    else
      [range(length)] as $all
      | reduce ([$all[$keys[]] | values] | flatten | unique | reverse[]) as $at (.; .[$at] |= empty)
    end;
  # `getpath` copies what it passes through, so it is only for paths too deep for recursion.
  def edit($path; f):
    if $path == [] then f elif ($path | length) > 4 then getpath($path) |= f else .[$path[0]] |= edit($path[1:]; f) end;
  if any($paths[]; . == []) then null else
    [($paths | group_by(.[:-1]) | reverse[] | [.[0][:-1], map(.[-1])]) as $group
      | select(getpath($group[0]) != null) | $group] as $groups
    | reduce $groups[] as [$parent, $keys] (.; edit($parent; without($keys)))
  end;
# Its own `gsub` gives up after about 30 matches.
def gsub(re; text; flags):
  def only: if length == 1 then .[0] else error("gsub takes exactly one replacement") end;
  [split_matches(re; "g" + flags)[] | if type == "array" then [capture_of_match | text] | only end] | add // "";
def gsub(re; text): gsub(re; text; "");
def del(f): delpaths([path(f)]);
def _view_name: input_filename;
def input_filename: _view_name | if . and explode == [1113901] then "<stdin>" end;
def INDEX(rows; key): [rows | {(key | tostring): .}] | add // {};
def INDEX(key): INDEX(.[]; key);
def JOIN($table; rows; key; combine): rows | [., $table[key]] | combine;
def JOIN($table; rows; key): JOIN($table; rows; key; .);
def JOIN($table; key): [JOIN($table; .[]; key)];
