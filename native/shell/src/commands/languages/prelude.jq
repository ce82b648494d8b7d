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
  reduce ($paths | group_by(.[:-1]) | reverse[]) as $siblings (.;
    if $siblings[0] == [] then null
    elif getpath($siblings[0][:-1]) == null then .
    else getpath($siblings[0][:-1]) |= without($siblings | map(.[-1])) end);
def del(f): delpaths([path(f)]);
def _view_name: input_filename;
def input_filename: _view_name | if . and explode == [1113901] then "<stdin>" end;
def INDEX(rows; key): [rows | {(key | tostring): .}] | add // {};
def INDEX(key): INDEX(.[]; key);
def JOIN($table; rows; key; combine): rows | [., $table[key]] | combine;
def JOIN($table; rows; key): JOIN($table; rows; key; .);
def JOIN($table; key): [JOIN($table; .[]; key)];
